"""Teams. Some of a block's threads share a task, such as one row's sum.

Each thread folds its share of the task's elements into a state. Shuffles merge the states within a
warp, and shared memory those of several warps. If tasks are too few to fill the device, each is cut
into segments, a team for each.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from minitensor.core.spec import Array
from minitensor.machinery.cuda.intrinsics import BLOCK, WARP, shuffle, syncthreads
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


def segments_for(job: Job, tasks: int, length: int, in_runs: bool) -> int:
    """As many for each task as fill the device, if that leaves each thread a few turns."""
    size = BLOCK if in_runs or tasks < WARP else BLOCK // WARP  # of a team, at most
    return max(
        1, min(BLOCK * job.driver.blocks // (2 * size * max(tasks, 1)), length // (4 * size))
    )


def team_for(job: Job, tasks: int, length: int, in_runs: bool = True, segments: int = 1) -> Team:
    """Teams that fill the device. `in_runs` says whether a task's elements lie side by side."""
    count, segment = tasks * segments, parts(length, segments)
    least, most = (WARP, BLOCK) if in_runs or count < WARP else (1, BLOCK // WARP)
    wanted = max(least, BLOCK * job.driver.blocks // (4 * max(count, 1)), segment // 16)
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
    """The merge of all the team's states. Every thread gets the same, to the last bit."""
    apart, span = team.spacing, team.spacing * team.size
    while apart < min(span, WARP):  # pairs of threads, then pairs of those pairs, and so on
        other = shuffle(state, thread ^ apart)
        earlier, later = (other, state) if thread & apart else (state, other)
        state, apart = merge(earlier, later), 2 * apart
    if apart < span:  # the team lies in several warps
        states[thread] = state
        syncthreads()
        first = thread & ~(span - team.spacing)
        state = states[first]
        for warp in range(first + apart, first + span, apart):
            state = merge(state, states[warp])
    return state


def scan_team(
    merge: Callable[..., Scalar], carried: Scalar, state: Scalar, thread: int, team: Team,
    states: Array,
) -> Scalar:  # fmt: skip
    """What is `carried`, merged with the states of the threads before this one; and with all."""
    apart, span, before, is_first = team.spacing, team.spacing * team.size, state, True
    while apart < min(span, WARP):
        other = shuffle(state, thread ^ apart)
        earlier, later = (other, state) if thread & apart else (state, other)
        if thread & apart:
            before, is_first = other if is_first else merge(other, before), False
        state, apart = merge(earlier, later), 2 * apart
    whole = merge(carried, state)
    if apart < span:
        syncthreads()  # until all have read the states of the call before
        states[thread], whole = state, carried
        syncthreads()
        first = thread & ~(span - team.spacing)
        for warp in range(first, first + span, apart):
            carried = whole if warp <= thread else carried
            whole = merge(whole, states[warp])
    return carried if is_first else merge(carried, before), whole


def add_pairs(a: Scalar, b: Scalar) -> Scalar:
    return a[0] + b[0], a[1] + b[1]


def add_carefully(total: Scalar, excess: Scalar, term: Scalar) -> Scalar:
    """Kahan's sum, for a thread that may add up many terms in float32: (total, excess) again."""
    term -= excess
    grown = total + term
    return grown, (grown - total) - term if abs(grown) < math.inf else 0.0
