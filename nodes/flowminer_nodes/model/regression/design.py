"""A design matrix kept as separate columns, and its triangular factor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from flowminer.core.columns import Floats
from flowminer.core.parallel import parallel_map, row_blocks

Result = TypeVar("Result")

# Normal equations square the condition number; past this they would lose more than 6 of 16 digits.
WELL_CONDITIONED = 1e3
# What is left of a column after the earlier ones, relative to its length, below which it adds nothing.
ALIASED = 1e-11
# Each block gives a square matrix; they are combined before more cells than this pile up.
_CELLS_HELD = 1 << 21


@dataclass(frozen=True, eq=False)
class Design:
    """Indicator columns stay one byte wide; only a block of rows at a time becomes a float matrix."""

    columns: Sequence[NDArray[Any]]
    weights: Floats | None = None

    @property
    def rows(self) -> int:
        return len(self.columns[0])

    @property
    def total_weight(self) -> float:
        return self.rows if self.weights is None else float(self.weights.sum())

    def choose(self, terms: Sequence[int]) -> Design:
        return Design([self.columns[term] for term in terms], self.weights)

    def every(self, step: int) -> Design:
        weights = None if self.weights is None else self.weights[::step].copy()
        return Design([column[::step].copy() for column in self.columns], weights)

    def fold(
        self,
        function: Callable[[Floats, slice], Result],
        combine: Callable[[list[Result]], Result],
        widening: int = 1,
    ) -> Result:
        """Apply `function` to each block, a line for each term, which it may overwrite. Combine what comes out."""

        def on_block(block: slice) -> Result:
            x = np.concatenate([column[block] for column in self.columns], dtype=np.float64)
            return function(x.reshape(len(self.columns), -1), block)

        width = widening * len(self.columns)
        blocks, at_once = row_blocks(self.rows, 2 * width), max(_CELLS_HELD // width**2, 4)
        results: list[Result] = []
        for start in range(0, len(blocks), at_once):
            results = [combine(results + parallel_map(on_block, blocks[start : start + at_once]))]
        return results[0]

    def triangle(self) -> Floats:
        """R such that R'R = X'WX: from the normal equations where they are safe, else by QR."""
        factor = self.safe_triangle()
        return self.exact_triangle() if factor is None else factor

    def exact_triangle(self) -> Floats:
        return self.fold(
            lambda x, block: upper_factor(self._weighted(x, block).T), lambda parts: upper_factor(np.vstack(parts))
        )

    def safe_triangle(self) -> Floats | None:
        """R from the normal equations, or None if the terms are close to collinear."""

        def gram_of(x: Floats, block: slice) -> Floats:
            x = self._weighted(x, block)
            return x @ x.T

        gram = self.fold(gram_of, lambda parts: np.add.reduce(parts))
        lengths = np.sqrt(np.diag(gram))
        if lengths.all():
            spectrum = np.linalg.eigvalsh(gram / np.outer(lengths, lengths))
            if spectrum[0] * WELL_CONDITIONED**2 > spectrum[-1]:
                return np.asarray(np.linalg.cholesky(gram, upper=True), np.float64)
        return None

    def _weighted(self, x: Floats, block: slice) -> Floats:
        return x if self.weights is None else x * np.sqrt(self.weights[block])


def upper_factor(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"), np.float64)


def independent(triangle: Floats, terms: Sequence[int]) -> list[int]:
    """The terms, less each one that those before it already explain."""
    columns = triangle[:, terms]
    lengths = np.linalg.norm(columns, axis=0)
    if len(terms) <= len(triangle) and (np.abs(np.diag(upper_factor(columns))) > ALIASED * lengths).all():
        return list(terms)
    basis = np.empty((len(terms), len(triangle)))
    kept: list[int] = []
    for term, column, length in zip(terms, columns.T, lengths, strict=True):
        found = basis[: len(kept)]
        for _ in range(2):  # The second pass removes the first one's rounding error.
            column = column - found @ column @ found
        if (remainder := np.linalg.norm(column)) > ALIASED * length:
            basis[len(kept)] = column / remainder
            kept.append(term)
    return kept
