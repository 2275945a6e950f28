"""Comparing tensors in tests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import minitensor as mt
from minitensor.core import dtypes

__all__ = ["assert_close"]

# The relative and the absolute tolerance. Integers have none.
_TOLERANCES = {
    mt.float16: (1e-3, 1e-5),
    mt.bfloat16: (1.6e-2, 1e-5),
    mt.float32: (1.3e-6, 1e-5),
    mt.float64: (1e-7, 1e-7),
}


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
    if (rtol is None) != (atol is None):
        raise ValueError("assert_close: give both rtol and atol, or neither")
    checks = {"shape": True, "device": check_device, "dtype": check_dtype, "strides": check_stride}

    def fault(a: Any, b: Any) -> str | None:
        if isinstance(a, Mapping) and isinstance(b, Mapping):
            if a.keys() != b.keys():
                return f"the keys differ: {list(a)} and {list(b)}"
            return fault([a[key] for key in a], [b[key] for key in a])
        if isinstance(a, Sequence) and isinstance(b, Sequence) and not isinstance(a, str):
            if len(a) != len(b):
                return f"the lengths differ: {len(a)} and {len(b)}"
            return next(filter(None, map(fault, a, b)), None)
        if a is None or b is None:
            return None if a is b else "only one of the two is None"
        if not allow_subclasses and type(a) is not type(b):
            return f"the types differ: {type(a).__name__} and {type(b).__name__}"
        a, b = (mt.asarray(x, dtype=mt.float64 if type(x) is float else None) for x in (a, b))
        for name, is_checked in checks.items():
            if is_checked and getattr(a, name) != getattr(b, name):
                return f"the {name} differs: {getattr(a, name)} and {getattr(b, name)}"
        usual = max(_TOLERANCES.get(dtypes.real_dtype(x.dtype), (0, 0)) for x in (a, b))
        relative, absolute = usual if rtol is None or atol is None else (rtol, atol)
        far = ~mt.isclose(a.cpu(), b.cpu(), relative, absolute, equal_nan)
        if not far.any():
            return None
        gap = (a.cpu()[far].to(mt.complex128) - b.cpu()[far]).abs().max().item()
        return f"{far.sum().item()} of {a.numel()} elements are not close, by up to {gap}"

    if (found := fault(actual, expected)) is not None:
        raise AssertionError(msg(found) if callable(msg) else msg or f"assert_close: {found}")
