"""Time makemore's bigram model, unmodified, on minitensor beside PyTorch.

    python benchmarks/bigram.py CHECKOUT [--steps N] [--turns N]

It needs tensorboard. The words are random. The time is that between its first and last reports,
so it covers loading batches, training, and the words that it samples every 200 steps.
"""

import argparse
import statistics
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import environment
from ppo import RUNS

OPTIONS = "--type=bigram --num-workers=0 --input-file=words.txt"
WARM_UP = 210  # steps, by which it has sampled once


def milliseconds(folder, script, door, steps):
    command = [sys.executable, "-u", *door, script, *OPTIONS.split(), f"--max-steps={steps + 1}"]
    options = {"cwd": folder, "env": environment(), "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as process:
        reports = (line.split()[1] for line in process.stdout if "| step time" in line)
        stamps = {int(step): time.perf_counter() for step in reports}
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return 1e3 * (stamps[max(stamps)] - stamps[WARM_UP]) / (max(stamps) - WARM_UP)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="a clone of karpathy/makemore")
    parser.add_argument("--steps", type=int, default=2010)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    script, rng = options.checkout.resolve() / "makemore.py", np.random.default_rng(0)
    letters = list(string.ascii_lowercase)
    words = ["".join(rng.choice(letters, length)) for length in rng.integers(2, 16, 5000)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "words.txt").write_text("\n".join(words))
        turns = [
            [milliseconds(folder, script, door, options.steps) for door in RUNS.values()]
            for _ in range(options.turns)
        ]
    times = [statistics.median(column) for column in zip(*turns, strict=True)]
    print(f"{'':12}{'ms a step':>10}{'speed':>7}")
    for name, took in zip(RUNS, times, strict=True):
        print(f"{name:12}{took:10.2f}{times[0] / took:7.2f}")


if __name__ == "__main__":
    main()
