# Made from the source by tools/make_stubs.py.
"""Keeping an import or a compile whole, when it happens on first use.

Neither can be taken up again halfway: a half-imported Numba is broken for good. So a fork waits for
another thread's to end, and so does Ctrl-C.
"""

import contextlib
import threading
from collections.abc import Iterator

lock: threading.RLock = ...

@contextlib.contextmanager
def first_use() -> Iterator[None]:
    """Put this around an import or a compile. It holds `lock`, and puts off Ctrl-C to its end."""
