"""Elementwise kernels: each thread runs the CPU's loop over a few elements, or one.

If every array is contiguous and aligned, a thread takes sixteen bytes of the widest at a time.
Operands on the host, such as Python numbers and an optimizer's constants, travel with the launch,
so nothing is copied and nothing waits.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Annotated, Any, cast

import numpy as np

from minitensor.backends import layout
from minitensor.backends.elementwise import Form, form_of, loop_of
from minitensor.core.devices import CPU
from minitensor.core.op import Elementwise
from minitensor.core.registry import Call, Run, cuda_kernel, nothing
from minitensor.machinery import formulas
from minitensor.machinery.cuda.intrinsics import BLOCK, registers, wide_copy
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import quotient, unravel
from minitensor.machinery.signatures import Dense, Strided, regions


@functools.cache
def _kernel(form: Form, held: tuple[int, ...], pack: int) -> Callable[..., None]:
    """A thread takes `pack` contiguous elements, or for 0 a strided one. `held` are the arrays."""

    def each(array: str, number: str = "x{}") -> str:
        return ", ".join((array if k in held else number).format(k) for k in range(len(form.types)))

    packed = [
        "packs = quotient(size, PACK)",
        "if i < packs:",
        *[f"    pack{k} = registers(x{k}, PACK)" for k in held],
        *[f"    copy{k}(pack{k}, x{k}[i * PACK :])" for k in held if k < form.operands],
        f"    loop(i * PACK, PACK, {each('pack{}')})",
        *[f"    copy{k}(x{k}[i * PACK :], pack{k})" for k in form.written],
        "rest = packs * PACK + i - packs  # further threads take what is left over, one each",
        "if packs <= i and rest < size:",
        f"    loop(rest, 1, {each('x{}[rest:]')})",
    ]
    strided = ["if i < size:", "    at = unravel(i, shape)", f"    loop(i, 1, {each('x{}[at]')})"]
    arrays = each("x{}: Array", "x{}: tuple")
    head = f"def kernel(block, thread, {arrays}, size: int, shape: tuple):"
    source = "\n    ".join([head, "i = block * BLOCK + thread", *(packed if pack else strided)])
    names: dict[str, Any] = {"__name__": __name__, "loop": loop_of(form), "PACK": pack}
    names |= {"BLOCK": BLOCK, "registers": registers, "quotient": quotient, "unravel": unravel}
    names |= {f"copy{k}": wide_copy(pack * form.types[k].itemsize) for k in held}
    names["Array"] = Annotated[Dense, "size"] if pack else Annotated[Strided, "*shape", 1]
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
    held = tuple(k for k in range(len(arrays)) if specs[k].device is not CPU)
    numbers = tuple(k for k in range(form.operands - bool(form.constants)) if k not in held)
    # Walk in the order in which the result lies in memory.
    loops = layout.loops_over(shape, *[arrays[k].broadcast_to(shape).steps for k in held])
    loops.sort(key=lambda loop: -abs(loop.steps[held.index(form.written[0])]))
    loops = layout.padded(layout.merged(loops), len(held))
    walks = [*loops, layout.Loop(1, (0,) * len(held))]  # the loop takes vectors
    for position, k in enumerate(held):
        arrays[k] = layout.walked(arrays[k], walks, position)

    @functools.cache
    def job(pack: int) -> Run:
        kernel = _kernel(form._replace(uniform=numbers), held, pack)
        threads = sum(divmod(size, pack or 1))
        return Job(call).each(kernel, threads, *arrays, size, tuple(x.length for x in loops))

    if len(loops) > 1 or (size > 1 and set(loops[0].steps) != {1}):
        return job(0)
    pack = 16 // max(specs[k].dtype.itemsize for k in held)
    job(pack)  # compiled now; the other is needed only for an unaligned view
    return lambda *given: job(pack * all(given[k].is_aligned(pack) for k in held))(*given)
