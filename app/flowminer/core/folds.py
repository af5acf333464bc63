"""Holding rows out: in groups that must stay together, and in folds."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.columns import Column, Ints, is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted
from flowminer.core.node import Context
from flowminer.core.problem import stratified_folds
from flowminer.core.replay import Trial
from flowminer.core.variables import Kind, Partition, Role, with_role

FEWEST_GROUPS = 10
"""An id with fewer values than this names a category, not a person or a thing."""
Method = Literal["auto", "stratified", "grouped", "time"]


def group_numbers(column: Column) -> Ints:
    """Equal values share a number, counted from 0 in order of appearance. Each missing value is on its own."""
    numbers = pd.factorize(column)[0]
    alone = numbers < 0
    numbers[alone] = numbers.max(initial=-1) + 1 + np.arange(alone.sum())
    return numbers


def group_heads(groups: Ints) -> Ints:
    """Each group's first row."""
    return np.unique(groups, return_index=True)[1]


def repeated_id(data: Dataset, context: Context, way_out: str) -> Ints | None:
    """The groups of the first id that has several rows for one value. A model could recognize one from another."""
    for variable in with_role(data.variables, Role.ID):
        groups = group_numbers(data[variable.name])
        if FEWEST_GROUPS <= (count := groups.max(initial=-1) + 1) < len(data):
            context.note(
                "kept_together",
                f"The id '{variable.name}' has {count:,} values in {counted(len(data), 'row')}. Rows that share one "
                f"stay together, so that no model is judged on an id it has learned from. Otherwise, {way_out}.",
            )
            return groups
    return None


def rows_to_fold(nodes: Sequence[str], context: Context) -> Dataset:
    """The rows that reach all these models and have a target, less any that a Partition keeps for the test."""
    populations = [context.replay.population(node) for node in nodes]
    first = populations[0]
    for node, other in zip(nodes, populations, strict=True):
        if not np.array_equal(first.row_ids, other.row_ids):
            raise DataError(f"'{nodes[0]}' and '{node}' are given different rows. Filter or sample before they fork.")
    tested = np.logical_or.reduce([data.partition == Partition.TEST.code for data in populations])
    usable = ~tested & ~is_missing(first[first.target.name])
    return first.take(usable if first.weights is None else usable & (first.weights > 0))


def fold_trials(
    nodes: Sequence[str],
    rows: Dataset,
    context: Context,
    folds: int,
    seed: int,
    repeats: int = 1,
    method: Method = "auto",
    column: str | None = None,
) -> list[Trial]:
    """One trial for each fold of each repeat, holding that fold out as test rows."""
    if method == "time":
        splits = _in_time_order(rows, column, folds)
    else:
        groups = _groups(rows, context, method, column)
        splits = (split for repeat in range(repeats) for split in _at_random(rows, groups, folds, seed + repeat))
    return [
        Trial(
            nodes,
            row_ids,
            held * np.int8(Partition.TEST.code),
            partitioning="fold",
            judged=Partition.TEST,
            number=number,
        )
        for number, (row_ids, held) in enumerate(splits)
    ]


def strata_of(rows: Dataset) -> Ints:
    target = rows.target
    return pd.factorize(rows[target.name])[0] if target.is_class else np.zeros(len(rows), np.intp)


def _groups(rows: Dataset, context: Context, method: Method, column: str | None) -> Ints | None:
    if method == "stratified":
        return None
    if column:
        return group_numbers(rows[column])
    if method == "auto":
        return repeated_id(rows, context, "choose the method stratified")
    if not (ids := with_role(rows.variables, Role.ID)):
        raise DataError("No variable has the role id. Name the column that tells which rows belong together.")
    return group_numbers(rows[ids[0].name])


def _at_random(rows: Dataset, groups: Ints | None, folds: int, seed: int) -> Iterator[tuple[Ints, np.ndarray]]:
    strata = strata_of(rows) if groups is None else strata_of(rows)[group_heads(groups)]
    if len(strata) < folds:
        have = counted(len(strata), "row" if groups is None else "group")
        raise DataError(f"{folds} folds cannot be made from {have} with a target. Use fewer folds or more rows.")
    numbers = stratified_folds(strata, folds, seed)
    numbers = numbers if groups is None else numbers[groups]
    return ((rows.row_ids, numbers == fold) for fold in range(folds))


def _in_time_order(rows: Dataset, column: str | None, folds: int) -> Iterator[tuple[Ints, np.ndarray]]:
    """The rows are cut into one more span than there are folds. Each is predicted from all spans before it."""
    name = column or next((variable.name for variable in with_role(rows.variables, Role.TIME)), None)
    if name is None:
        raise DataError("No variable has the role time. Name the column that gives the order of the rows.")
    if rows.variable(name).kind == Kind.TEXT:
        raise DataError(f"'{name}' holds text, which has no order in time. Convert it with date() or number().")
    if blank := is_missing(rows[name]).sum():
        raise DataError(
            f"'{name}' is missing in {counted(blank, 'row')}, which have no place in time. Filter them out."
        )
    _, moments, sizes = np.unique(np.asarray(rows[name]), return_inverse=True, return_counts=True)
    if len(sizes) <= folds:
        raise DataError(
            f"{folds} folds in time need {folds + 1} values of '{name}', not {len(sizes)}. Use fewer folds."
        )
    steps = np.arange(1, folds + 1)
    starts = np.searchsorted(np.cumsum(sizes), len(rows) * steps / (folds + 1), "right")
    # However the rows bunch up, every span gets a moment of its own.
    starts = np.maximum.accumulate((starts - steps).clip(0, len(sizes) - 1 - folds)) + steps
    spans = np.searchsorted(starts, moments, "right")
    return ((rows.row_ids[spans <= span], spans[spans <= span] == span) for span in steps)
