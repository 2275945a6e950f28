"""One call of `vmap`: how an op runs for all its samples, and how gradients enter and leave.

Autograd records the ops on samples, as it would without `vmap`; the ops on whole batches that
carry them out are not recorded. So a gradient rule is itself batched when it runs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import minitensor as mt
from minitensor.batching import layer_rules  # noqa: F401
from minitensor.batching.rules import Job, Operand, rule_for
from minitensor.batching.samples import samples, separate, varies, whole
from minitensor.core import dtypes, modes
from minitensor.core.batches import Level, levels_of
from minitensor.core.device_array import may_overlap
from minitensor.core.dispatch import apply_in_place, apply_many
from minitensor.core.grad_mode import enable_grad, is_grad_enabled, no_grad
from minitensor.core.graph import Node, record, version_of
from minitensor.core.op import Gradients, Keep, Op
from minitensor.core.plan import Plan
from minitensor.core.tensor import Tensor
from minitensor.ops.convolution import Windowed
from minitensor.ops.embedding import Embedding
from minitensor.ops.gathering import Gather
from minitensor.ops.matmul import Matmul, VectorProduct
from minitensor.ops.random import _GAMMA


class Stack(Op):
    """The way out of a level."""

    level: Level

    keeps = Keep.NOTHING

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        if self.level not in modes.regions.get():  # until the walk ends
            modes.regions.set(modes.Regions([*modes.regions.get(), self.level]))
        return (self.level.unstack(grad),)

    def __repr__(self) -> str:
        return "the results of vmap"


class Unstack(Op):
    """The way into a level."""

    level: Level

    keeps = Keep.NOTHING

    def vjp(self, grad: Tensor, out: Tensor, x: Tensor) -> Gradients:
        return (self.level.stack(grad),)

    def __repr__(self) -> str:
        return "an argument of vmap"


class Mapping(Level):
    def stack(self, x: Tensor) -> Tensor:
        return _recorded(Stack(self), x, whole(x, self))

    def unstack(self, x: Tensor) -> Tensor:
        return _recorded(Unstack(self), x, samples(x, self))

    def draw(self, reserve: Callable[[int], Tensor], count: int) -> Tensor:
        """Each sample gets the next numbers of the stream, as it would in a loop."""
        first = reserve(count * self.size)
        steps = mt.arange(self.size, dtype=dtypes.uint64) * (count * int(_GAMMA) % 2**64)
        return samples(first + steps, self)

    def apply(self, plan: Plan, operands: Sequence[Any]) -> tuple[Tensor, ...]:
        call = plan.call
        for level in levels_of(*operands) if call.in_place else ():
            for index in call.in_place:
                if not varies(operands[index], level):
                    separate(call.op.name, operands[index], level)
        given = [self._operand(x, whole) for x in operands]
        with no_grad():
            for target in [given[index].value for index in call.in_place]:
                given = [
                    _apart(x, target) if i not in call.in_place else x for i, x in enumerate(given)
                ]
            results = self._run(plan, given)
        return tuple([samples(x, self) for x in results])

    def total_share(self, node: Node, operands: list[Any], index: int, grad: Any) -> Tensor | None:
        """A weight's gradient is that of the op on the whole batch, so no sample's is formed.

        These ops are linear in such an operand, so zeros serve in its place.
        """
        op, again = node.op, is_grad_enabled()
        if isinstance(op, Matmul | VectorProduct | Windowed):
            operands = operands[:2]  # without any bias
        elif not isinstance(op, Embedding | Gather):
            return None
        if node.plan is None or index >= len(operands) or not self.size:
            return None
        zero = mt.zeros((), dtype=operands[index].dtype, device=operands[index].device)
        stand_in = zero.broadcast_to(operands[index].shape).detach().requires_grad_()
        given = [
            self._operand(stand_in if i == index else x, lambda x, _: self.stack(x))
            for i, x in enumerate(operands)
        ]
        if not any(x.varies for x in given):
            return None
        seed = self.stack(grad)
        with enable_grad():
            (out,) = self._run(node.plan, given)
        return mt.autograd.grad(out, stand_in, seed, create_graph=again)[0]

    def _operand(self, x: Any, joined: Callable[[Tensor, Level], Tensor]) -> Operand:
        if varies(x, self):
            return Operand(joined(x, self), True, x.shape, self.size)
        return Operand(x, False, getattr(x, "shape", ()), self.size)

    def _run(self, plan: Plan, given: list[Operand]) -> Sequence[Tensor]:
        """The results for the whole batch: by the op's rule, or else a sample at a time."""
        call = plan.call
        shapes = [] if call.in_place else [(self.size, *x.shape) for x in call.results]
        if not self.size:
            like = zip(shapes, call.results, strict=False)
            return [mt.empty(shape, dtype=x.dtype, device=x.device) for shape, x in like]
        rule = rule_for(call)
        results = rule and rule(Job(self.size, call), call.op, *given)
        if results is None:
            results = self._loop(call.op, call.in_place, given)
        pairs = zip(results, shapes, strict=True)
        return [x if x.shape == shape else x.reshape(shape) for x, shape in pairs]

    def _loop(self, op: Op, in_place: tuple[int, ...], given: list[Operand]) -> list[Tensor]:
        found = []
        for i in range(self.size):
            operands = [x.value[i] if x.varies else x.value for x in given]
            with modes.remark(f"vmap: {op.name} runs in a loop, sample {i + 1} of {self.size}"):
                if in_place:
                    apply_in_place(op, in_place, *operands)
                else:
                    found.append(apply_many(op, *operands))
        return [mt.stack(results) for results in zip(*found, strict=True)]


def _recorded(op: Op, x: Tensor, out: Tensor) -> Tensor:
    out._version = version_of(x)
    if is_grad_enabled():
        record(op, (x,), (out,), None)
    return out


def _apart(x: Operand, target: Tensor) -> Operand:
    """An operand that a write cannot change. Its caller has compared only the first samples."""
    if isinstance(x.value, Tensor) and may_overlap(x.value._data, target._data):
        return x._replace(value=x.value.clone())
    return x
