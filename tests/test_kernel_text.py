"""A step's source and assembly."""

import copy
import math
import pickle

import pytest

import minitensor as mt


def step_of(function, *operands):
    return mt.explain(function, *operands).steps[-1]


def test_a_step_is_still_a_plain_tuple():
    step = step_of(mt.relu, mt.ones(5000))
    assert step[:-1] == (
        *("relu", ("float32[5000]",), mt.float32, (), ("float32[5000]",), "numba", "elementwise"),
    )
    assert repr(step).startswith("Step(op='relu', operands=")
    assert pickle.loads(pickle.dumps(step)) == copy.deepcopy(step) == step._replace() == step
    with pytest.raises(ValueError, match="a copy of a step"):
        step._replace(seconds=0).source()


def test_a_formula_and_its_helper_are_shown_for_both_devices():
    def root(x):
        return math.sqrt(x)

    @mt.extend.elementwise()
    def scaled_root(x, scale):
        return scale * root(x)

    step = step_of(scaled_root, mt.ones(3), 2.0)
    for source, loop in ((step.source(), "def loop("), (step.source("cuda"), "def kernel(")):
        assert source.index(loop) < source.index("scale * root(x)") < source.index("math.sqrt(x)")
    assert "sqrt" in step.assembly()


@pytest.mark.parametrize("function", [mt.sum, mt.softmax, lambda x: x @ x])
def test_other_kernels_have_source(function):
    step = step_of(function, mt.ones(64, 64))
    assert "minitensor.backends.cpu" in step.source()
    assert "minitensor.backends.cuda" in step.source("cuda")


def test_steps_with_no_compiled_kernel():
    def doubled(x):
        return 2 * x

    x = mt.ones(2)
    assert "numpy.exp" in step_of(mt.exp, x).source()
    with mt.extend.register_kernel(mt.exp, doubled):
        assert "return 2 * x" in step_of(mt.exp, x).source()
    with pytest.raises(ValueError, match="MINITENSOR_KERNELS"):
        step_of(mt.exp, x).assembly()
    with pytest.raises(ValueError, match="a view runs none"):
        step_of(mt.flip, x).source()
    with pytest.raises(ValueError, match="no CUDA code"):
        step_of(mt.fft.rfft, x).source("cuda")
    with pytest.raises(mt.DeviceError, match="not a device"):
        step_of(mt.exp, x).source("gpu")


def test_a_step_that_only_the_cpu_takes_has_no_cuda_source():
    p = mt.ones(5000, requires_grad=True)
    p.grad = mt.ones(5000)
    steps = mt.explain(mt.optim.Lamb([p]).step).steps
    (step,) = [step for step in steps if step.op == "lamb_step"]
    with pytest.raises(ValueError, match="no CUDA kernel serves this lamb_step"):
        step.source("cuda")
