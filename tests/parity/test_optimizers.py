"""Optimizers, schedules and clipping take PyTorch's steps, in float64."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch

import minitensor as mt

STEPS = 100
YES_NO = [False, True]
DECAY = {"weight_decay": [0, 0.1], "maximize": YES_NO}
MOMENTS = {"betas": [(0.9, 0.999), (0.5, 0.8)], "eps": [1e-8, 0.1], **DECAY}
# Every combination of these is run, and so are the defaults.
OPTIONS = [
    ("SGD", {"momentum": [0, 0.9], "dampening": [0, 0.3], **DECAY}),
    ("SGD", {"momentum": [0.9], "nesterov": [True], **DECAY}),
    ("Adam", {**MOMENTS, "amsgrad": YES_NO}),
    ("AdamW", {**MOMENTS, "amsgrad": YES_NO}),
    ("NAdam", {**MOMENTS, "momentum_decay": [0.1], "decoupled_weight_decay": YES_NO}),
    ("RAdam", {**MOMENTS, "decoupled_weight_decay": YES_NO}),
    ("RMSprop", {"alpha": [0.9], "eps": [0.01], "momentum": [0, 0.5], "centered": YES_NO, **DECAY}),
    ("Adagrad", {"lr_decay": [0, 0.1], "initial_accumulator_value": [0, 2], "eps": [0.1], **DECAY}),
    ("Adadelta", {"rho": [0, 0.7], "eps": [0.01], **DECAY}),
    ("Rprop", {"etas": [(0.3, 1.5)], "step_sizes": [(1e-6, 50), (0.01, 0.03)], "maximize": YES_NO}),
    ("AveragedSGD", {"lambd": [0, 0.1], "alpha": [0.5], "t0": [0, 20.5], **DECAY}),
]
CASES = [(name, {}) for name in dict(OPTIONS)] + [
    (name, dict(zip(grid, values, strict=True), lr=0.02))
    for name, grid in [*OPTIONS, ("Adamax", {**MOMENTS, "eps": [0.0]})]  # its eps differs
    for values in itertools.product(*grid.values())
]


@pytest.fixture(autouse=True)
def _double_precision():
    """PyTorch keeps some of an optimizer's scalars in the default dtype."""
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def draw(rng):
    """Values for a real parameter and a complex one."""
    return [rng.normal(size=(2, 3)), rng.normal(size=4).view(complex)]


def start(lib, name, options):
    params = [lib.tensor(x, requires_grad=True) for x in draw(np.random.default_rng(0))]
    name = "ASGD" if (lib, name) == (torch, "AveragedSGD") else name
    return params, getattr(lib.optim, name)(params, **options)


def path(lib, params, optimizer, steps):
    seen, rng = [], np.random.default_rng(1)
    for _ in range(steps):
        for p, noise in zip(params, draw(rng), strict=True):
            p.grad = lib.tensor(noise + 0.1 * p.detach().numpy())
        optimizer.step()
        seen.append(np.concatenate([p.detach().numpy().ravel() for p in params]))
    return seen


@pytest.mark.parametrize(("name", "options"), CASES, ids=str)
def test_optimizers(name, options):
    (ours, mine), (theirs, other) = (start(lib, name, options) for lib in (mt, torch))
    np.testing.assert_allclose(
        path(mt, ours, mine, STEPS), path(torch, theirs, other, STEPS), rtol=1e-11, atol=1e-12
    )
    assert other.state[theirs[0]].keys() - {"step"} == mine.state[ours[0]].keys() - {"step"}
    for key, value in other.state[theirs[0]].items():
        np.testing.assert_allclose(mine.state[ours[0]][key], value.numpy(), rtol=1e-10, atol=1e-12)


def valley(x, z):
    x = x.reshape(-1)
    bowl = ((z.real - 1) ** 2 + (z.imag + x[:2]) ** 2).sum()
    return (3 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum() + bowl


SEARCH = {"line_search_fn": "strong_wolfe"}


@pytest.mark.parametrize(
    "options",
    [
        {},
        SEARCH,
        {"lr": 0.05, "max_iter": 1},
        {"lr": 0.1, "max_iter": 3, "history_size": 2},
        {"lr": 0.1, "max_eval": 2, "tolerance_grad": 1e-2},
        {"lr": 0.5, "tolerance_change": 1e-3},
        *[
            {**SEARCH, "lr": lr, "max_iter": iterations, "max_eval": calls, "history_size": 4}
            for lr in (1e-3, 1, 40)
            for iterations, calls in [(1, 2), (1, 20), (3, 4), (20, None)]
        ],
    ],
    ids=str,
)
def test_lbfgs(options):
    def run(lib):
        """The problem moves every 25 steps, or all but the first few would be at rest."""
        (params, optimizer), rng, tried = start(lib, "LBFGS", options), np.random.default_rng(2), []

        def closure():
            optimizer.zero_grad()
            loss = valley(params[0] - centre, params[1])
            loss.backward()
            tried.append(np.concatenate([p.detach().numpy().ravel() for p in params]))
            return loss

        for step in range(STEPS):
            if step % 25 == 0:
                centre = lib.tensor(rng.normal(size=(2, 3)) * 0.1)
                optimizer.state.clear()
            optimizer.step(closure)
        return tried

    # Every point that the closure is asked about, so the line searches agree try for try.
    np.testing.assert_allclose(run(mt), run(torch), rtol=1e-7, atol=1e-7)


def sequence(s, o, *parts):
    return s.SequentialLR(o, list(parts), [10, 45][: len(parts) - 1])


def averaging(s):
    return (mt if s is mt.optim.lr_scheduler else torch).optim.swa_utils


SCHEDULES = [
    lambda s, o: s.StepLR(o, 30),
    lambda s, o: s.StepLR(o, 7, 0.5),
    lambda s, o: s.MultiStepLR(o, [0, 40, 9, 9], 0.7),
    lambda s, o: s.ExponentialLR(o, 0.95),
    lambda s, o: s.LinearLR(o),
    lambda s, o: s.LinearLR(o, 0.9, 0.1, 60),
    lambda s, o: s.ConstantLR(o),
    lambda s, o: [s.ConstantLR(o, 0.5, 30), s.ExponentialLR(o, 0.9)],
    lambda s, o: s.CosineAnnealingWarmRestarts(o, 7),
    lambda s, o: s.CosineAnnealingWarmRestarts(o, 3, 2, 0.01),
    lambda s, o: sequence(s, o, s.ConstantLR(o, 0.1, 20), s.CosineAnnealingWarmRestarts(o, 9, 2)),
    lambda s, o: s.CosineAnnealingLR(o, 100),
    lambda s, o: s.CosineAnnealingLR(o, 13, 0.02),
    lambda s, o: s.LambdaLR(o, lambda t: 1 / (1 + t)),
    lambda s, o: s.LambdaLR(o, [lambda t: 0.9**t, lambda t: t % 3]),
    lambda s, o: s.OneCycleLR(o, 0.1, 100),
    lambda s, o: s.OneCycleLR(o, [0.1, 0.2], None, 11, 10, 0.25, "linear", three_phase=True),
    lambda s, o: s.OneCycleLR(o, 0.1, 101, base_momentum=[0.5, 0.6], max_momentum=0.7),
    lambda s, o: s.OneCycleLR(o, 0.1, 100, cycle_momentum=False, div_factor=3, final_div_factor=7),
    lambda s, o: sequence(s, o, s.LinearLR(o, 0.1, 1, 10), s.CosineAnnealingLR(o, 90)),
    lambda s, o: sequence(s, o, s.ExponentialLR(o, 0.9), s.LinearLR(o), s.StepLR(o, 8)),
    lambda s, o: sequence(s, o, s.LinearLR(o), s.OneCycleLR(o, 0.3, 95)),
    lambda s, o: [s.LinearLR(o, 0.2, 1, 20), s.CosineAnnealingLR(o, 70), s.StepLR(o, 9, 0.9)],
    lambda s, o: s.MultiplicativeLR(o, [lambda t: 0.95, lambda t: t / (t + 1)]),
    lambda s, o: s.PolynomialLR(o),
    lambda s, o: s.PolynomialLR(o, 0),
    lambda s, o: sequence(s, o, s.LinearLR(o), s.PolynomialLR(o, 70, 2.5)),
    lambda s, o: s.CyclicLR(o, 0.01, 0.1, 10),
    lambda s, o: s.CyclicLR(o, [0.01, 0.02], [0.1, 0.3], 7, 4, "triangular2", max_momentum=0.95),
    lambda s, o: s.CyclicLR(o, 0.01, 0.1, 4.5, 20, "exp_range", 0.97, cycle_momentum=False),
    lambda s, o: s.CyclicLR(o, 0.01, 0.1, 6, scale_fn=lambda n: 1 / n),
    lambda s, o: s.CyclicLR(o, 0, 0.1, 6, scale_fn=lambda t: 0.99**t, scale_mode="iterations"),
    lambda s, o: s.ChainedScheduler([s.ConstantLR(o, 0.5, 30), s.ExponentialLR(o, 0.9)]),
    lambda s, o: s.ChainedScheduler([s.LinearLR(o), s.CosineAnnealingLR(o, 70)], o),
    lambda s, o: averaging(s).SWALR(o, 0.02),
    lambda s, o: averaging(s).SWALR(o, [0.02, 0.3], 30, "linear"),
    lambda s, o: averaging(s).SWALR(o, 0.02, 0),
    lambda s, o: s.ReduceLROnPlateau(o),
    lambda s, o: s.ReduceLROnPlateau(o, "max", 0.5, 2, 0.2, cooldown=3, min_lr=[1e-3, 1e-2]),
    lambda s, o: s.ReduceLROnPlateau(o, "min", 0.7, 1, 0.1, "abs", eps=1e-3),
    lambda s, o: s.ReduceLROnPlateau(o, "max", 0.7, 3, 0.1, "abs"),
]


@pytest.mark.parametrize("name", ["SGD", "AdamW"])
@pytest.mark.parametrize("make", SCHEDULES, ids=map(str, range(len(SCHEDULES))))
def test_schedules(make, name):
    def run(lib):
        params, _ = start(lib, name, {})
        groups = [{"params": params[:1]}, {"params": params[1:], "lr": 0.05}]
        optimizer, seen = getattr(lib.optim, name)(groups, lr=0.1), []
        made = make(lib.optim.lr_scheduler, optimizer)
        for measure in np.random.default_rng(3).normal(size=STEPS).cumsum() / 5 + 4:
            values = path(lib, params, optimizer, 1)[0]
            seen.append([*values, *[group["lr"] for group in optimizer.param_groups]])
            for schedule in made if isinstance(made, list) else [made]:
                schedule.step(*[measure] * ("Plateau" in type(schedule).__name__))
        return seen

    np.testing.assert_allclose(run(mt), run(torch), rtol=1e-10, atol=1e-14)


@pytest.mark.parametrize("limit", [0.5, 100])
@pytest.mark.parametrize("order", [0.5, 1, 2, 3, float("inf"), "inf"])
def test_clipping(limit, order):
    def run(lib):
        params, _ = start(lib, "SGD", {})
        for p in params:
            p.grad = p.detach() * 2
        norm = lib.nn.utils.clip_grad_norm_(params, limit, order)
        lib.nn.utils.clip_grad_value_(params[0], 0.1)
        return [norm.item(), *params[0].grad.numpy().ravel(), *params[1].grad.numpy()]

    np.testing.assert_allclose(run(mt), run(torch), rtol=1e-13)


def taken_over(name, params, optimizer):
    """Our optimizer, made with the defaults, in the state of PyTorch's."""
    ours = [mt.tensor(p.detach().numpy(), requires_grad=True) for p in params]
    mine = getattr(mt.optim, name)(ours)
    with tempfile.TemporaryDirectory() as folder:
        torch.save(optimizer.state_dict(), path := Path(folder, "optimizer.pt"))
        mine.load_state_dict(mt.load(path))
    return ours, mine


LAST_OPTIONS = {**dict(CASES), "SGD": {"momentum": 0.9, "dampening": 0.3}}


@pytest.mark.parametrize(("name", "options"), [*LAST_OPTIONS.items(), ("SGD", {})], ids=str)
@pytest.mark.parametrize("steps", [0, 5])
def test_a_run_goes_on_from_pytorchs_state(name, options, steps):
    theirs, other = start(torch, name, options)
    torch.optim.lr_scheduler.OneCycleLR(other, 0.5, 9, cycle_momentum="betas" in other.defaults)
    path(torch, theirs, other, steps)
    ours, mine = taken_over(name, theirs, other)
    np.testing.assert_allclose(path(mt, ours, mine, 5), path(torch, theirs, other, 5), rtol=1e-10)


@pytest.mark.parametrize("options", [{"lr": 0.1}, SEARCH, {"tolerance_grad": 1e9}], ids=str)
def test_lbfgs_goes_on_from_pytorchs_state(options):
    def step(params, optimizer):
        def closure():
            optimizer.zero_grad()
            (loss := valley(*params)).backward()
            return loss

        optimizer.step(closure)
        return np.concatenate([p.detach().numpy().ravel() for p in params])

    theirs = start(torch, "LBFGS", {"max_iter": 3, **options})
    step(*theirs)
    np.testing.assert_allclose(step(*taken_over("LBFGS", *theirs)), step(*theirs), rtol=1e-9)


@pytest.mark.parametrize(("saved", "name"), [("Adam", "AdamW"), ("AdamW", "Adam")])
def test_the_other_kind_of_weight_decay_is_refused(saved, name):
    with pytest.raises(mt.CheckpointError, match=f"that of {saved};"):
        taken_over(name, *start(torch, saved, {"weight_decay": 0.1}))


@pytest.mark.parametrize("growth", [1, 2])
def test_restarts_between_steps(growth):
    def run(lib):
        optimizer = lib.optim.SGD([lib.ones(1)], lr=0.1)
        schedule = lib.optim.lr_scheduler.CosineAnnealingWarmRestarts(optimizer, 3, growth, 0.01)
        optimizer.step()
        for epoch in [*np.arange(0, 25, 0.25), 1.5, None, None, None]:
            schedule.step(epoch)
            yield [*schedule.get_last_lr(), schedule.last_epoch]

    np.testing.assert_allclose(list(run(mt)), list(run(torch)), 1e-12)


MATRICES = [(6, 9), (9, 6), (5, 5), (1, 4)]


def shaped_path(lib, params, optimizer, steps):
    rng = np.random.default_rng(1)
    for _ in range(steps):
        for p in params:
            p.grad = lib.tensor(rng.normal(size=tuple(p.shape)))
        optimizer.step()
    return np.concatenate([p.detach().numpy().ravel() for p in params])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Adafactor", {}),
        ("Adafactor", {"lr": 0.5, "beta2_decay": -0.3, "weight_decay": 0.1, "maximize": True}),
        ("Adafactor", {"lr": 0.1, "eps": (0.9, 2.0), "d": 1.1}),
        ("Muon", {}),
        ("Muon", {"lr": 0.1, "nesterov": False, "adjust_lr_fn": "match_rms_adamw", "eps": 10.0}),
        (
            "Muon",
            {"momentum": 0, "weight_decay": 0, "ns_coefficients": (2, -1.5, 0.5), "ns_steps": 9},
        ),
    ],
    ids=str,
)
def test_optimizers_that_depend_on_shapes(name, options):
    def begin(lib):
        shapes = MATRICES if name == "Muon" else [*MATRICES, (), (7,), (2, 3, 4)]
        rng = np.random.default_rng(0)
        params = [lib.tensor(rng.normal(size=shape), requires_grad=True) for shape in shapes]
        return params, getattr(lib.optim, name)(params, **options)

    def assert_same(ours, theirs, steps):
        got, wanted = shaped_path(mt, *ours, steps), shaped_path(torch, *theirs, steps)
        # Muon's steps are in bfloat16, where a sum that rounds the other way is off by 2**-8.
        slack = options.get("lr", 1e-3) * 2**-5 if name == "Muon" else 0
        np.testing.assert_allclose(got, wanted, rtol=1e-11, atol=slack)

    ours, theirs = begin(mt), begin(torch)
    assert_same(ours, theirs, 20)
    for p, q in zip(ours[0], theirs[0], strict=True):
        assert ours[1].state[p].keys() == {"step", *theirs[1].state[q]}
    assert_same(taken_over(name, *theirs), theirs, 5)


@pytest.mark.parametrize("use_buffers", YES_NO)
@pytest.mark.parametrize(
    "rule",
    [
        lambda u: {},
        lambda u: {"multi_avg_fn": u.get_ema_multi_avg_fn(0.9)},
        lambda u: {"multi_avg_fn": u.get_swa_multi_avg_fn()},
        lambda u: {"avg_fn": u.get_ema_avg_fn(0.7)},
        lambda u: {"avg_fn": u.get_swa_avg_fn()},
        lambda u: {"avg_fn": lambda old, new, count: old + new / int(count)},
    ],
)
def test_averaged_models(rule, use_buffers):
    def run(lib):
        rng, tools = np.random.default_rng(0), lib.optim.swa_utils
        model = lib.nn.Sequential(lib.nn.Linear(3, 2), lib.nn.BatchNorm1d(2)).double()
        # PyTorch rounds the average of a counter down, or fails to take one.
        model[1].num_batches_tracked = None if use_buffers else model[1].num_batches_tracked
        averaged = tools.AveragedModel(model, use_buffers=use_buffers, **rule(tools))
        batches = [(lib.tensor(rng.normal(size=(5, 3))), None) for _ in range(4)]
        for x, _ in batches:
            for p in model.parameters():
                p.detach().copy_(lib.tensor(rng.normal(size=tuple(p.shape))))
            model(x)
            averaged.update_parameters(model)
        seen = [{key: x.tolist() for key, x in averaged.state_dict().items()}]
        if not use_buffers:
            tools.update_bn(batches, averaged.eval())
            seen.append({"output": averaged(batches[0][0]).tolist()})
        return seen

    for ours, theirs in zip(run(mt), run(torch), strict=True):
        assert ours.keys() == theirs.keys()
        for key, values in theirs.items():
            np.testing.assert_allclose(ours[key], values, rtol=1e-12, err_msg=key)


def test_grad_scaler():
    def run(lib, make):
        p = lib.tensor([1.0, -2.0], dtype=lib.float32, requires_grad=True)
        optimizer, scaler = lib.optim.Adam([p], lr=0.1), make("cpu", 2.0**17, 4.0, 0.5, 3)
        for step in range(30):
            optimizer.zero_grad()
            scaler.scale((p.to(lib.float16) ** 2).sum()).backward()
            if step % 2:
                scaler.unscale_(optimizer)
                lib.nn.utils.clip_grad_norm_([p], 1.0)
            scaler.step(optimizer)
            scaler.update(64.0 if step == 20 else None)
            yield p.tolist(), scaler.state_dict()

    pairs = zip(run(mt, mt.optim.GradScaler), run(torch, torch.amp.GradScaler), strict=True)
    for (ours, mine), (theirs, other) in pairs:
        assert mine == other
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
