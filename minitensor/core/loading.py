"""The lock that is held while something loads or compiles on first use.

A fork waits for it: the child could never finish another thread's half-done import or compile.
"""

import os
import threading

lock: threading.RLock = threading.RLock()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
    )
