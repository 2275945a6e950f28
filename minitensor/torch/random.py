"""Seeds, and the state of the generator that is used when none is given."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from minitensor.ops import random
from minitensor.ops.random import Generator, get_rng_state, set_rng_state
from minitensor.torch.door.classes import extends

__all__ = [
    "default_generator",
    "fork_rng",
    "get_rng_state",
    "initial_seed",
    "manual_seed",
    "seed",
    "set_rng_state",
]

default_generator: Generator = random._default


@extends(Generator)
class _Generator:
    def seed(self: Any) -> Any:
        self._seed_afresh()
        return self.initial_seed()


def manual_seed(seed: Any) -> Generator:
    """Seed the default generator, and return it."""
    return random.manual_seed(int(seed))


def initial_seed() -> int:
    """The seed that the default generator started from."""
    return default_generator.initial_seed()


def seed() -> int:
    """Give the default generator a fresh seed, and return that."""
    default_generator._seed_afresh()
    return initial_seed()


@contextlib.contextmanager
def fork_rng(devices: Any = None, enabled: bool = True, device_type: Any = None) -> Iterator[None]:
    """A block after which the default generator, which serves every device, is as it was."""
    state = get_rng_state()
    try:
        yield
    finally:
        if enabled:
            set_rng_state(state)
