# Made from the source by tools/make_stubs.py.
"""What changes a tensor itself rather than its values: `data`, `detach_`, `resize_` and copies."""

from typing import Any
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.torch.door.classes import extends

def share(cls: type, values: Tensor, requires_grad: bool = False) -> Any:
    """A leaf of some class over the memory of `values`."""

def _put_under(x: Tensor, data: Any, spec: Spec) -> None: ...
def _get_data(x: Tensor) -> Tensor:
    """The values with no history. Autograd does not see a write to those of an op's result."""

def _set_data(x: Tensor, values: Tensor) -> None:
    """Put other memory under a tensor. Graphs that saved it see the new values, if they fit."""

def _reshaping(name: str) -> Any:
    """The in-place form of a method that makes a view."""

def _copy_of_values(x: Tensor, memo: dict[Any, Any]) -> Tensor:
    """A copy. Those that one `deepcopy` makes of a tensor and of its views share memory too."""

@extends(Tensor)
class _Tensor:
    @property
    def retains_grad(self: Any) -> bool: ...
    def backward(
        self: Any,
        gradient: Any = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Any = None,
    ) -> None: ...
    def detach_(self: Any) -> Any: ...
    def set_(self: Any, source: Any = None) -> Any: ...
    def resize_(self: Any, *sizes: Any, memory_format: Any = None) -> Any: ...
    def resize_as_(self: Any, the_template: Tensor, *, memory_format: Any = None) -> Any: ...
    def __copy__(self: Any) -> Any: ...
    def __deepcopy__(self: Any, memo: dict[Any, Any]) -> Any: ...
    def __reduce__(self: Any) -> Any: ...
