# Made from the source by tools/make_stubs.py.
"""The operators, in which a 0-d tensor does not widen the other operand."""

from minitensor.torch.door.tables import Function

def _operator(name: str, function: Function) -> Function:
    """It tests for the engine itself, and only where the result may differ, which is quicker."""

def _reflected(name: str, function: Function) -> Function:
    """It gives way to a list's own operator, as in `[0] * length` and `found += labels`."""
