"""Time nanoGPT's own train.py, unmodified, on minitensor beside PyTorch.

    python benchmarks/nanogpt.py CHECKOUT

The model is the one that its README gives for a CPU, and the text is random. The times are those
that it prints. PyTorch runs eagerly, since its `compile` needs a C++ compiler.
"""

import argparse
import pickle
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

STEPS, WARM_UP, LETTERS = 40, 10, 65
OPTIONS = f"""
    --device=cpu --dataset=letters --n_layer=4 --n_head=4 --n_embd=128 --block_size=64
    --batch_size=12 --gradient_accumulation_steps=1 --eval_iters=1 --max_iters={STEPS}
"""
DOOR = ["-m", "minitensor.torch"]
RUNS = {"PyTorch": ([], False), "minitensor": (DOOR, False), "minitensor, compiled": (DOOR, True)}


def prepare(folder, checkout):
    shutil.copy(checkout / "configurator.py", folder)
    (data := folder / "data" / "letters").mkdir(parents=True)
    for part in ("train", "val"):
        np.random.default_rng(0).integers(0, LETTERS, 1 << 16, "u2").tofile(data / f"{part}.bin")
    (data / "meta.pkl").write_bytes(pickle.dumps({"vocab_size": LETTERS}))


def milliseconds(folder, checkout, door, compiled):
    command = [sys.executable, *door, checkout / "train.py", *OPTIONS.split()]
    printed = subprocess.check_output([*command, f"--compile={compiled}"], cwd=folder, text=True)
    return statistics.median(map(float, re.findall(r"time ([\d.]+)ms", printed)[WARM_UP:]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="a clone of karpathy/nanoGPT")
    checkout = parser.parse_args().checkout.resolve()
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder), checkout)
        times = {name: milliseconds(folder, checkout, *run) for name, run in RUNS.items()}
    print(f"{'':22}{'ms a step':>10}{'ratio':>7}")
    for name, time in times.items():
        print(f"{name:22}{time:10.1f}{time / times['PyTorch']:7.2f}")


if __name__ == "__main__":
    main()
