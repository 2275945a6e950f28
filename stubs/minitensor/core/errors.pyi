# Made from the source by tools/make_stubs.py.
"""The exceptions. Each also derives from the built-in one that a caller would think to catch."""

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

def not_a_tensor(cls: type) -> str:
    """What came in place of a tensor, and the likeliest cure, to follow the word "got"."""

def check_function(name: str, f: object) -> None:
    """Refuse a function's result in place of the function, as in `mt.grad(loss, w)`."""

def to_one_real_number(spec: Spec) -> str:
    """How to make a loss of a tensor that is not one."""

def not_a_matrix(name: str, shape: tuple[int, ...]) -> ShapeError:
    """The error for a transpose of too few axes, or of too many."""
