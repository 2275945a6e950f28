"""What a tensor holds, and the ways to read it out. Tensor adds the ops."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, cast

import numpy as np

import minitensor as mt
from minitensor.core import dlpack, dtypes, numpy_protocols
from minitensor.core.batches import levels_of
from minitensor.core.devices import CPU, Device
from minitensor.core.dtypes import DType, Kind
from minitensor.core.errors import BatchError, DeviceError, DTypeError, ShapeError
from minitensor.core.graph import Node, Version, node_of
from minitensor.core.spec import Array, Spec
from minitensor.core.watching import opaque

if TYPE_CHECKING:
    from minitensor.core.tensor import Tensor


class Value:
    """A strided window on some memory, with its place in the autograd graph."""

    __slots__ = (
        "__dict__",  # for users' own attributes; it is made when the first is set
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
    _node: Node | None  # read it through graph.node_of
    _base: Tensor | None  # for a view, the tensor whose history it follows
    _base_node: Node | None  # the base's node when ours was made
    _frozen: Node  # a leaf's node; set once requires_grad has been
    _tracked: bool  # whether there is a node or a base: the one test that dispatch makes
    _grad: Tensor | None

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._spec.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._spec.ndim

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._spec.size

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis, as in NumPy.

        >>> mt.zeros(2, 3).T.strides
        (4, 12)
        """
        return self._spec.strides

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._spec.dtype

    @property
    def device(self) -> Device:
        """Where the elements lie."""
        return self._spec.device

    def is_contiguous(self) -> bool:
        """Whether the elements lie in row-major order with no gaps."""
        return self._spec.contiguous

    def numpy(self) -> np.ndarray[tuple[int, ...], np.dtype[Any]]:
        """A NumPy array over the same memory; it is read-only if the tensor requires grad."""
        if self._spec.device is not CPU:
            raise DeviceError(f"numpy: the tensor is on {self.device}; copy it with cpu() first")
        self._check_whole("numpy")
        opaque("NumPy's access to a tensor")
        array = self._data.view()
        if self._tracked and node_of(self):
            array.flags.writeable = False
        return array

    def _on_host(self) -> Array:
        """The values for reading: the tensor's own memory, or a copy from its device."""
        opaque("reading a tensor's value, for item(), a branch or a shape,")
        if self._spec.batch:
            samples = self._samples()._on_host()
            samples = samples.reshape(
                math.prod(samples.shape[: len(self._spec.batch)]), *self.shape
            )
            if len({sample.tobytes() for sample in samples}) != 1:
                raise BatchError(
                    "vmap: the samples differ, so there is no one value for item(), a branch or a "
                    "shape; choose with mt.where, mask with a product, or use a Python loop"
                )
            return samples[0, ...]
        return self._data if self._spec.device is CPU else cast("Tensor", self).detach().cpu()._data

    def _samples(self) -> Tensor:
        """Inside `vmap`: all the samples, with a leading axis for each level."""
        x = cast("Tensor", self).detach()
        for level in reversed(levels_of(x)):
            x = level.stack(x)
        return x

    def _check_whole(self, name: str) -> None:
        if self._spec.batch:
            raise BatchError(
                f"{name}: the tensor stands for all the samples of a vmap, so no other library can "
                "use it; return it from the function, or put that code in an autograd.Function"
            )

    def item(self) -> float | Any:
        """The one element, as a Python number."""
        if self._spec.size != 1:
            raise ShapeError(
                f"only a tensor of one element converts to a Python value, not shape {self.shape}; "
                "reduce it first, for instance with sum(), any() or all()"
            )
        return self._on_host().item()

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return self._on_host().tolist()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._real_item("int"))

    def __float__(self) -> float:
        return float(self._real_item("float"))

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.dtype not in dtypes.INTEGER or self.ndim:
            raise DTypeError(f"only a 0-d integer tensor serves as an integer, not {self._spec}")
        return int(self.item())

    def _real_item(self, target: str) -> float:
        if self.dtype._kind == Kind.COMPLEX:
            raise DTypeError(f"{self.dtype} does not convert to {target}; take real() or abs()")
        return self.item()

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("a 0-d tensor has no length and cannot be iterated; use item()")
        return self._spec.shape[0]

    def __repr__(self) -> str:
        if self._spec.batch:
            return f"samples of shape {self.shape}, from {self._samples()!r}"
        values = _written(self._on_host()) if self.size else "[]"
        marked = ", requires_grad=True" if node_of(self) else ""
        marked = marked if self.device is CPU else f", device={self.device}{marked}"
        return f"tensor({values}, shape={self.shape}, dtype={self.dtype}{marked})"

    def _repr_html_(self) -> str:
        return mt.debug.html_of(self._samples() if self._spec.batch else cast("Tensor", self))

    def __format__(self, format_spec: str) -> str:
        if self._spec.batch:
            return repr(self)
        if self.ndim == 0 or (format_spec and self.size == 1):
            return format(self.item(), format_spec)
        if not format_spec:
            return repr(self)
        formatter: Any = {"all": lambda value: format(value.item(), format_spec)}
        return np.array2string(self._on_host(), separator=", ", formatter=formatter)

    def __array__(
        self, dtype: Any = None, copy: bool | None = None
    ) -> np.ndarray[tuple[int, ...], np.dtype[Any]]:
        numpy_protocols.check_unrecorded("converting to a NumPy array", self)
        return np.array(self.numpy(), dtype, copy=copy)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return numpy_protocols.call_function(function, args, kwargs)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return numpy_protocols.call_ufunc(ufunc, method, inputs, kwargs)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0) if self.device.index is None else (dlpack.CUDA, self.device.index)

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        if self.device is CPU:
            raise AttributeError("a tensor on the CPU has no __cuda_array_interface__")
        self._check_whole("__cuda_array_interface__")
        numpy_protocols.check_unrecorded("__cuda_array_interface__", self)
        opaque("another library's access to a tensor")
        array: Any = self._data
        return {
            "shape": self.shape,
            "strides": None if self._spec.contiguous else self._spec.strides,
            "typestr": self.dtype._numpy.str,
            "data": (array.address if self.size else 0, not array.writeable or bool(node_of(self))),
            "stream": dlpack.stream_of(self.device),
            "version": 3,
        }


def _written(data: Array) -> str:
    """NumPy's text, but short even for very many axes, and with bfloat16 like other floats."""
    options = np.get_printoptions()
    edge, cuts = options["edgeitems"], data.size > options["threshold"]
    if cuts:
        if math.prod([min(n, 2 * edge) for n in data.shape]) > max(options["threshold"], 10_000):
            return "..."
        kept = [np.r_[: edge + 1, n - edge : n] if n > 2 * edge else range(n) for n in data.shape]
        data = data[np.ix_(*kept)]
    data = data.astype(np.float32) if data.dtype.kind == "V" else data
    return np.array2string(data, separator=", ", prefix="tensor(", threshold=0 if cuts else None)
