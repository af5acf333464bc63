"""Grids of shaded cells, such as a confusion matrix."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from flowminer.core.charts import Heatmap
from flowminer.export.charts.axes import label_categories, make_panels, panel_grid
from flowminer.export.style import PALETTE, Style

_MOST_LABELED_CELLS = 15 * 15


def natural_size(heatmap: Heatmap) -> tuple[float, float]:
    down, across = panel_grid(len(heatmap.grids))
    width, height = (min(max(2.6, 0.45 * len(names)), 9) for names in (heatmap.columns, heatmap.rows))
    return max(1.6 + width * across, 6), 1.1 + (height + 0.3) * down


def draw(heatmap: Heatmap, figure: Figure, style: Style) -> None:
    """Cell (row, column) of grid i is centered on x = column, y = row of the figure's axes i."""
    shades = [PALETTE[3]] * heatmap.signed + [style.background, PALETTE[0]]
    colors = LinearSegmentedColormap.from_list("shades", shades).with_extremes(bad=style.grid)
    panels = make_panels(figure, [grid.panel for grid in heatmap.grids], heatmap.x_label, heatmap.y_label, style)
    for axes, grid in zip(panels, heatmap.grids, strict=True):
        values = np.array(grid.values, float)
        highest = 1.0 if heatmap.signed else float(np.nanmax(values, initial=0)) or 1.0
        edges = (np.arange(count + 1) - 0.5 for count in values.shape[::-1])
        cells = axes.pcolormesh(*edges, values, cmap=colors, vmin=-1 if heatmap.signed else 0, vmax=highest)
        axes.set_ylim(len(values) - 0.5, -0.5)
        axes.spines[:].set(visible=True, color=style.grid)
        label_categories(axes.xaxis, heatmap.columns, room=70 // panel_grid(len(panels))[1])
        label_categories(axes.yaxis, heatmap.rows)
        if values.size > _MOST_LABELED_CELLS:
            figure.colorbar(cells, ax=axes, shrink=0.7).ax.tick_params(colors=style.muted, labelsize=8)
            continue
        for (row, column), value in np.ndenumerate(values):
            text = (
                "" if np.isnan(value) else f"{value:,.0f}" if value % 1 == 0 and not heatmap.signed else f"{value:.2f}"
            )
            ink = "#ffffff" if abs(value) > 0.6 * highest else style.ink
            axes.text(column, row, text, ha="center", va="center", fontsize=10 if values.size < 40 else 8, color=ink)
