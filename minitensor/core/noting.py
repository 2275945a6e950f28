"""Notes on the errors that Python itself raises for PyTorch's spellings, such as `x.size(0)`.

None of our code is running when one is raised, and a check in each function would slow down every
call. So the note is added when the error leaves a module's `forward`, or is about to be shown.
"""

from __future__ import annotations

import contextlib
import dis
import inspect
import re
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import minitensor as mt
from minitensor.core.spellings import DOOR, FUNCTIONS, KEYWORDS

_BAD_KEYWORD = r"([\w.]+)\(\) got an unexpected keyword argument '(\w+)'"


def watch_shown_errors() -> None:
    """Look at each error that a script, a thread, the prompt or IPython is about to show."""
    sys.excepthook = _noting(sys.excepthook, lambda kind, error, traceback: error)
    threading.excepthook = _noting(threading.excepthook, lambda details: details.exc_value)
    if shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
        shell.showtraceback = _noting(shell.showtraceback, lambda *_, **__: sys.exception())


def _noting(show: Callable[..., Any], error_of: Callable[..., Any]) -> Callable[..., Any]:
    def show_with_note(*args: Any, **kwargs: Any) -> Any:
        with contextlib.suppress(Exception):  # whatever happens, the user's error must be shown
            note_respelling(error_of(*args, **kwargs))
        return show(*args, **kwargs)

    return show_with_note


def note_respelling(error: BaseException) -> None:
    """Add a note to one of Python's own errors, for a spelling of PyTorch's or lost brackets."""
    advice = _respelling(error)
    note = f"{advice}. {DOOR}" if advice else _missing_brackets(error)
    if note and note not in getattr(error, "__notes__", ()):
        error.add_note(note)


def _missing_brackets(error: BaseException) -> str | None:
    if type(error) is not TypeError:
        return None
    if match := re.fullmatch(r"(no_grad|enable_grad)\(\) takes no arguments", str(error)):
        return f"As a decorator it needs its brackets: write @mt.{match[1]}()"
    if "not support the context manager" in str(error):
        names = [step.argval for step in _steps(error) if isinstance(step.argval, str)]
        if names and names[-1] in ("no_grad", "enable_grad"):
            return f"It needs its brackets: write `with mt.{names[-1]}():`"
    return None


def _respelling(error: BaseException) -> str | None:
    if isinstance(error, AttributeError) and error.obj is mt and error.name in FUNCTIONS:
        return f"For torch.{error.name}, write {FUNCTIONS[error.name]}"
    if isinstance(error, ModuleNotFoundError) and error.name == "minitensor.utils":
        return "For torch.utils.data, import minitensor.data"
    if type(error) is ValueError and (name := _unpacks_extremes(error)):
        return f"A tensor's {name} gives only the values; for the indices, write x.arg{name}(axis)"
    if type(error) is not TypeError:
        return None
    if str(error) == "'int' object is not callable" and _called_last(_steps(error)) == "size":
        return "x.size is a number; for x.size() or x.size(0), write x.shape or x.shape[0]"
    if (match := re.match(_BAD_KEYWORD, str(error))) and match[2] in KEYWORDS:
        taken = set(_keywords_of(match[1]))
        for ours in filter(taken.__contains__, KEYWORDS[match[2]]):
            return f"For PyTorch's {match[2]}=, write {ours}="
    return None


def _unpacks_extremes(error: BaseException) -> str | None:
    """The method's name, if the error is that of `values, indices = x.max(1)` or the like."""
    steps = _steps(error) if "values to unpack" in str(error) else []
    if len(steps) < 2 or (steps[-1].opname, steps[-1].arg) != ("UNPACK_SEQUENCE", 2):
        return None
    name = _called_last(steps[:-1])
    return name if name in ("max", "min", "sort") else None


def _steps(error: BaseException) -> list[dis.Instruction]:
    """The instructions of the function that raised an error, up to the one that did."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None:
        return []
    return [x for x in dis.get_instructions(last.tb_frame.f_code) if x.offset <= last.tb_lasti]


def _called_last(steps: list[dis.Instruction]) -> str | None:
    """The attribute that the last step calls, whose lookup begins where that call does."""
    starts = [x.positions and (x.positions.lineno, x.positions.col_offset) for x in steps]
    names = [
        step.argval
        for step, start in zip(steps, starts, strict=True)
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and start == starts[-1]
    ]
    return names[-1] if names else None


def _keywords_of(qualified_name: str) -> Iterator[str]:
    """Those of our functions of this name. Python's message says no more of which one it was."""
    for name, module in list(sys.modules.items()):
        if name.startswith("minitensor."):
            found: object = module
            for part in qualified_name.split("."):
                found = getattr(found, "__dict__", {}).get(part)
            if inspect.isfunction(found):
                parameters = inspect.signature(found).parameters.values()
                yield from (p.name for p in parameters if p.kind is not p.POSITIONAL_ONLY)
