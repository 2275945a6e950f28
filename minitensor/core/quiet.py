"""Calling NumPy with its floating-point warnings off: infinities and NaNs are ordinary results."""

import contextvars
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# NumPy keeps its error state in a context variable. Running in a copy of this context costs a
# twentieth of `with np.errstate(...)`, and a copy for each call is safe under threads.
_context = contextvars.Context()
_context.run(np.seterr, all="ignore")

quiet: Callable[[], contextvars.Context] = _context.copy


class Quietly(NamedTuple):
    """A kernel that is NumPy's calls, to be run with the warnings off."""

    fill: Callable[..., object]  # `fill(*operands, *results)`
    make: Callable[..., Any] | None = None  # `make(*operands)`, if it is quicker to return a result

    def __call__(self, *arrays: Any) -> None:
        quiet().run(self.fill, *arrays)
