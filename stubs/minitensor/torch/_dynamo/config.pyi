# Made from the source by tools/make_stubs.py.
"""Settings of PyTorch's compiler. Any may be set, since none can change a result."""

__all__ = ["cache_size_limit", "recompile_limit", "suppress_errors"]
