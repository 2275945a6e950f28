# Made from the source by tools/make_stubs.py.
"""Calling a module as a function of its parameters and buffers."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar
from minitensor.core.tensor import Tensor
from minitensor.nn.module import HasForward, Module
from minitensor.nn.state import Slot

_R = TypeVar("_R")

def functional_call(
    module: HasForward[..., _R],
    tensors: Mapping[str, Tensor] | Sequence[Mapping[str, Tensor]],
    args: object = (),
    kwargs: Mapping[str, object] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> _R:
    """Call a module with the named parameters and buffers replaced, and leave it as it was.

    `tensors` is a dict by dotted path, or several. `args` is a tuple, or the one argument. A tied
    tensor is replaced under all its names. With `strict`, every tensor must be named.

    The call gets copies of the buffers that are not named, so name the running statistics that
    should move. While it lasts the module holds the replacements, so threads must not share it.

    >>> layer, x = nn.Linear(2, 1, bias=False), mt.tensor([3.0, 4.0])
    >>> mt.grad(lambda w: nn.functional_call(layer, {"weight": w}, x).sum())(mt.ones(1, 2))
    tensor([[3., 4.]], shape=(1, 2), dtype=float32)
    """

def _sources(dicts: list[Any]) -> dict[str, Mapping[str, Tensor]]:
    """The dict that each key is in."""

def _slots(model: Module) -> dict[str, Slot]: ...
def _changes(
    slots: dict[str, Slot], given: dict[str, Tensor], tie_weights: bool, strict: bool
) -> list[tuple[Slot, Tensor]]:
    """What to put in each slot that is to change."""

def _same(a: Tensor, b: Tensor) -> bool:
    """Whether either would do, as with a tied weight's entries in a `state_dict`."""
