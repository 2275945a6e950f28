"""Layers and losses from their definitions, in NumPy, one element or one window at a time."""

import itertools
import math

import numpy as np
from scipy import ndimage, special


def each_window(x, axes, reduce, edges):
    """`reduce` of each window. `edges(length)` lists the (start, stop) along a spatial axis."""
    spans = [[slice(*pair) for pair in edges(length)] for length in x.shape[-axes:]]
    values = [
        reduce(x[..., *box], axis=tuple(range(-axes, 0))) for box in itertools.product(*spans)
    ]
    return np.stack(values, -1).reshape(*x.shape[:-axes], *map(len, spans))


def pooled(axes, reduce):
    def pool(x, size, step):
        return each_window(
            x, axes, reduce, lambda n: [(i, i + size) for i in range(0, n - size + 1, step)]
        )

    return pool


def adapted(axes, reduce):
    def pool(x, m):
        return each_window(
            x, axes, reduce, lambda n: [(i * n // m, math.ceil((i + 1) * n / m)) for i in range(m)]
        )

    return pool


def norm_pooled(axes):
    return lambda x, p, size, step: pooled(axes, np.sum)(x**p, size, step) ** (1 / p)


def fractionally_pooled(axes):
    def pool(x, size, m, _random_samples):
        u = _random_samples.flat[0]

        def edges(n):
            step = (n - size) / (m - 1)
            starts = [int((i + u) * step) - int(u * step) for i in range(m - 1)] + [n - size]
            return [(i, i + size) for i in starts]

        return each_window(x, axes, np.max, edges)

    return pool


def unpooled(x, indices, size):
    out = np.zeros((len(x), *[n * size for n in x.shape[1:]]), x.dtype)
    for channel, values, places in zip(out, x, indices, strict=True):
        channel.flat[places.ravel()] = values.ravel()
    return out


def _reach(tap, count, stride):
    return tuple(slice(t, t + n * stride, stride) for t, n in zip(tap, count, strict=True))


def conv3d(x, weight, bias, stride, padding):
    x = np.pad(x, [(0, 0)] + [(padding, padding)] * 3)
    count = (np.array(x.shape[1:]) - weight.shape[2:]) // stride + 1
    return bias[:, None, None, None] + sum(
        np.tensordot(weight[..., *tap], x[:, *_reach(tap, count, stride)], 1)
        for tap in np.ndindex(weight.shape[2:])
    )


def conv_transpose3d(x, weight, bias, stride, padding):
    size = (np.array(x.shape[1:]) - 1) * stride + weight.shape[2:]
    out = bias[:, None, None, None] + np.zeros(size)
    for tap in np.ndindex(weight.shape[2:]):
        out[:, *_reach(tap, x.shape[1:], stride)] += np.tensordot(weight[..., *tap].T, x, 1)
    return out[:, *[slice(padding, n - padding) for n in size]]


def unfold(x, size):
    patches = np.lib.stride_tricks.sliding_window_view(x, (size, size), (1, 2))
    return patches.transpose(0, 3, 4, 1, 2).reshape(len(x) * size**2, -1)


def fold(x, shape, size):
    out, corners = np.zeros((len(x) // size**2, *shape), x.dtype), [n - size + 1 for n in shape]
    for (i, j), patch in zip(np.ndindex(*corners), x.T, strict=True):
        out[:, i : i + size, j : j + size] += patch.reshape(-1, size, size)
    return out


def pixel_shuffle(x, r):
    out = np.zeros((len(x) // r**2, x.shape[1] * r, x.shape[2] * r), x.dtype)
    for i, j in np.ndindex(r, r):
        out[:, i::r, j::r] = x[i * r + j :: r**2]
    return out


def pixel_unshuffle(x, r):
    return np.stack([plane[i::r, j::r] for plane in x for i, j in np.ndindex(r, r)])


def grid_sample(x, grid, padding_mode):
    mode = {"zeros": "grid-constant", "border": "nearest", "reflection": "reflect"}[padding_mode]
    places = np.moveaxis(((grid[..., ::-1] + 1) * x.shape[2:] - 1) / 2, -1, 1)
    return np.array(
        [
            [ndimage.map_coordinates(plane, at, order=1, mode=mode) for plane in image]
            for image, at in zip(x, places, strict=True)
        ]
    )


def affine_grid(theta, size):
    centres = np.meshgrid(*[(2 * np.arange(n) + 1) / n - 1 for n in size[2:]], indexing="ij")
    return np.einsum("nij,j...->n...i", theta, [*centres[::-1], np.ones(size[2:])])


def instance_norm(x, weight, bias):
    scale = weight[:, None] / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    return (x - x.mean(-1, keepdims=True)) * scale + bias[:, None]


def local_response_norm(x, size, alpha):
    means = ndimage.uniform_filter1d(x * x, size, 1, mode="constant")
    return x / (1 + alpha * means) ** 0.75


def embedding_bag(ids, table, offsets, mode):
    bags = [table[bag] if bag.size else 0 * table[:1] for bag in np.split(ids, offsets[1:])]
    return np.array([getattr(np, mode)(rows, 0) for rows in bags])


def cosine_embedding_loss(a, b, sign):
    cosine = np.vecdot(a, b) / np.sqrt((np.vecdot(a, a) + 1e-12) * (np.vecdot(b, b) + 1e-12))
    return np.where(sign == 1, 1 - cosine, np.maximum(cosine, 0)).mean()


def multilabel_margin_loss(x, target):
    total = 0
    for scores, row in zip(x, target, strict=True):
        labels = list(itertools.takewhile(lambda label: label >= 0, row))
        total += np.maximum(1 - scores[labels, None] + np.delete(scores, labels), 0).sum()
    return total / x.size


def triplet_loss(anchor, positive, negative):
    near, far = (np.linalg.norm(anchor - x + 1e-6, axis=-1) for x in (positive, negative))
    return np.maximum(1 + near - far, 0).mean()


def ctc_loss(log_probs, targets, frames, lengths, reduction):
    """By trying every path."""
    losses = []
    for n, (count, length) in enumerate(zip(frames, lengths, strict=True)):
        ways = [
            log_probs[range(count), n, path].sum()
            for path in np.ndindex((log_probs.shape[2],) * count)
            if [k for k, _ in itertools.groupby(path) if k] == targets[n, :length].tolist()
        ]
        losses.append(-special.logsumexp(ways))
    return np.array(losses) if reduction == "none" else np.mean(np.divide(losses, lengths))
