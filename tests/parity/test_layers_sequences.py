"""Attention and recurrent layers against PyTorch's."""

import numpy as np
import pytest
import torch
from twins import check_function, check_module, layer, normal

import minitensor as mt

each = pytest.mark.parametrize


def hidden(*shape):
    """A bool mask that leaves each query its first key."""
    mask = normal(*shape, seed=3) > 0.3
    mask[..., 0] = False
    return mask


@each("dtype", ["float64", "float32"])
@each(
    ("shapes", "options"),
    [
        ([(2, 3, 5, 4), (2, 3, 7, 4), (2, 3, 7, 6)], {}),
        ([(2, 3, 5, 4), (2, 3, 7, 4), (2, 3, 7, 6)], {"is_causal": True}),
        ([(1, 7, 3), (1, 5, 3), (1, 5, 3)], {"is_causal": True, "scale": 0.7}),
        ([(5, 4), (7, 4), (7, 1)], {"attn_mask": ~hidden(5, 7)}),
        ([(2, 3, 5, 4), (2, 3, 7, 4), (2, 3, 7, 4)], {"attn_mask": ~hidden(2, 1, 1, 7)}),
        ([(2, 3, 5, 4), (2, 3, 7, 4), (2, 3, 7, 4), (3, 5, 7)], {}),
        ([(2, 3, 5, 4), (2, 1, 7, 4), (1, 1, 7, 4)], {}),
        ([(2, 6, 5, 4), (2, 2, 7, 4), (2, 2, 7, 3)], {"enable_gqa": True, "is_causal": True}),
        ([(2, 2, 1, 16), (2, 2, 301, 16), (2, 2, 301, 16)], {}),
        ([(1, 2, 263, 17), (1, 2, 263, 17), (1, 2, 263, 9)], {"is_causal": True}),
        ([(1, 2, 131, 17), (1, 2, 263, 17), (1, 2, 263, 9)], {"attn_mask": ~hidden(131, 263)}),
        ([(0, 3, 5, 4), (0, 3, 7, 4), (0, 3, 7, 4)], {}),
        ([(2, 3, 4), (2, 3, 4), (2, 3, 4)], {"attn_mask": np.tri(3, k=-1, dtype=bool)}),
    ],
)
def test_scaled_dot_product_attention(shapes, options, dtype):
    operands = [normal(*shape, seed=k) for k, shape in enumerate(shapes)]
    check_function("scaled_dot_product_attention", *operands, dtype=dtype, **options)


CALLS = [
    {"need_weights": False},
    {},
    {"average_attn_weights": False},
]


@each("call", CALLS)
@each("batch", [(3,), (), (0,)])
@each(
    "options",
    [
        {},
        {"batch_first": True, "bias": False},
        {"kdim": 3, "vdim": 7},
        {"add_bias_kv": True, "batch_first": True},
        {"add_bias_kv": True, "add_zero_attn": True, "kdim": 5},
    ],
)
def test_multihead_attention(options, batch, call):
    def sequence(length, width, seed):
        shape = (*batch, length) if options.get("batch_first") else (length, *batch)
        return normal(*shape, width, seed=seed)

    make = layer("MultiheadAttention", 6, 2, **options)
    q, k = sequence(5, 6, 0), sequence(4, options.get("kdim", 6), 1)
    v = sequence(4, options.get("vdim", 6), 2)
    check_module(make, q, k, v, **call)
    if "kdim" not in options:
        check_module(make, q, q, q, **call)
    if batch != (0,):  # PyTorch cannot reshape the masks of an empty batch
        heads = 2 * int(np.prod(batch))
        check_module(make, q, k, v, key_padding_mask=hidden(*batch, 4), **call)
        check_module(make, q, k, v, hidden(*batch, 4), attn_mask=hidden(heads, 5, 4), **call)
        check_module(make, q, k, v, normal(*batch, 4), attn_mask=normal(5, 4), **call)


@each("call", CALLS)
@each("padding", [None, hidden(3, 5)])
def test_causal_attention(padding, call):
    x, mask = normal(5, 3, 6), ~np.tri(5, dtype=bool)
    make = layer("MultiheadAttention", 6, 3)
    check_module(make, x, x, x, padding, attn_mask=mask, is_causal=True, **call)
    check_module(make, x, x, x, padding, attn_mask=mask, dtype="float32", **call)


@each(
    "options",
    [
        {},
        {"norm_first": True, "activation": "gelu", "batch_first": True},
        {"bias": False, "layer_norm_eps": 0.1},
    ],
)
def test_encoder_layer(options):
    make = layer("TransformerEncoderLayer", 6, 2, 11, 0.0, **options)
    for shape in [(5, 5, 6), (7, 6), (0, 5, 6) if "batch_first" in options else (5, 0, 6)]:
        check_module(make, normal(*shape))
    check_module(make, normal(5, 5, 6), hidden(5, 5), hidden(5, 5)[::-1].copy())
    check_module(make, normal(5, 5, 6), ~np.tri(5, dtype=bool), is_causal=True, dtype="float32")


def test_encoder():
    def make(nn):
        first = nn.TransformerEncoderLayer(6, 3, 8, activation=nn.PReLU(), batch_first=True)
        return nn.TransformerEncoder(first, 2, nn.LayerNorm(6))

    check_module(make, normal(3, 5, 6), hidden(5, 5), hidden(3, 5), modes=[False])


STACKS = [
    {},
    {"num_layers": 3, "bias": False, "batch_first": True},
    {"num_layers": 2, "bidirectional": True, "batch_first": True},
    {"num_layers": 2, "bidirectional": True, "dropout": 1.0},
]


@each("batch", [(3,), (), (0,)])
@each(
    ("name", "options"),
    [
        *((name, options) for name in ("RNN", "GRU", "LSTM") for options in STACKS),
        ("RNN", {"nonlinearity": "relu", "bidirectional": True}),
        ("LSTM", {"proj_size": 2, "num_layers": 2, "bidirectional": True}),
    ],
)
def test_recurrent_layers(name, options, batch):
    x = normal(*((*batch, 4) if options.get("batch_first") else (4, *batch)), 7)
    count = options.get("num_layers", 1) * (2 if options.get("bidirectional") else 1)
    h = normal(count, *batch, options.get("proj_size", 5), seed=1)
    state = (h, normal(count, *batch, 5, seed=2)) if name == "LSTM" else h
    check_module(layer(name, 7, 5, **options), x)
    check_module(layer(name, 7, 5, **options), x, state, modes=[True, False])


@each("name", ["RNN", "GRU", "LSTM"])
def test_recurrent_layers_in_float32(name):
    check_module(layer(name, 9, 37, bidirectional=True), normal(3, 33, 9), dtype="float32")


@each("batch", [1, 5, 101])
@each(
    ("name", "options"),
    [("RNN", {}), ("GRU", {"batch_first": True}), ("LSTM", {}), ("LSTM", {"proj_size": 19})],
)
def test_wide_recurrent_layers(name, options, batch, threads):
    """Threads share the units or the sequences, and the gradient's sums take several blocks."""
    threads(3)
    x = normal(*((batch, 2) if options.get("batch_first") else (2, batch)), 3)
    check_module(layer(name, 3, 270, **options), x)


@each("batch", [(3,), (), (0,)])
@each(
    ("name", "options"),
    [
        *(
            (name, {"bias": b})
            for name in ("RNNCell", "GRUCell", "LSTMCell")
            for b in (True, False)
        ),
        ("RNNCell", {"nonlinearity": "relu"}),
    ],
)
def test_cells(name, options, batch):
    h = normal(*batch, 5, seed=1)
    state = (h, normal(*batch, 5, seed=2)) if name == "LSTMCell" else h
    check_module(layer(name, 7, 5, **options), normal(*batch, 7))
    check_module(layer(name, 7, 5, **options), normal(*batch, 7), state)


def test_is_causal_needs_no_mask():
    x = normal(5, 3, 6)
    theirs = torch.nn.MultiheadAttention(6, 2, dtype=torch.float64)
    ours = mt.nn.MultiheadAttention(6, 2, dtype=mt.float64)
    ours.load_state_dict({key: mt.tensor(x) for key, x in theirs.state_dict().items()})
    wanted, _ = theirs(*[torch.tensor(x)] * 3, attn_mask=torch.tensor(~np.tri(5, dtype=bool)))
    for need_weights in (False, True):
        output, _ = ours(*[mt.tensor(x)] * 3, need_weights=need_weights, is_causal=True)
        np.testing.assert_allclose(output.numpy(), wanted.detach().numpy(), atol=1e-12)
