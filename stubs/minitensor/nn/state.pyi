# Made from the source by tools/make_stubs.py.
"""Gathering a module's state by name, and loading it, whole or not at all."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple
from minitensor.core.grad_mode import no_grad
from minitensor.core.tensor import Tensor
from minitensor.nn.module import Module

class IncompatibleKeys(NamedTuple):
    """The keys that `load_state_dict(strict=False)` passed over."""

    missing_keys: list[str]
    unexpected_keys: list[str]

class Slot(NamedTuple):
    """Where a model keeps a tensor."""

    module: Module
    name: str
    tensor: Tensor

def _visits(
    module: Module, prefix: str, above: tuple[int, ...] = ()
) -> Iterator[tuple[Module, str, bool]]:
    """Each module with the prefix of its keys: once before its children, and once after."""

def _hooks(module: Module, kind: str) -> list[Callable[..., object]]: ...
def gather(model: Module, state: dict[str, Tensor], prefix: str, keep_vars: bool) -> None: ...
def load(
    model: Module, given: Mapping[str, Tensor], strict: bool, assign: bool
) -> IncompatibleKeys: ...
def _nested(state: Mapping[str, object], missing: list[str]) -> list[str]:
    """The advice for a whole run's checkpoint, of which the module's state is one part."""

def _at(slot: Slot) -> int:
    """What tied tensors have in common."""

def _sources(
    slots: dict[str, Slot], state: dict[str, Tensor], assign: bool, problems: list[str]
) -> dict[int, str]:
    """The key to load each tensor from. One of its names will do for a tied one."""

def _not_tensors(kind: type, keys: list[str]) -> str: ...
def _holds(x: Tensor, value: Tensor, assign: bool) -> bool:
    """Whether the value is of a kind that the slot may take."""

def _agree(a: Tensor, b: Tensor, like: Tensor) -> bool:
    """Whether loading one or the other would come to the same."""

def _refuse(keys: IncompatibleKeys, strict: bool, problems: list[str]) -> None: ...
@no_grad()
def _copy(changes: list[tuple[Slot, Tensor]]) -> None: ...
def _assign(changes: list[tuple[Slot, Tensor]]) -> None: ...
