# Made from the source by tools/make_stubs.py.
"""Comparing tensors in tests."""

from typing import Any

__all__ = ["assert_close"]

def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: Any = None,
) -> None:
    """Raise AssertionError unless two tensors or numbers, or containers of them, are close."""
