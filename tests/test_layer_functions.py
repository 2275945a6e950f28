"""The functions of layers that are made of other ops: values, gradients and refusals."""

import numpy as np
import pytest
from scipy import ndimage, special, stats
from support import kept_by

import minitensor as mt
from minitensor import nn
from minitensor.nn import functional as F

X, Y = np.random.default_rng(0).normal(size=(2, 2, 4, 3)) * 2
P = special.expit(Y)


def zoomed(x, factor, **options):
    return ndimage.zoom(x, (1, 1, factor), order=1, mode="nearest", **options)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: F.celu(x, 0.5), np.where(X > 0, X, 0.5 * np.expm1(X / 0.5))),
        (F.selu, 1.05070098735548 * np.where(X > 0, X, 1.673263242354377 * np.expm1(X))),
        (lambda x: F.relu6(3 * x), np.clip(3 * X, 0, 6)),
        (F.logsigmoid, special.log_expit(X)),
        (lambda x: F.glu(x, 1), X[:, :2] * special.expit(X[:, 2:])),
        (lambda x: F.prelu(x, x[0, :, 0]), np.where(X > 0, X, X * X[0, :, :1])),
        (
            lambda x: F.cosine_similarity(x, x[:1]),
            (X * X[0]).sum(1) / np.linalg.norm(X, axis=1) / np.linalg.norm(X[:1], axis=1),
        ),
        (F.normalize, X / np.linalg.norm(X, axis=1, keepdims=True)),
        (lambda x: F.l1_loss(x, Y), abs(X - Y).mean()),
        (lambda x: F.huber_loss(x, Y, "sum", 1.5), special.huber(1.5, X - Y).sum()),
        (lambda x: F.smooth_l1_loss(x, Y, beta=2), special.huber(2, X - Y).mean() / 2),
        (
            lambda x: F.kl_div(x, P, reduction="batchmean"),
            special.rel_entr(P, np.exp(X)).sum() / 2,
        ),
        (
            lambda x: F.binary_cross_entropy_with_logits(x, P, pos_weight=P[0, 0]),
            -(P[0, 0] * P * special.log_expit(X) + (1 - P) * special.log_expit(-X)).mean(),
        ),
        (
            lambda x: F.pad(x, (1, 0, -1, 2), value=7),
            np.pad(X[:, 1:], [(0, 0), (0, 2), (1, 0)], constant_values=7),
        ),
        *(
            (
                lambda x, ours=ours: F.pad(x, (2, 1, 0, 3), ours),
                np.pad(X, [(0, 0), (0, 3), (2, 1)], its),
            )
            for ours, its in [("reflect", "reflect"), ("replicate", "edge"), ("circular", "wrap")]
        ),
        (lambda x: F.interpolate(x, scale_factor=2), X.repeat(2, -1)),
        (lambda x: F.interpolate(x, 4), X[..., [0, 0, 1, 2]]),
        (lambda x: F.interpolate(x, 9, mode="linear"), zoomed(X, 3, grid_mode=True)),
        (lambda x: F.interpolate(x, 6, mode="linear", align_corners=True), zoomed(X, 2)),
    ],
)
def test_values_and_gradients(function, expected):
    x = mt.tensor(X, requires_grad=True)
    np.testing.assert_allclose(function(x).numpy(), expected, 1e-12, 1e-12, strict=True)
    assert mt.autograd.gradcheck(function, x)
    assert mt.autograd.gradgradcheck(function, x)


def test_one_hot():
    labels = np.array([[2, 0], [1, 1]], np.uint8)
    np.testing.assert_array_equal(F.one_hot(labels), np.eye(3, dtype=int)[labels], strict=True)


def test_a_target_of_zero_adds_nothing_to_a_divergence():
    x = mt.tensor([-np.inf, 0.0], requires_grad=True)
    loss = F.kl_div(x, mt.tensor([0.0, 1.0]), reduction="sum")
    assert (loss.item(), mt.autograd.grad(loss, x)[0].tolist()) == (0, [0, -1])


@pytest.mark.usefixtures("kernels")
def test_dropout_keeps_the_mean_and_its_gradient_follows_the_mask():
    x = mt.ones(1000, requires_grad=True)
    y = F.dropout(x, 0.75)
    assert set(y.tolist()) == {0, 4}
    assert stats.binomtest(y.tolist().count(0), 1000, 0.75).pvalue > 1e-3
    assert mt.autograd.grad(y.sum(), x)[0].tolist() == y.tolist() != F.dropout(x, 0.75).tolist()
    mt.manual_seed(0)
    assert (y == 0).tolist() == (mt.rand(1000, dtype="float64") < 0.75).tolist()
    assert F.dropout(x, training=False) is x is nn.Dropout().eval()(x)
    assert not mt.any(F.dropout(x, 1.0))


def test_dropout_to_second_order_and_in_place():
    def dropped(x):
        mt.manual_seed(1)
        return F.dropout(x * x, 0.3, inplace=True) ** 2

    assert mt.autograd.gradgradcheck(dropped, mt.tensor(X, requires_grad=True))


def test_dropout_of_channels():
    volumes = F.dropout3d(mt.ones(4, 9, 2, 1, 3)).flatten(2)
    for y in (F.dropout1d(mt.ones(4, 9, 6)), F.dropout2d(mt.ones(4, 9, 2, 3)).flatten(2), volumes):
        assert {tuple(row) for row in y.flatten(0, 1).tolist()} == {(0,) * 6, (2,) * 6}


def test_alpha_dropout_keeps_the_mean_and_the_variance():
    x = mt.randn(1000, 1, 1)
    for y in (F.alpha_dropout(x, 0.3, True), F.feature_alpha_dropout(x, 0.3, True)):
        assert (y.mean().item(), y.var().item()) == pytest.approx((0, 1), abs=0.12)
        assert stats.binomtest(int(mt.unique_counts(y).counts.max()), 1000, 0.3).pvalue > 1e-3
    assert F.alpha_dropout(x) is x


def test_random_slopes_are_even_and_the_gradient_follows_them():
    x = mt.tensor([-1.0] * 999 + [2.0], requires_grad=True)
    y = F.rrelu(x, 0.25, 0.75, training=True)
    assert stats.kstest(-y[:-1].numpy(), stats.uniform(0.25, 0.5).cdf).pvalue > 1e-3
    assert mt.autograd.grad(y.sum(), x)[0].tolist() == (y / x).tolist()


def test_gumbel_softmax_draws_by_the_softmax_and_has_the_smooth_gradient():
    p, found = np.array([0.5, 0.3, 0.2]), []
    x = mt.tensor(np.log(p)[:, None].repeat(300, 1), requires_grad=True)
    for hard in (False, True):
        mt.manual_seed(0)
        y = F.gumbel_softmax(x, 0.5, hard, axis=0)
        found.append(mt.autograd.grad(y[0].sum(), x)[0])
    assert (set(y.flatten().tolist()), mt.allclose(*found)) == ({0, 1}, True)
    assert stats.chisquare(y.sum(1).numpy(), 300 * p).pvalue > 1e-3


def test_fractional_pooling_draws_its_windows_for_each_channel():
    x = mt.arange(10.0).broadcast_to((30, 2, 10))
    rows = {tuple(row) for row in F.fractional_max_pool2d(x, 2, (1, 4))[:, 0].tolist()}
    assert rows == {(1, 3, 6, 9), (1, 4, 6, 9), (1, 4, 7, 9)}


def test_a_vector_whose_norm_overflows_still_has_a_direction():
    x = mt.tensor([[-3e38, 3e38, 3e38, 3e38], [1e-5, 0, 0, 0]])
    assert F.normalize(x).tolist() == [[-0.5, 0.5, 0.5, 0.5], [1, 0, 0, 0]]
    assert F.cosine_similarity(x, x[1:]).tolist() == [-0.5, 1]


def test_what_lies_outside_an_image_does_not_depend_on_its_edge():
    image, places = mt.full((1, 1, 2, 2), np.inf), mt.tensor([[[[5.0, 0.0], [-1e30, 1e30]]]])
    for mode in ("bilinear", "nearest", "bicubic"):
        assert F.grid_sample(image, places, mode).tolist() == [[[[0, 0]]]]


def test_ctc_passes_over_padding_impossible_classes_and_impossible_targets():
    values = np.log(np.full((3, 2, 3), 0.5))
    values[..., 2], values[2] = -np.inf, np.nan
    x, targets = mt.tensor(values, requires_grad=True), mt.tensor([[1, -7], [1, 1]])
    losses = F.ctc_loss(x, targets, [2, 2], [1, 2], reduction="none")
    np.testing.assert_allclose(losses.tolist(), [-np.log(0.75), np.inf])
    shares = np.zeros((3, 2, 3))
    shares[:2, 0, :2] = 1 / 3, 2 / 3
    np.testing.assert_allclose(mt.autograd.grad(losses.sum(), x)[0].numpy(), -shares)


def test_a_window_of_zeros_passes_no_gradient_through_its_norm():
    x = mt.tensor([[0.0, 0.0, 3.0, 4.0]], requires_grad=True)
    assert mt.allclose(mt.autograd.grad(F.lp_pool1d(x, 2, 2).sum(), x)[0], x / 5)


PAIRED = ["MSE", "L1", "SmoothL1", "Huber", "BCE", "BCEWithLogits", "KLDiv", "CrossEntropy", "NLL"]
PAIRED += ["SoftMargin", "HingeEmbedding", "PoissonNLL", "MultiLabelSoftMargin"]


@pytest.mark.parametrize("name", PAIRED)
@pytest.mark.parametrize("shapes", [((4, 1), (4,)), ((4,), (4, 1))])
def test_a_column_against_a_vector_is_refused(name, shapes):
    with pytest.raises(mt.ShapeError, match=r"\(4, 1\)"):
        getattr(nn, f"{name}Loss")()(*map(mt.rand, shapes))


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize("label", [3, -1, 2**40])
@pytest.mark.parametrize(
    "call",
    [
        lambda labels: F.cross_entropy(mt.ones(2, 3), labels, mt.ones(3)),
        lambda labels: F.nll_loss(mt.ones(2, 3), labels, mt.ones(3)),
        lambda labels: F.one_hot(labels, 3),
    ],
)
def test_a_label_out_of_range_is_named(call, label):
    with pytest.raises(IndexError, match=f"label {label} is out of range for 3 classes"):
        call(mt.tensor([0, label]))


IMAGE, VOLUME, MATRIX = mt.ones(1, 1, 3, 3), mt.ones(1, 1, 3, 3, 3), mt.ones(2, 3)
IDS, FRAMES = mt.tensor([1, 1]), mt.ones(4, 2, 3)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: F.binary_cross_entropy(IMAGE * 2, IMAGE), ValueError, "2.0.*with_logits"),
        (lambda: F.binary_cross_entropy(IMAGE, -IMAGE), ValueError, "target -1.0"),
        (lambda: F.binary_cross_entropy(IMAGE, IMAGE, mt.ones(2)), mt.ShapeError, "weight"),
        (lambda: F.huber_loss(IMAGE, IMAGE, delta=0), ValueError, "delta"),
        (lambda: F.kl_div(IMAGE, IMAGE, reduction="batch"), ValueError, "batchmean"),
        (lambda: F.cross_entropy(IMAGE, IMAGE, ignore_index=0), ValueError, "weight of 0"),
        (lambda: F.one_hot(IMAGE), mt.DTypeError, "int64"),
        (lambda: F.one_hot(mt.arange(0)), ValueError, "num_classes"),
        (lambda: F.dropout(IMAGE, 1.5), ValueError, "1.5"),
        (lambda: F.dropout(mt.arange(3)), mt.DTypeError, "int64"),
        (lambda: F.dropout2d(IMAGE[0]), mt.ShapeError, "dropout1d"),
        (lambda: F.glu(IMAGE), mt.ShapeError, "halved"),
        (lambda: F.prelu(IMAGE, mt.ones(3)), mt.ShapeError, "channel"),
        (lambda: F.hardtanh(IMAGE, 1, 0), ValueError, "min_val"),
        (lambda: F.pad(IMAGE, (1, 1, 1)), mt.ShapeError, "pairs"),
        (lambda: F.pad(IMAGE, (3, 0), "reflect"), mt.ShapeError, "at most 2"),
        (lambda: F.pad(IMAGE, (0, 4), "circular"), mt.ShapeError, "at most 3"),
        (lambda: F.pad(IMAGE, (-2, -2)), mt.ShapeError, "cut 4"),
        (lambda: F.pad(IMAGE, (1, 1), "edge"), ValueError, "replicate"),
        (lambda: F.pad(mt.arange(2), (1, 1), value=0.5), mt.DTypeError, "int64"),
        (lambda: F.conv3d(VOLUME, IMAGE), mt.ShapeError, "conv3d.*5 axes"),
        (lambda: F.conv3d(VOLUME, VOLUME, dilation=(2, 1, 1)), mt.ShapeError, r"\(5, 3, 3\)"),
        (lambda: F.conv3d(VOLUME, VOLUME, stride=(1, 1)), ValueError, "three"),
        (lambda: F.max_pool3d(VOLUME, (4, 1, 1)), mt.ShapeError, "^max_pool3d.*too short"),
        (lambda: F.avg_pool3d(MATRIX, 1), mt.ShapeError, "depth"),
        (lambda: F.adaptive_max_pool2d(IMAGE, 0), mt.ShapeError, "empty"),
        (lambda: F.fractional_max_pool2d(IMAGE, 2), ValueError, "either"),
        (lambda: F.fractional_max_pool2d(IMAGE, 2, 3), mt.ShapeError, "do not fit"),
        (lambda: F.lp_pool2d(IMAGE, 0, 2), ValueError, "norm_type"),
        (lambda: F.max_unpool1d(MATRIX, MATRIX.to(mt.int64) * 6, 2), ValueError, "output_size.*6"),
        (
            lambda: F.max_unpool1d(MATRIX, MATRIX.to(mt.int64), 2, output_size=[8]),
            mt.ShapeError,
            "8",
        ),
        (lambda: F.instance_norm(IMAGE[..., :1, :1]), mt.ShapeError, "one value"),
        (lambda: F.instance_norm(IMAGE, use_input_stats=False), ValueError, "^instance_norm"),
        (lambda: F.unfold(IMAGE, 4), mt.ShapeError, "smaller than a patch"),
        (lambda: F.fold(MATRIX, 3, 2), mt.ShapeError, r"C \* 4, 4"),
        (lambda: F.pixel_shuffle(IMAGE, 2), mt.ShapeError, "multiple"),
        (lambda: F.pixel_unshuffle(IMAGE, 0), ValueError, "positive"),
        (lambda: F.grid_sample(IMAGE, IMAGE), mt.ShapeError, "columns, 2"),
        (lambda: F.grid_sample(IMAGE, IMAGE, padding_mode="reflect"), ValueError, "reflection"),
        (lambda: F.affine_grid(MATRIX, IMAGE.shape), mt.ShapeError, "N, 2, 3"),
        (lambda: F.bilinear(MATRIX, MATRIX, FRAMES), mt.ShapeError, "in1"),
        (lambda: F.embedding_bag(IDS, MATRIX), mt.ShapeError, "offsets"),
        (lambda: F.embedding_bag(IDS, MATRIX, IDS), ValueError, "begin at 0.*got 1"),
        (lambda: F.embedding_bag(IDS, MATRIX, mt.tensor([0, 3])), ValueError, "at most 2, got 3"),
        (lambda: F.embedding_bag(IDS[None] * 2, MATRIX), IndexError, "^embedding_bag: id 2"),
        (lambda: F.hinge_embedding_loss(IDS, IDS - 1), ValueError, "1 or -1.*got 0"),
        (lambda: F.cosine_embedding_loss(MATRIX, MATRIX, IDS[:, None]), mt.ShapeError, "N,"),
        (lambda: F.multi_margin_loss(MATRIX, IDS * 3), IndexError, "label 3"),
        (lambda: F.multilabel_margin_loss(MATRIX, IDS), mt.ShapeError, "target"),
        (lambda: F.triplet_margin_loss(MATRIX, MATRIX, MATRIX[0]), mt.ShapeError, "axes"),
        (lambda: F.gaussian_nll_loss(MATRIX, MATRIX, -MATRIX), ValueError, "negative, got -1"),
        (lambda: F.gaussian_nll_loss(MATRIX, MATRIX, MATRIX[0]), mt.ShapeError, "var"),
        (lambda: F.ctc_loss(FRAMES, IDS, [4] * 4, [1, 1]), mt.ShapeError, "axis 1"),
        (lambda: F.ctc_loss(FRAMES, IDS, [4, 5], [1, 1]), ValueError, "0 to 4, got 5"),
        (lambda: F.ctc_loss(FRAMES, IDS, [4, 4], [1, 2]), ValueError, "add up to 2"),
        (lambda: F.ctc_loss(FRAMES, IDS, [4, 4], [1, 1], blank=1), ValueError, "the blank"),
        (lambda: F.ctc_loss(FRAMES, IDS * 3, [4, 4], [1, 1]), IndexError, "label 3"),
        (lambda: F.interpolate(IMAGE), ValueError, "either"),
        (lambda: F.interpolate(IMAGE, 4, mode="linear"), mt.ShapeError, "linear"),
        (lambda: F.interpolate(IMAGE, (4, 4, 4)), mt.ShapeError, "each"),
        (lambda: F.interpolate(IMAGE, scale_factor=0.1), mt.ShapeError, "empty"),
        (lambda: F.interpolate(IMAGE, 4, align_corners=True), ValueError, "align_corners"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize(("logits", "target"), [((4, 3), (4, 1)), ((4, 1), (4,)), ((4, 3), (2, 3))])
@pytest.mark.parametrize("error", [mt.ShapeError, mt.DTypeError])
def test_a_float_target_that_fits_neither_way_is_both_kinds_of_error(logits, target, error):
    with pytest.raises(error, match="cross_entropy"):
        F.cross_entropy(mt.zeros(logits), mt.zeros(target))


@pytest.mark.usefixtures("kernels")
def test_no_share_of_an_infinite_loss_is_nothing():
    x = mt.tensor([-np.inf, np.inf, -np.inf, np.inf, np.nan], requires_grad=True)
    target = mt.tensor([0.0, 1.0, 1.0, 0.0, 0.0])
    losses = F.binary_cross_entropy_with_logits(x, target, reduction="none")
    np.testing.assert_array_equal(losses.tolist(), [0, 0, np.inf, np.inf, np.nan])
    assert mt.autograd.grad(losses, x, mt.ones(5))[0].tolist()[:4] == [0, 0, -1, 1]
    assert F.binary_cross_entropy_with_logits(x[:4], target[:4], mt.zeros(4)).item() == 0
    logits, labels, weight = mt.tensor([[-np.inf, 0.0]] * 2), mt.tensor([0, 1]), target[:2]
    assert F.cross_entropy(logits, labels, weight) == F.nll_loss(logits, labels, weight) == 0
    assert F.cross_entropy(logits, labels, label_smoothing=1.0).item() == np.inf


def test_a_masked_logit_adds_nothing_to_the_gradient_of_pos_weight():
    x, target = mt.tensor([-np.inf, 1.0]), mt.tensor([0.0, 1.0])
    weight = mt.tensor([2.0], requires_grad=True)
    F.binary_cross_entropy_with_logits(x, target, pos_weight=weight, reduction="sum").backward()
    assert weight.grad.item() == pytest.approx(np.log1p(np.exp(-1)))


def test_two_derivatives_of_the_logistic_loss_in_all_its_operands():
    def loss(x, target, weight):
        return F.binary_cross_entropy_with_logits(x, target, pos_weight=weight, reduction="none")

    given = [mt.tensor(x, requires_grad=True) for x in (X * (X > -2), P, P[0, 0])]  # with zeros
    assert mt.autograd.gradcheck(loss, given)
    assert mt.autograd.gradgradcheck(loss, given)


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize("filler", [-np.inf, np.nan])
def test_an_ignored_row_may_hold_anything(smoothing, filler):
    def derivatives(rows, labels):
        x = mt.tensor(rows, requires_grad=True)
        loss = F.cross_entropy(x, mt.tensor(labels), label_smoothing=smoothing)
        (first,) = mt.autograd.grad(loss, x, create_graph=True)
        return loss.item(), first.tolist(), mt.autograd.grad(first[0, 0], x)[0].tolist()

    loss, first, second = derivatives([[1.0, 2.0]], [0])
    found = derivatives([[1.0, 2.0], [filler] * 2], [0, -100])
    assert found == (loss, [*first, [0, 0]], [*second, [0, 0]])


@pytest.mark.parametrize(
    "call",
    [
        lambda x: F.interpolate(x, scale_factor=1.5, mode="linear"),
        lambda x: F.layer_norm(x, x.shape[-1:]),
    ],
)
def test_nothing_as_long_as_the_input_is_kept(call):
    kept = kept_by(lambda length: call(mt.ones(1, 1, length)), 10_000)
    assert kept < 40_000  # the input's size; plans take some of that
