# Made from the source by tools/make_stubs.py.
"""Optimizer: parameter groups, state and the step that all optimizers share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeAlias, TypedDict, overload
from typing_extensions import TypeVar
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.optim.options import ExcludeFn, NewGroup, ParamGroup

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
    ) -> None: ...
    def _state_shapes(self, shape: Shape, options: Options) -> dict[str, Shape]:
        """The tensors, which start as zeros, that a parameter of this shape needs."""

    def _update(self, param: Tensor, grad: Tensor, state: dict[str, Any], options: Options) -> None:
        """Update a real float32 or float64 parameter in place. `state["step"]` counts from 1."""

    def _options(self, group: Mapping[str, Any]) -> Options:
        """A group's options as plain values. Raises if they are not valid."""

    @property
    def _name(self) -> str: ...
    @property
    def param_groups(self) -> Sequence[_Group_co]:
        """The groups. Their options may be changed between steps."""

    def add_param_group(self, param_group: Mapping[str, object]) -> None:
        """Add parameters, with any options that differ from the defaults. The dict is copied."""

    def _ordered(self, params: Any) -> list[Any]: ...
    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the parameters' gradients, or set them to zero."""

    @overload
    def step(self, closure: None = None) -> None:
        """Update the parameters, after calling any closure, whose result is returned."""

    @overload
    def step(self, closure: Callable[[], _Loss]) -> _Loss: ...
    def _shapes(self, p: Tensor, options: Options) -> dict[str, Shape]: ...
    def _prepared(self, p: Tensor, options: Options) -> dict[str, Any]:
        """The parameter's state, with whatever its options and dtype now call for."""

    def _step_one(self, p: Tensor, state: dict[str, Any], options: Options) -> None: ...
    def state_dict(self) -> OptimizerState:
        """A copy of the options and of each parameter's state."""

    def load_state_dict(self, state_dict: OptimizerState) -> None:
        """Take a copy of what `state_dict` returned. If any of it does not fit, nothing changes."""

    def _loaded(self, saved: Any) -> tuple[list[Any], dict[Tensor, State]]: ...
    def _loaded_state(
        self, number: int, saved: Mapping[str, Any], p: Tensor, options: Options
    ) -> State: ...
    def __repr__(self) -> str: ...

def _copied(value: Any) -> Any: ...
def _as_pairs(z: Tensor) -> Tensor:
    """A complex tensor's memory, as reals with a last axis of 2."""
