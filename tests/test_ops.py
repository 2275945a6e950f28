"""The op table, run: values for every dtype and layout, and gradients to second order."""

import importlib
import inspect
from pathlib import Path

import linalg_table  # noqa: F401
import nn_table  # noqa: F401
import numpy as np
import pytest
from op_checks import as_list, check_narrow_gradients, check_values, operands, small_cases
from op_rows import ROWS
from op_table import ELSEWHERE
from support import ALL, HALF, LAYOUTS

import minitensor as mt

SWEPT = [pytest.mark.slow, pytest.mark.sweep]

pytestmark = [
    pytest.mark.usefixtures("kernels"),
    pytest.mark.parametrize(
        "kernels", ["default", pytest.param("numba", marks=SWEPT)], indirect=True
    ),
]


def sweep():
    """Every op in every dtype. Each is a compile, so for each op all but one are slow."""
    for name, row in ROWS.items():
        quick = "float32" if "float32" in row.dtypes else row.dtypes[-1]
        for dtype in ALL:
            is_slow = dtype in row.dtypes and dtype != quick
            yield pytest.param(name, dtype, marks=SWEPT * is_slow)


@pytest.mark.parametrize(("name", "dtype"), list(sweep()))
def test_values(name, dtype):
    row = ROWS[name]
    if dtype in row.dtypes:
        check_values(row, dtype)
        return
    shapes, call = row.cases[0]
    with pytest.raises(mt.DTypeError, match=dtype):
        call(row.function, *map(mt.asarray, operands(row, shapes, dtype)))


def differentiable(quick, *slow):
    """The rows that have gradients, in some dtypes."""
    return [
        pytest.param(name, dtype, marks=SWEPT * (dtype != quick and quick in row.dtypes))
        for name, row in ROWS.items()
        for dtype in (quick, *slow)
        if row.differentiable and dtype in row.dtypes
    ]


@pytest.mark.parametrize(("name", "dtype"), differentiable("float64", "complex128"))
def test_gradients_to_second_order(name, dtype):
    checked = 0
    for function, arrays in small_cases(ROWS[name], dtype):
        inputs = [mt.asarray(LAYOUTS["spaced"](x)).requires_grad_() for x in arrays]
        if not np.isfinite(as_list(function(*inputs))[0].numpy()).all():
            continue  # the mean of nothing, for instance
        assert as_list(function(*inputs))[0].requires_grad
        assert mt.autograd.gradcheck(function, inputs, atol=1e-6, rtol=1e-5)
        assert mt.autograd.gradgradcheck(function, inputs, atol=1e-6, rtol=1e-5)
        checked += 1
    assert checked


@pytest.mark.parametrize(("name", "dtype"), differentiable("float32", *HALF))
def test_narrow_gradients_follow_double_ones(name, dtype):
    check_narrow_gradients(ROWS[name], dtype)


def test_every_public_function_is_tested():
    elsewhere = set()
    for file, names in ELSEWHERE.items():
        text = Path(__file__).with_name(file).read_text().replace("F.", "mt.nn.functional.")
        elsewhere.update(name for name in names.split() if f"mt.{name}" in text)
    in_table = {row.function for row in ROWS.values()}
    for prefix, module in [
        ("", mt),
        ("linalg.", mt.linalg),
        ("fft.", mt.fft),
        ("nn.functional.", mt.nn.functional),
    ]:
        for name in module.__all__:
            function = getattr(module, name)
            if inspect.isfunction(function):
                assert function in in_table or prefix + name in elsewhere, (
                    f"{prefix}{name} has no row"
                )


def test_every_row_is_in_the_benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    timed = {name.split()[0] for name in importlib.import_module("op_cases").calls()}
    assert not set(ROWS) - timed


def test_methods_are_the_functions():
    for name, row in ROWS.items():
        if inspect.isfunction(getattr(mt.Tensor, name, None)):
            shapes, call = row.cases[-1]
            dtype = "float32" if "float32" in row.dtypes else row.dtypes[-1]
            tensors = [mt.asarray(x) for x in operands(row, shapes, dtype)]
            by_method = call(getattr(mt.Tensor, name), *tensors)
            for a, b in zip(as_list(by_method), as_list(call(row.function, *tensors)), strict=True):
                np.testing.assert_array_equal(a, b, strict=True)
