# Made from the source by tools/make_stubs.py.
"""The functions over lists of tensors that hand-written optimizers and moving averages use."""

from minitensor.torch.door.tables import Function

def _each(method: str) -> Function:
    """An argument is a list with an item for each tensor, or else is the same for all."""
