"""checkpoint: keeping a call's arguments in place of all that its gradient rules would keep."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from minitensor.autograd.forward import Forward
from minitensor.autograd.saved import changed
from minitensor.autograd.walk import walk
from minitensor.core import modes, trees
from minitensor.core.batches import Level
from minitensor.core.errors import AutogradError, check_function
from minitensor.core.grad_mode import enable_grad, is_grad_enabled, no_grad
from minitensor.core.graph import LEAF, Node, Pick, Version, attach, next_order, node_of, version_of
from minitensor.core.op import Gradients, Op
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor

_P = ParamSpec("_P")
_R = TypeVar("_R")


def checkpoint(f: Callable[_P, _R], /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
    """`f(*args)`, which keeps nothing for `backward` but its arguments, and runs again there.

    That trades time for memory. The second run draws the same random numbers, and leaves no write
    behind, so running statistics move once. Gradients reach whatever `f` uses, as they would
    without `checkpoint`.

    >>> block, x = nn.Sequential(nn.Linear(4, 4), nn.Dropout()), mt.ones(2, 4)
    >>> mt.autograd.checkpoint(block, x).sum().backward()
    >>> [p.grad is not None for p in block.parameters()]
    [True, True]
    """
    check_function("checkpoint", f)
    if not is_grad_enabled() or any(isinstance(x, Forward) for x in modes.regions.get()):
        return f(*args, **kwargs)
    call = _Call(f, args, kwargs)
    with modes.inside(*modes.regions.get(), call), modes.own_casts():
        returned = f(*args, **kwargs)
    results = trees.leaves(returned)
    ends = {
        i: node
        for i, x in enumerate(results)
        if isinstance(x, Tensor) and call.owns(x) and (node := node_of(x)) and node.op is not LEAF
    }
    if not ends:
        return returned
    call.specs = {i: results[i]._spec for i in ends}
    call.sources = _sources(list(ends.values()), call.start)
    joint = Node(Checkpoint(), None, [None, *call.sources], [call, *[None] * len(call.sources)])
    joint.width = len(ends)
    for index, i in enumerate(ends):
        results[i] = results[i].detach()
        attach(results[i], Node(Pick(index), results[i]._spec, [joint]))
    replaced: _R = trees.rebuilt(returned, results)
    return replaced


class _Call(modes.Region):
    """The first run, and what the second needs in order to repeat it."""

    start: int  # nodes from before it have a lower order
    specs: dict[int, Spec]  # of the results that have a history, by their places
    sources: list[Node]  # from outside, which that history leads to
    _read: dict[Version, tuple[int, Spec]]  # the memory from outside, and its count of writes
    _before: dict[int, tuple[Tensor, Tensor]]  # what it wrote to outside, and the old values
    _counters: list[tuple[int, Tensor]]  # of the random numbers that it drew

    def __init__(self, function: Callable[..., Any], args: Any, kwargs: Any) -> None:
        super().__init__()
        self._function, self._casting = function, modes.casting()
        self._arguments = trees.mapped(
            lambda x: x.copy() if isinstance(x, np.ndarray) else x, (args, kwargs)
        )
        self._histories = [
            node_of(x) if isinstance(x, Tensor) else None for x in trees.leaves(self._arguments)
        ]
        self._levels = [region for region in modes.regions.get() if isinstance(region, Level)]
        self._read, self._before, self._counters, self.start = {}, {}, [], next_order()

    def use(self, operands: Sequence[Any], written: tuple[int, ...]) -> None:
        for index, x in enumerate(operands):
            if isinstance(x, Tensor) and not self.owns(x):
                version, base = version_of(x), x if x._base is None else x._base
                self._read.setdefault(version, (version.count, x._spec))
                if index in written and id(base) not in self._before:
                    self._before[id(base)] = base.detach(), base.detach().clone()

    def draw(self, reserve: Callable[[int], Tensor], count: int) -> Tensor:
        self._counters.append((count, reserve(count)))
        return self._counters[-1][1]

    @contextlib.contextmanager
    def as_it_began(self) -> Iterator[None]:
        """For a block, undo what the call wrote outside itself."""
        counts = {version_of(x): version_of(x).count for x, _ in self._before.values()}
        for version, (count, spec) in self._read.items():
            if version.count != count and version not in counts:
                raise changed("checkpoint", version.writer, spec)
        with no_grad():
            present = [(x, x.clone()) for x, _ in self._before.values()]
        try:
            _write(list(self._before.values())[::-1], counts)
            yield
        finally:
            _write(present, counts)

    def again(self) -> list[Node]:
        """Run the function again, and return the new histories of its results."""
        given = map(_with_history, trees.leaves(self._arguments), self._histories)
        args, kwargs = trees.mapped(lambda _: next(given), self._arguments)
        repeat = _Repeat(self._counters)
        with modes.inside(*self._levels, repeat), modes.cast_as(self._casting), enable_grad():
            results = trees.leaves(self._function(*args, **kwargs))
        ends = [
            node
            for i, spec in self.specs.items()
            for x in results[i : i + 1]
            if isinstance(x, Tensor) and (x.shape, x.dtype) == (spec.shape, spec.dtype)
            if (node := node_of(x))
        ]
        reached = _sources(ends, self.start)
        old = [{x for x in nodes if x.order < self.start} for nodes in (reached, self.sources)]
        if len(ends) < len(self.specs) or repeat.counters or old[0] != old[1]:
            raise _differs()
        return ends


class _Repeat(modes.Region):
    """The second run, which is given the first one's random numbers."""

    counters: list[tuple[int, Tensor]]  # those that are left, last first

    def __init__(self, counters: list[tuple[int, Tensor]]) -> None:
        super().__init__()
        self.counters = counters[::-1]

    def draw(self, reserve: Callable[[int], Tensor], count: int) -> Tensor:
        if not self.counters or self.counters[-1][0] != count:
            raise _differs()
        return self.counters.pop()[1]


class Checkpoint(Op):
    """The whole history of a checkpointed call."""

    def vjp(self, grads: Sequence[Tensor | None], out: None, call: _Call, *rest: None) -> Gradients:
        records = is_grad_enabled()
        with call.as_it_began():
            roots = [(x, g) for x, g in zip(call.again(), grads, strict=True) if g is not None]
            found = walk(roots, set(call.sources), retain=records, records=records, stops=True)
        return [None, *map(found.get, call.sources)]


def _sources(ends: list[Node], start: int) -> list[Node]:
    """The leaves and the nodes older than `start` at which some histories begin, oldest first."""
    seen, stack, found = set(ends), list(set(ends)), []
    while stack:
        node = stack.pop()
        if node.op is LEAF or node.order < start:
            found.append(node)
        else:
            parents = {x for x in node.parents if x is not None} - seen
            seen |= parents
            stack += parents
    return sorted(found, key=lambda node: node.order)


def _with_history(x: Any, node: Node | None) -> Any:
    """An argument with the history that it had, which a write by the function has replaced."""
    if isinstance(x, Tensor) and node_of(x) is not node:
        attach(x := x.detach(), None if node is None else Node(_SAME, x._spec, [node]))
    return x


class _Same(Op):
    def vjp(self, grad: Tensor, out: Tensor) -> Gradients:
        return (grad,)


_SAME = _Same()


def _write(values: list[tuple[Tensor, Tensor]], counts: dict[Version, int]) -> None:
    """Write to tensors, unseen by the histories that rely on their present values."""
    with no_grad():
        for x, value in values:
            x.copy_(value)
    for version, count in counts.items():
        version.count = count


def _differs() -> AutogradError:
    return AutogradError(
        "checkpoint: the function did something else when it ran again in backward. Its module's "
        "mode and parameters must not change in between, so call functional_call inside it"
    )
