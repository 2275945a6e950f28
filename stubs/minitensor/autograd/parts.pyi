# Made from the source by tools/make_stubs.py.
"""The gradient of a tensor, from those of its slices."""

from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.slices import Part

class Parts:
    """They are added to one tensor of zeros, so that a loop over rows does not fill one for each.

    But they wait while they might yet cover it just once, as after `split`, and so need only be
    joined.
    """

    _spec: Spec
    _waiting: list[tuple[Part, Tensor]]
    _recorded: list[tuple[Part, Tensor]]
    _left: int
    _whole: Tensor | None

    def __init__(self, spec: Spec) -> None: ...
    def add(self, part: Part, grad: Tensor) -> None: ...
    def total(self) -> Tensor: ...
    def _summed(self) -> Tensor: ...
    def _joined(self) -> Tensor | None:
        """None unless the parts lie end to end along one axis."""
