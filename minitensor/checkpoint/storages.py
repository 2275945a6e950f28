"""Tensors as PyTorch pickles them: windows on storages, whose bytes lie elsewhere in the file."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

import minitensor as mt
from minitensor.checkpoint import layout, unpickling
from minitensor.core import convert, dtypes
from minitensor.core.devices import Device
from minitensor.core.dispatch import view
from minitensor.core.errors import CheckpointError, ShapeError
from minitensor.core.op import View
from minitensor.core.shapes import MAX_AXES, Shape, check_shape
from minitensor.core.spec import Array
from minitensor.core.tensor import Tensor

# Gives a tensor its part back, from whether it required grad and whether it was a Parameter.
Restore: TypeAlias = Callable[[Tensor, bool, bool], Tensor]


@dataclasses.dataclass(frozen=True)
class _Element:
    """A dtype, or the class of a storage of it."""

    name: str

    @property
    def size(self) -> int:
        return dtypes.BY_NAME[self.name].itemsize if self.name in dtypes.BY_NAME else 1


@dataclasses.dataclass(frozen=True)
class _Storage:
    """Some of the bytes that the file holds under `key`."""

    key: str
    element: _Element
    start: int
    stop: int


@dataclasses.dataclass(frozen=True)
class _Pending:
    """A tensor that is known to lie within its storage, whose bytes have yet to be read."""

    key: str
    element: _Element
    window: Strided
    signs: tuple[bool, bool]  # whether it is the conjugate, and the negative, of what is stored
    requires_grad: bool = False
    is_parameter: bool = False


class Strided(View):
    """A window on a vector, in elements. It is only ever taken of a tensor with no history."""

    offset: int
    shape: Shape
    strides: Shape

    def view(self, array: Array) -> Array:
        strides = [step * array.itemsize for step in self.strides]
        return np.ndarray(self.shape, array.dtype, array, self.offset * array.itemsize, strides)


def _counts(values: Any) -> Shape:
    if type(values) not in (tuple, list) or len(values) > MAX_AXES:
        raise CheckpointError(f"a tensor is impossible: it needs a shape of up to {MAX_AXES} axes")
    if not all(type(n) is int and 0 <= n < 2**63 for n in values):
        raise CheckpointError("a tensor is impossible: a length, offset or stride is not a count")
    return tuple(values)


def _tensor(
    place: tuple[Any, ...],
    element: _Element | None = None,
    flags: dict[str, object] | None = None,
) -> _Pending:
    storage, offset, shape, strides = place[:4]
    if not isinstance(storage, _Storage) or not isinstance(element, _Element | None):
        raise TypeError("a tensor has no storage or no dtype")
    element, flags = element or storage.element, flags or {}
    (offset,), shape, strides = _counts([offset]), _counts(shape), _counts(strides)
    if len(shape) != len(strides):
        raise CheckpointError(
            f"a tensor is impossible: its shape is {shape}, its strides {strides}"
        )
    try:
        check_shape(shape, dtypes.BY_NAME.get(element.name, dtypes.float32).itemsize)
    except ShapeError as error:
        raise CheckpointError(f"a tensor is impossible: {error}") from None
    last = offset + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))
    held = (storage.stop - storage.start) // element.size
    if last >= held and 0 not in shape:
        raise CheckpointError(
            f"a tensor of shape {shape}, strides {strides} and offset {offset} reaches outside its "
            f"storage {storage.key!r:.40}, which has {held} elements"
        )
    # The stride of an axis of one element is never used, so it may be anything.
    strides = tuple(step if n > 1 else 0 for n, step in zip(shape, strides, strict=True))
    window = Strided(storage.start // element.size + offset, shape, strides)
    signs = bool(flags.get("conj")), bool(flags.get("neg"))
    return _Pending(storage.key, element, window, signs, any(x is True for x in place[4:]))


def _parameter(data: object, requires_grad: object = True, *unused: object) -> _Pending:
    if not isinstance(data, _Pending):
        raise TypeError("a parameter holds no tensor")
    return dataclasses.replace(data, requires_grad=requires_grad is True, is_parameter=True)


def _device(kind: str, index: int | None = None) -> str:
    if not isinstance(kind, str) or not isinstance(index, int | None):
        raise TypeError("a device is malformed")
    return kind if index is None else f"{kind}:{_counts([index])[0]}"


def _with_attributes(rebuild: Any, kind: object, arguments: Any, state: object) -> object:
    if rebuild not in (_NAMES[f"torch._utils._rebuild_tensor_v{n}"] for n in (2, 3)):
        raise TypeError("a tensor with attributes is malformed")
    return rebuild(*arguments[:9])


_STORAGE_CLASSES = {
    **{"Bool": "bool", "Byte": "uint8", "Char": "int8", "Short": "int16", "Int": "int32"},
    **{"Long": "int64", "Half": "float16", "BFloat16": "bfloat16", "Float": "float32"},
    **{"Double": "float64", "ComplexFloat": "complex64", "ComplexDouble": "complex128"},
}
_NAMES: dict[str, object] = {
    **unpickling.PLAIN,
    **{f"torch.{name}": _Element(name) for name in [*dtypes.BY_NAME, *layout.FLOAT8.values()]},
    **{
        f"{module}.{kind}Storage": _Element(name)
        for module in ("torch", "torch.cuda")
        for kind, name in _STORAGE_CLASSES.items()
    },
    "torch.storage.UntypedStorage": _Element("uint8"),
    "torch.Size": _counts,
    "torch.device": _device,
    "torch.Tensor": object(),
    "torch._tensor._rebuild_from_type_v2": _with_attributes,
    "torch._utils._rebuild_parameter": _parameter,
    "torch._utils._rebuild_parameter_with_state": _parameter,
    # After the first four arguments come requires_grad, and the hooks, which are dropped.
    "torch._utils._rebuild_tensor": lambda *given: _tensor(given),
    "torch._utils._rebuild_tensor_v2": lambda *given: _tensor(given[:5], None, *given[6:]),
    "torch._utils._rebuild_tensor_v3": lambda *given: _tensor(given[:5], *given[6:]),
}


class Contents:
    """The main pickle of a file, and the storages that it refers to."""

    storages: dict[str, tuple[int, int]]  # each one's number of elements, and of bytes

    def __init__(self, file: Any, size: int) -> None:
        self.storages = {}
        self._pickled = unpickling.unpickle(file, size, _NAMES, self._refer)

    def _refer(self, reference: Any) -> _Storage:
        match reference[:6]:
            case ("storage", _Element() as element, str() | int() as name, _, count, *part):
                key, (count,) = str(name), _counts([count])
            case _:
                raise TypeError("it refers to something that is not a storage")
        sizes = count, count * element.size
        if self.storages.setdefault(key, sizes) != sizes:
            raise CheckpointError(f"its storage {key!r:.40} is given two sizes")
        # Before PyTorch 0.4, a storage could be a part of another.
        start, length = _counts(part[0][1:3]) if part and part[0] else (0, count)
        if start + length > count:
            raise CheckpointError(f"a part of its storage {key!r:.40} reaches outside it")
        return _Storage(key, element, start * element.size, (start + length) * element.size)

    def resolve(
        self,
        read: Callable[[str], Array],
        big_endian: bool,
        device: Device,
        restore: Restore | None = None,
    ) -> Any:
        """The saved object. `read` gives a storage's bytes, and is called once for each."""
        stored: dict[str, tuple[_Element, Tensor]] = {}
        signed: dict[tuple[str, tuple[bool, bool]], Tensor] = {}

        def finish(node: object) -> object:
            if isinstance(node, _Element) and node.name in dtypes.BY_NAME:
                return dtypes.BY_NAME[node.name]
            if isinstance(node, _Element):
                return node.name
            if not isinstance(node, _Pending):
                kind = "a bare storage" if isinstance(node, _Storage) else "a class or a function"
                raise CheckpointError(f"it holds {kind}, not a tensor or a plain value")
            x = values_of(node)
            return x if restore is None else restore(x, node.requires_grad, node.is_parameter)

        def values_of(node: _Pending) -> Tensor:
            if 0 in node.window.shape:
                dtype = dtypes.BY_NAME.get(node.element.name, dtypes.float32)
                return mt.empty(node.window.shape, dtype=dtype, device=device)
            if node.key not in stored:
                vector = _vector(read(node.key), node.element, big_endian)
                stored[node.key] = node.element, vector.to(device)
            element, vector = stored[node.key]
            if element != node.element:
                raise CheckpointError(f"its storage {node.key!r:.40} is given two dtypes")
            if (node.key, node.signs) not in signed:
                signed[node.key, node.signs] = _signed(vector, *node.signs)
            # Views, as in PyTorch: tied weights stay tied, and a small file stays small.
            return view(node.window, signed[node.key, node.signs]).detach()

        try:
            return unpickling.resolved(self._pickled, finish)
        finally:
            stored.clear()
            signed.clear()


def _vector(data: Array, element: _Element, big_endian: bool) -> Tensor:
    if element.name not in dtypes.BY_NAME:
        values = layout.widened(data, element.name)
    else:
        if element.name == "bool":
            np.minimum(data, 1, out=data)
        values = data[: len(data) // element.size * element.size]
        values = values.view(dtypes.BY_NAME[element.name]._numpy)
        if big_endian:
            values.byteswap(inplace=True)
    return convert.from_data("load", values, None, copy=None)


def _signed(vector: Tensor, conjugate: bool, negative: bool) -> Tensor:
    if (conjugate or negative) and vector.dtype not in dtypes.FLOATING:
        raise ValueError(f"a {vector.dtype} tensor is marked as negated or conjugated")
    vector = mt.conj(vector) if conjugate else vector
    return -vector if negative else vector
