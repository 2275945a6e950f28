"""Layers with parameters, and their first values. tests/parity compares them with PyTorch's."""

import numpy as np
import pytest
from scipy import special, stats

import minitensor as mt
from minitensor import nn


def weights(module):
    return [x.numpy() for x in module.state_dict().values()]


def test_lstm_follows_its_equations():
    lstm, x = nn.LSTM(3, 2, dtype="float64"), mt.randn(4, 3, dtype="float64")
    (w, u, b, d), h, c = weights(lstm), np.zeros(2), np.zeros(2)
    output, (_, cell) = lstm(x)
    for step, result in zip(x.numpy(), output.numpy(), strict=True):
        i, f, g, o = np.split(w @ step + b + u @ h + d, 4)
        c = special.expit(f) * c + special.expit(i) * np.tanh(g)
        h = special.expit(o) * np.tanh(c)
        np.testing.assert_allclose(result, h, 1e-12)
    np.testing.assert_allclose(cell.numpy(), [c], 1e-12)


def test_gru_follows_its_equations():
    gru, (x, h) = nn.GRUCell(2, 2, dtype="float64"), np.random.default_rng(0).normal(size=(2, 2))
    w, u, b, d = weights(gru)
    (xr, xz, xn), (hr, hz, hn) = np.split(w @ x + b, 3), np.split(u @ h + d, 3)
    z = special.expit(xz + hz)
    expected = (1 - z) * np.tanh(xn + special.expit(xr + hr) * hn) + z * h
    np.testing.assert_allclose(gru(mt.tensor(x), mt.tensor(h)).numpy(), expected, 1e-12)


@pytest.mark.parametrize("kind", [nn.RNN, nn.GRU, nn.LSTM])
def test_recurrent_gradients_to_second_order(kind):
    layer = kind(2, 2, bidirectional=True, dtype="float64")
    inputs = [mt.randn(3, 2, 2, dtype="float64", requires_grad=True), layer.weight_hh_l0_reverse]
    assert mt.autograd.gradcheck(lambda x, _: layer(x)[0], inputs)
    assert mt.autograd.gradgradcheck(lambda x, _: layer(x)[0], inputs)
    fused, recorded = (
        mt.autograd.grad(layer(inputs[0])[0].sum(), inputs, create_graph=again)[1]
        for again in (False, True)
    )
    np.testing.assert_allclose(fused.numpy(), recorded.numpy(), 1e-12)


def test_a_state_that_was_overwritten_is_refused_a_gradient():
    c = mt.ones(1, 2, dtype="float64")
    h, _ = nn.LSTMCell(2, 2, dtype="float64")(c * 1, (c * 1, c))
    c += 1
    with pytest.raises(mt.AutogradError, match="lstm_step"):
        h.sum().backward()


def test_attention_follows_its_equations_and_a_blind_query_gets_zeros():
    attention = nn.MultiheadAttention(4, 2, bias=False, dtype="float64")
    x, hidden = mt.randn(3, 4, dtype="float64", requires_grad=True), ~np.tri(3, k=-1, dtype=bool)
    joint, out = weights(attention)
    q, k, v = (x.numpy() @ joint.T).reshape(3, 3, 2, 2).transpose(1, 2, 0, 3)
    shares = special.softmax(np.where(hidden, -1e9, q @ k.mT / 2**0.5), -1) * ~hidden
    for need_weights in (False, True):
        y, found = attention(x, x, x, need_weights=need_weights, attn_mask=mt.tensor(hidden))
        np.testing.assert_allclose(y.numpy(), np.hstack(shares @ v) @ out.T, atol=1e-12)
        assert not mt.any(mt.autograd.grad(y[0].sum(), x)[0])
    np.testing.assert_allclose(found.numpy(), shares.mean(0), atol=1e-12)


def test_a_causal_encoder_does_not_look_ahead():
    first = nn.TransformerEncoderLayer(4, 2, 8, dtype="float64")
    encoder, x = nn.TransformerEncoder(first, 2).eval(), mt.randn(5, 4, dtype="float64")
    assert mt.allclose(encoder(x, is_causal=True)[:3], encoder(x[:3], is_causal=True))
    assert not mt.allclose(encoder(x)[:3], encoder(x[:3]))
    assert len(list(encoder.parameters())) == 2 * len(list(first.parameters()))


def test_batch_norm_without_momentum_keeps_the_mean_of_its_batches():
    norm, batches = nn.BatchNorm1d(2, momentum=None), mt.randn(3, 5, 2)
    for batch in batches:
        norm(batch)
    norm.eval()(batches[0])
    with pytest.raises(mt.ShapeError):
        norm.train()(batches[0, :1])
    assert int(norm.num_batches_tracked) == 3
    np.testing.assert_allclose(norm.running_var, batches.numpy().var(1, ddof=1).mean(0), 1e-5)


def test_pretrained_embeddings_are_frozen_and_a_padding_row_starts_at_zero():
    table = nn.Embedding.from_pretrained(mt.eye(2), padding_idx=0)
    assert (table(mt.tensor([0])).tolist(), table.weight.requires_grad) == ([[1, 0]], False)
    assert mt.any(nn.Embedding(3, 2, padding_idx=-2).weight, 1).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("name", "arguments", "distribution"),
    [
        ("uniform_", (1, 4), stats.uniform(1, 3)),
        ("normal_", (1, 4), stats.norm(1, 4)),
        ("trunc_normal_", (1, 2), stats.truncnorm(-1.5, 0.5, 1, 2)),
        ("trunc_normal_", (0, 1, 30, np.inf), stats.truncnorm(30, np.inf)),
        ("xavier_uniform_", (), stats.uniform(-0.2, 0.4)),
        ("xavier_normal_", (3,), stats.norm(0, 3 / 75**0.5)),
        ("kaiming_uniform_", (), stats.uniform(-(0.12**0.5), 2 * 0.12**0.5)),
        ("kaiming_normal_", (1, "fan_out"), stats.norm(0, 0.1)),
    ],
)
def test_init_draws_from_its_distribution(name, arguments, distribution):
    weight = nn.Parameter(mt.empty(20, 10, 5))
    assert getattr(nn.init, name)(weight, *arguments) is weight
    assert (weight.is_leaf, weight.requires_grad) == (True, True)
    assert stats.kstest(weight.numpy().ravel(), distribution.cdf).pvalue > 1e-3


def test_init_patterns():
    for shape in [(3, 5), (5, 3)]:
        q = nn.init.orthogonal_(mt.empty(shape), gain=2).numpy()
        np.testing.assert_allclose(np.linalg.svdvals(q), [2, 2, 2], 1e-5)
    assert nn.init.eye_(mt.empty(2, 3)).tolist() == np.eye(2, 3).tolist()
    assert nn.init.dirac_(mt.empty(2, 1, 3), groups=2).tolist() == [[[0, 1, 0]]] * 2
    assert (nn.init.sparse_(mt.empty(10, 3), 0.25) == 0).sum(0).tolist() == [3, 3, 3]


SEQUENCE = mt.ones(5, 3, 2)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: nn.Conv2d(3, 4, 1, groups=2), ValueError, "groups"),
        (lambda: nn.Conv2d(1, 1, 0), ValueError, "kernel_size"),
        (lambda: nn.Conv1d(1, 1, 3, 2, "same"), ValueError, "stride"),
        (lambda: nn.Conv1d(1, 1, 3, padding_mode="wrap"), ValueError, "circular"),
        (lambda: nn.ConvTranspose1d(3, 1, 2, 2)(SEQUENCE, [6]), mt.ShapeError, r"\(4,\)"),
        (lambda: nn.BatchNorm2d(3)(SEQUENCE), mt.ShapeError, "N, C, H, W"),
        (lambda: nn.BatchNorm1d(2, affine=False)(SEQUENCE), mt.ShapeError, "C = 2"),
        (lambda: nn.GroupNorm(2, 3), ValueError, "groups"),
        (lambda: nn.GroupNorm(2, 2)(mt.ones(1, 2, 1)), mt.ShapeError, "fewer groups"),
        (lambda: nn.Embedding(3, 2, 3), IndexError, "padding_idx"),
        (lambda: nn.Unflatten(1, (2, -1))(SEQUENCE), mt.ShapeError, "split"),
        (lambda: nn.GRU(3, 4)(SEQUENCE), mt.ShapeError, "L, N, 3"),
        (lambda: nn.GRU(2, 4)(SEQUENCE[:0]), mt.ShapeError, "empty"),
        (lambda: nn.GRU(2, 4)(SEQUENCE, mt.ones(1, 1, 4)), mt.ShapeError, r"\(1, 3, 4\)"),
        (lambda: nn.GRU(2, 4, proj_size=2), ValueError, "LSTM"),
        (lambda: nn.LSTM(2, 4)(SEQUENCE, mt.ones(1, 3, 4)), TypeError, "pair"),
        (lambda: nn.RNNCell(2, 1)(mt.ones(2), mt.ones(1, dtype="float64")), mt.DTypeError, "h is"),
        (lambda: nn.RNN(2, 4, nonlinearity="gelu"), ValueError, "gelu"),
        (lambda: nn.MultiheadAttention(5, 2), ValueError, "heads"),
        (lambda: nn.MultiheadAttention(4, 2)(*[SEQUENCE] * 3), mt.ShapeError, "batch_first"),
        (
            lambda: nn.MultiheadAttention(2, 1)(*[SEQUENCE] * 3, mt.ones(5, 3) > 0),
            mt.ShapeError,
            r"key_padding_mask.*\(3, 5\)",
        ),
        (
            lambda: nn.MultiheadAttention(2, 1)(*[SEQUENCE] * 3, mt.ones(3, 5, dtype="int64")),
            mt.DTypeError,
            "not allowed",
        ),
        (lambda: nn.init.zeros_(nn.Linear(1, 1, bias=False).bias), TypeError, "no bias"),
        (lambda: nn.init.xavier_normal_(mt.empty(3)), mt.ShapeError, "at least 2"),
        (lambda: nn.init.normal_(mt.arange(3)), mt.DTypeError, "int64"),
        (lambda: nn.init.kaiming_normal_(mt.empty(3, 3), mode="in"), ValueError, "fan_in"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize(
    "layer", [nn.BatchNorm1d(4), nn.Unflatten(0, (1, 2)), nn.LayerNorm(4), nn.MaxPool1d(2)]
)
def test_a_layer_that_is_given_a_recurrent_layers_tuple_says_so(layer):
    with pytest.raises(mt.DTypeError, match=r"expected a tensor, got tuple.* at 1\)"):
        nn.Sequential(nn.RNN(3, 4), layer)(mt.ones(2, 3))


@pytest.mark.parametrize("need_weights", [False, True])
@pytest.mark.parametrize("add_zero_attn", [False, True])
def test_is_causal_and_a_mask_each_hide_their_keys(need_weights, add_zero_attn):
    attention, x = nn.MultiheadAttention(4, 2, add_zero_attn=add_zero_attn), mt.randn(6, 4)
    behind = mt.arange(6)[:, None] - mt.arange(6)
    both = attention(x, x, x, None, need_weights, (behind < 0) | (behind > 1))[0]
    for mask in (behind > 1, (behind < 0) | (behind > 1)):
        hinted = attention(x, x, x, None, need_weights, mask, is_causal=True)[0]
        assert mt.allclose(hinted, both, atol=1e-6)


@pytest.mark.parametrize("dtype", [mt.bfloat16, mt.float16])
def test_running_statistics_take_small_steps_in_half_precision(dtype):
    x = mt.tensor([[9.0], [11.0]], dtype=dtype)
    for norm in nn.BatchNorm1d(1, 0, 1e-4).to(dtype), nn.BatchNorm1d(1, 0, 1e-4, dtype=dtype):
        norm.running_mean.fill_(9)
        assert [norm(x).dtype for _ in range(5)] == [dtype] * 5
        np.testing.assert_allclose(norm.running_mean.item(), 10 - (1 - 1e-4) ** 5, 1e-6)
        assert norm.eval()(x).dtype is norm.weight.dtype is dtype


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32"])
def test_rounding_does_not_take_first_values_out_of_their_interval(dtype):
    for a, b in [(0, 4), (-0.3, 0.3), (0.1, 0.2), (2**12, 2**12 + 2**-10)]:
        values = nn.init.uniform_(mt.empty(1000, dtype=dtype), a, b).tolist()
        assert a <= min(values) <= max(values) < b
    values = nn.init.trunc_normal_(mt.empty(500, dtype=dtype), 0, 1, 0.1, 0.11).tolist()
    assert 0.1 <= min(values) <= max(values) <= 0.11
