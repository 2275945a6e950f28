"""Parameter: a tensor that a module learns."""

from __future__ import annotations

from minitensor.core.errors import not_a_tensor
from minitensor.core.graph import version_of
from minitensor.core.tensor import Tensor


class Parameter(Tensor):
    """A leaf tensor, over the memory of `data`, that a Module finds among its attributes.

    >>> nn.Parameter(mt.zeros(3)).requires_grad
    True
    """

    __slots__ = ()

    def __init__(self, data: Tensor, requires_grad: bool = True) -> None:
        if not isinstance(data, Tensor):
            raise TypeError(f"Parameter: expected a Tensor, got {not_a_tensor(type(data))}")
        self._data, self._spec, self._version = data._data, data._spec, version_of(data)
        self._node = self._base = self._grad = None
        self._tracked = False
        self.requires_grad_(requires_grad)
