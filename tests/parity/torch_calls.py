"""Calls to make under PyTorch and under minitensor.torch. As a script, it prints their outcomes.

Each line is some statements, and the value of the last is compared: its types, dtypes, shapes and
values. A line that ends in an assignment gives `x`. An error is compared by its built-in type.
"""

import ast
import copy
import json
import math
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np

CALLS = [
    line
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    if line and not line.startswith("#")
]


def outcome(torch, call):
    t = torch.tensor
    names = {
        **{"torch": torch, "np": np, "copy": copy, "pickle": pickle, "t": t},
        **{"nan": math.nan, "inf": math.inf, "Parameter": torch.nn.Parameter},
        "x": t([[1.0, -2.0, 3.0], [0.0, 4.0, 4.0]]),
        "y": t([[1.0, 5.0, -1.0], [2.0, 0.5, 4.0]]),
        "z": torch.arange(24.0).reshape(2, 3, 4),
        "v": t([1.0, 3.0, 2.0]),
        "i": t([2, 0, 2]),
        "u": t([200, 100, 0], dtype=torch.uint8),
        "s": t(2.0, dtype=torch.float64),
        "w": t([[1.0, 3.0, 3.0], [2.0, 0.5, -1.0]], requires_grad=True),
        "mask": t([[True, False, True], [False, False, True]]),
    }
    *steps, last = ast.parse(call).body
    if not isinstance(last, ast.Expr):
        steps, last = [*steps, last], ast.parse("x").body[0]
    try:
        with warnings.catch_warnings(action="ignore"):
            exec(compile(ast.Module(steps, []), "<call>", "exec"), names)
            return described(torch, eval(compile(ast.Expression(last.value), "", "eval"), names))
    except Exception as error:
        kinds = [kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"]
        return {"raises": kinds, "message": str(error)}


def described(torch, x):
    if isinstance(x, torch.Tensor):
        values = torch.view_as_real(x.resolve_conj()) if x.is_complex() else x
        head = f"{type(x).__name__} {x.dtype} {x.shape} {x.requires_grad}"
        return [head, *map(float, values.flatten().tolist())]
    if isinstance(x, tuple | list):
        return [type(x).__name__, *[described(torch, item) for item in x]]
    return x if type(x) is float else repr(x)


def agree(ours, theirs):
    if isinstance(theirs, dict):
        return isinstance(ours, dict) and theirs["raises"][0] in ours["raises"]
    if type(ours) is type(theirs) is list:
        return len(ours) == len(theirs) and all(map(agree, ours, theirs))
    if type(ours) is type(theirs) is float:
        return bool(np.isclose(ours, theirs, rtol=1e-5, atol=1e-6, equal_nan=True))
    return ours == theirs


if __name__ == "__main__":
    import torch

    json.dump({call: outcome(torch, call) for call in CALLS}, sys.stdout)
