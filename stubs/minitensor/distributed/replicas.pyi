# Made from the source by tools/make_stubs.py.
"""Keeping each rank's copy of a model the same: at the start, and after every backward pass."""

import weakref
from collections.abc import Mapping, Sequence
from minitensor.core.tensor import Tensor
from minitensor.distributed.world import World
from minitensor.nn.module import Module

class Replica:
    """This rank's copy of a model. It is kept in step for as long as the model lives."""

    number: int
    model: weakref.ref[Module]
    shares_buffers: bool
    bucket_bytes: int
    pauses: int = ...
    unshared: bool = ...

    def __init__(self, model: Module, shares_buffers: bool, bucket_bytes: int) -> None: ...

_replicas: dict[int, Replica] = ...

def replica_of(model: Module) -> Replica | None:
    """The model's replica, if it has been wrapped in a job of several ranks."""

def replicate(world: World, model: Module, shares_buffers: bool, bucket_bytes: int) -> None:
    """Give every rank the values of rank 0's model, and average its gradients from now on."""

def _outline(model: Module) -> list[str]: ...
def _check_alike(world: World, outline: list[str]) -> None: ...
def _after_backward(given_gradients: list[Tensor]) -> None:
    """Average what any rank has to average, unless this pass reached only paused models or none."""

def _share_news(
    world: World, models: dict[Replica, Module], parameters: Mapping[Replica, Sequence[Tensor]]
) -> None: ...
def _share(
    world: World, replica: Replica, parameters: Sequence[Tensor], buffers: Sequence[Tensor]
) -> None: ...
