# Made from the source by tools/make_stubs.py.
"""`torch.func`."""

from typing import Any
from minitensor import nn
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import Function

__all__ = ["functional_call", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp"]

def vmap(
    func: Function,
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Function:
    """The function over a batch. Each sample draws its own random numbers."""

def _setting_aside(func: Function, has_aux: bool) -> tuple[Function, list[Any]]:
    """The function without its auxiliary result, and the list that receives that."""

def vjp(func: Function, *primals: Any, has_aux: bool = False) -> Any:
    """The result, and a function from a cotangent to the gradients."""

def jvp(
    func: Function, primals: Any, tangents: Any, *, strict: bool = False, has_aux: bool = False
) -> Any:
    """The result, and its directional derivative."""

def grad_and_value(func: Function, argnums: Any = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient, and then the result."""

def grad(func: Function, argnums: Any = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient."""

def jacrev(func: Function, argnums: Any = 0, *, has_aux: bool = False, **how: Any) -> Function:
    """A function that gives the Jacobian: for each result, one block for each input."""

def jacfwd(func: Function, argnums: Any = 0, has_aux: bool = False, **how: Any) -> Function:
    """The same as `jacrev`."""

def hessian(func: Function, argnums: Any = 0) -> Function:
    """A function that gives the second derivatives."""

def functional_call(
    module: nn.Module,
    parameter_and_buffer_dicts: Any,
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call the module with some tensors replaced. Its own buffers move, as in any call."""

def stack_module_state(models: list[nn.Module]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The parameters and the buffers of several models, stacked for `vmap`."""
