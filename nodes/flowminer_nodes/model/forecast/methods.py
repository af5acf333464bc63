"""The forecasting methods. Each is plain data: a form, and once fitted its parameters.

They expect a series that is scaled to move by about 1 a period.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, TypeVar

import numpy as np
import pandas as pd

from flowminer.core.columns import Floats
from flowminer_nodes.model.forecast.patterns import seasonal_shape

Trend = Literal["none", "linear", "damped"]
Order = tuple[int, int, int]

_MOST_ARIMA_FITS = 12
_TINY = 1e-12


class Method(Protocol):
    def fitted(self, values: Floats) -> Method:
        """The same form, with parameters estimated from these values."""

    def predict(self, values: Floats, steps: int) -> tuple[Floats, Floats]:
        """Means and deviations of what follows `values`, which start where those fitted did and may run longer."""

    @property
    def parameters(self) -> dict[str, float]: ...


@dataclass(frozen=True)
class SeasonalNaive:
    season: int
    parameters: dict[str, float] = field(default_factory=dict)

    def fitted(self, values: Floats) -> SeasonalNaive:
        return self

    def predict(self, values: Floats, steps: int) -> tuple[Floats, Floats]:
        changes = values[self.season :] - values[: -self.season]
        seasons_ahead = np.arange(steps) // self.season + 1
        return np.resize(values[-self.season :], steps), np.sqrt(np.mean(changes**2) * seasons_ahead)

    def __str__(self) -> str:
        return "Naive" if self.season == 1 else f"Seasonal naive[{self.season}]"


@dataclass(frozen=True)
class Smoothing:
    """Exponential smoothing with additive errors, trend and season."""

    trend: Trend
    season: int
    parameters: dict[str, float] = field(default_factory=dict)
    aicc: float = np.inf

    def fitted(self, values: Floats) -> Smoothing:
        model = self._model(values)
        estimates = model.fit(disp=False, return_params=True, maxiter=300)
        # The initial seasonal states are relative to the last of them, which is not estimated.
        aicc = _aicc(model.loglike(estimates), len(estimates) + (self.season == 1), len(values))
        return replace(self, parameters=dict(zip(model.param_names, estimates, strict=True)), aicc=aicc)

    def predict(self, values: Floats, steps: int) -> tuple[Floats, Floats]:
        smoothed = self._model(pd.Series(values)).smooth(np.array(list(self.parameters.values())))
        ahead = smoothed.get_prediction(start=len(values), end=len(values) + steps - 1)
        # The library's variance takes no account of the parameters that were fitted to the same errors.
        allowance = len(values) / max(len(values) - len(self.parameters), 1)
        return np.asarray(ahead.predicted_mean), np.sqrt(allowance * np.asarray(ahead.var_pred_mean))

    def _model(self, values: Any) -> Any:
        from statsmodels.tsa.exponential_smoothing.ets import ETSModel

        return ETSModel(
            values,
            trend=None if self.trend == "none" else "add",
            damped_trend=self.trend == "damped",
            seasonal="add" if self.season > 1 else None,
            seasonal_periods=self.season if self.season > 1 else None,
        )

    def __str__(self) -> str:
        trend = {"none": "N", "linear": "A", "damped": "Ad"}[self.trend]
        return f"ETS(A,{trend},N)" if self.season == 1 else f"ETS(A,{trend},A)[{self.season}]"


@dataclass(frozen=True)
class Arima:
    order: Order
    seasonal_order: Order
    season: int
    constant: bool
    """A mean or, after one difference, a drift."""
    parameters: dict[str, float] = field(default_factory=dict)
    variance: float = 1.0
    aicc: float = np.inf

    @property
    def periods_needed(self) -> int:
        (p, d, q), (seasonal_p, seasonal_d, seasonal_q) = self.order, self.seasonal_order
        lags = max(p + self.season * seasonal_p, q + self.season * seasonal_q)
        return d + self.season * seasonal_d + max(lags, p + q + seasonal_p + seasonal_q + self.constant + 1) + 2

    @property
    def lags_overlap(self) -> bool:
        return any(self.seasonal_order[part] and self.order[part] >= self.season for part in (0, 2))

    def fitted(self, values: Floats) -> Arima:
        # The exact likelihood of the differenced series, which is also the quickest to compute.
        model = self._model(values, simple_differencing=True, concentrate_scale=True)
        estimates = model.fit(disp=False, return_params=True) if model.param_names else np.empty(0)
        filtered = model.filter(estimates, return_ssm=True)
        if not filtered.scale > _TINY:
            return replace(self, parameters=self._exact_fit(model), variance=_TINY, aicc=-np.inf)
        return replace(
            self,
            parameters=dict(zip(model.param_names, estimates, strict=True)),
            variance=filtered.scale * model.nobs / max(model.nobs - len(estimates), 1),
            aicc=_aicc(filtered.llf, len(estimates) + 1, model.nobs),
        )

    def predict(self, values: Floats, steps: int) -> tuple[Floats, Floats]:
        # Filtering with a variance of 1 is sound even where the fit makes no error at all.
        filtered = self._model(values).filter([*self.parameters.values(), 1.0], cov_type="none")
        ahead = filtered.get_forecast(steps)
        return ahead.predicted_mean, np.sqrt(self.variance * ahead.var_pred_mean)

    def standard_errors(self, values: Floats) -> dict[str, float]:
        if not self.parameters:
            return {}
        model = self._model(values, simple_differencing=True, concentrate_scale=True)
        errors = model.filter(list(self.parameters.values()), cov_type="approx").bse
        return dict(zip(self.parameters, errors, strict=True))

    def _exact_fit(self, model: Any) -> dict[str, float]:
        """Differencing left a constant, so there is no noise for a likelihood to describe."""
        return {name: float(model.endog.mean()) * (name == "intercept") for name in model.param_names}

    def _model(self, values: Floats, **options: bool) -> Any:
        from statsmodels.tsa.statespace.sarimax import SARIMAX

        seasonal = (*self.seasonal_order, self.season if any(self.seasonal_order) else 0)
        return SARIMAX(
            values, order=self.order, seasonal_order=seasonal, trend="c" if self.constant else "n", **options
        )

    def __str__(self) -> str:
        seasonal = "({},{},{})".format(*self.seasonal_order) + f"[{self.season}]" if any(self.seasonal_order) else ""
        constant = " with drift" if self.order[1] + self.seasonal_order[1] else " with mean"
        return "ARIMA({},{},{})".format(*self.order) + seasonal + constant * self.constant


@dataclass(frozen=True)
class Adjusted:
    """A method for the series without its seasonal shape, where the season is too long for the method's own."""

    inner: Method
    shape: Floats

    @property
    def parameters(self) -> dict[str, float]:
        return self.inner.parameters

    def fitted(self, values: Floats) -> Adjusted:
        shape = seasonal_shape(values, len(self.shape))
        return Adjusted(self.inner.fitted(values - np.resize(shape, len(values))), shape)

    def predict(self, values: Floats, steps: int) -> tuple[Floats, Floats]:
        swings = np.resize(self.shape, len(values) + steps)
        means, deviations = self.inner.predict(values - swings[: len(values)], steps)
        return means + swings[len(values) :], deviations

    def __str__(self) -> str:
        return f"{self.inner} + season[{len(self.shape)}]"


Form = TypeVar("Form", Smoothing, Arima)


def try_fits(forms: Iterable[Form], values: Floats) -> list[Form]:
    """Each form fitted, leaving out any whose likelihood cannot be computed."""
    fits = []
    for form in forms:
        try:
            fits.append(form.fitted(values))
        except np.linalg.LinAlgError:
            continue
    return fits


def best_smoothing(values: Floats, season: int, trend: Trend | None) -> Smoothing | None:
    trends: tuple[Trend, ...] = (trend,) if trend else ("none", "damped", "linear")
    return min(try_fits((Smoothing(one, season) for one in trends), values), key=lambda fit: fit.aicc, default=None)


def best_arima(values: Floats, season: int, order: Order | None, seasonal_order: Order | None) -> Arima | None:
    """Fill in the orders that are not given: differences by test, then the rest stepwise by AICc."""
    first_seasonal = seasonal_order or (0, int(season > 1), int(season > 1))
    differenced = values
    for _ in range(first_seasonal[1]):
        differenced = differenced[season:] - differenced[:-season]
    first = order or (0, _differences_needed(differenced, most=2 - min(first_seasonal[1], 1)), 1)
    differences = first[1] + first_seasonal[1]
    start = Arima(first, first_seasonal, season, constant=differences == 0 or (differences == 1 and not order))
    simplest = replace(
        start, order=order or (0, first[1], 0), seasonal_order=seasonal_order or (0, first_seasonal[1], 0)
    )
    tried: list[Arima] = []
    fits: list[Arima] = []
    waiting = [simplest, start, replace(start, order=order or (2, first[1], 0))]
    while len(tried) < _MOST_ARIMA_FITS:
        near = _neighbors(min(fits, key=lambda fit: fit.aicc), not order, not seasonal_order) if fits else []
        possible = [form for form in waiting + near if form.periods_needed <= len(values) and not form.lags_overlap]
        untried = [form for form in possible if form not in tried]
        if not untried:
            break
        tried.append(untried[0])
        fits += try_fits(untried[:1], values)
    return min(fits, key=lambda fit: fit.aicc, default=None)


def _neighbors(best: Arima, vary_order: bool, vary_seasonal: bool) -> list[Arima]:
    """The forms one term away."""
    (p, d, q), (seasonal_p, seasonal_d, seasonal_q) = best.order, best.seasonal_order
    form, near = Arima(best.order, best.seasonal_order, best.season, best.constant), []
    if vary_order:
        near += [replace(form, constant=not form.constant)] * (d + seasonal_d == 1)
        orders = [(p + 1, q), (p, q + 1), (p - 1, q), (p, q - 1)]
        near += [replace(form, order=(ar, d, ma)) for ar, ma in orders if 0 <= ar <= 4 and 0 <= ma <= 3]
    if vary_seasonal and best.season > 1:
        orders = [(1 - seasonal_p, seasonal_q), (seasonal_p, 1 - seasonal_q)]
        near += [replace(form, seasonal_order=(ar, seasonal_d, ma)) for ar, ma in orders]
    return near


def _differences_needed(values: Floats, most: int) -> int:
    """Difference while the KPSS test rejects a steady level: at 5% and then, since a second one is risky, at 1%."""
    from statsmodels.tsa.stattools import kpss

    for count in range(most):
        if len(values) < 5 or np.ptp(values) < 1e-9:
            return count
        statistic, _, _, critical = kpss(values, nlags=int(3 * len(values) ** 0.5 / 13))
        if statistic < critical["1%" if count else "5%"]:
            return count
        values = np.diff(values)
    return most


def _aicc(log_likelihood: float, parameters: int, rows: int) -> float:
    if np.isnan(log_likelihood) or rows <= parameters + 1:
        return np.inf
    return float(-2 * log_likelihood + 2 * parameters * rows / (rows - parameters - 1))
