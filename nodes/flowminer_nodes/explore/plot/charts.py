"""Histograms, bars, boxes and lines. Each summarizes every row, and counts a frequency as that many rows."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from flowminer.core.charts import Mark, Plot, Series
from flowminer.core.columns import Floats, Ints, is_missing, quantiles
from flowminer.core.dataset import Dataset
from flowminer.core.errors import counted
from flowminer.core.grouping import Groups
from flowminer.core.point_charts import axis_numbers, chart_groups, color_groups
from flowminer.core.variables import Kind, Variable
from flowminer_nodes.explore.histograms import Histogram

Statistic = Literal["mean", "sum", "median"]
_MOST_CATEGORIES = 30
_RANGES = 8
_MOST_LINE_POINTS = 2000
_LINE_BINS = 200
_UPRIGHT_CATEGORIES = 12
_FENCE = 1.5
_MOST_OUTLIERS = 100


class _Box(NamedTuple):
    low: float = np.nan
    lower: float = np.nan
    median: float = np.nan
    upper: float = np.nan
    high: float = np.nan
    outliers: tuple[float, ...] = ()
    thinned: bool = False

    @classmethod
    def of(cls, numbers: Floats, weights: Floats | None) -> "_Box":
        lower, median, upper = quantiles(numbers, [0.25, 0.5, 0.75], weights).tolist()
        reach = _FENCE * (upper - lower)
        inside = (numbers >= lower - reach) & (numbers <= upper + reach)
        low, high = float(numbers.min(initial=lower, where=inside)), float(numbers.max(initial=upper, where=inside))
        far = np.unique(numbers[~inside])
        drawn = far[np.linspace(0, len(far) - 1, min(len(far), _MOST_OUTLIERS)).round().astype(int)]
        return cls(low, lower, median, upper, high, tuple(drawn.tolist()), len(drawn) < len(far))


@dataclass(frozen=True, eq=False)
class Drawing:
    """What to draw. Each method gives one kind of chart."""

    data: Dataset
    x: Variable
    y: Variable | None
    color: Variable | None
    statistic: Statistic
    percent: bool
    bins: int | None

    def histogram(self) -> Plot:
        histogram, colors = Histogram.of(axis_numbers(self.data[self.x.name]), self.bins), self._colors
        counts = histogram.crossed(colors.codes, len(colors), self.data.weights)
        note = self._left_out(
            self.x
        ) + f" {counted(histogram.beyond, 'row')} lie beyond the axis; set bins to show all." * (histogram.beyond > 0)
        series, label = self._stacked(counts, histogram.centers, colors)
        return Plot(
            f"Distribution of {self.x.name}", self.x.name, label, series, x_scale=self._scale, note=note.strip()
        )

    def bar(self) -> Plot:
        groups, colors = self._categories(self.x), self._colors
        counts = groups.crossed(colors.codes, len(colors), self.data.weights)
        shown = counts.any(axis=1)
        labels = np.array(groups.labels)[shown].tolist()
        sideways = len(labels) > _UPRIGHT_CATEGORIES
        if self.y is None:
            series, label = self._stacked(counts[shown].T, labels, colors)
            return Plot(f"Rows by {self.x.name}", self.x.name, label, series, horizontal=sideways)
        values = self._summaries(groups.codes, len(groups), colors)[:, shown]
        series = [
            Series(name, labels, line.tolist(), Mark.BARS)
            for name, line in zip(colors.labels, values, strict=True)
            if not np.isnan(line).all()
        ]
        title = f"{self.y.name} by {self.x.name}"
        return Plot(title, self.x.name, self._y_label, series, horizontal=sideways, note=self._left_out(self.y))

    def box(self) -> Plot:
        """Of y for each level of x or, with no y, of x itself."""
        measured, colors = self.y or self.x, self._colors
        groups = self._categories(self.x) if self.y else Groups(np.zeros(len(self.data), np.intp), [measured.name])
        cells = self._cells(measured, groups.codes * len(colors) + colors.codes)
        boxes = {divmod(cell, len(colors)): _Box.of(numbers, weights) for cell, numbers, weights in cells}
        places, series = sorted({place for place, _ in boxes}), []
        for color in sorted({color for _, color in boxes}):
            row = [boxes.get((place, color), _Box()) for place in places]
            series.append(
                Series(
                    colors.labels[color],
                    [groups.labels[place] for place in places],
                    [box.median for box in row],
                    Mark.BOXES,
                    low=[box.low for box in row],
                    high=[box.high for box in row],
                    quartiles=[(box.lower, box.upper) for box in row],
                    outliers=[list(box.outliers) for box in row],
                )
            )
        thinned = " Not every outlier is drawn, but the furthest are." * any(box.thinned for box in boxes.values())
        note = f"Whiskers reach up to {_FENCE} box lengths.{thinned} {self._left_out(measured)}"
        title = f"{measured.name} by {self.x.name}" if self.y else f"Distribution of {measured.name}"
        sideways = len(groups) > _UPRIGHT_CATEGORIES + 1
        return Plot(title, self.x.name if self.y else "", measured.name, series, horizontal=sideways, note=note.strip())

    def line(self) -> Plot:
        note, colors = self._left_out(*filter(None, (self.x, self.y))), self._colors
        positions: list[float] | list[str]
        if self.x.kind == Kind.TEXT:
            groups = self._categories(self.x)
            codes, positions = groups.codes, groups.labels[:-1]
        else:
            numbers = axis_numbers(self.data[self.x.name])
            if self.bins or len(values := pd.unique(numbers)) > _MOST_LINE_POINTS:
                histogram = Histogram.of(numbers, self.bins or _LINE_BINS)
                codes, positions = histogram.codes, histogram.centers
                note = f"{self.x.name} is cut into {len(positions)} even ranges. {note}".strip()
            else:
                values = np.sort(values[~np.isnan(values)])
                codes, positions = np.searchsorted(values, numbers), values.tolist()
        series = []
        for name, line in zip(colors.labels, self._summaries(codes, len(positions) + 1, colors)[:, :-1], strict=True):
            if not np.isnan(line).all():
                # Every line lists every level, which keeps the levels in order along the axis.
                known = ~np.isnan(line) | (self.x.kind == Kind.TEXT)
                series.append(Series(name, np.array(positions)[known].tolist(), line[known].tolist()))
        title = f"{self.y.name if self.y else 'Rows'} by {self.x.name}"
        return Plot(title, self.x.name, self._y_label, series, x_scale=self._scale, note=note)

    @property
    def _colors(self) -> Groups:
        return color_groups(self.data, self.color)

    @property
    def _scale(self) -> Literal["time", "linear"]:
        return "time" if self.x.kind == Kind.DATE else "linear"

    @property
    def _y_label(self) -> str:
        return f"{self.statistic} of {self.y.name}" if self.y else "rows"

    def _categories(self, variable: Variable) -> Groups:
        return chart_groups(self.data, variable, _MOST_CATEGORIES, self.bins or _RANGES)

    def _stacked(self, counts: Floats, x: list[float] | list[str], colors: Groups) -> tuple[list[Series], str]:
        label = "rows"
        if self.percent:
            totals = counts.sum(axis=0) if self.color else counts.sum()
            counts, label = (
                100 * counts / np.where(totals > 0, totals, 1),
                "percent of the bar" if self.color else "percent",
            )
        named = zip(colors.labels, counts, strict=True)
        return [Series(name, x, line.tolist(), Mark.STACKED_BARS) for name, line in named if line.any()], label

    def _summaries(self, codes: Ints, count: int, colors: Groups) -> Floats:
        """The statistic of y, or else the rows, by color (down) and by code (across). Missing where there is no y."""
        cells, size, weights = colors.codes * count + codes, len(colors) * count, self.data.weights
        if self.y is None:
            rows = np.bincount(cells, weights, size).reshape(-1, count)
            return np.where(rows.any(axis=1, keepdims=True), rows, np.nan)
        if self.statistic == "median":
            medians = np.full(size, np.nan)
            for cell, numbers, cell_weights in self._cells(self.y, cells):
                medians[cell] = quantiles(numbers, [0.5], cell_weights)[0]
            return medians.reshape(-1, count)
        numbers = self.data[self.y.name]
        known = ~np.isnan(numbers) * (1.0 if weights is None else weights)
        rows, sums = np.bincount(cells, known, size), np.bincount(cells, np.nan_to_num(numbers) * known, size)
        return (sums / np.where(rows > 0, rows if self.statistic == "mean" else 1, np.nan)).reshape(-1, count)

    def _cells(self, variable: Variable, cells: Ints) -> list[tuple[int, Floats, Floats | None]]:
        """The known values in each cell that has any, with their weights."""
        numbers, weights = self.data[variable.name], self.data.weights
        known = np.flatnonzero(~np.isnan(numbers))
        members = pd.Series(known).groupby(cells[known]).indices
        chosen = ((int(cell), known[rows]) for cell, rows in sorted(members.items()))
        return [(cell, numbers[rows], None if weights is None else weights[rows]) for cell, rows in chosen]

    def _left_out(self, *variables: Variable) -> str:
        missing = np.logical_or.reduce([is_missing(self.data[v.name]) for v in variables]).sum()
        return f"Left out for a missing value: {counted(missing, 'row')}." * bool(missing)
