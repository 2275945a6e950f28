# Made from the source by tools/make_stubs.py.
"""`torch.utils`."""
