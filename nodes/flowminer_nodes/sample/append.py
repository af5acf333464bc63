from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.columns import Column, Ints, is_missing, text_column
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, listed
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.roles import count_distinct
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Kind, Level, Partition, Role, Variable, Variables
from flowminer_nodes.sample.tables import check_size, copies_id, first_rows, missing_values, new_table, stacked


class Append(Node):
    """Stack tables one under another, matching their columns by name.

    Roles and levels come from the first table that has the column. The result is a new raw table:
    cross-validation and scoring start here.
    """

    tab = Tab.SAMPLE
    icon = "mdi6.table-row-plus-after"
    keywords = ("concatenate", "union", "stack", "bind rows", "combine")
    min_inputs, max_inputs = 2, None
    capabilities = frozenset({Capability.STARTS_PATH})

    class Settings(NodeSettings):
        keep_columns: Literal["all", "shared"] = setting(
            "all", "Keep every column, or only those that all tables have."
        )
        partitions: Literal["keep", "by_input"] = setting(
            "keep",
            "Keep each row's partition, or make the tables train, validate and test, in the order of the inputs.",
        )
        source_column: str = setting("", "A name for a new column that tells which input each row came from.")

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        variables: dict[str, Variable] = {}
        for table in inputs:
            variables |= {name: variable for name, variable in table.items() if name not in variables}
        if self.settings.keep_columns == "shared":
            variables = {name: v for name, v in variables.items() if all(name in table for table in inputs)}
        if not variables:
            raise DataError("The tables share no column. Give matching columns one name, or keep all columns.")
        if name := self.settings.source_column:
            if name in variables:
                raise DataError(f"There is already a column '{name}'. Give the source column another name.")
            variables[name] = Variable(name, Kind.TEXT, Role.REJECTED, Level.NOMINAL, note="The table it came from.")
        return variables

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        inputs = [data.traced() for data in inputs]
        tables, sizes = dict(zip(context.input_ids, inputs, strict=True)), [len(data) for data in inputs]
        described = self.describe([data.variables for data in inputs])
        check_size(sum(sizes), len(described), "Sample the tables first, or keep only the shared columns.")
        origins = np.repeat(np.arange(len(inputs)), sizes)
        columns, variables = {}, []
        for name, variable in described.items():
            if name == self.settings.source_column:
                columns[name] = text_column(origins, list(tables))
            else:
                variable, columns[name] = _stack(variable, tables, context)
            variables.append(variable)
        self._report(tables, described, context)
        partitions = self._partitions(inputs)
        for (source, data), partition in zip(tables.items(), partitions, strict=True):
            context.replay.check_held_out(source, data.row_ids[partition != Partition.TRAIN.code], list(tables))
        partition, source_rows = np.concatenate(partitions), _source_rows(tables, context)
        if np.bincount(source_rows).max(initial=0) > 1:
            _check_copies_together(source_rows, partition)
            if marker := copies_id(described, context):
                columns[marker.name] = source_rows + 1.0
                variables.append(marker)
        return new_table(columns, variables, partition, context)

    def _partitions(self, inputs: Sequence[Dataset]) -> list[Ints]:
        if self.settings.partitions == "keep":
            return [data.partition for data in inputs]
        if len(inputs) > len(Partition):
            raise DataError(
                "Partitions by input take at most three tables: train, validate and test. Append the rest first."
            )
        return [np.full(len(data), code) for code, data in enumerate(inputs)]

    def _report(self, tables: Mapping[str, Dataset], kept: Variables, context: Context) -> None:
        names = dict.fromkeys(name for data in tables.values() for name in data.variables)
        lines = []
        for source, data in tables.items():
            absent = [name for name in names if name not in data.variables]
            lines.append((source, len(data), len(data.variables), listed(absent, 50)))
            if absent and absent[0] in kept:
                context.warn(
                    "absent_columns",
                    f"'{source}' lacks {listed(absent)}, so its rows are missing there (a frequency is 1). "
                    "If it has them under other names, copy them to these names in a Transform node.",
                )
            elif absent:
                context.note("dropped_columns", f"Left out, since '{source}' lacks them: {listed(absent)}.")
        context.results.tables["inputs"] = pd.DataFrame(lines, columns=["input", "rows", "columns", "lacks"])


def _source_rows(tables: Mapping[str, Dataset], context: Context) -> Ints:
    """A number for each stacked row, shared by the copies that branches of one table bring."""
    starts = {source: context.replay.table(source) for source in tables}
    sizes = {start: len(context.replay.origin(source)) for source, start in starts.items()}
    offsets = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
    return np.concatenate([data.row_ids + offsets[starts[source]] for source, data in tables.items()])


def _check_copies_together(source_rows: Ints, partition: Ints) -> None:
    first = first_rows(source_rows, int(source_rows.max()) + 1)[source_rows]
    if split := len(np.unique(source_rows[partition != partition[first]])):
        raise DataError(
            f"{counted(split, 'row')} would be in two partitions at once, so a model would be judged on rows it has "
            "seen. Give each source its own file, feed the inputs from one Partition, or filter them to share no row."
        )


def _stack(variable: Variable, tables: Mapping[str, Dataset], context: Context) -> tuple[Variable, Column]:
    name = variable.name
    # An empty column has no kind of its own, however it was read.
    filled = {
        source: data for source, data in tables.items() if name in data.columns and not is_missing(data[name]).all()
    }
    versions = {source: data.variables[name] for source, data in filled.items()}
    if len({version.kind for version in versions.values()}) > 1:
        kinds = ", ".join(f"{version.kind} in '{source}'" for source, version in versions.items())
        raise DataError(f"'{name}' is {kinds}. Make them agree with number(), text() or date() in a Transform node.")
    variable = next(iter(versions.values()), variable)

    def filler(rows: int) -> Column:
        return np.ones(rows) if variable.role == Role.FREQUENCY else missing_values(variable.kind, rows)

    def piece(source: str, data: Dataset) -> Column:
        if source in filled:
            return data[name]
        return missing_values(variable.kind, len(data)) if name in data.columns else filler(len(data))

    column = stacked([piece(source, data) for source, data in tables.items()])
    if variable.level == Level.BINARY and count_distinct(column, 3) > 2:
        is_quantity = variable.kind == Kind.NUMBER and variable.role != Role.TARGET
        level = Level.INTERVAL if is_quantity else Level.NOMINAL
        variable = replace(variable, level=level, event=None if is_quantity else variable.event)
        context.warn(
            "no_longer_binary",
            f"'{name}' now has more than two values, so it is {level}. Check that the tables code it alike.",
        )
    return variable, column
