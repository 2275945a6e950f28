# Made from the source by tools/make_stubs.py.
"""The names of `torch` itself. Each file here is loaded, and defines some by `door.tables`."""
