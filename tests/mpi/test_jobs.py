"""Real jobs, launched on this host by `mpiexec`."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import numpy as np
import pytest

import minitensor as mt

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[1] / "examples/data_parallel.py"
MPIEXEC = shutil.which("mpiexec", path=sysconfig.get_path("scripts")) or "mpiexec"
PRELUDE = "import os, sys, time; import minitensor as mt; from minitensor import distributed\n"


def launch(ranks, *arguments):
    """The exit status and all output of `python *arguments`, under mpiexec unless `ranks` is 0."""
    command = [MPIEXEC, "-n", ranks] * (ranks > 0) + [sys.executable, *arguments]
    environment = {k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(list(map(str, command)), env=environment, text=True, **pipes) as job:
        try:
            output, _ = job.communicate(timeout=240)  # enough to compile every kernel
        finally:
            job.terminate()  # which mpiexec passes on to the ranks
    return job.returncode, output


@pytest.mark.parametrize("ranks", [2, 3])
def test_the_checks_on_every_rank(ranks):
    status, output = launch(ranks, HERE / "rank_checks.py")
    assert status == 0, output
    assert re.search(rf"^[1-9]\d checks passed on {ranks} ranks$", output, re.MULTILINE)


def test_an_exception_ends_the_job_with_its_traceback():
    program = """
def fail():
    print(f"failing at {time.time()}.")
    raise KeyError("only here")

fail() if distributed.rank() == 2 else time.sleep(200) if distributed.rank() else None
distributed.barrier()
"""
    status, output = launch(3, "-c", PRELUDE + program)
    assert time.time() - float(re.search(r"failing at (.*)\.", output)[1]) < 10
    assert status != 0
    assert re.search(r"Rank 2 of 3 failed:\nTraceback.* in fail\n.*'only here'", output, re.DOTALL)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("import minitensor; {}['only here']", "KeyError: 'only here'"),
        ("import a_missing_module", "another rank exited before it joined"),
        ("sys.exit('no data')", "another rank exited before it joined"),
    ],
)
def test_a_failure_before_init_ends_the_job(failure, message):
    program = f"import os, sys\nif os.environ['PMI_RANK'] == '1': {failure}\n"
    status, output = launch(2, "-c", program + PRELUDE + "distributed.init()")
    assert status != 0
    assert message in output
    assert ("another rank" in output) == ("another rank" in message)


def test_a_rank_may_be_late_to_join():
    program = "time.sleep(4 * int(os.environ['PMI_RANK'])); distributed.barrier()"
    assert launch(2, "-c", PRELUDE + program) == (0, "")


def test_a_rank_that_exits_early_is_named():
    program = "sys.exit() if distributed.rank() == 1 else distributed.all_reduce(mt.ones(2))"
    status, output = launch(2, "-c", PRELUDE + program)
    assert status != 0
    assert "rank 1 is at its exit" in output


def test_a_rank_may_work_on_after_the_others_and_set_the_status():
    program = """
import subprocess
if distributed.rank() == 1:
    child = "from minitensor import distributed as d; print('child of', d.rank(), d.world_size())"
    subprocess.run([sys.executable, "-c", child], check=True)
    sys.exit(3)
"""
    status, output = launch(2, "-c", PRELUDE + program)
    assert status == 3
    assert "child of 1 2" in output


def test_without_mpi4py_no_rank_trains_alone():
    program = """
sys.modules["mpi4py"] = None
distributed.DistributedDataParallel(mt.nn.Linear(2, 2))
print("training")
"""
    status, output = launch(2, "-c", PRELUDE + program)
    assert status != 0
    assert "pip install mpi4py mpich" in output
    assert "training" not in output.splitlines()


def test_the_example_resumes_after_a_rank_is_killed(tmp_path):
    unbroken, resumed = tmp_path / "unbroken", tmp_path / "resumed"
    status, output = launch(0, EXAMPLE, unbroken, "--epochs", 10)
    assert status == 0, output

    program = f"""
import runpy, signal
step, steps = mt.optim.Lamb.step, []

def doomed(self):
    steps.append(step(self))
    if distributed.rank() == 1 and len(steps) == 20:  # in the fourth epoch
        os.kill(os.getpid(), signal.SIGKILL)

mt.optim.Lamb.step = doomed
runpy.run_path({str(EXAMPLE)!r}, run_name="__main__")
"""
    status, output = launch(2, "-c", PRELUDE + program, resumed, "--epochs", 10)
    assert status != 0
    assert mt.load(resumed)["epoch"] == 3, output

    status, output = launch(3, EXAMPLE, resumed, "--epochs", 10)
    assert status == 0, output
    assert "Resuming after epoch 3" in output
    assert float(re.search(r"images: (.*)%", output)[1]) > 93
    ours = mt.load(resumed)["model"]
    for name, expected in mt.load(unbroken)["model"].items():
        np.testing.assert_allclose(ours[name].numpy(), expected.numpy(), atol=1e-4, err_msg=name)
