# Made from the source by tools/make_stubs.py.
"""How many threads the CPU kernels use."""

from collections.abc import Callable

MAX_THREADS: int = ...
listeners: list[Callable[[], None]] = ...
_count: int | None = ...

def get_num_threads() -> int:
    """The number of threads that a CPU kernel may use, the calling one included.

    By default this is the number of cores that the process may run on, capped by its container's
    CPU quota and by `OMP_NUM_THREADS`.
    """

def set_num_threads(count: int, /) -> None:
    """Set the number of threads that a CPU kernel may use, for the whole process."""

def default_count(cgroups: str = "/sys/fs/cgroup") -> int:
    """The tightest of the limits that the environment sets."""

def _quotas(root: str) -> list[int]:
    """CPU quotas in whole cores: version 1's, and version 2's for our group and those above it."""

def _words(path: str) -> list[str]: ...
