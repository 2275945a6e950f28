"""The rarer activations, losses and dense layers against PyTorch's."""

import numpy as np
import pytest
import torch
from twins import check_function, check_module, layer, normal

import minitensor as mt

each = pytest.mark.parametrize
REDUCTIONS = each("reduction", ["mean", "sum", "none"])


def signs(*shape):
    return np.asarray(np.sign(normal(*shape, seed=5)), np.int64)


@each("dtype", ["float64", "float32"])
@each(
    "make",
    [
        *map(layer, ["Hardshrink", "Softshrink", "Tanhshrink", "Softmax2d", "RReLU"]),
        layer("Hardshrink", 1.0),
        layer("Softshrink", 0.0),
        layer("Threshold", 0.5, -7.0),
        layer("Softmin", 1),
    ],
)
def test_activations(make, dtype):
    x = normal(3, 4, 5)
    x[0, 0] = -1, -0.5, 0.25, 0.5, 1
    check_module(make, x, dtype=dtype, modes=(False,))


@each("name", ["AlphaDropout", "FeatureAlphaDropout", "Dropout3d"])
@each("p", [0.3, 1.0])
def test_dropouts_give_the_same_values_to_the_same_sets(name, p):
    def values(lib):
        out = getattr(lib.nn, name)(p)(lib.ones(8, 8, 2, 2, 2, dtype=lib.float64)).numpy()
        return np.unique(out), np.ptp(out, (2, 3, 4)).any()

    (ours, we_vary), (theirs, they_vary) = values(mt), values(torch)
    np.testing.assert_allclose(ours, theirs, 1e-12)
    assert we_vary == they_vary


@each("batch", [(), (4,), (2, 3), (0,)])
def test_bilinear_and_distances(batch):
    a, b = normal(*batch, 3), normal(*batch, 3, seed=1)
    for bias in (True, False):
        check_module(layer("Bilinear", 3, 2, 4, bias), a, normal(*batch, 2))
    check_module(layer("CosineSimilarity", -1), a, b)
    for p in (1, 2, 3.5, np.inf):
        check_module(layer("PairwiseDistance", p, 0.1, p == 1), a, b)
        check_function("pdist", normal(len(batch) + 3, 3), p)


@each("mode", ["sum", "mean", "max"])
@each("padding_idx", [None, -3])
def test_embedding_bags(mode, padding_idx):
    options = {"mode": mode, "padding_idx": padding_idx}
    ids, make = np.array([1, 2, 2, 4, 0, 2, 1, 1]), layer("EmbeddingBag", 5, 3, **options)
    check_module(make, ids.reshape(4, 2))
    check_module(make, ids, np.array([0, 1, 3, 3, 8]))
    check_module(layer("EmbeddingBag", 5, 3, 0.5, **options), ids.reshape(2, 4))
    ends = layer("EmbeddingBag", 5, 3, include_last_offset=True, **options)
    check_module(ends, ids, np.array([0, 0, 5, 8]))
    if mode == "sum":
        check_module(make, ids, np.array([0, 3]), normal(8))


@REDUCTIONS
@each("shape", [(), (6,), (3, 4)])
def test_losses_by_element(shape, reduction):
    x, y, sign = np.asarray(normal(*shape)), np.asarray(normal(*shape, seed=1)), signs(*shape)
    counts, spread = np.asarray(abs(y) * 3), np.asarray(abs(x + y))
    check_module(layer("MarginRankingLoss", 0.4, reduction=reduction), x, y, sign)
    check_module(layer("HingeEmbeddingLoss", 0.4, reduction=reduction), x, sign)
    check_module(layer("SoftMarginLoss", reduction=reduction), x, target=np.asarray(sign * 1.0))
    for full in (False, True):
        check_module(layer("PoissonNLLLoss", True, full, reduction=reduction), x, counts)
        check_module(layer("PoissonNLLLoss", False, full, reduction=reduction), spread, counts)
        gaussian = layer("GaussianNLLLoss", full=full, eps=0.3, reduction=reduction)
        for var in (spread, 0.7, *([spread[:, 0], spread[:, :1]] if len(shape) == 2 else [])):
            check_module(gaussian, x, y, var)


@REDUCTIONS
@each("batch", [(), (6,)])
def test_losses_by_sample(batch, reduction):
    a, b, c = (normal(*batch, 5, seed=seed) for seed in range(3))
    labels, weight = np.random.default_rng(0).integers(0, 5, (*batch, 5)), abs(normal(5))
    check_module(layer("CosineEmbeddingLoss", -0.2, reduction=reduction), a, b, signs(*batch))
    check_module(
        layer("MultiLabelSoftMarginLoss", weight=weight, reduction=reduction), a, abs(b) % 1
    )
    for p, options in [(1, {}), (2, {"weight": weight})]:
        make = layer("MultiMarginLoss", p, 0.7, **options, reduction=reduction)
        check_module(make, a, np.asarray(labels[..., 0]))
    for scores in (a, a.round()):
        check_module(layer("MultiLabelMarginLoss", reduction=reduction), scores, labels - 1)
    for swap in (False, True):
        options = {"margin": 0.6, "swap": swap, "reduction": reduction}
        check_module(layer("TripletMarginLoss", p=1.5, **options), a, b, c)
        for distance in (None, lambda x, y: ((x - y) ** 2).sum(-1)):
            make = layer("TripletMarginWithDistanceLoss", distance_function=distance, **options)
            check_module(make, a, b, c)


def aligned(*options):
    """From logits, since PyTorch's gradient is right only after it has gone through a softmax."""

    def make(nn):
        class Aligned(nn.CTCLoss):
            def forward(self, logits, *rest):
                return super().forward(logits.log_softmax(-1), *rest)

        return Aligned(*options)

    return make


@REDUCTIONS
@each("dtype", ["float64", "float32"])
@each("blank", [0, 4])
def test_ctc(blank, dtype, reduction):
    x, make = normal(9, 4, 5) * 2, aligned(blank, reduction, True)
    padded = np.array([[1, 1, 2, 3], [3, 2, 0, 0], [0, 0, 0, 0], [2, 2, 2, 0]])
    frames, lengths = (9, 4, 6, 4), (4, 2, 0, 3)  # the last cannot be spelt
    joined = np.concatenate([row[:n] for row, n in zip(padded, lengths, strict=True)])
    check_module(make, x, padded, frames, lengths, dtype=dtype)
    check_module(make, x, joined, np.array(frames), np.array(lengths), dtype=dtype)
    check_module(make, x[:, 0], padded[0], np.array(8), np.array(4), dtype=dtype)
