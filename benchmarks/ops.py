"""Every row of the op table beside PyTorch, in float32, alone and with its gradient.

    python benchmarks/ops.py                        # at 10², 10⁴ and 10⁶ elements
    python benchmarks/ops.py 'sort*' 'topk*' --sizes large

Figures add up in a file, so a sweep may be made in parts.
"""

import argparse
import fnmatch
import itertools
import json
import statistics
from pathlib import Path

import numpy as np
from harness import Bench
from op_cases import SIZES, calls, measure

import minitensor as mt

TURN = 8  # calls that a library times before the other has its turn
ROUNDS = 3  # of turns, whose median counts
PEERS = "minitensor", "torch"
MODES = "forward", "gradient"
TARGET = 0.5


def is_aside(name):
    """Whether the time is that of LAPACK or of an FFT, for which there is no target."""
    return list(calls()).index(name) >= list(calls()).index("linalg.inv") or name.endswith("stft")


def sweep(bench, names, size, rows):
    """Fill in the rows, and yield after each turn."""
    for start in range(0, len(names), TURN):
        some, turns = names[start : start + TURN], {peer: [] for peer in bench.peers}
        for _, peer in itertools.product(range(ROUNDS), bench.peers):
            worker = bench.worker(peer, peer)
            turns[peer].append(worker.ask("call", "op_cases.measure", some, size, True))
        for peer, found in turns.items():
            for name, *each in zip(some, *found, strict=True):
                times = {m: statistics.median(x[m] for x in each) for m in MODES if m in each[0]}
                rows.setdefault(name, {})[peer] = each[0] | times
        yield


def agree(ours, theirs):
    if len(ours) != len(theirs):
        return False
    scale = np.median(np.abs(np.nan_to_num(theirs)))
    return np.allclose(ours, theirs, rtol=1e-3, atol=1e-3 * max(scale, 1), equal_nan=True)


def report(size, rows, below):
    """The summary of a size, and each call whose speed over PyTorch's is below some ratio."""
    ratios, lines = {}, {}
    for name, row in rows.items():
        if len(row) == len(PEERS):
            ours, theirs = (row[peer] for peer in PEERS)
            if not agree(ours["values"], theirs["values"]):
                print(f"{name}: THE RESULTS DISAGREE, so it is left out")
                continue
            if "gradient" in theirs and "gradient" not in ours:
                print(f"{name}: OUR GRADIENT FAILS")
            modes = [mode for mode in MODES if mode in ours and mode in theirs]
            ratios[name] = [theirs[mode] / ours[mode] for mode in modes]
            cells = [f"{ours[m] * 1e6:10.0f} {theirs[m] / ours[m]:6.2f}" for m in modes]
            lines[name] = f"{name + ' *' * is_aside(name):50}{''.join(cells)}"
    print(f"\n{size + ': µs, and speed over PyTorch':50}{'alone':>17}{'with gradient':>17}")
    for name in sorted(ratios, key=lambda name: min(ratios[name])):
        if min(ratios[name]) < below:
            print(lines[name])
    for k, mode in enumerate(MODES):
        if found := [x[k] for name, x in ratios.items() if len(x) > k and not is_aside(name)]:
            print(
                f"{mode}: {len(found)} calls but for LAPACK and FFT (*), geometric mean "
                f"{statistics.geometric_mean(found):.2f}, worst {min(found):.2f}, "
                f"{sum(ratio < TARGET for ratio in found)} under {TARGET}"
            )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=["*"], help="patterns for op_calls.txt's names")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, default=PEERS, help="none: just report"
    )
    parser.add_argument("--below", type=float, default=1.0, help="list the ratios under this")
    parser.add_argument("--missing", action="store_true", help="pass over what the file holds")
    parser.add_argument("--warm", action="store_true", help="only compile the kernels")
    parser.add_argument("--file", type=Path, default=Path("build/ops.json"))
    given = parser.parse_args()
    names = [x for x in calls() if any(fnmatch.fnmatchcase(x, each) for each in given.names)]
    if not names:
        parser.error(f"no name in op_calls.txt matches {given.names}")
    if given.warm:
        for size in given.sizes:
            measure(mt, "minitensor", names, size, False)
        return
    figures = json.loads(given.file.read_text()) if given.file.exists() else {}
    given.file.parent.mkdir(parents=True, exist_ok=True)
    bench, draft = Bench(given.peers, quick=False), given.file.with_suffix(".new")
    try:
        for size in given.sizes:
            rows = figures.setdefault(size, {})
            held = {x for x, row in rows.items() if given.missing and set(given.peers) <= set(row)}
            for _ in sweep(bench, [x for x in names if x not in held], size, rows):
                draft.write_text(json.dumps(figures))
                draft.replace(given.file)
            report(size, {x: row for x, row in rows.items() if x in names}, given.below)
    finally:
        bench.dismiss()


if __name__ == "__main__":
    main()
