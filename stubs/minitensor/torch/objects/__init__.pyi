# Made from the source by tools/make_stubs.py.
"""What PyTorch's tensors, dtypes and devices have, besides the functions that are methods."""
