# Made from the source by tools/make_stubs.py.
"""Keeping an import or a compile whole, when it happens on first use.

Neither can be taken up again halfway: a half-imported Numba is broken for good. So a fork waits for
another thread's to end, and so does Ctrl-C.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar

lock: threading.RLock = ...
foresight: ContextVar[Callable[[], None] | None] = ...
is_rehearsal: ContextVar[bool] = ...
_background: list[threading.Thread] = ...

class NotCompiled(Exception):
    """In a rehearsal, this is raised in place of waiting for a kernel."""

def _before_fork() -> None: ...
@contextlib.contextmanager
def first_use() -> Iterator[None]:
    """Put this around an import or a compile. It holds `lock`, and puts off Ctrl-C to its end."""

def look_ahead() -> None:
    """Use the `foresight`, once."""

def in_background(work: Callable[[], None]) -> threading.Thread | None:
    """Under `lock`, start a thread that a fork or an exit will wait for; or give None."""
