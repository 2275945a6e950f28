"""What happens when NumPy is handed a tensor. It records no history, so it must not cut one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

import minitensor as mt
from minitensor.core.errors import AutogradError
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import node_of

if TYPE_CHECKING:
    from minitensor.core.value import Value

# The ufuncs behind an array's operators. NumPy calls `array + tensor` as `np.add(array, tensor)`.
_OPERATORS: dict[np.ufunc, str] = {
    np.add: "add",
    np.subtract: "subtract",
    np.multiply: "multiply",
    np.divide: "divide",
    np.floor_divide: "floor_divide",
    np.remainder: "remainder",
    np.power: "pow",
    np.matmul: "matmul",
    np.bitwise_and: "bitwise_and",
    np.bitwise_or: "bitwise_or",
    np.bitwise_xor: "bitwise_xor",
    np.left_shift: "bitwise_left_shift",
    np.right_shift: "bitwise_right_shift",
}
_COMPARISONS: dict[np.ufunc, str] = {
    ufunc: ufunc.__name__
    for ufunc in (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)
}
# NumPy's functions whose results have no gradient to lose.
_WITHOUT_GRADIENT = frozenset(
    {
        *("shape", "ndim", "size", "result_type", "iscomplexobj", "isrealobj"),
        *("empty_like", "zeros_like", "ones_like", "shares_memory", "may_share_memory"),
        *("argmax", "argmin", "argsort", "nonzero", "count_nonzero", "all", "any"),
        *("isnan", "isinf", "isfinite", "signbit", "isclose", "allclose", "array_equal"),
        *("save", "savez", "savez_compressed", "savetxt", *_COMPARISONS.values()),
    }
)


def check_unrecorded(name: str, x: Value, error: type[Exception] = AutogradError) -> None:
    """Refuse to hand a tensor to another library if its gradient would be lost on the way."""
    if x._tracked and is_grad_enabled() and node_of(x) is not None:
        raise error(
            f"{name}: the tensor requires grad, and no gradient flows through another library. To "
            "keep the gradient, use minitensor's functions and `a = a + x`. For the values alone, "
            "pass x.detach(), collect numbers with losses.append(loss.item()), or make the call "
            "inside `with mt.no_grad():`"
        )


def call_function(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """One of NumPy's functions, on arrays. Left alone, np.mean(x) would call x.mean."""
    name, function = function.__name__, getattr(function, "_implementation", function)
    return function(*_arrays(name, args), **{k: _arrays(name, v) for k, v in kwargs.items()})


def call_ufunc(ufunc: np.ufunc, method: str, inputs: Any, kwargs: dict[str, Any]) -> Any:
    """An array's operator as our op, and any other use of a ufunc on arrays."""
    written = inputs[:1] if method == "at" else kwargs.get("out", ())
    if any(isinstance(x, mt.Tensor) for x in written):
        return NotImplemented  # no write counter would see it
    if method == "__call__" and not kwargs and isinstance(inputs[0], np.ndarray | np.generic):
        if ufunc in _OPERATORS:
            return getattr(mt, _OPERATORS[ufunc])(*inputs)
        if ufunc in _COMPARISONS:  # before which NumPy makes its scalars 0-d arrays
            left = inputs[0] if inputs[0].ndim else np.asarray(inputs[0])[()]
            return getattr(mt, _COMPARISONS[ufunc])(left, inputs[1])
    options = {key: _arrays(ufunc.__name__, value) for key, value in kwargs.items()}
    return getattr(ufunc, method)(*_arrays(ufunc.__name__, inputs), **options)


def _arrays(name: str, x: Any) -> Any:
    if isinstance(x, list | tuple):
        return (list if isinstance(x, list) else tuple)([_arrays(name, item) for item in x])
    if not isinstance(x, mt.Tensor):
        return x
    if name not in _WITHOUT_GRADIENT:
        check_unrecorded(f"numpy.{name}", x)
    return x.numpy()
