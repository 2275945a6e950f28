"""Calling NumPy with its floating-point warnings off: infinities and NaNs are ordinary results."""

import contextvars
from collections.abc import Callable

import numpy as np

# NumPy keeps its error state in a context variable. Running in a copy of this context costs a
# twentieth of `with np.errstate(...)`, and a copy for each call is safe under threads.
_context = contextvars.Context()
_context.run(np.seterr, all="ignore")

quiet: Callable[[], contextvars.Context] = _context.copy
