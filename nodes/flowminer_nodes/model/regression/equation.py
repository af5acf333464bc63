"""A fitted regression in the inputs' own units."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowminer.core.columns import Floats, mean_and_deviation, without_wild
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.expressions.tree import Expression, call
from flowminer.core.parallel import parallel_map
from flowminer_nodes.model.regression.design import Design
from flowminer_nodes.model.regression.effects import Effect
from flowminer_nodes.model.regression.estimates import Estimates


class Layout:
    """The design that the solvers see, in which number columns are standardized, and the way back."""

    def __init__(self, effects: Sequence[Effect], train: Dataset) -> None:
        self.effects = effects
        self.labels = ["Intercept", *(label for effect in effects for label in effect.labels)]
        ends = list(itertools.accumulate((len(effect.labels) for effect in effects), initial=1))
        self.terms = [list(range(start, stop)) for start, stop in itertools.pairwise(ends)]
        """Each effect's columns."""

        def prepared(effect: Effect) -> list[tuple[NDArray[Any], float, float]]:
            return [_standardized(column, train.weights, effect.name) for column in effect.columns(train)]

        parts = itertools.chain.from_iterable(parallel_map(prepared, effects, worthwhile=len(train) > 50_000))
        columns, centers, scales = zip((np.ones(len(train), np.int8), 0.0, 1.0), *parts, strict=True)
        self.design = Design(columns, train.weights)
        self.centers, self.scales = np.array(centers), np.array(scales)


def _standardized(column: NDArray[Any], weights: Floats | None, name: str) -> tuple[NDArray[Any], float, float]:
    if column.dtype == np.int8:
        return column, 0.0, 1.0
    if not np.abs(column).max() < 1e150:
        raise DataError(f"The term '{name}' has values too large to square. Rescale the input, or lower the degree.")
    center, scale = mean_and_deviation(column, weights)
    # On a wild value's scale the true coefficient is huge, and the slow climb to it would pass for separation.
    if (tame := without_wild(column, scale, weights)) is not None:
        center, scale = mean_and_deviation(tame, weights)
    return (column - center) / (scale or 1), center, scale or 1


@dataclass(frozen=True, eq=False)
class Equation:
    layout: Layout
    chosen: frozenset[int]
    """Positions of the effects in the model."""
    estimates: Estimates

    @cached_property
    def _to_own_units(self) -> Floats:
        """From the fitted, standardized terms to every term of the layout."""
        fitted, scales = self.estimates.terms, self.layout.scales[self.estimates.terms]
        matrix = np.zeros((len(self.layout.labels), len(fitted)))
        matrix[fitted, range(len(fitted))] = 1 / scales
        matrix[0] -= self.layout.centers[fitted] / scales
        return matrix

    @cached_property
    def coefficients(self) -> Floats:
        """For every term of the layout; 0 for those not fitted."""
        return self.estimates.coefficients @ self._to_own_units.T

    def covariance(self, line: int) -> Floats:
        own = slice(line * len(self.estimates.terms), (line + 1) * len(self.estimates.terms))
        return self._to_own_units @ self.estimates.covariance[own, own] @ self._to_own_units.T

    def effects(self) -> Iterator[tuple[Effect, list[int]]]:
        return ((self.layout.effects[index], self.layout.terms[index]) for index in sorted(self.chosen))

    def aliased(self) -> list[str]:
        fitted = set(self.estimates.terms)
        return [self.layout.labels[term] for _, terms in self.effects() for term in terms if term not in fitted]

    def expressions(self) -> list[Expression]:
        """The prediction, or each class's log odds against the last."""
        return [
            call(
                "add",
                line[0],
                *(part for effect, terms in self.effects() for part in effect.contributions(line[terms])),
            )
            for line in self.coefficients
        ]

    def written(self, line: int) -> str:
        values = self.coefficients[line]
        parts = [part for effect, terms in self.effects() for part in effect.written(values[terms])]
        lines = [f"    {'-' if value < 0 else '+'} {abs(value):.10g} * {text}" for value, text in parts if value]
        return "\n".join([f"{values[0]:.10g}", *lines])
