"""A fitted regression, whichever solver made it. Term 0 is the intercept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from flowminer.core.columns import Floats


class Test(NamedTuple):
    """Whether a group of terms matters: a chi-square, or an F where there are residual degrees of freedom."""

    statistic: float
    freedom: int
    p_value: float

    @classmethod
    def of(cls, chi_square: float, freedom: int, residual_freedom: float | None) -> "Test":
        from scipy.special import chdtrc, fdtrc

        if freedom == 0 or not chi_square > 0 or (residual_freedom is not None and residual_freedom <= 0):
            return cls(0.0, freedom, 1.0)
        if residual_freedom is None:
            return cls(chi_square, freedom, float(chdtrc(freedom, chi_square)))
        return cls(chi_square / freedom, freedom, float(fdtrc(freedom, residual_freedom, chi_square / freedom)))


@dataclass(frozen=True, eq=False)
class Estimates:
    terms: list[int]
    """The design's columns that were fitted; aliased ones are left out."""
    coefficients: Floats
    """One line for each equation: a multinomial model has one for each class but the last."""
    covariance: Floats
    """Of the coefficients, equation after equation."""
    misfit: float
    """-2 log likelihood, or the sum of squared errors."""
    rows: float
    residual_freedom: float | None = None
    """For a linear model."""
    runaway: Sequence[int] = ()
    """Where the classes are separated: the terms whose coefficients would grow without end."""

    @property
    def deviance(self) -> float:
        """What AIC and SBC start from, as SAS defines them."""
        if self.residual_freedom is None:
            return self.misfit
        return self.rows * float(np.log(max(self.misfit / self.rows, np.finfo(float).tiny)))

    @property
    def aic(self) -> float:
        return self.deviance + 2 * self.coefficients.size

    @property
    def sbc(self) -> float:
        return self.deviance + self.coefficients.size * float(np.log(self.rows))

    def wald_test(self, terms: Sequence[int]) -> Test:
        chosen = np.flatnonzero(np.tile(np.isin(self.terms, terms), len(self.coefficients)))
        covariance = self.covariance[np.ix_(chosen, chosen)]
        if not np.isfinite(covariance).all():
            return Test(0.0, len(chosen), 1.0)
        chi_square, _ = quadratic_form(self.coefficients.ravel()[chosen], covariance, np.diag(covariance))
        return Test.of(chi_square, len(chosen), self.residual_freedom)


class Solver(Protocol):
    def fit(self, terms: Sequence[int], start: Estimates | None = None) -> Estimates: ...

    def entry_tests(self, current: Estimates, candidates: Sequence[Sequence[int]]) -> list[Test]:
        """For each group of terms, whether adding it would help, without fitting it."""


def quadratic_form(vector: Floats, matrix: Floats, scale: Floats) -> tuple[float, int]:
    """v' M^-1 v over the directions in which M is not negligible beside `scale`, and how many those are."""
    root = np.sqrt(np.maximum(scale, np.finfo(float).tiny ** 0.5))
    values, directions = np.linalg.eigh(matrix / np.outer(root, root))
    kept = values > 1e-11
    return float((((vector / root) @ directions[:, kept]) ** 2 / values[kept]).sum()), int(kept.sum())
