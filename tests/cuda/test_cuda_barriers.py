"""Every barrier is needed, and the simulator shows it.

The kernels run as plain Python here, so that taking a barrier out costs no compile.
"""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import test_cuda_flash as flash

import minitensor as mt
from minitensor.backends import cuda
from minitensor.backends.cuda import transposing
from minitensor.core.plan import plans
from minitensor.machinery.cuda.intrinsics import syncthreads
from minitensor.machinery.cuda.tensor_cores import finish_copies
from minitensor.nn import functional as F
from minitensor.ops.updates import sums_of_squares

pytestmark = pytest.mark.skipif(
    os.environ.get("NUMBA_ENABLE_CUDASIM") != "1", reason="only the simulator runs plain Python"
)


def lines_with(call):
    return [
        (path.name, number)
        for path in sorted(Path(cuda.__file__).parent.glob("*.py"))
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        if line.partition("#")[0].strip() == call
    ]


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def matches(function, reference, *shapes, tolerance=1e-12):
    def is_right():
        arrays = [np.random.default_rng(0).normal(size=shape) for shape in shapes]
        found = function(*[mt.tensor(x, device="cuda") for x in arrays])
        return np.allclose(found.cpu().numpy(), reference(*arrays), tolerance, tolerance)

    return is_right


def flash_matches(results):
    """Forward alone, or backward too. Two warps have queries, so one is not the last to run."""
    arrays = flash.drawn("bfloat16", 34, 32, 8)
    tensors = [mt.tensor(x, device="cuda", requires_grad=True) for x in arrays]
    found = [F.scaled_dot_product_attention(*tensors[:3])]
    found += mt.autograd.grad(found[0], tensors[:3], tensors[3]) if results > 1 else []
    pairs = zip(found, flash.by_definition(*arrays), strict=False)
    return all(np.allclose(ours.tolist(), wanted, 0, 0.05) for ours, wanted in pairs)


CASES = {
    "reduction": matches(mt.sum, np.sum, (300,)),
    "softmax": matches(mt.softmax, softmax, (2, 140)),
    "scan": matches(mt.cumulative_sum, np.cumsum, (1200,)),
    "sort": matches(mt.sort, np.sort, (300,)),
    "tile": matches(mt.matmul, np.matmul, (3, 20), (20, 3)),
    "attention": matches(
        F.scaled_dot_product_attention,
        lambda query, key, value: softmax(query @ key.T / 2) @ value,
        *[(3, 4), (5, 4), (5, 2)],
    ),
    "transpose": matches(lambda x: x.mT.contiguous(), np.transpose, (37, 45)),
    "squares": matches(
        lambda x: sums_of_squares([x.to(mt.float32)]), lambda x: x @ x, (300,), tolerance=1e-6
    ),
    "flash": lambda: flash_matches(1),
    "flash's gradients": lambda: flash_matches(4),
}
OF_FLASH = [["flash"], ["flash's gradients"], ["flash's gradients"]]
# For each file, the cases that notice each of its barriers' absence.
NEEDED_BY = {
    "flash.py": OF_FLASH,
    "sorting.py": [["sort"], ["sort"]],
    "teams.py": [["reduction", "softmax"], ["scan"], ["scan"]],
    "tile.py": [["tile", "attention"]],
    "transposing.py": [["transpose"]],
    "updates.py": [["squares"]],
}
WAITS = [
    *zip(lines_with("syncthreads()"), [x for y in NEEDED_BY.values() for x in y], strict=True),
    *zip(lines_with("finish_copies()"), OF_FLASH, strict=True),
]


@pytest.fixture(autouse=True)
def _as_python(monkeypatch):
    monkeypatch.setenv("MINITENSOR_KERNELS", "python")
    monkeypatch.setattr(transposing, "LARGE", 16)
    plans.clear()
    yield
    plans.clear()


@pytest.mark.parametrize("name", CASES)
def test_a_kernel_runs_as_plain_python(name):
    assert CASES[name]()


def written(x):
    out = mt.zeros(500, dtype=x.dtype, device=x.device)
    out[(x > 0) * 400] = x
    return out


def with_gradient(function):
    def call(x):
        out = function(x.requires_grad_())
        return mt.concat([out, *mt.autograd.grad((out * out).sum(), x)], None).detach()

    return call


@pytest.mark.parametrize(
    "function",
    [
        with_gradient(lambda x: F.layer_norm(x, 19)),
        with_gradient(lambda x: F.cross_entropy(x.to(mt.bfloat16), mt.arange(2, device=x.device))),
        with_gradient(lambda x: F.adaptive_max_pool2d(x[None], 1)),
        lambda x: x[x > 0],
        lambda x: mt.isin(x, x[0]),
        lambda x: mt.scatter_reduce(x[0], 0, (x[1] > 0) * 1, x[1], "prod"),
        written,
    ],
)
def test_the_other_kernels_run_as_plain_python(function):
    x = np.random.default_rng(0).normal(size=(2, 19)).astype("float32")
    found, expected = (function(mt.tensor(x, device=place)) for place in ("cuda", "cpu"))
    np.testing.assert_allclose(found.tolist(), expected.tolist(), 1e-5, 1e-5)


@pytest.mark.parametrize(("place", "names"), WAITS, ids=str)
def test_no_barrier_can_be_removed(place, names, monkeypatch):
    def unless_removed(wait):
        caller = sys._getframe(2)
        if (Path(caller.f_code.co_filename).name, caller.f_lineno) != place:
            wait()

    for instruction in (syncthreads, finish_copies):
        monkeypatch.setattr(instruction, "meaning", partial(unless_removed, instruction.meaning))
    assert [name for name in names if CASES[name]()] == []
