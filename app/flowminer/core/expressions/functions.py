"""Every operator and function: what it takes, what it gives and how it is computed.

A missing argument gives a missing result unless the description says otherwise.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from flowminer.core.columns import DATE_TYPE, Column, Floats, finite, relabeled, to_column
from flowminer.core.variables import Kind, level_text

NUMBER, TEXT, DATE = Kind.NUMBER, Kind.TEXT, Kind.DATE
ANY = None
"""Any kind, so long as all such arguments agree. They arrive as numbers that sort as the values do."""


@dataclass(frozen=True)
class Function:
    takes: tuple[Kind | None, ...]
    gives: Kind | None
    compute: Callable[..., Column]
    usage: str = ""
    """How a user calls it; empty for an operator."""
    description: str = ""
    repeats: bool = False
    """The last argument may be given any number of times."""
    optional: int = 0
    """How many of the last arguments may be left out."""
    is_test: bool = False
    """Gives only 1, 0 or missing."""

    def kind_taken(self, position: int) -> Kind | None:
        return self.takes[min(position, len(self.takes) - 1)]


def _unless_missing(result: Any, *arguments: Floats) -> Floats:
    return np.where(reduce(np.logical_or, map(np.isnan, arguments)), np.nan, result)


def _comparison(compare: Callable[[Floats, Floats], Any]) -> Function:
    return Function((ANY, ANY), NUMBER, lambda a, b: _unless_missing(compare(a, b), a, b), is_test=True)


def _all(*conditions: Floats) -> Floats:
    return np.where(reduce(np.logical_or, (c == 0 for c in conditions)), 0.0, _unless_missing(1.0, *conditions))


def _any(*conditions: Floats) -> Floats:
    return np.where(reduce(np.logical_or, (abs(c) > 0 for c in conditions)), 1.0, _unless_missing(0.0, *conditions))


def _if(condition: Floats, then: Floats, otherwise: Floats) -> Floats:
    return _unless_missing(np.where(condition != 0, then, otherwise), condition)


def _coalesce(*values: Floats) -> Floats:
    return reduce(lambda first, second: np.where(np.isnan(first), second, first), values)


def _round(numbers: Floats, digits: Floats | float = 0.0) -> Floats:
    scale = 10.0 ** np.trunc(digits)
    # The nudge rounds 1.005 up as written, though its nearest float lies just below the half.
    rounded = np.sign(numbers) * np.floor(np.abs(numbers) * scale + 0.500000001) / scale
    # From 2^52 on a float has no fraction left, and adding the half would move it.
    return finite(np.where(np.abs(numbers) >= 2**52 / scale, numbers, rounded)) + 0.0


def _bin(numbers: Floats, *cuts: Floats) -> Floats:
    return _unless_missing(sum((numbers >= cut for cut in cuts), start=np.zeros(1)), numbers, *cuts)


def _which_max(*values: Floats) -> Floats:
    best, position = values[0], np.zeros(1)
    for index, value in enumerate(values[1:], start=1):
        position = np.where(value > best, index, position)
        best = np.maximum(best, value)
    return _unless_missing(position + 1, best)


def _math(name: str, compute: Callable[[Floats], Any], description: str) -> Function:
    return Function((NUMBER,), NUMBER, lambda x: finite(compute(x)), f"{name}(x)", description)


def _on_texts(compute: Callable[..., Any], gives: Kind) -> Callable[..., Column]:
    """Apply a Python function of known values, once for each distinct combination of them."""

    def apply(*arguments: Column) -> Column:
        rows = 0 if any(len(argument) == 0 for argument in arguments) else max(map(len, arguments))
        spread = [argument if len(argument) == rows else argument[np.zeros(rows, int)] for argument in arguments]
        table = pd.DataFrame(dict(enumerate(spread)))
        group = table.groupby(list(table), sort=False, observed=True).ngroup().fillna(-1).to_numpy(int)
        results = [compute(*values) for values in table.dropna().drop_duplicates().itertuples(index=False)]
        return relabeled(group, results) if gives == TEXT else np.array([*results, np.nan], float)[group]

    return apply


def _text(
    usage: str, takes: tuple[Kind, ...], gives: Kind, compute: Callable[..., Any], description: str, **options: bool
) -> Function:
    return Function(takes, gives, _on_texts(compute, gives), usage, description, **options)


def _substring(text: str, start: float, length: float) -> str:
    first = max(int(start), 1) - 1
    return text[first : first + max(int(length), 0)]


def _date_part(name: str, read: Callable[[Any], Any], description: str) -> Function:
    return Function(
        (DATE,), NUMBER, lambda d: np.asarray(read(pd.DatetimeIndex(d)), float), f"{name}(date)", description
    )


def _per_level(convert: Callable[[Any], Any]) -> Callable[[Column], Column]:
    def apply(text: pd.Categorical) -> Column:
        return to_column(pd.Series(convert(text.categories)).reindex(text.codes))

    return apply


def _to_numbers(texts: pd.Index) -> Any:
    return pd.to_numeric(texts, errors="coerce").astype(float)


def _to_dates(texts: pd.Index) -> Any:
    return pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).tz_localize(None).astype(DATE_TYPE)


def logistic(x: Any) -> Any:
    return 1 / (1 + np.exp(-np.maximum(x, -80 if x.dtype == np.float32 else -700)))


FUNCTIONS: dict[str, Function] = {
    "add": Function((NUMBER,), NUMBER, lambda *terms: finite(reduce(np.add, terms)), repeats=True),
    "multiply": Function((NUMBER,), NUMBER, lambda *terms: finite(reduce(np.multiply, terms)), repeats=True),
    "negate": Function((NUMBER,), NUMBER, lambda x: 0.0 - x),
    "divide": Function((NUMBER, NUMBER), NUMBER, lambda a, b: finite(a / b)),
    "equal": _comparison(operator.eq),
    "unequal": _comparison(operator.ne),
    "less": _comparison(operator.lt),
    "at_most": _comparison(operator.le),
    "greater": _comparison(operator.gt),
    "at_least": _comparison(operator.ge),
    "and": Function((NUMBER,), NUMBER, _all, repeats=True, is_test=True),
    "or": Function((NUMBER,), NUMBER, _any, repeats=True, is_test=True),
    "not": Function((NUMBER,), NUMBER, lambda c: _unless_missing(c == 0, c), is_test=True),
    "if": Function((NUMBER, ANY, ANY), ANY, _if, "if(condition, then, otherwise)", "One value or the other."),
    "is_missing": Function(
        (ANY,), NUMBER, lambda x: np.isnan(x) * 1.0, "is_missing(x)", "1 if x is missing, else 0.", is_test=True
    ),
    "coalesce": Function((ANY,), ANY, _coalesce, "coalesce(a, b, ...)", "The first that is not missing.", repeats=True),
    "min": Function((ANY, ANY), ANY, lambda *x: reduce(np.minimum, x), "min(a, b, ...)", "The least.", repeats=True),
    "max": Function((ANY, ANY), ANY, lambda *x: reduce(np.maximum, x), "max(a, b, ...)", "The greatest.", repeats=True),
    "mean": Function(
        (NUMBER, NUMBER), NUMBER, lambda *x: reduce(np.add, x) / len(x), "mean(a, b, ...)", "The average.", repeats=True
    ),
    "which_max": Function(
        (NUMBER,), NUMBER, _which_max, "which_max(a, b, ...)", "Where the first greatest stands, from 1.", repeats=True
    ),
    "bin": Function((NUMBER,), NUMBER, _bin, "bin(x, cut, ...)", "How many of the cuts x has reached.", repeats=True),
    "power": Function(
        (NUMBER, NUMBER), NUMBER, lambda a, b: _unless_missing(finite(a**b), a, b), "power(x, y)", "The same as x ^ y."
    ),
    "mod": Function((NUMBER, NUMBER), NUMBER, np.mod, "mod(x, y)", "The remainder of x / y, with the sign of y."),
    "round": Function((NUMBER, NUMBER), NUMBER, _round, "round(x, digits)", "Halves go away from zero.", optional=1),
    "floor": _math("floor", np.floor, "The whole number at or below x."),
    "ceil": _math("ceil", np.ceil, "The whole number at or above x."),
    "abs": _math("abs", np.abs, "x without its sign."),
    "sign": _math("sign", np.sign, "-1, 0 or 1."),
    "sqrt": _math("sqrt", np.sqrt, "The square root; missing below zero."),
    "exp": _math("exp", np.exp, "e to the power x."),
    "log": _math("log", np.log, "The natural logarithm; missing at or below zero."),
    "log10": _math("log10", np.log10, "The logarithm to base 10."),
    "log2": _math("log2", np.log2, "The logarithm to base 2."),
    "sin": _math("sin", np.sin, "The sine of x radians."),
    "cos": _math("cos", np.cos, "The cosine of x radians."),
    "tan": _math("tan", np.tan, "The tangent of x radians."),
    "tanh": _math("tanh", np.tanh, "The hyperbolic tangent."),
    "logistic": _math("logistic", logistic, "1 / (1 + exp(-x))."),
    "upper": _text("upper(text)", (TEXT,), TEXT, str.upper, "In capitals."),
    "lower": _text("lower(text)", (TEXT,), TEXT, str.lower, "In small letters."),
    "trim": _text("trim(text)", (TEXT,), TEXT, lambda text: text.strip(" "), "Without spaces at either end."),
    "length": _text("length(text)", (TEXT,), NUMBER, len, "The number of characters."),
    "contains": _text("contains(text, part)", (TEXT, TEXT), NUMBER, str.__contains__, "1 or 0.", is_test=True),
    "starts_with": _text("starts_with(text, part)", (TEXT, TEXT), NUMBER, str.startswith, "1 or 0.", is_test=True),
    "substring": _text("substring(text, start, length)", (TEXT, NUMBER, NUMBER), TEXT, _substring, "Counts from 1."),
    "concat": _text("concat(a, b, ...)", (TEXT,), TEXT, lambda *parts: "".join(parts), "Joined texts.", repeats=True),
    "text": _text("text(x)", (NUMBER,), TEXT, level_text, "A number as text."),
    "number": Function((TEXT,), NUMBER, _per_level(_to_numbers), "number(text)", "Missing if it is not a number."),
    "date": Function((TEXT,), DATE, _per_level(_to_dates), 'date("2024-01-31")', "A date from year-month-day text."),
    "year": _date_part("year", lambda dates: dates.year, "The year."),
    "quarter": _date_part("quarter", lambda dates: dates.quarter, "1 to 4."),
    "month": _date_part("month", lambda dates: dates.month, "1 to 12."),
    "day": _date_part("day", lambda dates: dates.day, "The day of the month."),
    "day_of_year": _date_part("day_of_year", lambda dates: dates.day_of_year, "1 to 366."),
    "weekday": _date_part("weekday", lambda dates: dates.day_of_week + 1, "1 for Monday to 7 for Sunday."),
    "hour": _date_part("hour", lambda dates: dates.hour, "0 to 23."),
    "minute": _date_part("minute", lambda dates: dates.minute, "0 to 59."),
    "days_between": Function(
        (DATE, DATE),
        NUMBER,
        lambda a, b: (b - a) / np.timedelta64(1, "D"),
        "days_between(start, end)",
        "With fractions.",
    ),
}
