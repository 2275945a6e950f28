# Made from the source by tools/make_stubs.py.
"""Notes on the errors that Python itself raises for PyTorch's spellings, such as `x.size(0)`.

None of our code is running when one is raised, and a check in each function would slow down every
call. So the note is added when the error leaves a module's `forward`, or is about to be shown.
"""

import dis
from collections.abc import Callable, Iterator
from typing import Any

def watch_shown_errors() -> None:
    """Look at each error that a script, a thread, the prompt or IPython is about to show."""

def _noting(show: Callable[..., Any], error_of: Callable[..., Any]) -> Callable[..., Any]: ...
def note_respelling(error: BaseException) -> None:
    """Add a note to one of Python's own errors, for a spelling of PyTorch's or lost brackets."""

def _missing_brackets(error: BaseException) -> str | None: ...
def _respelling(error: BaseException) -> str | None: ...
def _unpacks_extremes(error: BaseException) -> str | None:
    """The method's name, if the error is that of `values, indices = x.max(1)` or the like."""

def _steps(error: BaseException) -> list[dis.Instruction]:
    """The instructions of the function that raised an error, up to the one that did."""

def _called_last(steps: list[dis.Instruction]) -> str | None:
    """The attribute that the last step calls, whose lookup begins where that call does."""

def _keywords_of(qualified_name: str) -> Iterator[str]:
    """Those of our functions of this name. Python's message says no more of which one it was."""
