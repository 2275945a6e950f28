"""Seeded property tests against NumPy, array-api-strict and finite differences."""

import operator

import array_api_strict as strict
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import LAYOUTS, assert_close, sample

import minitensor as mt

pytestmark = pytest.mark.usefixtures("kernels")
SIDES = st.sampled_from([0, 1, 2, 3, 5, 8, 17, 33, 64, 70, 130])


@st.composite
def strided(draw, shape, dtype):
    """An array of a shape, with its axes in any order in memory and perhaps spaced out."""
    order = draw(st.permutations(range(len(shape))))
    values = sample(
        np.random.default_rng(draw(st.integers(0, 99))), [shape[i] for i in order], dtype
    )
    return LAYOUTS[draw(st.sampled_from(list(LAYOUTS)))](values).transpose(
        np.argsort(order).astype(int)
    )


def shapes(least=0):
    return (
        st.lists(SIDES, min_size=least, max_size=4)
        .map(tuple)
        .filter(lambda s: np.prod(s) < 300_000)
    )


@given(st.data(), shapes(), st.sampled_from(["uint8", "int16", "float32", "float64", "complex128"]))
def test_elementwise_on_any_layout(data, shape, dtype):
    other = tuple(n if data.draw(st.booleans()) else 1 for n in shape)[
        data.draw(st.integers(0, 1)) :
    ]
    a, b = data.draw(strided(shape, dtype)), data.draw(strided(other, dtype))
    expected = np.subtract(a, b)
    np.testing.assert_array_equal(mt.subtract(a, b), expected, strict=True)
    x = mt.asarray(a)
    x -= b
    np.testing.assert_array_equal(a, expected)


@given(st.data(), shapes(1), st.booleans())
def test_reductions_on_any_layout(data, shape, keepdims):
    a = data.draw(strided(shape, "int32"))
    axes = data.draw(arrays.valid_tuple_axes(len(shape)))
    np.testing.assert_array_equal(
        mt.sum(a, axes, keepdims=keepdims), a.sum(axes, keepdims=keepdims)
    )
    for axis in axes:
        if shape[axis]:
            np.testing.assert_array_equal(mt.argmax(a, axis), a.argmax(axis))


@settings(max_examples=300)
@given(st.data(), st.sampled_from(["float32", "float64"]))
def test_matmul_of_any_size_and_layout(data, dtype):
    m, n = (data.draw(st.integers(0, 140) | st.sampled_from([1, 300, 530])) for _ in range(2))
    k = data.draw(st.integers(0, 40) | st.sampled_from([385, 800]))
    batches = data.draw(
        arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=2, max_side=2)
    ).input_shapes
    a, b = (
        data.draw(strided((*batches[0], m, k), dtype)),
        data.draw(strided((*batches[1], k, n), dtype)),
    )
    assert_close(mt.matmul(a, b), a.astype(np.float64) @ b, dtype, 4, 9 * k**0.5 + k)


@given(st.data(), arrays.array_shapes(min_dims=1, max_dims=4))
def test_any_index(data, shape):
    array = np.arange(np.prod(shape)).reshape(shape)
    picked = data.draw(arrays.integer_array_indices(shape))
    mixed = tuple(
        data.draw(st.sampled_from([index, int(index.flat[0])]) | st.slices(n))
        for index, n in zip(picked, shape, strict=True)
    )
    x = mt.tensor(array)
    for key in (
        data.draw(arrays.basic_indices(shape, allow_newaxis=True)),
        picked,
        mixed,
        array % 3 == 0,
    ):
        np.testing.assert_array_equal(x[key], array[key], strict=True)
        x[key] = array[key] = -np.arange(np.size(array[key])).reshape(np.shape(array[key]))
        np.testing.assert_array_equal(x, array)


CALLS = {
    "arithmetic": lambda xp, x, y: (x + y) * y - x,
    "where": lambda xp, x, y: xp.where(x < y, x, y),
    "maximum": lambda xp, x, y: xp.maximum(x, y),
    "concat": lambda xp, x, y: xp.concat([x, y], axis=None),
    "sort": lambda xp, x, y: xp.argsort(xp.reshape(x, (-1,)), descending=True),
    "unique": lambda xp, x, y: xp.sort(xp.unique_values(x)),
    "isin": lambda xp, x, y: xp.isin(xp.astype(x > 0, xp.int8), xp.astype(y > 0, xp.int64)),
    "roll": lambda xp, x, y: xp.roll(xp.flip(x), 2),
    "count": lambda xp, x, y: xp.count_nonzero(x == y),
}


@settings(max_examples=200)
@given(
    st.data(),
    st.sampled_from(list(CALLS)),
    st.sampled_from([("int8", "uint8", "int64"), ("float32", "float64")]),
)
def test_agreement_with_the_strict_namespace(data, name, family):
    pair = data.draw(
        arrays.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=4)
    ).input_shapes
    x, y = (data.draw(arrays.arrays(data.draw(st.sampled_from(family)), shape)) for shape in pair)
    with np.errstate(all="ignore"):
        expected = np.from_dlpack(CALLS[name](strict, strict.asarray(x), strict.asarray(y)))
    np.testing.assert_array_equal(
        CALLS[name](mt, mt.asarray(x), mt.asarray(y)), expected, strict=True
    )


# Random programs. Every value is 2 by 2, so that any step can take any of the earlier ones.

VIEWS = [
    lambda a: a.T,
    lambda a: a[::-1],
    lambda a: a[:, ::-1].T,
    lambda a: a[...],
    lambda a: a[None][0],
]
RULES = [
    lambda xp, a, b: a + b,
    lambda xp, a, b: a * b * 0.5,
    lambda xp, a, b: xp.sin(a),
    lambda xp, a, b: xp.tanh(a @ b),
    lambda xp, a, b: a[[1, 1]] - b.sum(0),
]
KEYS = [0, ..., np.s_[:, 1], np.s_[1, 0], [0, 0], np.eye(2, dtype=bool)]
PLACES = st.integers(0, 30)
STEPS = st.lists(
    st.tuples(st.sampled_from(["view", "op", "set", "iadd", "imul"]), PLACES, PLACES, PLACES),
    min_size=2,
    max_size=10,
)


def run(xp, steps, x, y):
    values = [x * 1, y * 1, xp.ones((2, 2), dtype=x.dtype)]
    for kind, which, i, j in steps:
        a, b, key = values[i % len(values)], values[j % len(values)], KEYS[which % len(KEYS)]
        if kind == "view":
            values.append(VIEWS[which % len(VIEWS)](a))
        elif kind == "op":
            values.append(RULES[which % len(RULES)](xp, a, b))
        else:
            source = b[key] * 1 if xp is np or (kind == "imul" and a is not b) else b[key]
            a[key] = source if kind == "set" else getattr(operator, kind)(a[key], source)
    return values


def test_random_programs_are_right_or_refused():
    outcomes = []

    @settings(max_examples=250)
    @given(STEPS)
    def check(steps):
        start = np.random.default_rng(0).uniform(-1, 1, (2, 2, 2))
        inputs = [mt.tensor(x, requires_grad=True) for x in start]
        for ours, theirs in zip(run(mt, steps, *inputs), run(np, steps, *start), strict=True):
            np.testing.assert_allclose(ours.detach(), theirs, atol=1e-12)
        try:
            assert mt.autograd.gradcheck(
                lambda x, y: run(mt, steps, x, y), inputs, raise_exception=False
            )
            outcomes.append("right")
        except mt.AutogradError as error:
            # Only an op that saved a value, which a later write changed, may be refused.
            if "since changed" not in str(error) or all(step[0] != "op" for step in steps):
                raise
            outcomes.append("refused")

    check()
    assert outcomes.count("right") > 3 * outcomes.count("refused")
