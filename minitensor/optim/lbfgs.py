"""Limited-memory BFGS."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, SupportsFloat, TypeAlias, TypeVar, cast

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.dispatch import check_writable
from minitensor.core.grad_mode import enable_grad, no_grad
from minitensor.core.modes import full_precision
from minitensor.core.tensor import Tensor
from minitensor.optim.line_search import Trial, strong_wolfe
from minitensor.optim.optimizer import BuiltIn, real_form, reconciled
from minitensor.optim.options import (
    NewGroup,
    Options,
    Param,
    ParamGroup,
    ParamState,
    Rate,
    count,
    read,
)
from minitensor.optim.saved import made_like, restored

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
    d: Tensor  # the last direction
    t: float  # and the length of the step along it
    prev_flat_grad: Tensor
    old_stps: list[Tensor]  # s
    old_dirs: list[Tensor]  # y
    ro: list[float]  # 1 / yᵀs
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
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: LineSearch = None,
    ) -> None:
        if max_eval is None:
            max_eval = read("LBFGS", "max_iter", count, max_iter) * 5 // 4
        defaults = dict(
            lr=lr,
            max_iter=max_iter,
            max_eval=max_eval,
            tolerance_grad=tolerance_grad,
            tolerance_change=tolerance_change,
            history_size=history_size,
            line_search_fn=line_search_fn,
        )
        super().__init__(params, defaults)

    def add_param_group(self, param_group: NewGroup) -> None:  # type: ignore[override]
        """Refused, once there is a group."""
        if self._groups:
            raise ValueError("LBFGS: all the parameters must be in one group")
        super().add_param_group(param_group)

    def init_state(self, param: Tensor, group: Options) -> LBFGSState:
        return LBFGSState(
            step=0,
            n_iter=0,
            func_evals=0,
            d=mt.zeros_like(param),
            t=0.0,
            prev_flat_grad=mt.zeros_like(param),
            old_stps=[],
            old_dirs=[],
            ro=[],
            H_diag=1.0,
        )

    def step(self, closure: Callable[[], _Loss]) -> _Loss:  # type: ignore[override]
        """Make up to `max_iter` moves, and return the loss from before them.

        The closure clears the gradients, computes the loss, calls `backward` and returns the loss.
        If it raises, the parameters and the state go back to what they were.
        """
        if not callable(closure):
            raise TypeError("LBFGS: step needs a closure that computes the loss and its gradients")
        group = self._options(self._groups[0])
        params = group["params"]
        for p in params:
            check_writable("step", p)
        closure = enable_grad()(closure)
        first_loss = closure()
        with no_grad():
            x = start = _flattened(params)
            state = self._working_state(params[0], x, group)
            if "master" in state:
                pieces = zip(_pieces(state["master"], params), params, strict=True)
                x = _flattened([reconciled(piece, p) for piece, p in pieces]).to(x.dtype)
            try:
                x = _descend(closure, _number(first_loss), x, state, group)
            except BaseException:
                _write(start, params)
                raise
        if any(dtypes.real_dtype(p.dtype) is not x.dtype for p in params):
            state["master"] = x
        self._state[params[0]] = state
        return first_loss

    def _working_state(self, first: Tensor, x: Tensor, group: Options) -> LBFGSState:
        """The state on x's device and in its dtype, in a dict and lists that are free to change."""

        def moved(value: Any) -> Any:
            if isinstance(value, list):
                return [moved(item) for item in value]
            return value.to(x.device, x.dtype) if isinstance(value, Tensor) else value

        state = self._state.get(first) or self.init_state(x, group)
        return cast("LBFGSState", {name: moved(value) for name, value in state.items()})

    def _adopted_state(self, saved: dict[str, Any]) -> dict[str, Any]:
        if "step" in saved:
            return saved
        # PyTorch's has two more entries, which a step works out again; and none until it moves.
        kept = {name: value for name, value in saved.items() if name not in ("al", "prev_loss")}
        return {"step": 1, **kept} if kept.get("n_iter") else {}

    def _loaded_state(self, saved: Any, p: Tensor, options: Any) -> tuple[Any, list[str]]:
        x = _flattened(options["params"])
        needed = self.init_state(x, options)
        state, problems = restored(saved, needed, {"master": x}, x.device, strict=True)
        models = {"old_stps": x, "old_dirs": x, "ro": 0.0}
        for name, model in models.items():
            try:
                state[name] = [made_like(model, item, None) for item in state.get(name, ())]
            except ValueError as error:
                problems.append(f"each of {name} {error}")
        if len({len(state[name]) for name in models}) > 1:
            problems.append(f"{list(models)} must have one length")
        return state, problems


def _descend(
    closure: Callable[[], object], loss: float, x: Tensor, state: LBFGSState, group: Options
) -> Tensor:
    """Move the parameters from x, where the closure has just been called; return where they are."""
    params, tolerance, calls = group["params"], group["tolerance_change"], 1

    def attempt(origin: Tensor, direction: Tensor, length: float) -> Trial:
        nonlocal calls
        calls += 1
        _write(origin + length * direction, params)
        value, gradient = _number(closure()), _gradient(params)
        return Trial(length, value, gradient, _dot(gradient, direction))

    grad = _gradient(params)
    for remaining in reversed(range(group["max_iter"])):
        if _largest(grad) <= group["tolerance_grad"]:
            break
        length = group["lr"]
        if state["n_iter"]:
            _remember(state, grad, group["history_size"])
        else:  # nothing is known of the scale yet
            length *= min(1.0, 1.0 / float(mt.sum(mt.abs(grad))))
        direction = _direction(state, grad)
        state["n_iter"] += 1
        state["d"], state["t"], state["prev_flat_grad"] = direction, length, grad
        here, reach = Trial(0.0, loss, grad, _dot(grad, direction)), _largest(direction)
        if here.slope > -tolerance:
            break
        along = functools.partial(attempt, x, direction)
        if group["line_search_fn"]:
            there = strong_wolfe(along, here, length, reach, group["max_eval"] - calls)
        else:  # the next step's first call gives the gradient after the last move
            there = along(length) if remaining else here._replace(length=length)
        state["t"], loss, grad = there.length, there.loss, there.grad
        x = x + there.length * direction
        _write(x, params)
        stalled = reach * there.length <= tolerance or abs(loss - here.loss) < tolerance
        if stalled or calls >= group["max_eval"]:
            break
    state["step"] += 1
    state["func_evals"] += calls
    return x


def _remember(state: LBFGSState, grad: Tensor, size: int) -> None:
    """Add the last move to the history, if the loss curved upwards along it."""
    s, y = state["d"] * state["t"], grad - state["prev_flat_grad"]
    curvature = _dot(y, s)
    if curvature > 1e-10 and (squared := _dot(y, y)) > 0:
        state["old_stps"] = [*state["old_stps"], s][-size:]
        state["old_dirs"] = [*state["old_dirs"], y][-size:]
        state["ro"] = [*state["ro"], 1 / curvature][-size:]
        state["H_diag"] = curvature / squared


@full_precision
def _direction(state: LBFGSState, grad: Tensor) -> Tensor:
    """-Hg, by the two-loop recursion. Its scalars stay tensors, so a device is not waited for."""
    history = list(zip(state["old_stps"], state["old_dirs"], state["ro"], strict=True))
    q, shares = -grad, []
    for s, y, rho in reversed(history):
        shares.append(mt.vecdot(s, q) * rho)
        q -= shares[-1] * y
    q *= state["H_diag"]
    for s, y, rho in history:
        q += (shares.pop() - mt.vecdot(y, q) * rho) * s
    return q


def _flattened(tensors: Sequence[Tensor]) -> Tensor:
    return mt.concat([real_form(x.detach()).reshape(-1) for x in tensors])


def _gradient(params: Sequence[Tensor]) -> Tensor:
    return _flattened([mt.zeros_like(p) if p.grad is None else p.grad for p in params])


def _pieces(x: Tensor, params: Sequence[Tensor]) -> list[Tensor]:
    """Undo `_flattened`, but for the precision."""
    pieces, end = [], 0
    for p in params:
        paired = p.dtype in dtypes.COMPLEX
        start, end = end, end + p.size * (2 if paired else 1)
        piece = x[start:end]
        pieces.append((piece[::2] + 1j * piece[1::2] if paired else piece).reshape(p.shape))
    return pieces


def _write(x: Tensor, params: Sequence[Tensor]) -> None:
    for p, piece in zip(params, _pieces(x, params), strict=True):
        p.copy_(piece)


@full_precision
def _dot(a: Tensor, b: Tensor) -> float:
    return float(mt.vecdot(a, b))


def _largest(x: Tensor) -> float:
    return float(mt.max(mt.abs(x))) if x.size else 0.0


def _number(loss: object) -> float:
    if not isinstance(loss, SupportsFloat):
        raise TypeError(f"LBFGS: the closure must return the loss, not {loss!r:.60}")
    return float(loss)
