"""AdamW."""

from __future__ import annotations

from collections.abc import Iterable

from minitensor.optim.adam import AdamBase, NewAdamGroup
from minitensor.optim.options import Betas, ExcludeFn, Param, Rate


class AdamW(AdamBase):
    """Adam, with weight decay λ applied to the parameter and kept out of the moments.

        p -= lr·λp;  p -= lr·m̂ / (√v̂ + ε)

    A parameter for which `exclude_from_weight_decay_fn` is true has λ = 0.

    Loshchilov and Hutter, "Decoupled Weight Decay Regularization" (2019).

    >>> p = mt.tensor([1.0], requires_grad=True)
    >>> optimizer = optim.AdamW([p], lr=0.1, weight_decay=0.5)
    >>> (p * p).sum().backward()
    >>> optimizer.step()
    >>> round(p.item(), 4)
    0.85
    """

    _decoupled = True

    def __init__(
        self,
        params: Iterable[Param | NewAdamGroup],
        lr: Rate = 1e-3,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-8,
        weight_decay: float = 0.01,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        exclude_from_weight_decay_fn: ExcludeFn | None = None,
    ) -> None:
        defaults = dict(
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            amsgrad=amsgrad,
            maximize=maximize,
        )
        super().__init__(params, defaults, exclude_from_weight_decay_fn)
