"""The decoder, packed sequences and the norms of weights against PyTorch's."""

import warnings

import numpy as np
import pytest
import torch
from twins import assert_same, check_module, layer, normal, snapshot, twins

import minitensor as mt

each = pytest.mark.parametrize


@each("options", [{}, {"norm_first": True, "activation": "gelu"}, {"bias": False}])
@each("batch", [(2,), ()])
def test_transformer(options, batch):
    make = layer("Transformer", 8, 2, 1, 2, 12, 0.0, batch_first=True, **options)
    src, tgt = normal(*batch, 5, 8), normal(*batch, 4, 8)
    padding = np.broadcast_to(np.arange(5) > 3, (*batch, 5)).copy()
    check_module(make, src, tgt)
    check_module(
        make,
        src,
        tgt,
        src_mask=np.eye(5, dtype=bool),
        tgt_mask=~np.tri(4, dtype=bool),
        memory_mask=np.eye(4, 5, 1, dtype=bool),
        src_key_padding_mask=padding,
        tgt_key_padding_mask=padding[..., 1:],
        memory_key_padding_mask=padding,
        tgt_is_causal=True,
    )


def test_decoder_and_its_mask():
    def make(nn):
        return nn.TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 6, 0.0), 2)

    masks = [lib.nn.Transformer.generate_square_subsequent_mask(3).numpy() for lib in (mt, torch)]
    np.testing.assert_array_equal(*masks, strict=True)
    check_module(make, normal(3, 2, 4), normal(5, 2, 4), tgt_mask=masks[0])


@each(("name", "options"), [("RNN", {}), ("GRU", {}), ("LSTM", {}), ("LSTM", {"proj_size": 2})])
@each("bidirectional", [False, True])
@each("lengths", [[5, 3, 3, 1], [2, 5, 1, 4], [3, 3, 3, 3]])
def test_packed_sequences_through_recurrent_layers(name, options, bidirectional, lengths):
    def make(nn):
        class Packed(getattr(nn, name)):
            def forward(self, x, *hx):
                rnn, is_sorted = nn.utils.rnn, lengths[0] == max(lengths)
                out, last = super().forward(
                    rnn.pack_padded_sequence(x, lengths, True, is_sorted), *hx
                )
                return *rnn.pad_packed_sequence(out, True, -1.0, 7), out.batch_sizes, last

        return Packed(3, 4, 2, bidirectional=bidirectional, **options)

    sweeps = 4 if bidirectional else 2
    h = normal(sweeps, 4, options.get("proj_size", 4), seed=1)
    check_module(make, normal(4, 6, 3))
    check_module(make, normal(4, 6, 3), (h, normal(sweeps, 4, 4)) if name == "LSTM" else h)


@each("batch_first", [False, True])
def test_padding_and_packing_lists(batch_first):
    def make(nn):
        class Ragged(nn.Module):
            def forward(self, *sequences):
                rnn, lib = nn.utils.rnn, torch if nn is torch.nn else mt
                packed = rnn.pack_sequence(sequences, enforce_sorted=False)
                padded = rnn.pad_sequence(sequences, batch_first, 9.0)
                cut = rnn.unpad_sequence(padded * 1, lib.tensor([1, 4, 2]), batch_first)
                left = rnn.pad_sequence(sequences, batch_first, padding_side="left")
                return *packed, padded, left, *cut, *rnn.unpack_sequence(packed)

        return Ragged()

    check_module(make, normal(2, 3, 2), normal(4, 3, 2), normal(1, 3, 2))


def normed(path, *args):
    def wrap(nn, module):
        space = nn.utils.parametrizations if path.startswith("parametrizations") else nn.utils
        return getattr(space, path.rpartition(".")[2])(module, *args)

    return wrap


@each("space", ["", "parametrizations."])
@each(
    ("norm", "args"),
    [
        ("weight_norm", ()),
        ("weight_norm", ("weight", None)),
        ("weight_norm", ("weight", -1)),
        ("weight_norm", ("weight", 1)),
        ("weight_norm", ("bias",)),
        ("spectral_norm", ()),
        ("spectral_norm", ("weight", 3, 1e-9, 2)),
    ],
)
@each("name", ["Conv1d", "ConvTranspose1d"])
def test_norms_of_weights(space, norm, args, name):
    def make(nn):
        return normed(space + norm, *args)(nn, getattr(nn, name)(3, 4, 2))

    check_module(make, normal(2, 3, 5), modes=(True, True, False))


@each(
    ("path", "remove"),
    [
        ("weight_norm", lambda utils, m: utils.remove_weight_norm(m)),
        ("spectral_norm", lambda utils, m: utils.remove_spectral_norm(m)),
        *(
            (
                f"parametrizations.{norm}",
                lambda u, m: u.parametrize.remove_parametrizations(m, "weight"),
            )
            for norm in ("weight_norm", "spectral_norm")
        ),
    ],
)
def test_removing_a_norm(path, remove):
    pair = twins(lambda nn: normed(path)(nn, nn.Linear(3, 4)))
    with warnings.catch_warnings(action="ignore"):
        left = [remove(lib.nn.utils, x) for lib, x in zip((mt, torch), pair, strict=True)]
    assert_same(*[snapshot(x.state_dict()) for x in left], "float64")
    assert type(left[0]) is mt.nn.Linear


def test_parameters_as_a_vector():
    seen = []
    for lib, model in zip((mt, torch), twins(layer("GRUCell", 2, 3)), strict=True):
        vector = lib.nn.utils.parameters_to_vector(model.parameters())
        lib.nn.utils.vector_to_parameters(vector.detach() ** 2, model.parameters())
        seen.append(snapshot({"vector": vector, **model.state_dict()}))
    assert_same(*seen, "float64")
