"""Columns in memory. Numbers are float64, text is categorical and dates are datetime64[us]."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flowminer.core.variables import Kind, Value, Variable, level_text

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Column: TypeAlias = NDArray[Any] | pd.Categorical
Columns: TypeAlias = Mapping[str, Column]

DATE_TYPE = "datetime64[us]"
MISSING = -1
"""The code of a missing value."""
UNSEEN = -2
"""The code of a value that is not among the given levels."""

_LARGEST_EXACT_INTEGER = 2**53
_MIDDLE = (0.05, 0.95)
_ROWS_FOR_A_GLANCE = 1000


def kind_of(column: Column) -> Kind:
    if isinstance(column, pd.Categorical):
        return Kind.TEXT
    return Kind.DATE if column.dtype.kind == "M" else Kind.NUMBER


def text_column(codes: Ints, levels: Sequence[str]) -> Column:
    """Text from positions in `levels`, which must be distinct; MISSING marks a missing value."""
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"), validate=False)


def relabeled(codes: Ints, labels: Sequence[str | None]) -> Column:
    """Like `text_column`, where labels may repeat or be missing."""
    merged, levels = pd.factorize(pd.array(labels, dtype="str"))
    return text_column(np.append(merged, MISSING)[codes], levels)


def to_column(series: pd.Series) -> Column:
    """Any pandas column in our form. Whole numbers too long for float64 become text, so that ids survive."""
    types = pd.api.types
    if isinstance(series.dtype, pd.CategoricalDtype) and not types.is_string_dtype(series.cat.categories):
        series = series.astype(object)
    series = series.infer_objects()
    if types.is_datetime64_any_dtype(series):
        return series.dt.tz_localize(None).to_numpy(DATE_TYPE)
    too_long = types.is_integer_dtype(series) and (series.abs() > _LARGEST_EXACT_INTEGER).any()
    if types.is_numeric_dtype(series) and not too_long:
        return finite(series.to_numpy(np.float64, na_value=np.nan))
    codes, values = pd.factorize(series)
    if types.is_string_dtype(values):
        return text_column(codes, values.astype("str"))
    return relabeled(codes, [level_text(value) if isinstance(value, float) else str(value) for value in values])


def finite(numbers: Floats) -> Floats:
    """Infinities become missing: no statistic or model can use them."""
    infinite = np.isinf(numbers)
    return np.where(infinite, np.nan, numbers) if infinite.any() else numbers


def is_missing(column: Column) -> Bools:
    return column.codes == MISSING if isinstance(column, pd.Categorical) else np.isnan(column)


def count_levels(column: Column, weights: Floats | None = None) -> dict[Value, float]:
    """Each level that occurs, in rising order, with its rows. Missing values are left out."""
    if isinstance(column, pd.Categorical):
        codes, levels = column.codes, column.categories
    else:
        codes, levels = pd.factorize(column)
    counts = np.bincount(codes.astype(np.intp) + 1, weights, minlength=len(levels) + 1)[1:]
    present = np.flatnonzero(counts)
    return dict(sorted(zip(levels[present].tolist(), counts[present].tolist(), strict=True)))


def in_level_order(levels: Sequence[Value], variable: Variable) -> list[Value]:
    """Sorted levels, rearranged to the order the user gave for an ordinal variable."""
    rank = {text: position for position, text in enumerate(variable.order)}
    return sorted(levels, key=lambda level: rank.get(level_text(level), len(rank)))


def encode(column: Column, levels: Sequence[Value]) -> Ints:
    """Each row's position in `levels`, or MISSING or UNSEEN."""
    if isinstance(column, pd.Categorical):
        return np.append(positions_in(column.categories, levels), MISSING).take(column.codes)
    return np.where(np.isnan(column), MISSING, positions_in(column, levels))


def positions_in(values: Any, levels: Sequence[Value]) -> Ints:
    """Where each value stands in `levels`, or UNSEEN."""
    if isinstance(values, np.ndarray):
        found = pd.Index(levels, dtype=np.float64).get_indexer(values)
        return np.where(found < 0, UNSEEN, found)
    position = {level: index for index, level in enumerate(levels)}
    return np.array([position.get(value, UNSEEN) for value in values.tolist()], dtype=np.intp)


def mean_and_deviation(numbers: Floats, weights: Floats | None = None) -> tuple[float, float]:
    """The mean and sample standard deviation of the known values: NaN and 0 when there are none."""
    known = ~np.isnan(numbers)
    if not known.all():
        numbers, weights = numbers[known], None if weights is None else weights[known]
    total = len(numbers) if weights is None else weights.sum()
    if total == 0:
        return np.nan, 0.0
    # Measuring from one of the values keeps a constant column's deviation exactly zero.
    offsets = numbers - numbers[0]
    shift = np.average(offsets, weights=weights)
    offsets -= shift
    # Squares of very large or small numbers would leave the range of a float.
    size = max(offsets.max(), -offsets.min())
    unit = size if size > 1e100 or 0 < size < 1e-100 else 1
    offsets = offsets if unit == 1 else offsets / unit
    squares = offsets @ (offsets if weights is None else offsets * weights)
    return float(numbers[0] + shift), float(unit * np.sqrt(squares / (total - 1 if total > 1 else total)))


def without_wild(numbers: Floats, deviation: float, weights: Floats | None = None) -> Floats | None:
    """Where a few values, such as a code of 999999, make `deviation` dwarf the rest: the column with those missing."""
    # A glance at some rows spares nearly every column the sort.
    some = np.sort(numbers[np.random.default_rng(0).integers(0, len(numbers), min(len(numbers), _ROWS_FOR_A_GLANCE))])
    some = some[: np.searchsorted(some, np.nan)]
    if not len(some) or not 0 < some[len(some) * 9 // 10] - some[len(some) // 10] < deviation:
        return None
    low, high = quantiles(numbers, _MIDDLE, weights)
    reach = 10 * (high - low)
    if not 0 < reach < deviation:
        return None
    return np.where((numbers < low - reach) | (numbers > high + reach), np.nan, numbers)


def quantiles(numbers: Floats, shares: Sequence[float], weights: Floats | None = None) -> Floats:
    """Quantiles of the known values, averaging at a step as SAS does. A weight counts as that many rows."""
    known = ~np.isnan(numbers) if weights is None else ~np.isnan(numbers) & (weights > 0)
    if not known.any():
        return np.full(len(shares), np.nan)
    if weights is None:
        return np.quantile(numbers[known], shares, method="averaged_inverted_cdf")
    order = np.argsort(numbers[known])
    ordered, reached = numbers[known][order], np.cumsum(weights[known][order])
    wanted = np.asarray(shares) * reached[-1]
    below, above = (np.searchsorted(reached, wanted, side).clip(max=len(order) - 1) for side in ("left", "right"))
    return (ordered[below] + ordered[above]) / 2
