"""What the nodes that drop rows show: how many were kept, by partition and by class."""

import numpy as np
import pandas as pd

from flowminer.core.charts import Mark, Plot, Series
from flowminer.core.columns import count_levels
from flowminer.core.dataset import Dataset
from flowminer.core.errors import listed
from flowminer.core.node import Context
from flowminer.core.variables import Partition, Role, Variable, level_text, with_role

_MOST_BARS = 30


def report_kept_rows(before: Dataset, after: Dataset, context: Context) -> None:
    if not context.reporting:
        return
    given, kept = (np.bincount(data.partition, minlength=len(Partition)) for data in (before, after))
    table = pd.DataFrame({"partition": [part.value for part in Partition], "before": given, "kept": kept})
    context.results.tables = {"rows": table.assign(dropped=given - kept)[given > 0]} | context.results.tables
    context.results.headline = f"{len(after):,} of {len(before):,} rows"
    for target in with_role(before.variables, Role.TARGET)[:1]:
        if target.is_class:
            _report_classes(before.train, after.train, target, context)


def _report_classes(before: Dataset, after: Dataset, target: Variable, context: Context) -> None:
    # A filter may be there to remove the rows whose frequency is invalid.
    frequencies = [variable.name for variable in with_role(before.variables, Role.FREQUENCY)]
    given, kept = (
        count_levels(rows[target.name], np.fmax(rows[frequencies[0]], 0) if frequencies else None)
        for rows in (before, after)
    )
    table = pd.DataFrame({"class": [level_text(level) for level in given]})
    for name, counts in (("before", given), ("kept", kept)):
        table[name] = [float(counts.get(level, 0)) for level in given]
        table[f"{name}_percent"] = 100 * table[name] / (sum(counts.values()) or 1)
    context.results.tables["classes"] = table
    if lost := [level_text(level) for level in given if level not in kept]:
        context.warn("class_lost", f"No training row is left with {listed(lost)} of '{target.name}'.")
    if 0 < len(table) <= _MOST_BARS:
        bars = [
            Series(name, table["class"].tolist(), table[f"{name}_percent"].tolist(), Mark.BARS)
            for name in ("before", "kept")
        ]
        context.results.charts["classes"] = Plot("Classes of the training rows", target.name, "percent of rows", bars)
