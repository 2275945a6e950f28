# Made from the source by tools/make_stubs.py.
"""What `grad_fn` shows of a tensor's history."""

from typing import Any
from minitensor.core.graph import Node
from minitensor.torch.door.classes import extends

def step_name(node: Any) -> str:
    """Such as "AddBackward0"."""

@extends(Node)
class _Node:
    @property
    def next_functions(self: Any) -> Any: ...
    @property
    def variable(self: Any) -> Any: ...
    def __repr__(self) -> str: ...
