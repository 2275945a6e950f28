# Made from the source by tools/make_stubs.py.
"""Parameter: a tensor that a module learns."""

from minitensor.core.tensor import Tensor

class Parameter(Tensor):
    """A leaf tensor, over the memory of `data`, that a Module finds among its attributes.

    >>> nn.Parameter(mt.zeros(3)).requires_grad
    True
    """

    __slots__ = ()

    def __init__(self, data: Tensor, requires_grad: bool = True) -> None: ...
