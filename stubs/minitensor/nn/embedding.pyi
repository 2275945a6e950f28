# Made from the source by tools/make_stubs.py.
"""Tables of learnt vectors."""

from typing import Self
from minitensor.core.devices import DeviceLike
from minitensor.core.dtypes import DTypeLike
from minitensor.core.tensor import Tensor
from minitensor.nn.functional.lookup import BagMode
from minitensor.nn.layer import Layer
from minitensor.nn.parameter import Parameter

class _Table(Layer):
    num_embeddings: int
    embedding_dim: int
    padding_idx: int | None
    max_norm: float | None
    norm_type: float
    scale_grad_by_freq: bool
    sparse: bool
    weight: Parameter

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None: ...
    def reset_parameters(self) -> None:
        """Draw the rows afresh."""

def _pretrained(embeddings: Tensor) -> tuple[int, int, Tensor]: ...

class Embedding(_Table):
    """Looks up a row of `weight` for each integer id. The rows start standard normal.

    The row at `padding_idx` starts as zeros, and gets no gradient.

    >>> nn.Embedding(10, 3)(mt.tensor([[1, 2], [9, 0]])).shape
    (2, 2, 3)
    """

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
    ) -> Self:
        """An Embedding over the memory of a matrix, which is not trained unless `freeze` is off."""

    def forward(self, input: Tensor) -> Tensor: ...

class EmbeddingBag(_Table):
    """The sum, mean or maximum of the rows for each bag of ids; see `functional.embedding_bag`.

    >>> nn.EmbeddingBag(10, 3)(mt.tensor([1, 2, 4, 5, 4]), offsets=mt.tensor([0, 2])).shape
    (2, 3)
    """

    mode: BagMode
    include_last_offset: bool

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: BagMode = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None: ...
    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: BagMode = "mean",
        sparse: bool = False,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> Self:
        """A bag over the memory of a matrix, which is not trained unless `freeze` is off."""

    def forward(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor: ...
