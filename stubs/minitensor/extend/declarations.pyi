# Made from the source by tools/make_stubs.py.
"""Reading a user's kernel: what its signature says of its op's operands, results and numbers."""

import enum
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, TypeAlias
from minitensor.core.dtypes import DType
from minitensor.core.shapes import Shape
from minitensor.core.spec import Array, Spec
from minitensor.machinery.signatures import Memory, Parameter

class _Role(enum.Enum):
    INPUT = enum.auto()
    OUTPUT = enum.auto()

Input: TypeAlias = Annotated[Array, Memory.DENSE, _Role.INPUT]
'An operand, which the kernel cannot write. `Annotated[Input, "m", "k"]` names its axes.'
Output: TypeAlias = Annotated[Array, Memory.DENSE, _Role.OUTPUT]
"A result. It starts as zeros."
Scratch: TypeAlias = Annotated[Array, Memory.SCRATCH]
"Memory of a CPU thread's own. It starts as zeros for each item."
Shared: TypeAlias = Annotated[Array, Memory.SHARED]
"Memory that a GPU block's threads share. It must be written before it is read."
Size: TypeAlias = int | str | Callable[..., int]
Known: TypeAlias = dict[str, Any]

class Declaration:
    """A kernel's parameters, by what they are for."""

    name: str
    inputs: list[Parameter]
    outputs: list[Parameter]
    numbers: list[Parameter]
    signature: inspect.Signature
    _sizes: Mapping[str, Size]

    def __init__(
        self, kernel: Callable[..., None], device: str, sizes: Mapping[str, Size]
    ) -> None: ...
    def _parameters(self, kernel: Callable[..., None], device: str) -> list[Parameter]: ...
    def _check_names(self, parameters: list[Parameter], known: set[str]) -> None: ...
    def given_numbers(self, arguments: Mapping[str, Any]) -> Known:
        """The caller's numbers, as the types that they are declared to be."""

    def lengths(self, operands: Sequence[Spec], numbers: Known) -> Known:
        """Every axis and number, by its name."""

def _check_body(kernel: Callable[..., None], outputs: set[str]) -> None:
    """Refuse what Python allows, but would lose a result or go unchecked."""

def _paired(p: Parameter, shape: Shape) -> list[tuple[int | str, Any]]:
    """Each axis with its length; a starred one with all of its lengths."""

def shape_of(p: Parameter, known: Known) -> Shape: ...
def dtype_of(p: Parameter, promoted: DType) -> DType: ...
def evaluated(what: str, size: Size, known: Known) -> int: ...
