"""Finding the regular periods on which a column of times lies."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from flowminer.core.columns import DATE_TYPE, Floats, Ints
from flowminer.core.errors import DataError

Period = Literal["hour", "day", "weekday", "week", "month", "quarter", "year"]
Scale = Literal["number", "clock", "weekday", "month"]
"""What is counted: plain numbers, microseconds, days from Monday to Friday, or months."""

_SECOND = 1_000_000
_MINUTE, _HOUR, _DAY, _WEEK = (seconds * _SECOND for seconds in (60, 3600, 86_400, 604_800))
_FIRST_MONDAY = np.datetime64("1970-01-05")
_PERIODS: dict[Period, tuple[Scale, int]] = {
    "hour": ("clock", _HOUR),
    "day": ("clock", _DAY),
    "weekday": ("weekday", 1),
    "week": ("clock", _WEEK),
    "month": ("month", 1),
    "quarter": ("month", 3),
    "year": ("month", 12),
}
_UNITS: dict[Scale, dict[str, int]] = {
    "clock": {"week": _WEEK, "day": _DAY, "hour": _HOUR, "minute": _MINUTE, "second": _SECOND},
    "weekday": {"weekday": 1},
    "month": {"year": 12, "quarter": 3, "month": 1},
    "number": {},
}
_JITTER = 0.3
"""How far from a whole number of steps apart two times may be, as when a holiday moves a weekly report."""


@dataclass(frozen=True)
class Timeline:
    """Period 0 is at `start` on the scale, and each later one a `step` further."""

    scale: Scale
    start: float
    step: float
    day: int = 0
    """On the scale of months, the days after the first of the month; 30 is the last day of any month."""

    @classmethod
    def found_in(cls, times: NDArray[Any]) -> tuple[Timeline, Ints]:
        """The timeline that the times lie on, and each one's period."""
        distinct, place = np.unique(times, return_inverse=True)
        if len(distinct) < 2:
            raise DataError("All the rows have the same time. Give the role time to a variable that changes.")
        scale = _scale_of(distinct)
        ticks = _ticks(distinct, scale)
        gaps = np.diff(ticks)
        sizes, counts = np.unique(gaps, return_counts=True)
        step = sizes[counts.argmax()]
        # Where gaps are the rule, the commonest distance is several steps.
        if scale != "number" or sizes[0] < (1 - _JITTER) * step:
            step = sizes[0] if np.allclose(sizes / sizes[0], np.rint(sizes / sizes[0]), rtol=0) else step
        if scale == "clock" and (gaps % step).any():
            # A daily reading taken at about nine is still daily.
            step = next((unit for unit in _UNITS[scale].values() if abs(np.median(gaps) / unit - 1) < 0.1), step)
        steps = np.rint(gaps / step)
        if steps.min() < 1 or np.abs(gaps / step - steps).max() > _JITTER:
            raise DataError(
                "The times are not evenly spaced. For dates, choose a period, such as day or month, to gather "
                "the rows into; for numbers, number the periods 1, 2, 3 and so on."
            )
        periods = np.append(0, np.cumsum(steps)).astype(np.int64)
        if scale == "number":
            step = (ticks[-1] - ticks[0]) / periods[-1]
        # Counting back from the last time keeps the future in step with it.
        timeline = cls(scale, float(ticks[-1] - periods[-1] * step), float(step))
        return replace(timeline, day=_usual_day(distinct)) if scale == "month" else timeline, periods[place]

    @classmethod
    def gathering(cls, dates: NDArray[Any], period: Period) -> tuple[Timeline, Ints]:
        """A timeline of calendar periods, and the one that each date falls in. Weeks start on Monday."""
        scale, step = _PERIODS[period]
        offset = int(_ticks(_FIRST_MONDAY, scale)) if period == "week" else 0
        periods = (_ticks(dates, scale) - offset) // step
        return cls(scale, float(periods.min() * step + offset), step), periods - periods.min()

    def times(self, periods: Ints) -> NDArray[Any]:
        if self.scale == "number":
            return np.round(self.start + periods * self.step, 12)
        ticks = int(self.start) + periods * int(self.step)
        if self.scale == "weekday":
            return np.busday_offset(_FIRST_MONDAY, ticks).astype(DATE_TYPE)
        if self.scale == "month":
            first, following = ((ticks + n).astype("datetime64[M]").astype("datetime64[D]") for n in (0, 1))
            day = np.timedelta64(1, "D")
            return np.minimum(first + self.day * day, following - day).astype(DATE_TYPE)
        return ticks.astype(DATE_TYPE)

    def positions(self, periods: Ints) -> Floats:
        """Where the periods lie on a chart: a number as it is, a date as days since 1970."""
        times = self.times(periods)
        return times if self.scale == "number" else times.astype(np.int64) / _DAY

    @property
    def seasons(self) -> list[int]:
        """The lengths of season that the calendar suggests; for plain numbers, any short one."""
        if self.scale == "number":
            return list(range(2, 61))
        if self.scale == "clock" and self.step in (_WEEK, 2 * _WEEK, 4 * _WEEK):
            return [int(52 * _WEEK // self.step)]
        cycles = {"month": [12], "weekday": [5], "clock": [_MINUTE, _HOUR, _DAY, _WEEK, 365 * _DAY]}[self.scale]
        return [int(cycle // self.step) for cycle in cycles if cycle > self.step and cycle % self.step == 0]

    def __str__(self) -> str:
        for unit, size in _UNITS[self.scale].items():
            if self.step % size == 0:
                return f"one {unit}" if self.step == size else f"{self.step / size:.0f} {unit}s"
        return f"{self.step / _SECOND:g} seconds" if self.scale == "clock" else f"length {self.step:g}"


def _scale_of(distinct: NDArray[Any]) -> Scale:
    if distinct.dtype.kind != "M":
        return "number"
    gaps = np.diff(_ticks(distinct, "clock"))
    if gaps.min() >= 25 * _DAY and (gaps % (4 * _WEEK)).any() and np.diff(_ticks(distinct, "month")).all():
        return "month"
    daily = not (gaps % _DAY).any() and np.median(gaps) == _DAY
    on_weekdays = np.is_busday(distinct.astype("datetime64[D]")).all()
    return "weekday" if daily and on_weekdays and gaps.sum() >= _WEEK else "clock"


def _ticks(times: Any, scale: Scale) -> Any:
    if scale == "weekday":
        # A weekend counts toward the Monday after it.
        return np.busday_count(_FIRST_MONDAY, np.busday_offset(times.astype("datetime64[D]"), 0, roll="forward"))
    return (
        times
        if scale == "number"
        else times.astype("datetime64[M]" if scale == "month" else DATE_TYPE).astype(np.int64)
    )


def _usual_day(dates: NDArray[Any]) -> int:
    days, months = dates.astype("datetime64[D]"), dates.astype("datetime64[M]")
    at_month_end = (days + np.timedelta64(1, "D")).astype("datetime64[M]") != months
    return int(np.bincount(np.where(at_month_end, 30, (days - months).astype(np.int64))).argmax())
