import copy
import functools
import json
import re
import typing
from pathlib import Path

import numpy as np
import pytest
from support import HALF, LAYOUTS, assert_close, leaf

import minitensor as mt
from minitensor import optim

RECORDED = json.loads((Path(__file__).parent / "data/paddle_optimizers.json").read_text())["cases"]
OPTIMIZERS = {
    "SGD": optim.SGD,
    "momentum": functools.partial(optim.SGD, momentum=0.5, nesterov=True, weight_decay=1e-4),
    "Adam": optim.Adam,
    "amsgrad": functools.partial(optim.Adam, amsgrad=True),
    "AdamW": optim.AdamW,
    "Adamax": optim.Adamax,
    "ASGD": functools.partial(optim.ASGD, batch_num=3),
    "Lamb": optim.Lamb,
    "NAdam": optim.NAdam,
    "RAdam": functools.partial(optim.RAdam, betas=(0.9, 0.95)),
    "RMSprop": optim.RMSprop,
    "RMSprop-momentum": functools.partial(optim.RMSprop, momentum=0.5),
    "RMSprop-centered": functools.partial(optim.RMSprop, centered=True),
    "RMSprop-centered-momentum": functools.partial(optim.RMSprop, centered=True, momentum=0.5),
    "Adagrad": functools.partial(optim.Adagrad, initial_accumulator_value=0.1),
    "Adadelta": functools.partial(optim.Adadelta, eps=0.01),
    "Rprop": optim.Rprop,
    "AveragedSGD": functools.partial(optim.AveragedSGD, t0=2),
}
each_optimizer = pytest.mark.parametrize("make", OPTIMIZERS.values(), ids=OPTIMIZERS)


def take_steps(optimizer, p, grads):
    for grad in grads:
        p.grad = mt.tensor(grad, dtype=p.dtype)
        optimizer.step()
    return p.numpy()


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize("case", RECORDED, ids=lambda c: c["name"])
def test_paddlepaddles_trajectories(case):
    params, options = [leaf(p) for p in case["params"]], dict(case["kwargs"])
    if excluded := {params[i] for i in case["excluded_from_weight_decay"]}:
        options["exclude_from_weight_decay_fn"] = excluded.__contains__
    optimizer = getattr(optim, case["optimizer"])(params, **options)
    for grads, expected in zip(case["grads"], case["expected"], strict=True):
        for p, grad in zip(params, grads, strict=True):
            p.grad = mt.tensor(grad, dtype="float64")
        optimizer.step()
        for p, values in zip(params, expected, strict=True):
            np.testing.assert_allclose(p.detach(), values, rtol=0, atol=case["atol"])


def test_the_table_has_every_fused_optimizer():
    public = [getattr(optim, name) for name in optim.__all__]
    classes = {x for x in public if optim.Optimizer in getattr(x, "__mro__", ())[1:]}
    apart = {optim.LBFGS, optim.Muon, optim.Adafactor}  # whose updates are not elementwise
    assert {type(make([leaf([1.0])])) for make in OPTIMIZERS.values()} == classes - apart


def test_sgd_by_hand():
    p = leaf([1.0])
    optimizer = optim.SGD([p], lr=0.5, momentum=0.5, dampening=0.25, weight_decay=0.25)
    # g = 1.25, b = 1.25, p = 0.375; then g = 2.09375, b = 2.1953125
    assert take_steps(optimizer, p, [[1], [2]]) == 0.375 - 0.5 * 2.1953125


@each_optimizer
def test_a_quadratic_is_minimised(make):
    p, target = leaf([3.0, -2.0], "float32"), mt.tensor([1.0, 2.0])
    optimizer = make([p], lr=0.1)
    if isinstance(optimizer, optim.Adagrad):  # its steps shrink so fast that 0.1 does not get there
        optimizer.param_groups[0]["lr"] = 1.0

    def closure():
        optimizer.zero_grad()
        loss = ((p - target) ** 2).sum()
        loss.backward()
        return loss

    for _ in range(400):
        loss = optimizer.step(closure)
        optimizer.param_groups[0]["lr"] *= 0.995
    assert loss < 2e-3


@each_optimizer
def test_size_layout_and_dtype_change_nothing(make):
    rng = np.random.default_rng(0)
    start, grads = rng.normal(size=(7, 2)), rng.normal(size=(4, 7, 2))
    p = leaf(start)
    expected = take_steps(make([p], lr=0.1), p, grads)
    for arrange in LAYOUTS.values():
        p = mt.asarray(arrange(np.tile(start, (41, 63)).astype(np.float32))).requires_grad_()
        result = take_steps(make([p], lr=0.1), p, np.tile(grads, (1, 41, 63)))
        np.testing.assert_allclose(result, np.tile(expected, (41, 63)), atol=1e-6)
    p = leaf(start.view(complex), "complex128")
    np.testing.assert_allclose(
        take_steps(make([p], lr=0.1), p, grads.view(complex)).view(float), expected
    )
    for shape in [(), (0, 2)]:
        p = leaf(np.ones(shape))
        assert (take_steps(make([p]), p, [np.ones(shape)]) < 1).all()


@each_optimizer
def test_an_update_is_one_kernel(make):
    p = mt.ones(5000, requires_grad=True)
    optimizer = make([p])
    take_steps(optimizer, p, [np.ones(5000)])
    steps = [step for step in mt.explain(optimizer.step).steps if step.kernel != "view"]
    assert [step.backend for step in steps] == ["numba"]


@pytest.mark.parametrize(
    "make", [optim.Adam, optim.AdamW, optim.Adamax, optim.Lamb, optim.NAdam, optim.RAdam]
)
def test_tensor_hyperparameters_are_read_at_every_step(make):
    numbers = [0.25, 0.5, 0.85, 0.125]
    tensors = [mt.tensor([x], dtype="float64") for x in numbers]
    p, q = leaf([1.0, 2.0]), leaf([1.0, 2.0])
    plain, live = (
        make([x], lr=lr, betas=(b1, b2), eps=eps)
        for x, (lr, b1, b2, eps) in ((p, numbers), (q, tensors))
    )
    for grad in ([1, -2], [3, 1]):
        np.testing.assert_array_equal(take_steps(live, q, [grad]), take_steps(plain, p, [grad]))
        tensors[0] *= 2
        plain.param_groups[0]["lr"] *= 2
    assert live.param_groups[0]["lr"] is tensors[0]
    live.load_state_dict(make([p]).state_dict())
    assert [x.item() for x in tensors] == [1.0, *numbers[1:]]


def test_groups():
    a, b, c, unused = (leaf([1.0]) for _ in range(4))
    given = [{"params": a, "lr": 0.5}, {"params": [b, unused]}]
    optimizer = optim.SGD(given, lr=0.25, weight_decay=1)
    optimizer.add_param_group({"params": iter([c]), "weight_decay": 0})
    (a + b + c).backward()
    optimizer.step()
    assert [x.item() for x in (a, b, c, unused)] == [0, 0.5, 0.75, 1]
    assert [list(group) for group in given] == [["params", "lr"], ["params"]]
    optimizer.zero_grad(set_to_none=False)
    assert (a.grad.item(), unused.grad) == (0, None)


def test_tensors_beside_groups_make_up_the_first_group():
    a, b, c = (leaf([1.0]) for _ in range(3))
    groups = optim.SGD([{"params": a, "lr": 0.5}, b, c], lr=0.25).state_dict()["param_groups"]
    assert [(g["params"], g["lr"]) for g in groups] == [([0, 1], 0.25), ([2], 0.5)]


P = leaf([1.0])


@pytest.mark.parametrize(
    ("params", "options", "error"),
    [
        ([P, P], {}, ValueError),
        ([{"params": [P]}, {"params": [P]}], {}, ValueError),
        ([], {}, ValueError),
        ([P * 2], {}, ValueError),
        ([P], {"lr": -1}, ValueError),
        ([P], {"lr": float("nan")}, ValueError),
        ([P], {"betas": (1, 0.9)}, ValueError),
        ([P], {"betas": (0.9,)}, ValueError),
        ([P], {"eps": -1e-8}, ValueError),
        ([P], {"weight_decay": -1}, ValueError),
        ([P], {"lr": mt.ones(2)}, ValueError),
        ([P], {"lr": "0.1"}, TypeError),
        ([{"params": [P], "learning_rate": 1}], {}, ValueError),
        (P, {}, TypeError),
        ({P}, {}, TypeError),
        (mt.nn.Linear(1, 1), {}, TypeError),
        (mt.nn.Sequential(mt.nn.ReLU()), {}, TypeError),
        ([P], {"exclude_from_weight_decay_fn": 1}, TypeError),
        ([mt.tensor([1])], {}, mt.DTypeError),
    ],
)
def test_bad_arguments(params, options, error):
    for make in (optim.AdamW, optim.Lamb):
        with pytest.raises(error, match=make.__name__):
            make(params, **options)


@each_optimizer
@pytest.mark.parametrize("change", [{"lr": -1.0}, {"lr": mt.tensor(-1.0)}, {"rate": 1.0}])
def test_a_step_with_a_bad_group_changes_nothing(make, change):
    a, b = leaf([1.0]), leaf([1.0])
    optimizer = make([{"params": [a]}, {"params": [b]}])
    (a + b).backward()
    optimizer.param_groups[1].update(change)
    with pytest.raises(ValueError, match=next(iter(change))):
        optimizer.step()
    assert (a.item(), optimizer.state) == (1, {})


@each_optimizer
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_state_is_copied_out_and_in(make, dtype):
    grads = np.random.default_rng(0).normal(size=(8, 3))
    p = leaf([1.0, 2.0, 3.0], dtype)
    first = make([p], lr=0.1)
    take_steps(first, p, grads[:4])
    saved, middle = first.state_dict(), copy.deepcopy(p)
    expected = take_steps(first, p, grads[4:])
    for _ in range(2):
        q = copy.deepcopy(middle)
        second = make([q])
        second.load_state_dict(saved)
        assert take_steps(second, q, grads[4:]).tobytes() == expected.tobytes()


def test_state_that_does_not_fit_is_refused_whole():
    p, q = leaf([1.0, 2.0]), leaf([1.0, 2.0, 3.0])
    source, target = optim.Adam([p], lr=0.5), optim.Adam([q])
    take_steps(source, p, [[1, 1]])
    for saved in (
        source.state_dict(),
        optim.SGD([q]).state_dict(),
        {},
        mt.nn.Linear(1, 1).state_dict(),
    ):
        with pytest.raises(mt.CheckpointError):
            target.load_state_dict(saved)
    assert (target.state, target.param_groups[0]["lr"]) == ({}, 1e-3)


@pytest.mark.parametrize("dtype", HALF)
def test_half_precision_has_float32_state_and_a_master_copy(dtype):
    p = leaf([1.0, 1.0], dtype)
    optimizer = optim.Adam([p])
    take_steps(optimizer, p, [[0, 1e-3]])
    assert_close(p, [1, 0.999], ulps=0)
    take_steps(optimizer, p, [[0, 1e-3]] * 99)
    assert_close(p, [1, 0.9], ulps=1)
    saved = optimizer.state_dict()
    assert 0 < saved["state"][0]["exp_avg_sq"][1] < 1e-7
    optimizer.load_state_dict(saved)
    assert optimizer.state[p]["exp_avg_sq"].tolist() == saved["state"][0]["exp_avg_sq"].tolist()
    p.detach().fill_(4)
    assert take_steps(optimizer, p, [[0, 0]])[0] == 4


@each_optimizer
def test_a_parameter_without_a_gradient_is_skipped(make):
    p, unused = leaf([1.0]), leaf([1.0])
    optimizer = make([p, unused], **({} if make is optim.Rprop else {"weight_decay": 0.5}))
    assert take_steps(optimizer, p, [[1]]) < 1
    assert (unused.item(), optimizer.state[unused]) == (1, {})
    assert list(optimizer.state_dict()["state"]) == [0]


@pytest.mark.parametrize("make", [*OPTIMIZERS.values(), optim.LBFGS, optim.Muon, optim.Adafactor])
def test_groups_and_state_are_what_their_types_say(make):
    p = leaf([[1.0]], "float16")
    optimizer = make([p])
    optimizer.step(lambda: (p * p).sum().backward() or 1.0)
    (base, *_) = type(optimizer).__orig_bases__
    for kind, actual in zip(
        typing.get_args(base), (optimizer.param_groups[0], optimizer.state[p]), strict=False
    ):
        hints = typing.get_type_hints(kind, include_extras=True)
        optional = {k for k, hint in hints.items() if typing.get_origin(hint) is typing.NotRequired}
        assert hints.keys() - optional <= actual.keys() <= hints.keys()
        for name, hint in typing.get_type_hints(kind).items():
            if name in actual and hint in (mt.Tensor, int, bool):
                assert type(actual[name]) is hint, name


@each_optimizer
@pytest.mark.parametrize("dtype", HALF)
def test_a_half_precision_run_is_the_float32_run_rounded(make, dtype):
    grads = np.random.default_rng(0).integers(-8, 8, (20, 3)) / 64
    p, q = leaf([1.0, 2.0, 3.0], dtype), leaf([1.0, 2.0, 3.0], "float32")
    half, full = make([p], lr=0.01), make([q], lr=0.01)
    take_steps(half, p, grads)
    take_steps(full, q, grads)
    assert half.state[p]["master"].tolist() == q.tolist()
    assert p.tolist() == q.astype(dtype).tolist()
    assert {x.dtype for x in half.state[p].values() if isinstance(x, mt.Tensor)} == {mt.float32}


def test_tiny_float32_state_is_kept_for_a_float16_parameter():
    p = leaf([1.0], "float16")
    optimizer = optim.Adam([p])
    saved, tiny = optimizer.state_dict(), mt.tensor([1e-9])
    saved["state"][0] = {"step": 1, "exp_avg": tiny, "exp_avg_sq": tiny}
    optimizer.load_state_dict(saved)
    assert optimizer.state[p]["exp_avg_sq"].item() == np.float32(1e-9)
    take_steps(optimizer, p, [[1]])
    assert (tiny.item(), saved["state"][0]["step"]) == (np.float32(1e-9), 1)


def test_a_refused_load_lists_every_problem():
    params = [leaf([1.0, 2.0]), leaf([3.0])]
    optimizer = optim.Adam(params)
    sum(p.sum() for p in params).backward()
    optimizer.step()
    before, saved = repr(optimizer.state_dict()), optimizer.state_dict()
    saved["param_groups"][0].update(lr=0.5, eps=-1.0, rate=1)
    del saved["param_groups"][0]["amsgrad"], saved["state"][0]["exp_avg"]
    saved["state"][0].update(exp_avg_sq=mt.ones(3), velocity=mt.ones(2))
    saved["state"][1].update(step=-1, exp_avg="text")
    saved["state"][7] = {}
    with pytest.raises(mt.CheckpointError) as caught:
        optimizer.load_state_dict(saved)
    for part in (
        "group 0: missing ['amsgrad']",
        "group 0: unexpected ['rate']",
        "eps must be finite",
        "parameter 0: missing ['exp_avg']",
        "parameter 0: unexpected ['velocity']",
        "parameter 0: exp_avg_sq is a tensor of shape (3,), but must be a tensor of shape (2,)",
        "parameter 1: step is -1",
        "parameter 1: exp_avg is 'text'",
        "state for [7]",
    ):
        assert part in str(caught.value)
    assert repr(optimizer.state_dict()) == before


def test_state_follows_changes_of_options_and_dtype():
    model = mt.nn.Linear(1, 1, bias=False)
    p = model.weight
    optimizer = optim.RMSprop([p])
    take_steps(optimizer, p, [[[1]]])
    for change in ({"momentum": 0.5}, {"centered": True}, {"momentum": 0.0, "centered": False}):
        optimizer.param_groups[0].update(change)
        optimizer.load_state_dict(optimizer.state_dict())
        take_steps(optimizer, p, [[[1]]])
    model.to(mt.float64)
    take_steps(optimizer, p, [[[1]]])
    state = optimizer.state[p]
    assert state.keys() == {"step", "square_avg", "momentum_buffer", "grad_avg"}
    assert state["square_avg"].dtype == mt.float64
    assert state["square_avg"].item() == pytest.approx(1 - 0.99**5, rel=1e-6)


def test_centered_rmsprop_survives_a_steady_gradient():
    p = leaf(np.zeros(50), "float32")
    optimizer = optim.RMSprop([p], alpha=0.6, eps=1e-3, centered=True)
    assert np.isfinite(take_steps(optimizer, p, [np.linspace(0.1, 3, 50)] * 60)).all()


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (optim.NAdam, "momentum_decay", -1),
        (optim.RAdam, "betas", (0.9, 1)),
        (optim.RMSprop, "alpha", 1.5),
        (optim.Adagrad, "lr_decay", -1),
        (optim.Adadelta, "rho", 1.5),
        (optim.Rprop, "etas", (1.2, 0.5)),
        (optim.Rprop, "step_sizes", (1, 0.5)),
        (optim.AveragedSGD, "lambd", float("nan")),
        (optim.LBFGS, "line_search_fn", "wolfe"),
        (optim.LBFGS, "history_size", 0),
        (optim.LBFGS, "max_iter", 0),
    ],
)
def test_bad_options(make, name, value):
    with pytest.raises(ValueError, match=f"{make.__name__}: {name}"):
        make([P], **{name: value})


class HeavyBall(optim.Optimizer):
    """SGD with momentum, by the hooks. Its `eps` is of a kind that no built-in optimizer takes."""

    def __init__(self, params, lr=0.1, mass=0.5):
        super().__init__(params, {"lr": lr, "mass": mass, "eps": (1e-30, 1e-3)})

    def check_group(self, group):
        if group["mass"] >= 1:
            raise ValueError("too heavy")

    def init_state(self, param, group):
        return {"velocity": mt.zeros_like(param)}

    def update(self, param, grad, state, group):
        state["velocity"] = group["mass"] * state["velocity"] + grad
        param -= group["lr"] * state["velocity"]


class OwnStep(optim.Optimizer):
    """The same, as it would be written for PyTorch."""

    def __init__(self, params, lr=0.1):
        super().__init__(params, dict(lr=lr))

    @mt.no_grad()
    def step(self, closure=None):
        for group in self.param_groups:
            for p in group["params"]:
                state = self.state[p]
                state["velocity"] = 0.5 * state.get("velocity", 0) + p.grad
                p -= group["lr"] * state["velocity"]


@pytest.mark.parametrize(
    ("make", "dtype"),
    [
        (HeavyBall, "float64"),
        (HeavyBall, "bfloat16"),
        (HeavyBall, "complex64"),
        (OwnStep, "float64"),
    ],
)
def test_a_users_optimizer(make, dtype):
    p = leaf([1.0], dtype)
    first = make([p], lr=0.25)
    assert take_steps(first, p, [[1]]) == 0.75
    second = make([p])
    second.load_state_dict(first.state_dict())
    assert take_steps(second, p, [[2]]) == 0.75 - 0.25 * 2.5


def test_a_users_optimizer_gets_the_checks():
    with pytest.raises(ValueError, match="too heavy"):
        HeavyBall([{"params": [P], "mass": 2}])
    p = leaf([1.0, 2.0])
    source = HeavyBall([p])
    take_steps(source, p, [[1, 1]])
    with pytest.raises(mt.CheckpointError, match="velocity is a tensor of shape"):
        HeavyBall([P]).load_state_dict(source.state_dict())


@each_optimizer
def test_an_infinite_parameter_stays_as_it_is_without_decay(make):
    p = leaf([-np.inf, 1.0])
    optimizer = make([p])
    if "weight_decay" in optimizer.defaults:
        optimizer.param_groups[0]["weight_decay"] = 0.0
    assert take_steps(optimizer, p, [[0, 1]] * 2)[0] == -np.inf


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (optim.AdamW, "weight_decay"),
        (functools.partial(optim.AdamW, amsgrad=True), "weight_decay"),
        (functools.partial(optim.NAdam, decoupled_weight_decay=True), "weight_decay"),
        (functools.partial(optim.RAdam, decoupled_weight_decay=True), "weight_decay"),
        (optim.AveragedSGD, "lambd"),
    ],
)
def test_a_decay_below_float32s_precision_still_acts(make, name):
    rng = np.random.default_rng(0)
    start, grads = 1 + rng.random(4096), rng.normal(size=(100, 4096))
    ends = []
    for decay in (0.0, 1e-4):
        p = leaf(start, "float32")
        ends.append(take_steps(make([p], lr=1e-4, **{name: decay}), p, grads).mean(dtype=float))
    assert ends[0] - ends[1] == pytest.approx(100 * 1e-8 * start.mean(), rel=0.1)
    p = leaf([-np.inf, 1.0], "float32")
    assert take_steps(make([p], **{name: 0.1}), p, [[0, 1]])[0] == -np.inf


def test_the_advice_for_an_ops_result_works():
    w = leaf([1.0]) * 0.5
    with pytest.raises(ValueError, match="op's result") as caught:
        optim.SGD([w])
    w = eval(re.search(r"write w = (.*?),", str(caught.value))[1])
    optimizer = optim.SGD([w], lr=0.25)
    w.sum().backward()
    optimizer.step()
    assert w.item() == 0.25


@pytest.mark.parametrize("alone", [False, True])
def test_a_tensor_that_can_get_no_gradient_is_pointed_out(alone):
    stuck, p, frozen = mt.ones(3), leaf([1.0]), mt.nn.Parameter(mt.ones(2), requires_grad=False)
    optimizer = optim.SGD([stuck, frozen] if alone else [stuck, frozen, p])
    optimizer.zero_grad()
    (stuck * p).sum().backward()
    with pytest.warns(UserWarning, match=r"\(3,\) does not require grad.*requires_grad_"):
        optimizer.step()
    (stuck.requires_grad_() * p).sum().backward()
    optimizer.step()
    assert (stuck < 1).all()


def test_named_parameters_keep_their_state_in_any_order():
    model = mt.nn.Linear(2, 2)
    named = list(model.named_parameters())
    first, second = optim.Adam(iter(named)), optim.Adam([{"params": named[::-1]}])
    assert first.param_groups[0]["param_names"] == ["weight", "bias"]
    model(mt.ones(2)).sum().backward()
    first.step()
    for other in (second, optim.Adam(model.parameters())):
        other.load_state_dict(first.state_dict())
        for p in model.parameters():
            assert other.state[p]["exp_avg"].tolist() == first.state[p]["exp_avg"].tolist()
    assert second.param_groups[0]["param_names"] == ["bias", "weight"]
    with pytest.raises(ValueError, match="names to all"):
        optim.Adam([named[0], model.bias])
