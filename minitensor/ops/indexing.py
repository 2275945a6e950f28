"""x[key] and x[key] = value, by NumPy's rules.

Integers, slices, None and the ellipsis make a view. Integer and boolean arrays then select from it.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np

import minitensor as mt
from minitensor.core import convert, dtypes
from minitensor.core.dispatch import apply, apply_in_place, check_writable
from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.plan import planned
from minitensor.core.shapes import MAX_AXES, Shape, broadcast
from minitensor.core.spec import Spec
from minitensor.core.tensor import Index, Tensor
from minitensor.ops import writing
from minitensor.ops.choosing import write_where
from minitensor.ops.gathering import CheckIndex, Gather, Scatter, padded, scattered
from minitensor.ops.slices import ALL, Row, sliced

# An entry of a key without its values: int, slice, ":", None, ..., or an array's spec.
Form: TypeAlias = Any
# A view, and what a key's arrays select from it. With no arrays, the op is None.
Resolved: TypeAlias = tuple[Tensor, Gather | None, list[Tensor]]

_CHECK = CheckIndex("index")
_WRITE = "__setitem__"


def read(x: Tensor, key: Index) -> Tensor:
    """x[key]."""
    if type(key) is not Tensor and (window := plain_view(x, key)) is not None:
        return window
    return selected(x, key)


def selected(x: Tensor, key: Index) -> Tensor:
    """x[key], for a key that is not for `plain_view`."""
    window, op, indices = resolve(x, key)
    return window if op is None else apply(op, window, *indices)


def write(x: Tensor, key: Index, value: Any) -> None:
    """x[key] = value."""
    if x._spec.overlaps_itself:  # although the part that is written might not
        check_writable(_WRITE, x)
    if not isinstance(key, Tensor):
        if (window := plain_view(x, key)) is not None:
            writing.assign(_WRITE, window, value)
            return
    elif key._spec.dtype is dtypes.bool_ and _masks(x._spec, key._spec) and _is_one(value):
        # This needs no count of indices.
        spare = x._spec.ndim - key._spec.ndim
        write_where(_WRITE, x, sliced(key, (..., *[None] * spare)) if spare else key, value)
        return
    window, gather, indices = resolve(x, key)
    if gather is None:
        writing.assign(_WRITE, window, value)
        return
    op = _writing(gather)
    shape: Shape = ()
    is_number = isinstance(value, (float, int))
    if not (is_number or _is_one(value)):
        shape = op.selection(window._spec.shape, [index._spec.shape for index in indices])
    source = writing.as_value(_WRITE, value, x, shape)
    if writing.is_recorded(_WRITE, window, source):
        writing.assign(_WRITE, window, scattered(op, window, source, indices), reads_old=True)
    else:
        source = source.clone() if not is_number and writing.overlap(window, source) else source
        apply_in_place(op, (0,), window, source, *indices, name=_WRITE)


@planned
def _writing(op: Gather) -> Scatter:
    return Scatter(op.walks, op.picks, False)


def _masks(x: Spec, mask: Spec) -> bool:
    """Whether a key is a mask of the leading axes, on the same device."""
    if mask.dtype is not dtypes.bool_:
        return False
    return mask.shape == x.shape[: mask.ndim] and mask.device is x.device


def _is_one(value: object) -> bool:
    return isinstance(value, (float, int)) or (isinstance(value, Tensor) and not value._spec.ndim)


def plain_view(x: Tensor, key: Any) -> Tensor | None:
    """x[key], if the key has only Python's own integers, slices of them, None and the ellipsis."""
    try:
        if type(key) is int:
            return sliced(x, (key, ...), Row)
        items, end = key if type(key) is tuple else (key,), (...,)
        for item in items:
            if type(item) is slice:
                start, stop, step = item.start, item.stop, item.step
                if not (
                    (start is None or type(start) is int)
                    and (stop is None or type(stop) is int)
                    and (step is None or type(step) is int)
                ):
                    return None
            elif item is ...:
                end = ()  # type: ignore[assignment]
            elif type(item) is not int and item is not None:
                return None
        return sliced(x, items + end)
    except (IndexError, ValueError, OverflowError):  # NumPy's, which does not give the shape
        pass
    _refuse(x._spec.shape, key)


def _refuse(shape: Shape, key: Any) -> NoReturn:
    """Say what is wrong with a plain key."""
    items = [_item(item) for item in (key if type(key) is tuple else (key,))]
    for item, axis in zip(items, _first_axes(shape, [*map(_form, items)]), strict=True):
        if type(item) is int and not -shape[axis] <= item < shape[axis]:
            raise IndexError(f"index: {item} is out of range for axis {axis} of shape {shape}")
    raise ShapeError(f"index: the result would have more than {MAX_AXES} axes")


def _item(item: Any) -> Any:
    """One entry of a key as an int, a slice of them, None, the ellipsis or a tensor."""
    if isinstance(item, Tensor) or type(item) is int or item is None or item is Ellipsis:
        return item
    if type(item) is slice:
        try:
            parts = [
                n if n is None else operator.index(n) for n in (item.start, item.stop, item.step)
            ]
        except TypeError:
            raise IndexError(f"index: the parts of a slice must be integers, got {item}") from None
        if parts[2] == 0:
            raise ValueError("index: the step of a slice must not be zero")
        return slice(*parts)
    if not isinstance(item, (list, np.ndarray, bool, np.bool_)) and hasattr(item, "__index__"):
        return operator.index(item)
    try:
        index = convert.from_data("index", item, None, None)
    except (DTypeError, ShapeError, OverflowError) as error:
        raise IndexError(str(error)) from None
    if index._spec.size == 0 and isinstance(item, list | tuple | range):
        return index.astype(dtypes.int64)
    return index


def _form(item: Any) -> Form:
    if isinstance(item, Tensor):
        return item._spec
    return item if item is None or item is ... else ":" if item == ALL else type(item)


def _axes_taken(form: Form) -> int:
    if isinstance(form, Spec) and form.dtype is dtypes.bool_:
        return form.ndim
    return 0 if form is None or form is ... else 1


def _first_axes(shape: Shape, forms: Sequence[Form]) -> list[int]:
    """The axis at which each entry of a key begins."""
    spare = len(shape) - sum(map(_axes_taken, forms))
    if spare < 0:
        raise IndexError(f"index: {len(shape) - spare} indices are too many for shape {shape}")
    if forms.count(...) > 1:
        raise IndexError("index: only one ellipsis is allowed")
    axes = [0]
    for form in forms:
        axes.append(axes[-1] + (spare if form is ... else _axes_taken(form)))
    return axes[:-1]


# All that the forms of a key's entries settle. A named tuple would be slower to unpack.
Layout: TypeAlias = tuple[
    list[tuple[int, Shape, bool]],  # of each array: its place, the lengths it indexes, if a mask
    bool,  # whether the other entries leave less than all
    Gather | None,
    int,  # how many axes of the selection follow those of the arrays
    bool,  # whether the indices are sure to have one shape
]


@planned
def _layout(shape: Shape, *forms: Form) -> Layout:
    starts = _first_axes(shape, forms)
    arrays: list[tuple[int, Shape, bool]] = []
    picks: list[int] = []  # among the view's axes
    count = gained = 0  # the axes of the arrays together, and those that the view has more
    for place, (form, axis) in enumerate(zip(forms, starts, strict=True)):
        if isinstance(form, Spec):
            if form.dtype in dtypes.FLOATING:
                raise IndexError(f"index: expected integers or booleans, got {form.dtype}")
            is_mask, taken = form.dtype is dtypes.bool_, _axes_taken(form)
            arrays.append((place, shape[axis : axis + taken], is_mask))
            picks += range(axis + gained, axis + gained + (taken or 1))
            count, gained = max(count, 1 if is_mask else form.ndim), gained + (not taken)
        else:
            gained += (form is None) - (form is int)
    if not arrays:
        return [], True, None, 0, True
    # The arrays' axes go where the arrays stood if they stood together, and otherwise first.
    places = [place for place, form in enumerate(forms) if isinstance(form, Spec) or form is int]
    before = picks[0] if places[-1] - places[0] < len(places) else 0
    others = [axis for axis in range(len(shape) + gained) if axis not in picks]
    op = Gather((*others[:before], *[None] * count, *others[before:]), tuple(picks))
    cuts = bool(gained) or any(form is None or form is int or form is slice for form in forms)
    shapes = {place if is_mask else forms[place].shape for place, _, is_mask in arrays}
    return arrays, cuts, op, len(others) - before, len(shapes) == 1


def resolve(x: Tensor, key: Any) -> Resolved:
    """The view that a key's plain entries make, and what its arrays select from that."""
    if isinstance(key, Tensor):
        if key._spec.ndim > 1 and _masks(x._spec, key._spec) and x._spec.contiguous:
            x, key = mt.flatten(x, 0, key._spec.ndim - 1), mt.flatten(key)  # one index, not several
        items, layout = [key], _layout(x._spec.shape, key._spec)
    else:
        items, forms = [], []
        for item in key if isinstance(key, tuple) else (key,):
            forms.append(item._spec if isinstance(item, Tensor) else _form(item := _item(item)))
            items.append(item)
        layout = _layout(x._spec.shape, *forms)
    arrays, cuts, op, padding, are_alike = layout
    window = _cut(x, items) if cuts else x
    indices: list[Tensor] = []
    for place, lengths, is_mask in arrays:
        if is_mask:
            indices += [padded(index, padding) for index in _positions(items[place], lengths)]
        else:
            index = apply(_CHECK, items[place], lengths[0])
            indices.append(padded(index, padding) if padding else index)
    if not are_alike:
        _check_together(padding, *[index._spec.shape for index in indices])
    return window, op, indices


def _cut(x: Tensor, items: list[Any]) -> Tensor:
    """The view for a key in which each array leaves its axes whole. A 0-d mask adds one."""
    key: list[Any] = []
    for item in items:
        key += [ALL] * _axes_taken(_form(item)) or [None] if isinstance(item, Tensor) else [item]
    window = plain_view(x, tuple(key))
    assert window is not None
    return window


def _positions(mask: Tensor, covered: Shape) -> tuple[Tensor, ...]:
    """The indices that a mask stands for: one for each of its axes."""
    shape = mask._spec.shape
    if shape != covered and any(n not in (want, 0) for n, want in zip(shape, covered, strict=True)):
        raise IndexError(f"index: a mask of shape {shape} does not match the axes {covered}")
    return mt.nonzero(mask if shape else mask[None])


@planned
def _check_together(padding: int, *shapes: Shape) -> None:
    try:
        broadcast([shape[: len(shape) - padding] for shape in shapes])
    except ShapeError as error:
        raise IndexError(f"index: {error}") from None
