# Made from the source by tools/make_stubs.py.
"""A stable argsort from NumPy's unstable sort of integers, which is vectorised and far faster.

Each value becomes an integer key in the high bits of a word, with its position in the low ones.
"""

from minitensor.core.spec import Array

WORTH_PACKING: int = ...

def stable_order(x: Array, descending: bool) -> Array:
    """The indices that sort the last axis. NaN is the largest value, and the zeros are equal."""

def _keys(x: Array) -> Array:
    """Integers in the order of the values."""

def _order_of_keys(keys: Array) -> Array: ...
