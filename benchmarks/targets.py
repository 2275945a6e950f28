"""The project's targets, each as a figure worked out from every row of one table."""

import statistics
from collections.abc import Callable
from typing import NamedTuple

MB = 1e6


class Target(NamedTuple):
    what: str
    table: str
    figure: Callable  # of a row; a KeyError means that the row lacks a measurement
    worst: float | None  # the bound on each row's figure; None if it is only for information
    mean: float | None = None  # the bound on their geometric mean
    at_most: bool = False
    only: tuple[str, ...] = ()  # the rows, if not all
    needs: tuple[str, ...] = ()  # columns without which a figure is incomplete


def speed(ours, *peers):
    """The fastest peer's time over ours."""

    def figure(row):
        return min([row[peer] for peer in peers if peer in row] or [row[peers[0]]]) / row[ours]

    return figure


def over(above, below, least=0):
    return lambda row: max(row[above], least) / max(row[below], least)


def extra_seconds(row):
    return row["warm cache"] - row["eager steps"]


EAGER, COMPILED, BOTH = "minitensor", "mt.compile", ("torch", "numpy")
TORCH, ALL = ("torch", "torch.channels_last"), ("torch", "torch.compile", "jax.jit")
# fmt: off
TARGETS = [
    Target("Training: speed over PyTorch's best setting", "train",
           speed(EAGER, *TORCH), 1.1, 1.75),
    Target("Training: PyTorch's time over the matmul floor", "train", speed("floor", *TORCH), None),
    Target("Training: share of the matmul floor reached", "train", over("floor", EAGER), None),
    Target("Inference: speed over PyTorch's best setting", "infer", speed(EAGER, *TORCH), 1.25),
    Target("16-element add: speed over PyTorch", "add", speed(EAGER, "torch"), 1.5),
    Target("Kernels: speed over the faster of PyTorch and NumPy", "kernels",
           speed(EAGER, *BOTH), 0.8, 1.25, needs=BOTH),
    Target("Matmul: speed over the faster of OpenBLAS and PyTorch", "matmul",
           speed(EAGER, *BOTH), 0.75, 0.95, needs=BOTH),
    Target("AdamW: speed over PyTorch's fused one", "optim", speed(EAGER, "torch"), 1),
    Target("Lamb: time over AdamW's", "optim", over("Lamb", EAGER), 1.7, at_most=True),
    Target("Memory that a step adds, over PyTorch's", "memory", over(EAGER, "torch"), 1,
           at_most=True),
    Target("Growth over 1,000 steps, MB", "growth", lambda row: row["growth"] / MB, 1,
           at_most=True),
    Target("Start to first step: time over PyTorch's", "start", over(EAGER, "torch"), 0.5,
           at_most=True, only=("mlp",)),
    Target("Start to first step with no kernel cache, s", "start", lambda row: row[EAGER], 8,
           at_most=True, only=("cold-mlp",)),
    # "In step with the work" is read as within a quarter. Under 1 MB, memory is mostly noise.
    Target("Ten times the batch: time over one batch's", "scaling", over("ten times", "batch"),
           12.5, at_most=True),
    Target("Ten times the batch: memory over one batch's", "scaling-memory",
           over("ten times", "batch", least=MB), 12.5, at_most=True),
    Target("Two processes on the same cores: share of speed kept", "sharing",
           over("alone", "together"), 1 / 3),
    Target("CPU used in the second after a step, %", "idle", lambda row: 100 * row["CPU"], 1,
           at_most=True),
    Target("Compiled: speed over the fastest of PyTorch, torch.compile and jax.jit", "train",
           speed(COMPILED, *ALL, *TORCH), 1.25, 2, needs=ALL),
    Target("Compiled: the fastest peer's time over the matmul floor", "train",
           speed("floor", *ALL, *TORCH), None),
    Target("Compiled: speed over eager", "train", speed(COMPILED, EAGER), 1),
    Target("Compiled: share of the matmul floor reached", "train", over("floor", COMPILED), None),
    Target("Compiled: memory over eager's", "memory", over(COMPILED, EAGER), 1, at_most=True),
    Target("Compiled: ten elementwise ops' time over one's", "chain",
           over("ten ops, compiled", "one op"), 1.5, at_most=True),
    Target("First compiled call, empty caches: time over torch.compile's", "first-call",
           over(COMPILED, "torch.compile"), 1 / 3, at_most=True),
    Target("The same for three calls", "third-call", over(COMPILED, "torch.compile"), None,
           at_most=True),
    Target("First compiled call, warm cache: s more than an eager step", "first-call",
           extra_seconds, 1, at_most=True),
    Target("The same for three calls", "third-call", extra_seconds, None, at_most=True),
    Target("Two ranks with a batch each: speed over one", "ranks",
           over("one rank", "two, a batch each"), 1.7),
    Target("Two ranks with half a batch each: speed over one", "ranks",
           over("one rank", "two, half each"), None),
]
# fmt: on


def judged(target, tables):
    """A line of the table of targets, or None if the run had nothing to do with this one."""
    rows = tables.get(target.table, {})
    rows = {name: row for name, row in rows.items() if name in (target.only or rows)}
    if not rows:
        return None
    figures, complete = {}, True
    for name, row in rows.items():
        try:
            figures[name] = target.figure(row)
        except KeyError:
            complete = False
        complete &= all(column in row for column in target.needs)
    sign = "≤" if target.at_most else "≥"
    mean_goal, worst_goal = (f"{sign} {x:.3g}" if x else "" for x in (target.mean, target.worst))
    if not figures:
        return [target.what, "", mean_goal, "", worst_goal, "not measured"]

    def holds(figure, bound):
        return bound is None or (figure <= bound if target.at_most else figure >= bound)

    name = (max if target.at_most else min)(figures, key=figures.get)
    mean = statistics.geometric_mean(figures.values()) if min(figures.values()) > 0 else None
    met = holds(figures[name], target.worst) and holds(mean, target.mean)
    verdict = "" if target.worst is None else "met" if met else "NOT MET"
    return [
        target.what,
        f"{mean:.2f}" if mean and (target.mean or len(figures) > 1) else "",
        mean_goal,
        f"{figures[name]:.2f} ({name})",
        worst_goal,
        verdict if complete else f"{verdict} (incomplete)".strip(),
    ]
