# Made from the source by tools/make_stubs.py.
"""Notes on the errors that Python itself raises for PyTorch's spellings, such as `x.size(0)`.

None of our code is running when one is raised, and a check in each function would slow down every
call. So the note is added when the error leaves a module's `forward`, or is about to be shown.
"""

from collections.abc import Callable, Iterator
from typing import Any

def watch_shown_errors() -> None:
    """Look at each error that a script, a thread, the prompt or IPython is about to show."""

def _noting(show: Callable[..., Any], error_of: Callable[..., Any]) -> Callable[..., Any]: ...
def note_respelling(error: BaseException) -> None:
    """Add a note to one of Python's own errors, if it comes from a spelling of PyTorch's."""

def _advice(error: BaseException) -> str | None: ...
def _calls_size(error: BaseException) -> bool:
    """Whether the call that failed begins where the lookup of an attribute `size` does."""

def _keywords_of(qualified_name: str) -> Iterator[str]:
    """Those of our functions of this name. Python's message says no more of which one it was."""
