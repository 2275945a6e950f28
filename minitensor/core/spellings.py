"""What to write in place of PyTorch's commonest spellings, for error messages.

Nothing here runs until something has failed. A `__getattr__` on Tensor or on the package would
be simpler, but the interpreter would then look up every attribute the slow way.
"""

from __future__ import annotations

from typing import Any

import minitensor as mt

_METHODS = {
    "add_": "x += y",
    "bmm": "x @ y",
    "bool": "x.to(mt.bool)",
    "clamp": "x.clip(low, high)",
    "clamp_": "x.copy_(x.clip(low, high))",
    "cumprod": "x.cumulative_prod(axis)",
    "cumsum": "x.cumulative_sum(axis)",
    "data": "x.detach()",
    "dim": "x.ndim",
    "div": "x / y",
    "div_": "x /= y",
    "double": "x.to(mt.float64)",
    "eq": "x == y",
    "expand": "x.broadcast_to(shape)",
    "expand_as": "x.broadcast_to(y.shape)",
    "float": "x.to(mt.float32)",
    "half": "x.to(mt.float16)",
    "index_select": "x.take(indices, axis)",
    "int": "x.to(mt.int32)",
    "is_cuda": 'x.device != "cpu"',
    "long": "x.to(mt.int64)",
    "masked_fill_": "x[mask] = value",
    "mm": "x @ y",
    "mul": "x * y",
    "mul_": "x *= y",
    "new_ones": "mt.ones(shape, dtype=x.dtype, device=x.device)",
    "new_zeros": "mt.zeros(shape, dtype=x.dtype, device=x.device)",
    "norm": "mt.linalg.vector_norm(x)",
    "normal_": "nn.init.normal_(x, mean, std)",
    "numel": "x.size",
    "repeat": "x.tile(repetitions)",
    "repeat_interleave": "mt.repeat(x, repeats, axis)",
    "require_grad": "x.requires_grad",
    "sub": "x - y",
    "sub_": "x -= y",
    "t": "x.T",
    "type_as": "x.to(y.dtype)",
    "unbind": "mt.unstack(x, axis)",
    "uniform_": "nn.init.uniform_(x, low, high)",
    "view": "x.reshape(shape)",
    "view_as": "x.reshape(y.shape)",
}
_FUNCTIONS = {
    "as_tensor": "mt.asarray",
    "bmm": "mt.matmul",
    "cat": "mt.concat",
    "clamp": "mt.clip",
    "cumsum": "mt.cumulative_sum",
    "from_numpy": "mt.asarray",
    "inference_mode": "mt.no_grad",
    "long": "mt.int64",
    "mm": "mt.matmul",
    "unbind": "mt.unstack",
}
# By a part of Python's own message.
_CALLS = {
    "'int' object is not callable": "For PyTorch's x.size() or x.size(0), write x.shape or "
    "x.shape[0]",
    "keyword argument 'dim'": "For PyTorch's dim, write axis",
    "keyword argument 'keepdim'": "For PyTorch's keepdim, write keepdims",
}


class _Absent:
    """Stands under a name that a tensor does not have, so `hasattr` is false."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        raise AttributeError(f"a Tensor has no {self.name!r}; write {_METHODS[self.name]}")

    def __set__(self, instance: object, value: object) -> None:
        cure = "x.detach().copy_(y)" if self.name == "data" else _METHODS[self.name]
        raise AttributeError(f"a Tensor has no {self.name!r} to set; write {cure}")


class AbsentMethods:
    """A base of Tensor, with an error for each of the names above. `dir` leaves them out."""

    __slots__ = ()

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in _METHODS or hasattr(self, name)]


for _name in _METHODS:
    setattr(AbsentMethods, _name, _Absent(_name))


def note_respelling(error: AttributeError | TypeError) -> None:
    """Add a note to one of Python's own errors, if it may come from PyTorch's spelling."""
    if isinstance(error, TypeError):
        notes = [note for message, note in _CALLS.items() if message in str(error)]
    elif error.obj is mt and error.name in _FUNCTIONS:
        notes = [f"For torch.{error.name}, write {_FUNCTIONS[error.name]}"]
    else:
        return
    for note in notes:
        if note not in getattr(error, "__notes__", ()):
            error.add_note(note)
