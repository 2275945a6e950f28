"""The exceptions. Each also derives from the built-in one that a caller would think to catch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from minitensor.core.spec import Spec


class MinitensorError(Exception):
    """The base of minitensor's own errors."""


class ShapeError(MinitensorError, ValueError):
    """A shape or an axis does not suit the op."""


class DTypeError(MinitensorError, TypeError):
    """A dtype does not suit the op, or two dtypes have no common one."""


class DeviceError(MinitensorError, RuntimeError):
    """A device is unknown or unavailable, or the operands are on different devices."""


class AutogradError(MinitensorError, RuntimeError):
    """A gradient cannot be computed, or would be wrong."""


class BatchError(MinitensorError, RuntimeError):
    """A function under `vmap` does something that cannot be done for all the samples at once."""


class CheckpointError(MinitensorError, ValueError):
    """Saved state is damaged, or does not fit the object that it is loaded into."""


class LinAlgError(MinitensorError, ValueError):
    """A matrix is singular or not positive definite, or a decomposition did not converge."""


class OutOfMemoryError(DeviceError, MemoryError):
    """A GPU has no room for a tensor. Nothing has changed, and smaller work can go on."""


class CompileError(MinitensorError, RuntimeError):
    """A function given to `compile` with `strict=True` does something that cannot be replayed."""


def type_name(cls: type) -> str:
    """A type's name for a message: "list" and "Tensor", but "torch.Tensor"."""
    is_known = cls.__module__.partition(".")[0] in ("builtins", "minitensor")
    return cls.__name__ if is_known else f"{cls.__module__}.{cls.__name__}"


def not_a_tensor(cls: type) -> str:
    """What came in place of a tensor, and the likeliest cure, to follow the word "got"."""
    if cls is type(None):
        return (
            "None; a function such as forward may lack its `return`, or this is a `grad` that "
            "backward has not filled in"
        )
    if issubclass(cls, tuple):
        cure = "unpack several results, as in `output, _ = ...`, or convert numbers with mt.tensor"
    elif issubclass(cls, list):
        cure = "convert it with mt.tensor, or if it holds tensors, keep their history with mt.stack"
    elif issubclass(cls, type):
        return "a class; make an instance of it, and pass what that gives"
    elif issubclass(cls, str | bytes):
        cure = "turn text into numbers first, such as a class's index for its name"
    elif issubclass(cls, dict):
        cure = "pass one of its values"
    elif "__call__" in dir(cls):
        cure = "call it, and pass its result"
    elif hasattr(cls, "__dlpack__") and hasattr(cls, "detach"):
        cure = "convert it with mt.tensor(x.detach())"
    elif issubclass(cls, Iterator):
        cure = "loop over it, or join what it gives with mt.stack(list(...))"
    elif issubclass(cls, Iterable) and not (issubclass(cls, Sequence) or hasattr(cls, "__array__")):
        cure = "loop over it, and pass one item or batch at a time"
    else:
        cure = "convert it with mt.tensor"
    return f"{type_name(cls)}; {cure}"


def check_function(name: str, f: object) -> None:
    """Refuse a function's result in place of the function, as in `mt.grad(loss, w)`."""
    if not callable(f):
        raise TypeError(
            f"{name}: expected a function, got {type_name(type(f))}; pass the function itself, "
            "such as `lambda x: (x * x).sum()`, and not its result"
        )


def to_one_real_number(spec: Spec) -> str:
    """How to make a loss of a tensor that is not one."""
    steps = ["reduce it with sum() or mean()"] * (spec.size != 1)
    if spec.dtype.name.startswith("complex"):
        steps.insert(0, "take its abs() or its .real")
    return ", and then ".join(steps) or "compute it in a floating dtype"


def not_a_matrix(name: str, shape: tuple[int, ...]) -> ShapeError:
    """The error for a transpose of too few axes, or of too many."""
    if len(shape) > 2:
        cure = "write x.mT to swap the last two axes, or use x.permute"
    else:
        cure = "write x.reshape(-1, 1) for a column, or x.reshape(1, -1) for a row"
        cure += "; x @ y takes vectors as they are" * len(shape)
    return ShapeError(f"{name}: shape {shape} is not a matrix; {cure}")
