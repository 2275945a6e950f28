# Made from the source by tools/make_stubs.py.
"""Connectionist temporal classification: the loss of labels that are not aligned with frames."""

from collections.abc import Sequence
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.losses import Reduction

def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor | Sequence[int] | int,
    target_lengths: Tensor | Sequence[int] | int,
    blank: int = 0,
    reduction: Reduction = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Minus the log-probability of all the ways in which the frames can spell each target.

    `log_probs` is (frames, N, classes), or so without N. The targets are padded, (N, labels), or
    joined end to end. "mean" first divides each loss by its target's length. A target that its
    frames cannot spell has an infinite loss, or with `zero_infinity` 0, and no gradient.

    >>> log_probs = mt.log(mt.full((2, 1, 2), 0.5))  # "a" is "aa", "a-" or "-a"
    >>> loss = nn.functional.ctc_loss(log_probs, mt.tensor([[1]]), [2], [1])
    >>> round(mt.exp(-loss).item(), 6)
    0.75
    """

def _lengths(
    role: str, given: Tensor | Sequence[int] | int, frames: Tensor, most: int
) -> Tensor: ...
def _padded(
    targets: Tensor, given: Tensor | Sequence[int] | int, frames: Tensor, blank: int
) -> tuple[Tensor, Tensor]:
    """The checked labels as a matrix, and how many each row has."""
