"""Loading state, the hooks around that, and calling a module with other state."""

import pytest

import minitensor as mt
from minitensor import nn


def tied():
    model = nn.Sequential(nn.Embedding(5, 3), nn.Linear(3, 5, bias=False))
    model[1].weight = model[0].weight
    return model


def values(model):
    return {key: x.tolist() for key, x in model.state_dict().items()}


@pytest.mark.parametrize("key", ["0.weight", "1.weight"])
@pytest.mark.parametrize("assign", [False, True])
def test_a_tied_weight_loads_from_either_name(key, assign):
    model = tied()
    assert model.load_state_dict({key: mt.ones(5, 3)}, assign=assign) == ([], [])
    assert model[0].weight is model[1].weight
    assert model[0].weight.tolist() == [[1] * 3] * 5
    assert model.load_state_dict({}, strict=False).missing_keys == ["0.weight", "1.weight"]


@pytest.mark.parametrize("strict", [False, True])
def test_two_values_for_a_tied_weight_must_agree(strict):
    model = tied()
    before = values(model)
    with pytest.raises(mt.CheckpointError, match=r"0\.weight and 1\.weight.*differ"):
        model.load_state_dict({"0.weight": mt.ones(5, 3), "1.weight": mt.zeros(5, 3)}, strict)
    assert values(model) == before
    model.load_state_dict({key: mt.full((5, 3), mt.nan) for key in before}, strict)
    assert mt.isnan(model[0].weight).all()


def test_assign_takes_the_tensors_themselves():
    model = nn.BatchNorm1d(2)
    model.bias.requires_grad_(False)
    state = nn.BatchNorm1d(2, dtype="float64").state_dict()
    model.load_state_dict(state, assign=True)
    state["weight"] += 1
    assert (model.weight.tolist(), model.running_var.dtype) == ([2, 2], mt.float64)
    assert [x.requires_grad for x in model.parameters()] == [True, False]
    model.load_state_dict(
        {key: x.to(mt.float16) for key, x in state.items() if x.ndim}, assign=True
    )
    assert (model.weight.dtype, model.running_var.dtype) == (mt.float16, mt.float32)
    with pytest.raises(mt.CheckpointError, match="int64"):
        model.load_state_dict(state | {"weight": mt.arange(2)}, assign=True)
    with pytest.raises(TypeError, match=r"mt\.load"):
        model.load_state_dict("weights.safetensors")


def test_hooks_rename_keys_on_the_way_out_and_in():
    def rename(state, old, new):
        state[new] = state.pop(old)

    model, seen = nn.Sequential(nn.Linear(1, 1)), []
    model[0].register_state_dict_pre_hook(lambda _, *args: seen.append(args))
    model[0].register_state_dict_post_hook(lambda _, s, at, __: rename(s, at + "bias", at + "b"))
    model[0].register_load_state_dict_pre_hook(
        lambda _, s, at, *__: rename(s, at + "b", at + "bias")
    )
    assert (list(model.state_dict(prefix="m.")), seen) == (
        ["m.0.weight", "m.0.b"],
        [("m.0.", False)],
    )
    state = {"0.weight": mt.ones(1, 1), "0.b": mt.full((1,), 7.0)}
    model.load_state_dict(state)
    assert (model[0].bias.item(), list(state)) == (7, ["0.weight", "0.b"])
    assert mt.compile(lambda x: model(x), strict=True)(mt.ones(1)).item() == 8


@pytest.mark.parametrize("assign", [False, True])
def test_a_hook_after_a_load_may_excuse_keys_and_a_failure_still_changes_nothing(assign):
    model, seen = nn.Linear(1, 1), []

    def excuse(module, keys):
        seen.append(module.weight.item())
        keys.missing_keys.clear()

    model.register_load_state_dict_post_hook(excuse)
    assert model.load_state_dict({"weight": mt.ones(1, 1)}, assign=assign) == ([], [])
    with pytest.raises(mt.CheckpointError, match="other"):
        model.load_state_dict({"weight": mt.zeros(1, 1), "other": mt.ones(1)}, assign=assign)
    assert (seen, model.weight.item()) == ([1, 0], 1)


def test_functional_call_replaces_a_tied_weight_under_both_names():
    model, ids = tied().double(), mt.tensor([4, 0])
    own, before = model[0].weight, values(model)
    w = mt.randn(5, 3, dtype="float64", requires_grad=True)
    assert mt.allclose(nn.functional_call(model, {"1.weight": w}, ids, strict=True), w[ids] @ w.T)
    assert mt.autograd.gradcheck(lambda w: nn.functional_call(model, {"0.weight": w}, (ids,)), w)
    apart = nn.functional_call(model, {"0.weight": w}, ids, tie_weights=False)
    assert mt.allclose(apart, w[ids] @ own.T)
    assert mt.allclose(nn.functional_call(model, model.state_dict(), ids), model(ids))
    assert model[0].weight is model[1].weight is own
    assert (values(model), own.grad) == (before, None)


def test_functional_call_moves_only_the_buffers_that_it_is_given():
    model, x = nn.BatchNorm1d(1, momentum=1.0), mt.tensor([[1.0], [3.0]])
    before, mean = values(model), mt.zeros(1)
    nn.functional_call(model, ({"bias": mt.ones(1)}, {"running_mean": mean}), x)
    assert (mean.item(), values(model)) == (2, before)


class Scaled(nn.Module):
    def __init__(self):
        self.factors = nn.ParameterList([nn.Parameter(mt.ones(()))])
        self.terms = nn.ParameterDict({"a": nn.Parameter(mt.zeros(()))})
        self.register_buffer("calls", mt.tensor(0))

    def forward(self, x, *, extra=0):
        self.calls = self.calls + 1
        return x * self.factors[0] + self.terms["a"] + extra * sum(self.parameters())


def test_the_replacements_are_the_parameters_while_the_call_lasts():
    model = Scaled()
    state = {"factors.0": mt.tensor(2.0), "terms.a": mt.tensor(5.0), "calls": mt.tensor(3)}
    assert nn.functional_call(model, state, mt.tensor(10.0), {"extra": 100}).item() == 725
    with pytest.raises(TypeError, match="positional"):
        nn.functional_call(model, state, (1, 2))
    assert (state["calls"].item(), values(model)) == (4, {"calls": 0, "factors.0": 1, "terms.a": 0})
    assert all(isinstance(x, nn.Parameter) for x in model.parameters())


def test_a_compiled_functional_call_replays():
    model = nn.Sequential(nn.Linear(2, 1), nn.BatchNorm1d(1, eps=0)).eval()

    @mt.compile(strict=True)
    def call(w, x):
        return nn.functional_call(model, {"0.weight": w}, x)

    x = mt.ones(1, 2)
    for k in range(20):  # more than may be recorded
        assert mt.allclose(call(mt.full((1, 2), float(k)), x), 2 * k + model[0].bias, atol=1e-6)


@pytest.mark.parametrize(
    ("tensors", "options", "error", "words"),
    [
        ({"0.wieght": mt.ones(5, 3)}, {}, ValueError, r"wieght.*0\.weight"),
        ({"0.weight": mt.ones(5, 3), "1.weight": mt.ones(5, 3)}, {}, ValueError, "tie_weights"),
        ({}, {"strict": True}, ValueError, "strict"),
        ({"0.weight": 1.0}, {}, TypeError, "float"),
        (tied().parameters(), {}, TypeError, "named_parameters"),
        ([{"0.weight": mt.ones(5, 3)}] * 2, {}, ValueError, "more than one"),
    ],
)
def test_mistakes_are_named(tensors, options, error, words):
    with pytest.raises(error, match=words):
        nn.functional_call(tied(), tensors, mt.tensor([0]), **options)
