"""`torch.nn.utils.parametrizations`."""

from minitensor.nn.utils import parametrizations
from minitensor.torch.door.signatures import adapted

__all__ = ["spectral_norm", "weight_norm"]

spectral_norm = adapted(parametrizations.spectral_norm)
weight_norm = adapted(parametrizations.weight_norm)
