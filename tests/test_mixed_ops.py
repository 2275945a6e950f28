"""Broadcasting, ldexp and real-with-complex arithmetic: where promotion and transforms go wrong."""

import math

import numpy as np
import pytest
from support import REAL, assert_close, leaf, numpy_dtype, widened

import minitensor as mt

pytestmark = pytest.mark.usefixtures("kernels")


def test_broadcast_tensors_keeps_each_dtype():
    given = [mt.zeros(0, dtype="complex64"), mt.zeros(()), mt.zeros(0, 0, dtype="bool")]
    results = mt.broadcast_tensors(given)
    assert [(x.shape, x.dtype) for x in results] == [((0, 0), x.dtype) for x in given]


def test_broadcast_tensors_copies_and_casts_nothing():
    given = [
        mt.ones(1, 1, 1, 1, dtype="int8"),
        mt.ones(1, 4, 1, 1, dtype="int8"),
        mt.ones(1, dtype="uint64"),
    ]
    report = mt.explain(mt.broadcast_tensors, given)
    for result, x in zip(report.result, given, strict=True):
        assert (result.shape, result.dtype) == ((1, 4, 1, 1), x.dtype)
        assert np.shares_memory(result.numpy(), x.numpy())
    assert [step.transforms for step in report.steps] == [()] * 3
    assert mt.broadcast_tensors([mt.ones(2, 3)])[0].shape == (2, 3)


def test_broadcast_tensors_refuses():
    with pytest.raises(
        mt.ShapeError, match=r"broadcast_tensors.*\(1, 3, 1, 1\) and \(1, 8, 1, 1\)"
    ):
        mt.broadcast_tensors([mt.ones(1, 3, 1, 1), mt.ones(1, 8, 1, 1)])
    with pytest.raises(TypeError, match="list or tuple"):
        mt.broadcast_tensors(mt.ones(2, 2))


@pytest.mark.parametrize("wanted", [(True, True), (True, False), (False, True)])
def test_mean_of_real_minus_complex(wanted):
    x = mt.tensor([1.0, 2.0], dtype="float64", requires_grad=wanted[0])
    y = mt.tensor([1j, 3 + 2j], dtype="complex128", requires_grad=wanted[1])
    out = mt.mean(x - y)
    assert_close(out, -1.5j, "complex128")
    out.backward(mt.tensor(1, dtype="complex128"))
    assert (x.grad is not None, y.grad is not None) == wanted
    if wanted[0]:
        assert_close(x.grad, [0.5, 0.5], "float64")
    if wanted[1]:
        assert_close(y.grad, [-0.5, -0.5], "complex128")


@pytest.mark.parametrize(
    "function", [mt.add, mt.subtract, mt.multiply, mt.divide, mt.pow, mt.matmul]
)
def test_gradients_of_real_with_complex(function):
    x, z = leaf([[1.5, 2.0], [0.5, 3.0]]), leaf([1 + 1j, 0.5 - 2j], "complex128")
    assert mt.autograd.gradcheck(function, (x, z))
    assert mt.autograd.gradgradcheck(function, (z, x))


def test_a_narrow_operand_gets_a_gradient_of_the_promoted_precision():
    base, exponent = mt.tensor([3], dtype="int8"), leaf([1.1])
    (base**exponent).backward()
    assert_close(exponent.grad, [3**1.1 * math.log(3)], "float64")


@pytest.mark.parametrize(
    ("x", "dtype", "exponent", "expected"),
    [
        (0.5, "float64", 1024, 8.98846567431158e307),
        (2.0**-140, "float32", 200, 2.0**60),
        (0.0, "float32", 5000, 0.0),
        (2.0, "float16", -25, 2.0**-24),
        (1.0, "float32", 2**32 + 1, math.inf),
        (1.0, "float64", -(2**32) + 1, 0.0),
        (2.0**-1074, "float64", 2097, 2.0**1023),
        (3 - 0.5j, "complex64", 2, 12 - 2j),
    ],
)
def test_ldexp(x, dtype, exponent, expected):
    for n in (exponent, mt.tensor(exponent)):
        assert_close(mt.ldexp(mt.tensor(x, dtype=dtype), n), expected, dtype, ulps=0)
    assert mt.tensor(x, dtype=dtype).ldexp(exponent).item() == expected


@pytest.mark.parametrize("dtype", REAL)
def test_ldexp_rounds_once_everywhere(dtype):
    rng = np.random.default_rng(0)
    size = numpy_dtype(dtype).itemsize
    x = np.frombuffer(rng.bytes(20000 * size), numpy_dtype(dtype))
    reach = {"float16": 45, "float64": 2200}.get(dtype, 290)
    n = rng.integers(-reach, reach, x.size)
    with np.errstate(all="ignore"):
        expected = np.ldexp(widened(x), n).astype(x.dtype)
        np.testing.assert_array_equal(widened(mt.ldexp(x, n).numpy()), widened(expected))


def test_ldexp_exponent_is_an_integer_outside_promotion():
    assert mt.ldexp(mt.ones(1, dtype="int8"), mt.tensor([3], dtype="uint64")).dtype is mt.float32
    assert mt.ldexp(mt.ones(1), mt.tensor([2**64 - 1], dtype="uint64")).item() == math.inf
    assert mt.ldexp(mt.ones(1), -(10**40)).item() == 0
    for exponent in (1.0, mt.ones(1), mt.tensor([True])):
        with pytest.raises(mt.DTypeError, match="ldexp: the exponent must be an integer"):
            mt.ldexp(mt.ones(1), exponent)


def test_ldexp_gradient():
    x = leaf([1.0, 1.0, 1.0])
    mt.ldexp(x, mt.tensor([-1, 31, 70])).sum().backward()
    assert x.grad.tolist() == [0.5, 2.0**31, 2.0**70]
