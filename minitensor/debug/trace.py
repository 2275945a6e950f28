"""A profile in Chrome's trace event format. Ops lie under their modules and gradient rules."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator, Sequence

from minitensor.debug.explain import written
from minitensor.debug.folding import calls_of
from minitensor.debug.profiler import Event
from minitensor.debug.watcher import layer_name
from minitensor.machinery.compiling import Compile

_OPS, _COMPILES = 1, 2  # the two tracks


def trace_of(events: Sequence[Event], compiles: Sequence[Compile], origin: float) -> str:
    """The text of the file, with times counted from `origin`."""

    def entry(name: str, phase: str, track: int, start: float, **more: object) -> dict[str, object]:
        return dict(name=name, ph=phase, pid=1, tid=track, ts=(start - origin) * 1e6, **more)

    entries = [
        entry("thread_name", "M", track, origin, args={"name": name})
        for track, name in ((_OPS, "ops"), (_COMPILES, "compiling"))
    ]
    for category, name, run in _spans(events, 0):
        seconds = run[-1].start + run[-1].seconds - run[0].start
        entries.append(entry(name, "X", _OPS, run[0].start, dur=seconds * 1e6, cat=category))
    for event in events:
        plan, micros = event.plan, event.seconds * 1e6
        facts = {
            "operands": [written(x) for x in plan.given],
            "results": [written(x) for x in plan.call.results],
            "kernel": f"{plan.kernel.backend}: {plan.kernel.name}",
            "bytes": event.bytes,
        }
        entries += [
            entry(plan.call.op.name, "X", _OPS, event.start, dur=micros, cat="op", args=facts),
            entry("memory", "C", _OPS, event.start, args={"bytes": event.held}),
        ]
    entries += [
        entry(x.name, "X", _COMPILES, x.start, dur=x.seconds * 1e6, cat="compile") for x in compiles
    ]
    return json.dumps({"traceEvents": entries})


def _spans(events: Sequence[Event], level: int) -> Iterator[tuple[str, str, list[Event]]]:
    """The runs of events in one call of a module or in one gradient rule, outermost first."""

    def enclosing(event: Event) -> tuple[int, bool] | tuple[int, str] | None:
        calls = calls_of(event.scope)
        return (id(calls[level]), bool(event.rule)) if level < len(calls) else event.rule

    for key, group in itertools.groupby(events, enclosing):
        run = list(group)
        calls, category = calls_of(run[0].scope), "backward" if run[0].rule else "forward"
        if level < len(calls):
            yield category, layer_name(calls[level]), run
            yield from _spans(run, level + 1)
        elif key is not None:
            yield category, f"gradient of {key[1]}", run
