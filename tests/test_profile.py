"""mt.profile, the count of compiles, and tools inside one another."""

import io
import itertools
import json
import sys
import time

import pytest

import minitensor as mt
from minitensor import nn
from minitensor.core.watching import observer
from minitensor.machinery import compiling


def test_time_goes_to_the_op_that_took_it():
    def slow(x):
        time.sleep(0.02)
        return x

    x = mt.ones(4, requires_grad=True)
    with mt.extend.register_kernel(mt.cos, slow), mt.profile() as measured:
        x.sin().backward(x.detach())
        with compiling.timed("kernel"):
            time.sleep(0.01)
    assert measured.rows[0].seconds == max(row.seconds for row in measured.rows)
    (cos,) = (row for row in measured.rows if row.op == "cos")
    assert cos.calls == 1
    assert cos.seconds == cos.backward_seconds >= 0.02
    assert {row.op: row.backward_seconds for row in measured.rows}["sin"] == 0
    assert measured.compile_seconds >= 0.01
    assert measured.seconds >= measured.compile_seconds + sum(x.seconds for x in measured.rows)
    assert "compiling 1 kernel," in repr(measured)
    assert ">cos<" in measured._repr_html_()


def test_ops_after_a_failed_walk_are_not_counted_as_backward():
    y = mt.ones(1, requires_grad=True).exp()
    y += 1
    with mt.profile() as measured:
        with pytest.raises(mt.AutogradError):
            y.backward()
        y.sin()
    assert {row.op: row.backward_seconds for row in measured.rows}["sin"] == 0


def test_memory():
    x, integers = mt.ones(100), mt.arange(100)
    with mt.profile() as measured:
        for _ in range(5):
            y = x * x  # two results are alive as each after the first is made
        y -= 1
        del y
        x + integers  # the cast is a copy
    assert {x.op: x.bytes for x in measured.rows} == {"multiply": 2000, "subtract": 0, "add": 800}
    assert measured.peak_bytes == 800


def test_the_trace_nests(tmp_path):
    model = nn.Sequential(nn.Linear(2, 2), nn.Tanh())
    with mt.profile() as measured:
        model(mt.ones(1, 2)).sum().backward()
    measured.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = [x for x in events if x["ph"] == "X"]
    assert sum(x["cat"] == "op" for x in spans) == sum(row.calls for row in measured.rows)
    named = {(x["cat"], x["name"]) for x in spans}
    assert named >= {
        ("forward", "1 (Tanh)"),
        ("backward", "0 (Linear)"),
        ("backward", "gradient of tanh"),
    }
    times = sorted((x["ts"], -x["ts"] - x["dur"]) for x in spans)
    for (_, end), (start, other_end) in itertools.combinations(times, 2):
        assert start >= -end - 0.01 or -other_end <= -end + 0.01


@pytest.mark.parametrize("anomaly_first", [False, True])
def test_the_tools_nest(anomaly_first):
    measured, x = mt.profile(), mt.ones(2)
    outer, inner = (mt.detect_anomaly(), measured)[:: 1 if anomaly_first else -1]
    with outer, inner:
        report = mt.explain(lambda: mt.explain(mt.exp, x[:1]))
        with pytest.raises(mt.AnomalyError):
            mt.explain(mt.log, -x)
    assert [step.op for step in report.steps] == ["slice", "exp"]
    assert [step.op for step in report.result.steps] == ["exp"]
    assert {row.op for row in measured.rows} == {"exp", "negative", "log"}
    assert observer.get() is None
    with pytest.raises(RuntimeError, match="new one"), measured:
        pass


@pytest.mark.parametrize(
    ("terminal", "quiet", "patience", "notices"),
    [(True, "", 0, 1), (True, "1", 0, 0), (False, "", 0, 0), (True, "", 60, 0)],
)
def test_the_notice(monkeypatch, terminal, quiet, patience, notices):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("MINITENSOR_QUIET", quiet)
    for name, value in {"PATIENCE": patience, "_told": False, "_done": []}.items():
        monkeypatch.setattr(compiling, name, value)
    for _ in range(2):
        with compiling.timed("kernel"):
            deadline = time.monotonic() + (120 if notices else 0.05)
            while not stream.getvalue() and time.monotonic() < deadline:
                time.sleep(0.01)
    assert stream.getvalue().count("please wait") == notices
