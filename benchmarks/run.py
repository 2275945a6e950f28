"""Time minitensor beside its peers: `python benchmarks/run.py [matmul] [step] [add] [import]`.

Each library has its own process. They take turns, with the same number of threads, and a figure is
the median over all turns. Their results are compared before anything is timed.
"""

import json
import os
import platform
import statistics
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import cases
import numpy as np

import minitensor as mt

TURNS = 9
REST = 0.15  # seconds between turns, in which the last library's spinning threads go to sleep
CORES = mt.get_num_threads()
# These two make OpenBLAS use kernels for an older processor.
ENVIRONMENT = {
    k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
}


class Worker:
    def __init__(self, peer):
        command = [sys.executable, str(Path(__file__).with_name("worker.py")), peer]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, text=True, env=ENVIRONMENT, **pipes)

    def ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


workers = {}


def measure(peers, case, *arguments, threads=CORES):
    """Median seconds by library, minitensor first."""
    values = {}
    for peer in ("minitensor", *peers):
        if peer not in workers:
            workers[peer] = Worker(peer)
        value = workers[peer].ask(case=case, arguments=arguments, threads=threads)
        if isinstance(value, str) and peer == "torch.compile":
            print(f"  ({peer} is left out: {value})")
            continue
        values[peer] = value
        np.testing.assert_allclose(value, values["minitensor"], rtol=1e-3, err_msg=peer)
    seconds = {peer: [] for peer in values}
    for _ in range(TURNS):
        for peer in values:
            time.sleep(REST)
            seconds[peer] += workers[peer].ask(count=5)
    return {peer: statistics.median(times) for peer, times in seconds.items()}


def show(label, seconds, form):
    ours = seconds["minitensor"]
    peers = [
        f"{peer} {form(t)} ({t / ours:.2f}x)" for peer, t in seconds.items() if peer != "minitensor"
    ]
    print(f"{label:28}{form(ours):>14}   {'   '.join(peers)}", flush=True)


def matmul():
    for size in (256, 1024):
        for threads in sorted({1, CORES}):
            seconds = measure(["numpy", "torch"], "matmul", size, threads=threads)
            show(
                f"matmul {size}, {threads} thread(s)",
                seconds,
                lambda t, n=size: f"{2e-9 * n**3 / t:.0f} GFLOP/s",
            )


def step():
    rate = 2 * 1024**3 / measure(["numpy"], "matmul", 1024)["numpy"]
    for name in cases.WORKLOADS:
        seconds = measure(["torch", "torch.compile", "jax.jit"], "step", name)
        show(f"{name} step", seconds, lambda t: f"{t * 1e3:.3f} ms")
        floor = cases.matmul_floor(name) / rate
        print(f"{'':28}matmul floor {floor * 1e3:.3f} ms, at NumPy's {rate / 1e9:.0f} GFLOP/s")


def add():
    for label, peers, recording in (
        ("", ["torch", "numpy"], False),
        (", recording", ["torch"], True),
    ):
        show(f"add 16{label}", measure(peers, "add", 16, recording), lambda t: f"{t * 1e6:.2f} us")


def imports():
    seconds = {"minitensor": [], "numpy": []}
    environment = {k: v for k, v in ENVIRONMENT.items() if k != "PYTHONDONTWRITEBYTECODE"}
    for _ in range(2 * TURNS):
        for name, times in seconds.items():
            code = (
                f"from time import perf_counter as now; t = now(); import {name}; print(now() - t)"
            )
            times.append(
                float(subprocess.check_output([sys.executable, "-c", code], env=environment))
            )
    show(
        "import",
        {k: statistics.median(v) for k, v in seconds.items()},
        lambda t: f"{t * 1e3:.0f} ms",
    )


if __name__ == "__main__":
    sections = {"matmul": matmul, "step": step, "add": add, "import": imports}
    if unknown := set(sys.argv[1:]) - set(sections):
        sys.exit(f"unknown sections {sorted(unknown)}; choose from {list(sections)}")
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "torch", "jax"))
    print(f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}, {versions}")
    print("In brackets: the peer's time over minitensor's, so above 1 minitensor is faster.\n")
    try:
        for name in sys.argv[1:] or sections:
            sections[name]()
    finally:
        for worker in workers.values():
            worker.process.communicate()
