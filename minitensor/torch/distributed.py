"""`torch.distributed`, over MPI: `mpiexec -n 4 python -m minitensor.torch train.py`."""

from __future__ import annotations

import enum
import os
from types import SimpleNamespace
from typing import Any

import minitensor as mt
from minitensor import distributed
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.core.watching import opaque
from minitensor.distributed.startup import current
from minitensor.torch.door.importing import lacks
from minitensor.torch.door.signatures import never

__all__ = [
    *("ReduceOp", "all_gather", "all_gather_into_tensor", "all_gather_object", "all_reduce"),
    *("barrier", "broadcast", "broadcast_object_list", "destroy_process_group", "gather"),
    *("get_backend", "get_rank", "get_world_size", "group", "init_process_group", "is_available"),
    *("get_default_backend_for_device",),
    *("is_initialized", "is_nccl_available", "new_group", "reduce", "scatter"),
]

is_nccl_available = never
group = SimpleNamespace(WORLD=None)
_backends: list[str] = []  # the one that the program asked for, while its group lasts
_DONE = SimpleNamespace(wait=lambda timeout=None: True, is_completed=lambda: True)


class ReduceOp(enum.Enum):
    """How the ranks' values are combined."""

    SUM, AVG, MIN, MAX = "sum", "mean", "min", "max"


def check_group(group: object) -> None:
    """Refuse a call before `init_process_group`, or for only some of the ranks."""
    if not _backends:
        raise ValueError("torch.distributed: call init_process_group first")
    if group is not None:
        raise NotImplementedError(lacks("process group but the default one"))


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: object = None,
    world_size: int = -1,
    rank: int = -1,
    **rendezvous: object,
) -> None:
    """Join the ranks that MPI has started, whatever the backend and the address."""
    ours = distributed.rank(), distributed.world_size()
    world_size = int(os.environ.get("WORLD_SIZE", -1)) if world_size == -1 else world_size
    if rank not in (-1, ours[0]) or world_size not in (-1, ours[1]):
        raise RuntimeError(
            f"init_process_group: the program wants rank {rank} of {world_size}, but minitensor "
            f"works over MPI, where this is rank {ours[0]} of {ours[1]}; start it with "
            f"mpiexec -n {world_size} python -m minitensor.torch"
        )
    _backends[:] = [backend or "mpi"]


def destroy_process_group(group: None = None) -> None:
    """Leave the group."""
    _backends.clear()


def new_group(ranks: Any = None, *args: Any, **kwargs: Any) -> None:
    """The default group, which is the only one."""
    if ranks is not None and sorted(ranks) != list(range(get_world_size())):
        raise NotImplementedError(lacks("process group of only some ranks"))


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return bool(_backends)


def get_backend(group: None = None) -> str:
    check_group(group)
    return _backends[0]


def get_default_backend_for_device(device: object) -> str:
    return "mpi"


def get_rank(group: None = None) -> int:
    check_group(group)
    return distributed.rank()


def get_world_size(group: None = None) -> int:
    check_group(group)
    return distributed.world_size()


def _work(async_op: bool) -> Any:
    return _DONE if async_op else None


def barrier(group: None = None, async_op: bool = False, device_ids: object = None) -> Any:
    check_group(group)
    distributed.barrier()
    return _work(async_op)


def all_reduce(
    tensor: Tensor, op: Any = ReduceOp.SUM, group: None = None, async_op: bool = False
) -> Any:
    check_group(group)
    distributed.all_reduce(tensor, op.value)
    return _work(async_op)


def reduce(
    tensor: Tensor, dst: int, op: Any = ReduceOp.SUM, group: None = None, async_op: bool = False
) -> Any:
    return all_reduce(tensor if get_rank() == dst else tensor.detach().clone(), op, group, async_op)


def broadcast(tensor: Tensor, src: int, group: None = None, async_op: bool = False) -> Any:
    check_group(group)
    distributed.broadcast(tensor, src)
    return _work(async_op)


def _from_all(name: str, value: Any, group: object) -> list[Any]:
    """Each rank's value, in order."""
    check_group(group)
    if (world := current()).size == 1:
        return [value]
    opaque(f"distributed.{name}")
    with world.meeting(name):
        return world.gather(value)


@no_grad()
def _fill(tensors: Any, values: list[Tensor]) -> None:
    for tensor, value in zip(tensors, values, strict=True):
        tensor.copy_(value)


def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: None = None, async_op: bool = False
) -> Any:
    _fill(tensor_list, _from_all("all_gather", tensor.detach(), group))
    return _work(async_op)


def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: None = None, async_op: bool = False
) -> Any:
    values = mt.stack(_from_all("all_gather", input_tensor.detach(), group))
    _fill([output_tensor], [mt.reshape(values, output_tensor.shape)])
    return _work(async_op)


def gather(
    tensor: Tensor,
    gather_list: Any = None,
    dst: int = 0,
    group: None = None,
    async_op: bool = False,
) -> Any:
    values = _from_all("gather", tensor.detach(), group)
    if get_rank() == dst:
        _fill(gather_list, values)
    return _work(async_op)


def scatter(
    tensor: Tensor,
    scatter_list: Any = None,
    src: int = 0,
    group: None = None,
    async_op: bool = False,
) -> Any:
    _fill([tensor], [_from_all("scatter", scatter_list, group)[src][get_rank()]])
    return _work(async_op)


def all_gather_object(object_list: list[Any], obj: object, group: None = None) -> None:
    object_list[:] = _from_all("all_gather_object", obj, group)


def broadcast_object_list(
    object_list: list[Any], src: int = 0, group: None = None, device: object = None
) -> None:
    own = object_list if get_rank() == src else None
    object_list[:] = _from_all("broadcast_object_list", own, group)[src]
