"""The report's images: the workflow's diagram, and the nodes' charts."""

import textwrap
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from flowminer.core.charts import Chart
from flowminer.engine.layout import NODE_HEIGHT, NODE_WIDTH, complete_layout
from flowminer.engine.run import Run
from flowminer.export.charts import chart_png, natural_size, png_bytes
from flowminer.export.charts.axes import shortened
from flowminer.export.charts.batch import draw_each
from flowminer.export.report.blocks import Picture
from flowminer.export.style import PALETTE, Style

_DPI = 130
_LARGEST_INCHES = 22
_UNITS_PER_INCH = 120
_MARGIN = 10


def chart_pictures(charts: Sequence[Chart], style: Style) -> list[Picture]:
    sizes = [_within_page(*natural_size(chart)) for chart in charts]
    images = draw_each(chart_png, [(chart, style, size, _DPI) for chart, size in zip(charts, sizes, strict=True)])
    return [Picture(chart.title, image, *size) for chart, image, size in zip(charts, images, sizes, strict=True)]


def _within_page(width: float, height: float) -> tuple[float, float]:
    shrink = min(1.0, _LARGEST_INCHES / max(width, height))
    return width * shrink, height * shrink


def diagram_picture(run: Run, style: Style) -> Picture:
    workflow, places = run.workflow, complete_layout(run.workflow)
    xs, ys = zip(*(places[node_id] for node_id in workflow.nodes), strict=True)
    left, right, top, bottom = min(xs), max(xs) + NODE_WIDTH, min(ys), max(ys) + NODE_HEIGHT
    width, height = ((length + 2 * _MARGIN) / _UNITS_PER_INCH for length in (right - left, bottom - top))
    scale = min(1.0, _LARGEST_INCHES / max(width, height))
    figure = Figure(figsize=(width * scale, height * scale), dpi=1.5 * _DPI)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left - _MARGIN, right + _MARGIN), ylim=(bottom + _MARGIN, top - _MARGIN))
    axes.set_axis_off()
    for node_id, entry in workflow.nodes.items():
        x, y = places[node_id]
        for source in entry.inputs:
            start, end = (places[source][0] + NODE_WIDTH, places[source][1] + NODE_HEIGHT / 2), (x, y + NODE_HEIGHT / 2)
            middle = (start[0] + end[0]) / 2
            curve = Path([start, (middle, start[1]), (middle, end[1]), end], [Path.MOVETO, *[Path.CURVE4] * 3])
            axes.add_patch(FancyArrowPatch(path=curve, arrowstyle="-|>", mutation_scale=9 * scale, color=style.muted))
        summary = run[node_id].summary if node_id in run else None
        edge = style.color(node_id) if node_id in style.models else style.muted
        fill = "#f5f7fa" if summary else "#fdecea"
        box = FancyBboxPatch((x, y), NODE_WIDTH, NODE_HEIGHT, "round,pad=0,rounding_size=8", fc=fill, ec=edge, zorder=2)
        axes.add_patch(box)
        below = (summary.headline or entry.spec.title) if summary else "not finished"
        lines = ((shortened(entry.label or node_id, 21), 19, 8.5, style.ink), (_fitted(below), 39, 7.5, style.muted))
        for text, drop, size, color in lines:
            ink = color if summary else PALETTE[3]
            place = (x + NODE_WIDTH / 2, y + drop)
            axes.text(*place, text, size=size * scale, color=ink, ha="center", va="center", parse_math=False)
    return Picture("The workflow's diagram", png_bytes(figure), width * scale, height * scale)


def _fitted(text: str) -> str:
    return textwrap.fill(text, 24, max_lines=2, placeholder="…")
