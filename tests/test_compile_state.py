"""mt.compile on ordinary programs with state: each is run eagerly and compiled, and must agree."""

import collections
import concurrent.futures
import contextlib
import copy
import dataclasses
import functools
import gc
import types
import warnings
import weakref

import numpy as np
import pytest
from test_compile import Recordings, close, counted

import minitensor as mt
from minitensor import nn, optim
from minitensor.nn import functional as F

SCALE = None


def agree(program):
    """`program` takes a decorator, and yields tensors."""
    runs = []
    for wrap in (mt.compile(strict=True), lambda function: function):
        mt.manual_seed(0)
        runs.append([x.detach().clone() for x in program(wrap)])
    for actual, wanted in zip(*runs, strict=True):
        close(actual, wanted, 1e-4)


def test_two_optimizers_with_freezing_and_a_moving_average():
    def program(wrap):
        maker, critic = nn.Linear(2, 3), nn.Linear(3, 1)
        average = copy.deepcopy(maker)
        first, second = (optim.Adam(x.parameters(), 0.1) for x in (critic, maker))

        @wrap
        def step(real):
            fake = maker(mt.randn(4, 2))
            critic.requires_grad_(True)
            first.zero_grad(set_to_none=False)
            (critic(fake.detach()) - critic(real)).mean().backward()
            first.step()
            critic.requires_grad_(False)
            (-critic(fake)).mean().backward()
            second.step()
            second.zero_grad()
            with mt.no_grad():
                for old, new in zip(average.parameters(), maker.parameters(), strict=True):
                    old += 0.1 * (new - old)

        for _ in range(6):
            step(mt.randn(4, 3))
            yield from (average.weight, critic.weight, critic.weight.grad)

    agree(program)


def test_accumulation_a_tensor_rate_and_a_penalty_on_gradients():
    def program(wrap):
        model, rate = nn.Linear(3, 1), mt.tensor(0.1)
        optimizer = optim.SGD(model.parameters(), rate)

        @wrap
        def step(x, updates):
            x = (x * 2).requires_grad_()
            (slope,) = mt.autograd.grad(mt.tanh(model(x)).sum(), x, create_graph=True)
            (slope * slope).sum().backward()
            if updates:
                rate.__imul__(0.5)
                optimizer.step()
                optimizer.zero_grad()

        for i in range(12):
            step(mt.randn(4, 3), i % 3 == 2)
            yield model.weight

    agree(program)


def test_functions_that_set_the_mode_themselves_may_take_turns():
    def program(wrap):
        holder = types.SimpleNamespace(model=nn.Dropout(0.5))
        train, test = (wrap(lambda x, on=on: holder.model.train(on)(x)) for on in (True, False))
        for _ in range(5):
            yield from (function(mt.ones(8)) for function in [train] * 3 + [test] * 3)

    agree(program)


def test_a_generator_a_schedule_and_a_method_as_arguments():
    w = mt.zeros(1, requires_grad=True)
    schedule = optim.lr_scheduler.StepLR(optim.SGD([w], 1.0), 1, 0.5)
    generator, twin = (mt.Generator().manual_seed(1) for _ in range(2))
    layer = nn.Identity()

    def step(generator, schedule, method):
        schedule.step()
        return method(mt.rand(2, generator=generator))

    compiled, runs = counted(step)
    for _ in range(5):
        close(compiled(generator, schedule, layer.forward), mt.rand(2, generator=twin))
    assert (schedule.get_last_lr(), len(runs)) == ([1 / 32], 1)


class Slotted:
    __slots__ = ("x",)


class Scaled(nn.Module):
    def forward(self):
        return mt.ones(1) if SCALE is None else SCALE * 1


@pytest.mark.parametrize("way", ["dict", "list", "attribute", "slot", "argument", "decorated"])
def test_a_tensor_that_is_replaced_but_lives_on(way):
    tensors = [mt.full(1, float(i)) for i in range(3)]
    table, row, thing, slotted = {}, [None], types.SimpleNamespace(), Slotted()
    batch = collections.UserDict()
    function = {
        "dict": lambda: table["x"].detach() + 0,
        "list": lambda: row[0] + 0,
        "attribute": lambda: thing.x + 0,
        "slot": lambda: slotted.x + 0,
        "argument": functools.partial(lambda given: given["x"] + 0, batch),
        "decorated": mt.no_grad()(lambda: x + 0),
    }[way]
    compiled = mt.compile(function, strict=True)
    for x in tensors:
        table["x"] = row[0] = thing.x = slotted.x = batch["x"] = x
        assert [compiled().item() for _ in range(2)] == [x.item()] * 2


def test_a_global_of_forward_and_a_list_that_grows(monkeypatch):
    layers, values = [Scaled()], [mt.full(1, 2.0), mt.full(1, 3.0)]
    compiled = mt.compile(lambda: sum(layer() for layer in layers), strict=True)
    for scale, expected in zip([None, *values], (1, 2, 3), strict=True):
        monkeypatch.setitem(globals(), "SCALE", scale)
        assert [compiled().item() for _ in range(2)] == [expected] * 2
    layers.append(Scaled())
    assert compiled().item() == 6


def test_a_log_that_the_call_does_not_use_is_not_guarded():
    class Trainer:
        def __init__(self):
            self.model, self.losses, self.mean = nn.Linear(1, 1), [], 0

        @mt.compile(strict=True)
        def step(self, x):
            return self.model(x).mean()

    for trainer in (Trainer(), Trainer()):
        for trainer.mean in range(4):
            trainer.losses.append(trainer.step(mt.ones(1)))
        close(trainer.losses[-1], trainer.model(mt.ones(1))[0])
    assert len(Recordings(Trainer.step)) == 2


@pytest.mark.parametrize("way", ["argument", "swap", "queue", "loader", "thread"])
def test_tensors_that_come_and_go_unseen_are_never_frozen(way):
    def program():
        state = {"last": mt.zeros(1), "pair": [mt.zeros(1), mt.ones(1)]}
        fresh = collections.deque(mt.full(1, float(i)) for i in range(6)).popleft
        batches = iter(mt.data.DataLoader(mt.data.TensorDataset(mt.arange(6.0))))

        def function(x):
            if way == "argument":
                difference, state["last"] = x * x - state["last"], x
                return difference
            if way == "swap":
                state["pair"].reverse()
                return state["pair"][0] + x
            if way == "thread":
                with concurrent.futures.ThreadPoolExecutor(1) as pool:
                    return pool.submit(mt.square, x).result() + 1
            return x + (fresh() if way == "queue" else next(batches)[0])

        return function

    inputs, eager, compiled = mt.arange(6.0)[:, None], program(), mt.compile(program())
    with pytest.warns(RuntimeWarning, match="runs eagerly"):
        assert [compiled(x).item() for x in inputs] == [eager(x).item() for x in inputs]


def test_a_tensor_made_inside_starts_afresh():
    @mt.compile(strict=True)
    def function(x):
        made = [mt.linspace(0, 1, 2, dtype="float64"), mt.full((), 1.0), mt.asarray(np.float32(1))]
        return [y.__iadd__(x).sum() for y in made]

    for _ in range(3):
        assert [y.item() for y in function(mt.tensor(1.0))] == [3, 2, 2]


def test_an_optimizer_steps_in_the_mode_that_it_was_called_in():
    class Bare(optim.Optimizer):
        def step(self):
            w.__isub__(1)

    w = mt.zeros(1, requires_grad=True)
    step = mt.compile(mt.no_grad()(Bare([w], {"lr": 0.0}).step), strict=True)
    for _ in range(3):
        step()
    assert w.item() == -3


@pytest.mark.parametrize("frozen", [False, True])
def test_dataclasses_are_arguments_and_results(frozen):
    Batch = dataclasses.make_dataclass("Batch", ["x", "factor"], frozen=frozen)
    compiled, runs = counted(lambda batch: Batch(batch.x * batch.factor, "done"))
    for i in range(3):
        result = compiled(Batch(mt.tensor(i), 2))
        assert (type(result), result.x.item(), result.factor) == (Batch, 2 * i, "done")
    assert len(runs) == 1
    if not frozen:
        batch, double = Batch(mt.tensor(1), 2), mt.compile(lambda b: setattr(b, "x", b.x * 2))
        with pytest.warns(RuntimeWarning, match="dataclass"):
            [double(batch) for _ in range(3)]
        assert batch.x.item() == 8


def test_strict_never_gives_in():
    kept = []
    keeps = mt.compile(lambda x: kept.append(x + 1), strict=True)
    keeps(mt.ones(1)), keeps(mt.ones(1))
    for _ in range(20):
        with pytest.raises(mt.CompileError, match=r"kept.*py:"):
            keeps(mt.ones(1))


def test_a_cache_of_keys_written_at_a_tensors_position():
    def program(wrap):
        @wrap
        def attend(keys, x, position):
            keys[position] = x
            seen = mt.arange(5) <= position
            return F.scaled_dot_product_attention(x, keys, keys, attn_mask=seen[None])

        keys = mt.zeros(5, 4)
        for i in range(5):
            yield attend(keys, mt.randn(1, 4), mt.tensor([i]))
        yield keys

    agree(program)


def test_an_interrupted_call_leaves_no_recording():
    stops = [KeyboardInterrupt]

    def function(x):
        y = x + 1
        if stops:
            raise stops.pop()
        return y * 2

    compiled, runs = counted(function)
    with pytest.raises(KeyboardInterrupt):
        compiled(mt.ones(1))
    assert ([compiled(mt.ones(1)).item() for _ in range(3)], len(runs)) == ([4] * 3, 1)


def test_arguments_results_and_moved_parameters_are_freed():
    model = nn.Linear(2, 2)
    compiled = mt.compile(lambda x: model(x.to(model.weight.dtype)), strict=True)
    arrays = [weakref.ref(model.weight._data)]
    for turn in range(4):
        if turn == 2:
            model.double()
        x = mt.ones(2)
        arrays += [weakref.ref(x._data), weakref.ref(compiled(x)._data)]
    del x
    gc.collect()
    assert [array() for array in arrays] == [None] * 9


@pytest.mark.parametrize(
    "function",
    [
        lambda x: mt.linalg.diagonal(x),
        lambda x: mt.linalg.trace(x * x),
        lambda x: mt.linalg.qr(x).R,
        lambda x: F.interpolate(x[None], 5, mode="linear"),
        lambda x: F.interpolate(x[None], 5),
        lambda x: x[:0] * x.sum(),
    ],
)
def test_unusual_views_and_tables_follow_their_input(function):
    def program(wrap):
        @wrap
        def with_gradient(x):
            out = function(x := x.detach().requires_grad_())
            return out, *mt.autograd.grad((out * out).sum(), x)

        for _ in range(3):
            yield from with_gradient(mt.randn(3, 3))

    agree(program)


def test_an_optimizer_made_inside_starts_afresh():
    w = mt.zeros(1, requires_grad=True)
    w.grad, step = mt.ones(1), mt.compile(lambda: optim.SGD([w], 1.0, momentum=0.9).step())
    with pytest.warns(RuntimeWarning, match="making an optimizer"):
        [step() for _ in range(4)]
    assert w.item() == -4


@pytest.mark.parametrize("name", ["Adam", "NAdam"])
def test_a_native_step_follows_all_that_is_done_to_its_optimizer(name):
    def program(wrap):
        a, b, c, late = (mt.randn(3, requires_grad=True) for _ in range(4))
        groups = [{"params": [a, b]}, {"params": [c], "lr": 0.3}]
        optimizer = getattr(optim, name)(groups, 0.1, weight_decay=0.1)

        @wrap
        def step(x):
            optimizer.zero_grad()
            (a * b * c * late * x).sum().backward()
            optimizer.step()

        for change in [
            lambda: None,
            lambda: optimizer.param_groups[0].update(lr=0.02, betas=(0.5, 0.6)),
            lambda: optimizer.param_groups[1].update(weight_decay=0.0, maximize=True),
            lambda: optimizer.state[b].update(step=40),
            lambda: optimizer.state[a].update(exp_avg=mt.ones(3)),
            lambda: optimizer.load_state_dict(optimizer.state_dict()),
            lambda: optimizer.add_param_group({"params": [late]}),
            lambda: b.requires_grad_(False),
        ]:
            change()
            for _ in range(4):
                late.grad = None
                with warnings.catch_warnings(action="ignore", category=UserWarning):
                    step(mt.randn(3))
                yield from (a, b, c, late, mt.tensor(optimizer.state[b]["step"]))

    agree(program)


def test_a_replayed_step_runs_no_python_for_each_parameter(monkeypatch):
    model = nn.Linear(2, 2)
    optimizer = optim.SGD(model.parameters(), 1.0, momentum=0.0)
    step = mt.compile(lambda: (model.zero_grad(), model.bias.sum().backward(), optimizer.step()))
    start = model.bias.detach().clone()
    [step() for _ in range(3)]
    monkeypatch.setattr(optim.Optimizer, "_step_one", None)
    step()
    close(model.bias.detach(), start - 4)


def test_an_error_in_a_replay_leaves_what_the_eager_one_does():
    def program(wrap):
        model, count = nn.Sequential(nn.Embedding(3, 2), nn.Dropout()), mt.zeros(())
        optimizer = optim.SGD(model.parameters(), 0.1)

        @wrap
        def step(first, second):
            count.__iadd__(1)
            loss = model(first).sum()
            optimizer.zero_grad()
            loss.backward()
            model(second).sum().backward()
            count.__iadd__(10)
            optimizer.step()

        for ids in [(0, 1), (1, 2), (7, 0), (2, 2), (0, 7), (1, 1)]:
            with pytest.raises(IndexError, match="at 0") if 7 in ids else contextlib.nullcontext():
                step(*(mt.tensor([i]) for i in ids))
            yield from (count, model[0].weight, model[0].weight.grad, mt.rand(1))

    agree(program)
