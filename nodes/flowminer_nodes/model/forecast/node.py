from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field

from flowminer.core.columns import Floats
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted
from flowminer.core.node import Context, Node, Tab
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.statistics import readable
from flowminer_nodes.model.forecast import report
from flowminer_nodes.model.forecast.forecaster import Band, Family, Series, Wishes, fitting, periods_fitted
from flowminer_nodes.model.forecast.history import MIN_PERIODS, History, Repeats
from flowminer_nodes.model.forecast.methods import Method, Order
from flowminer_nodes.model.forecast.patterns import MAX_SEASON, find_season, prefers_logs

_LONGEST_SEASONAL_LAG = 60
_BASELINE_MARGIN = 1.1
"""The other methods can imitate the baseline, so a narrow win of its own is luck."""


def _three_or_none(numbers: list[int]) -> list[int]:
    if len(numbers) not in (0, 3) or (numbers and numbers[1] > 2):
        raise ValueError("Give three numbers, as in [0, 1, 1], the second at most 2; or none.")
    return numbers


OrderSetting = Annotated[list[Annotated[int, Field(ge=0, le=12)]], AfterValidator(_three_or_none)]
_FOR_ARIMA = {"method": ["auto", "arima"]}


class Forecast(Node):
    """Forecast the target through time, by exponential smoothing, ARIMA or a seasonal naive baseline.

    It needs an interval target and a variable with the role time, and uses no inputs. The season, the logs and
    the method are chosen on the early periods alone and judged on the last ones. The method is then refitted
    on all of them, to forecast the future with intervals.
    """

    tab = Tab.MODEL
    icon = "mdi6.chart-timeline-variant"
    keywords = ("time series", "ts exponential smoothing", "arima", "holt-winters", "ets", "seasonal", "trend")

    class Settings(NodeSettings):
        horizon: int = setting(12, "How many future periods to forecast.", ge=1, le=10_000)
        holdout: int | None = setting(
            None,
            "How many of the last periods to judge on. Unset, it is the horizon, up to a fifth of the series.",
            ge=0,
        )
        method: Literal["auto", "exponential_smoothing", "arima", "seasonal_naive"] = setting(
            "auto", "Auto takes the one that forecasts best within the early periods."
        )
        season: int | None = setting(
            None,
            "The periods in one season, such as 12 for months; 1 for none. Unset, it is found.",
            ge=1,
            le=MAX_SEASON,
        )
        transform: Literal["auto", "none", "log"] = setting(
            "auto", "Logs suit a series whose swings grow with its level. Auto tests for that."
        )
        confidence: float = setting(95, "The percentage of values that the intervals should hold.", ge=50, le=99.9)
        period: Literal["auto", "hour", "day", "weekday", "week", "month", "quarter", "year"] = setting(
            "auto", "The calendar period to gather rows into. Auto reads it from the spacing of the times."
        )
        repeats: Repeats = setting("mean", "How several rows of one period become one value.")
        trend: Literal["auto", "none", "linear", "damped"] = setting(
            "auto",
            "The trend in exponential smoothing.",
            advanced=True,
            shown_when={"method": ["auto", "exponential_smoothing"]},
        )
        order: OrderSetting = setting([], "ARIMA's p, d and q. Empty, they are searched for.", shown_when=_FOR_ARIMA)
        seasonal_order: OrderSetting = setting(
            [], "ARIMA's seasonal P, D and Q. Empty, they are searched for.", shown_when=_FOR_ARIMA
        )
        allow_negative: bool = setting(
            False, "Let forecasts and limits go below zero, even though the series never has.", advanced=True
        )

    settings: Settings

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        settings = self.settings
        if data.weights is not None:
            context.warn("frequency_ignored", "A forecast cannot use the frequency variable; each row counts once.")
        if len(data.parts()) > 1:
            context.note(
                "partition_ignored", "A forecast uses every partition, and holds out the last periods instead."
            )
        history = History.of(data, None if settings.period == "auto" else settings.period, settings.repeats, context)
        with fitting():
            self._forecast(history, context)
        # A model earlier on the path must not pass for this forecast in an assessment.
        return replace(data, prediction=None)

    def _forecast(self, history: History, context: Context) -> None:
        settings, results, length = self.settings, context.results, len(history.values)
        holdout = self._holdout(length)
        early = self._early_series(history.filled(length - holdout), history)
        trials = self._trials(early, holdout, context)
        chosen = self._chosen(trials)

        values, logs = history.filled(length), early.logs
        if logs and values.min() <= 0:
            self._refuse_fixed_logs(history)
            context.note("logs_dropped", "A held-out value is not above zero, so the final fit does not take logs.")
            logs = False
        whole = Series.of(values, early.season, logs, settings.allow_negative)
        final, future = self._refitted(chosen.method, whole)

        self._say_what_was_found(history, whole, str(final), future.lower, context)
        coefficients = whole.coefficients(final)
        results.size = len(coefficients)
        if context.reporting:
            report.write_forecast(results, history, chosen.held_out, future, settings.confidence)
            report.write_methods(results, self.id, history, trials, chosen, early.season)
            results.tables["coefficients"] = pd.DataFrame(coefficients, columns=["term", "estimate", "standard_error"])
        judged = report.accuracy(history, chosen.held_out, early.season)
        results.headline = f"RMSE {readable(judged['rmse'])} (holdout)" if holdout else str(final)

    def _refitted(self, method: Method, whole: Series) -> tuple[Method, Band]:
        with suppress(np.linalg.LinAlgError):
            final = method.fitted(whole.scaled)
            future = whole.forecast(final, self.settings.horizon, self.settings.confidence)
            if np.isfinite(future).all():
                return final, future
        raise DataError(f"{method} cannot be fitted to the whole series. Choose another method or lower orders.")

    def _holdout(self, length: int) -> int:
        most = length - MIN_PERIODS
        if self.settings.holdout is None:
            return min(self.settings.horizon, length // 5, most)
        if self.settings.holdout > most:
            raise DataError(
                f"Holding out {self.settings.holdout:,} of {length:,} periods leaves fewer than {MIN_PERIODS} "
                f"to fit. Set the holdout to {most:,} or less."
            )
        return self.settings.holdout

    def _early_series(self, values: Floats, history: History) -> Series:
        settings = self.settings
        season = settings.season or find_season(values, history.timeline.seasons)
        if season == 1 and not settings.season and self._wants_season:
            season = next(iter(history.timeline.seasons), 1) if history.timeline.scale != "number" else 1
        if 2 * season > len(values):
            raise DataError(
                f"A season of {season:,} needs at least {2 * season:,} periods before the holdout, and there are "
                f"{len(values):,}. Shorten the season or the holdout, or set the season to 1."
            )
        if self._wants_season and (season == 1 or season * max(settings.seasonal_order) > _LONGEST_SEASONAL_LAG):
            raise DataError(
                f"A seasonal order needs a season above 1 and lags of at most {_LONGEST_SEASONAL_LAG} periods, and "
                f"the season is {season:,}. Set the season, or leave the seasonal order empty."
            )
        if values.min() <= 0:
            self._refuse_fixed_logs(history)
        recent = values[-periods_fitted(season) :]
        logs = settings.transform == "log" or (
            settings.transform == "auto" and bool(values.min() > 0) and prefers_logs(recent, season)
        )
        return Series.of(values, season, logs, settings.allow_negative)

    @property
    def _wants_season(self) -> bool:
        return self.settings.method in _FOR_ARIMA["method"] and any(self.settings.seasonal_order)

    def _refuse_fixed_logs(self, history: History) -> None:
        if self.settings.transform == "log":
            raise DataError(
                f"'{history.target.name}' has values at or below zero, which have no log. Set the transform to none."
            )

    def _trials(self, early: Series, holdout: int, context: Context) -> list[report.Trial]:
        """The methods asked for and the baseline, each fitted and backtested without the held-out periods."""
        settings = self.settings
        trend = None if settings.trend == "auto" else settings.trend
        wishes = Wishes(trend, _order(settings.order), _order(settings.seasonal_order))
        families = [
            family for family in get_args(Family) if settings.method in ("auto", family) or family == "seasonal_naive"
        ]
        trials = []
        for done, family in enumerate(families, start=1):
            if method := early.choose(family, wishes):
                held_out = early.forecast(method, holdout, settings.confidence) if holdout else None
                trials.append(report.Trial(family, method, early.backtest(method, settings.horizon), held_out))
            context.progress(done / (len(families) + 1))
        return trials

    def _chosen(self, trials: list[report.Trial]) -> report.Trial:
        if asked := [trial for trial in trials if self.settings.method in ("auto", trial.family)]:
            margins = [_BASELINE_MARGIN if trial.family == "seasonal_naive" else 1 for trial in asked]
            return asked[np.nan_to_num(np.multiply([trial.backtest for trial in asked], margins), nan=np.inf).argmin()]
        raise DataError(
            f"The method {self.settings.method} cannot be fitted to the periods before the holdout. "
            "Use lower orders, a shorter holdout or another method."
        )

    def _say_what_was_found(
        self, history: History, whole: Series, method: str, lower: Floats, context: Context
    ) -> None:
        season = f"a season of {whole.season:,}" if whole.season > 1 else "no season"
        context.note(
            "series",
            f"{counted(len(history.values), 'period')} of {history.timeline}, with {season}. "
            f"The forecast is by {method}{' on the logs' * whole.logs}.",
        )
        if len(whole.scaled) < len(history.values):
            context.note("recent_periods", f"Each fit uses the latest {len(whole.scaled):,} periods open to it.")
        if (lower == whole.floor).any():
            context.note("held_at_zero", "The series has never been negative, so the forecast's limits stop at zero.")


def _order(numbers: list[int]) -> Order | None:
    return (numbers[0], numbers[1], numbers[2]) if numbers else None
