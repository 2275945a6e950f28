"""Keeping an import or a compile whole, when it happens on first use.

Neither can be taken up again halfway: a half-imported Numba is broken for good. So a fork waits for
another thread's to end, and so does Ctrl-C.
"""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import FrameType

from minitensor.core.watching import out_of_sight

lock: threading.RLock = threading.RLock()
# What would tell a compile, should there be one, which others are to follow. See `rehearsal.py`.
foresight: ContextVar[Callable[[], None] | None] = ContextVar("foresight", default=None)
is_rehearsal: ContextVar[bool] = ContextVar("is_rehearsal", default=False)

_background: list[threading.Thread] = []


class NotCompiled(Exception):
    """In a rehearsal, this is raised in place of waiting for a kernel."""


def _before_fork() -> None:
    lock.acquire()
    for thread in _background:
        thread.join()


if hasattr(os, "register_at_fork"):
    # Numba imports these, and each has fork handlers that take a lock of its own. Theirs must be
    # registered first. Handlers run latest first, so ours then waits before they take what a
    # compile needs. And one that is registered during the wait would release what it never took.
    import concurrent.futures.thread  # noqa: F401
    import logging  # noqa: F401

    os.register_at_fork(
        before=_before_fork, after_in_parent=lock.release, after_in_child=lock.release
    )


@contextlib.contextmanager
def first_use() -> Iterator[None]:
    """Put this around an import or a compile. It holds `lock`, and puts off Ctrl-C to its end."""
    with lock, out_of_sight.get()():
        import signal

        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler) or threading.current_thread() is not threading.main_thread():
            yield  # nothing can be raised here
            return
        presses: list[FrameType | None] = []
        signal.signal(signal.SIGINT, lambda number, frame: presses.append(frame))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, handler)
            if presses:
                handler(signal.SIGINT, presses[0])


def look_ahead() -> None:
    """Use the `foresight`, once."""
    if foresee := foresight.get():
        foresight.set(None)
        foresee()


def in_background(work: Callable[[], None]) -> threading.Thread | None:
    """Under `lock`, start a thread that a fork or an exit will wait for; or give None."""
    thread = threading.Thread(target=work, name="minitensor-compile", daemon=False)
    try:
        thread.start()
    except RuntimeError:  # there are too many, or Python is closing
        return None
    _background[:] = [x for x in _background if x.is_alive()] + [thread]
    return thread
