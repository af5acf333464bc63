"""Dates as people write them: in any order, with month names, times and zones."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from flowminer.core.columns import DATE_TYPE, Bools, Floats
from flowminer.core.reading.words import matches, to_mask, without

ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
LAST_SHORT_YEAR = 49
"""A two-digit year up to this is in the 2000s."""

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH = "(?:" + "|".join(f"{name}|{name[:3]}" for name in _MONTHS) + r"|sept)\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:t|:|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"[ \x{202f}]?(?P<half>[ap]m)? ?(?:(?P<utc>z|utc|gmt)|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_FORMS = (
    rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?|{_MONTH})[-/.](?P<day>\d\d?)",
    rf"(?P<first>\d\d?)[-/](?P<middle>\d\d?)[-/]{_YEAR}",
    r"(?P<first>\d\d?)\. ?(?P<middle>\d\d?)\. ?(?P<year>\d{4})\.?",
    r"(?P<first>\d\d)\.(?P<middle>\d\d)\.(?P<year>\d\d)",
    rf"{_DAY}[-/ ]?(?P<month>{_MONTH}),?[-/ ]?{_YEAR}",
    rf"(?P<month>{_MONTH})[-/ ]{_DAY},?[-/ ]{_YEAR}",
    r"(?P<year>[12]\d{3})[-/m](?P<month>\d\d)",
    rf"(?P<month>{_MONTH}|\d\d?)[-/ ](?P<year>[12]\d{{3}})",
)
_COMPACT = r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"
_SPREADSHEET_DAY_ZERO = np.datetime64("1899-12-30", "us")
_ANY_FORM = f"(?i){_WEEKDAY}(?:{'|'.join(_FORMS)}){_TIME}"


@dataclass(frozen=True)
class Dates:
    by_order: dict[str, NDArray[Any]]
    """Each text's clock time under each order; NaT where it is then no date."""
    offsets: Floats
    """Minutes ahead of UTC; NaN where no zone is written."""
    short_years: bool = False

    @property
    def valid(self) -> Bools:
        return ~np.isnat(self.by_order["dmy"]) | ~np.isnat(self.by_order["mdy"])

    @property
    def open(self) -> Bools:
        """Those like 01/02/2024, whose value depends on the order."""
        day_first, month_first = self.by_order["dmy"], self.by_order["mdy"]
        return (day_first < month_first) | (day_first > month_first)

    def only_under(self, order: str) -> Bools:
        return ~np.isnat(self.by_order[order]) & np.isnat(self.by_order["mdy" if order == "dmy" else "dmy"])


def look_like_dates(texts: pa.Array) -> Bools:
    return matches(texts, _ANY_FORM)


def parse_dates(texts: pa.Array, *, compact: bool = False) -> Dates:
    """`compact` also takes 20240131 and a spreadsheet's day count 45322, which are otherwise numbers."""
    offsets = np.full(len(texts), np.nan)
    with suppress(pa.ArrowInvalid):
        texts[:64].cast(pa.timestamp("us"))
        iso = texts.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
        return Dates(dict.fromkeys(ORDER_NAMES, iso), offsets)
    by_order = {order: np.full(len(texts), "NaT", DATE_TYPE) for order in ORDER_NAMES}
    texts, left, short_years = pc.utf8_lower(texts), np.flatnonzero(to_mask(texts.is_valid())), False
    for form in (*_FORMS, *[_COMPACT] * compact):
        pattern = f"{_WEEKDAY}{form}{_TIME}"
        found = matches(texts.take(left), pattern)
        rows, left = left[found], left[~found]
        if len(rows):
            groups = pc.extract_regex(texts.take(rows), f"^{pattern}$")
            parts = dict(zip(groups.type.names, groups.flatten(), strict=True))
            clock, offsets[rows] = _clock(parts), _offset(parts)
            short_years |= bool(to_mask(pc.equal(pc.binary_length(parts["year"]), 2)).any())
            for order, days in _days(parts).items():
                by_order[order][rows] = days + clock
        if not len(left):
            break
    if compact and len(rows := left[matches(texts.take(left), r"\d{5}(?:\.\d+)?")]):
        seconds = np.round(texts.take(rows).cast(pa.float64()).to_numpy() * 86400)
        for times in by_order.values():
            times[rows] = _SPREADSHEET_DAY_ZERO + seconds.astype("timedelta64[s]")
    return Dates(by_order, offsets, short_years)


def _whole(texts: pa.Array, absent: int = 0) -> NDArray[np.int64]:
    return without(texts, to_mask(pc.equal(texts, ""))).cast(pa.int64()).fill_null(absent).to_numpy()


def _days(parts: dict[str, pa.Array]) -> dict[str, NDArray[Any]]:
    year, short = _whole(parts["year"]), to_mask(pc.equal(pc.binary_length(parts["year"]), 2))
    if "first" in parts:
        first, middle = _whole(parts["first"]), _whole(parts["middle"])
        return {
            "dmy": _date(year, short, middle, first),
            "mdy": _date(year, short, first, middle),
            "ymd": _date(first, short, middle, year),
        }
    named = pc.index_in(pc.utf8_slice_codeunits(parts["month"], 0, 3), pa.array([name[:3] for name in _MONTHS]))
    month = _whole(without(parts["month"], to_mask(named.is_valid()))) + named.fill_null(-1).to_numpy() + 1
    day = _whole(parts["day"]) if "day" in parts else np.ones_like(year)
    return dict.fromkeys(ORDER_NAMES, _date(year, short, month, day))


def _date(year: NDArray[Any], short: Bools, month: NDArray[Any], day: NDArray[Any]) -> NDArray[Any]:
    year = year + short * np.where(year > LAST_SHORT_YEAR, 1900, 2000)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = (year > 0) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(real, days.astype(DATE_TYPE), np.datetime64("NaT", "us"))


def _clock(parts: dict[str, pa.Array]) -> NDArray[Any]:
    hour, minute, second = (_whole(parts[name]) for name in ("hour", "minute", "second"))
    morning, afternoon = (to_mask(pc.equal(parts["half"], half)) for half in ("am", "pm"))
    hour = hour - 12 * (morning & (hour == 12)) + 12 * (afternoon & (hour < 12))
    micro = _whole(pc.utf8_slice_codeunits(pc.utf8_rpad(parts["fraction"], 6, "0"), 0, 6))
    clock = (((hour * 60 + minute) * 60 + second) * 10**6 + micro).astype("timedelta64[us]")
    real = (clock <= np.timedelta64(1, "D")) & (minute < 60) & (second <= 60)
    return np.where(real, clock, np.timedelta64("NaT", "us"))


def _offset(parts: dict[str, pa.Array]) -> Floats:
    minutes = _whole(parts["zone_hour"]) * 60 + _whole(parts["zone_minute"])
    written = to_mask(pc.or_(pc.not_equal(parts["sign"], ""), pc.not_equal(parts["utc"], "")))
    return np.where(written, np.where(to_mask(pc.equal(parts["sign"], "-")), -minutes, minutes), np.nan)


def in_one_zone(times: NDArray[Any], offsets: Floats, zone: str = "") -> tuple[NDArray[Any], str]:
    """Clock times in `zone`. Without one, in the zone that all share, or else in UTC."""
    written = np.unique(offsets[~np.isnan(offsets)])
    if not len(written):
        return times, zone
    if zone:
        minutes = (int(zone[1:3]) * 60 + int(zone[4:])) * (-1 if zone[0] == "-" else 1)
    else:
        minutes = int(written[0]) if len(written) == 1 else 0
        zone = f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
    return times + np.nan_to_num(minutes - offsets).astype("timedelta64[m]"), zone
