# Made from the source by tools/make_stubs.py.
"""The boxes of a graph's picture, and how they are found."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias
from minitensor.core.graph import Node
from minitensor.core.tensor import Tensor
from minitensor.debug.folding import Group
from minitensor.debug.retracing import Constant
from minitensor.nn.module import Module

Kind: TypeAlias = Literal["leaf", "constant", "op", "module", "elided"]

class Box(NamedTuple):
    """One box of a graph's picture."""

    kind: Kind
    name: str
    detail: str
    results: tuple[str, ...]
    steps: range
    gradient: float | None
    inputs: tuple[int, ...]
    value: complex | None = ...
    signed_gradient: complex | None = ...

    @property
    def _turn(self) -> str: ...
    @property
    def _numbers(self) -> tuple[complex | None, complex | None, float | None]:
        """The value, and the gradient either with its sign or as a norm."""

class Graph:
    """What `graph` returns: a picture in a notebook, and a table in print."""

    boxes: list[Box]
    _note: str

    def __init__(self, boxes: list[Box], note: str) -> None: ...
    def svg(self) -> str:
        """The picture, as the text of an SVG file."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture to an `.svg` file, which any browser shows."""

    def _repr_svg_(self) -> str: ...
    def __repr__(self) -> str: ...

def _label(box: Box) -> str: ...
def graph_of(
    output: Tensor,
    names: Module | Mapping[str, Tensor] | None,
    depth: int | None,
    max_boxes: int,
    gradients: bool,
) -> Graph: ...
def _constants(group: Group, known: dict[Node, Tensor]) -> dict[int, Constant]: ...
def _constant_box(constant: Constant, names: Mapping[str, Tensor]) -> Box: ...
def _may_be(x: Tensor, constant: Constant) -> bool: ...
def _number(x: Tensor | complex | None) -> complex | None: ...
def _is_op(node: Node) -> bool: ...
def _names(
    nodes: Sequence[Node], given: Module | Mapping[str, Tensor] | None
) -> dict[Node, str]: ...
def _caption(group: Group, names: dict[Node, str]) -> tuple[Kind, str, str]: ...
def _has_effects(node: Node) -> bool: ...
def _gradients(
    output: Tensor, nodes: Sequence[Node], shown: Sequence[Node], walks: bool
) -> tuple[dict[Node, Tensor], str]:
    """The gradients, and a line that says where they come from."""
