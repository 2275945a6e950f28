"""Padding as modules. `padding` is one amount for every side, or as for `functional.pad`."""

from __future__ import annotations

from typing import ClassVar

from minitensor.core.errors import ShapeError
from minitensor.core.shapes import Shape, ShapeLike, as_ints
from minitensor.core.tensor import Tensor
from minitensor.nn import functional
from minitensor.nn.functional.padding import PadMode
from minitensor.nn.layer import Layer


class _Pad(Layer):
    padding: Shape
    value: float = 0.0

    _axes: ClassVar[int]
    _mode: ClassVar[PadMode] = "constant"

    def __init__(self, padding: ShapeLike) -> None:
        name, amounts = type(self).__name__, as_ints(type(self).__name__, padding)
        self.padding = amounts * (2 * self._axes if len(amounts) == 1 else 1)
        if len(self.padding) % 2 or len(self.padding) > 2 * self._axes:
            raise ShapeError(
                f"{name}: padding must be 1 or {2 * self._axes} amounts, not {padding}"
            )

    def forward(self, input: Tensor) -> Tensor:
        return functional.pad(input, self.padding, self._mode, self.value)


class _ConstantPad(_Pad):
    def __init__(self, padding: ShapeLike, value: float) -> None:
        super().__init__(padding)
        self.value = value


class ZeroPad1d(_Pad):
    """Pads the last axis with zeros.

    >>> nn.ZeroPad1d((2, 1))(mt.tensor([[1, 2, 3]])).tolist()
    [[0, 0, 1, 2, 3, 0]]
    """

    _axes = 1


class ZeroPad2d(_Pad):
    """Pads the last two axes with zeros.

    >>> nn.ZeroPad2d((1, 1, 2, 0))(mt.ones(3, 4, 4)).shape
    (3, 6, 6)
    """

    _axes = 2


class ZeroPad3d(_Pad):
    """Pads the last three axes with zeros.

    >>> nn.ZeroPad3d(1)(mt.ones(3, 4, 4, 4)).shape
    (3, 6, 6, 6)
    """

    _axes = 3


class ConstantPad1d(_ConstantPad):
    """Pads the last axis with one value.

    >>> nn.ConstantPad1d((2, 1), 9)(mt.tensor([[1, 2, 3]])).tolist()
    [[9, 9, 1, 2, 3, 9]]
    """

    _axes = 1


class ConstantPad2d(_ConstantPad):
    """Pads the last two axes with one value.

    >>> nn.ConstantPad2d((1, 1, 2, 0), 9)(mt.ones(3, 4, 4)).shape
    (3, 6, 6)
    """

    _axes = 2


class ConstantPad3d(_ConstantPad):
    """Pads the last three axes with one value.

    >>> nn.ConstantPad3d(1, 9)(mt.ones(3, 4, 4, 4)).shape
    (3, 6, 6, 6)
    """

    _axes = 3


class ReflectionPad1d(_Pad):
    """Pads the last axis with a mirror image, without the edge.

    >>> nn.ReflectionPad1d((2, 1))(mt.tensor([[1, 2, 3]])).tolist()
    [[3, 2, 1, 2, 3, 2]]
    """

    _axes = 1
    _mode = "reflect"


class ReflectionPad2d(_Pad):
    """Pads the last two axes with a mirror image, without the edge.

    >>> nn.ReflectionPad2d((1, 1, 2, 0))(mt.ones(3, 4, 4)).shape
    (3, 6, 6)
    """

    _axes = 2
    _mode = "reflect"


class ReflectionPad3d(_Pad):
    """Pads the last three axes with a mirror image, without the edge.

    >>> nn.ReflectionPad3d(1)(mt.ones(3, 4, 4, 4)).shape
    (3, 6, 6, 6)
    """

    _axes = 3
    _mode = "reflect"


class ReplicationPad1d(_Pad):
    """Pads the last axis with copies of the edge.

    >>> nn.ReplicationPad1d((2, 1))(mt.tensor([[1, 2, 3]])).tolist()
    [[1, 1, 1, 2, 3, 3]]
    """

    _axes = 1
    _mode = "replicate"


class ReplicationPad2d(_Pad):
    """Pads the last two axes with copies of the edge.

    >>> nn.ReplicationPad2d((1, 1, 2, 0))(mt.ones(3, 4, 4)).shape
    (3, 6, 6)
    """

    _axes = 2
    _mode = "replicate"


class ReplicationPad3d(_Pad):
    """Pads the last three axes with copies of the edge.

    >>> nn.ReplicationPad3d(1)(mt.ones(3, 4, 4, 4)).shape
    (3, 6, 6, 6)
    """

    _axes = 3
    _mode = "replicate"


class CircularPad1d(_Pad):
    """Pads the last axis with what lies at the other end.

    >>> nn.CircularPad1d((2, 1))(mt.tensor([[1, 2, 3]])).tolist()
    [[2, 3, 1, 2, 3, 1]]
    """

    _axes = 1
    _mode = "circular"


class CircularPad2d(_Pad):
    """Pads the last two axes with what lies at the other end.

    >>> nn.CircularPad2d((1, 1, 2, 0))(mt.ones(3, 4, 4)).shape
    (3, 6, 6)
    """

    _axes = 2
    _mode = "circular"


class CircularPad3d(_Pad):
    """Pads the last three axes with what lies at the other end.

    >>> nn.CircularPad3d(1)(mt.ones(3, 4, 4, 4)).shape
    (3, 6, 6, 6)
    """

    _axes = 3
    _mode = "circular"
