import numpy as np
import pytest
from support import FLOATING, leaf

import minitensor as mt
from minitensor import optim

each_search = pytest.mark.parametrize("search", [None, "strong_wolfe"])


def closure_of(optimizer, loss_of):
    def closure():
        optimizer.zero_grad()
        loss = loss_of()
        loss.backward()
        return loss

    return closure


def rosenbrock(p):
    return (100 * (p[1:] - p[:-1] ** 2) ** 2 + (1 - p[:-1]) ** 2).sum()


@each_search
@pytest.mark.parametrize("dtype", FLOATING)
def test_a_quadratic_is_minimised(search, dtype):
    p, q, unused = leaf([[3.0, -2.0]], dtype), leaf(0.0, "float32"), leaf([5.0], "float32")
    target = mt.tensor([1.0, 2 + 1j if "complex" in dtype else 2.0])
    optimizer = optim.LBFGS([p, q, unused], line_search_fn=search)
    closure = closure_of(optimizer, lambda: (abs(p - target) ** 2).sum() + 4 * (q - 1) ** 2)
    assert optimizer.step(closure) > 20
    assert closure() < 1e-6
    assert unused.item() == 5


def test_the_line_search_solves_rosenbrocks_valley():
    p = leaf([-1.2, 1.0])
    optimizer = optim.LBFGS([p], max_iter=100, history_size=5, line_search_fn="strong_wolfe")
    optimizer.step(closure_of(optimizer, lambda: rosenbrock(p)))
    np.testing.assert_allclose(p.detach(), [1, 1], atol=1e-4)
    assert len(optimizer.state[p]["old_dirs"]) == 5


@pytest.mark.parametrize("lr", [1e-3, 0.1, 1, 30, 1e4])
def test_a_searched_step_meets_both_wolfe_conditions(lr):
    start = mt.tensor([-1.2, 1.0, 0.3], dtype="float64")
    p = start.clone().requires_grad_()
    optimizer = optim.LBFGS([p], lr=lr, max_iter=1, max_eval=30, line_search_fn="strong_wolfe")
    optimizer.step(closure_of(optimizer, lambda: rosenbrock(p)))
    move = p.detach() - start
    (before, g0), (after, g1) = (mt.value_and_grad(rosenbrock)(x) for x in (start, p.detach()))
    assert after < before + 1e-4 * (g0 @ move) < before
    assert abs(g1 @ move) <= 0.9 * abs(g0 @ move)


def test_the_search_backs_away_from_nan():
    p = leaf([3.0])
    optimizer = optim.LBFGS([p], lr=50, max_eval=200, line_search_fn="strong_wolfe")
    optimizer.step(closure_of(optimizer, lambda: (p - mt.log(p)).sum()))
    assert p.item() == pytest.approx(1, abs=1e-3)


@each_search
def test_a_closure_that_raises_changes_nothing(search):
    p = leaf([-1.2, 1.0])
    optimizer = optim.LBFGS([p], lr=0.1, max_iter=5, line_search_fn=search)
    optimizer.step(closure_of(optimizer, lambda: rosenbrock(p)))
    before, allowed = (p.tolist(), repr(optimizer.state_dict())), [1, 1, 1]
    with pytest.raises(IndexError):
        optimizer.step(closure_of(optimizer, lambda: allowed.pop() * rosenbrock(p)))
    assert (p.tolist(), repr(optimizer.state_dict())) == before


def test_misuse():
    p, q = leaf([-1.2, 1.0]), leaf([1.0, 2.0, 3.0])
    with pytest.raises(ValueError, match="one group"):
        optim.LBFGS([{"params": [p]}, {"params": [q]}])
    optimizer = optim.LBFGS([p], lr=0.1)
    with pytest.raises(TypeError, match="needs a closure"):
        optimizer.step(None)
    with pytest.raises(TypeError, match="must return the loss"):
        optimizer.step(lambda: None)
    optimizer.step(closure_of(optimizer, lambda: rosenbrock(p)))
    with pytest.raises(mt.CheckpointError, match=r"prev_flat_grad .* old_dirs .* shape \(3,\)"):
        optim.LBFGS([q]).load_state_dict(optimizer.state_dict())
