# Made from the source by tools/make_stubs.py.
"""The lock that is held while something loads or compiles on first use.

A fork waits for it: the child could never finish another thread's half-done import or compile.
"""

import threading

lock: threading.RLock = ...
