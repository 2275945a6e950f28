"""`torch.optim`: the native optimizers, with groups that may hold any key."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from minitensor import optim
from minitensor.optim import Optimizer, OptimizerState
from minitensor.optim.fused import Fused
from minitensor.torch.door.classes import add_member, extends, native
from minitensor.torch.door.signatures import adapt

ParamsT: TypeAlias = Iterable[Any]
required = object()  # the default of an option that every group must set

_options, _adopted_group = native(Optimizer, "_options"), native(Optimizer, "_adopted_group")
_load_state_dict = native(Optimizer, "load_state_dict")
_groups = native(Optimizer, "param_groups").fget
_FLAGS = ("amsgrad", "centered", "maximize", "nesterov")  # which may be given as numbers
_ENGINE_KEYS = ("params", "param_names", "initial_lr", "warming_up")


class ASGD(optim.AveragedSGD):
    """Averaged SGD. The native `ASGD` is another method."""


class Adamax(optim.Adamax):
    """Adamax with ε added to the gradient's size, not to the running maximum."""

    _eps_in_maximum = False


class Adam(optim.Adam):
    """Adam, or with `decoupled_weight_decay` AdamW."""

    def __init__(self, *args: Any, decoupled_weight_decay: bool = False, **kwargs: Any) -> None:
        vars(self)["_decoupled"] = decoupled_weight_decay
        super().__init__(*args, **kwargs)

    def state_dict(self) -> OptimizerState:
        """Without the flag, PyTorch would go on with the other kind of weight decay."""
        saved = super().state_dict()
        if self._decoupled:
            for group in saved["param_groups"]:
                group["decoupled_weight_decay"] = True
        return saved


def _is_known(optimizer: Any, key: str) -> bool:
    return key in optimizer.defaults or key in _ENGINE_KEYS


@extends(Optimizer, shared=True)
class _AnyKeys:
    """Programs keep names and factors of their own in a group. The engine is not shown them."""

    def _options(self: Any, group: dict[str, Any]) -> Any:
        if group.get("lr", 0) is required or group.get("lr", 0) is None:  # a subclass's affair
            return dict(group)
        known = {k: x for k, x in group.items() if k == "params" or k in self.defaults}
        return _options(self, known | {k: bool(known[k]) for k in _FLAGS if k in known})

    def _adopted_group(self: Any, saved: dict[str, Any]) -> Any:
        return _adopted_group(self, {k: x for k, x in saved.items() if _is_known(self, k)})

    def load_state_dict(self: Any, state_dict: dict[str, Any]) -> None:
        _load_state_dict(self, state_dict)
        for group, saved in zip(self._groups, state_dict["param_groups"], strict=True):
            group.update(
                {k: x for k, x in saved.items() if k == "initial_lr" or not _is_known(self, k)}
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


@extends(Optimizer)
class _Optimizer:
    @property
    def param_groups(self: Any) -> Any:
        _groups(self)  # which tells `compile` that the program looks
        return self._groups

    @param_groups.setter
    def param_groups(self: Any, groups: list[Any]) -> None:
        self._groups = groups


def _set_state(optimizer: Any, state: Any) -> None:
    if isinstance(optimizer, Fused):
        optimizer._settle()  # or skipped steps would be taken off the new counts
    optimizer._state = state


for _owner in (Optimizer, Fused):
    add_member(_owner, "state", native(_owner, "state").setter(_set_state))


# What each one takes by position in PyTorch, after the native arguments.
_LATER = {
    "Adadelta": "foreach",
    "Adafactor": "",
    "Adagrad": "foreach",
    "Adam": "",
    "AdamW": "",
    "Adamax": "foreach",
    "AveragedSGD": "foreach maximize differentiable capturable",
    "NAdam": "",
    "RAdam": "",
    "RMSprop": "capturable foreach maximize differentiable",
    "Rprop": "",
    "SGD": "",
}
for _name, _later in _LATER.items():
    _cls = getattr(optim, _name)
    adapt(
        _cls, "__init__", _later, ignored="foreach fused capturable", only={"differentiable": False}
    )

_AS_THEY_ARE = [*_LATER.keys() - {"Adam", "Adamax", "AveragedSGD"}, "LBFGS", "Muon"]
globals().update({name: getattr(optim, name) for name in _AS_THEY_ARE})
__all__ = ["ASGD", "Adam", "Adamax", "Optimizer", "ParamsT", "required", *_AS_THEY_ARE]
