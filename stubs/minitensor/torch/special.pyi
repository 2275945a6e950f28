# Made from the source by tools/make_stubs.py.
"""`torch.special`."""

__all__ = list(_TABLE)
