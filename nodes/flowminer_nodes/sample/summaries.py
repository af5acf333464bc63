"""A statistic of one column for each group of rows."""

from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.columns import MISSING, Column, Floats, Ints, is_missing
from flowminer.core.variables import Kind, Variable
from flowminer_nodes.sample.tables import first_rows, rows_or_missing, value_codes

Statistic = Literal["mean", "sum", "median", "deviation", "min", "max", "count", "distinct", "mode", "first", "last"]
COUNTING: tuple[Statistic, ...] = ("count", "distinct")
PICKING: tuple[Statistic, ...] = ("min", "max", "mode", "first", "last")
"""These give one of the column's own values."""


def applies(statistic: Statistic, variable: Variable) -> bool:
    if statistic in ("min", "max"):
        return variable.kind != Kind.TEXT
    return variable.kind == Kind.NUMBER or statistic in (*COUNTING, *PICKING)


def summarize(statistic: Statistic, column: Column, groups: Ints, count: int, weights: Floats | None) -> Column:
    """Missing values, and rows with no weight, are left out. A group with no value is missing, or counts 0."""
    known = ~is_missing(column) if weights is None else ~is_missing(column) & (weights > 0)
    if not known.all():
        column, groups, weights = column[known], groups[known], None if weights is None else weights[known]
    match statistic:
        case "first":
            return rows_or_missing(column, first_rows(groups, count))
        case "last":
            return rows_or_missing(column[::-1], first_rows(groups[::-1], count))
        case "mode" | "distinct":
            return _by_value(statistic, column, groups, count, weights)
        case "median" if weights is not None:
            return _weighted_median(column, groups, count, weights)
        case "min" | "max" | "median":
            keys = pd.Categorical.from_codes(groups, pd.RangeIndex(count), validate=False)
            return pd.Series(column, copy=False).groupby(keys, observed=False).agg(statistic).to_numpy()
    return _from_sums(statistic, column, groups, count, weights)


def _from_sums(statistic: Statistic, column: Column, groups: Ints, count: int, weights: Floats | None) -> Floats:
    sizes = np.bincount(groups, weights, count).astype(np.float64)
    if statistic == "count":
        return sizes

    def total(values: Floats) -> Floats:
        return np.where(sizes > 0, np.bincount(groups, values if weights is None else values * weights, count), np.nan)

    if statistic == "sum":
        return total(column)
    means = total(column) / np.where(sizes > 0, sizes, np.nan)
    if statistic == "mean":
        return means
    return np.sqrt(total((column - means[groups]) ** 2) / np.where(sizes > 1, sizes - 1, np.nan))


def _by_value(statistic: Statistic, column: Column, groups: Ints, count: int, weights: Floats | None) -> Column:
    codes, values = value_codes(column, ordered=statistic == "mode")
    pair_of_row, pairs = pd.factorize(groups * values + codes)
    group_of_pair, value_of_pair = np.divmod(pairs, values)
    if statistic == "distinct":
        return np.bincount(group_of_pair, minlength=count).astype(np.float64)
    sizes, largest = np.bincount(pair_of_row, weights).astype(np.float64), np.zeros(count)
    np.maximum.at(largest, group_of_pair, sizes)
    # Among equally common values, the one that sorts first.
    commonest, modes = sizes == largest[group_of_pair], np.full(count, values)
    np.minimum.at(modes, group_of_pair[commonest], value_of_pair[commonest])
    return rows_or_missing(column, np.append(first_rows(codes, values), MISSING)[modes])


def _weighted_median(numbers: Floats, groups: Ints, count: int, weights: Floats) -> Floats:
    order = np.lexsort((numbers, groups))
    numbers, groups, weights = numbers[order], groups[order], weights[order]
    reached = pd.Series(weights).groupby(groups).cumsum().to_numpy()
    half = np.bincount(groups, weights, count)[groups] / 2
    below, above = (
        rows_or_missing(numbers[past], first_rows(groups[past], count)) for past in (reached >= half, reached > half)
    )
    return (below + above) / 2
