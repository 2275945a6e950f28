"""Every op but LAPACK's and the FFTs stays on the device, and only a count ever comes back."""

import contextlib
import os
import re

import distribution_table
import numpy as np
import pytest
from cuda_table import ROWS, dtypes_of, names_of
from op_checks import operands

import minitensor as mt
from minitensor.backends.cuda import copying
from minitensor.core.plan import plans
from minitensor.fft import Fourier
from minitensor.linalg.lapack import Lapack
from minitensor.machinery.cuda.runtime import driver_of
from minitensor.nn import functional as F
from minitensor.ops.checks import require

# The size of their results depends on the data.
READ_A_COUNT = {"nonzero", "repeat", "bincount", "unique_consecutive"}
READ_A_COUNT |= {"unique_all", "unique_counts", "unique_inverse", "unique_values"}
# The table gives these a Python list of numbers, which is data like any other on the host.
TAKE_A_LIST = {"quantile", "nanquantile", "histogram"}


def on_the_host():
    """LAPACK's ops load on first use, so this is asked afterwards."""
    return names_of(Lapack) | names_of(Fourier) | {"lu_solve"}


@pytest.fixture
def traffic(monkeypatch):
    """What crosses between the host and the device. No kernel runs, so none is compiled."""
    if os.environ.get("NUMBA_ENABLE_CUDASIM") != "1":
        pytest.skip("a real device's trials need kernels that run")
    driver, seen = driver_of(mt.Device("cuda")), []
    mt.ones(1, device="cuda").item()  # which makes the record of faults

    def download(target, address):
        seen.append("download")
        target[...] = 0

    monkeypatch.setattr(driver, "starter", lambda *_: lambda *_: None)
    monkeypatch.setattr(driver, "upload", lambda *_: seen.append("upload"))
    monkeypatch.setattr(driver, "download", download)
    monkeypatch.setattr(driver, "raise_faults", lambda: None)
    monkeypatch.setattr(copying, "_warn", seen.append)
    plans.clear()
    yield seen
    plans.clear()


def moved(x):
    if type(x) in (list, tuple):
        return type(x)(map(moved, x))
    return mt.asarray(x, device="cuda") if isinstance(x, mt.Tensor | np.ndarray) else x


def crossings(row, dtype, traffic):
    """For each of a row's cases, the traffic of the call and its gradient, from the device."""
    found = []

    def function(*args, **kwargs):
        args, kwargs = moved(args), {key: moved(x) for key, x in kwargs.items()}
        found.append(traffic)
        traffic.clear()
        try:
            result = row.function(*args, **kwargs)
            for x in result if isinstance(result, tuple | list) else [result]:
                if getattr(x, "requires_grad", False):
                    x.backward(mt.ones_like(x), retain_graph=True)
        finally:
            found[-1] = list(traffic)
        return result

    for shapes, call in row.cases:
        tensors = [mt.tensor(x, device="cuda") for x in operands(row, shapes, dtype)]
        for x in tensors if row.differentiable and dtype == "float32" else ():
            x.requires_grad_()
        try:
            call(function, *tensors)
        except (mt.linalg.LinAlgError, IndexError):  # LAPACK has been given zeros
            assert on_the_host() & set(found[-1])
    return found


def test_the_whole_table(traffic):
    wrong = {}
    for name, row in ROWS.items():
        allowed = [[], ["download"] * (name in READ_A_COUNT), ["upload"] * (name in TAKE_A_LIST)]
        for seen in crossings(row, dtypes_of(name)[0], traffic):
            hosted = set(seen) - {"upload", "download"}
            if not (hosted <= on_the_host() if hosted else seen in allowed):
                wrong[name] = seen
    assert wrong == {}


def trained(layer, x):
    out = layer(x)
    (out[0] if isinstance(out, tuple) else out).sum().backward()


def test_sampling_masks_and_recurrent_layers(traffic):
    x, layers = mt.rand(3, 2, 4, device="cuda"), [mt.nn.RNN, mt.nn.GRU, mt.nn.LSTM]
    layers = [kind(4, 3, 2, bidirectional=True).cuda() for kind in layers]
    traffic.clear()
    for layer in layers:
        trained(layer, x)
    for count, replacement in [(1, False), (2, False), (5, True)]:
        mt.multinomial(x[0], count, replacement)
    mt.randperm(9, device="cuda"), mt.bernoulli(x), mt.poisson(x), mt.normal(x, x)
    mt.tril_indices(3, 4, device="cuda"), mt.histogram(x, 3, range=(0, 1))
    F.interpolate(x, 7, mode="linear"), F.interpolate(x, 7), F.gumbel_softmax(x)
    assert traffic == []
    x[x > 0.5]
    assert traffic == ["download"]


def test_distributions(traffic):
    wrong = {}
    for name, (make, *arrays) in distribution_table.TABLE.items():
        parameters = [mt.tensor(x, dtype="float32", device="cuda") for x in arrays]
        traffic.clear()
        with contextlib.suppress(mt.linalg.LinAlgError):
            distribution = make(mt.distributions, *parameters)
            distribution.log_prob(distribution.sample((2,)))
        if traffic and not on_the_host() & set(traffic):
            wrong[name] = list(traffic)
    assert wrong == {}


@pytest.mark.parametrize("value", [np.float32(-0.1), np.int8(-3), np.complex128(1 - 2j)])
def test_a_value_that_breaks_a_rule_is_named_at_the_next_wait(value):
    values = mt.tensor(np.array([[0, value], [0, 0]], value.dtype), device="cuda").T
    require(values == 0, values, "check: {it} must be 0", mt.ShapeError)
    with pytest.raises(mt.ShapeError, match=re.escape(f"check: {{it}} must be 0, got {value!s},")):
        mt.cuda.synchronize()
