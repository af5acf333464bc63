"""From rows to one value for each period."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flowminer.core.columns import Floats, Ints, is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, listed
from flowminer.core.expressions.tree import Name, call
from flowminer.core.node import Context
from flowminer.core.variables import Kind, Role, Variable, level_text, only_one
from flowminer_nodes.model.forecast.timeline import Period, Timeline

MIN_PERIODS = 6

Repeats = Literal["mean", "sum", "last"]


@dataclass(frozen=True, eq=False)
class History:
    time: Variable
    target: Variable
    timeline: Timeline
    values: Floats
    """One for each period; missing in a gap, which is never the first or the last."""

    @classmethod
    def of(cls, data: Dataset, period: Period | None, repeats: Repeats, context: Context) -> History:
        """Gather the rows into periods, and report gaps and repeated times."""
        time, target = _time_variable(data), data.target
        if target.kind != Kind.NUMBER or target.is_class:
            raise DataError(
                f"The target '{target.name}' is {target.level}, but a forecast needs a quantity. Make it interval, "
                "or count its rows by period with an Aggregate node."
            )
        times, values = _times(data, time), data[target.name]
        known = ~np.isnan(times) & ~np.isnan(values)
        if dropped := int(np.count_nonzero(~known)):
            context.note(
                "rows_without_value", f"Left out: {counted(dropped, 'row')} with no time or no '{target.name}'."
            )
        times, values = times[known], values[known]
        _require_periods(len(times))
        if period and times.dtype.kind != "M":
            raise DataError(f"'{time.name}' holds numbers, which have no {period}s. Set the period to auto.")
        timeline, periods = Timeline.gathering(times, period) if period else Timeline.found_in(times)
        order = np.argsort(times, kind="stable")
        groups = pd.Series(values[order]).groupby(periods[order]).agg(["size", "min", "max", repeats])
        _require_periods(len(groups))
        length = int(periods.max()) + 1
        if 2 * len(groups) < length:
            raise DataError(
                f"With periods of {timeline}, only {len(groups):,} of {length:,} have a value. Look for a "
                f"stray value of '{time.name}', choose a longer period, or write times such as 202401 as dates."
            )
        history = cls(time, target, timeline, groups[repeats].reindex(range(length)).to_numpy())
        history._report_repeats(groups[groups["size"] > 1], repeats, expected=period is not None, context=context)
        history._report_gaps(context)
        if period and repeats == "sum" and (rows := groups["size"]).iloc[-1] < 0.75 * rows.median():
            context.warn(
                "short_last_period",
                f"The last {period} has {counted(rows.iloc[-1], 'row')}, against a usual {rows.median():,.0f}. "
                "If it is not over yet, its sum drags the forecast down: filter it out.",
            )
        return history

    def filled(self, end: int) -> Floats:
        """The values before period `end`, with a straight line across each gap. Nothing later is read."""
        known = np.flatnonzero(~np.isnan(self.values[:end]))
        return np.interp(np.arange(end), known, self.values[known])

    def _report_repeats(self, groups: pd.DataFrame, repeats: Repeats, expected: bool, context: Context) -> None:
        if groups.empty:
            return
        if expected:
            context.note("gathered", f"A period's value is the {repeats} of its rows.")
            return
        periods = groups.index.to_numpy()
        table = {"time": self.timeline.times(periods), "rows": groups["size"], "lowest": groups["min"]}
        context.results.tables["repeats"] = pd.DataFrame(
            table | {"highest": groups["max"], "used": groups[repeats]}
        ).reset_index(drop=True)
        context.warn(
            "repeated_times",
            f"Times repeat, with several rows for {counted(len(groups), 'period')}: {self._listed(periods)}. The "
            f"{repeats} is used; the setting 'repeats' changes that. If the rows hold several series, filter to one.",
        )

    def _report_gaps(self, context: Context) -> None:
        empty = np.flatnonzero(np.isnan(self.values))
        if not len(empty):
            return
        breaks = np.diff(empty) > 1
        first, last = empty[np.append(True, breaks)], empty[np.append(breaks, True)]
        context.results.tables["gaps"] = pd.DataFrame(
            {"first": self.timeline.times(first), "last": self.timeline.times(last), "periods": last - first + 1}
        )
        context.warn(
            "gaps",
            f"There are gaps, with no value for {counted(len(empty), 'period')}: {self._listed(empty)}. The fit draws "
            "a straight line across each gap. If an absent period means zero, add its row.",
        )

    def _listed(self, periods: Ints) -> str:
        times = self.timeline.times(periods)
        return listed(np.datetime_as_string(times, "auto") if times.dtype.kind == "M" else map(level_text, times), 3)


def _time_variable(data: Dataset) -> Variable:
    dates = [variable for variable in data.variables.values() if variable.kind == Kind.DATE]
    if time := only_one(data.variables, Role.TIME) or (dates[0] if len(dates) == 1 else None):
        return time
    raise DataError(
        "There is no time variable. Give the role time to a column of dates or of period numbers, "
        "in the data source or a Metadata node."
    )


def _times(data: Dataset, time: Variable) -> NDArray[Any]:
    column = data[time.name]
    if time.kind != Kind.TEXT:
        return column
    dates = data.evaluate(call("date", Name(time.name)))
    if (unread := np.isnan(dates) & ~is_missing(column)).any():
        raise DataError(
            f"The time '{time.name}' holds text that is not a date, such as '{column[int(unread.argmax())]}'. "
            "Write dates as 2024-01-31, or number the periods."
        )
    return dates


def _require_periods(count: int) -> None:
    if count < MIN_PERIODS:
        raise DataError(
            f"A forecast needs at least {MIN_PERIODS} periods with a value, and has {count}. Use more rows."
        )
