"""The code behind a plan: its Python source, and the assembly or PTX that was made of it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable

from minitensor.core import registry
from minitensor.core.devices import CPU, Device, DeviceLike
from minitensor.core.errors import DeviceError, DTypeError
from minitensor.core.loading import first_use, lock
from minitensor.core.op import Elementwise
from minitensor.core.plan import Plan, plans
from minitensor.core.registry import Call, Run
from minitensor.core.spec import Spec
from minitensor.debug.listing import listing, text_of
from minitensor.machinery.cuda import gpu, runtime
from minitensor.machinery.cuda.driver import Driver
from minitensor.machinery.cuda.entries import Program, Start
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.unpacking import Entry

_AROUND = "minitensor.machinery", "minitensor.extend"
_NOWHERE = Device("cuda:9999")


class _Listener(Driver):
    """A GPU that runs nothing, and notes the programs that a kernel asks for."""

    blocks = 4096
    capability: tuple[int, int] = (9, 0)
    programs: dict[Program, None]
    build: Callable[[Call], Run]

    def __init__(self, like: Driver | None) -> None:
        super().__init__()
        self.programs = {}
        if isinstance(like, gpu.Gpu):
            self.blocks, self.capability = like.blocks, like.capability
            self.blas, self.dnn = like.blas, like.dnn

    def load(self, program: Program) -> Start:
        self.programs[program] = None
        return lambda blocks, words: None


def source_of(plan: Plan, device: DeviceLike | None) -> str:
    """The Python of a kernel, with its module's explanation and every helper that it reaches."""
    build, op = plan.kernel.build, plan.call.op
    if _on_cuda(plan, device):
        found = _programs(plan)
        kernels, build = [x.kernel for x in found.programs], found.build
    elif natives := _natives(plan):
        kernels = [x.kernel for x in natives if x.leading]  # routines come with their callers
    elif isinstance(build, functools.partial):  # a user's function, bound by `register_kernel`
        return text_of(build.args[0]) + "\n"
    else:
        return text_of(op.numpy_into or op.numpy or build) + "\n"
    # Around a formula or a user's kernel, ours that cut tiles or clear results are by the way.
    own = [x for x in kernels if not x.__module__.startswith(_AROUND)]
    return listing(
        own, build if inspect.isfunction(build) and not isinstance(op, Elementwise) else None
    )


def assembly_of(plan: Plan, device: DeviceLike | None) -> str:
    """The kernel's machine code as text: assembly for the CPU, and PTX for CUDA."""
    if _on_cuda(plan, device):
        found = _programs(plan)
        if runtime._simulated():
            raise DeviceError(
                "assembly: the simulator makes no PTX; unset NUMBA_ENABLE_CUDASIM, and pass "
                "device='cuda'"
            )
        gpu.find_compiler()
        return b"\n".join(gpu.compiled(x, found.capability) for x in found.programs).decode()
    natives = _natives(plan)
    if not natives:
        raise ValueError(
            f"assembly: minitensor compiled nothing for this {plan.call.op.name}, which ran as "
            f"{plan.kernel.name}; small tensors go to NumPy unless MINITENSOR_KERNELS=numba"
        )
    # The driver that all elementwise ops share would be most of the text, and of the wait.
    if isinstance(plan.call.op, Elementwise):
        natives = [x for x in natives if hasattr(x.kernel, "source")] or natives
    with first_use():
        from minitensor.machinery.cpu import compiler

        return "\n".join(f"# {x.kernel.__name__}\n{compiler.assembly(x)}" for x in natives)


def _on_cuda(plan: Plan, device: DeviceLike | None) -> bool:
    wanted = plan.kernel.device if device is None else Device(str(device)).type
    if wanted == "cpu" != plan.kernel.device:
        raise DeviceError("this step ran on CUDA; to see the CPU's kernel, explain it on the CPU")
    return wanted == "cuda"


def _natives(plan: Plan) -> list[Entry]:
    if plan.kernel.backend != "numba":
        return []
    from minitensor.machinery.cpu import pool

    return pool.entries_of(plan.run)


def _programs(plan: Plan) -> _Listener:
    """Build the kernel again, for a GPU that only listens."""
    call, ran = plan.call, plan.kernel.device == "cuda"
    listener = _Listener(Job(call).driver if ran else None)
    with lock:
        runtime._drivers[_NOWHERE] = listener
        try:
            moved = _moved(call, ran)
            kernel = plan.kernel if ran else registry.select(moved, "cuda")
            if kernel.backend == "cuda":
                kernel.build(moved)
                listener.build = kernel.build
        except DTypeError:
            raise ValueError(
                f"no CUDA kernel serves this {call.op.name}; a GPU would run other ops, or refuse"
            ) from None
        finally:
            # Plans that the kernel made for its parts must be made, and heard, again next time.
            for key, made in list(plans.items()):
                if any(x.device is _NOWHERE for x in made.call.operands + made.call.results):
                    plans.pop(key, None)
            del runtime._drivers[_NOWHERE]
    if not listener.programs:
        raise ValueError(
            f"minitensor has no CUDA code for this {call.op.name}: it is empty, a copy, a call to "
            "cuBLAS or cuDNN, or computed on the host"
        )
    return listener


def _moved(call: Call, ran_on_cuda: bool) -> Call:
    def moved(x: Spec, index: int) -> Spec:
        is_number = call.op.by_value(x, index == len(call.operands) - 1)
        stays = x.device is CPU and (ran_on_cuda or (is_number and index not in call.in_place))
        return x if stays else x.on(_NOWHERE)

    return call._replace(
        operands=tuple(moved(x, index) for index, x in enumerate(call.operands)),
        results=tuple(
            x if ran_on_cuda and x.device is CPU else x.on(_NOWHERE) for x in call.results
        ),
    )
