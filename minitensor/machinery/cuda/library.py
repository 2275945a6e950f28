"""What cuBLAS and cuDNN share: a C interface, and a handle that queues work on a stream."""

from __future__ import annotations

import ctypes
from ctypes import byref, c_int, c_void_p
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from minitensor.core.errors import DeviceError, OutOfMemoryError
from minitensor.core.loading import lock

if TYPE_CHECKING:
    from minitensor.machinery.cuda.gpu import Gpu

Prototypes: TypeAlias = dict[str, tuple[Any, ...]]  # each function's arguments

_ENOUGH = 1 << 30  # free bytes, with which a failure must have another cause


def declared(library: Any, prototypes: Prototypes) -> dict[str, Any]:
    """Some functions of one of NVIDIA's libraries. Each returns a status."""
    functions = {name: getattr(library, name) for name in prototypes}
    for name, function in functions.items():
        function.argtypes, function.restype = prototypes[name], c_int
    return functions


def find(name: str) -> Any:
    """One of the toolkit's libraries, or None if it is not installed."""
    from cuda import pathfinder

    try:
        return ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib(name).abs_path)
    except pathfinder.DynamicLibUnknownError:
        raise DeviceError("cuda-pathfinder is too old to find it; upgrade that") from None
    except pathfinder.DynamicLibNotFoundError:
        return None
    except (OSError, RuntimeError) as error:
        raise DeviceError(str(error)) from None


def check(name: str, status: int) -> None:
    if status:
        raise DeviceError(f"{name} failed with status {status}")


class Library:
    """A handle for one GPU."""

    name: ClassVar[str]
    prototypes: ClassVar[Prototypes]
    creator: ClassVar[str]  # the function that makes a handle
    # The statuses that may mean that. A library loads each kernel at its first use, and if there is
    # no room then, it often says only that something failed.
    short_of_memory: ClassVar[tuple[int, ...]]

    def __init__(self, gpu: Gpu, library: Any) -> None:
        self.gpu, self.handle = gpu, c_void_p()
        self.functions, self._stream = declared(library, self.prototypes), 0
        self.call(self.creator, byref(self.handle))

    def use(self, stream: int) -> None:
        """Have the handle's work go to a stream."""
        raise NotImplementedError

    def status_of(self, name: str, *arguments: Any) -> int:
        """If memory is short, the idle blocks are freed for a second attempt."""
        status = self.gpu.attempt(self.functions[name], arguments)
        if self._lacks_room(status):
            self.gpu.pool.make_room()
            status = self.gpu.attempt(self.functions[name], arguments)
        if self._lacks_room(status):
            raise OutOfMemoryError(f"the GPU has no room for {self.name}; delete some tensors")
        return status

    def _lacks_room(self, status: int) -> bool:
        return status in self.short_of_memory and self.gpu.memory_info()[0] < _ENOUGH

    def call(self, name: str, *arguments: Any) -> None:
        check(name, self.status_of(name, *arguments))

    def queue(self, name: str, *arguments: Any) -> int:
        """The status of a function that takes the handle, and starts work after all before it."""
        with lock:
            if (stream := self.gpu.next_stream()) != self._stream:
                self.use(stream)
                self._stream = stream
            return self.status_of(name, self.handle, *arguments)
