"""Hooks and ops of one's own have their parameters counted. Each marked line must be reported."""

import functools
from typing import assert_type

from minitensor import Tensor, extend, nn


def after(module: nn.Linear, args: tuple[Tensor], output: Tensor, label: str = "") -> None: ...
def any_rule(grad: Tensor, out: Tensor, *operands: Tensor) -> list[Tensor]:
    return [grad for _ in operands]


@extend.elementwise
def cube(x: float) -> float:
    return x * x * x


@extend.elementwise(gradient=lambda grad, out, x, y: (grad * y, grad * x))
def product(x: float, y: float) -> float:
    return x * y


@extend.elementwise(dtypes=["float64"])
def scaled(x: float, factor: float = 2.0) -> float:
    return factor * x


@extend.elementwise(gradient=any_rule)
def total(a: float, b: float, c: float, d: float, e: float) -> float:
    return a + b + c + d + e


def valid(model: nn.Module, x: Tensor, flag: bool, rule: None = None) -> None:
    model.register_forward_hook(after)
    model.register_forward_hook(functools.partial(after, label="head"), prepend=True)
    model.register_forward_hook(lambda module, args, kwargs, output: None, with_kwargs=True)
    model.register_forward_hook(lambda *given: None, with_kwargs=flag)
    model.register_forward_pre_hook(lambda module, args: None)
    model.register_full_backward_hook(after)
    for result in (cube(x), product(x, 2.0), scaled(x), scaled(x, x), scaled(x, factor=3.0)):
        assert_type(result, Tensor)
    assert_type(total(x, x, x, x, 1), Tensor)
    assert_type(extend.elementwise(gradient=any_rule)(lambda a, b: a * b)(x, x), Tensor)
    assert_type(extend.elementwise(gradient=rule)(lambda a: a)(x), Tensor)
    ops: list[extend.ElementwiseFunction] = [cube, product]
    assert_type(ops[0](x), Tensor)
    assert_type(ops[1](x, x), Tensor)
    assert_type(cube.__name__, str)


def one(x: float) -> float:
    return x


def short_rule(grad: Tensor, x: Tensor) -> Tensor:
    return grad


def mistakes(model: nn.Module, x: Tensor) -> None:
    model.register_forward_hook(lambda module, output: None)  # mistake: it gets the arguments too
    model.register_forward_hook(lambda m, a, o: None, with_kwargs=True)  # mistake: and the keywords
    model.register_forward_pre_hook(after)  # mistake: there is no output yet
    model.register_full_backward_hook(lambda module, grads: None)  # mistake: it gets both gradients
    model.register_state_dict_post_hook(lambda module, state: None)  # mistake: it gets four
    x.register_hook(lambda: None)  # mistake: it gets the gradient
    cube(x, x)  # mistake: too many operands
    product(x)  # mistake: too few
    scaled(x, x, x)  # mistake: too many, even with the default
    cube("x")  # mistake: not an operand
    extend.elementwise(gradient=short_rule)(one)  # mistake: the rule gets the result too
    extend.elementwise(gradient=lambda grad, out, x, y: grad)(one)  # mistake: one operand too many
