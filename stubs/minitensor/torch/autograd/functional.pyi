# Made from the source by tools/make_stubs.py.
"""`torch.autograd.functional`."""

from typing import Any
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

def _many(x: Any) -> tuple[Tensor, ...]: ...
def _kept(x: Any, create_graph: bool) -> Any: ...
def vjp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """The function's result, and `v` times its Jacobian."""

def jvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """The function's result, and its Jacobian times `v`."""

def vhp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """The function's result, and `v` times its Hessian, which is symmetric."""
