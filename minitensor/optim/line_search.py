"""A line search for the strong Wolfe conditions.

It follows algorithms 3.5 and 3.6 of Nocedal and Wright, "Numerical Optimization" (2006): widen
until an interval must hold a good step, then narrow it. The safeguards are those that PyTorch
chose, so that both try the same steps.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minitensor.core.dtypes import float64
from minitensor.core.tensor import Tensor

DECREASE: float = 1e-4  # the loss must fall by this share of what the first slope promised
CURVATURE: float = 0.9  # and the slope must flatten to this share of the first
NARROWEST: float = 1e-9  # an interval over which no parameter moves this far is not divided


class Trial(NamedTuple):
    """The loss, its gradient and its slope along the line, at a step of some length."""

    length: float
    loss: float
    grad: Tensor
    slope: float


def strong_wolfe(
    attempt: Callable[[float], Trial], start: Trial, length: float, reach: float, retries: int
) -> Trial:
    """The best step found by trying `length` and at most `retries` more.

    `reach` is how far a step of length 1 moves the parameter that moves most.
    """
    # Near a minimum the promised fall is less than the loss can show, so it must not be demanded.
    rounded = np.float64 if start.grad.dtype is float64 else np.float32

    def too_high(trial: Trial) -> bool:  # true of a NaN too, so the search backs away from one
        with np.errstate(over="ignore"):
            enough = rounded(start.loss + DECREASE * trial.length * start.slope)
            return not rounded(trial.loss) <= enough

    def flat(trial: Trial) -> bool:
        return abs(trial.slope) <= -CURVATURE * start.slope

    near, far, used = start, attempt(length), 0
    while used < retries:
        if too_high(far) or (used > 1 and far.loss >= near.loss):
            break
        if flat(far):
            return far
        if far.slope >= 0:
            break
        least = far.length + 0.01 * (far.length - near.length)
        near, far = far, attempt(_cubic_minimum(near, far, least, 10 * far.length))
        used += 1
    else:
        near = start

    best, other = (far, near) if far.loss < near.loss else (near, far)
    crowded = False  # whether the last try was close to an end of the interval
    for _ in range(used, retries):
        left, right = sorted((best.length, other.length))
        if (right - left) * reach < NARROWEST:
            break
        length, margin = _cubic_minimum(best, other, left, right), 0.1 * (right - left)
        close = min(right - length, length - left) < margin
        if close and (crowded or not left < length < right):
            length = right - margin if right - length < length - left else left + margin
            close = False
        crowded = close
        trial = attempt(length)
        if too_high(trial) or trial.loss >= best.loss:
            best, other = (trial, best) if trial.loss < best.loss else (best, trial)
        elif flat(trial):
            return trial
        elif trial.slope * (other.length - best.length) >= 0:
            best, other = trial, best
        else:
            best = trial
    return best


def _cubic_minimum(a: Trial, b: Trial, least: float, most: float) -> float:
    """Where the cubic through two trials is lowest, within bounds; or else midway between those."""
    if a.length > b.length:
        a, b = b, a
    try:
        bend = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.length - b.length)
        root = math.sqrt(bend * bend - a.slope * b.slope)
        share = (b.slope + root - bend) / (b.slope - a.slope + 2 * root)
    except (ValueError, ZeroDivisionError):
        share = math.nan
    if math.isnan(share):
        return (least + most) / 2
    return min(max(b.length - (b.length - a.length) * share, least), most)
