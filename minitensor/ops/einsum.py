"""Einstein summation, as a chain of batched matmuls."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import minitensor as mt
from minitensor.core import dtypes
from minitensor.core.errors import ShapeError
from minitensor.core.plan import planned
from minitensor.core.shapes import Shape
from minitensor.core.tensor import Tensor
from minitensor.ops.families import cast
from minitensor.ops.slices import diagonal_of
from minitensor.ops.views import tensor_list

_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


Move: TypeAlias = Callable[[Tensor], Tensor]


class Term(NamedTuple):
    """What moves make of a tensor. Axes under an ellipsis are labelled "-1", "-2" and so on."""

    labels: list[str]
    moves: tuple[Move, ...] = ()

    def then(self, labels: list[str], move: Callable[..., Tensor], *given: object) -> Term:
        return Term(labels, (*self.moves, lambda x: move(x, *given)))

    def arranged(self, labels: list[str]) -> Term:
        order = tuple(map(self.labels.index, labels))
        return self if labels == self.labels else self.then(labels, mt.permute_dims, order)

    def of(self, x: Tensor) -> Tensor:
        for move in self.moves:
            x = move(x)
        return x


class Join(NamedTuple):
    """Two tensors, by their places, whose product takes the first's."""

    i: int
    j: int
    left: Term
    right: Term
    product: Callable[[Tensor, Tensor], Tensor]


def einsum(equation: str, /, *operands: Tensor | Sequence[Tensor]) -> Tensor:
    """Sums of products over labelled axes, as in NumPy. An axis of length 1 broadcasts.

    >>> mt.einsum("bij,bjk->bik", mt.ones(5, 2, 3), mt.ones(5, 3, 4)).shape
    (5, 2, 4)
    """
    listed = len(operands) == 1 and isinstance(operands[0], Sequence)
    tensors = tensor_list("einsum", operands[0] if listed else operands)  # type: ignore[arg-type]
    if not isinstance(equation, str):
        raise TypeError(f"einsum: the equation must be a string, not {type(equation).__name__}")
    joins, last = _recipe(equation, *[x._spec.shape for x in tensors])
    dtype = mt.result_type(*tensors)
    tensors = [cast(x, dtypes.compute_dtype(dtype)) for x in tensors]
    for i, j, left, right, product in joins:
        tensors[i] = product(left.of(tensors[i]), right.of(tensors.pop(j)))
    result = last.of(tensors[0])
    result = cast(result, dtype) if dtype in dtypes.HALF else result  # or as autocast left it
    return result if joins else result.clone()  # never a view of an operand


@planned
def _recipe(equation: str, *shapes: Shape) -> tuple[list[Join], Term]:
    """The products to take, in their order, and what is to be done to the last."""
    terms, output = _parse(equation, shapes)
    lengths = _lengths(terms, shapes)
    terms = [_simplified(*pair, lengths) for pair in zip(terms, shapes, strict=True)]

    def needed_beyond(*places: int) -> set[str]:
        return {
            *output,
            *(x for i, term in enumerate(terms) if i not in places for x in term.labels),
        }

    def size_of_product(pair: tuple[int, int]) -> int:
        labels = {*terms[pair[0]].labels, *terms[pair[1]].labels} & needed_beyond(*pair)
        return math.prod(lengths[label] for label in labels)

    terms = [_summed(term, needed_beyond(i)) for i, term in enumerate(terms)]
    joins = []
    while len(terms) > 1:
        i, j = min(itertools.combinations(range(len(terms)), 2), key=size_of_product)
        join, terms[i] = _contracted(i, j, terms, needed_beyond(i, j), lengths)
        joins.append(join)
        del terms[j]
    return joins, terms[0].arranged(output)


def _parse(equation: str, shapes: Sequence[Shape]) -> tuple[list[Term], list[str]]:
    inputs, arrow, wanted = "".join(equation.split()).partition("->")
    texts = inputs.split(",")
    if len(texts) != len(shapes):
        raise ValueError(f"einsum: {equation!r} has {len(texts)} terms for {len(shapes)} operands")

    def labels(text: str, hidden: int) -> list[str]:
        match = _TERM.fullmatch(text)
        if match is None:
            raise ValueError(
                f"einsum: {text!r} in {equation!r} is not letters and at most one '...'"
            )
        return [*match[1], *(map(str, range(-hidden, 0)) if match[2] else ()), *match[3]]

    terms = []
    for text, shape in zip(texts, shapes, strict=True):
        terms.append(Term(labels(text, len(shape) - len(text.replace("...", "")))))
        if len(terms[-1].labels) != len(shape):
            raise ShapeError(f"einsum: {text!r} does not label each axis of shape {shape}")
    seen = [label for term in terms for label in term.labels]
    if not arrow:
        wanted = "..." + "".join(sorted(x for x in seen if x.isalpha() and seen.count(x) == 1))
    output = labels(wanted, len({label for label in seen if not label.isalpha()}))
    if len(set(output)) != len(output) or not set(output) <= set(seen):
        raise ValueError(
            f"einsum: the result's labels in {equation!r} repeat, or are in no operand"
        )
    return terms, output


def _lengths(terms: list[Term], shapes: Sequence[Shape]) -> dict[str, int]:
    lengths: dict[str, int] = {}
    for (labels, _), shape in zip(terms, shapes, strict=True):
        for label, length in zip(labels, shape, strict=True):
            known = lengths.get(label, 1)
            if length != shape[labels.index(label)] or (
                1 not in (known, length) and known != length
            ):
                raise ShapeError(
                    f"einsum: axis {label!r} has several lengths in shapes {list(shapes)}"
                )
            lengths[label] = length if known == 1 else known
    return lengths


def _simplified(term: Term, shape: Shape, lengths: dict[str, int]) -> Term:
    """The term with a diagonal for each repeated label, and without the axes that broadcast."""
    own = dict(zip(term.labels, shape, strict=True))
    for label in own:
        while term.labels.count(label) > 1:
            pair = [i for i, other in enumerate(term.labels) if other == label][:2]
            labels = [other for i, other in enumerate(term.labels) if i not in pair] + [label]
            term = term.then(labels, diagonal_of, 0, *pair)
    return _without(term, {label for label in own if own[label] == lengths[label]}, mt.squeeze)


def _summed(term: Term, needed: set[str]) -> Term:
    return _without(term, needed, lambda x, axes: mt.sum(x, axes, dtype=x.dtype))


def _without(term: Term, kept: set[str], remove: Callable[[Tensor, Shape], Tensor]) -> Term:
    axes = tuple(i for i, label in enumerate(term.labels) if label not in kept)
    return term.then([x for x in term.labels if x in kept], remove, axes) if axes else term


def _contracted(
    i: int, j: int, terms: list[Term], needed: set[str], lengths: dict[str, int]
) -> tuple[Join, Term]:
    """How to multiply two terms as stacks of matrices, and the term that comes of it."""
    a, b = terms[i], terms[j]
    batch = [label for label in a.labels if label in b.labels and label in needed]
    inner = [label for label in a.labels if label in b.labels and label not in needed]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]

    def matrices(term: Term, down: list[str], across: list[str]) -> Term:
        sizes = [math.prod(lengths[label] for label in group) for group in (down, across)]
        term, shape = term.arranged(batch + down + across), (*map(lengths.get, batch), *sizes)
        labels = [*batch, "".join(down), "".join(across)]
        return term if len(down) == len(across) == 1 else term.then(labels, mt.reshape, shape)

    product: Callable[[Tensor, Tensor], Tensor] = mt.matmul if inner else mt.multiply
    join = Join(i, j, matrices(a, rows, inner), matrices(b, inner, columns), product)
    result = Term(labels := batch + rows + columns)
    if not len(rows) == len(columns) == 1:
        result = result.then(labels, mt.reshape, tuple(map(lengths.get, labels)))
    return join, result
