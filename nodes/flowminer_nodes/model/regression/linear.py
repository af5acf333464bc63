"""Least squares. One pass over the rows gives a triangle from which any subset of terms is fitted."""

from collections.abc import Sequence

import numpy as np

from flowminer.core.columns import Floats
from flowminer_nodes.model.regression.design import ALIASED, Design, independent, upper_factor
from flowminer_nodes.model.regression.estimates import Estimates, Test


class Linear:
    def __init__(self, design: Design, y: Floats, ridge: float) -> None:
        self._rows = design.total_weight
        self._center = float(np.average(y, weights=design.weights))
        self._triangle = Design([*design.columns, y - self._center], design.weights).triangle()
        # A ridge is one more row for each term but the intercept.
        width = len(design.columns)
        penalty = np.sqrt(ridge) * np.eye(width, width + 1)[1:] if ridge else np.zeros((1, width + 1))
        self._penalized = np.vstack([self._triangle, penalty])

    def fit(self, terms: Sequence[int], start: Estimates | None = None) -> Estimates:
        kept = independent(self._penalized, terms)
        size = len(kept)
        factor = upper_factor(self._penalized[:, [*kept, -1]])
        coefficients = np.linalg.solve(factor[:size, :size], factor[:size, -1]).astype(np.float64)
        errors = float(np.sum((self._triangle[:, -1] - self._triangle[:, kept] @ coefficients) ** 2))
        inverse = np.linalg.inv(factor[:size, :size])
        freedom = self._rows - size
        coefficients[0] += self._center
        variance = max(errors, self._rounding_error) / freedom if freedom > 0 else np.nan
        return Estimates(kept, coefficients[None], variance * inverse @ inverse.T, errors, self._rows, freedom)

    def entry_tests(self, current: Estimates, candidates: Sequence[Sequence[int]]) -> list[Test]:
        basis = np.linalg.qr(self._penalized[:, current.terms]).Q
        remainder = self._penalized - basis @ (basis.T @ self._penalized)
        lengths, residuals = np.linalg.norm(self._penalized, axis=0).clip(min=1e-150), remainder[:, -1]
        tests = []
        for terms in candidates:
            directions, sizes, _ = np.linalg.svd(remainder[:, terms] / lengths[list(terms)], full_matrices=False)
            explained = (residuals @ directions[:, sizes > ALIASED]) ** 2
            freedom = self._rows - len(current.terms) - len(explained)
            left = max(residuals @ residuals - explained.sum(), self._rounding_error)
            tests.append(Test.of(float(explained.sum() * freedom / left), len(explained), freedom))
        return tests

    @property
    def _rounding_error(self) -> float:
        """The squared error that even a perfect fit shows, which no term may take credit for."""
        return max(1e-30 * float(np.sum(self._triangle[:, -1] ** 2)), 1e-290)
