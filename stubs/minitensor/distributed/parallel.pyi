# Made from the source by tools/make_stubs.py.
"""DistributedDataParallel: one model, trained by all ranks on different data."""

import contextlib
from collections.abc import Iterator
from typing import Generic, ParamSpec, Protocol, TypeVar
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
    ) -> None: ...
    def forward(self: _Wrapper[_P, _R], *args: _P.args, **kwargs: _P.kwargs) -> _R:
        """Call the model. This sends nothing, so one rank may do it alone."""

    def __call__(self: _Wrapper[_P, _R], *args: _P.args, **kwargs: _P.kwargs) -> _R: ...
    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """A block in which `backward` only accumulates. The next one outside averages the sums."""

    def _walk(self, path: str, above: tuple[int, ...]) -> Iterator[tuple[str, Module]]: ...
    def _prefix_for(self, child: str, own: str) -> str: ...
    def _path_to(self, module: Module) -> str | None: ...
    def get_submodule(self, target: str) -> Module:
        """The module at a dotted path within the model."""

def _refuse_to_train(model: Module) -> None: ...
