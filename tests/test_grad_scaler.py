import math

import pytest
from support import leaf

import minitensor as mt
from minitensor import optim


def stepper(scaler, *optimizers):
    params = list(dict.fromkeys(p for x in optimizers for p in x.param_groups[0]["params"]))

    def step(*slopes):
        for optimizer in optimizers:
            optimizer.zero_grad()
        scaler.scale(sum((p * x).sum() for p, x in zip(params, slopes, strict=True))).backward()
        for optimizer in optimizers:
            scaler.step(optimizer)
        scaler.update()

    return step


def one():
    return leaf([1.0], "float32")


@pytest.mark.parametrize("enabled", [False, True])
def test_a_gradient_too_small_for_float16_survives(enabled):
    p, scaler = one(), optim.GradScaler(enabled=enabled)
    scaler.scale(p.to(mt.float16).to(mt.float32).sum() * 2.0**-30).backward()
    scaler.step(optim.SGD([p], lr=2.0**29))
    assert p.item() == (0.5 if enabled else 1)


@pytest.mark.parametrize("wrap", [lambda f: f, lambda f: mt.compile(f, strict=True)])
def test_bad_steps_are_skipped_and_the_scale_follows(wrap):
    optimizer = optim.SGD([p := one()], lr=1.0)
    step = wrap(stepper(scaler := optim.GradScaler(init_scale=8, growth_interval=2), optimizer))
    seen = []
    for slope in (1, 1, 1, math.inf, 1, math.nan, 3e38, 1, 1):
        step(mt.tensor(float(slope)))
        seen.append((p.item(), scaler.get_scale()))
    assert seen == [
        (0, 8),
        (-1, 16),
        (-2, 16),
        (-2, 8),
        (-3, 8),
        (-3, 4),
        (-3, 2),
        (-4, 2),
        (-5, 4),
    ]
    assert optimizer.state[p]["step"] == 6


def test_each_optimizer_is_judged_alone_and_a_shared_gradient_is_divided_once():
    a, b = one(), one()
    step = stepper(scaler := optim.GradScaler(), optim.SGD([a], 1.0), optim.SGD([a, b], 1.0))
    step(1.0, 1.0)
    step(1.0, math.inf)
    assert (a.item(), b.item(), scaler.get_scale()) == (-2, 0, 2**15)


@pytest.mark.parametrize(("start", "slope"), [(2.0**-126, math.nan), (2.0**127, 0.0)])
def test_the_scale_stays_positive_and_finite(start, slope):
    scaler = optim.GradScaler(init_scale=start, growth_interval=1)
    stepper(scaler, optim.SGD([one()]))(slope)
    assert scaler.get_scale() == start


def test_calls_out_of_order_are_refused():
    scaler, optimizer = optim.GradScaler(), optim.SGD([p := one()], lr=1.0)
    scaler.scale([p.sum()])[0].backward()
    with pytest.raises(RuntimeError, match="call step"):
        scaler.update()
    scaler.step(optimizer)
    for call in (scaler.unscale_, scaler.step):
        with pytest.raises(RuntimeError, match="call update"):
            call(optimizer)
    assert (p.item(), p.grad.item()) == (0, 1)


def test_float16_gradients_are_refused_before_any_is_changed():
    scaler, params = optim.GradScaler(init_scale=4), [one(), leaf([1.0], "float16")]
    scaler.scale(sum(params).sum()).backward()
    with pytest.raises(mt.DTypeError, match="autocast"):
        scaler.step(optim.SGD(params))
    assert params[0].grad.item() == 4


def test_saving_and_loading(tmp_path):
    first, second = optim.GradScaler("cpu", 8, 4, 0.25, 2), optim.GradScaler()
    stepper(first, optim.SGD([one()]))(1.0)
    mt.save(saved := first.state_dict(), tmp_path / "scaler")
    for bad in ({}, {**saved, "growth_interval": 0}):
        with pytest.raises(mt.CheckpointError, match="growth_interval"):
            second.load_state_dict(bad)
    assert second.state_dict() == optim.GradScaler().state_dict()
    second.load_state_dict(mt.load(tmp_path / "scaler"))
    stepper(second, optim.SGD([one()]))(1.0)
    assert (second.get_scale(), second.get_backoff_factor()) == (32, 0.25)


@pytest.mark.parametrize(
    "options",
    [{"init_scale": 0}, {"growth_factor": 1}, {"backoff_factor": 1}, {"growth_interval": 0}],
)
def test_bad_arguments(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        optim.GradScaler(**options)
