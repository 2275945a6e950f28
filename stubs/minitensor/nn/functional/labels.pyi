# Made from the source by tools/make_stubs.py.
"""Losses and encodings of class labels."""

from minitensor.core.errors import DTypeError, ShapeError
from minitensor.core.plan import planned
from minitensor.core.spec import Spec
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.losses import Reduction

class _TargetError(ShapeError, DTypeError):
    """A target has neither the shape of probabilities nor the dtype of labels."""

def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """The cross-entropy of logits, of shape (C,) or (N, C, ...), against class labels.

    The target has the input's shape without the class axis; or it has the input's whole shape, and
    holds probabilities. The mean is over the labels that are not ignored, by their `weight`.

    >>> nn.functional.cross_entropy(mt.zeros(1, 2), mt.tensor([1]))
    tensor(0.6931472, shape=(), dtype=float32)
    """

def _expected_surprise(logits: Tensor, shares: Tensor, weight: Tensor | None) -> Tensor: ...
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
) -> Tensor:
    """Minus the log-probability of each label. It is `cross_entropy` without the log_softmax.

    >>> nn.functional.nll_loss(mt.tensor([[-0.5, -1.0]]), mt.tensor([1])).item()
    1.0
    """

@planned
def _are_plain_rows(x: Spec, labels: Spec) -> bool:
    """Whether Nll serves, with no copy and no loop over a vmap's samples."""

def _over_counted(losses: Tensor, counts: Tensor, weights: Tensor, reduction: Reduction) -> Tensor:
    """Reduce the losses of the labels that count. The mean is by their weights."""

def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """For each label, an int64 vector with a 1 at that place. -1 means up to the largest label.

    >>> nn.functional.one_hot(mt.tensor([2, 0]), 3).tolist()
    [[0, 0, 1], [1, 0, 0]]
    """

def class_axis(name: str, x: Tensor, weight: Tensor | None) -> int: ...
def _cure(logits: tuple[int, ...], labels: tuple[int, ...]) -> str: ...
def check_labels(name: str, x: Tensor, target: Tensor, axis: int, other_way: str = "") -> None: ...
