"""A compiled module stands in for the module, and autograd works through compiled results."""

import copy
import pickle

import pytest
from test_compile import close, counted
from test_compile_state import agree

import minitensor as mt
from minitensor import nn, optim
from minitensor.nn import functional as F
from minitensor.nn.utils import parametrize


def network():
    return nn.Sequential(
        nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh(), nn.Dropout(0.3), nn.Linear(4, 2)
    )


def test_it_has_the_modules_members_mode_and_keys():
    model = network()
    compiled, x = mt.compile(model, strict=True), mt.randn(5, 3)
    assert isinstance(compiled, nn.Sequential)
    assert (compiled[0], len(compiled), repr(compiled)) == (model[0], 5, repr(model))
    assert list(map(id, compiled.parameters())) == list(map(id, model.parameters()))
    assert compiled.eval() is compiled
    assert not model.training
    compiled.load_state_dict(network().state_dict())
    for _ in range(2):
        close(compiled(x), model(x))
    assert list(nn.Sequential(compiled).state_dict()) == list(nn.Sequential(model).state_dict())
    for twin in (copy.deepcopy(compiled), pickle.loads(pickle.dumps(compiled))):
        assert type(twin) is type(compiled) is type(mt.compile(twin))
        close(twin(x), model(x))
        nn.init.zeros_(twin[4].weight)
        close(twin(x), model[4].bias.broadcast_to((5, 2)))


@pytest.mark.parametrize("is_through_original", [False, True])
def test_parametrizations_may_come_and_go(is_through_original):
    model, x = nn.Linear(3, 3, bias=False), mt.ones(2, 3)
    compiled, weight = mt.compile(model), model.weight.detach().clone()
    changed = model if is_through_original else compiled
    parametrize.register_parametrization(changed, "weight", nn.Tanh())
    later = mt.compile(model)
    for each in (model, compiled, compiled, later):
        close(each.weight, mt.tanh(weight))
        close(each(x), x @ mt.tanh(weight).T)
    parametrize.remove_parametrizations(changed, "weight", leave_parametrized=False)
    for each in (model, compiled, compiled, later):
        close(each.weight, weight)
        close(each(x), x @ weight.T)


def test_a_class_may_have_slots_a_registry_and_its_own_way_to_copy():
    names = []

    class Registered(nn.Module):
        def __init_subclass__(cls, name):
            names.append(name)

    class Scale(Registered, name="scale"):
        __slots__ = ("factor",)

        def __init__(self, factor):
            self.factor, self.log = factor, []

        def __deepcopy__(self, memo):
            return type(self)(self.factor)

        def forward(self, x):
            return x * self.factor

    compiled, x = mt.compile(Scale(2.0), strict=True), mt.ones(())
    outer = mt.compile(lambda x: compiled(x) * compiled.factor, strict=True)
    assert (names, compiled.factor, outer(x).item()) == (["scale"], 2, 4)
    compiled.factor = 3.0
    for turn in range(20):
        compiled.log.append(turn)
        assert outer(x).item() == 9
    for each in (compiled, copy.deepcopy(compiled), copy.copy(compiled), type(compiled)(3.0)):
        assert each(x).item() == 3
    copy.copy(compiled).eval()
    assert compiled.training


def test_training_through_compiled_parts_with_several_calls_before_each_backward():
    def program(wrap):
        first, middle, last = nn.Linear(3, 3), network(), nn.Linear(2, 2)
        optimizer = optim.SGD(nn.ModuleList([first, middle, last]).parameters(), 0.1)
        middle = wrap(middle)
        for turn in range(5):
            optimizer.zero_grad()
            middle.train(turn != 3)
            sum(last(middle(first(mt.randn(5, 3)))).square().mean() for _ in range(3)).backward()
            optimizer.step()
            yield from (first.weight, *middle.state_dict().values())

    agree(program)


def test_the_backward_pass_is_replayed_as_one_program(monkeypatch):
    compiled, x = mt.compile(nn.Sequential(nn.Linear(3, 3), nn.Tanh())), mt.ones(2, 3)
    for _ in range(2):
        compiled(x).sum().backward()
    monkeypatch.setattr(type(mt.tanh(compiled[0].bias).grad_fn.op), "vjp", None)
    twice = compiled[0].bias.grad.clone()
    compiled(x).sum().backward()
    close(compiled[0].bias.grad, 1.5 * twice)


def test_gradients_of_gradients_hooks_and_parts_of_a_graph():
    def program(wrap):
        w, v = mt.randn(3, 3, requires_grad=True), mt.randn(3, requires_grad=True)
        function = wrap(lambda x: mt.tanh(x @ w) + mt.exp(v))
        for _ in range(3):
            x = mt.randn(2, 3, requires_grad=True)
            out = function(x)
            out.register_hook(lambda grad: grad * 2)
            (slope,) = mt.autograd.grad(out.sum(), x, create_graph=True)
            (out.sum() + slope.square().sum()).backward()
            yield from (x.grad, w.grad, v.grad)
            out = function(x)
            yield from (mt.autograd.grad(out.sum(), leaf)[0] for leaf in (w, v))
            out = function(x)
            for retains in (True, False):
                out.sum().backward(retain_graph=retains)
            yield w.grad

    agree(program)


def test_one_result_may_lead_to_another_and_some_may_go_unused():
    def program(wrap):
        body, head, spare = (nn.Linear(3, 3) for _ in range(3))

        @wrap
        def function(x):
            features = mt.relu(body(x))
            return features, head(features), spare(x), features[0], x[1]

        for _ in range(3):
            x = mt.randn(2, 3, requires_grad=True)
            features, out, _, row, own = function(x)
            features.retain_grad()
            (out.sum() + (row * own).sum()).backward()
            assert spare.weight.grad is None
            yield from (features.grad, body.weight.grad, x.grad)

    agree(program)


def test_the_errors_of_backward_are_the_eager_ones():
    w = mt.ones(2, requires_grad=True)
    compiled, _ = counted(lambda x: mt.exp(w * x))
    step, _ = counted(lambda x: [loss := (w * x).square().sum(), loss.backward()][0])
    for _ in range(3):
        out = compiled(x := mt.ones(2))
        x += 1
        with pytest.raises(mt.AutogradError, match="changed in place"):
            out.sum().backward()
        (out := compiled(x)).sum().backward()
        for spent in (out, step(x)):
            with pytest.raises(mt.AutogradError, match="already been through"):
                spent.sum().backward()
    with mt.no_grad():
        assert not compiled(x).requires_grad


def test_a_history_with_the_users_code_in_it_is_made_eagerly():
    class Double(mt.autograd.Function):
        forward = staticmethod(lambda ctx, x: x * 2)
        backward = staticmethod(lambda ctx, grad: grad * 5)

    w, compiled = mt.ones(1, requires_grad=True), mt.compile(Double.apply)
    with pytest.warns(RuntimeWarning, match="Double.*compile the whole step"):
        [compiled(w).backward() for _ in range(3)]
    step, runs = counted(lambda: Double.apply(w).backward())
    [step() for _ in range(3)]
    assert (w.grad.item(), len(runs)) == (30, 1)


def test_hooks_without_effects_replay_and_may_come_and_go():
    def program(wrap):
        model, factor = nn.Sequential(nn.Linear(2, 2), nn.Tanh()), [2.0]

        @wrap
        def step(x):
            model.zero_grad()
            F.mse_loss(model(x), x).backward()

        for register, hook in [
            (model[0].register_forward_hook, lambda module, args, out: out * factor[0]),
            (model[0].weight.register_hook, lambda grad: grad * factor[0]),
            (
                model[1].register_full_backward_hook,
                lambda module, given, _: (given[0] * factor[0],),
            ),
        ]:
            handle = register(hook)
            for change in (lambda: None, lambda: factor.insert(0, factor[0] + 1), handle.remove):
                change()
                for _ in range(4):
                    step(mt.randn(3, 2))
                    yield model[0].weight.grad

    agree(program)
