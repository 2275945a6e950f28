"""The arrays of our kernels, as Numba sees them.

They are Numba's arrays but for indexing. In our kernels an index is never negative, so that is a
multiply and an add: Numba would first test its sign, which keeps many loops from vectorising. In
users' kernels it is Numba's, after a check of the bounds that works on a GPU too.
"""

from __future__ import annotations

import contextlib
import functools
import operator
from typing import Any

import numpy as np
from numba.core import types as numba_types
from numba.np.numpy_support import from_dtype

from minitensor.machinery.instructions import (
    CHECKS_BOUNDS,
    ENDLESS,
    I64,
    Access,
    ArrayType,
    Builder,
    Register,
    TupleType,
    Window,
    counting,
    fields_of,
    is_constant,
    require,
)
from minitensor.machinery.intrinsics import moved

types: Any = numba_types  # Numba's own annotations of it are incomplete
_Array: Any = types.Array
_COUNT, _ITEMSIZE, _DATA, SHAPE, _STRIDES = range(2, 7)  # the fields of Numba's array


class KernelArray(_Array):  # type: ignore[misc]
    """A direct one has no layout. LLVM finds out which steps are 1, as all helpers are inlined."""

    access: Access

    def __init__(self, dtype: Any, ndim: int, layout: str, access: Access) -> None:
        layout, self.access = layout if access else "A", access
        name = f"array({dtype}, {ndim}d, {layout}, {access.name})"
        super().__init__(dtype, ndim, layout, Access.READ_ONLY in access, name)

    @property
    def key(self) -> Any:
        return self.name

    @property
    def mangling_args(self) -> Any:
        return "KernelArray", [self.dtype, self.ndim, self.layout, self.access.value]

    def copy(self, dtype: Any = None, ndim: Any = None, layout: str = "", **new: bool) -> Any:
        """The type of a view; or, where Numba asks for `readonly=False`, of a new array."""
        given = dtype or self.dtype, self.ndim if ndim is None else ndim, layout or self.layout
        return _Array(*given) if False in new.values() else KernelArray(*given, self.access)

    def unify(self, context: Any, other: Any) -> Any:
        if isinstance(other, KernelArray) and (self.dtype, self.ndim) == (other.dtype, other.ndim):
            return KernelArray(self.dtype, self.ndim, "A", self.access | other.access)
        return None


def numba_type(kind: Any) -> Any:
    """Numba's name for what an instruction returns."""
    if isinstance(kind, TupleType):
        fields = [numba_type(field) for field in kind.fields]
        return types.BaseTuple.from_types(fields, None if kind.kind is tuple else kind.kind)
    if isinstance(kind, ArrayType):
        return KernelArray(numba_type(kind.element), kind.ndim, "C", kind.access)
    return kind if isinstance(kind, types.Type) else from_dtype(np.dtype(kind))


def opened(context: Any, builder: Builder, kind: Any, value: Register) -> Any:
    """A value as instructions take it: an array as a Window, and a tuple of arrays as a list."""
    if isinstance(kind, types.BaseTuple) and any(isinstance(x, types.Array) for x in kind):
        pairs = zip(kind, fields_of(builder, value), strict=True)
        return [opened(context, builder, *pair) for pair in pairs]
    if not isinstance(kind, types.Array):
        return value
    start, size = builder.extract_value(value, _DATA), _itemsize(context, kind.dtype)
    shape, strides = (
        [builder.extract_value(value, [field, axis]) for axis in range(kind.ndim)]
        for field in (SHAPE, _STRIDES)
    )
    steps = [builder.sdiv(stride, size, flags=["exact"]) for stride in strides]
    return Window(start, shape, steps, kind.dtype)


def closed(context: Any, builder: Builder, kind: Any, value: Any) -> Register:
    """The reverse of `opened`."""
    if isinstance(value, Window):
        array, size = context.get_value_type(kind)(None), _itemsize(context, kind.dtype)
        convert = builder.inttoptr if value.start.type == I64 else builder.bitcast
        count = functools.reduce(builder.mul, value.shape) if value.shape else I64(1)
        array = builder.insert_value(array, convert(value.start, array.type.elements[_DATA]), _DATA)
        array = builder.insert_value(builder.insert_value(array, count, _COUNT), size, _ITEMSIZE)
        for axis, (length, step) in enumerate(zip(value.shape, value.steps, strict=True)):
            array = builder.insert_value(array, length, [SHAPE, axis])
            array = builder.insert_value(array, _times(builder, step, size), [_STRIDES, axis])
        return array
    if isinstance(value, list):
        kinds = kind if isinstance(kind, types.BaseTuple) else [types.int64] * 3  # of a range
        fields = [closed(context, builder, *pair) for pair in zip(kinds, value, strict=True)]
        return context.make_tuple(builder, kind, fields)
    return value


def _itemsize(context: Any, element: Any) -> Register:
    bits = getattr(element, "bitwidth", 0)  # to ask LLVM is slow
    return I64(bits // 8 or context.get_abi_sizeof(context.get_data_type(element)))


def _times(builder: Builder, a: Register, b: Register) -> Register:
    return builder.mul(a, b, flags=["nsw"])


def _least(builder: Builder, a: Register, b: Register) -> Register:
    return builder.select(builder.icmp_signed("<", a, b), a, b)


def _indices(builder: Builder, kind: Any, value: Register) -> list[tuple[Any, Register]]:
    if isinstance(kind, types.BaseTuple):
        return list(zip(kind, fields_of(builder, value), strict=True))
    return [(kind, value)]


def _as_numpy(action: Any, context: Any, builder: Builder, signature: Any, given: Any) -> Register:
    """Check the integer indices if that is asked for, and leave the rest to Numba."""
    array, index = signature.args[:2]
    indices = [x for x in _indices(builder, index, given[1]) if x[0] is not types.none]
    lengths = list(opened(context, builder, array, given[0]).shape)
    for i, (kind, value) in enumerate(indices if Access.CHECKED in array.access else ()):
        is_late = any(before is types.ellipsis for before, _ in indices[:i])
        if isinstance(kind, types.Integer):
            length = lengths[i - len(indices) if is_late else i]
            value = builder.add(context.cast(builder, value, kind, types.int64), length)
            require(builder, builder.icmp_unsigned("<", value, builder.add(length, length)))
    plain = types.Array(array.dtype, array.ndim, array.layout)
    signature = signature.replace(args=(plain, *signature.args[1:]))
    is_fancy = Access.CHECKED in array.access and any(isinstance(x, _Array) for x, _ in indices)
    if is_fancy and not context.enable_boundscheck:  # which numba-cuda's never is
        raise TypeError("a CUDA kernel cannot check an array of indices; loop over them")
    if context.enable_boundscheck and not is_fancy:
        context = context.subtarget(enable_boundscheck=False)
    return context.get_function(action, signature)(builder, given)


def _indexed(context: Any, builder: Builder, signature: Any, given: Any) -> Window:
    """What integers, slices and None select. A slice ends with its axis, as in NumPy."""
    x = opened(context, builder, signature.args[0], given[0])
    axes, kept, firsts = list(zip(x.shape, x.steps, strict=True)), [], []
    for kind, index in _indices(builder, signature.args[1], given[1]):
        if kind is types.none:
            kept.append((I64(1), I64(0)))
            continue
        length, step = axes.pop(0)
        if isinstance(kind, types.SliceType):
            first, end, every = fields_of(builder, index)
            count = end = length if is_constant(end, ENDLESS) else _least(builder, end, length)
            if end is not length or not is_constant(first, 0):
                count = builder.sub(end, _least(builder, first, end), flags=["nsw"])
            if kind.has_step:
                count = builder.udiv(builder.add(count, builder.sub(every, I64(1))), every)
            kept.append((count, _times(builder, step, every) if kind.has_step else step))
            if CHECKS_BOUNDS:
                require(builder, builder.icmp_signed(">=", builder.or_(first, end), I64(0)))
        else:
            first = context.cast(builder, index, kind, types.int64)
            if CHECKS_BOUNDS:
                require(builder, builder.icmp_unsigned("<", first, length))
        firsts.append(first)
    start, kept = moved(builder, x.start, firsts, x.steps[: len(firsts)]), kept + axes
    return Window(start, [length for length, _ in kept], [step for _, step in kept])


def get_item(context: Any, builder: Builder, signature: Any, given: Any) -> Register:
    if signature.args[0].access:
        return _as_numpy(operator.getitem, context, builder, signature, given)
    part, kind = _indexed(context, builder, signature, given), signature.return_type
    if isinstance(kind, KernelArray):
        return closed(context, builder, kind, part)
    return context.unpack_value(builder, kind, part.start)


def set_item(context: Any, builder: Builder, signature: Any, given: Any) -> Register:
    """Store a number in one element, or in all of a slice."""
    if signature.args[0].access:
        return _as_numpy(operator.setitem, context, builder, signature, given)
    part, element = _indexed(context, builder, signature, given), signature.args[0].dtype
    value, place = context.cast(builder, given[2], signature.args[2], element), part.start
    with contextlib.ExitStack() as loops:
        for length, step in zip(part.shape, part.steps, strict=True):
            index = loops.enter_context(counting(builder, length))
            place = builder.gep(place, [_times(builder, index, step)])
        context.pack_value(builder, element, value, place)
    return context.get_dummy_value()


def attribute(context: Any, builder: Builder, kind: Any, value: Register, name: str) -> Register:
    """What Numba gives, in fewer instructions; or None, for an attribute that is rarely used."""
    if name == "T":
        x = opened(context, builder, kind, value)
        flipped = Window(x.start, x.shape[::-1], x.steps[::-1])
        return None if kind.access else closed(context, builder, kind, flipped)
    if name == "itemsize":
        return _itemsize(context, kind.dtype)
    field = {"size": _COUNT, "shape": SHAPE, "strides": _STRIDES}.get(name)
    return None if field is None else builder.extract_value(value, field)


def register(extending: Any) -> None:
    """Teach one of Numba's targets about our arrays."""
    models = getattr(extending, "core_models", extending.models)  # numba-cuda has both
    extending.register_model(KernelArray)(models.ArrayModel)
    for index in (types.Integer, types.SliceType, types.NoneType, types.BaseTuple):
        extending.lower_builtin(operator.getitem, KernelArray, index)(get_item)
    extending.lower_builtin(operator.setitem, KernelArray, types.Any, types.Any)(set_item)
