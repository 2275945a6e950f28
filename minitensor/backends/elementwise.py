"""The loop that applies an op's scalar formula. It is generated here, for both devices."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from minitensor.backends.codecs import codec
from minitensor.core import dtypes
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise
from minitensor.core.registry import Call
from minitensor.machinery import formulas
from minitensor.machinery.intrinsics import disguised, independent, interleave
from minitensor.scalar_math import identity
from minitensor.scalar_math.primitives import polynomial
from minitensor.scalar_math.reals import fmod


class Form(NamedTuple):
    """All that decides a loop's code."""

    formula: Any
    types: tuple[DType, ...]  # of each array: the operands, and then any results that are new
    operands: int
    written: tuple[int, ...]
    positional: bool = False  # whether the formula takes the element's position first
    constants: int = 0  # how many values the last operand has, if the formula takes them whole
    uniform: tuple[int, ...] = ()  # the operands that have one value for the whole loop
    usual: tuple[Any, float] | None = None  # as in Elementwise


def form_of(call: Call) -> Form:
    op, count = cast("Elementwise", call.op), len(call.operands)
    arrays = call.operands if call.in_place else call.operands + call.results
    return Form(
        op.formula(call.dtype),
        tuple(x.dtype for x in arrays),
        count,
        call.in_place or tuple(range(count, len(arrays))),
        op.positional,
        call.operands[-1].size if op.constants else 0,
    )


@functools.cache
def is_long(formula: Any) -> bool:
    """Whether a formula takes several times as long as an addition, as `exp` does."""
    return any(x is polynomial or x is fmod for x in formulas.reached(formula))


@functools.cache
def loop_of(form: Form) -> Callable[..., None]:
    """A function of dense vectors. For `tanh` on float32 its source is:

    def loop(position, length, x0, out1):
        independent()
        interleave()
        for i in range(length):
            out1[i] = formula(x0[i])
    """
    names = {"__name__": __name__, "formula": form.formula}
    names |= {"independent": independent, "interleave": interleave, "disguised": disguised}
    arrays = [f"{'x' if k < form.operands else 'out'}{k}" for k in range(len(form.types))]

    def through(name: str, function: Any, value: str) -> str:
        names[name] = function
        return value if function is identity else f"{name}({value})"

    def read(k: int, index: object) -> str:
        return through(f"load{k}", codec(form.types[k]).load, f"{arrays[k]}[{index}]")

    lines, given = [], [read(k, "i") for k in range(form.operands)]
    for k in form.uniform:
        lines.append(f"value{k} = {read(k, 0)}")
        given[k] = f"value{k}"
    if form.constants:
        values = [read(form.operands - 1, index) for index in range(form.constants)]
        lines.append(f"constants = {', '.join(values)},")
        given[-1] = "constants"
    lines.append("independent()")
    if is_long(form.formula) and dtypes.COMPLEX.isdisjoint(form.types):
        lines.append("interleave()")
    results = {k: through(f"store{k}", codec(form.types[k]).store, f"r{k}") for k in form.written}
    targets = {k: f"new{k}" if k < form.operands else arrays[k] for k in form.written}
    lines += [f"new{k} = disguised(x{k})" for k in form.written if k < form.operands]
    arguments = ", ".join(["position + i"] * form.positional + given)
    if form.usual:
        names["usual"], limit = form.usual
        lines += ["others = 0", "for i in range(length):"]
        lines += [f"    others += not abs({arguments}) < {limit!r}", "if not others:"]
        lines += ["    for i in range(length):", f"        {arrays[-1]}[i] = usual({arguments})"]
        lines.append("    return")
    lines.append("for i in range(length):")
    lines.append(f"    {', '.join(f'r{k}' for k in results)} = formula({arguments})")
    lines += [f"    {targets[k]}[i] = {value}" for k, value in results.items()]
    source = "\n    ".join([f"def loop(position, length, {', '.join(arrays)}):", *lines])
    exec(source, names)
    vars(names["loop"])["source"] = source
    return cast("Callable[..., None]", names["loop"])
