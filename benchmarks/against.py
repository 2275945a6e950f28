"""This checkout beside another, in turns: each workload's step, and its first with an empty cache.

python benchmarks/against.py path/to/other/checkout [steps] [cold]
"""

import contextlib
import statistics
import sys
import tempfile
from pathlib import Path

from harness import FOLDER, Worker, check_agreement
from workloads import MAIN, WORKLOADS

TURNS, COLD_TURNS = 15, 3


def steps(folders):
    """For each workload, the median over turns of this checkout's time over the other's."""
    with contextlib.ExitStack() as stack:
        workers = [Worker("minitensor", PYTHONPATH=folder) for folder in folders]
        for worker in workers:
            stack.callback(worker.close)
        for name in WORKLOADS:
            losses = [worker.ask("prepare", "cases.train", name) for worker in workers]
            check_agreement(*losses)
            turns = [[min(worker.ask("turn", 0.06)) for worker in workers] for _ in range(TURNS)]
            ratio = statistics.median(ours / theirs for ours, theirs in turns)
            yield name, ratio, "the same losses" if losses[0] == losses[1] else "close losses"


def first_step(folder, name):
    with tempfile.TemporaryDirectory() as cache:
        worker = Worker("minitensor", PYTHONPATH=folder, MINITENSOR_CACHE_DIR=cache)
        with contextlib.closing(worker):
            return worker.ask("call", "probes.first_calls", name)[0]


def cold(folders):
    for name in MAIN[1:]:
        turns = [[first_step(folder, name) for folder in folders] for _ in range(COLD_TURNS)]
        ours, theirs = map(min, zip(*turns, strict=True))
        yield name, ours / theirs, f"{ours:.1f} s against {theirs:.1f} s"


if __name__ == "__main__":
    folders = FOLDER.parent.resolve(), Path(sys.argv[1]).resolve()
    for part in (steps, cold):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            print(f"{part.__name__}: time over the other checkout's")
            ratios = []
            for name, ratio, note in part(folders):
                ratios.append(ratio)
                print(f"  {name:16}{ratio:.3f}  {note}", flush=True)
            print(f"  {'geometric mean':16}{statistics.geometric_mean(ratios):.3f}")
