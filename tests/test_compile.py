"""mt.compile: a compiled function does what the eager one does, or says that it runs eagerly."""

import inspect
import threading
import warnings

import numpy as np
import pytest
from test_optim import OPTIMIZERS

import minitensor as mt
from minitensor import nn, optim
from minitensor.nn import functional as F


class Recordings:
    """As long as the number of recordings that a compiled function has."""

    def __init__(self, compiled):
        self.cache = inspect.getclosurevars(compiled).nonlocals["cache"]

    def __len__(self):
        return len(self.cache._entries)


def counted(function):
    """The function compiled, so that it never runs eagerly, and its recordings."""
    compiled = mt.compile(function, strict=True)
    return compiled, Recordings(compiled)


def close(actual, expected, tolerance=1e-5):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(actual.tolist(), expected.tolist(), tolerance, tolerance)


def network():
    return nn.Sequential(
        nn.Conv2d(1, 4, 3, bias=False), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(),
        nn.Dropout(0.2), nn.Linear(36, 8), nn.Tanh(), nn.Linear(8, 3),
    )  # fmt: skip


def fifty_steps(name, wrap, folder):
    mt.manual_seed(0)
    model = network()
    optimizer = OPTIMIZERS[name](model.parameters())
    schedule = optim.lr_scheduler.StepLR(optimizer, 7, 0.7)

    @wrap
    def step(x, y):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x), y)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.step()
        schedule.step()
        return loss

    losses = []
    for i in range(50):
        model.train(not 20 <= i < 24)
        if i == 10:
            mt.save([model.state_dict(), optimizer.state_dict()], folder / "saved")
        if i == 30:
            for owner, state in zip((model, optimizer), mt.load(folder / "saved"), strict=True):
                owner.load_state_dict(state)
        batch = 5 if i % 9 == 8 else 16
        losses.append(step(mt.randn(batch, 1, 8, 8), mt.randint(0, 3, batch)))
    return [
        *losses,
        *model.state_dict().values(),
        *(p.grad for p in model.parameters()),
        mt.rand(1),
    ]


@pytest.mark.parametrize("name", [name for name in OPTIMIZERS if "LBFGS" not in name])
def test_fifty_steps_agree(name, tmp_path):
    runs = []

    def wrap(step):
        compiled, seen = counted(step)
        runs.append(seen)
        return compiled

    expected = fifty_steps(name, lambda step: step, tmp_path)
    for actual, wanted in zip(fifty_steps(name, wrap, tmp_path), expected, strict=True):
        close(actual, wanted, 1e-4)
    assert len(runs[0]) <= 4


def test_a_transformer_with_dropout_in_its_attention():
    def train(wrap):
        mt.manual_seed(0)
        model = nn.Sequential(
            nn.Embedding(11, 16), nn.TransformerEncoderLayer(16, 2, 24, batch_first=True)
        )
        optimizer = optim.SGD(model.parameters(), 0.1)

        @wrap
        def step(x):
            F.cross_entropy(model(x).flatten(0, 1), x.flatten()).backward()
            optimizer.step()
            optimizer.zero_grad()

        for _ in range(5):
            step(mt.randint(0, 11, (3, 7)))
        return list(model.parameters())

    for actual, wanted in zip(train(mt.compile(strict=True)), train(lambda f: f), strict=True):
        close(actual, wanted)


MOVES = [
    lambda a, b: a + b, lambda a, b: a * b, lambda a, b: mt.tanh(a) - 0.5, lambda a, b: a.T,
    lambda a, b: mt.where(a > b, a, 0.25), lambda a, b: a @ b / 6, lambda a, b: a - b[2],
    lambda a, b: a * b.sum(0) / 6, lambda a, b: mt.concat([a[:2], b[2:]]), lambda a, b: a.flip(0),
    lambda a, b: a.detach().clone().__iadd__(b), lambda a, b: mt.relu(a) + mt.rand(6, 6),
    lambda a, b: a * mt.tensor([1.0, 2, 3, 4, 5, 6]), lambda a, b: mt.sort(a),
    lambda a, b: a.clone(),
]  # fmt: skip


@pytest.mark.parametrize("seed", range(12))
def test_random_programs(seed):
    rng = np.random.default_rng(seed)
    script = [
        (rng.exponential(2, 2).astype(int).tolist(), rng.choice(MOVES), int(rng.integers(30)))
        for _ in range(14)
    ]

    def program(x, y, state):
        w = x.detach().requires_grad_()
        values = [w, y, y.clone(), state.clone()]
        for ages, move, row in script:
            values.append(move(*(values[-1 - min(age, len(values) - 1)] for age in ages)))
            if row < 6:
                state[row] = values[-1].detach()[0]
                values.append(state * 2)
        (grad,) = mt.autograd.grad(sum(values).sum(), w)
        return {"grad": grad, "last": [values[-1].detach(), values[-4].detach(), state]}

    compiled, runs = counted(program)
    for turn in range(3):
        x, y, state = mt.randn(3, 6, 6)
        results = []
        for function in (compiled, program):
            mt.manual_seed(turn)
            own = state.clone()
            found = function(x, y.T, own)
            results.append([found["grad"], *found["last"], own])
        for actual, wanted in zip(*results, strict=True):
            close(actual, wanted, 1e-4)
    assert len(runs) == 1


@pytest.mark.parametrize("dtype", ["int8", "float16", "bfloat16", "complex64"])
def test_fusing_keeps_each_rounding(dtype):
    def chain(x):
        return mt.where(x * x == 1, x, (x * x + x) * 3) + (x * x).astype("bool")

    x, compiled = mt.arange(-100, 100).astype(dtype), mt.compile(chain, strict=True)
    assert [compiled(x).tolist() for _ in range(2)] == [chain(x).tolist()] * 2


def test_explain_shows_what_was_fused_and_dead_work_is_dropped():
    layer = nn.Linear(5, 40)

    @mt.compile
    def function(x):
        mt.exp(x)
        return mt.sqrt(mt.sum(mt.relu(layer(x * 2 + 1)) * 3, 0))

    x = mt.randn(7, 5)
    expected, report = function(x), mt.explain(function, x)
    names = ["fused(multiply, add)", "fused(matmul, relu, multiply)", "fused(sum, sqrt)"]
    assert [step.op for step in report.steps] == names
    close(report.result, expected)


def test_a_result_that_is_only_copied_is_written_in_its_place():
    def joined(x):
        return mt.concat([-x[:, 2:], x.reshape(2, 2, 4).transpose(0, 1).reshape(4, 4)], 1)

    x, compiled = mt.randn(4, 4), mt.compile(joined, strict=True)
    compiled(x)
    report = mt.explain(compiled, x)
    assert [step.op for step in report.steps] == ["negative", "astype"]
    assert report.result.tolist() == joined(x).tolist()


@pytest.mark.parametrize("case", ["overlapping", "changed meanwhile", "used again", "broadcast"])
def test_a_copy_stays_where_it_matters(case):
    def function(x):
        y = -x
        part = -(y[:-1] if case == "overlapping" else x[:1] if case == "broadcast" else x[1:])
        if case == "changed meanwhile":
            x[1] = 7
        y[1:] = part
        return mt.concat([y, part]) if case == "used again" else y

    compiled = mt.compile(function, strict=True)
    found = [f(mt.arange(9.0)).tolist() for f in (compiled, compiled, function)]
    assert found[0] == found[1] == found[2]


def test_python_arguments_and_layouts_are_guarded():
    def function(x, factor, *, flags=(False,)):
        return 1 / (x * factor) if flags[0] else x * factor

    compiled, runs = counted(function)
    square = mt.arange(1.0, 5.0).reshape(2, 2)
    calls = [
        (square, 2),
        (square.T, 2),
        (square[0], 2),
        (square, 0.0),
        (square, -0.0),
        (square.astype("int64"), 2),
    ]
    for args in calls * 2:
        for flags in [(False,), (True,)]:
            close(compiled(*args, flags=flags), function(*args, flags=flags))
    assert len(runs) == 2 * len(calls)


def test_calls_that_all_differ_are_not_recorded_until_one_comes_again():
    compiled = mt.compile(lambda x: x + 1)
    with pytest.warns(RuntimeWarning, match=r"differ every time.*pad to a few shapes") as caught:
        assert all(compiled(mt.zeros(size)).tolist() == [1] * size for size in range(1, 200))
    assert (len(Recordings(compiled)), len(caught)) == (3, 1)
    for _ in range(40):
        compiled(mt.zeros(200))
    assert len(Recordings(compiled)) == 4


def test_the_cache_is_bounded_and_recording_has_to_pay():
    compiled, recordings = counted(lambda x: x + 1)
    for size in range(1, 21):
        for _ in range(5):
            compiled(mt.zeros(size))
    assert len(recordings) == 16
    with pytest.raises(mt.CompileError, match="differ every time"):
        [compiled(mt.zeros(size)) for size in range(21, 40)]


def test_changes_to_the_model_are_seen():
    model, x = nn.Sequential(nn.Linear(3, 3), nn.Dropout(1.0), nn.Linear(3, 2)), mt.ones(1, 3)
    offset = mt.zeros(2)

    def function(x):
        model.zero_grad()
        out = model(x.to(model[0].weight.dtype)) + offset
        out.sum().backward()
        return out

    def agree():
        for _ in range(2):
            actual = [compiled(x), *(p.grad for p in model.parameters())]
            for a, b in zip(
                actual, [function(x), *(p.grad for p in model.parameters())], strict=True
            ):
                assert a is b is None or a.tolist() == pytest.approx(np.array(b.tolist()), 1e-5)

    compiled = mt.compile(function, strict=True)
    for change in [
        lambda: None,
        lambda: setattr(model[1], "p", 0.0),
        lambda: model[0].requires_grad_(False),
        lambda: model.__setitem__(2, nn.Linear(3, 2)),
        lambda: model[0].requires_grad_(True),
        lambda: offset.fill_(4),
        model.double,
    ]:
        change()
        agree()
    offset = mt.ones(2)
    agree()


def test_gradients_accumulate():
    w = mt.ones(3, requires_grad=True)
    compiled, runs = counted(lambda x: (w * x).sum().backward())
    for turn in range(1, 6):
        compiled(mt.full(3, float(turn)))
    assert (w.grad.tolist(), len(runs)) == ([15.0] * 3, 2)
    kept, w.grad = w.grad, None
    compiled(mt.ones(3))
    assert (w.grad.tolist(), kept.tolist(), len(runs)) == ([1.0] * 3, [15.0] * 3, 2)


def test_an_optimizer_may_step_first_and_be_the_users_own():
    class Halving(optim.Optimizer):
        rate = 1.0

        @mt.no_grad()
        def step(self):
            self.rate /= 2
            for p in self.param_groups[0]["params"]:
                p -= self.rate * p.grad

    w = mt.zeros(1, requires_grad=True)
    w.grad, optimizer = mt.ones(1), Halving([w], {"lr": 0.0})

    @mt.compile(strict=True)
    def step():
        optimizer.step()
        optimizer.zero_grad()
        w.sum().backward()

    for _ in range(4):
        step()
    assert w.item() == -15 / 16


def test_results_share_memory_and_identity_as_eager_ones_do():
    held = mt.zeros(2)

    def function(x):
        total = mt.tensor([1.0, 1.0])
        total += x
        pair = [total, total]
        return held, held[1:], x, x[:1], total[1:], pair, pair, mt.tensor(7), "text"

    compiled, runs = counted(function)
    for i in (1.0, 2.0, 3.0):
        x = mt.full(2, i)
        same, tail, given, head, part, pair, again, seven, text = compiled(x)
        assert (same is held, given is x, pair is again, pair[0] is pair[1]) == (True,) * 4
        assert (pair[0].tolist(), seven.item(), text) == ([i + 1] * 2, 7, "text")
        for result in (tail, head, part, seven):
            result.fill_(-int(i))
        assert [y.tolist() for y in (held, x, pair[0])] == [[0, -i], [-i, i], [i + 1, -i]]
    assert len(runs) == 1


def test_an_argument_may_be_closed_over_too_or_alias_another():
    start = mt.ones(2)
    distance = mt.compile(lambda w: w[:] - start[:], strict=True)
    assert [distance(w).tolist() for w in (start, start + 2)] == [[0, 0], [2, 2]]

    @mt.compile
    def shift(a, b):
        a += b

    shift(mt.ones(40), mt.ones(40))
    line = mt.ones(41)
    with pytest.warns(RuntimeWarning, match="shares memory"):
        shift(line[1:], line[:-1])
    assert line.tolist() == [1] + [2] * 40
    with pytest.raises(ValueError, match="read-only"):
        shift(mt.asarray(np.frombuffer(bytes(160), np.float32)), mt.ones(40))


def test_a_replays_write_is_seen_by_autograd():
    x, w = mt.ones(2), mt.ones(2, requires_grad=True)
    double = mt.compile(lambda x: x.__imul__(2))
    double(x)
    product = (x * w).sum()
    double(x)
    with pytest.raises(mt.AutogradError, match="compiled function"):
        product.backward()


@pytest.mark.parametrize("bad", [(11, 0), (0, 3)])
def test_a_bad_id_or_label_in_a_replay(bad):
    model = nn.Sequential(nn.Embedding(11, 4), nn.Linear(4, 3))
    optimizer = optim.Adam(model.parameters())

    @mt.compile(strict=True)
    def step(x, y):
        optimizer.zero_grad()
        F.cross_entropy(model(x), y).backward()
        optimizer.step()

    step(mt.tensor([0]), mt.tensor([0]))
    before = [p.tolist() for p in model.parameters()]
    with pytest.raises(IndexError, match=f"{max(bad)} is out of range"):
        step(mt.tensor(bad[:1]), mt.tensor(bad[1:]))
    assert [p.tolist() for p in model.parameters()] == before
    assert {state["step"] for state in optimizer.state.values()} == {1}


OUTSIDE = np.ones(3, np.float32)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * x.sum().item(),
        lambda x: x if x.sum() > 0 else -x,
        lambda x: x[x > 0],
        lambda x: mt.unique_values(x),
        lambda x: x * float(np.asarray(x).sum()),
        lambda x: x + OUTSIDE,
    ],
)
def test_what_cannot_be_replayed_runs_eagerly_with_one_warning(function):
    compiled = mt.compile(function)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for values in ([1.0, 2.0, 2.0], [-5.0, 0.0, 3.0], [-1.0, 4.0], [7.0, 1.0, 1.0]):
            x = mt.tensor(values * 3)[:3] if len(values) == 3 else mt.tensor(values * 3)[::2]
            close(compiled(x), function(x))
    assert [(w.filename, w.lineno) for w in caught] == [
        (__file__, function.__code__.co_firstlineno)
    ]
    with pytest.raises(mt.CompileError, match=f"py:{function.__code__.co_firstlineno}"):
        mt.compile(function, strict=True)(mt.ones(3))


@pytest.mark.parametrize("where", ["dict", "module", "counter"])
def test_state_that_the_call_keeps_is_never_frozen(where):
    state, module = {"h": mt.zeros(1)}, nn.Module()
    module.h, module.count = mt.zeros(1), 0

    def function(x):
        if where == "counter":
            module.count += 1
            return x * module.count
        holder = state if where == "dict" else vars(module)
        holder["h"] = holder["h"] + x
        return holder["h"]

    compiled = mt.compile(function)
    with pytest.warns(RuntimeWarning, match="runs eagerly"):
        assert [compiled(mt.ones(1)).item() for _ in range(6)] == [1, 2, 3, 4, 5, 6]


def test_hooks_with_effects_and_lbfgs_run_eagerly():
    model = nn.Linear(1, 1)
    compiled, seen = mt.compile(model), []
    compiled(mt.ones(1))
    handle = model.register_forward_hook(lambda *args: seen.append(1))
    with pytest.warns(RuntimeWarning, match="changing seen"):
        [compiled(mt.ones(1)) for _ in range(3)]
    assert len(seen) == 3
    handle.remove()
    optimizer = optim.LBFGS(model.parameters())
    with pytest.warns(RuntimeWarning, match="closure"):
        mt.compile(lambda: optimizer.step(lambda: model.bias.sum()))()


def test_threads_and_nesting():
    inner = mt.compile(lambda x: mt.exp(x) @ x)
    outer, wrong = mt.compile(lambda x: inner(x).sum(0) + 1, strict=True), []

    def work(x):
        expected = (mt.exp(x) @ x).sum(0) + 1
        wrong.extend(x for _ in range(50) if not mt.allclose(outer(x), expected))

    threads = [threading.Thread(target=work, args=[mt.rand(70, 70)]) for _ in range(3)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert not wrong
