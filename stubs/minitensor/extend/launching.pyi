# Made from the source by tools/make_stubs.py.
"""Running a user's kernel, and finding the line at which it has failed."""

from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple
from minitensor.core.op import Op
from minitensor.core.registry import Call, Run
from minitensor.core.spec import Array, Spec
from minitensor.extend.declarations import Declaration, Known, Size
from minitensor.machinery.cpu.entries import Launch
from minitensor.machinery.signatures import Dense

def clear(item: int, out: Annotated[Dense, "size"]) -> None: ...

class Written(NamedTuple):
    """A user's kernel for one device."""

    function: Callable[..., None]
    declared: Declaration
    device: str
    items: Size | None
    threads: int
    check_bounds: bool

    def build(self, call: Call) -> Run: ...
    def _raised(self, launch: Launch, arrays: list[Array], item: int) -> Exception | None:
        """What one item raises as plain Python."""

    def _on_gpu(self, call: Call, items: int, named: Known) -> Run: ...
    def _launch(self, items: int, named: Known) -> Launch: ...
    def _arguments(self, call: Call) -> tuple[int, Known]: ...
    def error_of(self, op: Op, operands: Sequence[Array]) -> Exception:
        """Machine code says only that it failed. Run the first item that does in Python."""

def _zeros(specs: Sequence[Spec]) -> list[Array]: ...
def located(error: Exception, kernel: Callable[..., None], where: str) -> Exception:
    """The error, with a note of the innermost line of the user's that it came through."""
