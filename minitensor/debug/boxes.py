"""The boxes of a graph's picture, and how they are found."""

from __future__ import annotations

import cmath
import collections
import itertools
import math
import os
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import minitensor as mt
from minitensor.autograd.walk import ancestors, walk
from minitensor.core import dtypes
from minitensor.core.errors import AutogradError
from minitensor.core.graph import LEAF, Node, Pick, node_of
from minitensor.core.tensor import Tensor
from minitensor.debug import values
from minitensor.debug.folding import Group, groups_of, maker
from minitensor.debug.retracing import Constant, constants_of, values_in
from minitensor.debug.tables import Table, counted
from minitensor.debug.watcher import layer_name, unwatched
from minitensor.nn.hooks import BackwardHook
from minitensor.nn.module import Module

Kind: TypeAlias = Literal["leaf", "constant", "op", "module", "elided"]


class Box(NamedTuple):
    """One box of a graph's picture."""

    kind: Kind
    name: str  # of the leaf, the constant, the op or the module
    detail: str  # an op's layer, or what has been folded into the box
    results: tuple[str, ...]  # written like "float32[2, 3]"
    steps: range  # of the backward walk, counted from 1; a leaf takes none
    gradient: float | None  # the norm of the gradient of the results, if it is known
    inputs: tuple[int, ...]  # the positions of the boxes that it was computed from
    value: complex | None = None  # of a number or a 0-d result, if it is known
    signed_gradient: complex | None = None  # of a 0-d result

    @property
    def _turn(self) -> str:
        return "-".join(map(str, sorted({*self.steps[:1], *self.steps[-1:]})))

    @property
    def _numbers(self) -> tuple[complex | None, complex | None, float | None]:
        """The value, and the gradient either with its sign or as a norm."""
        norm = self.gradient if self.signed_gradient is None else None
        return self.value, self.signed_gradient, norm


class Graph:
    """What `graph` returns: a picture in a notebook, and a table in print."""

    boxes: list[Box]  # each after its inputs
    _note: str

    def __init__(self, boxes: list[Box], note: str) -> None:
        self.boxes, self._note = boxes, note

    def svg(self) -> str:
        """The picture, as the text of an SVG file."""
        from minitensor.debug.drawing import svg_of

        return svg_of(self.boxes, self._note)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture to an `.svg` file, which any browser shows."""
        if not os.fspath(path).lower().endswith(".svg"):
            raise ValueError(f"save: the picture is SVG, so {os.fspath(path)!r} must end in .svg")
        picture = self.svg()
        with open(path, "w", encoding="utf-8") as file:
            file.write(picture)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        labels = list(map(_label, self.boxes))
        rows = [
            (
                box._turn,
                box.name,
                box.detail,
                ", ".join(box.results),
                *["" if x is None else values.number(x) for x in box._numbers],
                ", ".join(labels[index] for index in box.inputs),
            )
            for box in reversed(self.boxes)
        ]
        header = "step", "node", "in", "result", "value", "grad", "|grad|", "from"
        used = [any(column) for column in zip(*rows, strict=True)]
        header_used, *rows_used = (tuple(itertools.compress(x, used)) for x in (header, *rows))
        return Table(header_used, rows_used, ("step", "value", "grad", "|grad|"), self._note).text()


def _label(box: Box) -> str:
    if box.name == "constant" and box.value is not None:
        return values.number(box.value)
    return f"#{box._turn}" if box.steps else box.name


def graph_of(
    output: Tensor,
    names: Module | Mapping[str, Tensor] | None,
    depth: int | None,
    max_boxes: int,
    gradients: bool,
) -> Graph:
    root = output._history("graph")
    nodes = ancestors([root])
    known = _names(nodes, names)
    groups = groups_of(nodes, depth, max_boxes)
    position = {node: index for index, group in enumerate(groups) for node in group.nodes}

    inputs: list[dict[int, None]] = [{} for _ in groups]  # sets that keep their order
    results: list[dict[Node, None]] = [{} for _ in groups]
    results[position[root]][root] = None
    for node in nodes:
        for parent in filter(None, node.parents):
            if position[parent] != position[node]:
                inputs[position[node]][position[parent]] = results[position[parent]][parent] = None

    shown = [node for made in results for node in made if node.spec is not None]
    grads, note = _gradients(output, nodes, shown, gradients)
    named = dict(names) if isinstance(names, Mapping) else {}
    with unwatched():
        found = values_in(nodes, [output, *named.values()])
        constants = [_constants(group, found) for group in groups]
    if len(groups) + sum(map(len, constants)) > max_boxes:
        constants = [{} for _ in groups]
    # The walk takes the newest node first.
    turns = {node: turn for turn, node in enumerate(filter(_is_op, reversed(nodes)), 1)}
    boxes: list[Box] = []
    places: list[int] = []  # of each group's box, after those of its constants
    for group, made, given, own in zip(groups, results, inputs, constants, strict=True):
        sources = [places[index] for index in given]
        for index, constant in own.items():
            sources.insert(index, len(boxes))
            boxes.append(_constant_box(constant, named))
        places.append(len(boxes))
        single = next(iter(made)) if len(made) == 1 else None
        steps = [turns[node] for node in group.nodes if node in turns]
        specs = [repr(node.spec) for node in made if node.spec is not None]
        sizes = [values.norm(grads[node]) for node in made if node in grads]
        boxes.append(
            Box(
                *_caption(group, known),
                tuple(specs if len(specs) <= 3 else [counted(len(specs), "tensor")]),
                range(min(steps), max(steps) + 1) if steps else range(0),
                math.hypot(*sizes) if sizes else None,
                tuple(sources),
                *[_number(x.get(single)) if single else None for x in (found, grads)],
            )
        )
    return Graph(boxes, note)


def _constants(group: Group, known: dict[Node, Tensor]) -> dict[int, Constant]:
    is_one_op = group.call is None and not group.elided
    return constants_of(maker(group.nodes[0]), known) if is_one_op else {}


def _constant_box(constant: Constant, names: Mapping[str, Tensor]) -> Box:
    value = _number(constant.value)
    fitting = [name for name, x in names.items() if x is constant.value]
    if constant.is_derived:  # the graph does not say which tensor it was, but its value may
        fitting = [name for name, x in names.items() if _may_be(x, constant)]
    name = str(fitting[0]) if len(fitting) == 1 else "constant"
    return Box("constant", name, "", (constant.form,), range(0), None, (), value)


def _may_be(x: Tensor, constant: Constant) -> bool:
    if x.requires_grad or repr(x._spec) != constant.form:
        return False
    return cmath.isclose(values.on_host(x).item(), constant.value, rel_tol=1e-5)


def _number(x: Tensor | complex | None) -> complex | None:
    if isinstance(x, Tensor):
        return None if x.ndim or x._spec.batch else values.on_host(x).item()
    return x


def _is_op(node: Node) -> bool:
    return node.op is not LEAF and not isinstance(node.op, Pick)


def _names(nodes: Sequence[Node], given: Module | Mapping[str, Tensor] | None) -> dict[Node, str]:
    outermost: dict[int, Module] = {}
    for node in filter(_is_op, nodes):
        call = node.scope
        while call is not None and call[1] is not None:
            call = call[1]
        if call is not None:
            outermost[id(call[0])] = call[0]
    pairs: list[tuple[str, Tensor]] = []
    for module in outermost.values():
        pairs += module.named_parameters()
    if isinstance(given, Module):
        pairs += given.named_parameters()
    elif isinstance(given, Mapping) and all(isinstance(x, Tensor) for x in given.values()):
        pairs += given.items()
    elif given is not None:
        raise TypeError("graph: names must be a module, or a dict from names to tensors")
    return {maker(own): str(name) for name, x in pairs if (own := node_of(x))}


def _caption(group: Group, names: dict[Node, str]) -> tuple[Kind, str, str]:
    ops, first = [node.name for node in group.nodes if _is_op(node)], maker(group.nodes[0])
    leaves = [node.spec.size for node in group.nodes if node.op is LEAF and node.spec]
    if group.elided:
        common = [f"{n:,} {name}" for name, n in collections.Counter(ops).most_common(3)]
        return "elided", f"{len(ops) + len(leaves):,} more nodes", ", ".join(common)
    if group.call is not None:
        held = [counted(len(ops), "op")] + [counted(sum(leaves), "parameter")] * bool(leaves)
        return "module", layer_name(group.call), ", ".join(held)
    if leaves:
        return "leaf", names.get(first, "leaf"), ""
    name = f"{names[first]} = {first.name}" if first in names else first.name
    return "op", name, layer_name(first.scope)


def _has_effects(node: Node) -> bool:
    return bool(node.hooks) or getattr(node.op, "function", None) is BackwardHook


def _gradients(
    output: Tensor, nodes: Sequence[Node], shown: Sequence[Node], walks: bool
) -> tuple[dict[Node, Tensor], str]:
    """The gradients, and a line that says where they come from."""
    reason = "gradients=False"
    if output.size != 1 or output.dtype in dtypes.COMPLEX:
        reason = "the output is not one real number"
    elif any(map(_has_effects, nodes)):
        reason = "a walk would call hooks"
    elif any(node.saved is None for node in nodes):
        reason = "backward has freed the graph. Draw it first, or pass retain_graph=True"
    elif walks:
        try:
            with unwatched():
                found = walk(
                    [(nodes[-1], mt.ones_like(output))], {*shown}, retain=True, records=False
                )
            return found, ""
        except AutogradError as error:
            reason = str(error).partition(";")[0]
    held = {node: node.holder() for node in shown if node.holder is not None}
    stored = {node: x.grad for node, x in held.items() if x is not None and x.grad is not None}
    return stored, f"Only stored gradients are shown: {reason}."
