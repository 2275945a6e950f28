"""python -m minitensor warm."""

import io
import os
import signal
import subprocess
import sys

import pytest
from support import output_of, python

from minitensor.__main__ import main
from minitensor.warming import command, workers


@pytest.fixture
def warm(monkeypatch):
    def warm(*arguments):
        monkeypatch.setattr(sys, "argv", ["minitensor", "warm", *arguments])
        main()

    return warm


def test_every_program_suits_every_dtype():
    code = """
        import minitensor as mt
        from minitensor.core.watching import Observer, observer
        from minitensor.warming.programs import PROGRAMS

        class Zeros(Observer):  # in place of the kernels, which would take long to compile
            def run(self, plan, operands, results, run):
                if plan.kernel.compiles:
                    seen.add(name)
                for x in results:
                    x[...] = 0

        seen = set()
        observer.set(Zeros())
        for dtype in ("float32", "float64", "bfloat16", "float16"):
            mt.set_default_dtype(dtype)
            for name, program in PROGRAMS.items():
                program()
        print(seen == set(PROGRAMS))
    """
    assert output_of(python(code, MINITENSOR_KERNELS="python")) == "True"


@pytest.mark.slow
def test_a_program_of_other_sizes_then_compiles_nothing(warm, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MINITENSOR_CACHE_DIR", str(tmp_path / "new folder"))
    warm("mlp", "optimizers", "random", "--jobs", "2")
    printed = capsys.readouterr()
    assert printed.out.startswith("Compiled the kernels")
    assert [line[:3] for line in printed.err.splitlines()] == ["0/3", "1/3", "2/3", "3/3"]
    code = """
        import sys, minitensor as mt
        model = mt.nn.Sequential(mt.nn.Linear(77, 500), mt.nn.ReLU(), mt.nn.Linear(500, 30))
        loss = mt.nn.functional.cross_entropy(model(mt.randn(50, 77)), mt.randint(0, 30, (50,)))
        loss.backward()
        mt.optim.AdamW(model.parameters()).step()
        print("numba" in sys.modules)
    """
    assert output_of(python(code)) == "False"
    warm("optimizers")
    assert capsys.readouterr().out.startswith("The kernels were already")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gpt"], "'gpt' is not one of mlp"),
        (["-j", "0"], "at least 1"),
        (["--dtype", "i"], "float64"),
    ],
)
def test_bad_options(warm, capsys, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        warm(*arguments)
    assert message in capsys.readouterr().err


def test_settings_under_which_nothing_would_be_kept(warm, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MINITENSOR_CACHE_DIR", str(tmp_path / "file" / "below"))
    with pytest.raises(SystemExit, match=r"cannot be written.*MINITENSOR_CACHE_DIR"):
        warm()
    monkeypatch.setenv("MINITENSOR_KERNELS", "python")
    with pytest.raises(SystemExit, match="nothing is compiled; unset it"):
        warm()


def test_a_failure_is_reported_and_leaves_no_worker(monkeypatch):
    started, start = [], workers._start
    monkeypatch.setattr(workers, "_start", lambda: started.append(start()) or started[-1])
    with pytest.raises(workers.Failure, match=r"(?s)lost in float32 failed.*KeyError"):
        list(workers.in_parallel([workers.Task("lost", "float32")] * 3, 2))
    assert [x.returncode is not None for x in started] == [True, True]


def test_a_terminal_gets_a_bar(warm, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(command, "in_parallel", lambda tasks, jobs: ((x, 1) for x in tasks))
    warm("mlp", "cnn", "mlp")
    assert [line.count("#") for line in stream.getvalue().split("\r")[1:]] == [0, 15, 30]
    assert stream.getvalue().count("\n") == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal to a group of processes")
def test_ctrl_c_ends_every_process(tmp_path):
    process = subprocess.Popen(
        [sys.executable, "-m", "minitensor", "warm", "random", "cnn", "transformer", "-j", "1"],
        env={**os.environ, "MINITENSOR_CACHE_DIR": str(tmp_path)}, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip
    assert [process.stdout.readline()[:3] for _ in range(2)] == ["0/3", "1/3"]
    os.killpg(process.pid, signal.SIGINT)
    assert "interrupted" in process.communicate()[0]
    assert process.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
