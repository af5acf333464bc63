"""Drawing chart descriptions with matplotlib, for the window, for files and for the report."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from flowminer.core.charts import Chart, Heatmap, Plot, TreeDiagram
from flowminer.core.files import atomic_path
from flowminer.export.charts import heatmap, plot, tree
from flowminer.export.charts.batch import draw_each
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
    figure = _laid_out(chart, style, size or natural_size(chart), dpi)
    for path in paths:
        with atomic_path(path) as scratch:
            figure.savefig(scratch, dpi=dpi, format=path.suffix[1:].lower())


def chart_png(chart: Chart, style: Style, size: tuple[float, float], dpi: int) -> bytes:
    return png_bytes(_laid_out(chart, style, size, dpi))


def png_bytes(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=figure.dpi)
    return buffer.getvalue()


def _laid_out(chart: Chart, style: Style, size: tuple[float, float], dpi: int) -> Figure:
    """Laid out once here, the figure is not drawn a second time whenever it is saved."""
    figure = Figure(figsize=size, dpi=dpi)
    FigureCanvasAgg(figure)
    draw(chart, figure, style)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure


def save_charts(
    charts: Mapping[str, Mapping[str, Chart]],
    folder: Path,
    formats: Sequence[str],
    style: Style,
    dpi: int = DEFAULT_DPI,
) -> None:
    """Write `folder/NODE/NAME.FORMAT` for each node's charts."""
    jobs = [
        (chart, [folder / node / f"{name}.{suffix}" for suffix in formats], style, None, dpi)
        for node, own in charts.items()
        for name, chart in own.items()
    ]
    draw_each(save_chart, jobs)
