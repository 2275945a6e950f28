# Made from the source by tools/make_stubs.py.
"""Schedules for the learning rate. Call a schedule's `step` after the optimizer's."""

from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.lr_scheduler.combined import ChainedScheduler, SequentialLR
from minitensor.optim.lr_scheduler.curves import CosineAnnealingWarmRestarts, LambdaLR
from minitensor.optim.lr_scheduler.cycles import CyclicLR, OneCycleLR
from minitensor.optim.lr_scheduler.plateau import ReduceLROnPlateau
from minitensor.optim.lr_scheduler.ratios import (
    ConstantLR,
    CosineAnnealingLR,
    ExponentialLR,
    LinearLR,
    MultiplicativeLR,
    MultiStepLR,
    PolynomialLR,
    StepLR,
)

__all__ = [
    "ChainedScheduler",
    "ConstantLR",
    "CosineAnnealingLR",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "MultiplicativeLR",
    "OneCycleLR",
    "PolynomialLR",
    "ReduceLROnPlateau",
    "SequentialLR",
    "StepLR",
]
