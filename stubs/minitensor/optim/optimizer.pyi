# Made from the source by tools/make_stubs.py.
"""Optimizer: parameter groups, state and the step that all optimizers share."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, overload
from typing_extensions import TypeVar
from minitensor.core import dtypes
from minitensor.core.grad_mode import no_grad, restores_mode
from minitensor.core.tensor import Tensor
from minitensor.ops.updates import as_a_step
from minitensor.optim.options import ExcludeFn, NewGroup, Param, ParamGroup, Readers
from minitensor.optim.origins import Origin
from minitensor.optim.saved import OptimizerState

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
    _made_for: dict[Tensor, tuple[object, ...]]
    _origins: dict[int, Origin]
    _exclude: ExcludeFn | None
    _trains: bool = ...
    _readers: ClassVar[Readers] = ...
    _spare: ClassVar[frozenset[str] | None] = ...

    def __init__(
        self,
        params: Iterable[Param | Mapping[str, object]],
        defaults: Mapping[str, object],
        exclude_from_weight_decay_fn: ExcludeFn | None = None,
    ) -> None: ...
    def __init_subclass__(cls, **options: Any) -> None: ...
    def init_state(self, param: Tensor, group: _Group_co) -> _State_co:  # type: ignore[misc]
        """A parameter's state before its first step: tensors and plain values, by name.

        It is asked again, for entries to add, when an option is switched on, and for the names
        and shapes to expect, when state is loaded. So it must change nothing.
        """

    def update(self, param: Tensor, grad: Tensor, state: _State_co, group: _Group_co) -> None:  # type: ignore[misc]
        """Change `param` and `state` in place. `step` calls this under `no_grad`.

        The tensors are real, in float32 or float64. `state["step"]` counts from 1, and
        `group["lr"]` has been read as a float.
        """

    def check_group(self, group: _Group_co) -> None:  # type: ignore[misc]
        """Raise ValueError if a group's options are not valid. Nothing has changed yet."""

    def _options(self, group: Mapping[str, Any]) -> Any: ...
    @property
    def _name(self) -> str: ...
    @property
    def param_groups(self) -> Sequence[_Group_co]:
        """The groups. Their options may be changed between steps."""

    @property
    def state(self) -> Mapping[Tensor, _State_co]:
        """Each parameter's state. It is an empty dict until the parameter's first step."""

    def add_param_group(self, param_group: Mapping[str, object]) -> None:
        """Add parameters, with any options that differ from the defaults. The dict is copied."""

    def _named(self, params: list[Any]) -> dict[str, list[Any]]:
        """A group's "params", and its "param_names" if they came with names."""

    def _check_parameter(self, p: Tensor) -> None: ...
    def _ordered(self, params: Any) -> list[Any]: ...
    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the parameters' gradients, or set them to zero."""

    @overload
    def step(self, closure: None = None) -> None:
        """Update the parameters, after calling any closure, whose result is returned."""

    @overload
    def step(self, closure: Callable[[], _Loss]) -> _Loss: ...
    def _replays(self) -> bool:
        """Take the step as a replay of the last one, if that can be done."""

    @no_grad()
    @as_a_step
    def _step_all(self, work: list[Any]) -> None: ...
    @staticmethod
    def _is_stuck(p: Tensor) -> bool: ...
    @functools.cached_property
    def _last_read(self) -> dict[int, tuple[list[object], Any, list[object]]]: ...
    def _read(self, group: Mapping[str, Any]) -> tuple[Any, list[object]]:
        """A group's options and its switches. They are kept while its values stay the same."""

    @restores_mode
    def _starting(self, p: Tensor, options: Any) -> dict[str, Any]:
        """The state that a parameter would start with now."""

    def _completed(self, p: Tensor, options: Any) -> dict[str, Any]:
        """The parameter's state, with whatever its options, dtype and device now call for."""

    def _step_one(
        self, p: Tensor, state: Any, options: Any, update: Callable[..., None]
    ) -> None: ...
    @property
    def _defines_update(self) -> bool:
        """False if a subclass overrides `step` instead, and so sees to its state itself."""

    def state_dict(self) -> OptimizerState:
        """A copy of the options and of each parameter's state."""

    def load_state_dict(self, state_dict: OptimizerState) -> None:
        """Take a copy of what `state_dict` returned, here or in PyTorch.

        If any of it does not fit, nothing changes.
        """

    def _adopted_group(self, saved: dict[str, Any]) -> dict[str, Any]:
        """A saved group, which may be PyTorch's, in our terms. It may raise ValueError."""

    def _adopted_state(self, saved: dict[str, Any]) -> dict[str, Any]:
        """The same for a parameter's state. An empty result means that it has taken no step."""

    def _loaded_state(self, saved: Any, p: Tensor, options: Any) -> tuple[Any, list[str]]:
        """A copy of one parameter's saved state, and what is wrong with it."""

    def __repr__(self) -> str: ...

class BuiltIn(Optimizer[_Group_co, _State_co], Generic[_Group_co, _State_co, _New]):
    """An optimizer of ours, so that all its options and all its state are known by name."""

    def add_param_group(self, param_group: _New) -> None:  # type: ignore[override]
        """Add parameters, with any options that differ from the defaults. The dict is copied."""

def working_dtype(dtype: dtypes.DType) -> dtypes.DType:
    """The dtype of a tensor's `real_form`."""

def real_form(x: Tensor) -> Tensor:
    """A tensor as updates see it: half precision as float32, and complex numbers as pairs."""

def reconciled(master: Tensor, p: Tensor) -> Tensor:
    """A master copy, but for where `p` is not its rounding: something else has written there."""

def _switches(options: Mapping[str, Any]) -> list[object]:
    """What of a group can decide which state there is: flags, counts, and which amounts are 0."""

def _is_new_rate(rate: object, old: float) -> bool:
    """Whether a rate has moved, as a schedule moves it, but from and to a positive float."""

def _is_fixed(value: Any) -> bool: ...

_UNREAD: tuple[list[object], Any, list[object]] = ...

def _as_pairs(z: Tensor) -> Tensor:
    """A complex tensor's memory, as reals with a last axis of 2."""
