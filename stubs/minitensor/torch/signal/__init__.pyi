# Made from the source by tools/make_stubs.py.
"""`torch.signal`, which holds only `windows`."""
