"""`torch.backends`: settings of libraries that are not used here. They are kept, and do nothing."""

from __future__ import annotations

import sys
from typing import Any

from minitensor.torch.door.importing import Namespace
from minitensor.torch.door.signatures import accepted, never
from minitensor.torch.nn.attention import sdpa_kernel

__all__ = ["cuda", "cudnn", "mha", "mkl", "mkldnn", "mps", "openmp"]


def _backend(name: str, **settings: Any) -> Namespace:
    """A module, since programs both import these and assign to their settings."""
    module = sys.modules[f"torch.backends.{name}"] = Namespace(f"torch.backends.{name}")
    vars(module).update({"is_available": never, "is_built": never, **settings})
    return module


_KERNELS = ("flash", "math", "mem_efficient", "cudnn")
cuda = _backend(
    "cuda",
    matmul=_backend("cuda.matmul", allow_tf32=False, fp32_precision="none"),
    sdp_kernel=sdpa_kernel,
    **{f"enable_{kernel}_sdp": accepted for kernel in _KERNELS},
    **{f"{kernel}_sdp_enabled": never for kernel in _KERNELS},
)
cudnn = _backend(
    "cudnn",
    enabled=True,
    benchmark=False,
    deterministic=False,
    allow_tf32=True,
    conv=_backend("cudnn.conv", fp32_precision="tf32"),
    flags=sdpa_kernel,
    version=accepted,
)
mha = _backend("mha", set_fastpath_enabled=accepted, get_fastpath_enabled=never)
mkldnn = _backend("mkldnn", enabled=True, flags=sdpa_kernel)
mkl, mps, openmp = _backend("mkl"), _backend("mps"), _backend("openmp")
