"""What is under the pointer in a chart's picture."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from flowminer.core.charts import Chart, Heatmap, Mark, Plot, Selection, Series
from flowminer.export.chart_views import Box, Marks, Picture
from flowminer.gui.wording import cell_text

_REACH = {Mark.POINTS: 9.0}
_LINE_REACH = 40.0


@dataclass(frozen=True)
class Spot:
    box: Box
    """A point has no width or height."""
    lines: list[str]
    selection: Selection | None = None
    row_id: int | None = None
    legend: str | None = None
    """The series that a click hides or shows."""


def spot_at(chart: Chart, picture: Picture, x: float, y: float) -> Spot | None:
    for name, box in picture.legend.items():
        if _holds(box, x, y, slack=3):
            return Spot(box, [name, "Click to hide or show"], legend=name)
    if isinstance(chart, Heatmap):
        return next(_cells_at(chart, picture, x, y), None)
    if not isinstance(chart, Plot):
        return None
    near = [marks for marks in picture.marks if _holds(marks.panel, x, y, slack=6)]
    return _nearest_point(chart, near, x, y) or next(_bars_at(chart, near, x, y), None)


def _holds(box: Box, x: float, y: float, slack: float = 0) -> bool:
    return -slack <= x - box.left <= box.width + slack and -slack <= y - box.top <= box.height + slack


def _cells_at(heatmap: Heatmap, picture: Picture, x: float, y: float) -> Iterator[Spot]:
    for grid, box in zip(heatmap.grids, picture.grids, strict=True):
        if _holds(box, x, y) and heatmap.rows and heatmap.columns:
            width, height = box.width / len(heatmap.columns), box.height / len(heatmap.rows)
            column = min(int((x - box.left) / width), len(heatmap.columns) - 1)
            row = min(int((y - box.top) / height), len(heatmap.rows) - 1)
            lines = [
                grid.panel,
                _named(heatmap.y_label, heatmap.rows[row]),
                _named(heatmap.x_label, heatmap.columns[column]),
                _number(grid.values[row][column]),
            ]
            cell = Box(box.left + column * width, box.top + row * height, width, height)
            yield Spot(cell, list(filter(None, lines)), grid.selections[row][column] if grid.selections else None)


def _nearest_point(plot: Plot, near: list[Marks], x: float, y: float) -> Spot | None:
    best: tuple[float, Marks, int] | None = None
    for marks in near:
        reach = _REACH.get(plot.series[marks.series].mark, _LINE_REACH)
        # NaN fails every comparison, so gaps in a line are passed over.
        for index in [index for index, across in enumerate(marks.x) if -reach < across - x < reach]:
            distance = math.hypot(marks.x[index] - x, marks.y[index] - y)
            if distance < reach and (best is None or distance < best[0]):
                best = (distance, marks, index)
    if best is None:
        return None
    _, marks, index = best
    series = plot.series[marks.series]
    place, lines = Box(marks.x[index], marks.y[index], 0, 0), _point_lines(plot, series, index)
    # A model's point is looked up in that model's data, which has its predictions.
    return (
        Spot(place, lines, Selection(node=series.model), series.row_ids[index])
        if series.row_ids
        else Spot(place, lines)
    )


def _bars_at(plot: Plot, near: list[Marks], x: float, y: float) -> Iterator[Spot]:
    """Anywhere in line with a bar counts, so that a short one can be read too."""
    in_line = [
        Spot(bar, _point_lines(plot, plot.series[marks.series], index))
        for marks in near
        for index, bar in enumerate(marks.bars)
        if (_holds(bar, bar.left, y) if plot.horizontal else _holds(bar, x, bar.top))
    ]
    # In a stack, the part under the pointer comes first.
    return iter(sorted(in_line, key=lambda spot: not _holds(spot.box, x, y)))


def _point_lines(plot: Plot, series: Series, index: int) -> list[str]:
    x = series.x[index]
    along = x if isinstance(x, str) else _time(x) if plot.x_scale == "time" else _number(x)
    title = " · ".join(filter(None, (series.name if series.name != plot.y_label else "", series.panel)))
    lines = [title, _named(plot.x_label, along), _named(plot.y_label, _number(series.y[index]))]
    if series.quartiles:
        lines[-1] = f"median: {_number(series.y[index])}"
        lines.append("quartiles: " + " and ".join(map(_number, series.quartiles[index])))
    if series.low:
        lines.append(f"from {_number(series.low[index])} to {_number(series.high[index])}")
    return list(filter(None, lines))


def _named(name: str, value: str) -> str:
    return f"{name}: {value}" if name else value


def _number(value: float) -> str:
    return "missing" if math.isnan(value) else cell_text(value)


def _time(days: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=round(days * 86400))
    return str(moment).removesuffix(" 00:00:00")
