"""Packed sequences, weights that are worked out, and parameters as one vector."""

import copy
import pickle

import pytest

import minitensor as mt
from minitensor import nn
from minitensor.nn.utils import parametrizations, parametrize, rnn

WEIGHT_NORMS = [nn.utils.weight_norm, parametrizations.weight_norm]
SPECTRAL_NORMS = [nn.utils.spectral_norm, parametrizations.spectral_norm]


@pytest.mark.parametrize("kind", [nn.RNN, nn.GRU])
def test_a_packed_batch_gives_what_each_sequence_gives_alone(kind):
    layer = kind(2, 3, num_layers=2, bidirectional=True, dtype="float64")
    sequences = [mt.randn(length, 2, dtype="float64") for length in (2, 4, 1, 2)]
    first = mt.randn(4, 4, 3, dtype="float64")
    packed, last = layer(rnn.pack_sequence(sequences, enforce_sorted=False), first)
    for k, (x, output) in enumerate(zip(sequences, rnn.unpack_sequence(packed), strict=True)):
        alone, end = layer(x, first[:, k])
        assert (mt.allclose(output, alone), mt.allclose(last[:, k], end)) == (True, True)


def test_packed_gradients_to_second_order():
    layer = nn.LSTM(1, 2, bidirectional=True, dtype="float64")

    def run(x):
        packed, (_, c) = layer(rnn.pack_padded_sequence(x, [1, 3], enforce_sorted=False))
        return rnn.pad_packed_sequence(packed)[0].sum() * c

    x = mt.randn(3, 2, 1, dtype="float64", requires_grad=True)
    assert mt.autograd.gradcheck(run, x)
    assert mt.autograd.gradgradcheck(run, x)


def test_a_packed_sequence_is_rebuilt_cast_and_pickled():
    packed = rnn.pack_sequence([mt.ones(1), mt.zeros(3), mt.ones(2)], enforce_sorted=False)
    for twin in (rnn.PackedSequence(*packed[:3]), pickle.loads(pickle.dumps(packed))):
        padded, lengths = rnn.pad_packed_sequence(twin.to(mt.int64), True, -1)
        assert padded.tolist() == [[1, -1, -1], [0, 0, 0], [1, 1, -1]]
        assert (padded.dtype, lengths.tolist()) == (mt.int64, [1, 3, 2])


@pytest.mark.parametrize("norm", WEIGHT_NORMS)
def test_weight_norm_keeps_the_weight_and_learns_its_length(norm):
    layer = nn.Linear(3, 2, bias=False, dtype="float64")
    nn.init.zeros_(layer.weight.detach()[1])
    before = layer.weight.detach().clone()
    assert mt.allclose(norm(layer).weight, before)
    g, _ = layer.parameters()
    nn.init.constant_(g, 5)
    assert mt.linalg.vector_norm(layer.weight, 1).tolist() == pytest.approx([5, 0])


@pytest.mark.parametrize("norm", SPECTRAL_NORMS)
def test_spectral_norm_finds_the_largest_singular_value_even_after_zeros(norm):
    layer, x = nn.Linear(3, 4, bias=False), mt.eye(3)
    original = nn.init.zeros_(layer.weight)
    assert not mt.any(norm(layer)(x))
    nn.init.normal_(original)
    sum(layer(x).sum() for _ in range(30)).backward()
    assert mt.linalg.matrix_norm(layer.eval().weight, ord=2).item() == pytest.approx(1, 1e-4)
    assert original.grad is not None


@pytest.mark.parametrize("norm", WEIGHT_NORMS + SPECTRAL_NORMS)
def test_a_layer_with_a_norm_is_copied_pickled_cast_and_called_as_a_function(norm):
    layer, x = norm(nn.Linear(3, 2)).double().eval(), mt.ones(3, dtype="float64")
    for twin in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
        assert (isinstance(twin, nn.Linear), twin(x).tolist()) == (True, layer(x).tolist())
        nn.init.ones_(list(twin.parameters())[-1])
        assert twin(x).tolist() != layer(x).tolist()
    names, values = zip(*layer.named_parameters(), strict=True)

    def call(*values):
        return nn.functional_call(layer, dict(zip(names, values, strict=True)), x)

    assert mt.autograd.gradcheck(call, [x.detach().clone().requires_grad_() for x in values])


@pytest.mark.parametrize("norm", WEIGHT_NORMS + SPECTRAL_NORMS)
def test_a_layer_with_a_norm_trains_alike_when_compiled(norm):
    def train(model, wrap):
        optimizer = mt.optim.SGD(model.parameters(), 0.1)

        def step(x):
            optimizer.zero_grad()
            model(x).square().sum().backward()
            optimizer.step()

        step = wrap(step)
        for _ in range(3):
            step(mt.ones(2))
        return nn.utils.parameters_to_vector(model.state_dict().values())

    model = norm(nn.Linear(2, 2))
    eager = train(copy.deepcopy(model), lambda f: f)
    assert mt.allclose(train(model, mt.compile(strict=True)), eager, atol=1e-5)


def test_the_keys_of_one_weight_norm_load_into_the_other():
    old, new = (norm(nn.Linear(2, 2)) for norm in WEIGHT_NORMS)
    new.load_state_dict(old.state_dict())
    assert new.weight.tolist() == old.weight.tolist()


class Doubled(nn.Module):
    def forward(self, x):
        return 2 * x

    def right_inverse(self, x):
        return x / 2


def test_parametrizations_stack_invert_and_come_off():
    layer = nn.BatchNorm1d(1)
    original = layer.weight
    for name in ("weight", "weight", "running_var"):
        parametrize.register_parametrization(layer, name, Doubled())
    assert (layer.weight.item(), layer.running_var.item(), original.item()) == (2, 1, 0.5)
    layer.weight = mt.full((1,), 12.0)
    assert (layer.parametrizations["weight"].original is original, original.item()) == (True, 3)
    parametrize.remove_parametrizations(layer, "weight", leave_parametrized=False)
    parametrize.remove_parametrizations(layer, "running_var")
    assert (type(layer), layer.weight is original) == (nn.BatchNorm1d, True)
    assert {key: x.item() for key, x in layer.state_dict().items()} == {
        key: x.item() for key, x in nn.BatchNorm1d(1).state_dict().items()
    } | {"weight": 3}


def test_a_vector_that_does_not_fit_changes_nothing():
    layer = nn.Linear(2, 1)
    before = nn.utils.parameters_to_vector(layer.parameters()).tolist()
    with pytest.raises(mt.ShapeError, match=r"\(3,\)"):
        nn.utils.vector_to_parameters(mt.zeros(4), layer.parameters())
    with pytest.raises(mt.DTypeError, match="int64"):
        nn.utils.vector_to_parameters(mt.zeros(4), [*layer.parameters(), mt.arange(1)])
    assert nn.utils.parameters_to_vector(layer.parameters()).tolist() == before


PADDED = mt.ones(3, 2, 1)
PACKED = rnn.PackedSequence(mt.ones(3, 1), mt.tensor([2, 1]))


def linear(*norms):
    layer = nn.Linear(2, 3)
    return [norm(layer) for norm in norms][-1] if norms else layer


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: rnn.pack_padded_sequence(PADDED, [1, 3]), ValueError, "enforce_sorted"),
        (lambda: rnn.pack_padded_sequence(PADDED, [4, 1]), ValueError, "1 to 3, got 4"),
        (lambda: rnn.pack_padded_sequence(PADDED, [1, 0]), ValueError, "got 0"),
        (lambda: rnn.pack_padded_sequence(PADDED, [1, 1, 1]), mt.ShapeError, "batch_first=False"),
        (lambda: rnn.pack_padded_sequence(PADDED, mt.ones(2)), mt.DTypeError, "int64"),
        (lambda: rnn.pad_packed_sequence(PACKED, total_length=1), ValueError, "longest, 2"),
        (lambda: rnn.pad_packed_sequence(PACKED._replace(data=PADDED[0])), mt.ShapeError, "add up"),
        (lambda: rnn.pad_packed_sequence(PADDED), TypeError, "PackedSequence"),
        (
            lambda: rnn.pack_sequence([PADDED, PADDED[0]]),
            mt.ShapeError,
            "^pack_sequence.*first axis",
        ),
        (lambda: rnn.pad_sequence([mt.arange(2)], padding_value=0.5), mt.DTypeError, "int64"),
        (lambda: nn.GRU(2, 2)(PACKED), mt.ShapeError, "rows, 2"),
        (lambda: nn.utils.weight_norm(linear(), "wieght"), ValueError, "'weight', 'bias'"),
        (lambda: linear(nn.utils.weight_norm, nn.utils.spectral_norm), ValueError, "already"),
        (lambda: nn.utils.spectral_norm(linear(), n_power_iterations=0), ValueError, "positive"),
        (lambda: linear(nn.utils.remove_weight_norm), ValueError, "has no"),
        (lambda: setattr(linear(nn.utils.weight_norm), "weight", PADDED), AttributeError, "worked"),
        (
            lambda: parametrize.register_parametrization(linear(), "weight", nn.Flatten(0)),
            ValueError,
            "unsafe",
        ),
        (lambda: nn.utils.parameters_to_vector(linear()), TypeError, r"parameters\(\)"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
