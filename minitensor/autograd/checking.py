"""Checking gradient rules against finite differences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.autograd import gradients
from minitensor.core import dtypes, trees
from minitensor.core.errors import AutogradError, DTypeError, check_function, type_name
from minitensor.core.grad_mode import enable_grad
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor, wrap


def _arguments(name: str, inputs: Tensor | Sequence[object]) -> tuple[list[Any], list[int]]:
    """The arguments, and the positions of those to check."""
    arguments: list[Any] = [inputs] if isinstance(inputs, Tensor) else list(inputs)
    checked = [i for i, x in enumerate(arguments) if isinstance(x, Tensor) and x.requires_grad]
    if not checked:
        raise ValueError(f"{name}: no input requires grad, so there is nothing to check")
    for i in checked:
        if dtypes.real_dtype(arguments[i].dtype) is not dtypes.float64:
            raise DTypeError(
                f"{name}: input {i} is {arguments[i].dtype}; cast it to float64 or complex128"
            )
    return arguments, checked


def _outputs(name: str, returned: Any) -> list[Tensor]:
    items = trees.leaves(returned)
    tensors = [x for x in items if isinstance(x, Tensor)]
    if items and not tensors:  # with nothing to compare, the check would pass
        raise TypeError(
            f"{name}: the function must return tensors, not {type_name(type(items[0]))}; return "
            "its result without item() or numpy()"
        )
    return [x for x in tensors if x.dtype in dtypes.FLOATING]


def _as_reals(tensors: Sequence[Tensor]) -> Tensor:
    """All the values in one real vector. So a complex function is checked as one of pairs."""
    parts = [
        part for x in tensors for part in ((x.real, x.imag) if x.dtype in dtypes.COMPLEX else (x,))
    ]
    return mt.concat(
        [mt.zeros(0, dtype=dtypes.float64), *(part.cpu() for part in parts)], axis=None
    )


def _by_differences(evaluate: Callable[[], Tensor], x: Tensor, eps: float) -> Array:
    """The Jacobian's columns for `x`, whose memory is nudged in place, as a closure may hold it."""
    columns, values = [], x._on_host().copy()
    alias = wrap(x._data, x._spec)  # with a write counter of its own, so that graphs stay valid
    for step in (eps, 1j * eps) if x.dtype in dtypes.COMPLEX else (eps,):
        for index in np.ndindex(x.shape):
            try:
                alias[index] = values[index] + step
                above = evaluate().numpy()
                alias[index] = values[index] - step
                columns.append((above - evaluate().numpy()) / (2 * eps))
            finally:
                alias[index] = values[index]
    return np.array(columns).T


def gradcheck(
    func: Callable[..., object],
    inputs: Tensor | Sequence[object],
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
) -> bool:
    """Compare the gradients of `func(*inputs)` with central differences, in double precision.

    A mismatch raises AutogradError, or returns False if `raise_exception` is off.

    >>> mt.autograd.gradcheck(mt.tanh, mt.randn(3, dtype=mt.float64, requires_grad=True))
    True
    """
    check_function("gradcheck", func)
    arguments, checked = _arguments("gradcheck", inputs)
    for i in checked:
        x = arguments[i]
        if not x._data.flags.writeable or x._spec.overlaps_itself:
            arguments[i] = x.detach().clone().requires_grad_()
    variables = [arguments[i] for i in checked]

    @enable_grad()
    def evaluate() -> Tensor:
        return _as_reals(_outputs("gradcheck", func(*arguments)))

    values = evaluate()
    rows = [
        gradients.grad(values, variables, seed, retain_graph=True, materialize_grads=True)
        if values.requires_grad
        else [mt.zeros_like(x) for x in variables]
        for seed in mt.eye(values.size, dtype=dtypes.float64)
    ]
    for k, x in enumerate(variables):
        if not (x.size and rows):
            continue
        computed = np.array([_as_reals([row[k]]).numpy() for row in rows])
        expected = _by_differences(evaluate, x, eps)
        wrong = ~np.isclose(computed, expected, rtol, atol)
        if wrong.any():
            if not raise_exception:
                return False
            row, column = np.argwhere(wrong)[0]
            raise AutogradError(
                f"gradcheck: for output value {row} and value {column} of input {checked[k]}, the "
                f"gradient is {computed[row, column]:.8g} but finite differences give "
                f"{expected[row, column]:.8g} ({wrong.sum()} of {wrong.size} entries differ)"
            )
    return True


def gradgradcheck(
    func: Callable[..., object],
    inputs: Tensor | Sequence[object],
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
) -> bool:
    """`gradcheck` of the backward pass, with respect to the inputs and the incoming gradients."""
    check_function("gradgradcheck", func)
    arguments, checked = _arguments("gradgradcheck", inputs)
    generator = mt.Generator().manual_seed(0)
    with enable_grad():
        size = _as_reals(_outputs("gradgradcheck", func(*arguments))).size
    seed = mt.randn(size, dtype=dtypes.float64, generator=generator, requires_grad=True)

    def backward(seed: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
        values = _as_reals(_outputs("gradgradcheck", func(*arguments)))
        variables = [arguments[i] for i in checked]
        if not values.requires_grad:
            return ()
        return gradients.grad(values, variables, seed, create_graph=True, materialize_grads=True)

    return gradcheck(
        backward, [seed, *arguments], eps=eps, atol=atol, rtol=rtol, raise_exception=raise_exception
    )
