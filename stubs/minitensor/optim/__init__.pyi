# Made from the source by tools/make_stubs.py.
"""Optimizers. Most updates are one scalar formula, which runs as one fused kernel."""

from minitensor.optim import lr_scheduler, swa_utils
from minitensor.optim.adadelta import Adadelta, NewAdadeltaGroup
from minitensor.optim.adafactor import Adafactor, NewAdafactorGroup
from minitensor.optim.adagrad import Adagrad, NewAdagradGroup
from minitensor.optim.adam import Adam, NewAdamGroup
from minitensor.optim.adamax import Adamax, NewAdamaxGroup
from minitensor.optim.adamw import AdamW
from minitensor.optim.asgd import ASGD, NewASGDGroup
from minitensor.optim.averaged_sgd import AveragedSGD, NewAveragedSGDGroup
from minitensor.optim.grad_scaler import GradScaler
from minitensor.optim.lamb import Lamb, NewLambGroup
from minitensor.optim.lbfgs import LBFGS
from minitensor.optim.muon import Muon, NewMuonGroup
from minitensor.optim.nadam import NAdam, NewNAdamGroup
from minitensor.optim.optimizer import Optimizer
from minitensor.optim.options import ParamGroup, ParamState
from minitensor.optim.radam import NewRAdamGroup, RAdam
from minitensor.optim.rmsprop import NewRMSpropGroup, RMSprop
from minitensor.optim.rprop import NewRpropGroup, Rprop
from minitensor.optim.saved import OptimizerState
from minitensor.optim.sgd import SGD, NewSGDGroup

__all__ = [
    "ASGD",
    "LBFGS",
    "SGD",
    "Adadelta",
    "Adafactor",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "AveragedSGD",
    "GradScaler",
    "Lamb",
    "Muon",
    "NAdam",
    "NewASGDGroup",
    "NewAdadeltaGroup",
    "NewAdafactorGroup",
    "NewAdagradGroup",
    "NewAdamGroup",
    "NewAdamaxGroup",
    "NewAveragedSGDGroup",
    "NewLambGroup",
    "NewMuonGroup",
    "NewNAdamGroup",
    "NewRAdamGroup",
    "NewRMSpropGroup",
    "NewRpropGroup",
    "NewSGDGroup",
    "Optimizer",
    "OptimizerState",
    "ParamGroup",
    "ParamState",
    "RAdam",
    "RMSprop",
    "Rprop",
    "lr_scheduler",
    "swa_utils",
]
