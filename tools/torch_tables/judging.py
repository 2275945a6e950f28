"""Comparing an outcome under minitensor with the one that PyTorch recorded."""

import pickle
import warnings

import numpy as np
import samples

from minitensor.torch.door.importing import lacks

RTOL, ATOL = 1e-4, 1e-5
# An array may also be off by a few times PyTorch's own largest rounding error in it, which is
# measured against double precision; but by no more than a share of its largest value.
ROUNDINGS, LARGEST_SHARE = 4, 1e-3


def _difference(ours, theirs, rounding):
    """In words, or None."""
    if not isinstance(theirs, np.ndarray) or not isinstance(ours, np.ndarray):
        same = type(ours) is type(theirs) and ours == theirs
        return None if same else f"is {ours}, and in PyTorch {theirs}"
    close = ours == theirs
    if theirs.dtype.kind in "fc":
        largest = np.abs(theirs).max(where=np.isfinite(theirs), initial=0)
        slack = min(ROUNDINGS * rounding, LARGEST_SHARE * float(largest))
        close = np.isclose(ours, theirs, RTOL, ATOL + slack, equal_nan=True)
    if close.all():
        return None
    return f"has {ours[~close][:3]} for {theirs[~close][:3]}, at {(~close).sum()} of {close.size}"


def _judge_sample(sample, expected, rounding):
    try:
        with warnings.catch_warnings(action="ignore"):
            outcome = samples.run(sample)
    except Exception as error:
        absent = isinstance(error, AttributeError) or lacks("") in str(error)
        absent &= not isinstance(error, NotImplementedError)
        return "missing" if absent else "refused", f"{type(error).__name__}: {error}"
    if outcome.keys() - expected.keys() and rounding is not None:
        return "different", f"PyTorch has no {min(outcome.keys() - expected.keys())}"
    for key, theirs in expected.items():  # shapes and dtypes come before their values
        if difference := _difference(outcome.get(key), theirs, (rounding or {}).get(key, 0)):
            return "different", f"{key} {difference}"
    return "right", ""


def judge(recording):
    """An entry's worst verdict, with the reasons, and how its samples were compared."""
    recorded = pickle.loads(recording)
    verdicts = [_judge_sample(*sample) for sample in recorded]
    found = {verdict for verdict, _ in verdicts} or {"missing"}
    worst = next(v for v in ("different", "missing", "refused", "right") if v in found)
    worst_first = sorted(enumerate(verdicts), key=lambda pair: pair[1][0] != worst)
    return {
        "verdict": worst,
        "samples": len(recorded),
        "without values": sum(rounding is None for _, _, rounding in recorded),
        "reasons": [f"sample {i}: {why}" for i, (_, why) in worst_first if why],
    }
