"""Calling NumPy with its floating-point warnings off: infinities and NaNs are ordinary results."""

import contextvars
from collections.abc import Callable
from typing import Any

import numpy as np

# NumPy keeps its error state in a context variable. Running in a copy of this context costs a
# twentieth of `with np.errstate(...)`, and a copy for each call is safe under threads.
_context = contextvars.Context()
_context.run(np.seterr, all="ignore")

quiet: Callable[[], contextvars.Context] = _context.copy


class Quietly:
    """A kernel that is NumPy's calls, to be run with the warnings off."""

    fill: Callable[..., object]  # `fill(*operands, *results)`
    make: Callable[..., Any] | None  # `make(*operands)`, if it is quicker to return the result

    def __init__(self, fill: Callable[..., object], make: Callable[..., Any] | None = None) -> None:
        self.fill, self.make = fill, make

    def __call__(self, *arrays: Any) -> None:
        quiet().run(self.fill, *arrays)
