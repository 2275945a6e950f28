"""Seeds for a worker, whose copy of each generator would repeat what the other copies draw."""

from __future__ import annotations

import gc
import hashlib
import random
from typing import Any

import numpy as np

import minitensor as mt
from minitensor.ops.random import Generator


def seed_globals(seed: int) -> None:
    """Seed the generators that minitensor, Python and NumPy use when none is given."""
    mt.manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed % 2**32)


class OwnGenerators:
    """The generators that the program itself has made, of minitensor, Python and NumPy.

    A dataset may hold one in a transform, a closure or a global, so the whole process is searched.
    """

    def __init__(self) -> None:
        defaults = mt.ops.random._default, random._inst, np.random.get_bit_generator()  # type: ignore[attr-defined]
        gc.unfreeze()  # or what the parent froze would not be listed
        everything = gc.get_objects()
        kinds = {
            kind
            for kind in set(map(type, everything))
            if issubclass(kind, Generator | random.Random | np.random.BitGenerator)
            and not issubclass(kind, random.SystemRandom)
        }
        # A new seed depends on the first state, so generators stay different, or alike, as made.
        self._found = [
            (x, _digest(_state(x)))
            for x in everything
            if type(x) in kinds and not any(x is default for default in defaults)
        ]
        self._legacy = [
            x
            for x in everything
            if type(x) is np.random.RandomState and x._bit_generator is not defaults[2]
        ]

    def seed(self, seed: int) -> None:
        """Start each on a stream that depends on `seed`."""
        for generator, origin in self._found:
            own = _digest((origin, seed))
            if isinstance(generator, Generator):
                generator.manual_seed(own)
            elif isinstance(generator, random.Random):
                generator.seed(own)
            else:
                generator.state = type(generator)(own).state
        for generator in self._legacy:  # each may hold back a normal number from before
            generator.set_state({**generator.get_state(legacy=False), "has_gauss": 0})


def _state(generator: Any) -> object:
    if isinstance(generator, Generator):
        return generator.get_state().tolist()
    if isinstance(generator, random.Random):
        return generator.getstate()
    return type(generator), _plain(generator.state)


def _plain(state: Any) -> object:
    if isinstance(state, dict):
        return [_plain(value) for value in state.values()]
    return state.tolist() if isinstance(state, np.ndarray) else state


def _digest(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest())
