# Made from the source by tools/make_stubs.py.
"""Settings of PyTorch's code generator. Any may be set, since none can change a result."""

__all__ = ["coordinate_descent_tuning", "cpp", "triton"]
