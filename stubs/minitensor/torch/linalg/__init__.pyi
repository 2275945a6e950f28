# Made from the source by tools/make_stubs.py.
"""`torch.linalg`."""

__all__ = ["LinAlgError"]
