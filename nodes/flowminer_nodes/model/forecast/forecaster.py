"""Choosing among the methods from the early part of a series, and forecasting with any of them."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from flowminer.core.columns import Floats
from flowminer_nodes.model.forecast.methods import (
    Adjusted,
    Arima,
    Method,
    Order,
    SeasonalNaive,
    Trend,
    best_arima,
    best_smoothing,
)
from flowminer_nodes.model.forecast.patterns import seasonal_shape

Family = Literal["exponential_smoothing", "arima", "seasonal_naive"]

LONGEST_OWN_SEASON = 13
"""Beyond this, a state for each phase is slow and overfits, so the seasonal shape is taken out first."""
_RECENT_PERIODS = 600
_ORIGINS = 10


class Band(NamedTuple):
    forecast: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Wishes:
    """The parts of the methods' forms that the user fixed."""

    trend: Trend | None
    order: Order | None
    seasonal_order: Order | None


@dataclass(frozen=True, eq=False)
class Series:
    """The recent values as the methods see them: perhaps as logs, then centered and scaled."""

    scaled: Floats
    season: int
    logs: bool
    center: float
    unit: float
    floor: float
    """No forecast or limit goes below this."""

    @classmethod
    def of(cls, values: Floats, season: int, logs: bool, allow_negative: bool) -> Series:
        floor = -np.inf if allow_negative or values.min() < 0 else 0.0
        values = values[-periods_fitted(season) :]
        values = np.log(values) if logs else values
        center, unit = float(values.mean()), float(np.abs(np.diff(values)).mean()) or 1.0
        return cls((values - center) / unit, season, logs, center, unit, floor)

    def restored(self, scaled: Floats) -> Floats:
        values = scaled * self.unit + self.center
        return np.maximum(np.exp(np.minimum(values, 700)) if self.logs else values, self.floor)

    def choose(self, family: Family, wishes: Wishes) -> Method | None:
        """The family's best form, fitted; None if it cannot be fitted."""
        if family == "seasonal_naive":
            return SeasonalNaive(self.season)
        adjusts = self.season > LONGEST_OWN_SEASON and not (family == "arima" and wishes.seasonal_order)
        shape = seasonal_shape(self.scaled, self.season) if adjusts else np.zeros(1)
        values, season = self.scaled - np.resize(shape, len(self.scaled)), 1 if adjusts else self.season
        if family == "arima":
            method: Method | None = best_arima(values, season, wishes.order, wishes.seasonal_order)
        else:
            method = best_smoothing(values, season, wishes.trend)
        return Adjusted(method, shape) if method and adjusts else method

    def forecast(self, method: Method, steps: int, confidence: float) -> Band:
        means, deviations = method.predict(self.scaled, steps)
        margins = NormalDist().inv_cdf(0.5 + confidence / 200) * np.nan_to_num(deviations)
        return Band(*map(self.restored, (means, means - margins, means + margins)))

    def backtest(self, method: Method, steps: int) -> float:
        """The root mean squared error of forecasts made from several points in the last third of the series.

        The parameters come from before the first of those points, if there is enough to estimate them from.
        A series of just two seasons leaves nothing to test on.
        """
        length = len(self.scaled)
        first = max(length - max(length // 3, 1), min(2 * self.season + 4, length - 1))
        if first < 2 * self.season:
            return np.nan
        enough = first >= max(2 * self.season + 4, method.periods_needed if isinstance(method, Arima) else 0)
        errors = []
        with suppress(np.linalg.LinAlgError):
            method = method.fitted(self.scaled[:first]) if enough else method
        for origin in np.unique(np.linspace(first, max(first, length - steps // 2 - 1), _ORIGINS).astype(int)):
            actual = self.scaled[origin : origin + steps]
            errors.append(self.restored(method.predict(self.scaled[:origin], len(actual))[0]) - self.restored(actual))
        return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))

    def coefficients(self, method: Method) -> list[tuple[str, float, float]]:
        """Each parameter with its standard error, where known, in the units of the series or its logs."""
        inner, values = method, self.scaled
        if isinstance(method, Adjusted):
            inner, values = method.inner, values - np.resize(method.shape, len(values))
        estimates = {name: value for name, value in inner.parameters.items() if not name.startswith("initial")}
        if not isinstance(inner, Arima):
            return [(name, value, np.nan) for name, value in estimates.items()]
        errors = inner.standard_errors(values)
        lines = [(name, value, errors[name]) for name, value in estimates.items() if name != "intercept"]
        if inner.constant:
            carried = [sum(v for name, v in estimates.items() if name.startswith(lag)) for lag in ("ar.L", "ar.S")]
            mean = self.unit * estimates["intercept"] / ((1 - carried[0]) * (1 - carried[1]))
            is_drift = inner.order[1] + inner.seasonal_order[1] > 0
            lines.append(("drift", mean, np.nan) if is_drift else ("mean", mean + self.center, np.nan))
        return [*lines, ("variance", inner.variance * self.unit**2, np.nan)]


def periods_fitted(season: int) -> int:
    """Older periods say little about the next ones, and would only slow the fit."""
    return max(_RECENT_PERIODS, 4 * season)


@contextmanager
def fitting() -> Iterator[None]:
    """Wrap all use of the methods in this.

    A search tries forms that do not converge; they lose on their likelihood, so their warnings tell nothing.
    And on matrices this small, more threads make the work many times slower.
    """
    # First, since importing it switches its warnings on and loads the linear algebra that is to be limited.
    import statsmodels.tsa.statespace.sarimax  # noqa: F401

    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), threadpool_limits(1, "blas"):
        yield
