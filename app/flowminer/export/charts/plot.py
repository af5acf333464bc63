"""Lines, points, bars and bands on a pair of axes."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from flowminer.core.charts import Guide, Mark, Plot, Series, Surface
from flowminer.export.charts.axes import label_categories, make_panels, panel_grid, shortened
from flowminer.export.style import Style

_FEW_POINTS = 25
_MANY_POINTS = 1500


class _Panel(NamedTuple):
    """What the series in one panel share."""

    categories: list[str]
    bars: list[str]
    """The series that stand side by side."""
    points: int
    stacks: dict[float, float]
    """The height reached so far at each x."""


def natural_size(plot: Plot) -> tuple[float, float]:
    down, across = panel_grid(len(_panel_names(plot)))
    height = max(2.4, 1.3 + 0.26 * len(_categories(plot.series))) if plot.horizontal else 4.4 if down == 1 else 3.1
    return (7.2 if across == 1 else 1.6 + 3.6 * across), min(height * down, 24)


def draw(plot: Plot, figure: Figure, style: Style) -> None:
    """Each series' artists carry its position in `plot.series` as their gid, as `series0`, `series1`, ..."""
    first_of: dict[str, Series] = {}
    for series in plot.series:
        first_of.setdefault(series.name, series)
    colors = {name: style.color(series.model, index) for index, (name, series) in enumerate(first_of.items())}
    x_label, y_label = (plot.y_label, plot.x_label) if plot.horizontal else (plot.x_label, plot.y_label)
    names = _panel_names(plot)
    panels = make_panels(figure, names, x_label, y_label, style, plot.shared_axes)
    for axes, name in zip(panels, names, strict=True):
        shown = [series for series in plot.series if series.panel == name]
        categories = _categories(plot.series if plot.shared_axes else shown)
        bars = [series.name for series in shown if series.mark in (Mark.BARS, Mark.BOXES)]
        panel = _Panel(categories, bars, sum(len(series.x) for series in shown if series.mark == Mark.POINTS), {})
        for surface in plot.surfaces:
            if surface.panel == name:
                _draw_surface(axes, surface, colors, style)
        for index, series in enumerate(plot.series):
            if series.panel == name:
                color = colors[series.name]
                for artist in _draw_series(axes, series, panel, color, plot.horizontal):
                    artist.set_gid(f"series{index}")
        axes.autoscale_view()
        _finish_axes(axes, plot, categories, style, room=80 // panel_grid(len(names))[1])
    if len(first_of) > 1 or any(series.model and series.name == series.model for series in plot.series):
        handles = [_legend_handle(series, colors[name]) for name, series in first_of.items()]
        labels = [shortened(name, 30) for name in first_of]
        legend = figure.legend(
            handles, labels, loc="outside right center", frameon=False, fontsize=9, ncols=1 + len(labels) // 20
        )
        for text in legend.get_texts():
            text.set(parse_math=False, color=style.ink)


def _panel_names(plot: Plot) -> list[str]:
    return list(dict.fromkeys(series.panel for series in plot.series)) or [""]


def _categories(series: list[Series]) -> list[str]:
    return list(dict.fromkeys(x for one in series for x in one.x if isinstance(x, str)))


def _draw_surface(axes: Axes, surface: Surface, colors: dict[str, str], style: Style) -> None:
    grid = (surface.x, surface.y, np.array(surface.values, float))
    if surface.contours:
        dashes = ["-" if level == 0 else "--" for level in surface.contours]
        axes.contour(*grid, levels=surface.contours, colors=style.ink, linewidths=1, linestyles=dashes)
    elif surface.regions:
        shades = ListedColormap([colors.get(name, style.muted) for name in surface.regions])
        axes.pcolormesh(*grid, cmap=shades, vmin=-0.5, vmax=len(surface.regions) - 0.5, alpha=0.2, rasterized=True)
    else:
        shading = axes.contourf(*grid, levels=12, cmap="cividis", alpha=0.55)
        axes.figure.colorbar(shading, ax=axes).ax.tick_params(colors=style.muted, labelsize=8)


def _draw_series(axes: Axes, series: Series, panel: _Panel, color: str, horizontal: bool) -> list[Artist]:
    categories, bars, _, stacks = panel
    position = {name: index for index, name in enumerate(categories)}
    x = np.array([position[value] if isinstance(value, str) else value for value in series.x], float)
    y = np.array(series.y, float)
    if series.mark == Mark.BAND:
        return [axes.fill_between(x, series.low, series.high, color=color, alpha=0.2, linewidth=0)]
    artists: list[Artist] = []
    if series.mark == Mark.STACKED_BARS:
        base = np.array([stacks.get(place, 0.0) for place in x])
        top = base + np.nan_to_num(y)
        stacks.update(zip(x.tolist(), top.tolist(), strict=True))
        artists.append(_draw_bars(axes, x, base, top, _slot(x, categories), color, horizontal))
    elif series.mark in (Mark.BARS, Mark.BOXES):
        width = _slot(x, categories) / len(bars)
        x += width * (bars.index(series.name) + 0.5 - len(bars) / 2)
        if series.mark == Mark.BOXES:
            return _draw_boxes(axes, series, x, 0.8 * width, color, horizontal)
        artists.append(_draw_bars(axes, x, np.zeros(len(x)), np.nan_to_num(y), width, color, horizontal))
    else:
        artists += axes.plot(*((y, x) if horizontal else (x, y)), color=color, **_line_options(series, panel.points))
    if series.low:
        whiskers = axes.hlines if horizontal else axes.vlines
        artists.append(whiskers(x, series.low, series.high, colors="#777777" if bars else color, linewidth=1.3))
    return artists


def _slot(x: np.ndarray, categories: list[str]) -> float:
    """The room for the bars at one x."""
    return 0.8 if categories or len(x) < 2 else 0.94 * np.diff(np.unique(x)).min()


def _draw_bars(
    axes: Axes, x: np.ndarray, base: np.ndarray, top: np.ndarray, width: float, color: str, horizontal: bool
) -> PolyCollection:
    """One collection, which draws many times faster than a patch for each bar."""
    left, right = x - width / 2, x + width / 2
    corners = np.array([(left, base), (left, top), (right, top), (right, base)]).transpose(2, 0, 1)
    bars = PolyCollection(list(corners[..., ::-1] if horizontal else corners), facecolors=color, linewidths=0)
    (bars.sticky_edges.x if horizontal else bars.sticky_edges.y).append(0)
    axes.add_collection(bars)
    return bars


def _draw_boxes(axes: Axes, series: Series, x: np.ndarray, width: float, color: str, horizontal: bool) -> list[Artist]:
    lower, upper = np.array(series.quartiles, float).reshape(-1, 2).T
    boxes = _draw_bars(axes, x, lower, upper, width, color, horizontal)
    boxes.set(facecolor=(color, 0.35), edgecolor=color, linewidth=1.2)
    (boxes.sticky_edges.x if horizontal else boxes.sticky_edges.y).clear()
    along, across = (axes.hlines, axes.vlines) if horizontal else (axes.vlines, axes.hlines)
    whiskers = along(np.tile(x, 2), [*series.low, *upper], [*lower, *series.high], colors=color, linewidth=1.2)
    medians = across(series.y, x - width / 2, x + width / 2, colors=color, linewidth=2.2)
    far = np.array([(place, value) for place, values in zip(x, series.outliers, strict=False) for value in values])
    right, up = far.reshape(-1, 2).T[:: -1 if horizontal else 1]
    dots = axes.scatter(right, up, s=7, color=color, alpha=0.5, linewidths=0)
    return [boxes, whiskers, medians, dots]


def _line_options(series: Series, points: int) -> dict[str, Any]:
    if series.mark == Mark.POINTS:
        crowded = points > _MANY_POINTS
        size, alpha = (2.5, 0.35) if crowded else (4.5, 0.65) if points > _FEW_POINTS else (6, 1)
        return {"linestyle": "none", "marker": "o", "markersize": size, "alpha": alpha, "mew": 0, "rasterized": crowded}
    return {
        "linewidth": 1.8,
        "linestyle": "--" if series.dashed else "-",
        "drawstyle": "steps-post" if series.mark == Mark.STEPS else "default",
        "marker": "o" if len(series.x) <= _FEW_POINTS and not series.dashed else "",
        "markersize": 3,
    }


def _legend_handle(series: Series, color: str) -> Artist:
    if series.mark in (Mark.BARS, Mark.STACKED_BARS, Mark.BOXES, Mark.BAND):
        return Patch(color=color, alpha=0.3 if series.mark == Mark.BAND else 1)
    if series.mark == Mark.POINTS:
        return Line2D([], [], color=color, linestyle="none", marker="o")
    return Line2D([], [], color=color, linewidth=2, linestyle="--" if series.dashed else "-")


def _finish_axes(axes: Axes, plot: Plot, categories: list[str], style: Style, room: int) -> None:
    along, across = (axes.yaxis, axes.xaxis) if plot.horizontal else (axes.xaxis, axes.yaxis)
    across.set_major_formatter(FuncFormatter(_tick_text))
    across.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
    across.grid(color=style.grid, linewidth=0.8)
    axes.set_axisbelow(True)
    if categories:
        label_categories(along, categories, None if plot.horizontal else room)
        if plot.horizontal:
            axes.set_ylim(len(categories) - 0.4, -0.6)
    elif plot.x_scale == "time":
        along.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        along.set_major_formatter(ConciseDateFormatter(locator))
    elif plot.x_scale == "log":
        axes.set_xscale("log")
        along.set_major_formatter(FuncFormatter(_tick_text))
        along.set_minor_formatter(FuncFormatter(lambda value, position: ""))
    else:
        along.set_major_locator(
            MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=plot.x_scale == "whole", min_n_ticks=1)
        )
        along.set_major_formatter(FuncFormatter(_tick_text))
    for guide in plot.guides:
        _draw_guide(axes, Guide(guide.label, guide.y, guide.x) if plot.horizontal else guide, style)


def _tick_text(value: float, position: int) -> str:
    return f"{round(float(value), 12) + 0.0:{',' if abs(value) >= 10_000 else ''}.10g}"


def _draw_guide(axes: Axes, guide: Guide, style: Style) -> None:
    line: dict[str, Any] = {"color": style.muted, "linewidth": 1, "linestyle": (0, (3, 3)), "zorder": 1.5}
    text: dict[str, Any] = {"fontsize": 8, "color": style.muted, "parse_math": False, "textcoords": "offset points"}
    if guide.x is not None:
        axes.axvline(guide.x, **line)
        axes.annotate(guide.label, (guide.x, 1), (3, -2), xycoords=("data", "axes fraction"), va="top", **text)
    elif guide.y is not None:
        axes.axhline(guide.y, **line)
        axes.annotate(guide.label, (1, guide.y), (-2, 3), xycoords=("axes fraction", "data"), ha="right", **text)
    else:
        middle = float(np.mean(axes.get_xlim()))
        axes.axline((middle, middle), slope=1, **line)
