"""The short way through Numba, compiles that overlap, and the notice of a wait."""

import ctypes
import gc
import io
import itertools
import os
import sys
import threading
import types

import pytest

import minitensor as mt
from minitensor.core import loading, rehearsal
from minitensor.core.plan import plans
from minitensor.machinery import compiling
from minitensor.machinery.cpu import backlog, native, pool
from minitensor.machinery.cpu.generation import Generation
from minitensor.ops.matmul import Matmul


def swaps(a, b):
    for _ in range(a, b):
        a, b = b, a + b
    return 100 * a + b


def nested_loops(a, b):
    total = 0
    for i in range(a):
        if i == b:
            continue
        for j in range(b, i, -2):
            total += i * j + 1
            if total > 20:
                break
        else:
            total -= 1
    return total


def ends(a, b):  # compiled, a slice that has no start begins at 0
    part, numbers = slice(min(a, b, 2), max(a, b)), range(a, 7, 3)
    return 1000 * part.start + 100 * part.stop + 10 * slice(b).start + numbers.stop - numbers.step


def inner_function(a, b):
    def twice(x):
        return swaps(x, b) * 2

    return twice(a) + twice(1)


def raises(a, b):
    if a > b:
        raise ValueError
    return a // 2 + b % 3


def calls_what_raises(a, b):
    return abs(raises(a, b)) + 1


def callable_at(address):
    return ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)(address)


def test_our_functions_compile_to_what_python_gives(monkeypatch):
    functions = [swaps, nested_loops, inner_function, calls_what_raises, ends]
    for function in (*functions, raises):
        monkeypatch.setattr(function, "__module__", "minitensor.anything")
    compiled = list(map(callable_at, native.addresses(functions)))
    for a, b in itertools.product(range(-2, 7), repeat=2):
        expected = [f(a, b) for f in functions[:3]]
        expected.append(native.RAISED if a > b else calls_what_raises(a, b))
        expected.append(1000 * min(a, b, 2) + 100 * max(a, b) + 4)
        assert [f(a, b) for f in compiled] == expected


@pytest.fixture
def unseen(tmp_path, monkeypatch, threads):
    """Makes functions that no cache has. Each adds its `number` to a + b."""
    monkeypatch.setenv("MINITENSOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(backlog, "_waiting", {})
    threads(2)

    def unseen():
        module = types.ModuleType("numbers")
        module.number = int.from_bytes(os.urandom(6))
        return lambda a, b: a + b + module.number, module

    return unseen


class Slow(threading.Thread):
    def is_alive(self):
        return bool(backlog._waiting) or super().is_alive()  # so that all that waits is begun


def test_a_function_that_changes_while_it_waits_is_not_cached_as_the_old_one(unseen, monkeypatch):
    monkeypatch.setattr(threading, "Thread", Slow)
    function, module = unseen()
    entry, number = native._of_integers(function), module.number
    backlog.add(backlog.key_of(entry), entry, urgent=False)
    module.number += 1
    native.address(unseen()[0])
    assert not backlog._waiting
    module.number = number
    assert callable_at(native.address(function))(1, 2) == number + 3


def test_an_error_goes_to_whoever_asks_for_that_function(unseen, monkeypatch):
    monkeypatch.setattr(threading, "Thread", Slow)
    (good, module), bad = unseen(), native._of_integers(lambda a, b: a.nothing)
    backlog.add(backlog.key_of(bad), bad, urgent=False)
    assert callable_at(native.address(good))(1, 2) == module.number + 3
    with pytest.raises(TypeError, match="nothing"):
        native.address(bad)


def test_compiling_where_no_thread_can_start(unseen, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    monkeypatch.setattr(compiling, "_someone_waits", lambda: True)
    function, module = unseen()
    assert callable_at(native.address(function))(1, 2) == module.number + 3


def test_a_rehearsal_finds_the_gradients_kernels_and_changes_nothing(monkeypatch):
    def note(functions):
        asked.append(functions[0].kernel.__name__)
        raise loading.NotCompiled

    a, b, bias = mt.ones(64, 64), mt.ones(64, 64), mt.ones(64, requires_grad=True)
    asked, op = [], Matmul(False, False)
    monkeypatch.setattr(pool, "_find", note)
    plans.clear()
    with mt.no_grad():
        rehearsal._rehearse(op, [a, b, bias])
    assert asked == []
    assert not mt.explain(rehearsal._rehearse, op, [a, b, bias]).steps
    assert asked == ["fold"]  # the sum over the rows; neither matrix wants a gradient
    assert (bias.grad, a._version, b._version) == (None, None, None)
    assert not loading.is_rehearsal.get()


def test_each_long_wait_is_announced_once(monkeypatch):
    class Timer:
        """On a clock that only the test moves."""

        def __init__(self, delay, action):
            self.due, self.action, self.cancel = now + delay, action, lambda: None

        def start(self):
            timers.append(self)

    def compile_for(seconds, *, after):
        nonlocal now
        now += after
        with compiling.timed("kernel"):
            now += seconds
            if timers and (timer := timers.pop()).due <= now:
                timer.action()
        return stream.getvalue().splitlines()

    now, timers, stream = 100.0, [], io.StringIO()
    stream.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.delenv("MINITENSOR_QUIET", raising=False)
    monkeypatch.setattr(threading, "Timer", Timer)
    clock = types.SimpleNamespace(perf_counter=lambda: now)
    for name, value in {"time": clock, "_told": 0.0, "_done": []}.items():
        monkeypatch.setattr(compiling, name, value)
    assert compile_for(0.6, after=0) == []
    assert compile_for(0.6, after=60) == []  # short waits do not add up
    assert compile_for(0.6, after=0.1) == [compiling.NOTICE]
    assert compile_for(5, after=0.1) == [compiling.NOTICE]
    assert compile_for(1.5, after=60) == [compiling.NOTICE, compiling.REMINDER]


def test_text_that_llvm_refuses_is_an_error_and_not_a_crash():
    good = "define i64 @entry() { ret i64 0 }"
    with pytest.raises(RuntimeError, match="parsing"):
        Generation([good, "nonsense"], "entry")
    cycle = [Generation([good], "entry")]  # one that nobody asks for is left to the collector
    cycle.append(cycle)
    del cycle
    gc.collect(0)


def square(x):
    return x * x


def test_a_formula_that_passes_a_lambda_is_refused():
    def twice(function, x):
        return function(function(x))

    @mt.extend.elementwise()
    def formula(x):
        return twice(lambda y: square(y) + 1.0, x)

    with pytest.raises(TypeError, match="passes a lambda"):
        formula(mt.ones(2))
