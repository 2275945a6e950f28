# Made from the source by tools/make_stubs.py.
"""Optimizers. Each update is one scalar formula, which runs as one fused kernel."""

from minitensor.optim.adam import Adam
from minitensor.optim.adamax import Adamax
from minitensor.optim.adamw import AdamW
from minitensor.optim.asgd import ASGD
from minitensor.optim.lamb import Lamb
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.sgd import SGD

__all__ = ["ASGD", "SGD", "Adam", "AdamW", "Adamax", "Lamb", "Optimizer"]
