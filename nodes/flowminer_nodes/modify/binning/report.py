"""The tables and charts of a Binning node."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.charts import Mark, Plot, Series, ranked_bars
from flowminer.core.columns import Floats
from flowminer.core.grouping import Groups
from flowminer.core.node import Context
from flowminer.core.problem import Examples
from flowminer.core.worth import Response, information_gain, weight_of_evidence

_PANELS = 9


def bin_table(
    groups: Groups, weights: Floats | None, examples: Examples | None, response: Response | None
) -> pd.DataFrame:
    """A line for each bin, the missing values' last, with what its rows say of the target if there is one."""
    table = None if response is None else response.table(groups)
    rows = groups.totals(weights) if table is None else table.sum(axis=1)
    lines = {"bin": groups.labels, "rows": rows, "percent": 100 * rows / (rows.sum() or 1)}
    if table is not None and examples is not None and response is not None:
        divisor = np.where(rows > 0, rows, np.nan)
        if response.centered is not None:
            lines["target_mean"] = groups.totals(examples.y if weights is None else examples.y * weights) / divisor
        elif response.class_count == 2:
            lines |= {"events": table[:, 0], "event_percent": 100 * table[:, 0] / divisor}
            lines["weight_of_evidence"], lines["information_value"] = weight_of_evidence(table)
    frame = pd.DataFrame(lines)
    if table is not None and response is not None:
        frame.attrs = {
            "information_gain": information_gain(table),
            "r_square": response.grouped_r_square(groups, table),
        }
    return frame


def report_bins(tables: dict[str, pd.DataFrame], kept: Sequence[bool], context: Context) -> None:
    lines = []
    for (name, table), is_kept in zip(tables.items(), kept, strict=True):
        value = {"information_value": table["information_value"].sum()} if "information_value" in table else {}
        lines.append({"variable": name, "bins": len(table) - 1, **value, **table.attrs, "kept": is_kept})
    summary = pd.DataFrame(lines)
    if worth := next((name for name in ("information_value", "r_square") if name in summary), None):
        summary = summary.sort_values(worth, ascending=False, kind="stable", ignore_index=True)
    # The line for missing values is shown only where there are some.
    shown = {name: table if table["rows"].iloc[-1] else table.iloc[:-1] for name, table in tables.items()}
    bins = pd.concat(shown, names=["variable", None]).reset_index(level=0).reset_index(drop=True)
    bins.attrs = {}
    context.results.tables |= {"bins": bins, "variables": summary}
    names = summary["variable"].head(_PANELS).tolist()
    note = f"The {'best' if worth else 'first'} {_PANELS} of {len(summary):,} variables." * (len(summary) > _PANELS)
    for chart, column, title, label in (
        ("weight_of_evidence", "weight_of_evidence", "Weight of evidence", "ln(non-events / events)"),
        ("event_rate", "event_percent", "Event rate by bin", "percent events"),
        ("target_mean", "target_mean", "Mean target by bin", "mean"),
        ("rows", "percent", "Training rows by bin", "percent of rows"),
    ):
        if column in bins:
            bars = [Series(label, shown[n]["bin"].tolist(), shown[n][column].tolist(), Mark.BARS, n) for n in names]
            context.results.charts[chart] = Plot(title, "", label, bars, shared_axes=False, note=note)
    if worth == "information_value":
        values = dict(zip(summary["variable"], summary[worth], strict=True))
        context.results.charts[worth] = ranked_bars("Information value", "information value", values)
