# Made from the source by tools/make_stubs.py.
"""`torch.mps` and `torch.xpu`: kinds of device that are never available."""

__all__ = ["device_count", "empty_cache", "is_available", "manual_seed", "manual_seed_all"]
