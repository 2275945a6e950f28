"""Schedules for the learning rate. Call a schedule's `step` after the optimizer's."""

from minitensor.optim.lr_scheduler.base import LRScheduler
from minitensor.optim.lr_scheduler.curves import CosineAnnealingWarmRestarts, LambdaLR
from minitensor.optim.lr_scheduler.one_cycle import OneCycleLR
from minitensor.optim.lr_scheduler.plateau import ReduceLROnPlateau
from minitensor.optim.lr_scheduler.ratios import (
    ConstantLR,
    CosineAnnealingLR,
    ExponentialLR,
    LinearLR,
    MultiStepLR,
    StepLR,
)
from minitensor.optim.lr_scheduler.sequential import SequentialLR

__all__ = [
    "ConstantLR",
    "CosineAnnealingLR",
    "CosineAnnealingWarmRestarts",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "OneCycleLR",
    "ReduceLROnPlateau",
    "SequentialLR",
    "StepLR",
]
