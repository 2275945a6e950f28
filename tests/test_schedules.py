import pytest
from support import leaf

import minitensor as mt
from minitensor import optim
from minitensor.optim import lr_scheduler as s


def warm_then_cycle(o):
    parts = [s.LinearLR(o, 0.5, total_iters=2), s.OneCycleLR(o, 25.0, 8), s.OneCycleLR(o, 25.0, 9)]
    return s.SequentialLR(o, parts, [2, 7])


def nested(o):
    inner = s.SequentialLR(o, [s.ExponentialLR(o, 0.5), s.ExponentialLR(o, 3)], [2])
    return s.SequentialLR(o, [s.LinearLR(o, 0.25), inner], [1])


def chained(o):
    return s.ChainedScheduler([s.ConstantLR(o, 0.5, 2), s.ExponentialLR(o, 0.5)])


# Each with the rates that it gives from 1, worked out from its definition.
SCHEDULES = {
    "step": (lambda o: s.StepLR(o, 2, 0.5), [1, 1, 0.5, 0.5, 0.25]),
    "multi-step": (lambda o: s.MultiStepLR(o, [3, 1, 3], 0.5), [1, 0.5, 0.5, 0.125, 0.125]),
    "exponential": (lambda o: s.ExponentialLR(o, 0.5), [1, 0.5, 0.25, 0.125, 0.0625]),
    "linear": (lambda o: s.LinearLR(o, 0.25, 1, 3), [0.25, 0.5, 0.75, 1, 1]),
    "linear-to-0": (lambda o: s.LinearLR(o, 0.3, 0, 3), [0.3, 0.2, 0.1, 0, 0]),
    "cosine": (lambda o: s.CosineAnnealingLR(o, 3, 0.2), [1, 0.8, 0.4, 0.2, 0.4, 0.8, 1]),
    "constant": (lambda o: s.ConstantLR(o, 0.25, 3), [0.25, 0.25, 0.25, 1, 1]),
    "constant-0": (lambda o: s.ConstantLR(o, 0, 3), [0, 0, 0, 1, 1]),
    "restarts": (
        lambda o: s.CosineAnnealingWarmRestarts(o, 1, 3, 0.2),
        [1, 1, 0.8, 0.4, 1],
    ),
    "lambda": (lambda o: s.LambdaLR(o, lambda t: t * t), [0, 1, 4, 9, 16]),
    "one-cycle": (
        lambda o: s.OneCycleLR(
            o, 4.0, 6, pct_start=0.5, anneal_strategy="linear", div_factor=2, final_div_factor=2
        ),
        [2, 3, 4, 3, 2, 1],
    ),
    "multiplicative": (lambda o: s.MultiplicativeLR(o, lambda t: t), [1, 1, 2, 6, 24]),
    "polynomial": (lambda o: s.PolynomialLR(o, 4, 2), [1, 9 / 16, 0.25, 1 / 16, 0, 0]),
    "cyclic": (lambda o: s.CyclicLR(o, 1, 3, 2, 1, "triangular2"), [1, 2, 3, 1, 1.5, 2, 1]),
    "chained": (chained, [0.5, 0.25, 0.25, 0.125]),
    "then-chained": (
        lambda o: s.SequentialLR(o, [s.ExponentialLR(o, 3), chained(o)], [2]),
        [1, 3, 0.5, 0.25, 0.25],
    ),
    "swa": (lambda o: optim.swa_utils.SWALR(o, 0.2, 3), [1, 0.8, 0.4, 0.2, 0.2]),
    "sequential": (warm_then_cycle, [0.5, 0.75, 1]),
    "nested": (nested, [0.25, 1, 0.5, 1, 3]),
    "plateau": (
        lambda o: s.ReduceLROnPlateau(o, factor=0.5, patience=1),
        [1, 1, 1, 0.5, 0.5, 0.25],
    ),
}
each_schedule = pytest.mark.parametrize(("make", "expected"), SCHEDULES.values(), ids=SCHEDULES)


def adam(lr=1.0):
    return optim.Adam([leaf([1.0])], lr=lr)


def follow(schedule, steps):
    seen = []
    for _ in range(steps):
        group = schedule.optimizer.param_groups[0]
        assert schedule.get_last_lr() == [group["lr"]]
        seen.append((float(group["lr"]), group["betas"]))
        schedule.step(*[1.0] * isinstance(schedule, s.ReduceLROnPlateau))
    return seen


@each_schedule
def test_rates(make, expected):
    rate = mt.tensor(1.0)
    optimizer = adam(rate)
    keys = list(optimizer.param_groups[0])
    seen = follow(make(optimizer), len(expected))
    assert [lr for lr, _ in seen] == pytest.approx(expected, rel=1e-14, abs=0)
    assert (rate.item(), list(optimizer.param_groups[0])) == (1, keys)


@each_schedule
@pytest.mark.parametrize("stop", [1, 3])
def test_a_schedule_made_after_the_optimizer_was_loaded_resumes(make, expected, stop, tmp_path):
    first = make(adam())
    follow(first, stop)
    mt.save((first.optimizer.state_dict(), first.state_dict()), tmp_path / "run")
    saved, optimizer = mt.load(tmp_path / "run"), adam(7.0)
    optimizer.load_state_dict(saved[0])
    second = make(optimizer)
    second.load_state_dict(saved[1])
    assert follow(second, 3) == follow(first, 3)
    assert saved == mt.load(tmp_path / "run")


def test_two_schedules_on_one_optimizer_multiply():
    optimizer = adam()
    for schedule in (s.LinearLR(optimizer, 0.25, total_iters=3), s.ExponentialLR(optimizer, 0.5)):
        schedule.step()
    assert optimizer.param_groups[0]["lr"] == 0.25


def test_a_refused_load_lists_every_problem_and_changes_nothing():
    schedule = warm_then_cycle(adam())
    saved = schedule.state_dict()
    follow(schedule, 3)
    before = schedule.state_dict()
    del saved["last_epoch"]
    saved["lrs"] = [1.0, 2.0]
    saved["_schedulers"][1].update(gamma=1, total_steps="many")
    with pytest.raises(mt.CheckpointError) as caught:
        schedule.load_state_dict(saved)
    for part in ("missing ['last_epoch']", "for 2 groups", "1: unexpected ['gamma']", "'many'"):
        assert part in str(caught.value)
    for other in (None, adam().state_dict(), s.StepLR(adam(), 1).state_dict()):
        with pytest.raises(mt.CheckpointError):
            schedule.load_state_dict(other)
    assert schedule.state_dict() == before


@pytest.mark.parametrize(
    ("make", "error", "match"),
    [
        (lambda o: s.StepLR(o, 0), ValueError, "step_size"),
        (lambda o: s.StepLR(o, 1.5), TypeError, "step_size"),
        (lambda o: s.StepLR([o], 1), TypeError, "expected an optimizer"),
        (lambda o: s.StepLR(o, 1, last_epoch=4), ValueError, "load_state_dict"),
        (lambda o: s.ExponentialLR(o, -1), ValueError, "gamma"),
        (lambda o: s.LinearLR(o, 0), ValueError, "start_factor"),
        (lambda o: s.LambdaLR(o, 0.5), TypeError, "function"),
        (lambda o: s.LambdaLR(o, [abs, abs]), ValueError, "2 values of lr_lambda for 1"),
        (lambda o: s.LambdaLR(o, lambda t: -1), ValueError, "lr must be"),
        (lambda o: s.OneCycleLR(o, 1.0), ValueError, "total_steps"),
        (lambda o: s.OneCycleLR(o, 1.0, 9, anneal_strategy="cosine"), ValueError, "'cos' or"),
        (lambda o: s.OneCycleLR(optim.Rprop([leaf(1.0)]), 1.0, 9), ValueError, "no momentum"),
        (lambda o: s.SequentialLR(o, [s.StepLR(o, 1)], [3]), ValueError, "milestone"),
        (lambda o: s.SequentialLR(o, [s.StepLR(adam(), 1)], []), ValueError, "same optimizer"),
        (lambda o: s.SequentialLR(o, [s.ReduceLROnPlateau(o)], []), TypeError, "cannot be in"),
        (lambda o: s.ChainedScheduler([]), ValueError, "no schedules"),
        (lambda o: s.ChainedScheduler([s.StepLR(adam(), 1)], o), ValueError, "same optimizer"),
        (lambda o: s.CyclicLR(o, 0.1, 1.0, 0), ValueError, "step_size_up"),
        (lambda o: s.CyclicLR(o, 0.1, 1.0, mode="square"), ValueError, "'triangular' or"),
        (lambda o: s.PolynomialLR(o, power=-1), ValueError, "power"),
        (lambda o: s.MultiplicativeLR(o, 0.5), TypeError, "function"),
        (lambda o: s.ReduceLROnPlateau(o, factor=1), ValueError, "factor"),
        (lambda o: s.ReduceLROnPlateau(o).step("3"), TypeError, "needs a number"),
    ],
)
def test_bad_arguments(make, error, match):
    optimizer = adam()
    with pytest.raises(error, match=match):
        make(optimizer)
    assert optimizer.state_dict() == adam().state_dict()


def test_a_step_past_the_cycle_changes_nothing():
    schedule = s.OneCycleLR(adam(), 1.0, epochs=2, steps_per_epoch=5, anneal_strategy="linear")
    follow(schedule, 10)
    before = schedule.state_dict()
    with pytest.raises(ValueError, match="all 10 steps"):
        schedule.step()
    assert schedule.state_dict() == before


def rates(schedule, steps):
    return [lr for lr, _ in follow(schedule, steps)]


@each_schedule
@pytest.mark.parametrize("by_hand", [0.125, 0.25])  # the second is what the old schedule gave
def test_a_new_schedule_starts_from_a_rate_set_by_hand(make, expected, by_hand):
    optimizer = adam()
    follow(s.LambdaLR(optimizer, lambda t: 0.5**t), 2)
    optimizer.param_groups[0]["lr"] = by_hand
    assert rates(make(optimizer), 5) == rates(make(adam(by_hand)), 5)


def test_a_rate_set_by_hand_is_remembered_while_the_old_schedule_goes_on():
    old = s.ExponentialLR(optimizer := adam(), 0.5)
    optimizer.param_groups[0]["lr"] = 0.01
    old.step()
    assert s.LambdaLR(optimizer, lambda t: 1).get_last_lr() == [0.01]


@each_schedule
@pytest.mark.parametrize(
    "run_down", [lambda o: s.CosineAnnealingLR(o, 4), lambda o: s.LinearLR(o, 1, 0, 4)]
)
def test_a_new_schedule_does_not_stay_at_zero(make, expected, run_down):
    follow(run_down(optimizer := adam()), 4)
    assert optimizer.param_groups[0]["lr"] == 0
    schedule = make(optimizer)
    if isinstance(schedule, s.LRScheduler):
        assert rates(schedule, len(expected)) == pytest.approx(expected)


def test_a_second_cosine_leaves_the_floor_of_the_first():
    optimizer = adam()
    for _ in range(2):
        assert rates(s.CosineAnnealingLR(optimizer, 3, 0.2), 3) == pytest.approx([1, 0.8, 0.4])


def test_a_ratio_goes_on_from_where_another_schedule_led():
    follow(s.StepLR(optimizer := adam(), 1, 0.5), 1)
    assert rates(s.CosineAnnealingLR(optimizer, 1), 3) == [0.5, 0, 0.5]
    follow(s.StepLR(optimizer := adam(), 1, 0.5), 1)
    assert rates(s.LinearLR(optimizer, 0.5, 1, 1), 2) == [0.25, 0.5]
    s.LambdaLR(optimizer := adam(), lambda t: t / 10)
    assert s.ExponentialLR(optimizer, 0.5).get_last_lr() == [0]


@pytest.mark.parametrize(
    "make",
    [
        lambda o: s.LambdaLR(o, lambda t: min(t / 4, 1)),
        lambda o: s.LinearLR(o, 0.25, 1, 4),
        lambda o: s.ConstantLR(o, 0.25, 4),
        lambda o: s.SequentialLR(o, [s.LinearLR(o, 0.25, 1, 4), s.StepLR(o, 9)], [4]),
    ],
)
@pytest.mark.parametrize("stop", [0, 1, 5])
def test_a_warm_up_resumed_from_the_optimizer_alone_reaches_the_full_rate(make, stop, tmp_path):
    follow(make(first := adam()), stop)
    mt.save(first.state_dict(), tmp_path / "run")
    (second := adam(7.0)).load_state_dict(mt.load(tmp_path / "run"))
    assert rates(make(second), 6) == pytest.approx(rates(make(adam()), 6))


@pytest.mark.parametrize("mode", ["min", "max"])
@pytest.mark.parametrize("level", [-5.0, 0.0, 5.0])
def test_a_plateau_is_one_at_any_level(mode, level):
    better = -1 if mode == "min" else 1
    for gain, rate in [(0, 0.1), (abs(level) * 1e-5, 0.1), (0.01, 1)]:
        schedule = s.ReduceLROnPlateau(adam(), mode, patience=2)
        for step in range(4):
            schedule.step(level + better * gain * step)
        assert schedule.get_last_lr() == [rate]
