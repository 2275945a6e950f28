# Made from the source by tools/make_stubs.py.
"""Seeds, and the state of the generator that is used when none is given."""

import contextlib
from collections.abc import Iterator
from typing import Any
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
default_generator: Generator = ...

@extends(Generator)
class _Generator:
    def seed(self: Any) -> Any: ...

def manual_seed(seed: Any) -> Generator:
    """Seed the default generator, and return it."""

def initial_seed() -> int:
    """The seed that the default generator started from."""

def seed() -> int:
    """Give the default generator a fresh seed, and return that."""

@contextlib.contextmanager
def fork_rng(devices: Any = None, enabled: bool = True, device_type: Any = None) -> Iterator[None]:
    """A block after which the default generator, which serves every device, is as it was."""
