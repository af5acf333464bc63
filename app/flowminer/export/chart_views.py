"""A chart as the window asks for it and gets it back. Free of heavy imports, so that the window can use it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from flowminer.core.charts import Chart, Heatmap, Plot, Series


class Box(NamedTuple):
    """In the window's pixels, from the top left."""

    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class Marks:
    """Where one series was drawn."""

    series: int
    """Its position in the chart."""
    panel: Box
    x: list[float]
    y: list[float]
    bars: list[Box]


@dataclass(frozen=True)
class Picture:
    rgba: bytes
    width: int
    height: int
    pixel_ratio: float
    """The picture's pixels to one of the window's."""
    marks: list[Marks] = field(default_factory=list)
    grids: list[Box] = field(default_factory=list)
    legend: dict[str, Box] = field(default_factory=dict)


def panels_of(chart: Chart) -> list[str]:
    match chart:
        case Plot():
            return list(dict.fromkeys(series.panel for series in chart.series))
        case Heatmap():
            return [grid.panel for grid in chart.grids]
    return []


def narrowed(chart: Chart, panel: str | None, hidden: Collection[str]) -> Chart:
    """One panel, or all with None. Series out of sight stay, emptied, so that the others keep their colors."""
    if isinstance(chart, Heatmap):
        return replace(chart, grids=[grid for grid in chart.grids if panel in (None, grid.panel)])
    if not isinstance(chart, Plot):
        return chart

    kept = [_emptied(one, one.panel) if one.name in hidden else one for one in chart.series]
    if panel is not None:
        by_name: dict[str, list[Series]] = {}
        for series in kept:
            by_name.setdefault(series.name, []).append(series)
        groups = (
            [one for one in same if one.panel == panel] or [_emptied(same[0], panel)] for same in by_name.values()
        )
        kept = [series for group in groups for series in group]
    return replace(chart, series=kept, surfaces=[one for one in chart.surfaces if panel in (None, one.panel)])


def _emptied(series: Series, panel: str) -> Series:
    return replace(series, x=[], y=[], low=[], high=[], row_ids=[], quartiles=[], outliers=[], panel=panel)
