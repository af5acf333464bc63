"""What a node's results hold, as a list to choose from."""

from typing import Literal, NamedTuple

from flowminer.core.charts import Heatmap, Mark, Plot, TreeDiagram
from flowminer.engine.services.views import Overview
from flowminer.gui.wording import titled

Kind = Literal["chart", "tree", "table", "text", "form", "messages", "data"]

_MARK_ICONS = {
    Mark.BARS: "mdi6.chart-bar",
    Mark.STACKED_BARS: "mdi6.chart-bar",
    Mark.BOXES: "mdi6.chart-waterfall",
    Mark.POINTS: "mdi6.chart-scatter-plot",
}


class Item(NamedTuple):
    kind: Kind
    name: str
    title: str
    icon: str


def items_of(overview: Overview) -> list[Item]:
    """The first is shown at first: a chart where there is one, and the rows where there is nothing else."""
    items = [
        Item("tree" if isinstance(chart, TreeDiagram) else "chart", name, titled(name), _icon(chart))
        for name, chart in overview.charts.items()
    ]
    tables = [
        Item("table", name, titled(name) + " table" * (name in overview.charts), "mdi6.table")
        for name in overview.tables
    ]
    # The leading table, such as the fit statistics, stays in sight above a long list of charts.
    items = items[:1] + tables[:1] + items[1:] + tables[1:]
    items += [
        Item("text", name, titled(name) + " as text" * (name in overview.tables), "mdi6.text")
        for name in overview.texts
    ]
    items += [Item("form", form.title, form.title, "mdi6.form-textbox") for form in overview.forms]
    items.append(Item("data", "", "Data", "mdi6.database-outline"))
    if overview.messages:
        items.append(Item("messages", "", f"Messages ({len(overview.messages)})", "mdi6.message-text-outline"))
    return items


def _icon(chart: Plot | Heatmap | TreeDiagram) -> str:
    if isinstance(chart, Plot):
        return _MARK_ICONS.get(chart.series[0].mark if chart.series else Mark.LINE, "mdi6.chart-line")
    return "mdi6.grid" if isinstance(chart, Heatmap) else "mdi6.sitemap-outline"
