"""What only the stand-in can show of a step: its waits, its launches and its graphs."""

import contextlib
import gc
import importlib.util
import itertools
import math
import os
import re
import runpy
import shutil
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import stand_in
import stand_in_driver

import minitensor as mt
from minitensor import nn, optim
from minitensor.compiler import segments
from minitensor.machinery.cuda import graphs
from minitensor.nn import functional as F
from minitensor.optim.skipping import MOST_IN_DOUBT

SETTLED = 6  # calls, after which nothing is left to record, to move or to capture
STARTS = ("cuLaunchKernel", "cuGraphLaunch", "cublasGemm", "cudnnConvolution")


def watched(function, *arguments):
    """The calls that start work, after checking that the host gets nothing back."""
    stand_in.calls.clear(), stand_in.waits.clear()
    result = function(*arguments)
    assert not stand_in.waits
    assert "cuMemcpyDtoHAsync_v2" not in stand_in.calls
    return result, [name for name in stand_in.calls if name.startswith(STARTS)]


def is_one_graph(function, *arguments):
    return watched(function, *arguments)[1] == ["cuGraphLaunch"]


@pytest.fixture(scope="module")
def workloads():
    path = Path(__file__).parents[2] / "benchmarks/workloads.py"
    module = importlib.util.module_from_spec(
        spec := importlib.util.spec_from_file_location("w", path)
    )
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize(
    ("name", "dtype"),
    [*itertools.product(["gpt", "resnet18"], [None, "bfloat16"]), ("gpt", "float16")],
)
def test_a_step_never_waits_and_compiled_is_one_graph(name, dtype, workloads):
    """With dropout, clipping and a schedule; and in float16 with a scaler."""
    with stand_in.anew(hollow=True):
        model = nn.Sequential(workloads.WORKLOADS[name].build(nn), nn.Dropout(0.1)).cuda()
        groups = [[p for p in model.parameters() if (p.ndim > 1) is x] for x in (True, False)]
        optimizer = optim.AdamW([{"params": groups[0]}, {"params": groups[1], "weight_decay": 0}])
        schedule = optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
        scaler = optim.GradScaler(enabled=dtype == "float16")

        narrow = getattr(mt, dtype or "bfloat16")

        def step(x, y):
            optimizer.zero_grad()
            with mt.autocast("cuda", narrow, enabled=bool(dtype)):
                loss = F.cross_entropy(model(x), y)
            scaler.scale(loss).backward()
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            scaler.step(optimizer)
            scaler.update()
            schedule.step()
            return loss

        def batch():
            return [mt.tensor(x, device="cuda") for x in workloads.batch(name, 1 / 4)]

        step(*batch()), step(*batch())
        stand_in.launched.clear()
        starts = watched(lambda: step(*batch()))[1]
        assert ("cudnnConvolutionForward" if name == "resnet18" else STARTS[2]) in " ".join(starts)
        assert [x.program.name for x in stand_in.launched].count("each(adam_update)") == 1
        compiled, kept = mt.compile(step, strict=True), []
        for _ in range(SETTLED):
            kept += [given := batch(), compiled(*given)]  # so that all three have new addresses
        for _ in range(2):
            kept.append(given := batch())
            assert is_one_graph(compiled, *given)


def trained(device, wrap, calls):
    """Whatever may change between calls does: the batch, the noise, the rate and the count."""
    mt.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Dropout(0.2), nn.Linear(4, 2)).to(device)
    optimizer = optim.Adam(model.parameters(), 0.1)
    schedule = optim.lr_scheduler.ExponentialLR(optimizer, 0.8)

    @wrap
    def step(x, y):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
        schedule.step()
        return loss

    batches = [(mt.randn(5, 3).to(device), mt.randint(0, 2, 5).to(device)) for _ in range(calls)]
    return step, model, batches, [step(*batch) for batch in batches]


def assert_alike(found, expected):
    for ours, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours.tolist(), wanted.tolist(), 1e-4, 1e-6)


def test_a_graph_follows_eager_steps_on_the_cpu():
    stand_in.calls.clear()
    _, model, _, losses = trained("cuda", mt.compile(strict=True), 12)
    assert stand_in.calls.count("cuGraphLaunch") >= 12 - SETTLED
    _, twin, _, expected = trained("cpu", lambda step: step, 12)
    assert_alike([*losses, *model.parameters()], [*expected, *twin.parameters()])
    assert_alike([p.grad for p in model.parameters()], [p.grad for p in twin.parameters()])


def test_half_precision_parameters_follow_their_masters_in_a_graph():
    def run(device, wrap):
        params = [nn.Parameter(mt.ones(n, dtype="bfloat16").to(device)) for n in (3, 9)]
        optimizer = optim.AdamW(params, 0.001)  # too little for one step to show in bfloat16
        for p in params:
            p.grad = mt.ones_like(p)
        step = wrap(lambda: optimizer.step())
        [step() for _ in range(SETTLED)]
        assert is_one_graph(step) == (device == "cuda")
        return [*params, *[optimizer.state[p]["master"] for p in params]]

    assert_alike(run("cuda", mt.compile(strict=True)), run("cpu", lambda step: step))


def test_attention_in_a_graph_draws_new_noise_each_time():
    x = mt.randn(1, 1, 4, 8).astype("bfloat16").cuda()

    def attend(x):
        return F.scaled_dot_product_attention(x, x, x, dropout_p=0.5)

    runs = []
    for function in (attend, mt.compile(attend, strict=True)):
        mt.manual_seed(0)
        kept = [function(x) for _ in range(SETTLED + 2)]
        runs.append([y.tolist() for y in kept])
    assert runs[0] == runs[1]
    assert runs[1][-1] != runs[1][-2]
    assert is_one_graph(function, x)


def test_gradients_that_the_caller_keeps_are_not_written_again():
    step, model, batches, _ = trained("cuda", mt.compile(strict=True), SETTLED)
    kept = []
    for batch in batches:
        step(*batch)
        kept += [(p.grad, p.grad.tolist()) for p in model.parameters()]
    assert all(grad.tolist() == values for grad, values in kept)


def test_a_bad_label_in_a_graph_changes_no_parameter():
    step, model, batches, _ = trained("cuda", mt.compile(strict=True), SETTLED)
    before, labels = [p.tolist() for p in model.parameters()], mt.full(5, 7, device="cuda")
    assert is_one_graph(step, batches[0][0], labels)
    with pytest.raises(IndexError, match="label 7"):
        mt.cuda.synchronize()
    assert [p.tolist() for p in model.parameters()] == before


def test_a_scaler_skips_inside_a_graph_as_it_does_on_the_cpu():
    slopes = [math.inf, *[1, 2, 3] * 3, math.nan, math.inf, 1, 1, 1, math.inf] * 3
    assert len(slopes) > MOST_IN_DOUBT

    def run(device, wrap):
        params = [nn.Parameter(mt.ones(n).to(device)) for n in (3, 5)]
        optimizer, scaler = optim.Adam(params, 0.1), optim.GradScaler(growth_interval=3)

        @wrap
        def step(slope):
            optimizer.zero_grad()
            scaler.scale(sum((p * p).sum() for p in params) * slope).backward()
            scaler.step(optimizer)
            scaler.update()

        for slope in slopes:
            step(mt.tensor(float(slope)))
        starts = watched(step, mt.tensor(1.0))[1]
        assert starts == ["cuGraphLaunch"] * (device == "cuda")
        return params, scaler.state_dict(), [optimizer.state[p]["step"] for p in params]

    found, expected = run("cuda", mt.compile(strict=True)), run("cpu", lambda step: step)
    assert_alike(found[0], expected[0])
    assert found[1:] == expected[1:]


@pytest.mark.parametrize("cheap", [segments.CHEAP, 0])
def test_arguments_may_lie_anywhere_and_be_written(cheap, monkeypatch):
    """They get homes; or if that costs too much, each set of addresses has its own graph."""
    monkeypatch.setattr(segments, "CHEAP", cheap)

    @mt.compile(strict=True)
    def accumulate(total, x):
        total += x
        return total * x

    rows, results = mt.arange(60.0).reshape(12, 5), []
    there, totals = rows.cuda(), mt.zeros(3, 5, device="cuda")  # most rows are not aligned
    expected = np.zeros((3, 5))
    for i in [*range(12)] * 3:
        results.append((accumulate(totals[i % 3], there[i]), expected[i % 3] + rows[i].numpy()))
        expected[i % 3] = results[-1][1]
        results[-1][1][:] *= rows[i].numpy()
    assert totals.tolist() == expected.tolist()
    assert all(ours.tolist() == wanted.tolist() for ours, wanted in results)


def test_scratch_memory_stays_the_graphs_and_goes_with_it():
    x = mt.arange(24.0, device="cuda").reshape(4, 6)[:, ::2]  # which cuBLAS needs a copy of
    product, expected = mt.compile(lambda x: x @ x.mT, strict=True), (x @ x.mT).tolist()
    gc.collect(), mt.cuda.empty_cache()
    before = mt.cuda.memory_allocated()
    others = [product(x) for _ in range(SETTLED)]
    mt.cuda.empty_cache()
    others = [mt.full(12, 7.0, device="cuda") for _ in range(4)]
    assert product(x).tolist() == expected
    assert is_one_graph(product, x)
    assert all(y.tolist() == [7] * 12 for y in others)
    del product, others
    gc.collect(), stand_in.calls.clear(), mt.cuda.empty_cache()
    assert "cuGraphExecDestroy" in stand_in.calls
    assert mt.cuda.memory_allocated() == before


def test_a_users_step_sees_the_work_before_it():
    seen = []

    class Peeking(optim.Optimizer):
        def update(self, param, grad, state, group):
            seen.append(grad.tolist())

    p = nn.Parameter(mt.ones(2, device="cuda"))
    optimizer = Peeking([p], {"lr": 1.0})

    @mt.compile(strict=True)
    def step(x):
        optimizer.zero_grad()
        (p * x).sum().backward()
        optimizer.step()

    for i in range(SETTLED + 2):
        step(mt.full(2, float(i), device="cuda"))
    assert seen == [[i, i] for i in range(SETTLED + 2)]


def doubled(x):
    x *= 2
    return x


def test_a_capture_that_fails_is_said_once_and_loses_nothing(monkeypatch):
    with stand_in.anew():
        x, double = mt.ones(2, device="cuda"), mt.compile(doubled, strict=True)
        double(x)

        def refuse(result, graph, flags):
            raise stand_in_driver.Refused(stand_in_driver.CAPTURE_UNSUPPORTED)

        monkeypatch.setitem(stand_in_driver.FUNCTIONS, "cuGraphInstantiateWithFlags", refuse)
        with pytest.warns(RuntimeWarning, match="no CUDA graph could be made") as caught:
            [double(x) for _ in range(5)]
        assert (len(caught), x.tolist()) == (1, [64, 64])


def test_another_librarys_garbage_does_not_ruin_a_capture(monkeypatch):
    class Cycle:
        def __del__(self):
            with contextlib.suppress(stand_in_driver.Refused):
                stand_in_driver.unsafe()  # as freeing its memory would be

    def launch(*arguments, real=stand_in_driver.cuLaunchKernel):
        garbage = Cycle()
        garbage.itself = garbage
        del garbage
        if gc.isenabled():
            gc.collect(0)
        real(*arguments)

    monkeypatch.setitem(stand_in_driver.FUNCTIONS, "cuLaunchKernel", launch)
    with stand_in.anew():
        x, double = mt.ones(2, device="cuda"), mt.compile(doubled, strict=True)
        [double(x) for _ in range(SETTLED)]
        assert is_one_graph(double, x)
    assert gc.isenabled()


def test_graphs_that_do_nothing_fail_their_trial(monkeypatch):
    monkeypatch.setitem(stand_in_driver.FUNCTIONS, "cuGraphLaunch", lambda graph, stream: None)
    with stand_in.anew():
        x, double = mt.ones(2, device="cuda"), mt.compile(doubled, strict=True)
        with pytest.warns(RuntimeWarning, match="CUDA graph failed its trial"):
            double(x)
        assert [double(x) for _ in range(5)][-1].tolist() == [64, 64]


def test_a_function_keeps_few_graphs(monkeypatch):
    monkeypatch.setattr(segments, "CHEAP", 0)
    double = mt.compile(doubled, strict=True)
    tensors = [mt.ones(2, device="cuda") for _ in range(3 * graphs.MOST_GRAPHS)]
    gc.collect(), mt.cuda.synchronize()
    before = sum(isinstance(x, stand_in_driver.Executable) for x in stand_in_driver.things.values())
    for x in tensors:
        double(x), double(x), double(x)
    assert all(x.tolist() == [8, 8] for x in tensors)
    after = sum(isinstance(x, stand_in_driver.Executable) for x in stand_in_driver.things.values())
    assert 0 < after - before <= graphs.MOST_GRAPHS


def test_the_check_for_a_real_gpu_reports_every_failure(tmp_path):
    script = Path(__file__).parents[2] / "tools/gpu_check.py"
    tool = runpy.run_path(str(script))
    parts = [
        tool["start"](name, ["-c", code], tmp_path)
        for name, code in {
            "fails": "print('FAILED a\\nMISSED b'); exit(1)",
            "crashes": "raise KeyError(3)",
            "passes": "",
        }.items()
    ]
    assert tool["finish"](parts, time.monotonic() + 1000) == [
        "fails: FAILED a",
        "fails: MISSED b",
        "crashes: ended with status 1: KeyError: 3",
    ]
    hangs = tool["start"]("hangs", ["-c", "import time; time.sleep(1000)"], tmp_path)
    assert tool["finish"]([hangs], 0) == ["hangs: ran out of time"]


def test_the_check_for_a_real_gpu_hears_of_failures_from_tests_that_are_killed(tmp_path):
    """And it loads no plugin that just happens to be installed."""
    root = Path(__file__).parents[2]
    tool = runpy.run_path(str(root / "tools/gpu_check.py"))
    shutil.copy(root / "tests/cuda/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(
        "import os\ndef test_a(): assert 1 == 2\ndef test_b(): os._exit(9)"
    )
    (plugin := tmp_path / "other-1.dist-info").mkdir()
    (plugin / "METADATA").write_text("Name: other\nVersion: 1")
    (plugin / "entry_points.txt").write_text("[pytest11]\nother = no_such_module")
    arguments = [*tool["pytest_on"]([]), str(tmp_path / "test_it.py")]
    with mock.patch.dict(os.environ, MINITENSOR_TEST_DRIVER="", NUMBA_ENABLE_CUDASIM="1"):
        os.environ["PYTHONPATH"] = os.pathsep.join([str(root), str(tmp_path)])
        part = tool["start"]("tests", arguments, tmp_path)
    failure, end = tool["finish"]([part], time.monotonic() + 1000)
    assert re.fullmatch(r"tests: FAILED \S*test_a - assert 1 == 2", failure)
    assert end.startswith("tests: ended with status 9")


@pytest.mark.parametrize("section", ["gpt2", "small", "ops"])
def test_the_timings_run(section, monkeypatch, capsys):
    folder = Path(__file__).parents[2] / "benchmarks"
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "argv", ["gpu.py", section, "--tiny", "--warm"])
    with stand_in.anew(hollow=True), pytest.raises(SystemExit, match="False"):
        runpy.run_path(str(folder / "gpu.py"), run_name="__main__")
    assert " ms" in capsys.readouterr().out
