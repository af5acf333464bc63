"""What the nodes that group, join and stack tables share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from flowminer.core.columns import DATE_TYPE, MISSING, Column, Columns, Ints, text_column
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, listed
from flowminer.core.memory import check_memory
from flowminer.core.node import Context
from flowminer.core.variables import Kind, Role, Variable, Variables, unused_name, with_role

MAX_CELLS = 1_000_000_000
_LARGEST_CODE = 2**62


def value_codes(column: Column, ordered: bool = False) -> tuple[Ints, int]:
    """A code for each row's value and how many codes there may be. Missing values have the last."""
    if isinstance(column, pd.Categorical):
        count = len(column.categories)
        ranks = np.argsort(column.categories.argsort()) if ordered else np.arange(count)
        return np.append(ranks, count).take(column.codes), count + 1
    codes, values = pd.factorize(column, sort=ordered)
    return np.where(codes < 0, len(values), codes), len(values) + 1


def group_codes(columns: Iterable[Column], rows: int, ordered: bool = False) -> tuple[Ints, int]:
    """Number the combinations of values from 0, in sorted order or else as they appear, and count them."""
    combined, size = np.zeros(rows, np.int64), 1
    for column in columns:
        codes, count = value_codes(column, ordered)
        if size * count > _LARGEST_CODE:
            combined, size = pd.factorize(combined, sort=ordered)[0], rows
        combined, size = combined * count + codes, size * count
    codes, found = pd.factorize(combined, sort=ordered)
    return codes, len(found)


def first_rows(groups: Ints, count: int) -> Ints:
    """Where each group first occurs; MISSING if it never does."""
    first = np.full(count, len(groups))
    np.minimum.at(first, groups, np.arange(len(groups)))
    return np.where(first == len(groups), MISSING, first)


def missing_values(kind: Kind, rows: int) -> Column:
    if kind == Kind.TEXT:
        return text_column(np.full(rows, MISSING, np.int8), [])
    return np.full(rows, "NaT", DATE_TYPE) if kind == Kind.DATE else np.full(rows, np.nan)


def rows_or_missing(column: Column, rows: Ints) -> Column:
    """The values at these positions, where MISSING gives a missing value."""
    return pd.api.extensions.take(column, rows, allow_fill=True)


def stacked(columns: Sequence[Column]) -> Column:
    """Columns of one kind, end to end."""
    if isinstance(columns[0], pd.Categorical):
        return pd.api.types.union_categoricals(columns)
    return np.concatenate(columns)


def check_size(rows: int, columns: int, remedy: str) -> None:
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"The result would have {rows:,} rows by {columns:,} columns, "
            f"past the limit of {MAX_CELLS:,} values. {remedy}"
        )
    check_memory(8 * rows * columns, f"The result has {rows:,} rows of {columns:,} columns", remedy)


def new_table(columns: Columns, variables: Iterable[Variable], partition: Ints, context: Context) -> Dataset:
    """A raw table, where replays and scoring start. The user is told of any fit that this cuts off."""
    data = replace(Dataset.start(columns, variables, len(partition)), partition=partition.astype(np.int8))
    context.results.headline = f"{len(data):,} rows, {len(data.variables):,} columns"
    if learners := dict.fromkeys(node for source in context.input_ids for node in context.replay.learners(source)):
        context.note(
            "fitted_earlier",
            f"A later Partition or cross-validation cannot refit {listed(learners)}, and score code leaves it out, "
            "since both start from this table. If a model follows, move what learns to after this node.",
        )
    return data


def also_made_from(variable: Variable, *sources: Variable) -> Variable:
    names = {name for source in sources for name in (source.name, *source.made_from)}
    return replace(variable, made_from=tuple(sorted(names.union(variable.made_from))))


def copies_id(variables: Variables, context: Context) -> Variable | None:
    """For a table about to get copies of its rows: an id to keep them in one partition or fold, if it needs one."""
    if not with_role(variables, Role.TARGET) or with_role(variables, Role.ID):
        return None
    name = unused_name("_SOURCE_ROW_", variables)
    context.note("copies_marked", f"Copies of a row share the new id '{name}', so no model is judged on a copy.")
    return Variable(name, role=Role.ID, note="The row that this is a copy of.")
