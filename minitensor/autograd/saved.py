"""Bringing back what a node saved, for its gradient rule."""

from __future__ import annotations

import functools
from typing import Any

import minitensor as mt
from minitensor.core.devices import CPU
from minitensor.core.errors import AutogradError
from minitensor.core.graph import Node, Pick, attach
from minitensor.core.op import Op
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import made


class Missing(Tensor):
    """A tensor with a shape and a dtype but no values: they were not kept, or have been changed.

    A rule gets this in its place, and so fails only if it really reads the values.
    """

    __slots__ = ("_reader", "_writer")

    _reader: str
    _writer: str

    def __init__(self, spec: Spec, reader: str, writer: str = "") -> None:
        self._spec, self._reader, self._writer = spec, reader, writer
        self._version = self._node = self._base = self._grad = None
        self._tracked = False

    @property
    def _data(self) -> Array:  # type: ignore[override]
        if not self._writer:
            raise AutogradError(
                f"the gradient of {self._reader} reads a value that it did not keep"
            )
        raise changed(self._reader, self._writer, self._spec)


@functools.lru_cache(maxsize=1024)
def _not_kept(spec: Spec, op: Op) -> Missing:
    return Missing(spec, op.name)


def changed(reader: str, writer: str, spec: Spec) -> AutogradError:
    """The error for a saved tensor that has been written to."""
    return AutogradError(
        f"the gradient of {reader} needs a {spec} tensor that {writer} has since changed in "
        "place; write to a clone(), or use the form that makes a new tensor. If that was an "
        "optimizer, step after backward, and detach() what is carried into the next step"
    )


def operands_of(node: Node) -> list[Any]:
    """The operands as the kernel saw them: scalars as tensors, and all in their promoted dtypes."""
    if node.saved is None:
        raise AutogradError(
            f"backward has already been through {node.name} and freed what it saved; detach() "
            "what is carried from one step to the next, such as a hidden state, or to go through "
            "one graph twice, pass retain_graph=True the first time"
        )
    operands = []
    for item in node.saved:
        if type(item) is tuple:
            item, count = item
            if item._version.count != count:
                item = Missing(item._spec, node.op.name, item._version.writer)
        elif isinstance(item, Spec):
            item = _not_kept(item, node.op)
        operands.append(item)
    if node.plan is not None and node.plan.changes:
        for index, convert, _ in node.plan.changes:
            x, spec = operands[index], node.plan.call.operands[index]
            if isinstance(x, Missing):
                operands[index] = Missing(spec, x._reader, x._writer)
            else:
                operands[index] = (
                    mt.astype(x, spec.dtype, copy=False, device=spec.device)
                    if isinstance(x, Tensor)
                    else made(wrap(convert(x).copy(), spec.on(CPU)))
                )
    return operands


def results_of(node: Node) -> Any:
    """The result, or a tuple of them, with its history, so that a rule differentiates again."""
    if node.results is None:
        return None if node.spec is None else _not_kept(node.spec, node.op)
    results: list[Tensor] = []
    for data, spec, version, count, reference in node.results:
        if version.count == count:
            out = wrap(data, spec)
            out._version = version
        else:
            out = Missing(spec, node.op.name, version.writer)
        if reference is not None:
            attach(out, reference() or Node(Pick(len(results)), spec, [node]))
        results.append(out)
    return tuple(results) if node.spec is None else results[0]


def release(node: Node) -> None:
    """Free what a node saved. One with no values, such as a parameter's view, can serve again."""
    if node.results:
        node.saved = node.results = None
    for x in node.saved or ():
        if type(x) is tuple or not (x is None or isinstance(x, _WEIGHTLESS)):
            node.saved = None
            return


_WEIGHTLESS = (Spec, int, float, complex)
