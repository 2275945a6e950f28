"""What `grad_fn` shows of a tensor's history."""

from __future__ import annotations

from typing import Any

from minitensor.core.graph import LEAF, Node
from minitensor.torch.door.classes import extends, native

_op_name = native(Node, "name").fget

# PyTorch's names for the steps of a history, where they are not our ops' names.
_STEPS = {
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "square": "Pow",
    "matmul": "Mm",
    "linear": "Addmm",
    "reshape": "View",
    "permute_dims": "Permute",
    "concat": "Cat",
    "astype": "ToCopy",
    "cross_entropy": "NllLoss",
}


def step_name(node: Any) -> str:
    """Such as "AddBackward0"."""
    if node.op is LEAF:
        return "AccumulateGrad"
    name = _op_name(node)
    return f"{_STEPS.get(name) or name.title().replace('_', '')}Backward0"


@extends(Node)
class _Node:
    name = step_name

    @property
    def next_functions(self: Any) -> Any:
        return tuple((parent, 0) for parent in self.parents)

    @property
    def variable(self: Any) -> Any:
        if self.op is not LEAF:
            raise AttributeError(f"{step_name(self)} is no leaf's step, so it has no variable")
        return self.holder and self.holder()

    def __repr__(self) -> str:
        return f"<{step_name(self)} object at {id(self):#x}>"
