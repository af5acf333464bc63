"""Charts for the window, drawn in the worker: the window then neither loads matplotlib nor waits for it."""

import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox, BboxBase

from flowminer.core.charts import Chart, Heatmap, Mark, Plot, Series, TreeDiagram
from flowminer.core.errors import DataError
from flowminer.engine.worker import Session
from flowminer.export.chart_views import Box, Marks, Picture
from flowminer.export.charts import draw, natural_size, save_chart, save_charts, tree
from flowminer.export.style import Style

MOST_PIXELS = 100_000_000
_SCREEN_DPI = 92
_SMALLEST = (260, 170)

# matplotlib's fonts are shared, and each request has a thread of its own.
_drawing = threading.Lock()


def warm_up(session: Session) -> None:
    """Load the fonts, so that the first real chart comes sooner."""
    picture(session, Plot("0", "0", "0", [Series("", [0.0], [0.0])]), Style(), _SMALLEST, 1.0, ())


def picture(
    session: Session, chart: Chart, style: Style, room: tuple[int, int], pixel_ratio: float, hidden: Collection[str]
) -> Picture:
    """The chart at the size that suits the room, which may mean scrolling down. `hidden` fades legend entries."""
    width, height = _fitted(chart, room)
    with _drawing:
        figure = Figure(figsize=(width / _SCREEN_DPI, height / _SCREEN_DPI), dpi=_SCREEN_DPI * pixel_ratio)
        canvas = FigureCanvasAgg(figure)
        draw(chart, figure, style)
        entries = _legend_entries(chart, figure)
        for name in entries.keys() & hidden:
            for artist in entries[name]:
                artist.set_alpha(0.25)
        canvas.draw()
        pixels = np.asarray(canvas.buffer_rgba())
        placer = _Placer(len(pixels), pixel_ratio)
        return Picture(
            pixels.tobytes(),
            pixels.shape[1],
            pixels.shape[0],
            pixel_ratio,
            placer.marks(chart, figure) if isinstance(chart, Plot) else [],
            [placer.box(axes.bbox) for axes in figure.axes[: len(chart.grids)]] if isinstance(chart, Heatmap) else [],
            {name: placer.box(Bbox.union([part.get_window_extent() for part in entries[name]])) for name in entries},
        )


def tree_positions(session: Session, diagram: TreeDiagram) -> list[tuple[float, int]]:
    return tree.positions(diagram)


def size_of(session: Session, chart: Chart) -> tuple[float, float]:
    return natural_size(chart)


def save_one(session: Session, chart: Chart, path: Path, style: Style, size: tuple[float, float], dpi: int) -> None:
    """`size` is in inches."""
    if size[0] * size[1] * dpi**2 > MOST_PIXELS and path.suffix.lower() == ".png":
        raise DataError(f"That is over {MOST_PIXELS:,} pixels. Lower the size or the resolution, or choose SVG or PDF.")
    if isinstance(chart, Plot):
        chart = replace(chart, series=[series for series in chart.series if series.x])
    with _drawing:
        save_chart(chart, [path], style, size, dpi)


def save_all(
    session: Session, keys: Mapping[str, str], folder: Path, formats: Sequence[str], style: Style, dpi: int
) -> int:
    """Write `folder/NODE/NAME.FORMAT` for each node's cache key. Gives the number of charts."""
    found = {node_id: session.cache.results(key) for node_id, key in keys.items()}
    if lost := [node_id for node_id, results in found.items() if results is None]:
        raise DataError(f"The results of '{lost[0]}' are no longer in the cache. Run the workflow, then export.")
    charts = {node_id: results.charts for node_id, results in found.items() if results}
    with _drawing:
        save_charts(charts, folder, formats, style, dpi)
    return sum(map(len, charts.values()))


def _fitted(chart: Chart, room: tuple[int, int]) -> tuple[float, float]:
    """Fill the room, short of squeezing rows of labels together or stretching the chart out of shape."""
    natural_width, natural_height = (inches * _SCREEN_DPI for inches in natural_size(chart))
    is_list = (isinstance(chart, Heatmap) and len(chart.rows) > 6) or (isinstance(chart, Plot) and chart.horizontal)
    least_share = 0.72 if is_list else 0.9 if natural_height > 4.5 * _SCREEN_DPI else 0
    width = max(room[0], _SMALLEST[0])
    height = min(room[1], 1.5 * natural_height * max(width / natural_width, 1))
    height = max(height, _SMALLEST[1], least_share * natural_height)
    return min(width, natural_width * max(1.25, 1.6 * height / natural_height)), height


def _legend_entries(chart: Chart, figure: Figure) -> dict[str, tuple[Line2D, ...]]:
    if not (isinstance(chart, Plot) and figure.legends):
        return {}
    legend, names = figure.legends[0], dict.fromkeys(series.name for series in chart.series)
    return dict(zip(names, zip(legend.legend_handles, legend.get_texts(), strict=True), strict=False))  # type: ignore[arg-type]


class _Placer:
    """Turns the figure's pixels, which count from the bottom, into the window's."""

    def __init__(self, height: int, pixel_ratio: float) -> None:
        self._height, self._ratio = height, pixel_ratio

    def box(self, box: BboxBase) -> Box:
        sides = (box.xmin, self._height - box.ymax, abs(box.width), abs(box.height))
        return Box(*(float(side) / self._ratio for side in sides))

    def marks(self, plot: Plot, figure: Figure) -> list[Marks]:
        found = []
        for axes in figure.axes:
            for artist in (*axes.lines, *axes.collections):
                gid = artist.get_gid() or ""
                if not gid.startswith("series"):
                    continue
                index, panel = int(gid.removeprefix("series")), self.box(axes.bbox)
                if isinstance(artist, Line2D):
                    x, y = axes.transData.transform(np.asarray(artist.get_xydata())).T / self._ratio
                    found.append(Marks(index, panel, x.tolist(), (self._height / self._ratio - y).tolist(), []))
                elif isinstance(artist, PolyCollection) and plot.series[index].mark != Mark.BAND:
                    corners = (axes.transData.transform(np.asarray(path.vertices)[:4:2]) for path in artist.get_paths())
                    found.append(Marks(index, panel, [], [], [self.box(Bbox(pair)) for pair in corners]))
        return found
