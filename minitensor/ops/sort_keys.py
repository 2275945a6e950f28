"""A stable argsort from NumPy's unstable sort of integers, which is vectorised and far faster.

Each value becomes an integer key in the high bits of a word, with its position in the low ones.
"""

from __future__ import annotations

import numpy as np

from minitensor.core.spec import Array

WORTH_PACKING: int = 1024  # elements


def stable_order(x: Array, descending: bool) -> Array:
    """The indices that sort the last axis. NaN is the largest value, and the zeros are equal."""
    if x.size >= WORTH_PACKING and x.itemsize > 2 and x.dtype.kind != "c":
        return _order_of_keys(~_keys(x) if descending else _keys(x))
    if not descending:  # for narrow integers, this is a radix sort
        return np.argsort(x, stable=True)
    return np.asarray(x.shape[-1] - 1 - np.argsort(x[..., ::-1], stable=True)[..., ::-1])


def _keys(x: Array) -> Array:
    """Integers in the order of the values."""
    if x.dtype.kind != "f":
        return x
    keys = np.add(x, 0, order="C").view(f"i{x.itemsize}")  # the sum has no -0
    largest = np.iinfo(keys.dtype).max
    keys ^= (keys >> (8 * x.itemsize - 1)) & largest  # of negative floats, more bits mean less
    keys[np.isnan(x)] = largest
    return np.asarray(keys)


def _order_of_keys(keys: Array) -> Array:
    lowest, length = keys.min(), keys.shape[-1]
    place_bits = (length - 1).bit_length()
    bits = (int(keys.max()) - int(lowest)).bit_length() + place_bits
    word = np.uint32 if bits <= 32 else np.uint64
    words: Array = keys.astype(word, order="C")
    words -= lowest.astype(word)
    if bits > 64:
        words >>= bits - 64
    words <<= place_bits
    words |= np.arange(length, dtype=word)
    words.sort()
    words &= (1 << place_bits) - 1
    order = words.view(np.int64) if word is np.uint64 else words.astype(np.int64)
    if bits > 64:  # keys that differ only in the bits that were dropped may be out of order
        keys = np.take_along_axis(keys, order, -1)
        if (keys[..., 1:] < keys[..., :-1]).any():  # a merge sort is quick on what is nearly sorted
            return np.take_along_axis(order, np.argsort(keys, stable=True), -1)
    return order
