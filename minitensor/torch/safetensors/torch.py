"""`safetensors.torch`."""

from __future__ import annotations

import io
import os
from typing import Any

import safetensors

import minitensor as mt
from minitensor.checkpoint.writing import replacing, tensor_specs
from minitensor.core.tensor import Tensor
from minitensor.torch.door.arguments import device_of
from minitensor.torch.serialization import as_file

__all__ = ["load", "load_file", "load_model", "save", "save_file", "save_model"]


def save(tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    """The bytes of a safetensors file."""
    arrays = {name: x.detach().cpu().contiguous().numpy() for name, x in tensors.items()}
    return bytes(safetensors.serialize(tensor_specs(arrays), metadata))


def save_file(
    tensors: dict[str, Tensor], filename: Any, metadata: dict[str, str] | None = None
) -> None:
    """Write a safetensors file."""
    with replacing(os.fsdecode(filename)) as draft, open(draft, "wb") as file:
        file.write(save(tensors, metadata))


def load_file(filename: Any, device: Any = "cpu") -> Any:
    """The tensors in a safetensors file."""
    return mt.load(filename, device=device_of(device))


def load(data: bytes) -> Any:
    """The tensors in the bytes of a safetensors file."""
    with as_file(io.BytesIO(data)) as path:
        return load_file(path)


def save_model(
    model: Any, filename: Any, metadata: Any = None, force_contiguous: bool = True
) -> None:
    """Write a model's state, with one name for a tied weight."""
    names = {id(x): name for name, x in sorted(model.state_dict(keep_vars=True).items())[::-1]}
    state = model.state_dict()
    save_file({name: state[name] for name in names.values()}, filename, metadata)


def load_model(model: Any, filename: Any, strict: bool = True, device: Any = "cpu") -> Any:
    """Load what `save_model` wrote. Returns the missing and the unexpected keys."""
    return model.load_state_dict(load_file(filename, device), strict)
