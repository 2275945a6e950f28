# Made from the source by tools/make_stubs.py.
"""AdamW."""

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

    def __init__(
        self,
        params: Iterable[Param | NewAdamGroup],
        lr: Rate = 0.001,
        betas: Betas = (0.9, 0.999),
        eps: Rate = 1e-08,
        weight_decay: float = 0.01,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        exclude_from_weight_decay_fn: ExcludeFn | None = None,
    ) -> None: ...
