"""Optimizer: parameter groups, state and the step that all optimizers share."""

from __future__ import annotations

import collections
import functools
import math
import operator
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, cast, overload

from typing_extensions import TypeVar

import minitensor as mt
from minitensor.autograd.gradients import clear_grads
from minitensor.core import dtypes
from minitensor.core.device_array import window_of
from minitensor.core.dispatch import check_writable
from minitensor.core.errors import DTypeError, type_name
from minitensor.core.grad_mode import enable_grad, no_grad, restores_mode
from minitensor.core.graph import version_of
from minitensor.core.tensor import Tensor, wrap
from minitensor.core.watching import observer, opaque, repeated, users_frame
from minitensor.ops.updates import as_a_step
from minitensor.optim.loading import FOREIGN_KEYS, loaded
from minitensor.optim.options import (
    READERS,
    ExcludeFn,
    NewGroup,
    Param,
    ParamGroup,
    Readers,
    amount,
    read_options,
)
from minitensor.optim.origins import Origin, saved_origin
from minitensor.optim.saved import OptimizerState, copied, restored

_Group_co = TypeVar("_Group_co", bound=ParamGroup, default=ParamGroup, covariant=True)
_State_co = TypeVar(
    "_State_co", bound=Mapping[str, object], default=Mapping[str, object], covariant=True
)
_New = TypeVar("_New", bound=NewGroup, default=NewGroup)
_Loss = TypeVar("_Loss")


class Optimizer(Generic[_Group_co, _State_co]):
    """The base of all optimizers, generic in the types of a group and of a parameter's state.

    `params` holds tensors, which make up the first group, and groups: dicts with "params" and any
    options that differ for them. A tensor may come with its name, as from `named_parameters`.

    A step reads and checks every option before it changes anything. A parameter whose `grad` is
    None is skipped. Half-precision parameters get float32 state and a float32 master copy, and a
    complex one is treated as pairs of real numbers.

    A subclass defines `update`, and `init_state` if it keeps anything; or it overrides `step`.

    >>> class SignSGD(optim.Optimizer):
    ...     def update(
    ...         self, param: mt.Tensor, grad: mt.Tensor, state: object, group: optim.ParamGroup
    ...     ) -> None:
    ...         param -= group["lr"] * grad.sign()
    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = SignSGD([p], {"lr": 0.25})
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> p.item()
    0.75
    """

    defaults: dict[str, object]
    _groups: list[Any]
    _state: dict[Tensor, Any]
    _made_for: dict[Tensor, tuple[object, ...]]  # all that each parameter's state depends on
    _origins: dict[int, Origin]  # by the group's number, for the rates that schedules have set
    _exclude: ExcludeFn | None
    _trains: bool = False  # whether `zero_grad` has been called
    _readers: ClassVar[Readers] = {"lr": amount}
    # The state that may be loaded although `init_state` does not make it; None for any.
    _spare: ClassVar[frozenset[str] | None] = None

    def __init__(
        self,
        params: Iterable[Param | Mapping[str, object]],
        defaults: Mapping[str, object],
        exclude_from_weight_decay_fn: ExcludeFn | None = None,
    ) -> None:
        if not (exclude_from_weight_decay_fn is None or callable(exclude_from_weight_decay_fn)):
            raise TypeError(
                f"{self._name}: exclude_from_weight_decay_fn must be a function or None"
            )
        self.defaults = dict(defaults)
        self._state, self._made_for = collections.defaultdict(dict), {}
        self._groups, self._origins, self._exclude = [], {}, exclude_from_weight_decay_fn
        self._options({"params": [], **defaults})
        given = self._ordered(params)
        if loose := [x for x in given if not isinstance(x, Mapping)]:
            self.add_param_group({"params": loose})
        for group in given:
            if isinstance(group, Mapping):
                self.add_param_group(group)
        if not any(group["params"] for group in self._groups):
            raise ValueError(f"{self._name}: got no parameters")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "step" in vars(cls):
            cls.step = repeated(uses_tensors=True)(as_a_step(cls.step))  # type: ignore[method-assign, assignment]

    # What each optimizer defines

    def init_state(self, param: Tensor, group: _Group_co) -> _State_co:  # type: ignore[misc]
        """A parameter's state before its first step: tensors and plain values, by name.

        It is asked again, for entries to add, when an option is switched on, and for the names
        and shapes to expect, when state is loaded. So it must change nothing.
        """
        return cast("_State_co", {"step": 0})

    def update(self, param: Tensor, grad: Tensor, state: _State_co, group: _Group_co) -> None:  # type: ignore[misc]
        """Change `param` and `state` in place. `step` calls this under `no_grad`.

        The tensors are real, in float32 or float64. `state["step"]` counts from 1, and
        `group["lr"]` has been read as a float.
        """
        raise NotImplementedError(f"{self._name} must define update, or override step")

    def check_group(self, group: _Group_co) -> None:  # type: ignore[misc]
        """Raise ValueError if a group's options are not valid. Nothing has changed yet."""

    def _options(self, group: Mapping[str, Any]) -> Any:
        options: Any = read_options(self._name, group, self.defaults, self._readers)
        self.check_group(options)
        return options

    # Groups

    @property
    def _name(self) -> str:
        return type(self).__name__

    @property
    def param_groups(self) -> Sequence[_Group_co]:
        """The groups. Their options may be changed between steps."""
        opaque("using an optimizer's param_groups")
        return tuple(self._groups)

    @property
    def state(self) -> Mapping[Tensor, _State_co]:
        """Each parameter's state. It is an empty dict until the parameter's first step."""
        opaque("using an optimizer's state")
        return self._state

    def add_param_group(self, param_group: Mapping[str, object]) -> None:
        """Add parameters, with any options that differ from the defaults. The dict is copied."""
        opaque("making an optimizer, or adding to one,")
        if not isinstance(param_group, Mapping) or "params" not in param_group:
            raise TypeError(
                f"{self._name}: a group must be a dict with 'params', got {param_group!r:.60}"
            )
        given = param_group["params"]
        params = [given] if isinstance(given, Tensor) else self._ordered(given)
        # A pair given as a list would stay the caller's to change.
        frozen = {name: tuple(x) for name, x in param_group.items() if type(x) is list}
        defaults = {name: tuple(x) if type(x) is list else x for name, x in self.defaults.items()}
        group = {**defaults, **param_group, **frozen, **self._named(params)}
        options = self._options(group)
        seen = {id(p) for old in self._groups for p in old["params"]}
        for p in options["params"]:
            self._check_parameter(p)
            if id(p) in seen:
                raise ValueError(f"{self._name}: a parameter of shape {p.shape} is listed twice")
            seen.add(id(p))
        self._groups.append(group)

    def _named(self, params: list[Any]) -> dict[str, list[Any]]:
        """A group's "params", and its "param_names" if they came with names."""
        pairs = [x for x in params if type(x) is tuple and len(x) == 2 and isinstance(x[0], str)]
        if not pairs:
            return {"params": params}
        if len(pairs) != len(params):
            raise ValueError(f"{self._name}: give names to all of a group's parameters, or to none")
        return {"params": [p for _, p in pairs], "param_names": [name for name, _ in pairs]}

    def _check_parameter(self, p: Tensor) -> None:
        if not isinstance(p, Tensor):
            raise TypeError(
                f"{self._name}: a parameter must be a Tensor, not {type_name(type(p))}; pass "
                "model.parameters(), or for two models [*a.parameters(), *b.parameters()]"
            )
        if p.dtype not in dtypes.FLOATING:
            raise DTypeError(f"{self._name}: a parameter must be floating, not {p.dtype}")
        if not p.is_leaf:
            raise ValueError(
                f"{self._name}: a parameter of shape {p.shape} is an op's result, which gets no "
                "gradient; write w = w.detach().requires_grad_(), and compute the loss from that w"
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
        if watching := observer.get():
            watching.consult(self._groups)
        if not self._trains:
            self._trains = True
        for group in self._groups:
            clear_grads(group["params"], set_to_none)

    @overload
    def step(self, closure: None = None) -> None: ...
    @overload
    def step(self, closure: Callable[[], _Loss]) -> _Loss: ...
    @repeated(uses_tensors=True)
    def step(self, closure: Callable[[], _Loss] | None = None) -> _Loss | None:
        """Update the parameters, after calling any closure, whose result is returned."""
        loss = None if closure is None else enable_grad()(closure)()
        if self._replays():
            return loss
        work: list[Any] = []
        stuck = None
        for group in self._groups:
            options, switches = self._read(group)
            for p in group["params"]:
                if p._grad is not None:
                    check_writable("step", p)
                    excluded = self._exclude is not None and self._exclude(p)
                    own = {**options, "weight_decay": 0.0} if excluded else options
                    state, needs = self._state.get(p), (p._spec, switches)
                    if state and self._made_for.get(p) == needs:
                        work.append((p, state, None, own))
                    else:
                        work.append((p, self._completed(p, own), needs, own))
                elif self._is_stuck(p):
                    stuck = p
        if stuck is not None and (work or self._trains):
            warnings.warn(
                f"{self._name}: a tensor of shape {stuck.shape} does not require grad, so it "
                "will never move; call requires_grad_() on it, or leave it out",
                stacklevel=users_frame()[1],
            )
        self._step_all(work)
        return loss

    def _replays(self) -> bool:
        """Take the step as a replay of the last one, if that can be done."""
        return False

    @no_grad()
    @as_a_step
    def _step_all(self, work: list[Any]) -> None:
        for p, kept, made_for, options in work:
            if made_for:
                self._state[p], self._made_for[p] = kept, made_for
            kept["step"] += 1
            self._step_one(p, kept, options, self.update)

    @staticmethod
    def _is_stuck(p: Tensor) -> bool:
        return type(p) is Tensor and not p.requires_grad  # a Parameter is frozen on purpose

    @functools.cached_property  # so that a pickle need not have it
    def _last_read(self) -> dict[int, tuple[list[object], Any, list[object]]]:
        return {}

    def _read(self, group: Mapping[str, Any]) -> tuple[Any, list[object]]:
        """A group's options and its switches. They are kept while its values stay the same."""
        values, options, switches = self._last_read.get(id(group), _UNREAD)
        is_alike = len(values) == len(group)
        if is_alike and all(map(operator.is_, values, group.values())):
            return options, switches
        changes = sum(map(operator.is_not, values, group.values()))
        if is_alike and changes == 1 and _is_new_rate(group["lr"], options["lr"]):
            options = cast("Any", {**options, "lr": group["lr"]})
            self.check_group(options)
            self._last_read[id(group)] = [*group.values()], options, switches
        else:
            options = self._options(group)
            switches = _switches(options)
            if isinstance(self, BuiltIn) and all(
                _is_fixed(x) for name, x in group.items() if name not in ("params", "param_names")
            ):
                self._last_read[id(group)] = [*group.values()], options, switches
        return options, switches

    @restores_mode
    def _starting(self, p: Tensor, options: Any) -> dict[str, Any]:
        """The state that a parameter would start with now."""
        working = real_form(p.detach())
        with no_grad():
            state: dict[str, Any] = {"step": 0, **self.init_state(working, options)}
        return {**state, "master": working.clone()} if p.dtype in dtypes.HALF else state

    def _completed(self, p: Tensor, options: Any) -> dict[str, Any]:
        """The parameter's state, with whatever its options, dtype and device now call for."""
        state = self._starting(p, options)
        for name, value in self._state.get(p, {}).items():
            start = state.get(name)
            if isinstance(start, Tensor):
                if value.shape != start.shape:
                    raise ValueError(
                        f"{self._name}: the options now need a {name} of {start.shape}, "
                        f"not {value.shape}"
                    )
                value = value.to(start.device, start.dtype)
            state[name] = value
        return state

    def _step_one(self, p: Tensor, state: Any, options: Any, update: Callable[..., None]) -> None:
        grad: Any = p._grad
        if grad._version is not None and grad._version is p._version:
            grad = grad.clone()
        if p._spec.dtype in dtypes.WIDE_REAL:
            update(p, grad, state, options)
        elif p._spec.dtype in dtypes.HALF:
            master = state["master"]
            master.copy_(reconciled(master, p))
            update(master, grad.astype(dtypes.float32), state, options)
            p.copy_(master)
        else:
            update(_as_pairs(p), _as_pairs(grad), state, options)

    # Saving and loading

    @property
    def _defines_update(self) -> bool:
        """False if a subclass overrides `step` instead, and so sees to its state itself."""
        return type(self).update is not Optimizer.update

    def state_dict(self) -> OptimizerState:
        """A copy of the options and of each parameter's state."""
        opaque("saving an optimizer's state")
        saved: OptimizerState = {"state": {}, "param_groups": []}
        first = 0
        for index, group in enumerate(self._groups):
            numbers = list(range(first, first + len(group["params"])))
            first += len(numbers)
            origin = saved_origin(self._origins.get(index), group)
            saved["param_groups"].append(copied({**group, **origin, "params": numbers}))
            for number, p in zip(numbers, group["params"], strict=True):
                if state := self._state.get(p):
                    if self._defines_update:  # an option may have changed since the last step
                        state = self._completed(p, self._options(group))
                    saved["state"][number] = copied(state)
        return saved

    def load_state_dict(self, state_dict: OptimizerState) -> None:
        """Take a copy of what `state_dict` returned, here or in PyTorch.

        If any of it does not fit, nothing changes.
        """
        opaque("loading an optimizer's state")
        groups, state, self._origins = loaded(self, state_dict)
        for old, new in zip(self._groups, groups, strict=True):
            old.update(new)
        self._state.clear()
        self._state.update(state)
        self._made_for.clear()

    def _adopted_group(self, saved: dict[str, Any]) -> dict[str, Any]:
        """A saved group, which may be PyTorch's, in our terms. It may raise ValueError."""
        # Older versions lack these two.
        late = {"maximize", "decoupled_weight_decay"} & self.defaults.keys()
        ours = {k: x for k, x in saved.items() if k in self.defaults or k not in FOREIGN_KEYS}
        return dict.fromkeys(late, False) | ours

    def _adopted_state(self, saved: dict[str, Any]) -> dict[str, Any]:
        """The same for a parameter's state. An empty result means that it has taken no step."""
        return saved

    def _loaded_state(self, saved: Any, p: Tensor, options: Any) -> tuple[Any, list[str]]:
        """A copy of one parameter's saved state, and what is wrong with it."""
        if not self._defines_update:
            return restored(saved, {}, {}, p.device, strict=False)
        needed = self._starting(p, options)
        optional = dict.fromkeys(("master", *(self._spare or ())), real_form(p.detach()))
        needed.pop("master", None)  # the next step makes one if the run was in full precision
        return restored(saved, needed, optional, p.device, strict=self._spare is not None)

    def __repr__(self) -> str:
        opaque("showing an optimizer's options")
        groups = [{**group, "params": len(group["params"])} for group in self._groups]
        return f"{self._name}({', '.join(map(str, groups))})"


class BuiltIn(Optimizer[_Group_co, _State_co], Generic[_Group_co, _State_co, _New]):
    """An optimizer of ours, so that all its options and all its state are known by name."""

    _readers = READERS
    # What an option leaves behind when it is switched off.
    _spare = frozenset({"momentum_buffer", "max_exp_avg_sq", "grad_avg"})

    def add_param_group(self, param_group: _New) -> None:  # type: ignore[override]
        """Add parameters, with any options that differ from the defaults. The dict is copied."""
        super().add_param_group(param_group)


def working_dtype(dtype: dtypes.DType) -> dtypes.DType:
    """The dtype of a tensor's `real_form`."""
    return dtypes.compute_dtype(dtypes.real_dtype(dtype))


def real_form(x: Tensor) -> Tensor:
    """A tensor as updates see it: half precision as float32, and complex numbers as pairs."""
    if x.dtype in dtypes.COMPLEX:
        return _as_pairs(x)
    return x.to(dtypes.compute_dtype(x.dtype))


def reconciled(master: Tensor, p: Tensor) -> Tensor:
    """A master copy, but for where `p` is not its rounding: something else has written there."""
    return mt.where(master.astype(p.dtype) == p, master, p)


def _switches(options: Mapping[str, Any]) -> list[object]:
    """What of a group can decide which state there is: flags, counts, and which amounts are 0."""
    values = [x for item in options.values() for x in (item if type(item) is tuple else (item,))]
    return [not x if type(x) is float else x for x in values if type(x) in _SIMPLE]


def _is_new_rate(rate: object, old: float) -> bool:
    """Whether a rate has moved, as a schedule moves it, but from and to a positive float."""
    return type(rate) is float and rate != old and 0 < rate < math.inf and old > 0


def _is_fixed(value: Any) -> bool:
    return type(value) in _SIMPLE or (type(value) is tuple and all(map(_is_fixed, value)))


_SIMPLE = frozenset({bool, int, float, str, type(None)})
_UNREAD: tuple[list[object], Any, list[object]] = [], None, []


def _as_pairs(z: Tensor) -> Tensor:
    """A complex tensor's memory, as reals with a last axis of 2."""
    real = dtypes.real_dtype(z.dtype)
    pairs = wrap(*window_of(z._data, lambda array: array[..., None].view(real._numpy), real))
    pairs._version = version_of(z)
    return pairs
