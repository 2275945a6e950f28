# Made from the source by tools/make_stubs.py.
"""`torch.distributed`, over MPI: `mpiexec -n 4 python -m minitensor.torch train.py`."""

import enum
from typing import Any
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor

__all__ = [
    *("ReduceOp", "all_gather", "all_gather_into_tensor", "all_gather_object", "all_reduce"),
    *("barrier", "broadcast", "broadcast_object_list", "destroy_process_group", "gather"),
    *("get_backend", "get_rank", "get_world_size", "group", "init_process_group", "is_available"),
    *("get_default_backend_for_device",),
    *("is_initialized", "is_nccl_available", "new_group", "reduce", "scatter"),
]
_backends: list[str] = ...

class ReduceOp(enum.Enum):
    """How the ranks' values are combined."""

    SUM, AVG, MIN, MAX = ("sum", "mean", "min", "max")

def check_group(group: object) -> None:
    """Refuse a call before `init_process_group`, or for only some of the ranks."""

def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: object = None,
    world_size: int = -1,
    rank: int = -1,
    **rendezvous: object,
) -> None:
    """Join the ranks that MPI has started, whatever the backend and the address."""

def destroy_process_group(group: None = None) -> None:
    """Leave the group."""

def new_group(ranks: Any = None, *args: Any, **kwargs: Any) -> None:
    """The default group, which is the only one."""

def is_available() -> bool: ...
def is_initialized() -> bool: ...
def get_backend(group: None = None) -> str: ...
def get_default_backend_for_device(device: object) -> str: ...
def get_rank(group: None = None) -> int: ...
def get_world_size(group: None = None) -> int: ...
def _work(async_op: bool) -> Any: ...
def barrier(group: None = None, async_op: bool = False, device_ids: object = None) -> Any: ...
def all_reduce(
    tensor: Tensor, op: Any = ReduceOp.SUM, group: None = None, async_op: bool = False
) -> Any: ...
def reduce(
    tensor: Tensor, dst: int, op: Any = ReduceOp.SUM, group: None = None, async_op: bool = False
) -> Any: ...
def broadcast(tensor: Tensor, src: int, group: None = None, async_op: bool = False) -> Any: ...
def _from_all(name: str, value: Any, group: object) -> list[Any]:
    """Each rank's value, in order."""

@no_grad()
def _fill(tensors: Any, values: list[Tensor]) -> None: ...
def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: None = None, async_op: bool = False
) -> Any: ...
def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: None = None, async_op: bool = False
) -> Any: ...
def gather(
    tensor: Tensor,
    gather_list: Any = None,
    dst: int = 0,
    group: None = None,
    async_op: bool = False,
) -> Any: ...
def scatter(
    tensor: Tensor,
    scatter_list: Any = None,
    src: int = 0,
    group: None = None,
    async_op: bool = False,
) -> Any: ...
def all_gather_object(object_list: list[Any], obj: object, group: None = None) -> None: ...
def broadcast_object_list(
    object_list: list[Any], src: int = 0, group: None = None, device: object = None
) -> None: ...
