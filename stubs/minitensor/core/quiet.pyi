# Made from the source by tools/make_stubs.py.
"""Calling NumPy with its floating-point warnings off: infinities and NaNs are ordinary results."""

import contextvars
from collections.abc import Callable

quiet: Callable[[], contextvars.Context] = ...
