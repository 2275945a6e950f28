"""Noticing the slips with a module that would pass in silence, or fail far from their cause."""

from __future__ import annotations

import dis
import functools
import inspect
import itertools
import warnings
from collections.abc import Callable, Mapping, Sequence
from types import CodeType
from typing import Any

from minitensor.core import dtypes
from minitensor.core.tensor import Tensor
from minitensor.core.watching import users_frame


def check_options(cls: Any, args: Sequence[object], kwargs: Mapping[str, object]) -> None:
    """Refuse `nn.ReLU(x)`, which would take x for `inplace`, and `nn.MSELoss(a, b)`."""
    init = cls.__init__
    if any(isinstance(x, Tensor) for x in args):
        options = [] if init is object.__init__ else _positional(init)
        is_ours = str(getattr(init, "__module__", "")).startswith("minitensor.nn.")
        for x, option in itertools.zip_longest(args, options[: len(args)]):
            if option is not None and option.kind is option.VAR_POSITIONAL:
                break
            if isinstance(x, Tensor) and (option is None or (is_ours and not _suits(x, option))):
                raise TypeError(
                    f"{cls.__name__}: got a tensor among its options. Make the layer first, and "
                    f"then call it: {cls.__name__}({_required(options)})"
                    f"({_required(_positional(cls.forward)) or 'input'})"
                )
    if init is object.__init__ and (args or kwargs):  # Python leaves this to a class's own __new__
        raise TypeError(f"{cls.__name__}() takes no arguments")


def _positional(method: Callable[..., object]) -> list[inspect.Parameter]:
    parameters = inspect.signature(method, follow_wrapped=False).parameters.values()
    found = [p for p in parameters if p.kind <= p.VAR_POSITIONAL]
    return found if found and found[0].kind is found[0].VAR_POSITIONAL else found[1:]


def _required(parameters: Sequence[inspect.Parameter]) -> str:
    return ", ".join(
        p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL
    )


def _suits(x: Tensor, option: inspect.Parameter) -> bool:
    """Whether a tensor may be meant for an option, as `labels.max() + 1` is for a size."""
    wanted = str(option.annotation)
    if "Tensor" in wanted or "Parameter" in wanted:
        return True
    if x.dtype not in dtypes.INTEGER and "float" not in wanted:
        return False
    return wanted != "bool" and x.ndim <= (wanted not in ("int", "float"))


def warn_of_no_effect(module: Any, requires_grad: bool) -> None:
    """Called for `module.requires_grad = False`. A class may keep such a flag for its own use."""
    frame, level = users_frame()
    if hasattr(module, "requires_grad") or frame.f_locals.get("self") is module:
        return
    if any(p.requires_grad != requires_grad for p in module.parameters()):
        warnings.warn(
            f"setting requires_grad on a {type(module).__name__} does not change its parameters; "
            f"call its requires_grad_({requires_grad})",
            stacklevel=level,
        )


def warn_of_no_return(module: Any) -> None:
    """Called when a module has given None. That may be meant, if its `forward` says so."""
    forward = inspect.unwrap(module.forward)
    code = getattr(forward, "__code__", None)
    if code is None or _returns_a_value(code):
        return
    if forward.__annotations__.get("return", Tensor) not in (None, "None"):
        warnings.warn(
            f"{type(module).__name__}.forward returns nothing, so the call gives None; end it with "
            "`return` and its result, or annotate it with `-> None` if that is meant",
            stacklevel=users_frame()[1],
        )


@functools.lru_cache(maxsize=256)
def _returns_a_value(code: CodeType) -> bool:
    for before, step in itertools.pairwise(dis.get_instructions(code)):
        if step.opname == "RETURN_CONST" and step.argval is not None:
            return True
        gives_none = "CONST" in before.opname and before.argrepr == "None"
        if step.opname == "RETURN_VALUE" and (step.is_jump_target or not gives_none):
            return True
    return False
