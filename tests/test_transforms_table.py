"""Every row of the op tables: `vmap` against a loop, and `jvp` against finite differences."""

import itertools

import linalg_table  # noqa: F401
import nn_table  # noqa: F401
import numpy as np
import op_table  # noqa: F401
import pytest
from op_checks import as_list, small_cases
from op_rows import ROWS

import minitensor as mt

SAMPLES = 3


def dtype_for(row):
    return next(x for x in ("float64", "complex128", "int64", *row.dtypes) if x in row.dtypes)


def results(function):
    return lambda *xs: [mt.asarray(x) for x in as_list(function(*xs))]


def floating(tensors):
    return [x for x in tensors if x.dtype in (mt.float64, mt.complex128)]


def batch_like(row, array, position):
    """Samples near an operand's values, or for integers in another order, so that all are valid."""
    rng = np.random.default_rng(position)
    if array.dtype.kind not in "fc":
        found = [rng.permutation(array.ravel()).reshape(array.shape) for _ in range(SAMPLES)]
    else:
        middle = sum(row.domain) / 2
        found = [
            array + (middle - array) * rng.uniform(0, 0.3, array.shape) for _ in range(SAMPLES)
        ]
    return np.stack([row.prepare(x) if position == 0 else x for x in found]).astype(array.dtype)


def looped(function, operands, axes):
    each = [
        function(*[x if axis is None else x[i] for x, axis in zip(operands, axes, strict=True)])
        for i in range(SAMPLES)
    ]
    return list(zip(*each, strict=True))


def weighed(tensors):
    """One real number that tells every value apart, whatever the sign of an eigenvector."""
    return sum(
        (abs(x) ** 2 * (mt.arange(x.size).reshape(x.shape) % 5 + 1)).sum()
        for x in floating(tensors)
    )


def assert_same(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(got.numpy(), wanted.numpy(), 1e-9, 1e-11, strict=True)


def mapped_cases(row):
    """Each small case, with all its operands mapped and with each one alone."""
    for function, arrays in small_cases(row, dtype_for(row)):
        count = len(arrays)
        for chosen in {tuple(range(count)), *itertools.combinations(range(count), 1)}:
            axes = tuple(0 if i in chosen else None for i in range(count))
            given = [batch_like(row, x, i) if i in chosen else x for i, x in enumerate(arrays)]
            yield results(function), [mt.tensor(x) for x in given], axes


@pytest.mark.parametrize("name", ROWS)
def test_vmap_equals_a_loop(name):
    checked = 0
    for function, operands, axes in mapped_cases(ROWS[name]):
        expected = looped(function, operands, axes)
        if any(len({x.shape for x in column}) > 1 for column in expected):
            with pytest.raises(
                mt.BatchError, match="samples differ"
            ):  # as no loop could stack them
                mt.vmap(function, axes)(*operands)
        else:
            assert_same(mt.vmap(function, axes)(*operands), map(mt.stack, expected))
        checked += 1
    assert checked


DIFFERENTIABLE = [name for name, row in ROWS.items() if row.differentiable]


@pytest.mark.slow
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradients_inside_and_outside_vmap_equal_a_loops(name):
    for function, operands, axes in mapped_cases(ROWS[name]):

        def loss(*xs, function=function):
            return weighed(function(*xs))

        gradient = mt.grad(loss, range(len(operands)))
        expected = [mt.stack(column) for column in looped(gradient, operands, axes)]
        assert_same(mt.vmap(gradient, axes)(*operands), expected)
        leaves = [x.requires_grad_() for x in operands]
        total = mt.vmap(loss, axes)(*leaves).sum()
        summed = [x.sum(0) if axis is None else x for x, axis in zip(expected, axes, strict=True)]
        assert_same(mt.autograd.grad(total, leaves, materialize_grads=True), summed)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        pytest.param(name, x, marks=[pytest.mark.slow] * (x == "complex128"))
        for name in DIFFERENTIABLE
        for x in ("float64", "complex128")
        if x in ROWS[name].dtypes
    ],
)
def test_jvp_equals_finite_differences(name, dtype):
    rng, step, checked = np.random.default_rng(0), 1e-6, 0
    for function, arrays in small_cases(ROWS[name], dtype):
        unit = (1 + 0.5j) if dtype == "complex128" else 1
        ways = [np.asarray(rng.uniform(-1, 1, x.shape) * unit) for x in arrays]
        function = results(function)
        above, below = (
            floating(function(*[mt.tensor(x + h * v) for x, v in zip(arrays, ways, strict=True)]))
            for h in (step, -step)
        )
        if not all(x.isfinite().all() for x in above):
            continue  # the mean of nothing, for instance
        _, slopes = mt.jvp(function, tuple(map(mt.tensor, arrays)), tuple(map(mt.tensor, ways)))
        for slope, a, b in zip(floating(slopes), above, below, strict=True):
            np.testing.assert_allclose(slope, (a - b) / (2 * step), 1e-5, 1e-6, strict=True)
        checked += 1
    assert checked
