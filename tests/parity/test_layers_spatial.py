"""Volumes, the relatives of pooling, patches, padding and sampling against PyTorch's."""

import numpy as np
import pytest
from twins import check_function, check_module, layer, normal

each = pytest.mark.parametrize
BATCHES = each("batch", [(2,), (), (0,)])
SIZES = {1: (11,), 2: (7, 9), 3: (6, 5, 7)}


@BATCHES
@each(
    "options",
    [
        {"kernel_size": 1},
        {"kernel_size": 3, "padding": 1, "bias": False},
        {"kernel_size": (2, 1, 3), "stride": (3, 1, 2), "padding": (4, 0, 1)},
        {"kernel_size": 2, "stride": 2, "dilation": (3, 1, 2), "groups": 2},
        {"kernel_size": (4, 3, 2), "padding": "same", "dilation": (1, 2, 1)},
        {"kernel_size": 3, "padding": (2, 1, 0), "padding_mode": "reflect"},
        {"kernel_size": (6, 1, 1), "padding": "valid", "groups": 2},
    ],
)
def test_convolution_of_volumes(options, batch):
    check_module(layer("Conv3d", 4, 6, **options), normal(*batch, 4, *SIZES[3]))


@BATCHES
@each(
    "options",
    [
        {"kernel_size": 2, "stride": 2},
        {"kernel_size": 3, "stride": 2, "padding": 1, "output_padding": 1, "bias": False},
        {"kernel_size": (2, 3, 1), "stride": (4, 1, 2), "groups": 2, "output_padding": (3, 0, 1)},
        {"kernel_size": 3, "dilation": 2, "padding": (3, 0, 1), "output_padding": 1},
    ],
)
def test_transposed_convolution_of_volumes(options, batch):
    check_module(layer("ConvTranspose3d", 4, 6, **options), normal(*batch, 4, 3, 4, 2))


def test_a_transposed_convolution_reaches_a_size():
    check_module(layer("ConvTranspose3d", 2, 1, 3, 2), normal(2, 2, 3, 2), output_size=[6, 7, 6])


@BATCHES
@each(
    "window",
    [
        {"kernel_size": 2},
        {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True},
        {"kernel_size": (4, 1, 2), "stride": (3, 2, 1), "padding": (2, 0, 1), "ceil_mode": True},
    ],
)
def test_pooling_of_volumes(window, batch):
    x = normal(*batch, 3, *SIZES[3])
    for values in (x, x.round()):  # the first of equal values wins
        check_module(layer("MaxPool3d", **window, return_indices=True), values)
    check_module(layer("MaxPool3d", **window, dilation=(1, 2, 2)), x)
    for options in ({}, {"count_include_pad": False}, {"divisor_override": 5}):
        check_module(layer("AvgPool3d", **window, **options), x)


@BATCHES
@each(
    ("axes", "size"),
    [(1, 1), (1, 4), (1, 13), (2, 3), (2, (None, 3)), (2, (4, 11)), (3, 1), (3, (4, None, 3))],
)
def test_adaptive_pooling(axes, size, batch):
    x = normal(*batch, 3, *SIZES[axes])
    for values in (x, x.round()):
        check_module(layer(f"AdaptiveMaxPool{axes}d", size, return_indices=True), values)
    check_module(layer(f"AdaptiveAvgPool{axes}d", size), x)


@each("axes", [2, 3])
@each("options", [{"output_size": 3}, {"output_size": 1}, {"output_ratio": 0.7}])
def test_fractional_pooling(axes, options):
    draws = np.random.default_rng(0).random((2, 3, axes))
    make = layer(
        f"FractionalMaxPool{axes}d", 2, **options, return_indices=True, _random_samples=draws
    )
    check_module(make, normal(2, 3, *SIZES[axes]))


@each("axes", [1, 2, 3])
@each("p", [1, 2, 3.5, np.inf])
def test_power_pooling(axes, p):
    x = abs(normal(2, 3, *SIZES[axes]))
    check_module(layer(f"LPPool{axes}d", p, 2), x)
    check_module(layer(f"LPPool{axes}d", p, 3, 2, ceil_mode=True), x[0])


@each("axes", [1, 2, 3])
@each("batch", [(2,), ()])
@each("window", [(2, 2, 0), (3, 3, 1)])
def test_unpooling(axes, batch, window):
    def make(nn):
        class There(nn.Module):
            def forward(self, x):
                pool = getattr(nn, f"MaxPool{axes}d")(*window, return_indices=True)
                return getattr(nn, f"MaxUnpool{axes}d")(*window)(*pool(x), x.shape[-axes:])

        return There()

    check_module(make, normal(*batch, 3, *SIZES[axes]))
    check_function("max_unpool1d", normal(2, 3), np.array([[1, 2, 5], [0, 3, 4]]), 2)


@each("axes", [1, 2, 3])
@each("affine", [False, True])
@each("track_running_stats", [False, True])
def test_instance_norm(axes, affine, track_running_stats):
    make = layer(f"InstanceNorm{axes}d", 3, 1e-3, 0.3, affine, track_running_stats)
    for batch in [(4,), ()]:
        check_module(make, normal(*batch, 3, *SIZES[axes]), modes=(True, True, False))


def test_other_norms():
    check_module(layer("BatchNorm3d", 3), normal(2, 3, *SIZES[3]), modes=(True, False))
    for size, axes in [(1, 1), (2, 2), (5, 3), (9, 1)]:
        check_module(layer("LocalResponseNorm", size, 0.5, 0.6, 2), normal(2, 6, *SIZES[axes]))


@each("kind", ["Zero", "Constant", "Reflection", "Replication", "Circular"])
@each("axes", [1, 2, 3])
def test_padding_modules(kind, axes):
    value = (2.5,) if kind == "Constant" else ()
    for amounts in (2, (1, 3, 0, 2, -1, 1)[: 2 * axes]):
        check_module(layer(f"{kind}Pad{axes}d", amounts, *value), normal(2, 3, *SIZES[axes]))


@BATCHES
@each(
    ("window", "count"),
    [((2,), 48), (((3, 1), 1, 1, 2), 24), ((2, (3, 2), (0, 2), (1, 3)), 16), ((7, 1, 0, 7), 1)],
)
def test_patches(window, count, batch):
    check_module(layer("Unfold", *window), normal(*batch, 3, 7, 9))
    size = np.broadcast_to(window[0], 2).prod()
    check_module(layer("Fold", (7, 9), *window), normal(*batch, 2 * size, count))


@each("batch", [(2,), (), (2, 3)])
def test_shuffles(batch):
    check_module(layer("PixelShuffle", 3), normal(*batch, 18, 2, 4))
    check_module(layer("PixelUnshuffle", 2), normal(*batch, 3, 6, 4))
    check_module(layer("ChannelShuffle", 3), normal(2, 6, 2, *batch))


@each("align_corners", [False, True])
@each("padding_mode", ["zeros", "border", "reflection"])
@each("mode", ["bilinear", "nearest", "bicubic"])
def test_grid_sample(mode, padding_mode, align_corners):
    options = mode, padding_mode, align_corners
    check_function("grid_sample", normal(2, 3, 5, 4), normal(2, 7, 6, 2) * 2, *options)
    check_function("grid_sample", normal(1, 2, 1, 3), normal(1, 2, 5, 2), *options)
    corners = np.array([[[[-1.0, -1.0], [1.0, 1.0], [0.0, 0.0], [1e6, -1.0]]]])
    check_function("grid_sample", normal(1, 2, 5, 3), corners, *options)
    if mode != "bicubic":
        check_function("grid_sample", normal(2, 3, 4, 5, 3), normal(2, 2, 3, 4, 3), *options)


@each("align_corners", [False, True])
@each("size", [(2, 3, 4, 5), (1, 1, 1, 3), (2, 1, 3, 2, 4)])
def test_affine_grid(size, align_corners):
    theta = normal(size[0], len(size) - 2, len(size) - 1)
    check_function("affine_grid", theta, list(size), align_corners)
