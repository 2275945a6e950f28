# Made from the source by tools/make_stubs.py.
"""The exceptions. Each also derives from the built-in one that a caller would think to catch."""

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

def type_name(cls: type) -> str:
    """A type's name for a message: "list", but "torch.Tensor"."""

class CompileError(MinitensorError, RuntimeError):
    """A function given to `compile` with `strict=True` does something that cannot be replayed."""
