"""Plans, the registry, explain, and users' ops and kernels."""

import math
import tracemalloc

import numpy as np
import pytest
from support import assert_close, leaf

import minitensor as mt
from minitensor import extend
from minitensor.core import memory, plan
from minitensor.core.dispatch import apply
from minitensor.core.op import Elementwise, Op, Transform
from minitensor.core.spec import dense


def subclasses(cls):
    return [x for child in cls.__subclasses__() for x in (child, *subclasses(child))]


def test_ops_are_equal_just_when_their_attributes_are():
    with_attributes = [cls for cls in subclasses(Op) if cls.fields]
    assert len(with_attributes) > 30
    for cls in with_attributes:
        values = [0] * len(cls.fields)
        assert cls(*values) == cls(*values)
        for i in range(len(values)):
            assert cls(*values) != cls(*values[:i], 1, *values[i + 1 :])


def test_explain_reports_each_decision():
    x, y = mt.ones(2000, dtype="float64"), mt.ones(2000, dtype="complex64")
    report = mt.explain(lambda: mt.mean(x - y) * 2)
    subtract, mean, multiply = report.steps
    assert (subtract.op, subtract.dtype, subtract.backend) == ("subtract", mt.complex128, "numba")
    assert subtract.operands == ("float64[2000]", "complex64[2000]")
    assert len(subtract.transforms) == 2
    assert (mean.operands, mean.transforms) == (("complex128[2000]",), ())
    assert multiply.transforms == ("operand 1: int scalar wrapped as complex128",)
    assert all(step.seconds > 0 for step in report.steps)
    assert len(str(report).splitlines()) == 4
    assert report.result.item() == 0


def test_explain_sees_the_backward_pass():
    loss = mt.softmax(mt.ones(3, 3, requires_grad=True).T).sum()
    assert "softmax_grad" in [step.op for step in mt.explain(loss.backward).steps]
    assert "contiguous" in mt.explain(mt.softmax, mt.ones(3, 3).T).steps[0].transforms[0]


def test_the_choice_of_kernel_depends_on_size_alone(kernels):
    def backend(size):
        return mt.explain(mt.exp, mt.ones(size)).steps[0].backend

    small = "numba" if kernels == "numba" else "numpy"
    assert [backend(1023), backend(1024), backend(1023)] == [small, "numba", small]


def test_a_misspelled_setting_is_an_error(monkeypatch):
    x = mt.ones(1)
    monkeypatch.setenv("MINITENSOR_KERNELS", "nmba")
    plan.plans.clear()
    with pytest.raises(ValueError, match="MINITENSOR_KERNELS"):
        x + x


def test_only_flagged_operands_are_transformed():
    class Probe(Op):
        transforms = (Transform.CAST, Transform.NONE)

        def infer(self, dtype, x, y):
            return dense((2,), mt.int64)

        def numpy(self, x, y):
            return np.array([x.itemsize, y.flags.c_contiguous])

    assert apply(Probe(), mt.ones(1), mt.ones(4, dtype="complex128")[::2]).tolist() == [4, 0]


def test_a_miss_lists_what_is_registered():
    class Bare(Op):
        def infer(self, dtype, x):
            return x

    with extend.register_kernel("bare", np.copy, dtypes=["int8"], layout="contiguous"):
        assert apply(Bare(), mt.ones(2, dtype="int8")).tolist() == [1, 1]
        for x in (mt.ones(2), mt.ones(4, dtype="int8")[::2]):
            with pytest.raises(mt.DTypeError, match=r"bare: .*copy \(contiguous: int8\)"):
                apply(Bare(), x)


def test_every_elementwise_op_has_a_formula():
    ours = [cls for cls in subclasses(Elementwise) if cls.__module__.startswith("minitensor.o")]
    for cls in ours:
        assert cls.__subclasses__() or hasattr(cls, "scalar") or "formula" in vars(cls), cls


def test_plans_are_kept_within_a_bound(monkeypatch):
    monkeypatch.setattr(plan, "MAX_BYTES", 20 * plan.PLAN_BYTES)
    x = mt.ones(100)
    assert [x[:n].sum().item() for n in range(100)] == list(range(100))
    assert len(plan.plans) <= 20


def test_large_blocks_are_reused_only_when_no_view_is_left(monkeypatch):
    x = mt.ones(100_000)
    kept = (x + 1).numpy()[5:][::2]
    address = (x + 2).numpy().ctypes.data
    assert (x + 3).numpy().ctypes.data == address
    assert (kept == 2).all()
    monkeypatch.setattr(memory, "POOL_LIMIT", 2_000_000)
    tracemalloc.start()
    assert len([mt.empty(123_456) for _ in range(50)]) == 50
    still_held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 400_000 < still_held < 2_100_000


def test_errors_name_the_op_and_the_shapes():
    a, b = mt.ones(2, 3), mt.ones(4, 5)
    calls = {
        "add": lambda: a + b,
        "matmul": lambda: a @ b,
        "concat": lambda: mt.concat([a, b]),
        "stack": lambda: mt.stack([a, b]),
        "reshape": lambda: a.reshape(4, 5),
        "broadcast_to": lambda: a.broadcast_to((4, 5)),
        "where": lambda: mt.where(a > 0, a, b),
        "einsum": lambda: mt.einsum("ij,jk", a, b),
        "tensordot": lambda: mt.tensordot(a, b),
        "vecdot": lambda: mt.vecdot(a, b),
    }
    for name, call in calls.items():
        with pytest.raises(mt.ShapeError, match=rf"{name}: .*\(2, 3\).*\(4, 5\)"):
            call()
    for axis in (2, -3, (0, -2)):
        with pytest.raises(mt.ShapeError, match="sum"):
            a.sum(axis)
    for function in (mt.linalg.inv, mt.linalg.cholesky):
        with pytest.raises(mt.linalg.LinAlgError, match=function.__name__):
            function(mt.zeros(2, 2))
    with pytest.raises(mt.linalg.LinAlgError, match="NaN"):
        mt.linalg.svd(mt.full((3, 3), mt.inf))


@extend.elementwise(gradient=lambda grad, out, x, y: (grad * mt.sigmoid(x) * y, grad * out / y))
def scaled_softplus(x, y):
    return y * math.log(1 + math.exp(x))


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64", "int32"])
def test_a_users_op(dtype):
    x = mt.linspace(0, 5, 70_000).reshape(-1, 7).astype(dtype)
    report = mt.explain(scaled_softplus, x.T, 3)
    assert_close(
        report.result,
        3 * np.logaddexp(0, x.astype("float64").numpy().T),
        dtype.replace("int", "float"),
    )
    assert (report.steps[0].op, report.steps[0].backend) == ("scaled_softplus", "numba")


def test_a_users_op_differentiates_twice():
    assert mt.autograd.gradcheck(scaled_softplus, (leaf([[0.5], [1.0]]), leaf([2.0, 3.0])))
    assert mt.autograd.gradgradcheck(scaled_softplus, (leaf([0.5]), leaf([2.0, 3.0])))


def test_a_users_op_with_integers_and_numbas_own_helpers():
    gcd = extend.elementwise(dtypes=["int64"])(lambda a, b: math.gcd(a, b))
    assert gcd(mt.tensor([12, 35]), 21).tolist() == [3, 7]
    gamma = extend.elementwise()(lambda x: math.gamma(x))
    assert_close(gamma(leaf([5.0])), [24])
    with pytest.raises(mt.AutogradError, match="no gradient rule"):
        gamma(leaf([5.0])).backward()


def test_a_bad_formula_gets_a_short_error():
    table = {1: 2}

    def raises(x):
        if x < 0:
            raise ValueError
        return x

    for formula in (lambda x: table[x], lambda x: x.nothing, lambda x: "text", lambda x: open(x)):  # noqa: SIM115
        with pytest.raises(TypeError, match=r"formula") as caught:
            extend.elementwise()(formula)(mt.ones(1))
        assert len(str(caught.value)) < 500
    with pytest.raises(ArithmeticError, match="raised"):
        extend.elementwise()(raises)(mt.tensor([1.0, -1.0]))


def test_a_users_kernel_serves_until_it_is_removed():
    def marked_sum(x, axes, keepdims):
        return x.sum(axes, keepdims=keepdims) + 100

    x = mt.ones(2, 2000, dtype="float64", requires_grad=True)
    assert x.sum().item() == 4000
    with extend.register_kernel(mt.sum, marked_sum, dtypes=["float64"]):
        assert x.sum(1).tolist() == [2100, 2100]
        assert (x.mean().item(), x.to("float32").sum().item()) == (1, 4000)
        assert mt.explain(mt.sum, x).steps[0].kernel == "marked_sum"
    assert x.sum().item() == 4000
    with (
        extend.register_kernel("exp", lambda x: 1.0),
        pytest.raises(mt.ShapeError, match="returned"),
    ):
        mt.exp(x)
    with pytest.raises(ValueError, match="explain"):
        extend.register_kernel(mt.std, np.std)


def test_a_formula_cannot_read_outside_its_table():
    table = np.array([1.0, 2.0, 3.0])
    lookup = extend.elementwise()(lambda x: table[int(x)])
    assert lookup(mt.tensor([2.0, -3.0])).tolist() == [3, 1]
    with pytest.raises(ArithmeticError, match="raised"):
        lookup(mt.tensor([1e12]))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        (lambda x: undefined(x), "undefined, which is not"),  # noqa: F821
        (lambda x: mt.exp(x), "use math"),
        (lambda x: (x, x), "one number"),
    ],
)
def test_common_mistakes_in_a_formula_are_named(formula, words):
    with pytest.raises(TypeError, match=words):
        extend.elementwise()(formula)(mt.ones(1))
