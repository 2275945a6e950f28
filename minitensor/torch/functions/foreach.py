"""The functions over lists of tensors that hand-written optimizers and moving averages use."""

from __future__ import annotations

from typing import Any

from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function, constants

# Each is a method of the same name, and has a form that works in place.
_METHODS = """
    abs acos add addcdiv addcmul asin atan ceil clamp_max clamp_min cos cosh div erf erfc exp expm1
    floor frac lerp lgamma log log10 log1p log2 mul neg pow reciprocal round rsqrt sigmoid sign sin
    sinh sqrt sub tan tanh trunc
"""


def _each(method: str) -> Function:
    """An argument is a list with an item for each tensor, or else is the same for all."""

    def _foreach(tensors: Any, *args: Any, **options: Any) -> Any:
        columns = [x if isinstance(x, list | tuple) else [x] * len(tensors) for x in args]
        if any(len(column) != len(tensors) for column in columns):
            counts = [len(column) for column in (tensors, *columns)]
            raise RuntimeError(f"_foreach_{method}: the lists differ in length, {counts}")
        scaled = method.startswith("addc") and len(args) == 3
        if scaled and isinstance(args[2], Tensor):  # which holds a factor for each tensor
            columns[2] = args[2].tolist()
        results = [
            getattr(x, method)(*rest[:2], value=rest[2])
            if scaled
            else getattr(x, method)(*rest, **options)
            for x, *rest in zip(tensors, *columns, strict=True)
        ]
        return tensors if method.endswith("_") else tuple(results)

    return _foreach


_SPELLED = {name: name for name in _METHODS.split()}
_SPELLED |= {"maximum": "clamp_min", "minimum": "clamp_max"}
constants(
    {
        **{f"_foreach_{name}": _each(method) for name, method in _SPELLED.items()},
        **{f"_foreach_{name}_": _each(f"{method}_") for name, method in _SPELLED.items()},
        **{f"_foreach_{name}": _each(name) for name in ("copy_", "max", "zero_")},
        "_foreach_norm": lambda tensors, ord=2, dtype=None: _each("norm")(
            tensors, ord, dtype=dtype
        ),
    }
)
