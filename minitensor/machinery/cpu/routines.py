"""Routines: helpers that are compiled once, on their own, and that many kernels then call.

Any other helper is compiled into each of its callers. A routine declares its arguments as a kernel
does, and is compiled for the types of its arrays. Its words travel on the caller's stack.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir

from minitensor.machinery import formulas
from minitensor.machinery.binding import Bound, Laid, Number
from minitensor.machinery.instructions import (
    CHECKS_BOUNDS,
    I64,
    Builder,
    Instruction,
    Register,
    at,
    call_named,
    require,
    stack_slot,
    word_at,
)
from minitensor.machinery.signatures import Region, bits_type, parameters_of
from minitensor.machinery.unpacking import Entry

ROUTINE: str = "minitensor_routine_"  # how the symbol of each begins

_Function = TypeVar("_Function", bound=Callable[..., None])


class _FromStack(Entry):
    @staticmethod
    def word(builder: Builder, given: Sequence[Any], index: int) -> Register:
        return word_at(builder, given[0], I64(index))

    def locate(self, builder: Builder, given: Sequence[Any], x: Laid) -> Any:
        return self.number(builder, given, x.offset)


class Routine(Instruction):
    meaning: Callable[..., None]
    only_moves: bool  # whether one compile serves all types of a size

    others: dict[str, Routine]  # which take its place if an array is of the type of that name

    def __init__(
        self, function: Callable[..., None], only_moves: bool, others: dict[str, Routine]
    ) -> None:
        super().__init__(self._call, "void", function)
        self.only_moves, self.others = only_moves, others

    def __call__(self, *given: Any) -> None:
        self._chosen([getattr(x, "dtype", None) for x in given]).meaning(*given)

    def _chosen(self, elements: Sequence[Any]) -> Routine:
        return next((self.others[x] for x in map(str, elements) if x in self.others), self)

    @functools.cached_property
    def name(self) -> str:
        """With a code after it, the symbol of the machine code for those types."""
        return ROUTINE + formulas.fingerprint(self.entry("f4"))

    def fingerprint(self) -> str:
        return self.name + "".join(x + other.name for x, other in self.others.items())

    def code_for(self, *elements: Any) -> str:
        """The types of the arrays that declare none: "f4.u2", or just "f4" if they are alike."""
        types = [np.dtype(element) for element in elements]
        if self.only_moves and len({x.itemsize for x in types}) == 1:
            types = [np.dtype(bits_type(types[0].itemsize))]
        codes = [f"{x.kind}{x.itemsize}" for x in types]
        return ".".join(codes if len(set(codes)) > 1 else codes[:1])

    @functools.cache  # noqa: B019  (routines are never freed)
    def entry(self, code: str) -> Entry:
        return _FromStack(self.meaning, self._bound(code).kinds, 1, ())

    def through_address(self) -> Instruction:
        """The same call, of the machine code at an address that is given first."""

        def emit(builder: Builder, address: Register, *given: Any) -> None:
            code = at(builder, address, ir.FunctionType(I64, [I64]))
            builder.call(code, [self._words(builder, given)])

        instruction = Instruction(emit, "void")
        vars(instruction)["fingerprint"] = lambda: f"indirect {self.name}"
        return instruction

    @functools.cache  # noqa: B019
    def _bound(self, code: str) -> Bound:
        """Any arguments would do, since only their kinds matter."""
        examples, codes = [], itertools.cycle(code.split("."))
        for p in parameters_of(self.meaning):
            if p.memory:
                element = p.element or np.dtype(next(codes)).type
                examples.append(Region(0, (), (), element).view([1] * len(p.axes)))
            else:
                examples.append(p.annotation(0))
        return Bound(self.meaning, 0, examples, {})

    def _call(self, builder: Builder, *given: Any) -> None:
        pairs = zip(parameters_of(self.meaning), given, strict=True)
        elements = [str(x.element) for p, x in pairs if p.memory and not p.element]
        symbol = f"{self._chosen(elements).name}_{self.code_for(*elements)}"
        status = call_named(builder, symbol, I64, self._words(builder, given))
        if CHECKS_BOUNDS:
            require(builder, builder.icmp_signed("==", status, I64(0)))

    def _words(self, builder: Builder, given: Sequence[Any]) -> Register:
        bound, words = self._bound("f4"), {}
        slot = stack_slot(builder, ir.ArrayType(I64, len(bound.words)))
        for kind, x in zip(bound.kinds.fields, given, strict=True):
            pairs: Any = [(kind, x)]
            if isinstance(kind, Laid):
                pairs = [(kind.offset, builder.ptrtoint(x.start, I64))]
                numbers = *kind.shape, *(kind.steps or ())
                pairs += zip(numbers, [*x.shape, *x.steps], strict=False)
            for number, value in pairs:
                assert isinstance(number, Number)
                if number.word not in words:
                    words[number.word] = value
                    place = builder.gep(slot, [I64(0), I64(number.word)])
                    builder.store(value, builder.bitcast(place, value.type.as_pointer()))
                elif CHECKS_BOUNDS:  # arrays that share an axis agree on its length
                    require(builder, builder.icmp_signed("==", words[number.word], value))
        return builder.ptrtoint(slot, I64)


def routines_of(caller: Entry, symbols: Sequence[str]) -> dict[str, Entry]:
    """Of the symbols that a function calls, those that are routines, with their entries."""
    names = {x: x.rpartition("_") for x in symbols if x.startswith(ROUTINE)}
    reached = formulas.reached(caller.kernel) if names else []
    routines = {
        y.name: y for x in reached if isinstance(x, Routine) for y in (x, *x.others.values())
    }
    return {symbol: routines[name].entry(code) for symbol, (name, _, code) in names.items()}


def routine(*, only_moves: bool = False, **others: Any) -> Callable[[_Function], _Function]:
    """Make a routine of a function whose arguments are arrays and plain numbers.

    With `int32=other`, a routine of the same signature is called instead where an array is int32.
    """
    return lambda function: cast("Any", Routine(function, only_moves, others))
