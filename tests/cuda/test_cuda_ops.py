"""The op table on CUDA."""

import math

import numpy as np
import pytest
from cuda_table import FAMILIES, on_cuda, swept
from op_checks import check_narrow_gradients, check_values
from support import assert_close

import minitensor as mt

pytestmark = pytest.mark.filterwarnings("ignore:.*has no CUDA kernel")


@pytest.mark.parametrize(
    ("name", "dtype"), swept(but=lambda name, dtype: name in FAMILIES and dtype == "float32")
)
def test_values_and_gradients(name, dtype):
    row, layouts = on_cuda(name, dtype)
    check_values(row, dtype, "cuda", layouts)
    if row.differentiable and dtype == "float32":
        check_narrow_gradients(row, dtype, "cuda")


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32"])
def test_views_that_are_not_aligned_for_wide_accesses(dtype):
    array = np.arange(99).astype(dtype)
    x = mt.tensor(array, device="cuda")
    for start in (0, 1, 2, 16):
        x[start : start + 50] -= x[49:]
        array[start : start + 50] -= array[49:].copy()
    assert_close(x, array, ulps=0)


def test_special_values():
    x = np.array(
        [[0, -0.0, 1e-40, 1e30], [math.inf, -math.inf, math.nan, 1], [-math.inf, 1, 1, 1]], "f"
    )
    for function in (
        mt.exp,
        mt.log,
        mt.tanh,
        mt.softmax,
        mt.log_softmax,
        lambda x: x.max(1),
        lambda x: x.argmax(1),
    ):
        assert_close(
            function(mt.tensor(x, device="cuda")),
            function(mt.tensor(x)).numpy(),
        )


def test_random_numbers_are_the_cpus():
    def draws(device):
        mt.manual_seed(3)
        options = {"device": device}
        return [
            mt.rand(2000, **options),
            mt.rand(99, dtype="bfloat16", **options),
            mt.randn(2000, **options),
            mt.randint(-5, 2**62, (2000,), **options),
            mt.arange(3, 2000, 7, **options),
            mt.eye(3, **options),
        ]

    for ours, expected in zip(draws("cuda"), draws("cpu"), strict=True):
        assert ours.device == "cuda"
        assert_close(ours, expected.numpy(), ulps=1)


def test_indexed_writes_and_their_gradients():
    x, index = mt.zeros(3, dtype="int64", device="cuda"), mt.arange(3000, device="cuda")
    x[index % 3] = index
    assert x.tolist() == [2997, 2998, 2999]

    def program(a):
        y = a * 1
        column = y[:, 1]
        y[[0, 1, 0], [1, 1, 1]] = a.reshape(-1)[:3] ** 2
        y[0] += a[1]
        return y, column

    a = mt.rand(2, 2, dtype="float64", device="cuda", requires_grad=True)
    assert mt.autograd.gradcheck(program, a)


def test_a_users_op():
    @mt.extend.elementwise(gradient=lambda grad, out, x: grad * (1 - mt.exp(-out)))
    def softplus(x):
        if x > 100.0:
            raise ValueError
        return math.log(1.0 + math.exp(x))

    x = mt.linspace(0, 3, 50, device="cuda")
    assert_close(softplus(x), np.logaddexp(0, x.cpu().numpy()))
    assert_close(mt.grad(lambda x: softplus(x).sum())(x), mt.sigmoid(x.cpu()).numpy())
    softplus(x * 99)
    with pytest.raises(ArithmeticError, match="raised"):
        mt.cuda.synchronize()
