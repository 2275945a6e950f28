"""Teams. Some of a block's threads share a task, such as one row's sum.

Each thread folds its share of the task's elements into a state, and a tree in shared memory merges
the states. If tasks are too few to fill the device, each is cut into segments, a team for each.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import BLOCK, WARP, syncthreads
from minitensor.machinery.cuda.jobs import Job
from minitensor.machinery.intrinsics import parts, unravel
from minitensor.machinery.signatures import Shared
from minitensor.scalar_math import Scalar

States: TypeAlias = Annotated[Shared, BLOCK]

# Beside a float64, each of these widens to it. Beside a float32, Python's own would widen that.
ZERO, ONE, LOWEST = np.float32(0), np.float32(1), np.float32(-math.inf)


class Team(NamedTuple):
    """How a launch shares out its tasks."""

    size: int  # of a team; a power of two
    # From one of its threads to the next. If that is not 1, neighbours have neighbouring tasks.
    spacing: int
    per_block: int
    blocks: int
    tasks: int
    length: int  # of a task
    segments: int
    segment: int  # its length


def team_for(job: Job, tasks: int, length: int, in_runs: bool = True, segments: int = 1) -> Team:
    """Teams that fill the device. `in_runs` says whether a task's elements lie side by side."""
    count, segment = tasks * segments, parts(length, segments)
    least, most = (WARP, BLOCK) if in_runs or count < WARP else (1, BLOCK // WARP)
    wanted = max(least, BLOCK * job.driver.blocks // (4 * max(count, 1)), segment // 1024)
    size = min(most, 1 << (max(1, min(wanted, segment)).bit_length() - 1))
    per_block = BLOCK // size
    spacing, blocks = 1 if in_runs else per_block, parts(count, per_block)
    return Team(size, spacing, per_block, blocks, tasks, length, segments, segment)


def seat(block: int, thread: int, team: Team) -> tuple[int, int, int, range]:
    """A thread's task and segment, its lane in the team, and the positions that are its share.

    A thread with nothing to do must still reach the barriers. It has no share, and a lane of BLOCK.
    """
    before, lane, beside = unravel(thread, (0, team.size, team.spacing))
    number = block * team.per_block + before + beside
    segment, task = unravel(number, (team.segments, team.tasks))
    first, end = segment * team.segment, min((segment + 1) * team.segment, team.length)
    lane = lane if segment < team.segments else BLOCK
    return task, segment, lane, range(first + lane, end, team.size)


def merge_team(
    merge: Callable[..., Scalar], state: Scalar, thread: int, team: Team, states: Array
) -> Scalar:
    """The merge of all the team's states. Each round halves the number of threads at work."""
    if team.size == 1:
        return state
    lane = unravel(thread, (0, team.size, team.spacing))[1]
    states[thread], half = state, team.size >> 1
    while half:
        syncthreads()
        if lane < half:
            states[thread] = merge(states[thread], states[thread + half * team.spacing])
        half >>= 1
    syncthreads()
    return states[thread - lane * team.spacing]


def add_pairs(a: Scalar, b: Scalar) -> Scalar:
    return a[0] + b[0], a[1] + b[1]


def add_carefully(total: Scalar, excess: Scalar, term: Scalar) -> Scalar:
    """Kahan's sum, for a thread that may add up many terms in float32: (total, excess) again."""
    term -= excess
    grown = total + term
    return grown, (grown - total) - term if abs(grown) < math.inf else 0.0
