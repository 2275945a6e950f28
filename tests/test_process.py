"""Threads, forks, signals and start-up."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import output_of, python

import minitensor as mt
from minitensor.core.loading import first_use
from minitensor.core.threads import default_count
from minitensor.machinery.cpu import target

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")


def test_heavy_libraries_load_on_first_use():
    code = """
        import sys, minitensor as mt
        x = mt.ones(3, requires_grad=True)
        (x * x).sum().backward()
        print(sorted({"numba", "llvmlite.binding", "ml_dtypes", "torch", "jax"} & set(sys.modules)))
    """
    assert output_of(python(code, MINITENSOR_KERNELS="default")) == "[]"


def test_what_few_programs_need_loads_on_first_use():
    code = """
        import sys, minitensor as mt
        late = "data.loader", "distributed.world", "debug.detector", "nn.linear", "backends"
        print([name for name in late if f"minitensor.{name}" in sys.modules])
        print("DataLoader" in dir(mt.data), hasattr(mt.data, "Loader"))
        from minitensor.nn.linear import Linear  # as unpickling does
        assert mt.nn.Linear is Linear and all(hasattr(mt.nn, name) for name in mt.nn.__all__)
        from minitensor.distributed import *
        print(world_size(), len(mt.data.DataLoader([1, 2])))
    """
    assert output_of(python(code)).splitlines() == ["[]", "True False", "1 2"]


def test_results_do_not_depend_on_the_number_of_threads(threads):
    x = mt.randn(700, 500)

    def results():
        return [
            y.numpy().tobytes()
            for y in (x @ x.T, x.T @ x, x[0] @ x.T, x.sum(), x.sum(0), x.T.exp(), x.softmax())
        ]

    expected = results()
    for count in (1, 2, 7, 3):
        threads(count)
        assert mt.get_num_threads() == count
        assert results() == expected
    with pytest.raises(ValueError, match="threads"):
        mt.set_num_threads(0)


def test_the_default_number_of_threads_respects_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    (tmp_path / "cpu.max").write_text("max 100000")
    assert default_count(str(tmp_path)) == 16
    (tmp_path / "cpu.max").write_text("450000 100000")
    assert default_count(str(tmp_path)) == 5
    monkeypatch.setenv("OMP_NUM_THREADS", "3,1")
    assert default_count(str(tmp_path)) == 3


def test_several_threads_call_ops_each_in_its_own_grad_mode():
    together = threading.Barrier(4)

    def work(number):
        array = np.random.default_rng(number).integers(-3, 3, (200, 200)).astype(np.float64)
        expected = (array @ array).sum()
        with mt.no_grad() if number == 0 else mt.enable_grad():
            together.wait()
            for _ in range(100):
                x = mt.tensor(array, requires_grad=True)
                y = (x @ x + 0).sum()
                assert (y.item(), y.requires_grad) == (expected, number != 0)
                if number:
                    y.backward()
                    np.testing.assert_array_equal(x.grad, array.sum(1) + array.sum(0)[:, None])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_an_idle_process_uses_no_cpu():
    code = """
        import time, minitensor as mt
        mt.set_num_threads(4)
        mt.ones(10**6).exp()
        time.sleep(0.5)
        before = time.process_time()
        time.sleep(0.5)
        print(time.process_time() - before < 0.05)
    """
    assert output_of(python(code)) == "True"


@needs_fork
def test_fork_while_kernels_run_and_compile(tmp_path):
    code = """
        import os, signal, threading, time, warnings, minitensor as mt
        warnings.simplefilter("ignore", DeprecationWarning)
        mt.set_num_threads(2)
        x, going = mt.ones(500_000), True

        def compute():
            while going:
                assert (x + x)[-1] == 2

        thread = threading.Thread(target=compute)
        thread.start()
        codes = []
        for delay in (0.01, 0.5, 0.01, 0.003, 0.007):  # the first falls in the first compile
            time.sleep(delay)
            if (child := os.fork()) == 0:
                signal.alarm(120)
                os._exit(0 if (x * 3 + x).numpy().sum() == 2_000_000 else 1)
            codes.append(os.waitpid(child, 0)[1])
        going = False
        thread.join()
        print(codes)
    """
    assert output_of(python(code, MINITENSOR_CACHE_DIR=str(tmp_path))) == "[0, 0, 0, 0, 0]"


@needs_fork
@pytest.mark.slow
def test_a_gradients_kernel_that_was_compiled_ahead_survives_a_fork_and_an_exit(tmp_path):
    code = """
        import os, signal, threading, warnings, minitensor as mt
        from minitensor.machinery.cpu import backlog
        warnings.simplefilter("ignore", DeprecationWarning)
        mt.set_num_threads(2)
        # However the threads are timed, all that waits is begun.
        is_alive = threading.Thread.is_alive
        threading.Thread.is_alive = lambda x: bool(backlog._waiting) or is_alive(x)

        x = mt.full((5000,), 0.5, requires_grad=True)
        y = x.tanh()
        print(len(backlog._begun), flush=True)
        if (child := os.fork()) == 0:
            signal.alarm(120)
            y.backward(mt.ones(5000))
            os._exit(0 if abs(x.grad[0].item() - 0.786448) < 1e-6 and not backlog._begun else 1)
        print(os.waitpid(child, 0)[1])
        x.sigmoid()
    """
    assert output_of(python(code, MINITENSOR_CACHE_DIR=str(tmp_path))).split() == ["1", "0"]


@needs_fork
def test_ctrl_c_in_a_training_run():
    process = python("""
        import signal, minitensor as mt
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.alarm(200)  # if an interrupt is lost, fail rather than train for ever
        model, x = mt.nn.Linear(300, 300), mt.ones(300, 300)
        optimizer = mt.optim.SGD(model.parameters())

        def step():
            optimizer.zero_grad()
            model(x).mean().backward()
            optimizer.step()

        step()
        for _ in range(10):
            try:
                print("training", flush=True)
                while True:
                    step()
            except KeyboardInterrupt:
                assert mt.is_grad_enabled()
        step()
        print(mt.allclose(model.bias.grad, 1 / 300), (x @ x)[0, 0].item())
    """)
    for attempt in range(10):
        assert process.stdout.readline() == "training\n"
        threading.Event().wait(0.02 + attempt / 700)
        process.send_signal(signal.SIGINT)
    assert output_of(process) == "True 300.0"


@pytest.mark.parametrize(
    ("module", "use"),
    [
        ("numba.core.types.npytypes", "mt.extend.elementwise()(lambda x: x + UNSEEN)(mt.ones(1))"),
        ("llvmlite.binding.ffi", "mt.ones(5000) * 2"),
        ("ml_dtypes._finfo", "mt.ones(1, dtype='bfloat16')"),
        ("safetensors._safetensors_rust", "mt.save(1, PATH)"),
    ],
)
def test_ctrl_c_waits_for_an_import_on_first_use(module, use, tmp_path):
    code = f"""
        import os, signal, sys, minitensor as mt

        PATH = {str(tmp_path / "saved")!r}
        UNSEEN = int.from_bytes(os.urandom(4))  # so that no cache has the kernel

        class Impatient:
            def find_spec(self, name, path, target=None):
                if name == "{module}":
                    signal.raise_signal(signal.SIGINT)
                    signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.meta_path.insert(0, Impatient())
        try:
            {use}
        except KeyboardInterrupt:
            print("interrupted", "{module}" in sys.modules)
        sys.meta_path.pop(0)
        {use}
        print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
    """
    assert output_of(python(code)).splitlines() == ["interrupted True", "True"]


def test_a_programs_own_handler_of_ctrl_c_runs_once_after_a_first_use():
    events = []
    before = signal.signal(signal.SIGINT, lambda *_: events.append("handled"))
    try:
        with first_use():
            with first_use():
                signal.raise_signal(signal.SIGINT)
            events.append("loaded")
    finally:
        signal.signal(signal.SIGINT, before)
    assert events == ["loaded", "handled"]


@needs_fork
def test_a_first_compile_registers_no_fork_handler_that_takes_a_lock():
    code = """
        import os, minitensor as mt

        late, register = [], os.register_at_fork
        os.register_at_fork = lambda **when: (late.append(when.get("before")), register(**when))
        unseen = int.from_bytes(os.urandom(4))
        mt.extend.elementwise()(lambda x: x + unseen)(mt.ones(1))
        print([handler for handler in late if handler])
    """
    assert output_of(python(code)) == "[]"


def test_a_processor_that_llvm_cannot_name_keeps_its_features(monkeypatch):
    import llvmlite.binding as llvm

    monkeypatch.delenv("NUMBA_CPU_NAME", raising=False)
    monkeypatch.delenv("NUMBA_CPU_FEATURES", raising=False)
    look = target.host.__wrapped__
    named = look()
    monkeypatch.setattr(llvm, "get_host_cpu_name", lambda: "generic")
    assert look() == named._replace(name="generic")
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")  # a request for code that runs anywhere
    assert look().features == ""


def test_asking_for_cuda_says_what_to_install():
    code = """
        import sys, minitensor as mt
        from minitensor.machinery.cuda import gpu

        sys.modules["numba_cuda"] = None
        gpu.open_library = lambda: open("no such driver")
        print(mt.cuda.is_available(), mt.cuda.device_count())
        try:
            mt.nn.Linear(1, 1).to("cuda")
        except mt.DeviceError as error:
            print(error)
    """
    output = output_of(python(code, NUMBA_ENABLE_CUDASIM="0"))
    assert output.startswith("False 0")
    assert 'pip install ".[cuda]"' in output
    assert "no NVIDIA driver" in output


def test_threads_that_add_to_one_gradient_lose_nothing():
    x = mt.zeros(200_000, requires_grad=True)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (x * 1).sum().backward(), range(1000)))
    assert (x.grad == 1000).all()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_helpers_that_leave_the_callers_core_keep_their_affinity(threads):
    threads(4)
    x = mt.ones(1 << 20)
    for _ in range(200):
        x + x

    def masks():
        return {frozenset(os.sched_getaffinity(int(x))) for x in os.listdir("/proc/self/task")}

    # A helper's mask is narrow while it waits for its new core, which may be busy for long.
    deadline = time.monotonic() + 120
    while (found := masks()) != {frozenset(os.sched_getaffinity(0))}:
        assert time.monotonic() < deadline, found
        time.sleep(0.01)
