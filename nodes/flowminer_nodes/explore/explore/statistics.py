"""Each variable's descriptive statistics. A frequency counts as that many rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from flowminer.core.columns import Column, Floats, count_levels, is_missing, quantiles
from flowminer.core.dataset import Dataset
from flowminer.core.grouping import Groups
from flowminer.core.parallel import parallel_map
from flowminer.core.variables import Kind, Variable, level_text

_SHARES = {"minimum": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "maximum": 1}


def summary_tables(data: Dataset, variables: Sequence[Variable]) -> dict[str, pd.DataFrame]:
    """A table for each sort of variable that occurs."""

    def summarize(variable: Variable) -> tuple[str, dict[str, Any]]:
        column, weights = data[variable.name], data.weights
        missing = is_missing(column)
        rows, absent = (len(data), missing.sum()) if weights is None else (weights.sum(), weights[missing].sum())
        line = {"variable": variable.name, "role": variable.role.value, "rows": rows - absent, "missing": absent}
        line["missing_percent"] = 100 * absent / rows
        if absent:
            column, weights = column[~missing], None if weights is None else weights[~missing]
        if variable.kind == Kind.DATE:
            first, last = (column.min(), column.max()) if len(column) else (pd.NaT, pd.NaT)
            return "date_variables", line | {"first": first, "last": last}
        if variable.is_class:
            return "class_variables", line | _class_statistics(column, weights)
        return "interval_variables", line | _interval_statistics(column, weights)

    found = parallel_map(summarize, variables, worthwhile=len(data) > 50_000)
    tables = {
        name: pd.DataFrame([line for sort, line in found if sort == name])
        for name in ("interval_variables", "class_variables", "date_variables")
    }
    return {name: table for name, table in tables.items() if len(table)}


def _interval_statistics(numbers: Floats, weights: Floats | None) -> dict[str, float]:
    """Skewness and excess kurtosis have the small-sample corrections that SAS and Excel use."""
    figures = dict.fromkeys(("mean", "deviation", *_SHARES, "skewness", "kurtosis"), np.nan)
    if not len(numbers):
        return figures
    figures |= zip(_SHARES, quantiles(numbers, list(_SHARES.values()), weights).tolist(), strict=True)
    n = float(len(numbers) if weights is None else weights.sum())
    # In units of the range, fourth powers cannot overflow.
    scale = figures["maximum"] - figures["minimum"] or 1.0
    offsets = numbers - figures["median"]
    shift = np.average(offsets, weights=weights)
    offsets -= shift
    offsets /= scale
    squares = offsets * offsets
    weighted = squares if weights is None else squares * weights
    figures["mean"] = figures["median"] + shift
    if n > 1:
        variance = weighted.sum() / (n - 1)
        figures["deviation"] = scale * variance**0.5
        if variance > 0 and n > 2:
            figures["skewness"] = n / (n - 1) / (n - 2) * (weighted @ offsets) / variance**1.5
        if variance > 0 and n > 3:
            fourth = n * (n + 1) / (n - 1) * (weighted @ squares) / variance**2
            figures["kurtosis"] = (fourth - 3 * (n - 1) ** 2) / (n - 2) / (n - 3)
    return figures


def _class_statistics(column: Column, weights: Floats | None) -> dict[str, Any]:
    counts = pd.Series(count_levels(column, weights), dtype=float)
    line: dict[str, Any] = {"levels": len(counts)}
    commonest = [(level_text(level), 100 * rows / counts.sum()) for level, rows in counts.nlargest(2).items()]
    for name, (level, percent) in zip(("mode", "second"), [*commonest, ("", np.nan), ("", np.nan)], strict=False):
        line |= {name: level, f"{name}_percent": percent}
    return line


def means_by_class(data: Dataset, variable: Variable, classes: Groups) -> pd.DataFrame:
    """An interval variable's mean and deviation in each class of the target."""
    numbers = data[variable.name]
    missing = np.isnan(numbers)
    offsets = numbers - (center := np.nan_to_num(numbers[missing.argmin()]))
    offsets[missing] = 0
    weights = data.weights
    weighted = offsets if weights is None else offsets * weights
    absent, present = Groups(missing * 1, ["", ""]).crossed(classes.codes, len(classes), weights)[::-1]
    sums, squares = classes.totals(weighted), classes.totals(weighted * offsets)
    means = sums / np.where(present > 0, present, np.nan)
    deviations = np.sqrt(np.maximum(squares - sums * means, 0) / np.where(present > 1, present - 1, np.nan))
    table = pd.DataFrame({"variable": variable.name, "class": classes.labels, "rows": present, "missing": absent})
    return table.assign(mean=center + means, deviation=deviations)[present + absent > 0]
