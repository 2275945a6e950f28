"""DistributedDataParallel: one model, trained by all ranks on different data."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Protocol, TypeVar

from minitensor.core.grad_mode import is_grad_enabled
from minitensor.core.watching import opaque
from minitensor.distributed.replicas import replica_of, replicate
from minitensor.distributed.startup import current
from minitensor.nn.module import Module

_M_co = TypeVar("_M_co", bound=Module, covariant=True)
_P = ParamSpec("_P")
_R = TypeVar("_R")
_R_co = TypeVar("_R_co", covariant=True)


class _Model(Protocol[_P, _R_co]):
    def forward(self, *args: _P.args, **kwargs: _P.kwargs) -> _R_co: ...


class _Wrapper(Protocol[_P, _R_co]):
    @property
    def module(self) -> _Model[_P, _R_co]: ...


class DistributedDataParallel(Module, Generic[_M_co]):
    """A model whose gradients are the mean over all ranks by the time `backward` returns.

    Every rank starts from rank 0's parameters and buffers. With `broadcast_buffers`, it also takes
    rank 0's buffers whenever gradients are averaged. Parameters that some ranks did not use are
    always allowed for, so `find_unused_parameters` has no effect. The wrapper has the model's
    `state_dict` keys and, for a type checker, its signature.

    >>> model = mt.distributed.DistributedDataParallel(nn.Linear(4, 2))
    >>> model(mt.ones(3, 4)).sum().backward()
    >>> list(model.state_dict()), model.module.in_features
    (['weight', 'bias'], 4)
    """

    module: _M_co

    def __init__(
        self,
        module: _M_co,
        *,
        broadcast_buffers: bool = True,
        bucket_cap_mb: float = 25,
        find_unused_parameters: bool = False,
    ) -> None:
        if not isinstance(module, Module):
            raise TypeError(f"DistributedDataParallel: expected a Module, got {module!r:.60}")
        if not 0 < bucket_cap_mb < math.inf:
            raise ValueError(
                f"DistributedDataParallel: bucket_cap_mb must be positive, got {bucket_cap_mb}"
            )
        self.module, self.training = module, module.training
        if (world := current()).size > 1:
            opaque("DistributedDataParallel")
            replicate(world, module, broadcast_buffers, int(bucket_cap_mb * 2**20))

    def forward(self: _Wrapper[_P, _R], *args: _P.args, **kwargs: _P.kwargs) -> _R:
        """Call the model. This sends nothing, so one rank may do it alone."""
        model: Any = self.module
        if current().size > 1:
            opaque("DistributedDataParallel")
            if replica_of(model) is None and is_grad_enabled():
                _refuse_to_train(model)
        result: _R = model(*args, **kwargs)
        return result

    if TYPE_CHECKING:

        def __call__(self: _Wrapper[_P, _R], *args: _P.args, **kwargs: _P.kwargs) -> _R: ...

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """A block in which `backward` only accumulates. The next one outside averages the sums."""
        replica = replica_of(self.module)
        if replica is None:
            yield
            return
        replica.pauses += 1
        try:
            yield
        finally:
            replica.pauses -= 1

    # The wrapper adds nothing to the paths of what is in the model.

    def _walk(self, path: str, above: tuple[int, ...]) -> Iterator[tuple[str, Module]]:
        if id(self) not in above:
            yield path, self
            yield from self.module._walk(path, (*above, id(self)))

    def _prefix_for(self, child: str, own: str) -> str:
        return own

    def _path_to(self, module: Module) -> str | None:
        return self.module._path_to(module)

    def get_submodule(self, target: str) -> Module:
        """The module at a dotted path within the model."""
        return self.module.get_submodule(target)


def _refuse_to_train(model: Module) -> None:
    if any(parameter.requires_grad for parameter in model.parameters()):
        raise RuntimeError(
            "DistributedDataParallel: this wrapper was copied or given another model, so gradients "
            "would not be averaged; wrap its `module` anew on every rank, or use no_grad"
        )
