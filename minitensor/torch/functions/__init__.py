"""The names of `torch` itself. Each file here is loaded, and defines some by `door.tables`."""
