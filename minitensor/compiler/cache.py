"""Finding the recording that fits a call, making one, or running it eagerly and saying why."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Hashable
from typing import Any

from minitensor.compiler.arguments import Arguments
from minitensor.compiler.obstacles import Obstacle, Place
from minitensor.compiler.python.guards import Change
from minitensor.compiler.python.purity import is_value
from minitensor.compiler.recording import OVERLAPS, Recording, record
from minitensor.compiler.replay import Arenas
from minitensor.compiler.settings import settings
from minitensor.core import modes
from minitensor.core.errors import CompileError
from minitensor.core.watching import observer

MAX_RECORDINGS: int = 16
ATTEMPTS: int = 3  # a first call may set things up; one that keeps changing them is not replayed
REST: int = 15  # how many calls are not even looked at, after each miss in a long run of them

_recording = threading.Lock()  # a process follows one call at a time


class Cache:
    function: Callable[..., Any]
    strict: bool
    _entries: list[tuple[Any, Recording]]  # newest first
    _arenas: Arenas
    # Recording costs more than an eager call, so recordings have to be earned by replays.
    _credit: float
    _misses: int  # since the last replay
    _missed: set[int]  # the hashes of some calls that were not recorded
    _rest: int
    _unsettled: dict[Hashable, int]  # by key, the calls in a row that have left changes behind
    _warned: bool

    def __init__(self, function: Callable[..., Any], strict: bool) -> None:
        self.function, self.strict, self._entries, self._arenas = function, strict, [], []
        self._credit, self._misses, self._rest, self._warned = MAX_RECORDINGS, 0, 0, False
        self._missed, self._unsettled = set(), {}

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if self._rest > 0:
            self._rest -= 1
            return self.function(*args, **kwargs)
        watching = observer.get()
        if (watching and not watching.sees_replays) or modes.regions.get():
            return self.function(*args, **kwargs)
        arguments = Arguments(args, kwargs)
        key = settings(), arguments.key
        for known, recording in self._entries:
            if known == key and recording.fits(arguments):
                break
        else:
            return self._miss(key, arguments, args, kwargs)
        if recording.replay is None:
            self._judge(key, recording)
        elif (result := recording.run(arguments, watching)) is OVERLAPS:
            what = "writing to a tensor that is read-only or shares memory with another input"
            self._give_up(Obstacle(what, "pass a clone()", Place.here()))
        else:
            self._credit += 0.25
            self._misses = 0
            if self._unsettled:
                self._unsettled.pop(arguments.key, None)
            return result
        return self.function(*args, **kwargs)

    def _miss(
        self, key: Any, arguments: Arguments, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if _recording.locked():  # by another thread, perhaps for this very call
            return self.function(*args, **kwargs)
        self._misses += 1
        self._credit = min(self._credit + 1 / 256, MAX_RECORDINGS)
        alike = next((recording for known, recording in self._entries if known == key), None)
        change = next(alike.guards.changes(), None) if alike else None
        if self._credit < 1 or self._misses > MAX_RECORDINGS:
            self._give_up(_restless(change))
        # Where calls keep differing, only one that comes a second time is worth recording.
        is_early = self._misses <= ATTEMPTS or 0 < self._unsettled.get(key[1], 0) < ATTEMPTS
        is_promising = self.strict or is_early or self._has_missed(key, change)
        if self._credit < 1 or not is_promising or not _recording.acquire(blocking=False):
            self._rest = REST * (self._misses > 4 * MAX_RECORDINGS and not self.strict)
            return self.function(*args, **kwargs)
        try:
            result, recording = record(self.function, args, kwargs, arguments, self._arenas)
        finally:
            _recording.release()
        self._credit -= 1
        now = settings()[0], *key[0][1:]  # loading a back end in the call starts a new era
        useful = [x for x in self._entries if x[0][0][0] == now[0] and not x[1].guards.are_stale()]
        self._entries = [((now, arguments.key), recording), *useful[: MAX_RECORDINGS - 1]]
        self._judge(key, recording)
        if recording.replay and not (useful or recording.changes):
            _ = recording.replay.program  # so that the first call is the only slow one
        return result

    def _has_missed(self, key: Hashable, change: Change | None) -> bool:
        new = change and change.new
        sign = hash(
            (key, len(new) if type(new) is tuple else repr(new) if is_value(new) else id(new))
        )
        if len(self._missed) > 1024:
            self._missed.clear()
        count = len(self._missed)
        self._missed.add(sign)
        return len(self._missed) == count

    def _judge(self, key: Any, recording: Recording) -> None:
        """Complain of a call that runs eagerly, unless it may only be setting things up."""
        if recording.obstacle:
            self._give_up(recording.obstacle)
        elif change := recording.lasting or next(iter(recording.changes), None):
            if len(self._unsettled) > MAX_RECORDINGS:
                self._unsettled.clear()
            count = self._unsettled[key[1]] = self._unsettled.get(key[1], 0) + 1
            if count >= ATTEMPTS:
                what = f"changing {change.label.name} in every call"
                cure = "do that outside, or keep it in a tensor and write to that in place"
                self._give_up(Obstacle(what, cure, change.label.place))

    def _give_up(self, obstacle: Obstacle) -> None:
        if self.strict:
            raise CompileError(f"compile: {obstacle}; {obstacle.cure}")
        if not self._warned:
            self._warned = True
            name = getattr(self.function, "__name__", type(self.function).__name__)
            message = f"compile: {obstacle}, so {name} runs eagerly; {obstacle.cure}"
            warnings.warn_explicit(message, RuntimeWarning, *obstacle.place)


def _restless(change: Change | None) -> Obstacle:
    """Why calls do not fit the recordings of earlier ones."""
    if change is None:
        cure = "pad to a few shapes, pass a number that changes as a tensor, and reuse objects"
        return Obstacle("a call whose arguments differ every time", cure, Place.here())
    what = f"using {change.label.name}, which keeps changing,"
    return Obstacle(what, "pass it as a tensor, or write to one in place", change.label.place)
