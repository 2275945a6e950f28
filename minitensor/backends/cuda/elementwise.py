"""Elementwise kernels: each thread runs the CPU's loop over a few elements, or one.

Where the arrays are contiguous and aligned, as wholes or in rows, a thread takes sixteen bytes of
the widest at a time. Operands on the host, such as Python numbers and an optimizer's constants,
travel with the launch, so nothing is copied and nothing waits.
"""

from __future__ import annotations

import enum
import functools
import math
from collections.abc import Callable, Iterator
from typing import Annotated, Any, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.elementwise import Form, form_of, loop_of
from minitensor.backends.layout import Loop
from minitensor.core.devices import CPU
from minitensor.core.op import Elementwise
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery import formulas
from minitensor.machinery.cuda.intrinsics import (
    BLOCK,
    RAISED,
    REPORTS,
    Faults,
    registers,
    wide_copy,
)
from minitensor.machinery.cuda.jobs import NARROW, Job
from minitensor.machinery.intrinsics import quotient, unravel
from minitensor.machinery.signatures import Dense, Region, Strided, regions, size_of
from minitensor.ops.updates import Update, stepping
from minitensor.ops.writing import Assign

LARGE: int = 1 << 14  # elements. Below this a launch takes longer than any way of reading them.


class Fill(Assign):
    """A write to memory that no tensor has yet. It is never held back."""

    name = "assign"


class Walk(enum.Enum):
    """What a thread takes."""

    FLAT = enum.auto()  # a pack of contiguous arrays
    ROWS = enum.auto()  # a pack of a row, along which each array is contiguous or constant
    SINGLY = enum.auto()  # an element of any arrays


@functools.cache
def kernel_of(
    form: Form, held: tuple[int, ...], walk: Walk, pack: int, guarded: bool
) -> Callable[..., None]:
    """`held` are the arrays, and the rest numbers. If it is `guarded`, it also takes the faults."""
    loaded = [k for k in held if k not in form.uniform]

    def each(array: str, constant: str = "") -> str:
        texts = dict.fromkeys(held, constant or array) | dict.fromkeys(loaded, array)
        return ", ".join(texts.get(k, "x{}").format(k) for k in range(len(form.types)))

    def packed(at: str) -> list[str]:
        return [
            *[f"    pack{k} = registers(x{k}, PACK)" for k in loaded],
            *[f"    copy{k}(pack{k}, x{k}[{at}])" for k in loaded if k < form.operands],
            f"    loop(i * PACK, PACK, {each('pack{}', 'x{}[at]')})",
            *[f"    copy{k}(x{k}[{at}], pack{k})" for k in form.written],
        ]

    if walk is Walk.FLAT:
        body = ["packs = quotient(size, PACK)", "if i < packs:", *packed("i * PACK :")]
        body += [
            "rest = packs * PACK + i - packs  # further threads take what is left over, one each",
            "if packs <= i and rest < size:",
            f"    loop(rest, 1, {each('x{}[rest:]')})",
        ]
    else:
        body = ["if i < size:", "    at = unravel(i, shape)"]
        body += packed("at") if walk is Walk.ROWS else [f"    loop(i, 1, {each('x{}[at]')})"]
    if guarded:
        rate = f" or x{form.operands - 1}[0] != x{form.operands - 1}[0]" * bool(form.constants)
        body = [f"if faults[REPORTS] or faults[RAISED]{rate}:", "    return", *body]
    given = [f"x{k}: {'Array' if k in held else 'tuple'}" for k in range(len(form.types))]
    given += ["size: int", "shape: tuple", *["faults: Faults"] * guarded]
    head = f"def kernel(block, thread, {', '.join(given)}):"
    source = "\n    ".join([head, "i = block * BLOCK + thread", *body])
    names: dict[str, Any] = {"__name__": __name__, "loop": loop_of(form), "PACK": pack}
    names |= {"BLOCK": BLOCK, "registers": registers, "quotient": quotient, "unravel": unravel}
    names |= {"REPORTS": REPORTS, "RAISED": RAISED, "Faults": Faults}
    names |= {f"copy{k}": wide_copy(pack * form.types[k].itemsize) for k in held}
    is_flat = walk is Walk.FLAT
    names["Array"] = Annotated[Dense, "size"] if is_flat else Annotated[Strided, "*shape", pack]
    exec(source, names)
    names["kernel"].source = source
    return cast("Callable[..., None]", names["kernel"])


@cuda_kernel(Elementwise)
def elementwise(call: Call) -> Run:
    shape, size, form = call.results[0].shape, call.results[0].size, form_of(call)
    if size == 0:
        return nothing
    if any(isinstance(x, np.ndarray) for x in formulas.reached(form.formula)):
        raise TypeError(f"{call.op.name}: on CUDA a formula cannot use an array; use a tuple")
    specs, arrays = call.operands + call.results, regions(call)[: len(form.types)]
    values = range(form.operands - bool(form.constants))
    numbers = tuple(k for k in values if specs[k].device is CPU or specs[k].size == 1 < size)
    held = tuple(k for k in (*values, *range(form.operands, len(arrays))) if k not in numbers)
    form, pack = form._replace(uniform=numbers), 16 // max(specs[k].dtype.itemsize for k in held)
    # Walk in the order in which the result lies in memory.
    loops = layout.loops_over(shape, *[arrays[k].broadcast_to(shape).steps for k in held])
    loops.sort(key=lambda loop: -abs(loop.steps[held.index(form.written[0])]))

    @functools.cache
    def job(is_aligned: bool, guarded: bool) -> Run:
        made = Job(call)
        for part, moved in _narrow_parts(loops, [arrays[k] for k in held]):
            given = dict(enumerate(arrays)) | dict(zip(held, moved, strict=True))
            _launch(made, form, given, held, part, pack if is_aligned else 0, guarded)
        return made

    is_update = isinstance(call.op, Update)
    may_be_held_back = bool(call.in_place) and not isinstance(call.op, Fill)
    job(True, is_update)  # compiled now; the others are seldom needed
    masks = [(k, pack * specs[k].dtype.itemsize - 1) for k in held]

    def run(*given: Any) -> None:
        is_aligned = not any([given[k].address & mask for k, mask in masks])
        job(is_aligned, is_update or (may_be_held_back and stepping.get()))(*given)

    return run


def _narrow_parts(loops: list[Loop], arrays: list[Region]) -> Iterator[tuple[list[Loop], Any]]:
    """The walk, in parts that 32 bits can index. To divide in 64 takes a GPU many times as long."""
    loops = layout.merged(loops)
    reaches = [x.length * max(1, *map(abs, x.steps)) for x in loops]
    if len(loops) < 2 or max(sum(reaches), math.prod(x.length for x in loops)) < NARROW // 2:
        yield layout.padded(loops, len(arrays)), arrays
        return
    length, steps = loops[axis := reaches.index(max(reaches))]
    for first, end in (0, length // 2), (length // 2, length):
        pairs = zip(arrays, steps, strict=True)
        moved = [x._replace(offset=x.offset + first * n * size_of(x.element)) for x, n in pairs]
        yield from _narrow_parts(
            [*loops[:axis], Loop(end - first, steps), *loops[axis + 1 :]], moved
        )


def _launch(
    job: Job, form: Form, arrays: dict[int, Region], held: tuple[int, ...], loops: list[Loop],
    pack: int, guarded: bool,
) -> None:  # fmt: skip
    """`pack` is 0 if the call's buffers are not aligned."""
    size, (*outer, (length, steps)) = math.prod(x.length for x in loops), loops
    along = [i for i, step in enumerate(steps) if step or size == 1]  # those that are not constant
    starts = [arrays[held[i]].offset // size_of(arrays[held[i]].element) for i in along]
    is_packed = pack and all(steps[i] == 1 or size == 1 for i in along)
    is_packed = is_packed and not any(start % pack for start in starts)
    if is_packed and not outer and len(along) == len(held):
        walk, threads, vector = Walk.FLAT, sum(divmod(size, pack)), Loop(1, steps)
    elif (
        is_packed
        and size >= LARGE
        and not any(n % pack for n in (length, *[x.steps[i] for x in outer for i in along]))
    ):
        constant = [k for i, k in enumerate(held) if i not in along]
        form = form._replace(uniform=(*form.uniform, *constant))
        loops = [*outer, Loop(length // pack, tuple(pack * step for step in steps))]
        walk, threads, vector = Walk.ROWS, (size := size // pack), Loop(pack, steps)
    else:
        walk, threads, vector, pack = Walk.SINGLY, size, Loop(1, (0,) * len(held)), 1
    for position, k in enumerate(held):  # the loop takes vectors
        arrays[k] = layout.walked(arrays[k], [*loops, vector], position)
    rest = size, tuple(x.length for x in loops), *[job.faults] * guarded
    job.each(kernel_of(form, held, walk, pack, guarded), threads, *arrays.values(), *rest)
