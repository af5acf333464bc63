"""How the variables are distributed, in each class of the target if there is one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.charts import Mark, Plot, Series
from flowminer.core.columns import Floats
from flowminer.core.dataset import Dataset
from flowminer.core.grouping import Groups
from flowminer.core.node import Context
from flowminer.core.parallel import parallel_map
from flowminer.core.point_charts import chart_groups, color_groups
from flowminer.core.variables import Variable
from flowminer_nodes.explore.explore.statistics import means_by_class
from flowminer_nodes.explore.histograms import Histogram

_PANELS = 9
_LEVELS = 12


def report_distributions(
    data: Dataset, variables: Sequence[Variable], target: Variable | None, context: Context
) -> None:
    """`variables` come best first."""
    colors, large = color_groups(data, target), len(data) > 50_000
    intervals, classes = ([v for v in variables if v.is_class == is_class] for is_class in (False, True))
    by_target = f" by {target.name}" if target else ""
    label = "percent of the group" if target else "percent of rows"
    if intervals:
        panels = parallel_map(lambda v: _histogram(data, v, colors), intervals[:_PANELS], worthwhile=large)
        trimmed = " Long tails are cut off." * any(beyond for _, beyond in panels)
        note = (_panel_note(intervals, target) + trimmed).strip()
        lines = [series for panel, _ in panels for series in panel]
        context.results.charts["interval_distributions"] = Plot(
            f"Interval variables{by_target}", "", label, lines, shared_axes=False, note=note
        )
    if intervals and target:
        tables = parallel_map(lambda v: means_by_class(data, v, colors), intervals, worthwhile=large)
        context.results.tables["means_by_target"] = pd.concat(tables, ignore_index=True)
    if classes:
        counted = parallel_map(lambda v: _level_counts(data, v, colors), classes, worthwhile=large)
        bars = [series for _, panel in counted[:_PANELS] for series in panel]
        context.results.tables["levels"] = pd.concat([table for table, _ in counted], ignore_index=True)
        context.results.charts["class_distributions"] = Plot(
            f"Class variables{by_target}", "", label, bars, shared_axes=False, note=_panel_note(classes, target)
        )


def target_chart(data: Dataset, target: Variable) -> Plot:
    plain = color_groups(data, None)
    series = _level_counts(data, target, plain)[1] if target.is_class else _histogram(data, target, plain)[0]
    return Plot("The target", "", "percent of rows", series)


def _histogram(data: Dataset, variable: Variable, colors: Groups) -> tuple[list[Series], int]:
    histogram = Histogram.of(data[variable.name])
    counts = histogram.crossed(colors.codes, len(colors), data.weights)
    mark = Mark.LINE if counts.any(axis=1).sum() > 1 and len(histogram.centers) > 3 else Mark.BARS
    return _shares(counts, histogram.centers, colors, mark, variable.name), histogram.beyond


def _level_counts(data: Dataset, variable: Variable, colors: Groups) -> tuple[pd.DataFrame, list[Series]]:
    groups = chart_groups(data, variable, _LEVELS)
    counts = groups.crossed(colors.codes, len(colors), data.weights)
    levels = [label for label, line in zip(groups.labels, counts, strict=True) if line.any()]
    counts = counts[counts.any(axis=1)]
    rows = counts.sum(axis=1)
    table = pd.DataFrame({"variable": variable.name, "level": levels, "rows": rows, "percent": 100 * rows / rows.sum()})
    if len(present := np.flatnonzero(counts.any(axis=0))) > 1:
        table = table.assign(**{f"percent {colors.labels[code]}": 100 * counts[:, code] / rows for code in present})
    return table, _shares(counts.T, levels, colors, Mark.BARS, variable.name)


def _shares(counts: Floats, x: list[float] | list[str], colors: Groups, mark: Mark, panel: str) -> list[Series]:
    return [
        Series(label, x, (100 * line / line.sum()).tolist(), mark, panel)
        for label, line in zip(colors.labels, counts, strict=True)
        if line.any()
    ]


def _panel_note(variables: Sequence[Variable], target: Variable | None) -> str:
    which = "best" if target else "first"
    return f"The {which} {_PANELS} of {len(variables):,}; name columns to see others." * (len(variables) > _PANELS)
