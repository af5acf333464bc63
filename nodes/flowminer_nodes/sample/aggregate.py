from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from flowminer.core.columns import Column, Ints, is_missing
from flowminer.core.dataset import FROM_TARGET, Dataset
from flowminer.core.errors import DataError, counted
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.parallel import parallel_map
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import (
    Kind,
    Level,
    Role,
    Variable,
    Variables,
    chosen_variables,
    level_text,
    unused_name,
    with_role,
)
from flowminer_nodes.sample.summaries import PICKING, Statistic, applies, summarize
from flowminer_nodes.sample.tables import also_made_from, check_size, first_rows, group_codes, new_table, value_codes

MAX_PIVOTED_COLUMNS = 2000
_SUMMARIZING = {"method": ["group", "pivot"]}


class _Summary(NamedTuple):
    statistic: Statistic
    source: str
    """Empty for the count of rows."""
    variable: Variable


class Aggregate(Node):
    """Summarize groups of rows, remove duplicates, or pivot a column's values into columns.

    Each group gives one row, in sorted order, with its count in `rows` and columns such as `mean_price`.
    A missing key is a group of its own. The result is a new raw table: cross-validation and scoring start here.
    """

    tab = Tab.SAMPLE
    icon = "mdi6.sigma"
    keywords = ("group by", "summarize", "pivot", "crosstab", "duplicates", "distinct", "unique", "roll up")
    capabilities = frozenset({Capability.STARTS_PATH})

    class Settings(NodeSettings):
        method: Literal["group", "remove_duplicates", "pivot"] = setting(
            "group", "What to do with rows that share keys."
        )
        by: list[str] = setting(
            [], "The keys. Empty means one group of all rows or, for duplicates, every column.", editor="columns"
        )
        pivot_column: str | None = setting(
            None, "Each of its values gets columns of its own.", editor="column", shown_when={"method": ["pivot"]}
        )
        columns: list[str] = setting(
            [],
            "What to summarize. Empty means the inputs and the target; in a pivot, only the count of rows.",
            editor="columns",
            shown_when=_SUMMARIZING,
        )
        statistics: list[Statistic] = setting(
            ["mean"], "What to compute. A column that none of them suits gets its mode.", shown_when=_SUMMARIZING
        )
        keep: Literal["first", "last"] = setting(
            "first", "Which of the duplicates stays.", shown_when={"method": ["remove_duplicates"]}
        )

        @model_validator(mode="after")
        def _pivot_has_a_column(self) -> Self:
            if self.method == "pivot" and not self.pivot_column:
                raise ValueError("A pivot needs a pivot_column, whose values become columns. Choose one.")
            return self

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        keys = self._keys(inputs[0])
        if self.settings.method == "remove_duplicates":
            return inputs[0]
        summaries = [summary.variable for summary in self._summaries(inputs[0])]
        return {variable.name: variable for variable in keys + summaries * (self.settings.method == "group")}

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        data = inputs[0].traced()
        keys = self._keys(data.variables)
        if self.settings.method == "remove_duplicates":
            result = self._without_duplicates(data, context)
        else:
            groups, count = group_codes((data[key.name] for key in keys), len(data), ordered=True)
            leaders = data.take(first_rows(groups, count))
            made = {key.name: (key, leaders[key.name]) for key in keys}
            for variable, column in self._summarized(data, groups, count, context):
                name = unused_name(variable.name, made)
                made[name] = (replace(variable, name=name), column)
            partition = leaders.partition
            if not np.array_equal(partition[groups], data.partition):
                partition = np.zeros(count, np.int8)
                context.warn(
                    "partitions_mixed",
                    "Groups mix training and held-out rows, so the result has no partition. Add one after this node.",
                )
            columns = {name: column for name, (_, column) in made.items()}
            result = new_table(columns, [variable for variable, _ in made.values()], partition, context)
        context.results.tables["rows"] = pd.DataFrame({"before": [len(data)], "after": [len(result)]})
        return result

    def _keys(self, variables: Variables) -> list[Variable]:
        keys = chosen_variables(variables, dict.fromkeys(self.settings.by))
        return [replace(key, role=Role.REJECTED) if key.role == Role.FREQUENCY else key for key in keys]

    def _summaries(self, variables: Variables) -> list[_Summary]:
        settings, is_pivot = self.settings, self.settings.method == "pivot"
        chosen = chosen_variables(variables, dict.fromkeys(settings.columns))
        if is_pivot:
            chosen_variables(variables, [str(settings.pivot_column)])
        elif not chosen:
            chosen = [
                v for v in variables.values() if v.role in (Role.INPUT, Role.TARGET) and v.name not in settings.by
            ]
        rows = Variable(unused_name("rows", dict.fromkeys(settings.by)), note="The rows in the group.")
        summaries = [] if is_pivot and chosen else [_Summary("count", "", rows)]
        for source in chosen:
            # The mean of a nominal number, such as a postal code, is taken only when asked for by name.
            is_code = source.level == Level.NOMINAL and not settings.columns
            judged = replace(source, kind=Kind.TEXT) if is_code else source
            statistics: list[Statistic] = [name for name in dict.fromkeys(settings.statistics) if applies(name, judged)]
            statistics = statistics or ["mode"]
            for position, statistic in enumerate(statistics):
                variable = _summary_variable(statistic, source, may_be_target=position == 0 and not is_pivot)
                summaries.append(_Summary(statistic, source.name, also_made_from(variable, source)))
        return summaries

    def _summarized(self, data: Dataset, groups: Ints, count: int, context: Context) -> list[tuple[Variable, Column]]:
        summaries, suffixes = self._summaries(data.variables), [""]
        if self.settings.method == "pivot":
            pivot = data.variable(str(self.settings.pivot_column))
            across, width = group_codes([data[pivot.name]], len(data), ordered=True)
            if width * len(summaries) > MAX_PIVOTED_COLUMNS:
                raise DataError(
                    f"'{pivot.name}' has {counted(width, 'value')}, which makes more than {MAX_PIVOTED_COLUMNS:,} "
                    "columns. Bin it or merge its rare levels first, or summarize fewer columns."
                )
            suffixes = [f"_{label}" for label in _labels(data[pivot.name][first_rows(across, width)])]
            groups = across * count + groups
            summaries = [s._replace(variable=also_made_from(s.variable, pivot)) for s in summaries]
            if pivot.role == Role.TARGET:
                summaries = [s._replace(variable=_from_target(s.variable)) for s in summaries]
        check_size(count, len(summaries) * len(suffixes), "Group by fewer keys, or summarize fewer columns.")

        def compute(summary: _Summary) -> Column:
            column = data[summary.source] if summary.source else np.zeros(len(data))
            return summarize(summary.statistic, column, groups, count * len(suffixes), data.weights)

        results = parallel_map(compute, summaries, worthwhile=len(data) > 50_000)
        return [
            (
                replace(summary.variable, name=summary.variable.name + suffix),
                result[index * count : (index + 1) * count],
            )
            for summary, result in zip(summaries, results, strict=True)
            for index, suffix in enumerate(suffixes)
        ]

    def _without_duplicates(self, data: Dataset, context: Context) -> Dataset:
        # Rows leave the comparison as soon as some column tells them from all others.
        alike, groups = np.arange(len(data)), np.zeros(len(data), np.int64)
        for name in self.settings.by or data.variables:
            codes, count = value_codes(data[name][alike])
            groups = pd.factorize(groups * count + codes)[0]
            shared = np.bincount(groups)[groups] > 1
            alike, groups = alike[shared], groups[shared]
        kept = np.ones(len(data), bool)
        kept[alike[pd.Series(groups).duplicated(self.settings.keep).to_numpy()]] = False
        unique = data.take(kept)
        context.note("duplicates", f"Removed {counted(len(data) - len(unique), 'duplicate row')}.")
        if with_role(data.variables, Role.FREQUENCY):
            context.note("frequency", "A row that stays keeps its own frequency. To add frequencies up, group instead.")
        return new_table(unique.columns, unique.variables.values(), unique.partition, context)


def _summary_variable(statistic: Statistic, source: Variable, may_be_target: bool) -> Variable:
    name, note = f"{statistic}_{source.name}", f"The {statistic} of {source.name}."
    variable = Variable(name, note=note)
    if statistic in PICKING:
        variable = replace(source, name=name, note=note, priors={}, priors_stated=False)
    if source.role == Role.TARGET:
        return replace(variable, role=Role.TARGET) if may_be_target else _from_target(variable)
    if statistic not in PICKING and source.role in (Role.ID, Role.TIME):
        return variable
    return replace(variable, role=Role.INPUT if source.role == Role.INPUT else Role.REJECTED)


def _from_target(variable: Variable) -> Variable:
    return replace(variable, role=Role.REJECTED, note=FROM_TARGET)


def _labels(values: Column) -> list[str]:
    if values.dtype.kind == "M":
        texts = pd.DatetimeIndex(values).astype(str).tolist()
    else:
        texts = [level_text(value) for value in values.tolist()]
    return ["missing" if blank else text for text, blank in zip(texts, is_missing(values), strict=True)]
