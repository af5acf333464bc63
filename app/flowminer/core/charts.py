"""Charts as plain data. The window, exported files and the report all draw these with the same code."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal


@dataclass(frozen=True)
class Selection:
    """The rows behind part of a chart."""

    condition: str = "1"
    """A formula that is true for them."""
    partition: str = ""
    """Only in this partition; empty for all."""
    node: str = ""
    """Whose data to look in; empty for the chart's own node."""


class Mark(StrEnum):
    LINE = "line"
    STEPS = "steps"
    POINTS = "points"
    BARS = "bars"
    """Side by side with the panel's other bars. Text `x` gives categories, and numbers a histogram."""
    STACKED_BARS = "stacked_bars"
    """On top of the panel's earlier stacked bars at the same x."""
    BOXES = "boxes"
    """Box plots, side by side as bars are: the median at `y`, whiskers from `low` to `high`, and `quartiles`."""
    BAND = "band"
    """The area from `low` to `high`."""


@dataclass(frozen=True)
class Series:
    name: str
    """Its entry in the legend; series with one name share an entry and a color."""
    x: list[float] | list[str]
    y: list[float]
    mark: Mark = Mark.LINE
    panel: str = ""
    """Series are drawn in side-by-side panels by this name, usually a partition's."""
    model: str = ""
    """The node id of the model it shows, which has the same color in every chart."""
    dashed: bool = False
    low: list[float] = field(default_factory=list)
    high: list[float] = field(default_factory=list)
    """With `low`: a band's edges, or error bars on other marks."""
    row_ids: list[int] = field(default_factory=list)
    """The row behind each point."""
    quartiles: list[tuple[float, float]] = field(default_factory=list)
    """The edges of each box."""
    outliers: list[list[float]] = field(default_factory=list)
    """The values beyond each box's whiskers."""


@dataclass(frozen=True)
class Guide:
    """A reference line: upright at `x`, level at `y`, or with neither the diagonal y = x."""

    label: str = ""
    x: float | None = None
    y: float | None = None


@dataclass(frozen=True)
class Surface:
    """Values on a grid, drawn behind a plot's series."""

    x: list[float]
    y: list[float]
    values: list[list[float]]
    """One list for each y."""
    panel: str = ""
    regions: list[str] = field(default_factory=list)
    """Series names. Each value is a position in this list, and its region takes that series' color."""
    contours: list[float] = field(default_factory=list)
    """Draw only these level lines: 0 solid, the others dashed. With neither field, the values are shaded."""


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    guides: list[Guide] = field(default_factory=list)
    x_scale: Literal["linear", "whole", "log", "time"] = "linear"
    """`whole` marks only whole numbers; `time` reads x as days since 1970."""
    horizontal: bool = False
    """Categories run down the side."""
    shared_axes: bool = True
    """The panels have one scale."""
    note: str = ""
    """A line under the chart, such as that the points are a sample."""
    surfaces: list[Surface] = field(default_factory=list)
    kind: Literal["plot"] = "plot"


@dataclass(frozen=True)
class Grid:
    panel: str
    values: list[list[float]]
    selections: list[list[Selection]] = field(default_factory=list)


@dataclass(frozen=True)
class Heatmap:
    title: str
    x_label: str
    y_label: str
    columns: list[str]
    rows: list[str]
    grids: list[Grid]
    signed: bool = False
    """Values run from -1 to 1, as correlations do."""
    note: str = ""
    kind: Literal["heatmap"] = "heatmap"


@dataclass(frozen=True)
class TreeBox:
    parent: int | None
    """A position among the diagram's boxes, before this one."""
    branch: str
    """The condition that leads here from the parent."""
    lines: list[str]
    shade: float
    """From 0 to 1."""
    share: float
    """Of all rows, which sets the branch's thickness."""
    selection: Selection
    query: dict[str, Any] = field(default_factory=dict)
    """Selecting the box puts this to the node's `query`, whose answer is shown beside the tree."""


@dataclass(frozen=True)
class TreeDiagram:
    title: str
    boxes: list[TreeBox]
    note: str = ""
    kind: Literal["tree"] = "tree"


Chart = Plot | Heatmap | TreeDiagram


def ranked_bars(title: str, value_label: str, values: dict[str, float], model: str = "", most: int = 25) -> Plot:
    """The largest values, one bar each, such as the inputs' importance."""
    names = sorted(values, key=lambda name: -abs(values[name]))[:most]
    bars = Series(value_label, names, [float(values[name]) for name in names], Mark.BARS, model=model)
    note = f"The largest {most} of {len(values):,}." if len(values) > most else ""
    return Plot(title, "", value_label, [bars], horizontal=True, note=note)
