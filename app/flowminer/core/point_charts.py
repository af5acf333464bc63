"""Scatter plots of a dataset's rows, and the groups that color a chart."""

from dataclasses import replace

import numpy as np

from flowminer.core.charts import Mark, Plot, Series
from flowminer.core.columns import Column, Floats, is_missing, kind_of
from flowminer.core.dataset import Dataset
from flowminer.core.grouping import MISSING_LABEL, Groups, by_level, by_range, quantile_cuts
from flowminer.core.sampling import random_rows
from flowminer.core.variables import Kind, Role, Variable, with_role

MOST_POINTS = 5000
MOST_COLORS = 8
_RANGE_COLORS = 4
_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64(0, "us")


def axis_numbers(column: Column) -> Floats:
    """Numbers as they are, and dates as a chart's time scale reads them."""
    return (column - _EPOCH) / _DAY if kind_of(column) == Kind.DATE else column


def chart_groups(
    data: Dataset, variable: Variable, most_levels: int = MOST_COLORS, bins: int = _RANGE_COLORS
) -> Groups:
    """A class variable's commonest levels, or else quantile ranges."""
    column = data[variable.name]
    if variable.kind == Kind.DATE:
        days = np.floor(axis_numbers(column))
        cuts = np.unique(np.ceil(quantile_cuts(days, bins, data.weights))).tolist()
        firsts = [np.fmin.reduce(days, initial=np.inf), *cuts]
        labels = [f"from {np.datetime64(int(day), 'D')}" if np.isfinite(day) else "any" for day in firsts]
        return Groups(by_range(days, cuts).codes, [*labels, MISSING_LABEL])
    if not variable.is_class:
        return by_range(column, quantile_cuts(column, bins, data.weights))
    groups = by_level(column, variable, data.weights, most_levels)
    return replace(groups, labels=[variable.value_labels.get(label, label) for label in groups.labels])


def color_groups(data: Dataset, color: Variable | None) -> Groups:
    """With labels fit for a legend, which has no title."""
    if color is None:
        return Groups(np.zeros(len(data), np.intp), ["rows", MISSING_LABEL])
    groups = chart_groups(data, color)
    return replace(groups, labels=[f"{color.name}: {label}" for label in groups.labels])


def scatter(data: Dataset, x: str, y: str, color: Variable | None, title: str, most: int = MOST_POINTS) -> Plot:
    """A point for each row that has both values, or for a random sample of them."""
    known = ~is_missing(data[x]) & ~is_missing(data[y])
    notes = [f"{np.count_nonzero(~known):,} rows with a missing value are left out."] * (not known.all())
    if data.weights is not None:
        known &= data.weights > 0
        notes.append("Each line of the table is one point, whatever its frequency.")
    rows = data.take(known)
    shown = random_rows(rows, most, "scatter")
    if len(shown) < len(rows):
        notes.insert(0, f"A random sample of {len(shown):,} of {len(rows):,} rows.")
    groups, series = color_groups(shown, color), []
    across, up = shown[x], shown[y]
    for code in np.unique(groups.codes):
        members = groups.codes == code
        positions, row_ids = axis_numbers(across[members]).tolist(), shown.row_ids[members].tolist()
        series.append(Series(groups.labels[code], positions, up[members].tolist(), Mark.POINTS, row_ids=row_ids))
    is_time = kind_of(across) == Kind.DATE
    return Plot(title, x, y, series, x_scale="time" if is_time else "linear", note=" ".join(notes))


def points_by_target(data: Dataset, x: str, y: str, title: str) -> Plot:
    return scatter(data, x, y, next(iter(with_role(data.variables, Role.TARGET)), None), title)
