"""Matching saved state, ours or PyTorch's, with an optimizer's groups and parameters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from minitensor.core.errors import CheckpointError
from minitensor.core.tensor import Tensor
from minitensor.optim.origins import Origin, loaded_origin
from minitensor.optim.saved import copied, key_problems

if TYPE_CHECKING:
    from minitensor.optim.optimizer import Optimizer

# What PyTorch keeps in a group that no update depends on: how to run it, and schedules' settings.
FOREIGN_KEYS: frozenset[str] = frozenset(
    {"foreach", "fused", "capturable", "differentiable"}
    | {"max_lr", "min_lr", "swa_lr", "base_momentum", "max_momentum"}
)
_OPTIONAL_KEYS = ("param_names", "initial_lr", "warming_up")


class Loaded(NamedTuple):
    groups: list[dict[str, Any]]
    state: dict[Tensor, Any]
    origins: dict[int, Origin]


def loaded(optimizer: Optimizer, saved: Any) -> Loaded:
    """A checked copy of saved state. The error lists all that is wrong with it."""
    result = Loaded([], {}, {})
    problems = key_problems("", saved, ("state", "param_groups"))
    if not problems:
        try:
            _fill(result, optimizer, saved, problems)
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            problems.append(f"this is not an optimizer's state ({error!r})")
    if problems:
        raise CheckpointError(f"{optimizer._name}.load_state_dict: {'; '.join(problems)}")
    return result


def _fill(result: Loaded, optimizer: Optimizer, saved: Any, problems: list[str]) -> None:
    given, present, defaults = saved["param_groups"], optimizer._groups, optimizer.defaults
    theirs, ours = ([len(group["params"]) for group in groups] for groups in (given, present))
    if theirs != ours:
        problems.append(f"the saved groups hold {theirs} parameters, but these hold {ours}")
        return
    unclaimed = dict(saved["state"])
    for index, (new, old) in enumerate(zip(given, present, strict=True)):
        try:
            new = optimizer._adopted_group(dict(new))
            problems += key_problems(f"group {index}: ", new, ("params", *defaults), _OPTIONAL_KEYS)
            group = {**old, **{name: copied(new[name]) for name in defaults if name in new}}
            options = optimizer._options(group)
            result.groups.append(group)
            if origin := loaded_origin(new, group):
                result.origins[index] = origin
        except (TypeError, ValueError) as error:
            problems.append(f"group {index}: {error}")
            options = optimizer._options({"params": old["params"], **defaults})
        for number, p in zip(_numbers(new, old), old["params"], strict=True):
            state = unclaimed.pop(number, {})
            if isinstance(state, Mapping) and not (state := optimizer._adopted_state(dict(state))):
                continue
            result.state[p], found = optimizer._loaded_state(state, p, options)
            problems += [f"parameter {number}: {problem}" for problem in found]
    if unclaimed:
        problems.append(f"there is state for {list(unclaimed)}, which no group lists")


def _numbers(saved: Mapping[str, Any], group: Mapping[str, Any]) -> list[int]:
    """Each parameter's saved number: by name if both have the same names, or else by place."""
    by_name = dict(zip(saved.get("param_names", ()), saved["params"], strict=False))
    names = group.get("param_names", ())
    if names and sorted(names) == sorted(by_name):
        return [by_name[name] for name in names]
    return list(saved["params"])
