"""Block reductions. A team shares a task: each thread gathers a state, and a tree merges them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitensor.machinery.cuda.driver import Driver
from minitensor.machinery.cuda.program import BLOCK, OWN, STEPS, THREADS, Program, Work, divided
from minitensor.machinery.instructions import Pointer, pointer
from minitensor.scalar_math import Scalar

STATE_BYTES: int = 32  # room for any state
_SMALL = np.int32(0)

# The parameters. Those of the kernel that uses the teams follow, from MORE.
TASKS, TEAM, SPACING, MORE = range(OWN, OWN + 4)


def teamwork(
    name: str,
    parameters: int,
    start: Any,
    gather: Callable[..., Any],
    merge: Callable[..., Any],
    conclude: Callable[..., None],
) -> Program:
    """A kernel from `gather(p, task, lane)`, `merge(a, b)` and `conclude(p, task, lane, state)`.

    `start` is a value of the state's type. Every lane concludes, with the whole team's state.
    """

    def step(p: Pointer, thread: int, item: int, number: int, shared: int, kept: Pointer) -> None:
        states, team, spacing = pointer(shared, start), p[TEAM], p[SPACING]
        # A team's threads are neighbours; or they are spaced out, and neighbours have other tasks.
        lane = divided(thread, spacing, _SMALL) & (team - 1)
        seat = divided(thread, team, _SMALL) if spacing == 1 else thread & (spacing - 1)
        task = item * divided(p[THREADS], team, _SMALL) + seat
        if task >= p[TASKS]:
            return
        if number == 0:
            states[thread] = gather(p, task, lane)
        elif number == p[STEPS] - 1:
            conclude(p, task, lane, states[thread - lane * spacing])
        elif lane < team >> number:
            states[thread] = merge(states[thread], states[thread + (team >> number) * spacing])

    return Program(name, step, MORE - OWN + parameters, STATE_BYTES * BLOCK)


def add_pairs(a: Scalar, b: Scalar) -> Scalar:
    return a[0] + b[0], a[1] + b[1]


def add_carefully(total: Scalar, excess: Scalar, term: Scalar) -> Scalar:
    """Kahan's sum, for a thread that may add up many terms in float32: (total, excess) again."""
    term -= excess
    grown = total + term
    return grown, (grown - total) - term if abs(grown) < math.inf else 0.0


def team_size(driver: Driver, tasks: int, length: int, *, side_by_side: bool) -> int:
    """How many threads share each task: enough to fill the device, and to read memory in runs."""
    least, most = (
        (driver.warp, driver.threads) if side_by_side else (1, driver.threads // driver.warp)
    )
    wanted = max(least, driver.threads * driver.blocks // (4 * tasks), length // 1024)
    return min(most, 1 << (max(1, min(wanted, length)).bit_length() - 1))


def launcher(
    driver: Driver, program: Program, tasks: int, length: int, *, side_by_side: bool = True
) -> Callable[[Sequence[int]], None]:
    """A function of the kernel's further parameters that runs tasks of `length` elements each."""
    team = team_size(driver, tasks, length, side_by_side=side_by_side or tasks < driver.warp)
    seats = driver.threads // team
    launch = driver.launcher(program, Work(-(-tasks // seats), team.bit_length() + 1, team > 1))
    own = [tasks, team, 1 if side_by_side else seats]
    return lambda more: launch([*own, *more])
