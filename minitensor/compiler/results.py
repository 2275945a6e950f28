"""What a call returns, and how a replay makes the like, with the same sharing of memory."""

from __future__ import annotations

import collections
import types
from collections.abc import Mapping
from typing import Any, NamedTuple

from minitensor.compiler import trees
from minitensor.compiler.program import Program, Run
from minitensor.compiler.python.purity import is_native, is_value
from minitensor.compiler.steps import Buffer, Kind, Window
from minitensor.compiler.trace import Trace
from minitensor.core.device_array import window_at
from minitensor.core.graph import node_of
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import is_live


class _Made(NamedTuple):
    """A tensor that the call has made."""

    window: Window
    is_whole: bool  # whether it is the replay's own tensor for its buffer
    is_writeable: bool


class Results:
    """A replay has a list of things: those that it is given, the constant ones, and new tensors."""

    numbers: dict[Tensor, int]  # of the tensors that the recorded call made; cleared once read
    _constants: list[Any]
    _made: list[_Made]
    _views: list[tuple[int, int]]  # of the results that must stay views, and their bases
    _outline: Any
    _leaves: list[int]

    def __init__(
        self, trace: Trace, result: Any, given: list[Any], outside: Mapping[int, Any]
    ) -> None:
        known = {id(x): i for i, x in enumerate(given)}
        flat = trees.Flat(result, _is_record, collections.ChainMap(known, outside))  # type: ignore[arg-type]

        def is_made(x: object) -> bool:
            return type(x) is Tensor and id(x) not in known and id(x) not in outside

        windows = {x: trace.window(x) for x in flat.leaves if is_made(x)}
        if any(map(vars, windows)):
            trace.refuse("giving a tensor an attribute", "return the value beside the tensor")
        uses = collections.Counter(x.buffer for x in windows.values())
        bases = {
            x: _base_of(x, trace.given.get(window.buffer))
            for x, window in windows.items()
            if x._base is not None and (uses[window.buffer] > 1 or _has_base_in_sight(x, window))
        }
        windows |= {x: trace.window(x) for x in bases.values() if is_made(x)}
        others = {id(x): x for x in (*flat.leaves, *bases.values()) if not is_made(x)}
        self._constants = [x for key, x in others.items() if key not in known]
        for x in self._constants:
            if not (is_value(x) or id(x) in outside):
                trace.refuse(f"returning a {type(x).__name__}", "return tensors and plain values")
        numbers = {id(x): i for i, x in enumerate([*given, *self._constants, *windows])}
        self._outline, self._leaves = flat.outline, [numbers[id(x)] for x in flat.leaves]
        self.numbers, self._made = {x: numbers[id(x)] for x in windows}, []
        self._views = [(numbers[id(x)], numbers[id(base)]) for x, base in bases.items()]
        taken: set[Buffer] = set()
        for x, window in windows.items():
            is_writeable = x._data.flags.writeable
            is_whole = window.fills_its_buffer() and is_writeable and x not in bases
            if is_whole := is_whole and window.buffer not in taken:
                window.as_whole()
                taken.add(window.buffer)
            self._made.append(_Made(window, is_whole, is_writeable))

    def buffers(self) -> list[Buffer]:
        return [x.window.buffer for x in self._made]

    def has_views(self) -> bool:
        return bool(self._views)

    def things(self, program: Program, run: Run, given: list[Any]) -> list[Any]:
        things = [*given, *self._constants]
        for window, is_whole, is_writeable in self._made:
            if is_whole:
                things.append(program.whole(run, window.buffer))
                continue
            array = program.array(run[0], window)
            if not is_writeable:
                array = window_at(array, 0, window.spec)
                array.flags.writeable = False
            things.append(made := wrap(array, window.spec))
            made._version = program.version(run, window.buffer)
        return things

    def tree(self, things: list[Any]) -> Any:
        """The result, once the things have their histories."""
        for view, base in self._views:
            x, base = things[view], things[base]
            x._base = base = base if base._base is None else base._base
            x._base_node, x._tracked = node_of(base), True
        if self._outline is None:
            return things[self._leaves[0]]
        return trees.rebuild(self._outline, map(things.__getitem__, self._leaves), [])


def _has_base_in_sight(view: Tensor, window: Window) -> bool:
    """Otherwise, as the only result over its memory, a view might as well be no view."""
    is_of_leaf = view.requires_grad and view._base is not None and view._base.is_leaf
    return is_of_leaf or window.buffer.kind is not Kind.MADE


def _base_of(view: Tensor, given: Tensor | None) -> Any:
    """A view of an argument follows that one's base, which may be another in each call."""
    return given if given is not None and view._base is given._base else view._base


def _is_record(x: object) -> bool:
    """Whether a new object is all in its attributes."""
    native = next(filter(is_native, type(x).__mro__))
    is_plain = native is object or native is types.SimpleNamespace or native.__name__ == "Generic"
    return is_plain and not (is_value(x) or is_live(type(x)) or isinstance(x, Tensor))
