"""`torch.utils.checkpoint`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from minitensor import autograd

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
    return autograd.checkpoint(function, *args, **kwargs)


def checkpoint_sequential(
    functions: Iterable[Callable[..., Any]], segments: int, input: Any, *args: Any, **kwargs: Any
) -> Any:
    """Run layers in turn, with a checkpoint for each segment but the last."""
    layers = list(functions)
    size = len(layers) // segments
    for segment in range(segments - 1):
        input = checkpoint(_in_turn, layers[segment * size : (segment + 1) * size], input, **kwargs)
    return _in_turn(layers[(segments - 1) * size :], input)


def _in_turn(layers: list[Callable[..., Any]], x: Any) -> Any:
    for layer in layers:
        x = layer(x)
    return x
