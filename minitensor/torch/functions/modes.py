"""Grad modes, `compile`, and the settings of the process."""

from __future__ import annotations

import functools
from typing import Any

import minitensor as mt
from minitensor.core import errors
from minitensor.torch.door.tables import constants, function, functions
from minitensor.torch.torch_version import __version__


class _Bare:
    """A mode that also decorates without brackets, as `@torch.no_grad`."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        made: Any = super().__new__(cls)
        return made(args[0]) if args and callable(args[0]) else made


class no_grad(_Bare, mt.no_grad):
    """Stop recording ops, in a `with` block or a function."""


class enable_grad(_Bare, mt.enable_grad):
    """Record ops again, in a `with` block or a function."""


class inference_mode(_Bare, mt.no_grad):
    """`no_grad`; or, with False, `enable_grad`."""

    def __init__(self, mode: bool = True) -> None:
        self._value = not mode


@function
def compile(
    model: Any = None,
    *,
    fullgraph: bool = False,
    dynamic: Any = None,
    backend: Any = None,
    mode: Any = None,
    options: Any = None,
    disable: bool = False,
) -> Any:
    """Our `compile`, which says nothing when it runs eagerly. No option can change a result."""
    if model is None:
        return functools.partial(compile, disable=disable)
    if disable:
        return model
    if isinstance(model, mt.nn.Module):
        compiled: Any = mt.compile(model)
        compiled._compiled._warned = True
        type(compiled)._orig_mod = property(lambda self: self._compiled.function)
        return compiled
    if not callable(model):
        raise TypeError(f"compile: expected a function or a module, got {type(model).__name__}")
    from minitensor.compiler.cache import Cache  # which loads the back end

    cache = Cache(model, False)
    cache._warned = True
    return functools.wraps(model, updated=())(lambda *args, **kwargs: cache.call(args, kwargs))


def _assert(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


# Settings that only allow PyTorch to be less exact, or that choose what it always does here.
_noted: dict[str, Any] = {
    "matmul_precision_with_tf32": "high",
    "num_interop_threads": 1,
    "deterministic": False,
}


def _set_matmul_precision(precision: str) -> None:
    if precision not in ("highest", "high", "medium"):
        raise ValueError(
            "set_float32_matmul_precision: expected 'highest', 'high' or 'medium', "
            f"got {precision!r}"
        )
    mt.cuda.allow_tf32(matmul=precision != "highest")
    _noted["matmul_precision_with_tf32"] = "medium" if precision == "medium" else "high"


constants(
    {
        "__version__": __version__,
        "no_grad": no_grad,
        "enable_grad": enable_grad,
        "inference_mode": inference_mode,
        "OutOfMemoryError": errors.OutOfMemoryError,
        "_assert": _assert,
    }
)
functions(
    {
        "set_grad_enabled": lambda mode: mt.set_grad_enabled(bool(mode)),
        "is_grad_enabled": mt.is_grad_enabled,
        "get_num_threads": mt.get_num_threads,
        "set_num_threads": mt.set_num_threads,
        "get_num_interop_threads": lambda: _noted["num_interop_threads"],
        "set_num_interop_threads": lambda count: _noted.update(num_interop_threads=count),
        "get_float32_matmul_precision": lambda: (
            _noted["matmul_precision_with_tf32"] if mt.cuda.tf32_allowed().matmul else "highest"
        ),
        "set_float32_matmul_precision": _set_matmul_precision,
        "are_deterministic_algorithms_enabled": lambda: _noted["deterministic"],
        "use_deterministic_algorithms": lambda mode, *, warn_only=False: _noted.update(
            deterministic=mode
        ),
        "set_flush_denormal": lambda mode: False,  # which says that it is not supported
    }
)
