# Made from the source by tools/make_stubs.py.
"""Padding as modules. `padding` is one amount for every side, or as for `functional.pad`."""

from typing import ClassVar
from minitensor.core.shapes import Shape, ShapeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.padding import PadMode
from minitensor.nn.layer import Layer

class _Pad(Layer):
    padding: Shape
    value: float = ...
    _axes: ClassVar[int]
    _mode: ClassVar[PadMode] = ...

    def __init__(self, padding: ShapeLike) -> None: ...
    def forward(self, input: Tensor) -> Tensor: ...

class _ConstantPad(_Pad):
    def __init__(self, padding: ShapeLike, value: float) -> None: ...

class ZeroPad1d(_Pad):
    """Pads the last axis with zeros.

    >>> nn.ZeroPad1d((2, 1))(mt.tensor([[1, 2, 3]])).tolist()
    [[0, 0, 1, 2, 3, 0]]
    """

class ZeroPad2d(_Pad):
    """Pads the last two axes with zeros.

    >>> nn.ZeroPad2d((1, 1, 2, 0))(mt.ones(3, 4, 4)).shape
    (3, 6, 6)
    """

class ZeroPad3d(_Pad):
    """Pads the last three axes with zeros.

    >>> nn.ZeroPad3d(1)(mt.ones(3, 4, 4, 4)).shape
    (3, 6, 6, 6)
    """

class ConstantPad1d(_ConstantPad):
    """Pads the last axis with one value.

    >>> nn.ConstantPad1d((2, 1), 9)(mt.tensor([[1, 2, 3]])).tolist()
    [[9, 9, 1, 2, 3, 9]]
    """

class ConstantPad2d(_ConstantPad):
    """Pads the last two axes with one value.

    >>> nn.ConstantPad2d((1, 1, 2, 0), 9)(mt.ones(3, 4, 4)).shape
    (3, 6, 6)
    """

class ConstantPad3d(_ConstantPad):
    """Pads the last three axes with one value.

    >>> nn.ConstantPad3d(1, 9)(mt.ones(3, 4, 4, 4)).shape
    (3, 6, 6, 6)
    """

class ReflectionPad1d(_Pad):
    """Pads the last axis with a mirror image, without the edge.

    >>> nn.ReflectionPad1d((2, 1))(mt.tensor([[1, 2, 3]])).tolist()
    [[3, 2, 1, 2, 3, 2]]
    """

class ReflectionPad2d(_Pad):
    """Pads the last two axes with a mirror image, without the edge.

    >>> nn.ReflectionPad2d((1, 1, 2, 0))(mt.ones(3, 4, 4)).shape
    (3, 6, 6)
    """

class ReflectionPad3d(_Pad):
    """Pads the last three axes with a mirror image, without the edge.

    >>> nn.ReflectionPad3d(1)(mt.ones(3, 4, 4, 4)).shape
    (3, 6, 6, 6)
    """

class ReplicationPad1d(_Pad):
    """Pads the last axis with copies of the edge.

    >>> nn.ReplicationPad1d((2, 1))(mt.tensor([[1, 2, 3]])).tolist()
    [[1, 1, 1, 2, 3, 3]]
    """

class ReplicationPad2d(_Pad):
    """Pads the last two axes with copies of the edge.

    >>> nn.ReplicationPad2d((1, 1, 2, 0))(mt.ones(3, 4, 4)).shape
    (3, 6, 6)
    """

class ReplicationPad3d(_Pad):
    """Pads the last three axes with copies of the edge.

    >>> nn.ReplicationPad3d(1)(mt.ones(3, 4, 4, 4)).shape
    (3, 6, 6, 6)
    """

class CircularPad1d(_Pad):
    """Pads the last axis with what lies at the other end.

    >>> nn.CircularPad1d((2, 1))(mt.tensor([[1, 2, 3]])).tolist()
    [[2, 3, 1, 2, 3, 1]]
    """

class CircularPad2d(_Pad):
    """Pads the last two axes with what lies at the other end.

    >>> nn.CircularPad2d((1, 1, 2, 0))(mt.ones(3, 4, 4)).shape
    (3, 6, 6)
    """

class CircularPad3d(_Pad):
    """Pads the last three axes with what lies at the other end.

    >>> nn.CircularPad3d(1)(mt.ones(3, 4, 4, 4)).shape
    (3, 6, 6, 6)
    """
