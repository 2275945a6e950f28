# Made from the source by tools/make_stubs.py.
"""`torch.utils.checkpoint`."""

from collections.abc import Callable, Iterable
from typing import Any

__all__ = ["checkpoint", "checkpoint_sequential"]

def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    determinism_check: str = "default",
    debug: bool = False,
    **kwargs: Any,
) -> Any:
    """`function(*args)`, which backward works out again."""

def checkpoint_sequential(
    functions: Iterable[Callable[..., Any]], segments: int, input: Any, *args: Any, **kwargs: Any
) -> Any:
    """Run layers in turn, with a checkpoint for each segment but the last."""

def _in_turn(layers: list[Callable[..., Any]], x: Any) -> Any: ...
