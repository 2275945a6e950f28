"""`torch.mps` and `torch.xpu`: kinds of device that are never available."""

from minitensor.torch.door.signatures import accepted, never

__all__ = ["device_count", "empty_cache", "is_available", "manual_seed", "manual_seed_all"]

is_available, device_count = never, int
empty_cache = manual_seed = manual_seed_all = accepted
