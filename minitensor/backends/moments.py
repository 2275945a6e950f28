"""The moments of some values, which the norms of both devices gather in parts and then merge."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from minitensor.scalar_math import Scalar

# The count, the mean, and the sum of squared deviations from it, in float64.
Moments: TypeAlias = tuple[Scalar, Scalar, Scalar]

NO_MOMENTS: Moments = (np.float64(0),) * 3


def merge_moments(a: Moments, b: Moments) -> Moments:
    """Chan's rule."""
    if not a[0] or not b[0]:
        return a if a[0] else b
    count, gap = a[0] + b[0], b[1] - a[1]
    share = b[0] / count
    return count, a[1] + gap * share, a[2] + b[2] + gap * gap * a[0] * share
