"""Tensors in NumPy's hands, and arrays in ours."""

import operator

import numpy as np
import pytest
from support import ALL, leaf, numpy_dtype

import minitensor as mt
from minitensor.nn import functional as F

WAYS_IN = {
    "ufunc": np.sin,
    "second operand": lambda w: np.maximum(0, w),
    "reduce": np.add.reduce,
    "function": np.mean,
    "keyword": lambda w: np.clip([0.0, 3.0], a_min=w, a_max=None),
    "in a list": lambda w: np.concatenate([w, w]),
    "asarray": np.asarray,
    "numbers in a list": lambda w: np.array([w[0], w[1]]),
    "scalar type": np.float32,
    "linalg": np.linalg.norm,
    "method": lambda w: np.ones(2).dot(w),
    "assignment": lambda w: np.ones(2).__setitem__(slice(None), w),
    "in place": lambda w: operator.iadd(np.ones(2), w),
    "dlpack": np.from_dlpack,
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_numpy_never_cuts_the_graph(way):
    w, call = leaf([1.0, 2.0]), WAYS_IN[way]
    with pytest.raises((mt.AutogradError, BufferError), match=r"detach\(\).*loss\.item\(\)"):
        call(w)
    expected = call(np.array([1.0, 2.0]))
    np.testing.assert_array_equal(call(w.detach()), expected)
    with mt.no_grad():
        np.testing.assert_array_equal(call(w), expected)


def test_numpy_answers_questions_that_have_no_gradient():
    w = leaf([1.0, 2.0])
    assert (np.shape(w), np.argmax(w), np.allclose(w, [1, 2])) == ((2,), 1, True)
    assert np.isfinite(w).all()


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "floordiv", "mod", "pow", "matmul", "and", "or", "xor", "lshift"]
)
def test_an_arrays_operators(name):
    array, other = np.array([[5, 6], [7, 8]]), np.array([[1, 2], [3, 1]])
    expected, alias = getattr(operator, f"__{name}__")(array, other), array[:]
    result = getattr(operator, f"__{name}__")(array, mt.tensor(other))
    assert isinstance(result, mt.Tensor)
    assert getattr(operator, f"i{name}")(array, mt.tensor(other)) is array
    assert result.tolist() == alias.tolist() == expected.tolist()


def test_a_numpy_scalar_on_the_left_takes_the_tensors_dtype():
    x = mt.tensor([0.1])
    assert (np.float64(2) * x).dtype is mt.float32
    assert (np.float64(0.1) == x).tolist() == (x == np.float64(0.1)).tolist() == [True]


def test_a_ufunc_does_not_write_to_a_tensor():
    x = mt.ones(2)
    for write in (lambda: np.negative(x, out=x), lambda: np.add.at(x, [0], 1)):
        with pytest.raises(TypeError):
            write()
    assert x.tolist() == [1, 1]


@pytest.mark.parametrize("name", ALL)
def test_a_dtype_equals_numpys(name):
    ours, theirs = getattr(mt, name), numpy_dtype(name)
    for spelling in (theirs, theirs.type, name):
        assert ours == spelling
        assert spelling == ours
        assert not ours != spelling  # noqa: SIM202
    assert [other for other in ALL if ours == numpy_dtype(other)] == [name]
    assert all(ours != other for other in (None, 4, "float", np.floating))
    assert name == "bfloat16" or ours in {theirs}


USES = {
    "product": (lambda w, a: w * a, float),
    "on the left": (lambda w, a: a * w, float),
    "matmul": (lambda w, a: a @ w, float),
    "through a view": (lambda w, a: F.linear(a, w[None]), float),
    "in place": (lambda w, a: operator.imul(w + 0, a), float),
    "mask": (lambda w, a: mt.where(a, w, 0), bool),
    "index": (lambda w, a: w[a], int),
    "ids": (lambda w, a: F.embedding(a, w[:, None]), int),
    "labels": (lambda w, a: F.cross_entropy(mt.stack([w, 2 * w]), a), int),
}


@pytest.mark.parametrize("use", USES)
def test_an_array_may_be_refilled_before_backward(use):
    function, kind = USES[use]
    w, array = leaf([1.0, 2.0]), np.array([1, 0], kind)
    (expected,) = mt.autograd.grad(function(w, mt.tensor(array)).sum(), w)
    loss = function(w, array).sum()
    array[:] = 1
    assert mt.autograd.grad(loss, w)[0].tolist() == expected.tolist()
