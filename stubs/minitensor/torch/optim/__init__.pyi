# Made from the source by tools/make_stubs.py.
"""`torch.optim`: the native optimizers, with groups that may hold any key."""

from collections.abc import Iterable
from typing import Any, TypeAlias
from minitensor import optim
from minitensor.optim import Optimizer
from minitensor.torch.door.classes import extends

ParamsT: TypeAlias = Iterable[Any]

class ASGD(optim.AveragedSGD):
    """Averaged SGD. The native `ASGD` is another method."""

class Adamax(optim.Adamax):
    """Adamax with ε added to the gradient's size, not to the running maximum."""

class Adam(optim.Adam):
    """Adam, or with `decoupled_weight_decay` AdamW."""

    def __init__(self, *args: Any, decoupled_weight_decay: bool = False, **kwargs: Any) -> None: ...

def _is_known(optimizer: Any, key: str) -> bool: ...

@extends(Optimizer, shared=True)
class _AnyKeys:
    """Programs keep names and factors of their own in a group. The engine is not shown them."""

    def _options(self: Any, group: dict[str, Any]) -> Any: ...
    def _adopted_group(self: Any, saved: dict[str, Any]) -> Any: ...
    def __setstate__(self, state: dict[str, Any]) -> None: ...

@extends(Optimizer)
class _Optimizer:
    @property
    def param_groups(self: Any) -> Any: ...
    @param_groups.setter
    def param_groups(self: Any, groups: list[Any]) -> None: ...
    @property
    def state(self: Any) -> Any: ...
    @state.setter
    def state(self: Any, state: Any) -> None: ...
    def load_state_dict(self: Any, state_dict: dict[str, Any]) -> None: ...

__all__ = ["ASGD", "Adam", "Adamax", "Optimizer", "ParamsT", "required", *_AS_THEY_ARE]
