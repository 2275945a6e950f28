"""Unpickling one of PyTorch's archives, for a program that has vouched for it."""

from __future__ import annotations

import collections
import io
import os
import pickle
import zipfile
from typing import Any

import minitensor as mt
from minitensor import nn
from minitensor.checkpoint import storages
from minitensor.checkpoint.pytorch import _Archive
from minitensor.core.devices import Device
from minitensor.core.dispatch import view
from minitensor.core.tensor import Tensor
from minitensor.torch.door.tables import NAMES

_HARMLESS = {"__builtin__.set", "__builtin__.complex", "_codecs.encode", "collections.Counter"}


def restored(x: Tensor, requires_grad: bool, is_parameter: bool) -> Tensor:
    """A loaded tensor as what it was when it was saved."""
    requires_grad = requires_grad and mt.isdtype(x.dtype, ("real floating", "complex floating"))
    return nn.Parameter(x, requires_grad) if is_parameter else x.requires_grad_(requires_grad)


class _Unpickler(pickle.Unpickler):
    def __init__(self, archive: _Archive, device: Device, trusted: list[Any] | None) -> None:
        super().__init__(io.BytesIO(archive._record("data.pkl").tobytes()), encoding="utf-8")
        self._archive, self._device, self._trusted = archive, device, trusted
        self._vectors: dict[str, Tensor] = {}
        self._own = {
            "collections.OrderedDict": collections.OrderedDict,
            "torch.Size": NAMES["Size"],
            "torch.device": NAMES["device"],
            "torch._tensor._rebuild_from_type_v2": lambda make, kind, given, state: make(*given),
            "torch._utils._rebuild_tensor_v2": self._tensor,
            "torch._utils._rebuild_tensor_v3": lambda *given: self._tensor(
                *given[:6], dtype=given[6]
            ),
            **dict.fromkeys(
                ("torch._utils._rebuild_parameter", "torch._utils._rebuild_parameter_with_state"),
                lambda x, requires_grad, *rest: restored(x, requires_grad, True),
            ),
        }

    def find_class(self, module: str, name: str, /) -> Any:
        full_name = f"{module}.{name}"
        if full_name in self._own:
            return self._own[full_name]
        if name.endswith("Storage") and full_name in storages._NAMES:
            return storages._NAMES[full_name]
        if module == "torch" and isinstance(NAMES.get(name), mt.DType):
            return NAMES[name]
        if self._trusted is None or full_name in _HARMLESS:
            return super().find_class(module, name)
        for x in self._trusted:
            allowed, known_as = (
                x if isinstance(x, tuple) else (x, f"{x.__module__}.{x.__qualname__}")
            )
            if known_as == full_name or (module.startswith("torch") and allowed.__name__ == name):
                return allowed
        raise pickle.UnpicklingError(
            f"torch.load: the file needs {full_name}, which minitensor runs only if it is in "
            "torch.serialization.safe_globals, or with weights_only=False"
        )

    def persistent_load(self, reference: Any, /) -> Any:
        _, element, key, _, count = reference
        return storages._Storage(str(key), element, 0, count * element.size)

    def _tensor(self, storage: Any, *given: Any, dtype: Any = None) -> Tensor:
        element = storage.element if dtype is None else storages._Element(dtype.name)
        found = storages._tensor((storage, *map(_plain, given[:4])), element, *given[5:])
        if storage.key not in self._vectors:
            record = self._archive._record(f"data/{storage.key}", storage.stop)
            self._vectors[storage.key] = storages._vector(record, element, False).to(self._device)
        vector = storages._signed(self._vectors[storage.key], *found.signs)
        if 0 in found.window.shape:
            return mt.empty(found.window.shape, dtype=vector.dtype, device=self._device)
        return restored(view(found.window, vector).detach(), found.requires_grad, False)


def _plain(x: object) -> object:
    return tuple(x) if isinstance(x, tuple) else x


def read(path: str, device: Device, trusted: list[Any] | None) -> Any:
    """The object in an archive. It may call what is `trusted`, or with None anything."""
    with zipfile.ZipFile(path) as archive:
        return _Unpickler(_Archive(archive, os.path.getsize(path)), device, trusted).load()
