"""Einstein summation, as a chain of batched matmuls."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import ShapeError
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast
from minitensor.ops.slices import diagonal
from minitensor.ops.views import tensor_list

_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


class Term(NamedTuple):
    """A tensor with a label for each axis. Axes under an ellipsis are "-1", "-2" and so on."""

    tensor: Tensor
    labels: list[str]

    def arranged(self, labels: Sequence[str]) -> Tensor:
        return mt.permute_dims(self.tensor, [self.labels.index(label) for label in labels])


def einsum(equation: str, /, *operands: Tensor | Sequence[Tensor]) -> Tensor:
    """Sums of products over labelled axes, as in NumPy. An axis of length 1 broadcasts.

    >>> mt.einsum("bij,bjk->bik", mt.ones(5, 2, 3), mt.ones(5, 3, 4)).shape
    (5, 2, 4)
    """
    listed = len(operands) == 1 and isinstance(operands[0], Sequence)
    tensors = tensor_list("einsum", operands[0] if listed else operands)  # type: ignore[arg-type]
    terms, output = _parse(equation, tensors)
    lengths = _lengths(terms)
    dtype = mt.result_type(*tensors)
    terms = [
        _simplified(Term(cast(x, dtypes.compute_dtype(dtype)), labels), lengths)
        for x, labels in terms
    ]

    def needed_beyond(*places: int) -> set[str]:
        return {
            *output,
            *(x for i, term in enumerate(terms) if i not in places for x in term.labels),
        }

    def size_of_product(pair: tuple[int, int]) -> int:
        labels = {*terms[pair[0]].labels, *terms[pair[1]].labels} & needed_beyond(*pair)
        return math.prod(lengths[label] for label in labels)

    terms = [_summed(term, needed_beyond(i)) for i, term in enumerate(terms)]
    while len(terms) > 1:
        i, j = min(itertools.combinations(range(len(terms)), 2), key=size_of_product)
        terms[i] = _contracted(terms[i], terms[j], needed_beyond(i, j), lengths)
        del terms[j]
    result = terms[0].arranged(output)
    result = cast(result, dtype) if dtype in dtypes.HALF else result  # or as autocast left it
    return result.clone() if len(tensors) == 1 else result  # never a view of an operand


def _parse(equation: str, tensors: list[Tensor]) -> tuple[list[Term], list[str]]:
    if not isinstance(equation, str):
        raise TypeError(f"einsum: the equation must be a string, not {type(equation).__name__}")
    inputs, arrow, wanted = "".join(equation.split()).partition("->")
    texts = inputs.split(",")
    if len(texts) != len(tensors):
        raise ValueError(f"einsum: {equation!r} has {len(texts)} terms for {len(tensors)} operands")

    def labels(text: str, hidden: int) -> list[str]:
        match = _TERM.fullmatch(text)
        if match is None:
            raise ValueError(
                f"einsum: {text!r} in {equation!r} is not letters and at most one '...'"
            )
        return [*match[1], *(map(str, range(-hidden, 0)) if match[2] else ()), *match[3]]

    terms = []
    for text, x in zip(texts, tensors, strict=True):
        terms.append(Term(x, labels(text, x.ndim - len(text.replace("...", "")))))
        if len(terms[-1].labels) != x.ndim:
            raise ShapeError(f"einsum: {text!r} does not label each axis of shape {x.shape}")
    seen = [label for term in terms for label in term.labels]
    if not arrow:
        wanted = "..." + "".join(sorted(x for x in seen if x.isalpha() and seen.count(x) == 1))
    output = labels(wanted, len({label for label in seen if not label.isalpha()}))
    if len(set(output)) != len(output) or not set(output) <= set(seen):
        raise ValueError(
            f"einsum: the result's labels in {equation!r} repeat, or are in no operand"
        )
    return terms, output


def _lengths(terms: list[Term]) -> dict[str, int]:
    lengths: dict[str, int] = {}
    for x, labels in terms:
        for label, length in zip(labels, x.shape, strict=True):
            known = lengths.get(label, 1)
            if length != x.shape[labels.index(label)] or (
                1 not in (known, length) and known != length
            ):
                shapes = [term.tensor.shape for term in terms]
                raise ShapeError(f"einsum: axis {label!r} has several lengths in shapes {shapes}")
            lengths[label] = length if known == 1 else known
    return lengths


def _simplified(term: Term, lengths: dict[str, int]) -> Term:
    """The term with a diagonal for each repeated label, and without the axes that broadcast."""
    x, labels = term
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            pair = [i for i, other in enumerate(labels) if other == label][:2]
            x = diagonal(mt.moveaxis(x, pair, (-2, -1)))
            labels = [other for i, other in enumerate(labels) if i not in pair] + [label]
    stretched = [i for i, label in enumerate(labels) if x.shape[i] != lengths[label]]
    return Term(mt.squeeze(x, stretched), [v for i, v in enumerate(labels) if i not in stretched])


def _summed(term: Term, needed: set[str]) -> Term:
    axes = [i for i, label in enumerate(term.labels) if label not in needed]
    if not axes:
        return term
    total = mt.sum(term.tensor, axes, dtype=term.tensor.dtype)
    return Term(total, [label for label in term.labels if label in needed])


def _contracted(a: Term, b: Term, needed: set[str], lengths: dict[str, int]) -> Term:
    batch = [label for label in a.labels if label in b.labels and label in needed]
    inner = [label for label in a.labels if label in b.labels and label not in needed]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]

    def matrices(term: Term, down: list[str], across: list[str]) -> Tensor:
        sizes = [math.prod(lengths[label] for label in group) for group in (down, across)]
        return term.arranged(batch + down + across).reshape(*[lengths[x] for x in batch], *sizes)

    left, right = matrices(a, rows, inner), matrices(b, inner, columns)
    result = left @ right if inner else left * right
    labels = batch + rows + columns
    return Term(result.reshape([lengths[label] for label in labels]), labels)
