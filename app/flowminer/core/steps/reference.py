"""The step that compares each row with stored reference rows: neighbors, prototypes or support vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Discriminator

from flowminer.core.columns import Bools, Column, Columns, Floats, Ints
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

    def against(self, references: NDArray[Any]) -> Callable[[NDArray[Any]], NDArray[Any]]:
        """A function of points, giving one line for each point and one column for each reference row."""
        if self.shape == "linear":
            return lambda points: points @ references.T
        if self.shape == "radial":
            distances = Distances(references)
            return lambda points: self._of_distances(distances.squared(points))
        return lambda points: self._of_products((points * self.gamma) @ references.T)

    def _of_distances(self, squares: NDArray[Any]) -> NDArray[Any]:
        squares *= -self.gamma
        return np.exp(squares, out=squares)

    def _of_products(self, products: NDArray[Any]) -> NDArray[Any]:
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

    def mean(self, values: Floats, votes: Floats) -> Floats:
        """For each point, the mean of its neighbors' lines of `values`."""
        starts = np.flatnonzero(np.diff(self.points, prepend=-1))
        totals = np.add.reduceat(values[self.references] * votes[:, None], starts)
        return totals / np.add.reduceat(votes, starts)[:, None]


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

    def find(self, points: Floats, references: "Distances") -> Neighbors:
        squares = references.squared(points)
        cells = np.flatnonzero(within(squares, _kth_least(squares, self.k)))
        point, reference = np.divmod(cells, squares.shape[1])
        if not self.by_distance:
            return Neighbors(point, reference, squares.take(cells).clip(min=0))
        # The matrix product loses the digits of a tiny distance, which is where its inverse needs them.
        offsets = points[point] - references.rows[reference]
        return Neighbors(point, reference, np.einsum("pf,pf->p", offsets, offsets))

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
            points, positions = _distinct(feature_block(self.features, needed, block).T)
            combined = np.vstack([combine(points[piece]) for piece in pieces(len(points), len(self.rows))])
            result[:, block] = combined[positions].T

        parallel_map(fill, row_blocks(rows, max(len(self.features), 128)))
        return dict(zip(self.outputs, result, strict=True))

    def _combiner(self) -> Callable[[Floats], Floats]:
        rule, references, values = self.rule, np.array(self.rows), np.array(self.values)
        if isinstance(rule, Kernel):
            kernel = rule.against(references)
            return lambda points: kernel(points) @ values
        distances, weights = Distances(references), np.array(rule.weights)

        def average(points: Floats) -> Floats:
            neighbors = rule.find(points, distances)
            return neighbors.mean(values, rule.votes(neighbors, weights))

        return average


class Distances:
    """Squared distances to fixed rows, by one matrix product."""

    def __init__(self, rows: NDArray[Any]) -> None:
        self.rows = rows
        squares = np.einsum("rf,rf->r", rows, rows)
        self._extended = np.vstack([-2 * rows.T, np.ones_like(squares), squares])

    def squared(self, points: NDArray[Any]) -> NDArray[Any]:
        squares = np.einsum("pf,pf->p", points, points)
        return np.column_stack([points, squares, np.ones_like(squares)]) @ self._extended


def within(squares: Floats, reach: Floats) -> Bools:
    """The tie rule of `Nearest`."""
    return squares <= reach + TIE_TOLERANCE * (1 + reach)


def pieces(points: int, references: int) -> list[slice]:
    """Ranges of points whose comparisons with every reference row stay in the processor's cache."""
    size = max(32, _CELLS_PER_PIECE // references)
    return [slice(start, min(start + size, points)) for start in range(0, points, size)]


def _kth_least(squares: Floats, k: int) -> Floats:
    """Of each line, as a column. It lies in one of the k groups with the least minimums, so only those are searched."""
    points, width = squares.shape
    groups = 16 * k
    size = width // groups
    if size > 4:
        grouped = squares[:, : size * groups].reshape(points, size, groups)
        best = np.argpartition(grouped.min(axis=1), k - 1, axis=1)[:, :k]
        members = grouped[np.arange(points)[:, None], :, best].reshape(points, -1)
        squares = np.hstack([members, squares[:, size * groups :]])
    return np.partition(squares, k - 1, axis=1)[:, k - 1 : k]


def _distinct(points: Floats) -> tuple[Floats, Ints]:
    """The distinct points, and each point's position among them. Class inputs leave few, each with many ties."""
    keys = np.ascontiguousarray(points).view(f"V{points.shape[1] * points.itemsize}").ravel()
    _, first, positions = np.unique(keys, return_index=True, return_inverse=True)
    return points[first], positions
