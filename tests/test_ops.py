"""The op table, run: values for every dtype and layout, and gradients to second order."""

import inspect
import warnings
import zlib
from pathlib import Path

import numpy as np
import pytest
from op_table import ELSEWHERE, RESULTS, ROWS
from support import ALL, FLOATING, HALF, LAYOUTS, assert_close, numpy_dtype, sample, widened

import minitensor as mt

pytestmark = pytest.mark.usefixtures("kernels")


def operands(row, shapes, dtype):
    rng = np.random.default_rng(zlib.crc32(repr((row.name, shapes)).encode()))
    arrays = [sample(rng, shape, dtype, *row.domain) for shape in shapes]
    arrays[0] = np.asarray(row.prepare(arrays[0] if dtype == "bool" else widened(arrays[0])))
    return [array.astype(numpy_dtype(dtype)) for array in arrays]


def as_list(result):
    return list(result) if isinstance(result, tuple | list) else [result]


def check_values(row, dtype):
    kinds = as_list(row.result)
    for shapes, call in row.cases:
        arrays = operands(row, shapes, dtype)
        exact = RESULTS[kinds[0]](dtype) not in FLOATING and row.name != "linalg.matrix_rank"
        inputs = [
            widened(x) if exact or dtype in FLOATING else x.astype(np.float64) for x in arrays
        ]
        if not row.in_double:
            inputs = [x.astype(numpy_dtype(RESULTS["float"](dtype))) for x in arrays]
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            expected = as_list(call(row.reference, *inputs))
        for arrange in LAYOUTS.values():
            tensors = [mt.asarray(arrange(x)) for x in arrays]
            results = as_list(call(row.function, *tensors))
            assert len(results) == len(expected)
            for k, (actual, wanted) in enumerate(zip(results, expected, strict=True)):
                name = RESULTS[kinds[min(k, len(kinds) - 1)]](dtype)
                ulps = min(1.01, row.ulps) if name in HALF else row.ulps
                assert_close(
                    actual, wanted, name, ulps, min(row.scale, 1) if name in HALF else row.scale
                )
            for tensor, array in zip(tensors, arrays, strict=True):
                assert tensor.numpy().tobytes() == array.tobytes(), "an operand was changed"


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("name", ROWS)
def test_values(name, dtype):
    row = ROWS[name]
    if dtype in row.dtypes:
        check_values(row, dtype)
        return
    shapes, call = row.cases[0]
    with pytest.raises(mt.DTypeError, match=dtype):
        call(row.function, *map(mt.asarray, operands(row, shapes, dtype)))


def small_cases(row, dtype):
    for shapes, call in row.cases:
        if sum(np.prod(shape) for shape in shapes) <= 30:
            arrays = operands(row, shapes, dtype)
            yield lambda *xs, call=call: call(row.function, *xs), arrays


DIFFERENTIABLE = [
    (name, dtype) for name, row in ROWS.items() if row.differentiable for dtype in row.dtypes
]


@pytest.mark.parametrize(
    ("name", "dtype"), [x for x in DIFFERENTIABLE if x[1] in ("float64", "complex128")]
)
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


@pytest.mark.parametrize(
    ("name", "dtype"), [x for x in DIFFERENTIABLE if x[1] in (*HALF, "float32")]
)
def test_narrow_gradients_follow_double_ones(name, dtype):
    def gradients(function, arrays):
        inputs = [mt.tensor(x, requires_grad=True) for x in arrays]
        out = as_list(function(*inputs))[0]
        weights = mt.asarray(np.arange(out.size).reshape(out.shape) % 3 + 1.0, dtype=out.dtype)
        return mt.autograd.grad(out, inputs, weights, materialize_grads=True)

    for function, arrays in small_cases(ROWS[name], dtype):
        wide = gradients(function, [widened(x) for x in arrays])
        for actual, expected in zip(gradients(function, arrays), wide, strict=True):
            scale = np.abs(expected.numpy()).max(initial=3)
            assert_close(actual, expected.numpy(), dtype, 8 if dtype in HALF else 64, scale)


def test_every_public_function_is_tested():
    elsewhere = set()
    for file, names in ELSEWHERE.items():
        text = Path(__file__).with_name(file).read_text()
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


def test_methods_are_the_functions():
    for name, row in ROWS.items():
        if inspect.isfunction(getattr(mt.Tensor, name, None)):
            shapes, call = row.cases[-1]
            tensors = [mt.asarray(x) for x in operands(row, shapes, "float32")]
            by_method = call(getattr(mt.Tensor, name), *tensors)
            for a, b in zip(as_list(by_method), as_list(call(row.function, *tensors)), strict=True):
                np.testing.assert_array_equal(a, b, strict=True)
