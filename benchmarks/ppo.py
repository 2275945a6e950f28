"""Time CleanRL's own ppo.py, unmodified, on minitensor beside PyTorch.

    python benchmarks/ppo.py CHECKOUT [--steps N] [--turns N]

It needs gymnasium, tyro and tensorboard. It learns CartPole with its default settings. The rate is
the last that it prints, which covers the whole loop; the seconds are those of the whole process.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import environment

RUNS = {"PyTorch": [], "minitensor": ["-m", "minitensor.torch"]}
BATCH = 512  # steps between its updates


def run(script, door, steps):
    """The steps that it takes in a second, and the seconds from its start to its end."""
    command = [sys.executable, *door, script, f"--total-timesteps={steps}", "--no-cuda"]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        printed = subprocess.check_output(command, cwd=folder, env=environment(), text=True)
        return int(re.findall(r"SPS: (\d+)", printed)[-1]), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="a clone of vwxyzjn/cleanrl")
    parser.add_argument("--steps", type=int, default=50_000)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    script = options.checkout.resolve() / "cleanrl" / "ppo.py"
    run(script, RUNS["minitensor"], BATCH)  # fills the kernel cache
    turns = [
        [run(script, door, options.steps) for door in RUNS.values()] for _ in range(options.turns)
    ]
    medians = [
        [statistics.median(x) for x in zip(*runs, strict=True)] for runs in zip(*turns, strict=True)
    ]
    print(f"{'':12}{'steps/s':>9}{'speed':>7}{'seconds':>9}{'speed':>7}")
    for name, (rate, took) in zip(RUNS, medians, strict=True):
        print(
            f"{name:12}{rate:9.0f}{rate / medians[0][0]:7.2f}{took:9.1f}{medians[0][1] / took:7.2f}"
        )


if __name__ == "__main__":
    main()
