"""Correlations between interval variables, each pair over the rows that have both."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.charts import Grid, Heatmap
from flowminer.core.columns import Floats
from flowminer.core.dataset import Dataset
from flowminer.core.errors import counted
from flowminer.core.node import Context
from flowminer.core.parallel import parallel_map, row_blocks
from flowminer.core.sampling import random_rows

MOST_VARIABLES = 200
_MOST_PRODUCTS = 1_000_000_000
_MOST_RANKED_CELLS = 3_000_000
_SHOWN = 30
_NEAR_COPY = 0.98


def report_correlations(data: Dataset, names: Sequence[str], method: str, context: Context) -> None:
    """`names` come best first."""
    notes = [f"Only the first {MOST_VARIABLES} of {len(names):,} variables are compared."] * (
        len(names) > MOST_VARIABLES
    )
    names = names[:MOST_VARIABLES]
    most = _MOST_PRODUCTS // len(names) ** 2 if method == "pearson" else _MOST_RANKED_CELLS // len(names)
    sample = random_rows(data, most, "correlations")
    if len(sample) < len(data):
        notes.append(f"Correlations are from a random sample of {len(sample):,} of {len(data):,} rows.")
    if notes:
        context.note("correlations_limited", " ".join(notes))
    columns = [sample[name] for name in names]
    if method == "spearman":
        columns = parallel_map(lambda column: _ranks(column, sample.weights), columns)
    matrix, rows = pairwise_correlations(columns, sample.weights)
    first, second = np.triu_indices(len(names), 1)
    labels = np.array(names, object)
    pairs = {"first": labels[first], "second": labels[second], "correlation": matrix[first, second]}
    table = pd.DataFrame(pairs | {"rows": rows[first, second]})
    table = table.sort_values("correlation", key=abs, ascending=False, kind="stable", ignore_index=True)
    context.results.tables["correlations"] = table
    if len(copies := table[table["correlation"].abs() >= _NEAR_COPY]):
        context.note(
            "near_copies",
            f"{counted(len(copies), 'pair')} of variables correlate at {_NEAR_COPY} or more, such as "
            f"'{copies['first'].iloc[0]}' and '{copies['second'].iloc[0]}'. One of each pair adds little.",
        )
    notes += [f"The first {_SHOWN} are shown."] * (len(names) > _SHOWN)
    shown, grid = list(names[:_SHOWN]), Grid("", matrix[:_SHOWN, :_SHOWN].tolist())
    context.results.charts["correlations"] = Heatmap(
        f"{method.title()} correlations", "", "", shown, shown, [grid], signed=True, note=" ".join(notes)
    )


def pairwise_correlations(columns: Sequence[Floats], weights: Floats | None) -> tuple[Floats, Floats]:
    """The correlations, and the rows behind each."""
    # Sums about one of a column's own values stay exact for a constant, and small for a distant mean.
    centers = np.nan_to_num([[column[np.isnan(column).argmin()]] for column in columns])

    def measure(block: slice) -> Floats:
        values = np.stack([column[block] for column in columns])
        values -= centers
        missing = np.isnan(values)
        values[missing] = 0
        known = 1.0 - missing
        weighted, counted_rows = (
            (values, known) if weights is None else (values * weights[block], known * weights[block])
        )
        return np.stack(
            [counted_rows @ known.T, weighted @ known.T, (weighted * values) @ known.T, weighted @ values.T]
        )

    rows, sums, squares, products = np.sum(parallel_map(measure, row_blocks(len(columns[0]), 4 * len(columns))), axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        spreads = squares - sums**2 / rows
        spreads = np.sqrt(np.where(spreads > 1e-12 * squares, spreads, np.nan))
        return ((products - sums * sums.T / rows) / spreads / spreads.T).clip(-1, 1), rows


def _ranks(numbers: Floats, weights: Floats | None) -> Floats:
    """Ties share their middle rank."""
    values, places = np.unique(numbers, return_inverse=True)
    sizes = np.bincount(places, weights)
    return np.where(np.isnan(values), np.nan, sizes.cumsum() - sizes / 2)[places]
