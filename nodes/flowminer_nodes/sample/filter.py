from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import field_validator

from flowminer.core.columns import Bools, Ints, count_levels, encode, is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, FormulaError, counted, listed
from flowminer.core.expressions.kinds import result_kind
from flowminer.core.expressions.parser import parse
from flowminer.core.expressions.tree import names_in
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.outliers import OutlierSettings
from flowminer.core.parallel import parallel_map
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Kind, Partition, Role, Variable, Variables, level_text, with_role
from flowminer_nodes.sample.row_reports import report_kept_rows

_HEAVY_LOSS = 0.25


class _Condition(NodeSettings):
    condition: str = setting("", "Keep the rows where this is true, as in age >= 18.", editor="formula")
    applies_to: Literal["all", "training"] = setting(
        "all", "Whether the condition defines the population, in every partition, or only cleans the training rows."
    )

    @field_validator("condition")
    @classmethod
    def _can_be_read(cls, condition: str) -> str:
        try:
            if condition.strip():
                parse(condition)
        except FormulaError as error:
            raise ValueError(str(error)) from None
        return condition.strip()


class _Finding(NamedTuple):
    variable: str
    reason: str
    rows: Ints
    low: float = np.nan
    high: float = np.nan
    levels: str = ""


class Filter(Node):
    """Drop rows: those that fail a condition, or training rows with outliers or rare levels.

    A condition defines the population, so it applies to every partition. Outliers and rare levels are
    found in the training rows and dropped only there: a model is still judged on the rows it will meet.
    No row is dropped when new data is scored.
    """

    tab = Tab.SAMPLE
    icon = "mdi6.filter-outline"
    keywords = ("where", "select rows", "subset", "outliers", "rare levels", "exclude", "drop rows")
    capabilities = frozenset({Capability.LEARNS, Capability.THINS_TRAINING})

    class Settings(OutlierSettings, _Condition):
        rare_percent: float = setting(
            0, "Drop training rows whose level of a class input has under this percent of the rows.", ge=0, lt=100
        )
        drop_missing: bool = setting(False, "Drop training rows with a missing value.", advanced=True)

    settings: Settings

    def can(self, capability: Capability) -> bool:
        settings = self.settings
        cleans = settings.outliers != "none" or settings.limits or settings.rare_percent or settings.drop_missing
        return super().can(capability) and bool(cleans or (settings.condition and settings.applies_to == "training"))

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        if self.settings.condition:
            result_kind(parse(self.settings.condition), {name: v.kind for name, v in inputs[0].items()})
        self.settings.limited(inputs[0])
        return inputs[0]

    def unthinned(self, data: Dataset) -> Dataset:
        defines_population = self.settings.condition and self.settings.applies_to == "all"
        return data.take(data.where(self.settings.condition)) if defines_population else data

    def columns_read(self) -> Sequence[str]:
        return names_in(parse(self.settings.condition)) if self.settings.condition else ()

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        kept, in_training = np.ones(len(data), bool), data.partition == Partition.TRAIN.code
        if self.settings.condition:
            kept = self._meets_condition(data, in_training, context)
        if self.can(Capability.THINS_TRAINING):
            in_training &= kept
            kept[in_training] = ~self._unwanted(data.take(in_training), context)
        elif not self.settings.condition:
            context.note("nothing_to_do", "Every row is kept. Give a condition, or a rule for outliers or rare levels.")
        if len(data) and not kept.any():
            raise DataError(
                f"None of the {counted(len(data), 'row')} passes the filter. Loosen its condition or limits."
            )
        filtered = data.take(kept)
        report_kept_rows(data, filtered, context)
        return filtered

    def _meets_condition(self, data: Dataset, in_training: Bools, context: Context) -> Bools:
        condition = self.settings.condition
        exempt = ~in_training & (self.settings.applies_to == "training")
        kept = data.where(condition) | exempt
        if not context.reporting:
            return kept
        if undecided := (is_missing(data.evaluate(parse(condition))) & ~exempt).sum():
            context.warn(
                "undecided_rows",
                f"A missing value leaves the condition undecided in {counted(undecided, 'row')}, now dropped. "
                "Say what to do with them by is_missing(), as in age >= 18 or is_missing(age).",
            )
        targets = [v.name for v in with_role(data.variables, Role.TARGET) if v.name in self.columns_read()]
        if targets and self.settings.applies_to == "all":
            context.note(
                "filtered_by_target",
                f"Held-out rows are also chosen by the target {listed(targets)}, which is unknown for new rows. "
                "If this is only cleaning, apply the condition to the training rows.",
            )
        return kept

    def _unwanted(self, train: Dataset, context: Context) -> Bools:
        settings, searched = self.settings, self.settings.searched(train.variables)
        searches = [(self._outliers, variable) for variable in settings.limited(train.variables)]
        if settings.rare_percent:
            searches += [(self._rare_levels, v) for v in searched if v.is_class and v.kind != Kind.DATE]
        if settings.drop_missing:
            searches += [(self._missing, variable) for variable in searched]
        findings = parallel_map(lambda pair: pair[0](train, pair[1]), searches, worthwhile=len(train) > 50_000)
        unwanted = np.zeros(len(train), bool)
        for found in findings:
            unwanted[found.rows] = True
        lines = [(f.variable, f.reason, f.low, f.high, f.levels, len(f.rows)) for f in findings]
        context.results.tables["limits"] = pd.DataFrame(
            lines, columns=["variable", "reason", "low", "high", "levels", "rows"]
        )
        if len(train) and unwanted.mean() > _HEAVY_LOSS:
            context.warn(
                "many_rows_dropped",
                f"{unwanted.mean():.0%} of the training rows are dropped. "
                "Name fewer columns, or keep the rows and cap or merge their values with a Replace node.",
            )
        return unwanted

    def _outliers(self, train: Dataset, variable: Variable) -> _Finding:
        numbers = train[variable.name]
        low, high = self.settings.limits_of(variable.name, numbers, train.weights)
        shown = [limit if np.isfinite(limit) else np.nan for limit in (low, high)]
        return _Finding(
            variable.name, "outlier", np.flatnonzero((numbers < low) | (numbers > high)), shown[0], shown[1]
        )

    def _rare_levels(self, train: Dataset, variable: Variable) -> _Finding:
        column = train[variable.name]
        counts = count_levels(column, train.weights)
        least = sum(counts.values()) * self.settings.rare_percent / 100
        rare = [level for level, count in counts.items() if count < least]
        rows = np.flatnonzero(encode(column, rare) >= 0)
        return _Finding(variable.name, "rare level", rows, levels=listed(map(level_text, rare)))

    def _missing(self, train: Dataset, variable: Variable) -> _Finding:
        return _Finding(variable.name, "missing", np.flatnonzero(is_missing(train[variable.name])))
