"""A forecast's tables and charts."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from flowminer.core.charts import Guide, Mark, Plot, Series
from flowminer.core.columns import Ints
from flowminer.core.results import Results
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Partition
from flowminer_nodes.model.forecast.forecaster import Band, Family
from flowminer_nodes.model.forecast.history import History
from flowminer_nodes.model.forecast.methods import Method

_PERIODS_DRAWN = 100


class Trial(NamedTuple):
    family: Family
    method: Method
    backtest: float
    """Its root mean squared error within the early periods."""
    held_out: Band | None


def accuracy(history: History, held_out: Band | None, season: int) -> dict[str, float]:
    """The figures on the held-out periods that have a value."""
    if held_out is None:
        return {}
    start = len(history.values) - len(held_out.forecast)
    known = np.flatnonzero(~np.isnan(history.values[start:]))
    actual, (forecast, lower, upper) = history.values[start:][known], (line[known] for line in held_out)
    figures = Outcomes(actual, forecast[None], None, known).statistics()
    early = history.filled(start)
    naive_error = np.abs(early[season:] - early[:-season]).mean()
    return figures | {
        "mape": 100 * float(np.abs(1 - forecast / actual).mean()) if actual.all() else np.nan,
        "mase": figures["mae"] / naive_error if naive_error else np.nan,
        "inside_interval": 100 * float(((lower <= actual) & (actual <= upper)).mean()),
    }


def write_forecast(results: Results, history: History, held_out: Band | None, future: Band, confidence: float) -> None:
    length, horizon = len(history.values), len(future.forecast)
    periods = np.arange(length + horizon)
    bands = np.hstack([band for band in (held_out, future) if band])
    start = len(periods) - bands.shape[1]
    table = pd.DataFrame(
        {
            "time": history.timeline.times(periods),
            "actual": np.pad(history.values, (0, horizon), constant_values=np.nan),
            **dict(zip(Band._fields, np.pad(bands, ((0, 0), (start, 0)), constant_values=np.nan), strict=True)),
            "part": np.repeat(["fit", "holdout", "future"], [start, length - start, horizon]),
        }
    )
    kept = table["actual"].notna() | (periods >= length)
    results.tables = {"forecast": table[kept].reset_index(drop=True)} | results.tables

    interval = f"{confidence:g}% interval"
    shown = periods[max(0, min(start - 1, length - max(_PERIODS_DRAWN, 3 * bands.shape[1]))) : length]
    series, guides = [_line("actual", history, shown, history.values[shown].tolist())], []
    for name, band, span in (
        ("forecast", future, periods[length:]),
        ("holdout forecast", held_out, periods[start:length]),
    ):
        if band:
            x = history.timeline.positions(span).tolist()
            # A band over one period has no width to see.
            limits = {"low": band.lower.tolist(), "high": band.upper.tolist()}
            if len(span) > 1:
                series.append(Series(name, x, band.forecast.tolist()))
            series.append(
                Series(name, x, band.forecast.tolist(), Mark.BAND if len(span) > 1 else Mark.POINTS, **limits)
            )
            guides.append(Guide(x=x[0]))
    note = f"Shaded: the {interval}." + f" The last {len(shown):,} of {length:,} periods." * (len(shown) < length)
    results.charts["forecast"] = _plot(f"Forecast of {history.target.name}", history, series, guides, note)


def write_methods(
    results: Results, model: str, history: History, trials: list[Trial], chosen: Trial, season: int
) -> None:
    lines = [
        {"method": trial.family, "model": str(trial.method), "chosen": trial is chosen, "backtest_rmse": trial.backtest}
        | accuracy(history, trial.held_out, season)
        for trial in trials
    ]
    results.tables["methods"] = pd.DataFrame(lines)
    if chosen.held_out is None:
        return
    figures = accuracy(history, chosen.held_out, season)
    results.tables["fit_statistics"] = pd.DataFrame([{"model": model, "partition": Partition.TEST.value} | figures])
    periods, holdout = np.arange(len(history.values)), len(chosen.held_out.forecast)
    shown = periods[-2 * holdout - 3 :]
    series = [_line("actual", history, shown, history.values[shown].tolist())]
    for trial in trials:
        if trial.held_out:
            series.append(_line(str(trial.method), history, periods[-holdout:], trial.held_out.forecast.tolist()))
    note = f"No method saw these periods. {chosen.method} was chosen before looking at them."
    results.charts["holdout"] = _plot("The methods on the held-out periods", history, series, [], note)


def _line(name: str, history: History, periods: Ints, values: list[float]) -> Series:
    return Series(name, history.timeline.positions(periods).tolist(), values)


def _plot(title: str, history: History, series: list[Series], guides: list[Guide], note: str) -> Plot:
    is_dated = history.timeline.scale != "number"
    return Plot(
        title, history.time.name, history.target.name, series, guides, "time" if is_dated else "linear", note=note
    )
