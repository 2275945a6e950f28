# Made from the source by tools/make_stubs.py.
"""Limited-memory BFGS."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, SupportsFloat, TypeAlias, TypeVar
from minitensor.core.modes import full_precision
from minitensor.core.tensor import Tensor
from minitensor.optim.optimizer import BuiltIn
from minitensor.optim.options import NewGroup, Options, Param, ParamGroup, ParamState, Rate

_Loss = TypeVar("_Loss", bound=SupportsFloat)
LineSearch: TypeAlias = Literal["strong_wolfe"] | None

class LBFGSGroup(ParamGroup):
    """The one parameter group of LBFGS."""

    max_iter: int
    max_eval: int
    tolerance_grad: float
    tolerance_change: float
    history_size: int
    line_search_fn: LineSearch

class LBFGSState(ParamState):
    """What LBFGS keeps, under its first parameter. Each tensor spans all the parameters."""

    n_iter: int
    func_evals: int
    d: Tensor
    t: float
    prev_flat_grad: Tensor
    old_stps: list[Tensor]
    old_dirs: list[Tensor]
    ro: list[float]
    H_diag: float

class LBFGS(BuiltIn[LBFGSGroup, LBFGSState, NewGroup]):
    """A quasi-Newton method for smooth losses without noise. `step` needs a closure.

        p -= t·Hg;  H ← (I - ρsyᵀ)H(I - ρysᵀ) + ρssᵀ, with ρ = 1 / yᵀs

    s is a step and y the change of the gradient over it. H is built from the last `history_size`
    of them, starting from I·yᵀs / yᵀy. The length t is `lr`, or what `line_search_fn` finds,
    starting there. One `step` makes up to `max_iter` such moves, and stops early at `max_eval`
    calls of the closure or at either tolerance. All the parameters are one vector, in one group,
    in which a gradient of None counts as zeros.

    Liu and Nocedal, "On the limited memory BFGS method for large scale optimization" (1989).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.LBFGS([p], line_search_fn="strong_wolfe")
    >>> def closure() -> mt.Tensor:
    ...     optimizer.zero_grad()
    ...     loss = ((p - 3) ** 2).sum()
    ...     loss.backward()
    ...     return loss
    >>> optimizer.step(closure).item(), round(p.item(), 4)
    (4.0, 3.0)
    """

    def __init__(
        self,
        params: Iterable[Param | NewGroup],
        lr: Rate = 1.0,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-07,
        tolerance_change: float = 1e-09,
        history_size: int = 100,
        line_search_fn: LineSearch = None,
    ) -> None: ...
    def add_param_group(self, param_group: NewGroup) -> None:  # type: ignore[override]
        """Refused, once there is a group."""

    def init_state(self, param: Tensor, group: Options) -> LBFGSState: ...
    def step(self, closure: Callable[[], _Loss]) -> _Loss:  # type: ignore[override]
        """Make up to `max_iter` moves, and return the loss from before them.

        The closure clears the gradients, computes the loss, calls `backward` and returns the loss.
        If it raises, the parameters and the state go back to what they were.
        """

    def _working_state(self, first: Tensor, x: Tensor, group: Options) -> LBFGSState:
        """The state on x's device and in its dtype, in a dict and lists that are free to change."""

    def _adopted_state(self, saved: dict[str, Any]) -> dict[str, Any]: ...
    def _loaded_state(self, saved: Any, p: Tensor, options: Any) -> tuple[Any, list[str]]: ...

def _descend(
    closure: Callable[[], object], loss: float, x: Tensor, state: LBFGSState, group: Options
) -> Tensor:
    """Move the parameters from x, where the closure has just been called; return where they are."""

def _remember(state: LBFGSState, grad: Tensor, size: int) -> None:
    """Add the last move to the history, if the loss curved upwards along it."""

@full_precision
def _direction(state: LBFGSState, grad: Tensor) -> Tensor:
    """-Hg, by the two-loop recursion. Its scalars stay tensors, so a device is not waited for."""

def _flattened(tensors: Sequence[Tensor]) -> Tensor: ...
def _gradient(params: Sequence[Tensor]) -> Tensor: ...
def _pieces(x: Tensor, params: Sequence[Tensor]) -> list[Tensor]:
    """Undo `_flattened`, but for the precision."""

def _write(x: Tensor, params: Sequence[Tensor]) -> None: ...
@full_precision
def _dot(a: Tensor, b: Tensor) -> float: ...
def _largest(x: Tensor) -> float: ...
def _number(loss: object) -> float: ...
