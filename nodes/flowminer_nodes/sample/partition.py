from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from flowminer.core.columns import Ints, count_levels, encode, is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, listed, missing_column
from flowminer.core.folds import group_heads, repeated_id
from flowminer.core.node import Context, Node, Tab
from flowminer.core.replay import Trial
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.variables import Kind, Role, Variable, Variables, level_text, with_role
from flowminer.core.variables import Partition as Part
from flowminer_nodes.sample.dealing import deal

_BY_SHARES = {"column": [None]}
_WORDS = {part.value: part.code for part in Part} | {"training": 0, "valid": 1, "validation": 1, "testing": 2}


class Partition(Node):
    """Divide the rows into training, validation and test parts.

    Models learn from the training rows and choose their size on the validation rows; test rows only
    judge the result. Rows are dealt as Enterprise Miner deals them, keeping each class's share.
    Nodes before this one that learn, such as Impute, are refitted on its training rows.
    """

    tab = Tab.SAMPLE
    icon = "mdi6.call-split"
    keywords = ("split", "holdout", "train", "test", "data partition", "hp data partition")

    class Settings(NodeSettings):
        train: float = setting(70, "Percent of rows to learn from.", share=True, shown_when=_BY_SHARES, ge=0, le=100)
        validation: float = setting(
            30, "Percent to choose and compare on.", alias="validate", share=True, shown_when=_BY_SHARES, ge=0, le=100
        )
        test: float = setting(0, "Percent kept for a final check.", share=True, shown_when=_BY_SHARES, ge=0, le=100)
        column: str | None = setting(None, "Instead, a column that says train, validate or test.", editor="column")
        stratify: bool = setting(
            True, "Keep a class target's shares in each part.", advanced=True, shown_when=_BY_SHARES
        )
        keep_ids_together: bool = setting(
            True, "Where an id has several rows, put them all in one part.", advanced=True, shown_when=_BY_SHARES
        )
        seed: int = seed_setting()

        @model_validator(mode="after")
        def _shares_make_a_whole(self) -> Self:
            total = self.train + self.validation + self.test
            if self.column is None and abs(total - 100) > 1e-6:
                raise ValueError(f"The shares train, validate and test add up to {total:g}. Make them add up to 100.")
            if self.column is None and self.train == 0:
                raise ValueError("The share train is 0, which leaves nothing to learn from. Give it some of the rows.")
            return self

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        return {**inputs[0], **{variable.name: variable for variable in self._set_aside(inputs[0])}}

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,), (source,) = inputs, context.input_ids
        if context.partitioning != "keep":
            data = self._divide(source, context)
        if context.reporting:
            self._report(data, context)
        return data.with_variables(self._set_aside(data.variables))

    def _divide(self, source: str, context: Context) -> Dataset:
        population = context.replay.population(source)
        # Rows that an earlier partition or a fold holds out stay held out.
        undivided = population.partition == Part.TRAIN.code
        if not undivided.all():
            context.note(
                "already_partitioned", "The rows were already partitioned, so only the training rows are divided."
            )
        partition = population.partition.copy()
        rows = population.take(undivided)
        partition[undivided] = self._from_column(rows) if self.settings.column else self._by_shares(rows, context)
        learners = context.replay.learners(source)
        if not learners:
            return replace(population, partition=partition)
        trial = Trial([source], population.row_ids, partition, reporting=context.reporting, partitioning="keep")
        refit = context.replay.run(trial)
        context.note("refitted", f"Refitted on the training rows alone: {listed(learners)}. Later nodes use that fit.")
        for node in learners:
            context.results.tables |= {f"{node}_{name}": table for name, table in refit.results[node].tables.items()}
        return refit.data[source]

    def _by_shares(self, rows: Dataset, context: Context) -> Ints:
        settings, strata = self.settings, np.zeros(len(rows), np.intp)
        for target in _class_targets(rows) if settings.stratify else []:
            codes, levels = pd.factorize(rows[target.name])
            strata = strata * (len(levels) + 1) + codes + 1
        test = 0 if context.partitioning == "fold" else settings.test
        if not (settings.validation or test):  # Enterprise Miner's dealing would leave a stray row or two over.
            return np.full(len(rows), Part.TRAIN.code, np.int8)
        shares = (settings.train, settings.validation, test)
        groups = repeated_id(rows, context, "turn off keep_ids_together") if settings.keep_ids_together else None
        if groups is None:
            return deal(strata, shares, settings.seed)
        return deal(strata[group_heads(groups)], shares, settings.seed)[groups]

    def _from_column(self, rows: Dataset) -> Ints:
        name = str(self.settings.column)
        remedy = "Each row must say train, validate or test."
        if blank := is_missing(rows[name]).sum():
            raise DataError(f"The partition column '{name}' is empty in {counted(blank, 'row')}. {remedy}")
        levels = list(count_levels(rows[name]))
        words = (
            [level_text(level).strip().lower() for level in levels] if rows.variable(name).kind != Kind.DATE else ["?"]
        )
        if strays := [word for word in words if word not in _WORDS]:
            raise DataError(f"The partition column '{name}' holds {listed(strays)}. {remedy}")
        return np.array([_WORDS[word] for word in words], np.int8)[encode(rows[name], levels)]

    def _set_aside(self, variables: Variables) -> list[Variable]:
        name = self.settings.column
        if name and name not in variables:
            raise missing_column(name, variables)
        return [replace(variables[name], role=Role.REJECTED, note="It gives the partition.")] if name else []

    def _report(self, data: Dataset, context: Context) -> None:
        parts = data.parts()
        table = pd.DataFrame({"partition": [part.value for part in parts], "rows": [len(p) for p in parts.values()]})
        context.results.tables["partitions"] = table.assign(percent=100 * table["rows"] / max(len(data), 1))
        context.results.headline = " / ".join(f"{len(part):,}" for part in parts.values())
        lines = [
            (partition.value, target.name, level_text(level), int(count), 100 * count / len(part))
            for target in _class_targets(data)
            for partition, part in parts.items()
            for level, count in count_levels(part[target.name]).items()
        ]
        if lines:
            context.results.tables["classes"] = pd.DataFrame(
                lines, columns=["partition", "target", "class", "rows", "percent"]
            )


def _class_targets(data: Dataset) -> list[Variable]:
    return [target for target in with_role(data.variables, Role.TARGET) if target.is_class]
