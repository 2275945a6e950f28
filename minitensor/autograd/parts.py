"""The gradient of a tensor, from those of its slices."""

from __future__ import annotations

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import view
from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.graph import record
from minitensor.core.shapes import with_length
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.ops.slices import Assemble, Part


class Parts:
    """They are added to one tensor of zeros, so that a loop over rows does not fill one for each.

    But they wait while they might yet cover it just once, as after `split`, and so need only be
    joined.
    """

    _spec: Spec
    _waiting: list[tuple[Part, Tensor]]
    _recorded: list[tuple[Part, Tensor]]
    _left: int  # the elements, less those of all the parts so far
    _whole: Tensor | None

    def __init__(self, spec: Spec) -> None:
        self._spec, self._left, self._whole = spec, spec.size, None
        self._waiting, self._recorded = [], []

    def add(self, part: Part, grad: Tensor) -> None:
        self._waiting.append((part, grad))
        self._left -= grad._spec.size
        if self._left < 0:
            self._summed()

    def total(self) -> Tensor:
        if self._left == 0 and (joined := self._joined()) is not None:
            return joined
        whole, recorded = self._summed(), self._recorded
        record(Assemble(tuple([x for x, _ in recorded])), [x for _, x in recorded], [whole], None)
        return whole

    def _summed(self) -> Tensor:
        spec = self._spec
        if self._whole is None:
            dtype = dtypes.compute_dtype(spec.dtype)
            self._whole = mt.zeros(spec.shape, dtype=dtype, device=spec.device)
        for part, grad in self._waiting:
            window = view(part, self._whole)
            window += grad.detach()
        if is_grad_enabled():
            self._recorded += self._waiting
        self._waiting = []
        return self._whole

    def _joined(self) -> Tensor | None:
        """None unless the parts lie end to end along one axis."""
        shape, pieces = self._spec.shape, {}
        for part, grad in self._waiting:
            if (span := part.span(shape)) is None:
                return None
            pieces[span] = grad
        axis, end, in_order = min(pieces)[0], 0, []
        for (along, start, stop), grad in sorted(pieces.items()):
            if (along, start) != (axis, end):
                return None
            has_axis, end = grad._spec.ndim == len(shape), stop
            in_order.append(grad if has_axis else grad.reshape(with_length(shape, axis, 1)))
        return mt.concat(in_order, axis) if end == shape[axis] else None
