"""The kinds of bad value that a kernel can report, and the error that each becomes on the host."""

from __future__ import annotations

import numpy as np

from minitensor.core.dtypes import DType
from minitensor.core.loading import lock
from minitensor.machinery.cuda import intrinsics as record

_FAULTS = {
    0: "a formula or a kernel raised an exception, or indexed outside an array",
    record.BAD_INDEX: "index {} is out of range for an axis of length {}",
    record.BAD_UNSIGNED_INDEX: "index {} is out of range for an axis of length {}",
    record.BAD_TARGET: "cross_entropy: label {} is out of range for {} classes",
    record.BAD_LABEL: "label {} is out of range for {} classes",
    record.BAD_ID: "embedding: id {} is out of range for {} embeddings",
}
_RULES: dict[tuple[str, type[Exception], DType], int] = {}  # and the kind of fault that each is


def kind_of_fault(rule: str, error: type[Exception], dtype: DType) -> int:
    """What a kernel reports, with the bits of a value of some dtype, when that breaks a rule."""
    with lock:
        return _RULES.setdefault((rule, error, dtype), len(_FAULTS) + len(_RULES))


def error_of(kind: int, value: int, limit: int) -> Exception:
    where = "in an earlier op on the GPU"
    if kind not in _FAULTS:
        rule, error, dtype = list(_RULES)[kind - len(_FAULTS)]
        return error(f"{rule}, got {np.array([value, limit]).view(dtype._numpy)[0]!s}, {where}")
    value = value % 2**64 if kind == record.BAD_UNSIGNED_INDEX else value
    error = IndexError if kind else ArithmeticError
    return error(f"{_FAULTS[kind].format(value, limit)}, {where}")
