"""Optimizer: parameter groups, state and the step that all optimizers share."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeAlias, TypedDict, cast, overload

from typing_extensions import TypeVar

import minitensor as mt
from minitensor.autograd.gradients import clear_grad
from minitensor.core import dtypes
from minitensor.core.convert import from_array
from minitensor.core.dispatch import check_writable
from minitensor.core.errors import CheckpointError, DTypeError
from minitensor.core.grad_mode import enable_grad, no_grad
from minitensor.core.graph import version_of
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.optim.options import ExcludeFn, NewGroup, ParamGroup, read_options

_Group_co = TypeVar("_Group_co", bound=ParamGroup, default=ParamGroup, covariant=True)
_Loss = TypeVar("_Loss")

Options: TypeAlias = dict[str, Any]
State: TypeAlias = dict[str, Tensor | int]


class OptimizerState(TypedDict):
    """What `state_dict` returns. Parameters are numbered across the groups, in order."""

    state: dict[int, State]
    param_groups: list[dict[str, object]]


class Optimizer(Generic[_Group_co]):
    """The base of all optimizers.

    `params` holds tensors, or groups: dicts with "params" and any options that differ for them.
    A step reads and checks every option before it changes anything. A parameter whose `grad` is
    None is skipped. Half-precision parameters get float32 state and a float32 master copy, and a
    complex one is treated as pairs of real numbers.
    """

    defaults: dict[str, object]
    state: dict[Tensor, State]
    _groups: list[Any]
    _exclude: ExcludeFn | None

    def __init__(
        self,
        params: Iterable[Tensor] | Iterable[NewGroup],
        defaults: Mapping[str, object],
        exclude_from_weight_decay_fn: ExcludeFn | None = None,
    ) -> None:
        if not (exclude_from_weight_decay_fn is None or callable(exclude_from_weight_decay_fn)):
            raise TypeError(
                f"{self._name}: exclude_from_weight_decay_fn must be a function or None"
            )
        self.defaults, self.state = dict(defaults), {}
        self._groups, self._exclude = [], exclude_from_weight_decay_fn
        self._options({"params": [], **defaults})
        given = self._ordered(params)
        if not given:
            raise ValueError(f"{self._name}: got no parameters")
        for group in given if isinstance(given[0], Mapping) else [{"params": given}]:
            self.add_param_group(group)
        if not any(group["params"] for group in self._groups):
            raise ValueError(f"{self._name}: got no parameters")

    # What each optimizer defines

    def _state_shapes(self, shape: Shape, options: Options) -> dict[str, Shape]:
        """The tensors, which start as zeros, that a parameter of this shape needs."""
        return {}

    def _update(self, param: Tensor, grad: Tensor, state: dict[str, Any], options: Options) -> None:
        """Update a real float32 or float64 parameter in place. `state["step"]` counts from 1."""
        raise NotImplementedError(f"{self._name} defines no update")

    def _options(self, group: Mapping[str, Any]) -> Options:
        """A group's options as plain values. Raises if they are not valid."""
        return read_options(self._name, group, self.defaults)

    # Groups

    @property
    def _name(self) -> str:
        return type(self).__name__

    @property
    def param_groups(self) -> Sequence[_Group_co]:
        """The groups. Their options may be changed between steps."""
        return tuple(self._groups)

    def add_param_group(self, param_group: Mapping[str, object]) -> None:
        """Add parameters, with any options that differ from the defaults. The dict is copied."""
        if not isinstance(param_group, Mapping) or "params" not in param_group:
            raise TypeError(
                f"{self._name}: a group must be a dict with 'params', got {param_group!r:.60}"
            )
        given = param_group["params"]
        params = [given] if isinstance(given, Tensor) else self._ordered(given)
        group = {**self.defaults, **param_group, "params": params}
        self._options(group)
        seen = {id(p) for old in self._groups for p in old["params"]}
        for p in params:
            if not isinstance(p, Tensor):
                raise TypeError(
                    f"{self._name}: a parameter must be a Tensor, not {type(p).__name__}"
                )
            if p.dtype not in dtypes.FLOATING:
                raise DTypeError(f"{self._name}: a parameter must be floating, not {p.dtype}")
            if not p.is_leaf:
                raise ValueError(f"{self._name}: a parameter is an op's result; detach() it first")
            if id(p) in seen:
                raise ValueError(f"{self._name}: a parameter of shape {p.shape} is listed twice")
            seen.add(id(p))
        self._groups.append(
            {k: tuple(v) if k == "betas" else v for k, v in cast("Any", group).items()}
        )

    def _ordered(self, params: Any) -> list[Any]:
        if isinstance(params, Tensor | Mapping | set | frozenset | str) or not isinstance(
            params, Iterable
        ):
            raise TypeError(
                f"{self._name}: expected a list of tensors or of groups, such as "
                f"model.parameters(), not a {type(params).__name__}"
            )
        return list(params)

    # Stepping

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the parameters' gradients, or set them to zero."""
        for group in self._groups:
            for p in group["params"]:
                clear_grad(p, set_to_none)

    @overload
    def step(self, closure: None = None) -> None: ...
    @overload
    def step(self, closure: Callable[[], _Loss]) -> _Loss: ...
    def step(self, closure: Callable[[], _Loss] | None = None) -> _Loss | None:
        """Update the parameters, after calling any closure, whose result is returned."""
        loss = None if closure is None else enable_grad()(closure)()
        work = []
        for group in self._groups:
            options = self._options(group)
            for p in group["params"]:
                if p._grad is not None:
                    check_writable("step", p)
                    excluded = self._exclude is not None and self._exclude(p)
                    own = {**options, "weight_decay": 0.0} if excluded else options
                    work.append((p, self._prepared(p, own), own))
        with no_grad():
            for p, state, options in work:
                self.state[p] = state
                state["step"] += 1
                self._step_one(p, state, options)
        return loss

    def _shapes(self, p: Tensor, options: Options) -> dict[str, Shape]:
        shapes = self._state_shapes(p._spec.shape, options)
        return {**shapes, "master": p.shape} if p._spec.dtype in dtypes.HALF else shapes

    def _prepared(self, p: Tensor, options: Options) -> dict[str, Any]:
        """The parameter's state, with whatever its options and dtype now call for."""
        state: dict[str, Any] = dict(self.state.get(p) or {"step": 0})
        dtype = dtypes.compute_dtype(p._spec.dtype)
        for name, shape in self._shapes(p, options).items():
            value = state.get(name)
            if value is None:
                state[name] = mt.zeros(shape, dtype=dtype)
            elif value._spec.shape != shape:
                raise ValueError(
                    f"{self._name}: the options now need a {name} of {shape}, not {value.shape}"
                )
            elif value._spec.dtype is not dtype:
                state[name] = value.astype(dtype)
        return state

    def _step_one(self, p: Tensor, state: dict[str, Any], options: Options) -> None:
        grad = cast("Tensor", p._grad)
        if grad._version is not None and grad._version is p._version:
            grad = grad.clone()
        if p._spec.dtype in dtypes.HALF:
            # Wherever the parameter is not the rounded master, something else has written it.
            master = state["master"]
            master.copy_(mt.where(master.astype(p.dtype) == p, master, p))
            self._update(master, grad.astype(dtypes.float32), state, options)
            p.copy_(master)
        elif p._spec.dtype in dtypes.COMPLEX:
            pairs = {k: _as_pairs(v) if isinstance(v, Tensor) else v for k, v in state.items()}
            self._update(_as_pairs(p), _as_pairs(grad), pairs, options)
        else:
            self._update(p, grad, state, options)

    # Saving and loading

    def state_dict(self) -> OptimizerState:
        """A copy of the options and of each parameter's state."""
        numbers = {p: i for i, p in enumerate(p for group in self._groups for p in group["params"])}
        state = {i: _copied(self.state[p]) for p, i in numbers.items() if p in self.state}
        groups = [
            _copied({**group, "params": [numbers[p] for p in group["params"]]})
            for group in self._groups
        ]
        return {"state": state, "param_groups": groups}

    def load_state_dict(self, state_dict: OptimizerState) -> None:
        """Take a copy of what `state_dict` returned. If any of it does not fit, nothing changes."""
        try:
            groups, state = self._loaded(state_dict)
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise CheckpointError(f"{self._name}.load_state_dict: {cause}") from None
        for old, new in zip(self._groups, groups, strict=True):
            old.clear()
            old.update(new)
        self.state = state

    def _loaded(self, saved: Any) -> tuple[list[Any], dict[Tensor, State]]:
        sizes = [
            [len(g["params"]) for g in groups] for groups in (saved["param_groups"], self._groups)
        ]
        if sizes[0] != sizes[1]:
            raise ValueError(
                f"the saved groups hold {sizes[0]} parameters, but these hold {sizes[1]}"
            )
        groups, state, unclaimed = [], {}, dict(saved["state"])
        for theirs, ours in zip(saved["param_groups"], self._groups, strict=True):
            groups.append({**_copied(theirs), "params": ours["params"]})
            options = self._options(groups[-1])
            for number, p in zip(theirs["params"], ours["params"], strict=True):
                if number in unclaimed:
                    state[p] = self._loaded_state(number, unclaimed.pop(number), p, options)
        if unclaimed:
            raise ValueError(f"there is state for {list(unclaimed)}, which no group lists")
        return groups, state

    def _loaded_state(
        self, number: int, saved: Mapping[str, Any], p: Tensor, options: Options
    ) -> State:
        step = float(saved["step"])
        if step < 0 or not step.is_integer():
            raise ValueError(f"parameter {number} has a step of {step}")
        shapes = self._state_shapes(p.shape, options)
        if missing := [name for name in shapes if name not in saved]:
            raise ValueError(f"parameter {number} has no {missing}")
        state: State = {"step": int(step)}
        for name, value in saved.items():
            if name != "step":
                shape = shapes.get(name, p.shape)
                if not isinstance(value, Tensor) or value.shape != shape:
                    raise ValueError(
                        f"{name} of parameter {number} must have shape {shape}, got {value!r:.80}"
                    )
                state[name] = mt.tensor(value, dtype=dtypes.compute_dtype(p.dtype))
        return state

    def __repr__(self) -> str:
        groups = [{**group, "params": len(group["params"])} for group in self._groups]
        return f"{self._name}({', '.join(map(str, groups))})"


def _copied(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _copied(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_copied, value))
    return mt.tensor(value) if isinstance(value, Tensor) else copy.copy(value)


def _as_pairs(z: Tensor) -> Tensor:
    """A complex tensor's memory, as reals with a last axis of 2."""
    pairs = from_array(z._data[..., None].view(dtypes.real_dtype(z.dtype)._numpy))
    pairs._version = version_of(z)
    return pairs
