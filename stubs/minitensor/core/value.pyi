# Made from the source by tools/make_stubs.py.
"""What a tensor holds, and the ways to read it out. Tensor adds the ops."""

from typing import Any
import numpy as np
from minitensor.core.devices import Device
from minitensor.core.dtypes import DType
from minitensor.core.graph import Node, Version
from minitensor.core.spec import Array, Spec
from minitensor.core.tensor import Tensor

class Value:
    """A strided window on some memory, with its place in the autograd graph."""

    __slots__ = (
        "__dict__",
        "__weakref__",
        "_base",
        "_base_node",
        "_data",
        "_frozen",
        "_grad",
        "_node",
        "_spec",
        "_tracked",
        "_version",
    )
    _data: Array
    _spec: Spec
    _version: Version | None
    _node: Node | None
    _base: Tensor | None
    _base_node: Node | None
    _frozen: Node
    _tracked: bool
    _grad: Tensor | None

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""

    @property
    def ndim(self) -> int:
        """The number of axes."""

    @property
    def size(self) -> int:
        """The number of elements."""

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis, as in NumPy.

        >>> mt.zeros(2, 3).T.strides
        (4, 12)
        """

    @property
    def dtype(self) -> DType:
        """The type of the elements."""

    @property
    def device(self) -> Device:
        """Where the elements lie."""

    def is_contiguous(self) -> bool:
        """Whether the elements lie in row-major order with no gaps."""

    def numpy(self) -> np.ndarray[tuple[int, ...], np.dtype[Any]]:
        """A NumPy array over the same memory; it is read-only if the tensor requires grad."""

    def _on_host(self) -> Array:
        """The values for reading: the tensor's own memory, or a copy from its device."""

    def _samples(self) -> Tensor:
        """Inside `vmap`: all the samples, with a leading axis for each level."""

    def _check_whole(self, name: str) -> None: ...
    def item(self) -> float | Any:
        """The one element, as a Python number."""

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""

    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __index__(self) -> int: ...
    def _real_item(self, target: str) -> float: ...
    def __len__(self) -> int: ...
    def __repr__(self) -> str: ...
    def _repr_html_(self) -> str: ...
    def __format__(self, format_spec: str) -> str: ...
    def __array__(
        self, dtype: Any = None, copy: bool | None = None
    ) -> np.ndarray[tuple[int, ...], np.dtype[Any]]: ...
    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any: ...
    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    @property
    def __cuda_array_interface__(self) -> dict[str, object]: ...

def _written(data: Array) -> str:
    """NumPy's text, but short even for very many axes, and with bfloat16 like other floats."""
