# Made from the source by tools/make_stubs.py.
"""The code behind a plan: its Python source, and the assembly or PTX that was made of it."""

from collections.abc import Callable
from minitensor.core.devices import DeviceLike
from minitensor.core.plan import Plan
from minitensor.core.registry import Call, Run
from minitensor.machinery.cuda.driver import Driver
from minitensor.machinery.cuda.entries import Program, Start
from minitensor.machinery.unpacking import Entry

class _Listener(Driver):
    """A GPU that runs nothing, and notes the programs that a kernel asks for."""

    capability: tuple[int, int] = ...
    programs: dict[Program, None]
    build: Callable[[Call], Run]

    def __init__(self, like: Driver | None) -> None: ...
    def load(self, program: Program) -> Start: ...

def source_of(plan: Plan, device: DeviceLike | None) -> str:
    """The Python of a kernel, with its module's explanation and every helper that it reaches."""

def assembly_of(plan: Plan, device: DeviceLike | None) -> str:
    """The kernel's machine code as text: assembly for the CPU, and PTX for CUDA."""

def _on_cuda(plan: Plan, device: DeviceLike | None) -> bool: ...
def _natives(plan: Plan) -> list[Entry]: ...
def _programs(plan: Plan) -> _Listener:
    """Build the kernel again, for a GPU that only listens."""

def _moved(call: Call, ran_on_cuda: bool) -> Call: ...
