"""Trials: a fast path compares itself with the plain one before its first use on a real GPU.

With no GPU, only a stand-in says what a library's call or an instruction such as `mma` means. If
that is wrong the tests still pass, so the device itself is asked, once and on a small input.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from minitensor.core import dtypes, registry
from minitensor.core.devices import CPU
from minitensor.core.dtypes import DType
from minitensor.core.errors import DeviceError, OutOfMemoryError
from minitensor.core.loading import first_use, lock
from minitensor.core.op import Op
from minitensor.core.registry import Call, Run
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec, dense
from minitensor.core.watching import users_frame
from minitensor.machinery.cuda import runtime

if TYPE_CHECKING:
    from minitensor.machinery.cuda.driver import Driver

Build: TypeAlias = Callable[[Call], Run]

# Of the largest value. That of float32 is too tight for TF32.
_TOLERANCES = {dtypes.bfloat16: 2**-5, dtypes.float16: 2**-8, dtypes.float32: 2**-14}


class Sample(NamedTuple):
    """A small call that stands for all those that take the same path. Each is tried once.

    The operands have the real call's dtypes. Floats lie between -1 and 1, and integers are 0 or 1.
    """

    op: Op
    shapes: tuple[Shape, ...]
    coarsest: DType | None = None  # the precision of the arithmetic, if it is not the call's


def tried_kernel(
    family: type[Op],
    serves: frozenset[DType],
    suits: Callable[[Call], bool],
    sample: Callable[[Call], Sample],
) -> Callable[[Build], Build]:
    """`cuda_kernel`, for one that must agree with the kernel that would otherwise be chosen."""

    def decorate(build: Build) -> Build:
        def is_trusted(call: Call) -> bool:
            if call.dtype not in serves or not suits(call):
                return False
            op, shapes, coarsest = sample(call)
            small, driver = _shrunk(call, op, shapes), runtime.driver_of(call.results[0].device)
            tolerance = _TOLERANCES.get(dtypes.real_dtype(coarsest or call.dtype), 2**-40)

            def trial() -> str | None:
                plain = registry.select(small, "cuda").build
                return difference(_results(build, small), _results(plain, small), tolerance)

            name = f"the kernel {build.__name__}, in {call.dtype},"
            return passes(driver, (build, small, coarsest), name, trial)

        return registry.cuda_kernel(family, serves, is_trusted)(build)

    return decorate


def passes(driver: Driver, key: Hashable, name: str, trial: Callable[[], str | None]) -> bool:
    """Whether a path may be used. `trial` says what is wrong with it, if anything is."""
    if not driver.is_real:
        return True
    with lock:
        if key in driver.verdicts:
            return driver.verdicts[key]
        with first_use():
            driver.verdicts[key] = False  # meanwhile, so that the plain path is the one chosen
            try:
                fault = trial()
            except BaseException as error:
                if isinstance(error, OutOfMemoryError) or not isinstance(error, DeviceError):
                    del driver.verdicts[key]  # it says nothing of the path
                    raise
                fault = str(error)
            driver.verdicts[key] = fault is None
    if fault is not None:
        message = f"{name} failed its trial on this {driver.name}: {fault}. A slower path serves"
        warnings.warn(message, RuntimeWarning, stacklevel=users_frame()[1])
    return fault is None


def difference(found: Sequence[Array], expected: Sequence[Array], tolerance: float) -> str | None:
    """How some results differ from the plain path's, if they do."""
    for ours, plain in zip(found, expected, strict=True):
        ours, plain = ours.astype(np.complex128), plain.astype(np.complex128)
        scale = np.abs(plain[np.isfinite(plain)]).max(initial=0)
        wrong = ~np.isclose(ours, plain, 0, tolerance * scale, equal_nan=True)
        if wrong.any():
            return f"{wrong.sum()} of {wrong.size} values differ from the plain path's"
    return None


def _shrunk(call: Call, op: Op, shapes: Sequence[Shape]) -> Call:
    pairs = zip(shapes, call.operands, strict=False)  # it may leave out the last, such as a bias
    operands = tuple(dense(shape, x.dtype).on(x.device) for shape, x in pairs)
    inferred, device = op.infer(call.dtype, *operands), call.results[0].device
    results = inferred if isinstance(inferred, tuple) else (inferred,)
    return Call(op, call.dtype, operands, tuple(x.on(device) for x in results))


def _results(build: Build, call: Call) -> list[Array]:
    """What a kernel makes of operands that are the same each time."""
    driver, random = runtime.driver_of(call.results[0].device), np.random.default_rng(0)

    def placed(x: Spec, values: Array) -> Any:
        if x.device is CPU:
            return values
        array = runtime.allocator(x)()
        driver.upload(array.address, values)
        return array

    operands = [placed(x, _drawn(x, random)) for x in call.operands]
    # Or the second kernel might find the first's results in its memory, and pass for doing nothing.
    found = [_drawn(x, random) for x in call.results]
    results = [*map(placed, call.results, found)]
    build(call)(*operands, *results)
    for values, array in zip(found, results, strict=True):
        driver.download(values, array.address)
    return found


def _drawn(x: Spec, random: np.random.Generator) -> Array:
    real, imaginary = random.uniform(-1, 1, (2, *x.shape))
    if x.dtype not in dtypes.FLOATING:
        return np.array(real > -0.5, x.dtype._numpy)
    return np.array(real + 1j * imaginary if x.dtype in dtypes.COMPLEX else real, x.dtype._numpy)
