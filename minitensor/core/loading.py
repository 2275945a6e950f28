"""The lock that is held while something loads or compiles on first use.

A fork waits for it: the child could never finish another thread's half-done import or compile.
"""

import logging  # noqa: F401
import os
import threading

lock: threading.RLock = threading.RLock()

# Fork handlers run latest first. `logging` has one that takes its own lock, which Numba needs to
# finish a compile; it is imported above so that ours, which waits for the compile, runs before it.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
    )
