"""Drawing chart descriptions with matplotlib, for the window, for files and for the report."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from flowminer.core.charts import Chart, Heatmap, Plot, TreeDiagram
from flowminer.core.files import atomic_path
from flowminer.export.charts import heatmap, plot, tree
from flowminer.export.style import Style

DEFAULT_DPI = 150


def natural_size(chart: Chart) -> tuple[float, float]:
    """The width and height, in inches, at which the chart reads best."""
    match chart:
        case Plot():
            return plot.natural_size(chart)
        case Heatmap():
            return heatmap.natural_size(chart)
        case TreeDiagram():
            return tree.natural_size(chart)


def draw(chart: Chart, figure: Figure, style: Style) -> None:
    """Draw on an empty figure. Text is never read as markup."""
    figure.set_facecolor(style.background)
    figure.set_layout_engine("constrained")
    figure.suptitle(chart.title, x=0.012, ha="left", fontsize=12, fontweight="bold", color=style.ink, parse_math=False)
    if chart.note:
        figure.supxlabel(chart.note, x=0.012, ha="left", fontsize=8, color=style.muted, parse_math=False)
    match chart:
        case Plot():
            plot.draw(chart, figure, style)
        case Heatmap():
            heatmap.draw(chart, figure, style)
        case TreeDiagram():
            tree.draw(chart, figure, style)


def save_chart(
    chart: Chart, paths: Sequence[Path], style: Style, size: tuple[float, float] | None = None, dpi: int = DEFAULT_DPI
) -> None:
    """Write the chart to each path, in the format that its suffix names."""
    figure = Figure(figsize=size or natural_size(chart), dpi=dpi)
    draw(chart, figure, style)
    # Lay it out once, rather than twice for each format.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    for path in paths:
        with atomic_path(path) as scratch:
            figure.savefig(scratch, dpi=dpi, format=path.suffix[1:].lower())
