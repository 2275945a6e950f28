# Made from the source by tools/make_stubs.py.
"""PyTorch's code generator, of which programs use only the settings."""
