from collections.abc import Sequence
from typing import Literal, NamedTuple

import pandas as pd

from flowminer.core import charts
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.node import Context, Node, Tab
from flowminer.core.point_charts import MOST_POINTS, scatter
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Kind, Role, Variable, Variables, chosen_variables, with_role
from flowminer_nodes.explore.plot.charts import Drawing, Statistic
from flowminer_nodes.explore.shown_rows import Rows, rows_setting, shown_rows

Shape = Literal["histogram", "bar", "box", "scatter", "line"]


class _Choice(NamedTuple):
    shape: Shape
    x: Variable
    y: Variable | None
    color: Variable | None


class Plot(Node):
    """Draw a histogram, bar chart, box plot, scatter plot or line, colored by any variable.

    Every row counts, except in a scatter plot of a large table, which shows a random sample and says so.
    The data passes through.
    """

    tab = Tab.EXPLORE
    icon = "mdi6.chart-bar"
    keywords = (
        "graph explore",
        "chart",
        "histogram",
        "bar",
        "box plot",
        "scatter",
        "line",
        "distribution",
        "visualize",
    )

    class Settings(NodeSettings):
        chart: Literal["auto"] | Shape = setting("auto", "The kind of chart; auto picks one that suits x and y.")
        x: str | None = setting(None, "The variable along the bottom. Unset, the first input.", editor="column")
        y: str | None = setting(None, "A number to plot against it. Unset, rows are counted.", editor="column")
        color: str | None = setting(None, "Color by this variable's levels, or by its quartiles.", editor="column")
        color_by_target: bool = setting(True, "With no other color, use a class target.", shown_when={"color": [None]})
        statistic: Statistic = setting(
            "mean", "What a bar or line shows of y.", shown_when={"chart": ["auto", "bar", "line"]}
        )
        percent: bool = setting(
            False,
            "Count in percent: of each bar if colored, else of all.",
            shown_when={"chart": ["auto", "histogram", "bar"]},
        )
        bins: int | None = setting(
            None, "How many ranges an interval x is cut into. Unset, as suits it.", ge=2, le=1000
        )
        partition: Rows = rows_setting()
        max_points: int = setting(MOST_POINTS, "The most points in a scatter plot.", advanced=True, ge=10, le=200_000)

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        self._choose(inputs[0])
        return inputs[0]

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,), settings = inputs, self.settings
        if not context.reporting or context.full_run is not None:
            return data
        shape, x, y, color = self._choose(data.variables)
        rows = shown_rows(data, settings.partition, context)
        if shape == "scatter" and y:
            chart = scatter(rows, x.name, y.name, color, f"{y.name} against {x.name}", settings.max_points)
        else:
            drawing = Drawing(rows, x, y, color, settings.statistic, settings.percent, settings.bins)
            chart = getattr(drawing, shape)()
            context.results.tables["values"] = _values(chart)
        if not chart.series:
            context.warn(
                "nothing_to_draw", "No row has the values to draw. Choose other variables or another partition."
            )
        context.results.charts[shape] = chart
        context.results.headline = chart.title
        return data

    def _choose(self, variables: Variables) -> _Choice:
        settings = self.settings
        x, y, color = (
            chosen_variables(variables, [n])[0] if n else None for n in (settings.x, settings.y, settings.color)
        )
        inputs = [v for v in with_role(variables, Role.INPUT) or variables.values() if v not in (x, y)]
        numbers = [v for v in inputs if not v.is_class and v.kind == Kind.NUMBER]
        if x is None:
            times = with_role(variables, Role.TIME) * (settings.chart == "line")
            classes = [v for v in inputs if v.is_class] * (
                settings.chart == "bar" or (settings.chart == "box" and bool(y))
            )
            x = next(iter([*times, *classes, *numbers, *inputs]), None)
        if y is None and settings.chart == "scatter":
            y = next((v for v in numbers if v != x), None)
        if x is None:
            raise DataError("There is nothing to plot. Choose a variable for x.")
        if settings.chart == "auto" and y and y.kind == Kind.TEXT and x.kind == Kind.NUMBER:
            x, y = y, x
        shape = _suited(x, y) if settings.chart == "auto" else settings.chart
        _check(shape, x, y)
        if color is None and settings.color_by_target:
            color = next((v for v in with_role(variables, Role.TARGET) if v.is_class and v not in (x, y)), None)
        return _Choice(shape, x, y, color)


def _suited(x: Variable, y: Variable | None) -> Shape:
    if y is None:
        return "bar" if x.is_class else "histogram"
    if x.kind == Kind.DATE or x.role == Role.TIME:
        return "line"
    if y.is_class:
        return "bar"
    return "box" if x.is_class else "scatter"


def _check(shape: Shape, x: Variable, y: Variable | None) -> None:
    if y and shape == "histogram":
        raise DataError("A histogram counts rows, so it has no y. Remove y, or choose a bar chart.")
    if y and y.kind != Kind.NUMBER:
        raise DataError(f"'{y.name}' does not hold numbers, so it cannot be y. Use it as x or as the color.")
    if x.kind == Kind.TEXT and shape in ("histogram", "scatter"):
        raise DataError(f"'{x.name}' holds text, which a {shape} cannot place. Choose a bar chart or a box plot.")
    if y is None and (shape == "scatter" or (shape == "box" and x.kind != Kind.NUMBER)):
        raise DataError(f"A {shape} plot of '{x.name}' needs a number for y. Choose one.")


def _values(chart: charts.Plot) -> pd.DataFrame:
    """The figures that the chart draws."""
    tables = []
    for series in chart.series:
        x = pd.to_datetime(series.x, unit="D").round("s") if chart.x_scale == "time" else series.x
        table = pd.DataFrame({"series": series.name, "x": x, "y": series.y})
        if series.quartiles:
            lower, upper = zip(*series.quartiles, strict=True)
            table = table.assign(low=series.low, lower_quartile=lower, upper_quartile=upper, high=series.high)
        tables.append(table.dropna(subset="y"))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["series", "x", "y"])
