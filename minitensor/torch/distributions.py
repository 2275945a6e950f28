"""`torch.distributions`, and each module below it that holds a distribution."""

from minitensor import distributions
from minitensor.distributions import Distribution
from minitensor.torch.door.classes import add_member
from minitensor.torch.door.signatures import public_names
from minitensor.torch.objects.size import Size

add_member(Distribution, "batch_shape", property(lambda self: Size(self._batch_shape)))
add_member(Distribution, "event_shape", property(lambda self: Size(self._event_shape)))

_names = public_names(distributions)
globals().update(_names)
__all__ = list(_names)
