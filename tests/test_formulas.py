"""Formulas are followed through their bytecode, which differs from one Python to the next."""

import math
import sys
from collections import namedtuple

import numpy as np
import pytest

import minitensor as mt
from minitensor.machinery import formulas

COEFFICIENTS = (1.0, 2.0, 4.0)
TABLE = np.array([1.0, 2.0, 4.0])
shadowed = object()  # no formula may use this


def defined(source):
    """The function `formula` of a module that has no `from __future__ import annotations`."""
    names = {"__name__": "a_users_module"}
    exec(compile(source, "a_users_module.py", "exec", dont_inherit=True), names)
    return names["formula"]


def at_two(formula):
    return mt.extend.elementwise()(formula)(mt.tensor(2.0, dtype="float64")).item()


def test_constant_slices():
    def formula(x):
        for coefficient in COEFFICIENTS[1:]:
            x = x * coefficient
        return x + TABLE[::2][1]

    assert at_two(formula) == formula(2.0) == 20


def test_every_kind_of_constant_is_part_of_the_name():
    indices = "1:", "2:", ":1", "::1", "1, 1:", "1, 2:", "...", "None", "True", "1", "2", "1.0"
    functions = [defined(f"def formula(x): return x[{index}]") for index in (*indices, "-1", "999")]
    assert len(set(map(formulas.fingerprint, functions))) == len(functions)


def test_a_named_tuples_fields_are_part_of_the_name():
    def formula_with(fields):
        line = namedtuple("Line", fields)
        return lambda x: line(x, 3.0).slope * 10 + line(x, 3.0).offset

    assert at_two(formula_with("slope offset")) == 23
    assert at_two(formula_with("offset slope")) == 32


def test_an_inner_functions_variable_is_not_taken_for_a_global():
    def formula(x):
        shadowed = x + 1

        def inner(y):
            return y * shadowed

        return inner(x)

    assert at_two(formula) == 6


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_annotations_are_not_followed():
    formula = defined(
        "def formula(x):\n def inner(y: Real) -> Real: return y * y\n return inner(x)"
    )
    assert formulas.reached(formula) == [formula]


@pytest.mark.skipif(sys.version_info < (3, 15), reason="there are no lazy imports")
def test_lazy_imports():
    source = "lazy import math\nlazy from math import pi\ndef formula(x): return math.sqrt(x) * pi"
    assert at_two(defined(source)) == math.sqrt(2) * math.pi


@pytest.mark.parametrize(
    ("body", "raises"),
    [
        ("return x + 1", False),
        ("assert x > 0", True),
        ("raise ValueError", True),
        ("return (1.0, 2.0)[int(x)]", True),
    ],
)
def test_what_can_raise(body, raises):
    assert formulas.can_raise(defined(f"def formula(x): {body}")) == raises
