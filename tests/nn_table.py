"""The rows of the op table for nn.functional. Importing this adds them."""

import functools
import math

import nn_references as plain
import numpy as np
from op_rows import ROWS, case, given, row
from op_table import (
    ELSEWHERE,
    PRODUCTS,
    REAL_FUNCTION,
    SOME,
    UNARY,
    log_softmax,
    on_each,
)
from scipy import spatial, special, stats
from support import INTEGER, REAL

import minitensor as mt

ACTIVATION = {**REAL_FUNCTION, "scale": 1}
for name in ("sigmoid", "tanh", "softmax", "log_softmax"):
    assert getattr(mt.nn.functional, name) is getattr(mt, name)


def gelu(x, approximate="none"):
    if approximate == "none":
        return x * special.ndtr(x)
    return 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))


def reduced(losses, reduction, count):
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / count}[reduction]


def cross_entropy(x, labels, weight=None, ignore_index=-100, reduction="mean", label_smoothing=0.0):
    log_p = np.moveaxis(log_softmax(x, min(1, x.ndim - 1)), min(1, x.ndim - 1), -1)
    classes = log_p.shape[-1]
    weight = np.ones(classes) if weight is None else weight
    if labels.shape == x.shape:
        shares, count = np.moveaxis(labels, min(1, x.ndim - 1), -1), math.prod(log_p.shape[:-1])
        counts = 1
    else:
        counts = labels != ignore_index
        shares = np.eye(classes)[np.where(counts, labels, 0)]
        count = (counts * (shares @ weight)).sum()
    shares = shares * (1 - label_smoothing) + label_smoothing / classes
    return reduced(-(shares * weight * log_p).sum(-1) * counts, reduction, count)


def labelled(shape, *weight, **keywords):
    axis = min(1, len(shape) - 1)
    labels = np.random.default_rng(1).integers(0, shape[axis], shape[:axis] + shape[axis + 1 :])
    return case(shape, *weight, call=lambda f, x, *w: f(x, given(x, labels), *w, **keywords))


row("nn.functional.relu", UNARY, ROWS["relu"].reference, dtypes=INTEGER + REAL)
row("nn.functional.leaky_relu", UNARY, lambda x: np.where(x > 0, x, 0.01 * x), **ACTIVATION)
row("nn.functional.silu", UNARY, lambda x: x * special.expit(x), **ACTIVATION)
row("nn.functional.gelu", UNARY + on_each(UNARY, lambda f, x: f(x, "tanh")), gelu, **ACTIVATION)
row(
    "nn.functional.linear",
    [
        case((3,), (2, 3), (2,)),
        case((2, 1, 3), (2, 3)),
        case((0, 3), (2, 3), (2,)),
        case((2, 0), (3, 0), (3,)),
        case((67, 401), (83, 401), (83,)),
        case((5, 9, 70), (33, 70), (33,)),
    ],
    lambda x, weight, *bias: functools.reduce(np.add, bias, x @ weight.T),
    **PRODUCTS,
)
row(
    "nn.functional.mse_loss",
    [case(shape, shape, reduction=r) for shape in SOME for r in ("mean", "sum", "none")],
    lambda x, y, reduction: reduced(np.square(x * 1.0 - y), reduction, x.size),
    **REAL_FUNCTION,
)
row(
    "nn.functional.cross_entropy",
    [
        *(labelled(shape) for shape in [(3,), (0, 3), (4, 3), (2, 3, 2), (301, 171)]),
        *(labelled((4, 3), ignore_index=1, reduction=r) for r in ("mean", "sum", "none")),
        labelled((4, 3), (3,), ignore_index=1, label_smoothing=0.25),
        case((2, 3, 2), (2, 3, 2), (3,), label_smoothing=0.25),
    ],
    cross_entropy,
    dtypes=REAL,
    domain=(0.1, 3.0),
    ulps=8,
)


def nll_loss(x, labels, weight=None, ignore_index=-100, reduction="mean"):
    shares = (labels != ignore_index) * (1.0 if weight is None else weight[labels])
    picked = np.take_along_axis(x, labels[:, None], 1)[:, 0]
    return reduced(-picked * shares, reduction, shares.sum())


row(
    "nn.functional.nll_loss",
    [labelled((4, 3), (3,), ignore_index=1), labelled((2, 3, 2), reduction="none")],
    nll_loss,
    dtypes=REAL,
    domain=(0.1, 3.0),
)
row(
    "nn.functional.binary_cross_entropy",
    [case(shape, shape, reduction="none") for shape in [(2, 3), (67,)]],
    lambda p, y, reduction: -y * np.log(p) - (1 - y) * np.log1p(-p),
    dtypes=REAL,
    domain=(0.05, 0.95),
)
for name, reference in {
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "hardsigmoid": lambda x: np.clip(x / 6 + 0.5, 0, 1),
    "hardswish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "hardtanh": lambda x: np.clip(x, -1, 1),
    "mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "softplus": lambda x: np.logaddexp(x, 0),
    "softsign": lambda x: x / (1 + abs(x)),
}.items():
    row(f"nn.functional.{name}", UNARY[:4], reference, domain=(-5.0, 5.0), **ACTIVATION)

# Functions that are made of other ops. Those have met large inputs, so these meet only small ones.

SUMS = {"dtypes": REAL, "ulps": 8, "scale": 10}  # of a few terms that may cancel
LOSS = {**SUMS, **REAL_FUNCTION}


def layer(name, cases, reference, **options):
    row(f"nn.functional.{name}", cases, reference, **options)


def passing(shapes, *arguments, **keywords):
    """A case whose operands are followed by options. Lists among those become arrays."""

    def call(f, x, *others):
        constants = [given(x, a) if isinstance(a, list) else a for a in arguments]
        return f(x, *others, *constants, **keywords)

    return case(*shapes, call=call)


FEW = UNARY[:3]
layer("hardshrink", FEW, lambda x: x * (abs(x) > 0.5), dtypes=REAL)
layer("softshrink", FEW, lambda x: np.sign(x) * np.maximum(abs(x) - 0.5, 0), dtypes=REAL)
layer("tanhshrink", FEW, lambda x: x - np.tanh(x), result="float", scale=1)
layer("rrelu", FEW, lambda x: np.maximum(x, x * 11 / 48), dtypes=REAL)
layer("softmin", [case((2, 3))], lambda x: special.softmax(-x, -1), **ACTIVATION)
layer(
    "threshold",
    [passing([(2, 3)], 1, 2)],
    lambda x, low, value: np.where(x > low, x, value),
    dtypes=INTEGER + REAL,
)

for axes, shape in {1: (2, 5), 2: (1, 3, 4), 3: (1, 3, 2, 4)}.items():
    layer(
        f"adaptive_max_pool{axes}d", [passing([shape], 2)], plain.adapted(axes, np.max), dtypes=REAL
    )
    layer(f"lp_pool{axes}d", [passing([shape], 2, 2, 1)], plain.norm_pooled(axes), **SUMS)
    places = np.reshape([3, 0], (1, *[1] * (axes - 1), 2)).tolist()
    layer(f"max_unpool{axes}d", [passing([np.shape(places)], places, 2)], plain.unpooled)
for axes, shape in {2: (1, 1, 4, 5), 3: (1, 1, 3, 3, 3)}.items():
    draws = np.full((1, 1, axes), 0.75)
    layer(
        f"fractional_max_pool{axes}d",
        [
            case(
                shape,
                call=lambda f, x, u=draws: f(
                    x, 2, min(x.shape[2:]) - 1, _random_samples=given(x, u)
                ),
            )
        ],
        plain.fractionally_pooled(axes),
        dtypes=REAL,
    )
VOLUMES = [passing([(1, 3, 2, 4)], 2, 1), passing([(2, 2, 5, 4, 3)], 3, 2)]
layer("max_pool3d", VOLUMES, plain.pooled(3, np.max), dtypes=REAL)
layer("avg_pool3d", VOLUMES, plain.pooled(3, np.mean), **SUMS)
layer("adaptive_avg_pool3d", [passing([(1, 3, 2, 4)], 2)], plain.adapted(3, np.mean), **SUMS)
FILTERED = [
    passing([(2, 3, 1, 2), (2, 2, 2, 1, 1), (2,)], 1, 0),
    passing([(2, 4, 3, 3), (2, 2, 3, 2, 2), (2,)], 2, 1),
]
layer("conv3d", FILTERED, plain.conv3d, **SUMS)
layer("conv_transpose3d", FILTERED, plain.conv_transpose3d, **SUMS)

layer("unfold", [passing([(2, 3, 4)], 2)], plain.unfold)
layer("fold", [passing([(4, 6)], (3, 4), 2)], plain.fold, ulps=8, scale=10)
layer("pixel_shuffle", [passing([(8, 1, 3)], 2)], plain.pixel_shuffle)
layer("pixel_unshuffle", [passing([(2, 2, 4)], 2)], plain.pixel_unshuffle)
layer("channel_shuffle", [passing([(2, 6, 1)], 2)], lambda x, _: x[:, [0, 3, 1, 4, 2, 5]])
layer(
    "grid_sample",
    [
        *(case((2, 2, 2, 2), (2, 1, 3, 2), padding_mode=mode) for mode in ("zeros", "reflection")),
        case((1, 1, 2, 3, 2), (1, 2, 1, 2, 3), padding_mode="border"),
    ],
    plain.grid_sample,
    domain=(-1.4, 1.4),
    **SUMS,
)
GRIDS = [passing([(2, 2, 3)], (2, 1, 2, 3)), passing([(1, 3, 4)], (1, 1, 2, 1, 3))]
layer("affine_grid", GRIDS, plain.affine_grid, **SUMS)

layer(
    "instance_norm",
    [case((2, 2, 4), (2,), (2,), call=lambda f, x, w, b: f(x, weight=w, bias=b))],
    plain.instance_norm,
    **SUMS,
)
layer(
    "local_response_norm",
    [passing([(2, 4, 2)], size, 0.5) for size in (2, 3)],
    plain.local_response_norm,
    **SUMS,
)
layer(
    "bilinear",
    [case((2, 2), (2, 3), (2, 2, 3), (2,))],
    lambda a, b, weight, bias: np.einsum("ni,kij,nj->nk", a, weight, b) + bias,
    **SUMS,
)
layer(
    "embedding_bag",
    [
        case(
            (4, 3),
            call=lambda f, x, m=mode: f(given(x, [3, 0, 0, 2]), x, given(x, [0, 1, 1]), mode=m),
        )
        for mode in ("sum", "mean", "max")
    ],
    plain.embedding_bag,
    **SUMS,
)
layer(
    "pairwise_distance",
    [case((2, 3), (3,))],
    lambda a, b: np.linalg.norm(a - b + 1e-6, axis=-1),
    result="size",
)
layer("pdist", [case((4, 3))], spatial.distance.pdist, **REAL_FUNCTION)

SIGNS = [1, -1, -1]
layer(
    "margin_ranking_loss",
    [passing([(3,), (3,)], SIGNS, 0.5)],
    lambda a, b, sign, margin: np.maximum(margin - sign * (a - b), 0).mean(),
    **LOSS,
)
layer(
    "hinge_embedding_loss",
    [passing([(3,)], SIGNS)],
    lambda x, sign: np.where(sign == 1, x, np.maximum(1 - x, 0)).mean(),
    **LOSS,
)
layer(
    "cosine_embedding_loss",
    [passing([(3, 4), (3, 4)], SIGNS)],
    plain.cosine_embedding_loss,
    domain=(1.0, 3.0),
    **LOSS,
)
layer(
    "soft_margin_loss", [case((2, 3), (2, 3))], lambda x, y: np.logaddexp(0, -x * y).mean(), **LOSS
)
layer(
    "multilabel_soft_margin_loss",
    [case((2, 3), (2, 3))],
    lambda x, y: (np.logaddexp(0, x) - x * y).mean(),
    **LOSS,
)
layer(
    "multi_margin_loss",
    [passing([(2, 3)], [2, 0])],
    lambda x, labels: plain.multilabel_margin_loss(x, labels[:, None]),
    **SUMS,
)
layer(
    "multilabel_margin_loss",
    [passing([(3, 4)], [[3, 0, -1, 1], [-1, 0, 0, 0], [2, 2, 1, -1]])],
    plain.multilabel_margin_loss,
    **SUMS,
)
for name in ("triplet_margin_loss", "triplet_margin_with_distance_loss"):
    layer(name, [case((3, 2), (3, 2), (3, 2))], plain.triplet_loss, **LOSS)
layer(
    "poisson_nll_loss",
    [case((2, 3), (2, 3))],
    lambda x, counts: (np.exp(x) - counts * x).mean(),
    **LOSS,
)
layer(
    "gaussian_nll_loss",
    [case((2, 3), (2, 3), (2, 3), full=True)],
    lambda x, y, var, full: -stats.norm.logpdf(y, x, np.sqrt(np.maximum(var, 1e-6))).mean(),
    domain=(1.0, 3.0),
    **LOSS,
)
layer(
    "ctc_loss",
    [passing([(4, 2, 3)], [[1, 1], [2, 0]], [4, 3], [2, 1], reduction=r) for r in ("mean", "none")],
    plain.ctc_loss,
    **SUMS,
)

# These are random, or are made of ops that have rows.
COMPOSED = """binary_cross_entropy_with_logits celu dropout dropout1d dropout2d glu huber_loss
    alpha_dropout cosine_similarity dropout3d feature_alpha_dropout gumbel_softmax
    interpolate kl_div l1_loss logsigmoid normalize one_hot pad prelu relu6 selu smooth_l1_loss"""
ELSEWHERE["test_layer_functions.py"] = " ".join(f"nn.functional.{x}" for x in COMPOSED.split())
PRIMITIVES = """adaptive_avg_pool1d adaptive_avg_pool2d avg_pool1d avg_pool2d batch_norm conv1d
    conv2d conv_transpose1d conv_transpose2d embedding group_norm layer_norm max_pool1d max_pool2d
    rms_norm scaled_dot_product_attention"""
ELSEWHERE["test_primitives.py"] = " ".join(f"nn.functional.{x}" for x in PRIMITIVES.split())
