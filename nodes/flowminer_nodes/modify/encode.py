from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import pandas as pd

from flowminer.core.columns import count_levels, in_level_order, is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, listed
from flowminer.core.expressions.tree import Constant, Expression, Name, call, indicator, lookup
from flowminer.core.features import check_matrix_size
from flowminer.core.grouping import MISSING_LABEL, commonest_levels
from flowminer.core.node import Context, Fit, StepNode, Tab
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.steps.derive import Derive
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
from flowminer_nodes.modify.successors import retired, successor_name, with_owed

_PREFIX = "CODE"
_INDICATORS = {"method": ["indicators"]}


class Encode(StepNode):
    """Turn class inputs into 0/1 indicator columns or integer codes.

    `region` is replaced by `region_north`, `region_south` and so on, or by `CODE_region`, which counts from 0
    in the order of the levels. A level that no training row has is 0 in every indicator, and has no code.
    Models take class inputs as they are; use this node to choose the coding, or to save a table of numbers.
    """

    tab = Tab.MODIFY
    icon = "mdi6.numeric"
    keywords = ("dummy", "one-hot", "indicator", "integer codes", "label encoding", "continuize", "categorical")

    class Settings(NodeSettings):
        method: Literal["indicators", "codes"] = setting("indicators", "A 0/1 column for each level, or one of codes.")
        columns: list[str] = setting([], "What to encode. Empty means every class input.", editor="columns")
        drop_first: bool = setting(False, "Make no indicator for the first level.", shown_when=_INDICATORS)
        max_levels: int = setting(
            100, "Only this many of the commonest levels get indicators.", shown_when=_INDICATORS, ge=1, le=2000
        )

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        described = dict(inputs[0])
        for source in self._chosen(inputs[0]):
            if self.settings.method == "codes":
                coded = _code_variable(source, inputs[0])
                described |= {source.name: retired(source, coded.name), coded.name: coded}
            else:
                described[source.name] = retired(source, "indicators")
        return described

    def fit(self, data: Dataset, context: Context) -> Fit:
        chosen = self._chosen(data.variables)
        if not chosen:
            context.note("nothing_to_do", "There is no class input to encode.")
        if self.settings.method == "codes":
            fit = self._codes(data.train, with_owed(chosen, _PREFIX, data.variables, context), context)
        else:
            fit = self._indicators(data.train, chosen, context)
        check_matrix_size(len(data), len(fit.steps), cell_bytes=8)
        context.results.headline = f"{counted(len(fit.steps), 'column')} made"
        return fit

    def _chosen(self, variables: Variables) -> list[Variable]:
        chosen = chosen_variables(variables, dict.fromkeys(self.settings.columns))
        for variable in chosen:
            if variable.kind == Kind.DATE or not variable.is_class:
                raise DataError(f"'{variable.name}' is not a class variable. Bin it, or make it nominal, to encode it.")
            if variable.role == Role.TARGET:
                raise DataError(f"'{variable.name}' is the target, which models take as it is. Recode it with Replace.")
        return chosen or [variable for variable in with_role(variables, Role.INPUT) if variable.is_class]

    def _codes(self, train: Dataset, sources: list[Variable], context: Context) -> Fit:
        steps, variables, lines = [], [], []
        for source in sources:
            coded, counts = _code_variable(source, train.variables), count_levels(train[source.name], train.weights)
            codes = {level: float(code) for code, level in enumerate(in_level_order(list(counts), source))}
            steps.append(Derive(coded.name, lookup(Name(source.name), codes)))
            variables += [retired(source, coded.name), coded]
            lines += [
                (source.name, level_text(level), coded.name, code, counts[level]) for level, code in codes.items()
            ]
        context.results.tables["coding"] = pd.DataFrame(lines, columns=["variable", "level", "column", "code", "rows"])
        return Fit(steps, variables)

    def _indicators(self, train: Dataset, sources: list[Variable], context: Context) -> Fit:
        steps, variables, lines, pooled = [], dict(train.variables), [], []
        for source in sources:
            column, role = train[source.name], Role.INPUT if source.role == Role.INPUT else Role.REJECTED
            counts = count_levels(column, train.weights)
            levels = commonest_levels(counts, source, self.settings.max_levels)
            pooled += [source.name] * (len(levels) < len(counts))
            tests: list[tuple[str, Expression, float]] = [
                (level_text(level), indicator(source.name, level), counts[level])
                for level in levels[self.settings.drop_first :]
            ]
            if (missing := is_missing(column)).any():
                rows = missing.sum() if train.weights is None else train.weights[missing].sum()
                tests.append((MISSING_LABEL, call("is_missing", Name(source.name)), float(rows)))
            variables[source.name] = retired(source, "indicators")
            for label, expression, rows in tests:
                name = unused_name(f"{source.name}_{'missing' if label == MISSING_LABEL else label}", variables)
                variables[name] = Variable(
                    name, role=role, level=Level.BINARY, note=f"1 where {source.name} is {label}."
                )
                steps.append(Derive(name, expression))
                lines.append((source.name, label, name, rows))
        for name, earlier in (context.full_run or {}).items():
            if name not in variables:
                variables[name] = replace(earlier, role=Role.REJECTED, note="Not among these training rows' levels.")
                steps.append(Derive(name, Constant(0.0)))
        if pooled:
            context.note(
                "pooled_levels",
                f"Levels beyond the {self.settings.max_levels} commonest are 0 in every indicator of {listed(pooled)}.",
            )
        context.results.tables["coding"] = pd.DataFrame(lines, columns=["variable", "level", "column", "rows"])
        return Fit(steps, list(variables.values()))


def _code_variable(source: Variable, variables: Variables) -> Variable:
    level = Level.BINARY if source.level == Level.BINARY else Level.INTERVAL
    name = successor_name(_PREFIX, source, variables)
    return Variable(name, role=source.role, level=level, label=source.label, note=f"{source.name}, as codes.")
