"""The step that compares each row with stored reference rows: neighbors, prototypes or support vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Discriminator

from flowminer.core.columns import Column, Columns, Floats, Ints
from flowminer.core.expressions.tree import Expression, names_in
from flowminer.core.parallel import parallel_map, row_blocks
from flowminer.core.steps.dense import feature_block

TIE_TOLERANCE = 1e-9
"""Far above rounding error, so that the order in which a distance is summed cannot decide a tie."""
LEAST_DISTANCE = 1e-6
_CELLS_PER_PIECE = 1 << 19


@dataclass(frozen=True)
class Kernel:
    """Each output is the sum, over all reference rows r, of r's value times the kernel of r and the features x.

    linear: x.r    polynomial: (gamma x.r + offset) ^ degree
    radial: exp(-gamma |x - r|^2)    sigmoid: tanh(gamma x.r + offset)
    """

    shape: Literal["linear", "polynomial", "radial", "sigmoid"]
    gamma: float = 1.0
    offset: float = 0.0
    degree: int = 3
    kind: Literal["kernel"] = "kernel"

    def between(self, points: NDArray[Any], references: NDArray[Any]) -> NDArray[Any]:
        """One line for each point and one column for each reference row."""
        if self.shape == "linear":
            return points @ references.T
        if self.shape == "radial":
            exponents = _as_points(points) @ _as_references(references).T
            exponents *= -self.gamma
            return np.exp(exponents, out=exponents)
        products = (points * self.gamma) @ references.T
        products += self.offset
        if self.shape == "sigmoid":
            return np.tanh(products, out=products)
        powers = products.copy()
        for _ in range(self.degree - 1):  # Many times quicker than numpy's general power.
            powers *= products
        return powers


class Neighbors(NamedTuple):
    """Pairs of a point and one of its neighbors, by position, ordered by point."""

    points: Ints
    references: Ints
    squared_distances: Floats


@dataclass(frozen=True)
class Nearest:
    """Each output is the weighted mean of the neighbors' values.

    With d the k-th least squared Euclidean distance, the neighbors are all reference rows whose squared distance is
    at most d + TIE_TOLERANCE * (1 + d). So tied rows all count, and their order never matters.
    """

    k: int
    """At most the number of reference rows."""
    weights: tuple[float, ...] = ()
    """One for each reference row; empty when all are 1."""
    by_distance: bool = False
    """Also divide each weight by max(distance, LEAST_DISTANCE). That distance is not squared."""
    kind: Literal["nearest"] = "nearest"

    def finder(self, references: Floats) -> Callable[[Floats], Neighbors]:
        """A function from a few points to their neighbors."""
        extended = _as_references(references).T.copy()

        def find(points: Floats) -> Neighbors:
            squares = _as_points(points) @ extended
            reach = np.partition(squares, self.k - 1, axis=1)[:, self.k - 1 : self.k]
            cells = np.flatnonzero(squares <= reach + TIE_TOLERANCE * (1 + reach))
            point, reference = np.divmod(cells, len(references))
            if not self.by_distance:
                return Neighbors(point, reference, squares.take(cells).clip(min=0))
            # The matrix product loses the digits of a tiny distance, which is where its inverse needs them.
            offsets = points[point] - references[reference]
            return Neighbors(point, reference, np.einsum("pf,pf->p", offsets, offsets))

        return find

    def votes(self, neighbors: Neighbors, weights: Floats) -> Floats:
        """What each neighbor counts for, given `self.weights` as an array."""
        votes = weights[neighbors.references] if len(weights) else np.ones(len(neighbors.references))
        if self.by_distance:
            votes /= np.sqrt(neighbors.squared_distances).clip(min=LEAST_DISTANCE)
        return votes


@dataclass(frozen=True)
class ReferenceSet:
    features: tuple[Expression, ...]
    """Numbers that are never missing."""
    rows: list[list[float]]
    """One list for each reference row, with one number for each feature."""
    values: list[list[float]]
    """One list for each reference row, with one number for each output."""
    rule: Annotated[Kernel | Nearest, Discriminator("kind")]
    outputs: tuple[str, ...]
    holds_training_rows: bool = True
    """The reference rows are training rows, which anyone given the model can read back."""
    kind: Literal["reference_set"] = "reference_set"

    @property
    def reads(self) -> tuple[str, ...]:
        return names_in(*self.features)

    def apply(self, columns: Columns, rows: int) -> dict[str, Column]:
        needed = {name: columns[name] for name in self.reads}
        combine = self._combiner()
        result = np.empty((len(self.outputs), rows))

        def fill(block: slice) -> None:
            points = feature_block(self.features, needed, block).T
            for piece in pieces(len(points), len(self.rows)):
                result[:, block][:, piece] = combine(points[piece]).T

        parallel_map(fill, row_blocks(rows, max(len(self.features), 128)))
        return dict(zip(self.outputs, result, strict=True))

    def _combiner(self) -> Callable[[Floats], Floats]:
        rule, references, values = self.rule, np.array(self.rows), np.array(self.values)
        if isinstance(rule, Kernel):
            return lambda points: rule.between(points, references) @ values
        find, weights = rule.finder(references), np.array(rule.weights)

        def average(points: Floats) -> Floats:
            neighbors = find(points)
            votes, starts = rule.votes(neighbors, weights), np.searchsorted(neighbors.points, np.arange(len(points)))
            totals = np.add.reduceat(values[neighbors.references] * votes[:, None], starts)
            return totals / np.add.reduceat(votes, starts)[:, None]

        return average


def pieces(points: int, references: int) -> list[slice]:
    """Ranges of points whose comparisons with every reference row stay in the processor's cache."""
    size = max(32, _CELLS_PER_PIECE // references)
    return [slice(start, min(start + size, points)) for start in range(0, points, size)]


def _as_points(rows: NDArray[Any]) -> NDArray[Any]:
    """With `_as_references`, extends rows so that one matrix product gives their squared distances."""
    squares = np.einsum("rf,rf->r", rows, rows)
    return np.column_stack([rows, squares, np.ones_like(squares)])


def _as_references(rows: NDArray[Any]) -> NDArray[Any]:
    squares = np.einsum("rf,rf->r", rows, rows)
    return np.column_stack([-2 * rows, np.ones_like(squares), squares])
