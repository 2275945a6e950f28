"""Every barrier is needed, and the simulator shows it.

The kernels run as plain Python here, so that taking a barrier out costs no compile.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

import minitensor as mt
from minitensor.backends import cuda
from minitensor.core.plan import plans
from minitensor.machinery.cuda.intrinsics import syncthreads

pytestmark = pytest.mark.skipif(
    os.environ.get("NUMBA_ENABLE_CUDASIM") != "1", reason="only the simulator runs plain Python"
)

BARRIERS = [
    (path.name, number)
    for path in sorted(Path(cuda.__file__).parent.glob("*.py"))
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
    if line.strip() == "syncthreads()"
]


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


CASES = {
    "reduction": (mt.sum, np.sum, [(300,)]),
    "softmax": (mt.softmax, softmax, [(2, 70)]),
    "tile": (mt.matmul, np.matmul, [(3, 20), (20, 3)]),
    "attention": (
        mt.nn.functional.scaled_dot_product_attention,
        lambda query, key, value: softmax(query @ key.T / 2) @ value,
        [(3, 4), (5, 4), (5, 2)],
    ),
}
# Those that notice each barrier's absence, in the order of BARRIERS.
NEEDED_BY = [["reduction", "softmax"], ["softmax"], ["tile", "attention"]]


@pytest.fixture(autouse=True)
def _as_python(monkeypatch):
    monkeypatch.setenv("MINITENSOR_KERNELS", "python")
    plans.clear()
    yield
    plans.clear()


def is_right(name):
    function, reference, shapes = CASES[name]
    arrays = [np.random.default_rng(0).normal(size=shape) for shape in shapes]
    found = function(*[mt.tensor(x, device="cuda") for x in arrays])
    return np.allclose(found.cpu().numpy(), reference(*arrays), 1e-12, 1e-12)


@pytest.mark.parametrize("name", CASES)
def test_a_kernel_runs_as_plain_python(name):
    assert is_right(name)


@pytest.mark.parametrize(("barrier", "names"), list(zip(BARRIERS, NEEDED_BY, strict=True)))
def test_no_barrier_can_be_removed(barrier, names, monkeypatch):
    wait = syncthreads.meaning

    def unless_removed():
        caller = sys._getframe(2)
        if (Path(caller.f_code.co_filename).name, caller.f_lineno) != barrier:
            wait()

    monkeypatch.setattr(syncthreads, "meaning", unless_removed)
    assert [name for name in names if is_right(name)] == []
