"""What to write in place of PyTorch's commonest spellings, for error messages.

Nothing here runs until something has failed. A `__getattr__` on Tensor or on the package would
be simpler, but the interpreter would then look up every attribute the slow way.
"""

from __future__ import annotations

from typing import Any

DOOR: str = (
    "To keep PyTorch's spellings, run `python -m minitensor.torch script.py`, or in a notebook "
    "`%load_ext minitensor.torch`"
)

_METHODS = {
    "add_": "x += y",
    "amax": "x.max(axis)",
    "amin": "x.min(axis)",
    "bmm": "x @ y",
    "bool": "x.to(mt.bool)",
    "clamp": "x.clip(low, high)",
    "clamp_": "x.copy_(x.clip(low, high))",
    "clamp_max": "x.clip(None, high)",
    "clamp_min": "x.clip(low)",
    "cumprod": "x.cumulative_prod(axis)",
    "cumsum": "x.cumulative_sum(axis)",
    "data": "x.detach() to read it, or `with mt.no_grad(): x -= y` to change it",
    "detach_": "x = x.detach()",
    "dim": "x.ndim",
    "div": "x / y",
    "div_": "x /= y",
    "dot": "x @ y",
    "double": "x.to(mt.float64)",
    "eq": "x == y",
    "expand": "x.broadcast_to(shape)",
    "expand_as": "x.broadcast_to(y.shape)",
    "float": "x.to(mt.float32)",
    "ge": "x >= y",
    "gt": "x > y",
    "half": "x.to(mt.float16)",
    "index_select": "x.take(indices, axis)",
    "indices": "`x.argmax(axis)`, `x.argmin(axis)` or `x.argsort(axis)`",
    "int": "x.to(mt.int32)",
    "is_cuda": 'x.device != "cpu"',
    "le": "x <= y",
    "long": "x.to(mt.int64)",
    "lt": "x < y",
    "masked_fill_": "x.copy_(x.masked_fill(mask, value))",
    "mm": "x @ y",
    "movedim": "x.moveaxis(source, destination)",
    "mul": "x * y",
    "mul_": "x *= y",
    "ne": "x != y",
    "neg": "-x",
    "nelement": "x.size",
    "new_ones": "mt.ones(shape, dtype=x.dtype, device=x.device)",
    "new_zeros": "mt.zeros(shape, dtype=x.dtype, device=x.device)",
    "norm": "mt.linalg.vector_norm(x)",
    "normal_": "nn.init.normal_(x, mean, std)",
    "numel": "x.size",
    "ravel": "x.flatten()",
    "repeat": "x.tile(repetitions)",
    "repeat_interleave": "mt.repeat(x, repeats, axis)",
    "require_grad": "x.requires_grad",
    "stride": "x.strides",
    "sub": "x - y",
    "sub_": "x -= y",
    "t": "x.T",
    "type": "x.to(dtype)",
    "type_as": "x.to(y.dtype)",
    "unbind": "mt.unstack(x, axis)",
    "uniform_": "nn.init.uniform_(x, low, high)",
    "values": "`x.max(axis)` alone: like min and sort, it gives only the values",
    "view": "x.reshape(shape)",
    "view_as": "x.reshape(y.shape)",
}
# Assigning to one of these is surely meant to change the tensor. The other names are users' to set.
_ASSIGNMENTS = {
    "data": "`with mt.no_grad(): x.copy_(y)`",
    "require_grad": "x.requires_grad = True",
}
FUNCTIONS: dict[str, str] = {
    "FloatTensor": "mt.tensor(data, dtype=mt.float32)",
    "LongTensor": "mt.tensor(data, dtype=mt.int64)",
    "as_tensor": "mt.asarray",
    "bmm": "mt.matmul",
    "cat": "mt.concat",
    "clamp": "mt.clip",
    "cumprod": "mt.cumulative_prod",
    "cumsum": "mt.cumulative_sum",
    "device": "mt.Device",
    "div": "mt.divide",
    "dot": "mt.matmul",
    "double": "mt.float64",
    "eq": "mt.equal",
    "float": "mt.float32",
    "from_numpy": "mt.asarray",
    "func": "`mt.vmap`, `mt.grad` or `nn.functional_call`",
    "half": "mt.float16",
    "hstack": "`mt.concat([x, y], axis=1)`, or for vectors `mt.concat([x, y])`",
    "index_select": "mt.take(x, indices, axis)",
    "inference_mode": "mt.no_grad",
    "int": "mt.int32",
    "inverse": "mt.linalg.inv",
    "is_tensor": "isinstance(x, mt.Tensor)",
    "long": "mt.int64",
    "mm": "mt.matmul",
    "mul": "mt.multiply",
    "norm": "mt.linalg.vector_norm",
    "permute": "mt.permute_dims",
    "random": "`mt.manual_seed(0)`, `mt.rand(shape)` or `mt.randn(shape)`",
    "repeat_interleave": "mt.repeat",
    "set_printoptions": "np.set_printoptions, which tensors follow",
    "sub": "mt.subtract",
    "unbind": "mt.unstack",
    "unique": "mt.unique_values",
    "utils": "mt.data, which has Dataset and DataLoader",
    "vstack": "`mt.concat([x, y])`, or for vectors `mt.stack([x, y])`",
}
# Our parameters that each of PyTorch's may stand for.
KEYWORDS: dict[str, tuple[str, ...]] = {
    "diagonal": ("k",),
    "dim": ("axis",),
    "dims": ("axis", "axes"),
    "end_dim": ("end_axis",),
    "in_dims": ("in_axes",),
    "keepdim": ("keepdims",),
    "map_location": ("device",),
    "out_dims": ("out_axes",),
    "shifts": ("shift",),
    "size": ("shape",),
    "start_dim": ("start_axis",),
    "steps": ("num",),
    "unbiased": ("correction",),
}


class _Absent:
    """Stands under a name that a tensor does not have, so `hasattr` is false."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.__doc__ = f"This is PyTorch's; write {_METHODS[name]}."  # `help` lists even these

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        raise AttributeError(f"a Tensor has no {self.name!r}; write {_METHODS[self.name]}. {DOOR}")


class _Unassignable(_Absent):
    def __set__(self, instance: object, value: object) -> None:
        cure = _ASSIGNMENTS[self.name]
        raise AttributeError(f"a Tensor has no {self.name!r} to set; write {cure}. {DOOR}")


class AbsentMethods:
    """A base of Tensor, with an error for each of the names above. `dir` leaves them out."""

    __slots__ = ()

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in _METHODS or hasattr(self, name)]


for _name in _METHODS:
    setattr(AbsentMethods, _name, (_Unassignable if _name in _ASSIGNMENTS else _Absent)(_name))
