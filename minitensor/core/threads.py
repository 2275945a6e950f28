"""How many threads the CPU kernels use."""

from __future__ import annotations

import math
import os
from collections.abc import Callable

from minitensor.core.shapes import as_int

MAX_THREADS: int = 256

listeners: list[Callable[[], None]] = []  # told of each change
_count: int | None = None


def get_num_threads() -> int:
    """The number of threads that a CPU kernel may use, the calling one included.

    By default this is the number of cores that the process may run on, capped by its container's
    CPU quota and by `OMP_NUM_THREADS`.
    """
    global _count
    if _count is None:
        _count = default_count()
    return _count


def set_num_threads(count: int, /) -> None:
    """Set the number of threads that a CPU kernel may use, for the whole process."""
    global _count
    count = as_int("set_num_threads", count)
    if not 1 <= count <= MAX_THREADS:
        raise ValueError(f"set_num_threads: expected 1 to {MAX_THREADS} threads, got {count}")
    _count = count
    for listener in listeners:
        listener()


def default_count(cgroups: str = "/sys/fs/cgroup") -> int:
    """The tightest of the limits that the environment sets."""
    limits = [MAX_THREADS, os.cpu_count() or 1, *_quotas(cgroups)]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        limits.append(int(asked))
    return min(limits)


def _quotas(root: str) -> list[int]:
    """CPU quotas in whole cores: version 1's, and version 2's for our group and those above it."""
    found = [_words(f"{root}/cpu/cpu.cfs_quota_us") + _words(f"{root}/cpu/cpu.cfs_period_us")]
    own = next((line[3:] for line in _words("/proc/self/cgroup") if line.startswith("0::")), "")
    parts = own.split("/")
    found += [_words("/".join([root, *parts[:n], "cpu.max"])) for n in range(len(parts) + 1)]
    return [
        max(1, math.ceil(int(words[0]) / int(words[1])))
        for words in found
        if len(words) == 2 and all(word.isdecimal() for word in words)
    ]


def _words(path: str) -> list[str]:
    try:
        with open(path) as file:
            return file.read().split()
    except OSError:
        return []
