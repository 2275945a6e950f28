"""Keeping each rank's copy of a model the same: at the start, and after every backward pass."""

from __future__ import annotations

import functools
import itertools
import weakref
import zlib
from collections.abc import Mapping, Sequence

import minitensor as mt
from minitensor.autograd import gradients
from minitensor.core.grad_mode import enable_grad, no_grad
from minitensor.core.tensor import Tensor
from minitensor.core.watching import opaque
from minitensor.distributed.collectives import copy_from, describe, reduced
from minitensor.distributed.startup import current
from minitensor.distributed.world import World
from minitensor.nn.module import Module


class Replica:
    """This rank's copy of a model. It is kept in step for as long as the model lives."""

    number: int  # the same on every rank
    model: weakref.ref[Module]
    shares_buffers: bool
    bucket_bytes: int
    pauses: int = 0  # the `no_sync` blocks that are open
    unshared: bool = False  # whether it has gradients that have not been averaged yet

    def __init__(self, model: Module, shares_buffers: bool, bucket_bytes: int) -> None:
        self.number, self.model = next(_numbers), weakref.ref(model)
        self.shares_buffers, self.bucket_bytes = shares_buffers, bucket_bytes


_numbers = itertools.count()
_replicas: dict[int, Replica] = {}  # by the model's id


def replica_of(model: Module) -> Replica | None:
    """The model's replica, if it has been wrapped in a job of several ranks."""
    return _replicas.get(id(model))


def replicate(world: World, model: Module, shares_buffers: bool, bucket_bytes: int) -> None:
    """Give every rank the values of rank 0's model, and average its gradients from now on."""
    with world.meeting("the start of DistributedDataParallel"):
        _check_alike(world, _outline(model))
        copy_from(world, 0, [*model.parameters(), *model.buffers()], bucket_bytes)
    _replicas[id(model)] = Replica(model, shares_buffers, bucket_bytes)
    weakref.finalize(model, _replicas.pop, id(model), None)
    # A new listener takes the last one's place, which tells compiled functions to record again.
    others = [x for x in gradients.listeners if getattr(x, "func", None) is not _after_backward]
    gradients.listeners[:] = [*others, functools.partial(_after_backward)]


def _outline(model: Module) -> list[str]:
    return [
        *(
            f"{'' if p.requires_grad else 'frozen '}parameter {name} of {describe(p)}"
            for name, p in model.named_parameters()
        ),
        *(f"buffer {name} of {describe(x)}" for name, x in model.named_buffers()),
        *(f"{type(x).__name__} at {name or 'the top'}" for name, x in model.named_modules()),
    ]


def _check_alike(world: World, outline: list[str]) -> None:
    first, *rest = world.gather(outline)
    for rank, other in enumerate(rest, 1):
        for ours, theirs in itertools.zip_longest(first, other, fillvalue="nothing more"):
            if ours != theirs:
                raise ValueError(
                    f"DistributedDataParallel: the ranks' models differ: where rank 0 has {ours}, "
                    f"rank {rank} has {theirs}; build the same model on every rank"
                )


def _after_backward(given_gradients: list[Tensor]) -> None:
    """Average what any rank has to average, unless this pass reached only paused models or none."""
    reached, due = set(given_gradients), False
    models = {x: model for x in list(_replicas.values()) if (model := x.model()) is not None}
    parameters = {replica: list(model.parameters()) for replica, model in models.items()}
    for replica in models:
        if not reached.isdisjoint(parameters[replica]):
            opaque("DistributedDataParallel")
            replica.unshared = True
            due = due or not replica.pauses
    if due:
        with (world := current()).meeting("the end of a backward pass"):
            _share_news(world, models, parameters)


def _share_news(
    world: World, models: dict[Replica, Module], parameters: Mapping[Replica, Sequence[Tensor]]
) -> None:
    # For each model that has news on a rank, the places of the parameters with a gradient there.
    news = world.gather(
        {
            replica.number: [i for i, p in enumerate(own) if p.grad is not None]
            for replica, own in parameters.items()
            if replica.unshared and not replica.pauses
        }
    )
    by_number = {replica.number: replica for replica in models}
    for number in sorted({number for report in news for number in report}):
        if (found := by_number.get(number)) is None:
            raise RuntimeError("backward: another rank trains a model that this rank has deleted")
        used = {i for report in news for i in report.get(number, ())}
        chosen = [p for i, p in enumerate(parameters[found]) if i in used]
        buffers = list(models[found].buffers()) if found.shares_buffers else []
        layout = zlib.crc32(str([describe(x) for x in (*chosen, *buffers)]).encode())
        with world.meeting(
            f"averaging {len(chosen)} gradients and copying {len(buffers)} buffers "
            f"(layout {layout:x}, in buckets of {found.bucket_bytes} bytes)"
        ):
            _share(world, found, chosen, buffers)


def _share(
    world: World, replica: Replica, parameters: Sequence[Tensor], buffers: Sequence[Tensor]
) -> None:
    own = [mt.zeros_like(p) if p.grad is None else p.grad for p in parameters]
    for index, mean in reduced(world, own, "mean", replica.bucket_bytes):
        grad = own[index]
        if grad.requires_grad:
            # After create_graph: the mean's value with this rank's history. A later backward
            # pass averages over those histories, which makes it the mean's.
            with enable_grad():
                grad = mean.to(grad.device, grad.dtype) + (grad - grad.detach())
        else:
            with no_grad():
                grad.copy_(mean)
        parameters[index].grad = grad
    copy_from(world, 0, buffers, replica.bucket_bytes)
    replica.unshared = False
