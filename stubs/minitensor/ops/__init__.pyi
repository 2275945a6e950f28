# Made from the source by tools/make_stubs.py.
"""The ops. Each is defined in one place: its rules, its scalar formula, its gradient, its function.

Gradient rules call other ops through the root package (`mt.cos`), which they look up when they
run, so these modules need not import one another in a circle.
"""

from minitensor.ops import casting, indexing, sorting, windows, writing

__all__ = ["casting", "indexing", "sorting", "windows", "writing"]
