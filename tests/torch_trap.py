"""Runs the engine with minitensor.torch installed, and prints the door's code that it reaches.

All that it may reach is the few functions that tell who calls, and then do what the engine would.
"""

import os
import sys
from pathlib import Path

import linalg_table  # noqa: F401
import nn_table  # noqa: F401
import op_table  # noqa: F401
from op_checks import as_list, small_cases
from op_rows import ROWS

import minitensor as mt
import minitensor.torch
from minitensor.torch.door import classes

DOOR = os.path.dirname(minitensor.torch.__file__) + os.sep
GUARDS = {
    "_by_caller.<locals>.call",
    "_property_by_caller.<locals>.read",
    "_operator.<locals>.call",
    "_reflected.<locals>.call",
    "_Engine.__missing__",
    "Finder.find_spec",
    "Finder.find_spec.<locals>.<genexpr>",
    "engine_calls",
    "_is_alike",
    "public.<locals>.call",
    "_Tensor.__getitem__",
    "_Tensor.__setitem__",
    "_Tensor.__new__",
    "_Parameter.__new__",
    "_Integer.__index__",  # which only accepts more
}
reached = set()


def trap(frame, event, argument):
    code = frame.f_code
    if event == "call" and code.co_filename.startswith(DOOR) and code.co_qualname not in GUARDS:
        caller = frame.f_back
        while caller.f_code.co_filename.startswith(DOOR):
            caller = caller.f_back
        reached.add(f"{code.co_qualname} from {caller.f_code.co_filename}:{caller.f_lineno}")


def run(row):
    dtype = next(x for x in ("float64", "int64", *row.dtypes) if x in row.dtypes)
    for function, arrays in small_cases(row, dtype):
        tracked = row.differentiable and dtype == "float64"
        inputs = [mt.tensor(x, requires_grad=tracked) for x in arrays]
        for out in as_list(function(*inputs)):
            if isinstance(out, mt.Tensor) and out.requires_grad:
                out.backward(mt.ones_like(out), retain_graph=True)


def main():
    minitensor.torch.install()
    # The tables are written in the native meanings, so they count as the engine.
    helpers = [path.stem for path in Path(__file__).parent.glob("*.py")]
    classes._engine.update(dict.fromkeys(["__main__", *helpers], True))
    sys.setprofile(trap)
    for row in ROWS.values():
        run(row)
    sys.setprofile(None)
    print(*sorted(reached), sep="\n", end="")

    sys.setprofile(trap)  # and it does spring
    eval("x.std()", {"x": mt.ones(2), "__name__": "program"})
    sys.setprofile(None)
    assert reached


if __name__ == "__main__":
    main()
