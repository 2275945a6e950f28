# Made from the source by tools/make_stubs.py.
"""`torch.nn`: the native layers, with PyTorch's arguments and second spellings."""

__all__ = list(_names)
