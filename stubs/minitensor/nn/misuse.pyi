# Made from the source by tools/make_stubs.py.
"""Noticing the slips with a module that would pass in silence, or fail far from their cause."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from types import CodeType
from typing import Any
from minitensor.core.tensor import Tensor

def check_options(cls: Any, args: Sequence[object], kwargs: Mapping[str, object]) -> None:
    """Refuse `nn.ReLU(x)`, which would take x for `inplace`, and `nn.MSELoss(a, b)`."""

def _positional(method: Callable[..., object]) -> list[inspect.Parameter]: ...
def _required(parameters: Sequence[inspect.Parameter]) -> str: ...
def _suits(x: Tensor, option: inspect.Parameter) -> bool:
    """Whether a tensor may be meant for an option, as `labels.max() + 1` is for a size."""

def warn_of_no_effect(module: Any, requires_grad: bool) -> None:
    """Called for `module.requires_grad = False`. A class may keep such a flag for its own use."""

def warn_of_no_return(module: Any) -> None:
    """Called when a module has given None. That may be meant, if its `forward` says so."""

def _returns_a_value(code: CodeType) -> bool: ...
