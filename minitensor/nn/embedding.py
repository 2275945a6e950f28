"""Tables of learnt vectors."""

from __future__ import annotations

from typing import Self

from minitensor.core.devices import DeviceLike
from minitensor.core.dispatch import as_tensor
from minitensor.core.dtypes import DTypeLike
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.nn import functional, init
from minitensor.nn.functional.arguments import check_choice
from minitensor.nn.functional.lookup import BagMode
from minitensor.nn.layer import Layer, blank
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
    ) -> None:
        name, shape = type(self).__name__, (num_embeddings, embedding_dim)
        if sparse:
            raise ValueError(f"{name}: there are no sparse gradients; leave sparse=False")
        if padding_idx is not None and not -num_embeddings <= padding_idx < num_embeddings:
            raise IndexError(
                f"{name}: padding_idx {padding_idx} is out of range for {num_embeddings} rows"
            )
        if _weight is not None and _weight.shape != shape:
            raise ShapeError(f"{name}: the weight has shape {_weight.shape}, not {shape}")
        self.num_embeddings, self.embedding_dim = shape
        self.padding_idx = None if padding_idx is None else padding_idx % num_embeddings
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        self.weight = blank(shape, device, dtype) if _weight is None else Parameter(_weight)
        self.weight.requires_grad_(not _freeze)
        if _weight is None:
            self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the rows afresh."""
        init.normal_(self.weight)
        if self.padding_idx is not None:
            init.zeros_(self.weight.detach()[self.padding_idx])


def _pretrained(embeddings: Tensor) -> tuple[int, int, Tensor]:
    table = as_tensor("from_pretrained", embeddings)
    if table.ndim != 2:
        raise ShapeError(f"from_pretrained: expected a matrix, got shape {table.shape}")
    return table.shape[0], table.shape[1], table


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
        rows, width, table = _pretrained(embeddings)
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        return cls(rows, width, *options, _weight=table, _freeze=freeze)

    def forward(self, input: Tensor) -> Tensor:
        options = self.max_norm, self.norm_type, self.scale_grad_by_freq, self.sparse
        return functional.embedding(input, self.weight, self.padding_idx, *options)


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
    ) -> None:
        check_choice("EmbeddingBag", "mode", mode, "sum", "mean", "max")
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse, _weight
        super().__init__(num_embeddings, embedding_dim, *options, device=device, dtype=dtype)
        self.mode, self.include_last_offset = mode, include_last_offset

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
        rows, width, table = _pretrained(embeddings)
        options = max_norm, norm_type, scale_grad_by_freq, mode, sparse
        bag = cls(rows, width, *options, table, include_last_offset, padding_idx)
        return bag.requires_grad_(not freeze)

    def forward(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        options = self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode, self.sparse
        rest = per_sample_weights, self.include_last_offset, self.padding_idx
        return functional.embedding_bag(input, self.weight, offsets, *options, *rest)
