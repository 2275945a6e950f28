"""Random functions of tensors that share memory and have histories, compiled and eager."""

import random
import warnings

import numpy as np
import pytest

import minitensor as mt
from minitensor.compiler import fusion

EXPRESSIONS = [
    "{a} * {b}", "{a} + {b}", "mt.tanh({a})", "{a}.T", "{a}.detach()", "{a}.clone()", "{a}[:]",
    "{a}.flip(0)", "{a}", "{a}[0].broadcast_to((2, 2))", "{a}.reshape(4).reshape(2, 2)",
    "{a}[index]", "{a} * mt.rand(2, 2)", "mt.ones(2, 2)", "{a} if {a} is {b} else {b} * 2",
    "{a}.detach().requires_grad_()", "mt.zeros(2, 2) if w.grad is None else w.grad",
]  # fmt: skip
STATEMENTS = [
    "{a}.__iadd__({b})", "with mt.no_grad(): {a}.__imul__(0.5)", "{a}[0] = {b}[1]", "w.grad = None",
    "if {a}.requires_grad: {a}.sum().backward()", "{a}.detach().zero_()",
]  # fmt: skip
ARGUMENTS = [
    "mt.rand(2, 2)", "mt.rand(2, 2)", "held", "held[:]", "w", "w * 1", "w.detach()", "big[1:3]",
    "big[:2]", "mt.rand(2, 2).requires_grad_()", "held.detach()",
]  # fmt: skip
AFTERWARDS = [
    "pass", "out[0].sum().backward()", "sum(y.square().sum() for y in out).backward()",
    "out[0].__iadd__(1)", "out[-1].detach().fill_(3); out[0].sum().backward()", "w.grad = None",
    "x.detach().fill_(2); out[0].sum().backward()", "out[0].__imul__(w); out[-1].sum().backward()",
    "mt.autograd.grad(out[0].sum(), w, create_graph=True)[0].sum().backward()",
]  # fmt: skip


def program(rng):
    names, lines = ["x", "y", "held", "w"], ["def function(x, y, index):"]
    for _ in range(rng.randint(1, 6)):
        operands = {"a": rng.choice(names), "b": rng.choice(names)}
        if rng.random() < 0.25:
            lines.append(rng.choice(STATEMENTS).format(**operands))
        else:
            lines.append(f"v{len(names)} = {rng.choice(EXPRESSIONS).format(**operands)}")
            names += [f"v{len(names)}"] * 2
    lines.append(f"return {', '.join(rng.choices(names[-5:], k=rng.randint(1, 3)))},")
    pairs = [", ".join(rng.choices(ARGUMENTS, k=2)) for _ in range(2)]
    call = "x, y = {}; out = function(x, y, mt.tensor([1, {}]))"
    turns = [call.format(rng.choice(pairs), rng.choice([0] * 7 + [9])) for _ in range(10)]
    return "\n    ".join(lines), [x for turn in turns for x in (turn, rng.choice(AFTERWARDS))]


def history(source, statements, wrap):
    mt.manual_seed(0)
    world = {"mt": mt, "held": mt.rand(2, 2), "big": mt.rand(4, 2), "out": ()}
    world["w"] = mt.rand(2, 2, requires_grad=True)
    exec(source, world)
    world["function"] = wrap(world["function"])
    for statement in statements:
        try:
            exec(statement, world)
        except Exception as error:
            yield type(error), []
        seen = [*world["out"], *(world[name] for name in ("x", "y", "held", "big", "w"))]
        marks = [(x.requires_grad, x.is_leaf, [x is y for y in seen]) for x in seen]
        grads = [x.grad for x in seen if x.is_leaf and x.grad is not None]
        yield marks, [x.tolist() for x in (*seen, *grads)]


@pytest.mark.parametrize(
    "first", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(100, 600, 100))]
)
def test_random_functions_share_memory_and_differentiate_as_eager_ones(first, monkeypatch):
    monkeypatch.setattr(fusion, "MAX_OPS", 1)  # each new chain would be a new kernel to compile
    for seed in range(first, first + 100):
        made = program(random.Random(seed))
        expected = list(history(*made, lambda function: function))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            found = list(history(*made, mt.compile))
        assert [marks for marks, _ in found] == [marks for marks, _ in expected], seed
        for (_, values), (_, wanted) in zip(found, expected, strict=True):
            for a, b in zip(values, wanted, strict=True):
                np.testing.assert_allclose(a, b, 1e-3, 1e-4, err_msg=str(seed))
