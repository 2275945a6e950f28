"""The displays and debugging tools, on tensors that lie on a GPU."""

import math
import os

import pytest

import minitensor as mt


def test_the_display():
    x = mt.tensor([[1.0, math.nan, -2.0]], device="cuda")
    shown = mt.broadcast_to(x, (10**10, 3))._repr_html_()
    assert "cuda:0" in shown
    assert "from -2 to 1; 10,000,000,000 NaN" in shown
    assert "empty" in x[:0]._repr_html_()


def test_anomalies_profiles_and_graphs():
    x = mt.tensor([3.0, 4.0], device="cuda", requires_grad=True)
    with mt.detect_anomaly(), mt.profile() as measured:
        y = x * x
        mt.empty(2, device="cuda").cpu()
    assert {row.op: row.bytes for row in measured.rows}["multiply"] == 8
    assert measured.peak_bytes >= 8
    assert mt.graph(y.sum()).boxes[0].gradient == 10
    huge = mt.tensor([1e30], device="cuda")
    with pytest.raises(mt.AnomalyError, match="multiply made an infinity"), mt.detect_anomaly():
        huge *= 1e30
    assert huge.item() == pytest.approx(1e30)


def test_the_kernel_that_ran():
    x = mt.tensor([3.0, 4.0], device="cuda")
    (step,) = mt.explain(mt.multiply, x, x).steps
    assert "def kernel(block, thread" in step.source()
    if os.environ.get("NUMBA_ENABLE_CUDASIM") == "1":
        with pytest.raises(mt.DeviceError, match="simulator makes no PTX"):
            step.assembly()
    else:
        assert "mul.f32" in step.assembly()
        assert ".entry" in mt.explain(mt.multiply, x.cpu(), 2.0).steps[0].assembly("cuda")
