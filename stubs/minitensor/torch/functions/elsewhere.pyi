# Made from the source by tools/make_stubs.py.
"""The names of `torch` that belong to a namespace below it, which loads at their first call."""

from minitensor.torch.door.tables import Function

def _from(home: str, name: str) -> Function: ...
