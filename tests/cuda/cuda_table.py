"""The rows of the op table that run on CUDA, in the dtypes that take different paths."""

import dataclasses

import linalg_table  # noqa: F401
import nn_table  # noqa: F401
import pytest
from op_rows import RESULTS, ROWS

from minitensor.core.op import Op

# These run in every layout, and stand for the loops that all ops of their family share.
FAMILIES = [
    "subtract",
    "where",
    "sum",
    "argmax",
    "cumulative_sum",
    "take",
    "scatter_add",
    "matmul",
    "softmax",
    "concat",
]
IN_DOUBLE = [
    "exp",
    "log",
    "tanh",
    "erf",
    "sigmoid",
    "sin",
    "pow",
    "remainder",
    "floor_divide",
    "round",
    "ldexp",
    "nextafter",
    "mean",
    "std",
    "log_softmax",
    "nn.functional.cross_entropy",
]
NARROW = ["exp", "less", "nextafter", "max", "nn.functional.linear"]
IN_UNSIGNED = ["floor_divide", "remainder", "pow", "bitwise_right_shift", "max"]


def names_of(family):
    return {family.name}.union(*map(names_of, family.__subclasses__()))


# The rows that are ops of their own. Any other is made of these, and runs in float32 alone.
PRIMITIVES = {name for name in ROWS if name.rpartition(".")[2] in names_of(Op)} | set(FAMILIES)


def dtypes_of(name):
    row = ROWS[name]
    kind = row.result if isinstance(row.result, str) else row.result[0]
    chosen = ["float32"]
    if (name in PRIMITIVES and "." not in name) or name == "linalg.vector_norm":
        chosen += ["complex64"]
        chosen += ["int16"] if RESULTS[kind]("int16") != "float32" else []
    chosen += ["float64"] * (name in FAMILIES + IN_DOUBLE) + ["uint64"] * (name in IN_UNSIGNED)
    chosen += ["float16", "bfloat16", "bool"] * (name in FAMILIES + NARROW)
    chosen += ["complex128"] * (name in ("subtract", "sum", "take", "scatter_add", "matmul"))
    return [dtype for dtype in chosen if dtype in row.dtypes] or [row.dtypes[-1]]


def on_cuda(name, dtype):
    """The row and its layouts. Each way of broadcasting is a kernel, so most rows skip those."""
    row = ROWS[name]
    if name in FAMILIES and dtype in ("float32", "int16"):
        return row, ["contiguous", "transposed", "spaced"]
    if [shapes for shapes, _ in row.cases[:3]] == [shapes for shapes, _ in ROWS["add"].cases[:3]]:
        row = dataclasses.replace(row, cases=[c for c in row.cases if len(set(c[0])) == 1])
    return row, ["contiguous"]


CASES = [(name, dtype) for name in ROWS for dtype in dtypes_of(name)]


def swept(but):
    """The cases as a sweep, of which those that `but` chooses always run."""
    return [pytest.param(*case, marks=[] if but(*case) else pytest.mark.sweep) for case in CASES]
