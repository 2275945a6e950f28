"""Running a user's kernel, and finding the line at which it has failed."""

from __future__ import annotations

import bisect
import traceback
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from minitensor.backends.cuda.copying import assign
from minitensor.core import dtypes
from minitensor.core.op import Op
from minitensor.core.promotion import promote
from minitensor.core.registry import Call, Run
from minitensor.core.spec import Array, Spec, dense
from minitensor.extend.declarations import Declaration, Known, Size, evaluated, shape_of
from minitensor.machinery.cpu import pool
from minitensor.machinery.cpu.entries import GRAIN, Launch, job
from minitensor.machinery.cuda.intrinsics import waits
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.instructions import Access
from minitensor.machinery.intrinsics import parts
from minitensor.machinery.signatures import Dense, Region, end_of, parameters_of, regions

_CLEARED = 1 << 16  # bytes in an item


def clear(item: int, out: Annotated[Dense, "size"]) -> None:
    out[item * _CLEARED : (item + 1) * _CLEARED] = 0


class Written(NamedTuple):
    """A user's kernel for one device."""

    function: Callable[..., None]
    declared: Declaration
    device: str
    items: Size | None
    threads: int
    check_bounds: bool

    def build(self, call: Call) -> Run:
        items, named = self._arguments(call)
        if self.device == "cuda":
            return self._on_gpu(call, items, named)
        if waits(self.function):
            raise TypeError(f"{call.op.name}: syncthreads and shuffle are for CUDA kernels")
        clears = []
        for x in regions(call)[len(call.operands) :]:
            as_bytes = Region(x.buffer, (end_of(x),), (1,), np.uint8)
            clears.append(Launch(clear, parts(end_of(x), _CLEARED), x.size, as_bytes))
        try:
            return job(call, *clears, self._launch(items, named))
        except AttributeError as error:  # how Numba fails at `x[i] += 1` for a read-only x
            zeros = _zeros(call.operands + call.results)
            raise self._raised(self._launch(items, named), zeros, 0) or error from None

    def _raised(self, launch: Launch, arrays: list[Array], item: int) -> Exception | None:
        """What one item raises as plain Python."""
        try:
            launch.in_python(arrays, {}, range(item, item + 1))
        except Exception as error:
            return located(error, self.function, f"item {item}")
        return None

    def _on_gpu(self, call: Call, items: int, named: Known) -> Run:
        steps, count = Job(call), len(call.operands)
        for x in steps.arrays[count:]:
            assign(steps, x, steps.zeros(x.shape, x))
        steps.launch(self.function, (items, self.threads), **named)

        def checked(*arrays: Any) -> None:
            """A GPU says only that some thread has failed. Python, on copies, says where."""
            steps.driver.raise_faults()  # those of earlier ops
            steps(*arrays)
            try:
                steps.driver.raise_faults()
            except ArithmeticError:
                copies = _zeros(call.operands + call.results)
                for copy, x in zip(copies[:count], arrays, strict=False):
                    if copy.size:
                        steps.driver.download(copy, x.address)
                try:
                    steps.in_python(*copies)
                except Exception as error:
                    raise located(error, self.function, "a thread") from None
                raise

        return checked if self.check_bounds else steps

    def _launch(self, items: int, named: Known) -> Launch:
        # Nothing says how long an item takes, so each is taken to be worth a thread.
        return Launch(self.function, items, items * GRAIN, **named)

    def _arguments(self, call: Call) -> tuple[int, Known]:
        declared = self.declared
        named = declared.lengths(call.operands, dict(vars(call.op)["numbers"]))
        counted = declared.outputs[0].axes[0] if self.items is None else self.items
        items = evaluated("items", counted, named)
        access = Access.AS_NUMPY | (Access.CHECKED if self.check_bounds else Access.DIRECT)
        specs, arrays = call.operands + call.results, declared.inputs + declared.outputs
        for p in parameters_of(self.function):
            if p.memory and p not in arrays:
                shape_of(p, named)  # which refuses a negative length
                named[p.name] = call.dtype._numpy.type
        for p, x, spec in zip(arrays, regions(call), specs, strict=True):
            own = access | (Access.READ_ONLY if p in declared.inputs else Access.DIRECT)
            named[p.name] = x._replace(element=spec.dtype._numpy.type, access=own)
        return items, named

    def error_of(self, op: Op, operands: Sequence[Array]) -> Exception:
        """Machine code says only that it failed. Run the first item that does in Python."""
        specs = tuple(dense(x.shape, dtypes.as_dtype(x.dtype)) for x in operands)
        promoted = [
            x.dtype for x, p in zip(specs, self.declared.inputs, strict=True) if not p.element
        ]
        dtype = promote(promoted or [specs[0].dtype], op.promote)
        call = Call(op, dtype, specs, tuple(op.infer(dtype, *specs)))  # type: ignore[arg-type]
        items, named = self._arguments(call)

        def arrays() -> list[Array]:
            return [*operands, *_zeros(call.results)]

        def fails(last: int) -> bool:
            try:
                pool.in_turn([self._launch(last + 1, named).phase()], items * GRAIN)(*arrays())
            except pool.KernelFault:
                return True
            return False

        item = min(bisect.bisect_left(range(items), True, key=fails), items - 1)
        return self._raised(self._launch(items, named), arrays(), item) or ArithmeticError(
            f"{op.name}: the kernel raised an exception that item {item} alone does not raise in "
            "Python; does one item read what another writes?"
        )


def _zeros(specs: Sequence[Spec]) -> list[Array]:
    return [np.zeros(x.shape, x.dtype._numpy) for x in specs]


def located(error: Exception, kernel: Callable[..., None], where: str) -> Exception:
    """The error, with a note of the innermost line of the user's that it came through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [x for x in frames if x.filename == kernel.__code__.co_filename] or frames
    place = f'File "{own[-1].filename}", line {own[-1].lineno}'
    error.add_note(f"in {where} of the kernel {kernel.__name__}, at {place}:\n    {own[-1].line}")
    return error
