# Made from the source by tools/make_stubs.py.
"""What happens when NumPy is handed a tensor. It records no history, so it must not cut one."""

from typing import Any
import numpy as np
from minitensor.core.errors import AutogradError
from minitensor.core.value import Value

_OPERATORS: dict[np.ufunc, str] = ...
_COMPARISONS: dict[np.ufunc, str] = ...

def check_unrecorded(name: str, x: Value, error: type[Exception] = AutogradError) -> None:
    """Refuse to hand a tensor to another library if its gradient would be lost on the way."""

def call_function(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """One of NumPy's functions, on arrays. Left alone, np.mean(x) would call x.mean."""

def call_ufunc(ufunc: np.ufunc, method: str, inputs: Any, kwargs: dict[str, Any]) -> Any:
    """An array's operator as our op, and any other use of a ufunc on arrays."""

def _arrays(name: str, x: Any) -> Any: ...
