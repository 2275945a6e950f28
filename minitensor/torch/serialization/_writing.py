"""Writing PyTorch's archive: a pickle in PyTorch's names, and a record for each storage."""

from __future__ import annotations

import collections
import copyreg
import functools
import importlib
import io
import math
import pickle
import sys
import zipfile
from types import FunctionType
from typing import IO, Any, NamedTuple

import minitensor as mt
from minitensor import nn
from minitensor.checkpoint.storages import _STORAGE_CLASSES
from minitensor.core.devices import Device
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import NAMES
from minitensor.torch.nn._pickling import pytorch_state

_KINDS = {dtype: f"{kind}Storage" for kind, dtype in _STORAGE_CLASSES.items()}
_NAMESPACES = ("nn", "nn.functional", "nn.parallel", "optim", "optim.lr_scheduler", "utils.data")


class _Global(NamedTuple):
    """A name that is written as it is, with no check of what it stands for here."""

    module: str
    name: str

    def __call__(self) -> None:
        """Pickle wants the function of a reduction to be callable."""


_UNTYPED = _Global("torch.storage", "UntypedStorage")


class _Storage(NamedTuple):
    key: str
    kind: _Global
    length: int


@functools.cache
def _their_names() -> dict[object, _Global]:
    """The name in PyTorch of each of our public classes and functions."""
    names: dict[object, _Global] = {
        x: _Global("torch", k) for k, x in NAMES.items() if isinstance(x, type | FunctionType)
    }
    for space in _NAMESPACES:
        module = importlib.import_module(f"minitensor.torch.{space}")
        for name in sorted(module.__all__, reverse=True):
            if isinstance(x := getattr(module, name), type | FunctionType) and x is not Tensor:
                names[x] = _Global(f"torch.{space}", name)
    return names


class _Pickler(pickle._Pickler):
    """The pickler in C cannot be told what to call a class, so this is the one in Python."""

    write: Any

    def __init__(self, file: IO[bytes], protocol: int) -> None:
        super().__init__(file, protocol)
        self.records: dict[int, tuple[_Storage, Tensor]] = {}

    def save(self, obj: Any, save_persistent_id: bool = True) -> None:
        if isinstance(obj, mt.DType):
            obj = _Global("torch", obj.name)
        elif isinstance(obj, type | FunctionType) and str(obj.__module__).startswith("minitensor"):
            obj = _their_names().get(obj, obj)
        if type(obj) is _Global:
            self.write(pickle.GLOBAL + f"{obj.module}\n{obj.name}\n".encode())
        else:
            super().save(obj, save_persistent_id)  # type: ignore[misc]

    def persistent_id(self, obj: object) -> Any:
        return ("storage", obj.kind, obj.key, "cpu", obj.length) if type(obj) is _Storage else None

    def reducer_override(self, obj: Any) -> Any:
        hooks: Any = collections.OrderedDict()
        if isinstance(obj, nn.Parameter):
            rebuild = _Global("torch._utils", "_rebuild_parameter")
            return rebuild, (obj.detach(), obj.requires_grad, hooks)
        if isinstance(obj, Tensor):
            return self._tensor(obj, hooks)
        if isinstance(obj, NAMES["Size"]):
            return _Global("torch", "Size"), (tuple(obj),)
        if isinstance(obj, Device):
            return _Global("torch", "device"), (str(obj),)
        if isinstance(obj, nn.Module) and _pickles_plainly(type(obj)):
            return copyreg.__newobj__, (type(obj),), pytorch_state(obj)  # type: ignore[attr-defined]
        return NotImplemented

    def _tensor(self, x: Tensor, hooks: object) -> Any:
        """Tensors that are the same memory, as tied weights are, get one record."""
        plain = x.dtype.name in _KINDS
        if id(x._data) not in self.records:
            count = math.prod(x.shape) * (1 if plain else x.dtype.itemsize)
            kind = _Global("torch", _KINDS[x.dtype.name]) if plain else _UNTYPED
            self.records[id(x._data)] = _Storage(str(len(self.records)), kind, count), x
        shape = tuple(x.shape)
        strides = tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])
        arguments = self.records[id(x._data)][0], 0, shape, strides, x.requires_grad, hooks
        if plain:
            return _Global("torch._utils", "_rebuild_tensor_v2"), arguments
        return _Global("torch._utils", "_rebuild_tensor_v3"), (*arguments, x.dtype)


def _pickles_plainly(cls: Any) -> bool:
    ways = ("__reduce_ex__", "__reduce__", "__getstate__")
    return all(getattr(cls, way) is getattr(object, way) for way in ways)


def write(obj: object, file: IO[bytes], protocol: int) -> None:
    """Write the archive for an object to an open file."""
    pickler = _Pickler(pickled := io.BytesIO(), protocol)
    pickler.dump(obj)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("archive/data.pkl", pickled.getvalue())
        archive.writestr("archive/byteorder", sys.byteorder)
        for storage, x in pickler.records.values():
            values = x.detach().cpu().contiguous().numpy()
            archive.writestr(f"archive/data/{storage.key}", values.reshape(-1).view("u1").data)
        archive.writestr("archive/version", "3\n")
