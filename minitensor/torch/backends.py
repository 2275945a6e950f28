"""`torch.backends`. Those settings that allow TF32 do so. The rest are kept, and do nothing."""

from __future__ import annotations

import sys
from typing import Any

from minitensor.cuda import allow_tf32, tf32_allowed
from minitensor.torch.door.importing import Namespace
from minitensor.torch.door.signatures import accepted, never
from minitensor.torch.nn.attention import sdpa_kernel

__all__ = ["cuda", "cudnn", "mha", "mkl", "mkldnn", "mps", "openmp"]


def _precision_of(op: str) -> type[Namespace]:
    """A module with PyTorch's two spellings of whether an op may use TF32."""

    def is_allowed(module: object) -> bool:
        return bool(getattr(tf32_allowed(), op))

    def set_precision(module: object, precision: str) -> None:
        if precision not in ("tf32", "ieee", "none"):
            raise RuntimeError(
                f"fp32_precision must be 'tf32', 'ieee' or 'none', not {precision!r}"
            )
        allow_tf32(**{op: precision == "tf32"})

    settings = {
        "allow_tf32": property(is_allowed, lambda _, allowed: allow_tf32(**{op: bool(allowed)})),
        "fp32_precision": property(lambda x: "tf32" if is_allowed(x) else "ieee", set_precision),
    }
    return type("Namespace", (Namespace,), settings)


def _backend(name: str, kind: type[Namespace] = Namespace, /, **settings: Any) -> Namespace:
    """A module, since programs both import these and assign to their settings."""
    module = sys.modules[f"torch.backends.{name}"] = kind(f"torch.backends.{name}")
    vars(module).update({"is_available": never, "is_built": never, **settings})
    return module


_KERNELS = ("flash", "math", "mem_efficient", "cudnn")
cuda = _backend(
    "cuda",
    matmul=_backend("cuda.matmul", _precision_of("matmul")),
    sdp_kernel=sdpa_kernel,
    **{f"enable_{kernel}_sdp": accepted for kernel in _KERNELS},
    **{f"{kernel}_sdp_enabled": never for kernel in _KERNELS},
)
cudnn = _backend(
    "cudnn",
    _precision_of("convolution"),
    enabled=True,
    benchmark=False,
    deterministic=False,
    conv=_backend("cudnn.conv", _precision_of("convolution")),
    flags=sdpa_kernel,
    version=accepted,
)
mha = _backend("mha", set_fastpath_enabled=accepted, get_fastpath_enabled=never)
mkldnn = _backend("mkldnn", enabled=True, flags=sdpa_kernel)
mkl, mps, openmp = _backend("mkl"), _backend("mps"), _backend("openmp")
