# Made from the source by tools/make_stubs.py.
"""Calling NumPy with its floating-point warnings off: infinities and NaNs are ordinary results."""

import contextvars
from collections.abc import Callable
from typing import Any

quiet: Callable[[], contextvars.Context] = ...

class Quietly:
    """A kernel that is NumPy's calls, to be run with the warnings off."""

    fill: Callable[..., object]
    make: Callable[..., Any] | None

    def __init__(
        self, fill: Callable[..., object], make: Callable[..., Any] | None = None
    ) -> None: ...
    def __call__(self, *arrays: Any) -> None: ...
