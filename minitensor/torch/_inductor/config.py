"""Settings of PyTorch's code generator. Any may be set, since none can change a result."""

from types import SimpleNamespace

__all__ = ["coordinate_descent_tuning", "cpp", "triton"]

coordinate_descent_tuning = False
cpp, triton = SimpleNamespace(), SimpleNamespace()
