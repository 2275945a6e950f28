"""Elementwise kernels: a grid-stride loop around an op's scalar formula.

If every array is contiguous and aligned, a thread takes sixteen bytes of the widest at a time.
Operands on the host, such as Python numbers and an optimizer's constants, travel as parameters, so
nothing is copied and nothing waits.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from minitensor.backends import layout
from minitensor.core.devices import CPU
from minitensor.core.dtypes import DType
from minitensor.core.op import Elementwise
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery import formulas
from minitensor.machinery.cuda import program as parts
from minitensor.machinery.cuda.program import OWN, Program
from minitensor.machinery.cuda.runtime import driver_for
from minitensor.machinery.instructions import atomic_add, pointer
from minitensor.scalar_math import identity


class Form(NamedTuple):
    """All that decides a loop's code but its rank."""

    name: str
    formula: Any
    types: tuple[DType, ...]  # of each array
    by_value: tuple[int, ...]  # for each array, how many values it passes as parameters
    operands: int
    written: tuple[int, ...]
    positional: bool
    constants: bool
    reports: bool = False  # whether the formula takes the parameters first, to report bad values


@cuda_kernel(Elementwise)
def elementwise(call: Call) -> Run:
    return mapped(call, cast("Elementwise", call.op).formula(call.dtype))


def mapped(call: Call, formula: Any, *, reports: bool = False) -> Run:
    """A kernel that applies a formula across a call's operands."""
    op, out, driver = cast("Elementwise", call.op), call.results[0], driver_for(call)
    if out.size == 0:
        return nothing
    count = len(call.operands)
    arrays = call.operands if call.in_place else call.operands + call.results
    by_value = tuple(x.size if x.device is CPU else 0 for x in arrays)
    written = call.in_place or tuple(range(count, len(arrays)))
    types = tuple(x.dtype for x in arrays)
    form = Form(
        op.name, formula, types, by_value, count, written, op.positional, op.constants, reports
    )
    if any(isinstance(x, np.ndarray) for x in formulas.reached(formula)):
        raise TypeError(f"{op.name}: on CUDA a formula cannot use an array; use a tuple")
    faults = reports or formulas.can_raise(formula)

    held = [k for k, values in enumerate(by_value) if not values]
    sizes = [arrays[k].dtype.itemsize for k in held]
    strides = [
        [s // n for s in arrays[k].broadcast_strides(out.shape)]
        for k, n in zip(held, sizes, strict=True)
    ]
    loops = sorted(
        layout.loops_over(out.shape, *strides), key=lambda x: -abs(x.steps[held.index(written[0])])
    )
    loops = parts.padded(layout.merged(loops), len(held))
    pack = 16 // max(sizes)
    contiguous = len(loops) == 1 and (out.size == 1 or set(loops[0].steps) == {1})
    table = parts.table(loops)

    @functools.cache
    def launcher(packed: bool) -> Callable[[list[int]], None]:
        work = driver.spread(-(-out.size // pack) if packed else out.size)
        return driver.launcher(_program(form, 0 if packed else len(loops)), work)

    launcher(contiguous)  # compiled now; the other is needed only for an unaligned view

    def run(*given: Any) -> None:
        own, packed = [out.size], contiguous
        for x, values, dtype in zip(given, by_value, types, strict=False):
            if values:
                own += _words(x.tobytes(), dtype.itemsize)
            else:
                own.append(x.address)
                packed = packed and not x.address % (pack * dtype.itemsize)
        launcher(packed)(own if packed else own + table)
        driver.may_have_fault |= faults

    return run


def _words(data: bytes, itemsize: int) -> list[int]:
    size = min(itemsize, 8)
    return [
        int.from_bytes(data[i : i + size], "little", signed=True) for i in range(0, len(data), size)
    ]


@functools.cache
def _program(form: Form, rank: int) -> Program:
    """The loop for `rank` strided axes, or for contiguous arrays if that is 0."""
    names: dict[str, Any] = {"formula": form.formula, "pointer": pointer}
    names |= {"atomic_add": atomic_add, **vars(parts), "__name__": __name__}
    codecs = [layout.codec(dtype) for dtype in form.types]
    held = [k for k, values in enumerate(form.by_value) if not values]
    pack = 16 // max(form.types[k].itemsize for k in held)

    def through(name: str, function: Any, value: str) -> str:
        names[name] = function
        return value if function is identity else f"{name}({value})"

    lines = ["size, first, stride = p[OWN], item * p[THREADS] + thread, p[ITEMS] * p[THREADS]"]
    place = OWN + 1
    for k, codec in enumerate(codecs):
        names[f"type{k}"] = codec.stored
        if k in held:
            lines.append(f"at{k}, p{k} = p[{place}], pointer(p[{place}], type{k})")
            place += 1
            continue
        width, values = -(-form.types[k].itemsize // 8), []
        for _ in range(form.by_value[k]):
            value = f"from_words(p[{place}], p[{place + width - 1}], type{k})"
            values.append(through(f"load{k}", codec.load, value))
            place += width
        lines.append(
            f"x{k} = {', '.join(values)}" + "," * (form.constants and k == form.operands - 1)
        )

    def body(element: Callable[[int], str], position: str, indent: int) -> list[str]:
        """The statements that compute one element."""
        given = [
            through(f"load{k}", codecs[k].load, element(k)) if k in held else f"x{k}"
            for k in range(form.operands)
        ]
        arguments = ", ".join(["p"] * form.reports + [position] * form.positional + given)
        statements = [f"{', '.join(f'r{k}' for k in form.written)} = formula({arguments})"]
        statements += [
            f"{element(k)} = {through(f'store{k}', codecs[k].store, f'r{k}')}" for k in form.written
        ]
        return ["    " * indent + line for line in statements]

    def striding(start: str, end: str, inside: list[str]) -> list[str]:
        """Not a range, for which each thread would first divide in 64 bits."""
        return [f"i = {start}", f"while i < {end}:", *inside, "    i += stride"]

    if rank:
        found = [f"    i{k} = offset(p, {place}, {rank}, {held.index(k)}, i)" for k in held]
        lines += striding("first", "size", found + body(lambda k: f"p{k}[i{k}]", "i", 1))
        place += rank * (1 + len(held))
    else:
        steps = {k: pack * form.types[k].itemsize for k in held}
        for k in held:
            names[f"get{k}"], names[f"put{k}"] = (
                parts.wide_access(steps[k], stores=s) for s in (False, True)
            )
        lines += [f"v{k} = registers(type{k})" for k in held]
        lines.append(f"packs = size >> {pack.bit_length() - 1}")
        whole = [f"    get{k}(v{k}, at{k} + i * {steps[k]})" for k in held if k < form.operands]
        whole += [f"    for j in range({pack}):", *body(lambda k: f"v{k}[j]", f"i * {pack} + j", 2)]
        whole += [f"    put{k}(v{k}, at{k} + i * {steps[k]})" for k in form.written]
        lines += striding("first", "packs", whole)
        lines += striding(f"packs * {pack} + first", "size", body(lambda k: f"p{k}[i]", "i", 1))
    if formulas.can_raise(
        form.formula
    ):  # an exception just ends the thread, so count those that end well
        counted = "atomic_add(p[FAULTS] + 8 * UNFINISHED, {})"
        lines = [counted.format(1), *lines, counted.format(-1)]
    text = "\n    ".join(["def step(p, thread, item, number, shared, kept):", *lines])
    exec(text, names)
    names["step"].source = text  # for `explain`
    return Program(re.sub(r"\W", "_", form.name, flags=re.ASCII), names["step"], place - OWN)
