from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.charts import Mark, Plot, Series
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted
from flowminer.core.node import Capability, Context, Fit, StepNode, Tab
from flowminer.core.problem import Problem
from flowminer.core.roles import count_distinct
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Role, Variables, chosen_variables
from flowminer.core.worth import MEASURES, ranked, worth_table

_MOST_BARS = 30


class VariableSelection(StepNode):
    """Keep the inputs that say most about the target, and reject the others.

    Each input is measured on its own, on the training rows, so one that matters only together with another
    may be lost. Cross-validation selects afresh in each fold.
    """

    tab = Tab.EXPLORE
    icon = "mdi6.playlist-check"
    keywords = (
        "feature selection",
        "rank",
        "information gain",
        "chi-square",
        "r-square",
        "worth",
        "best inputs",
        "hp variable selection",
    )
    capabilities = StepNode.capabilities | {Capability.SUPERVISED}

    class Settings(NodeSettings):
        criterion: Literal["information_gain", "chi_square", "r_square", "binned_r_square"] = setting(
            "information_gain", "The measure of worth. R-square fits a line to an interval input; the others bin it."
        )
        keep: int | None = setting(None, "How many of the best inputs to keep.", ge=1)
        threshold: float | None = setting(None, "Keep only inputs worth at least this much.", ge=0)
        significance: float = setting(
            0.05,
            "With neither of those, keep the inputs whose chi-square test has a p-value of at most this.",
            shown_when={"keep": [None], "threshold": [None]},
            gt=0,
            le=1,
        )
        always_keep: list[str] = setting([], "Inputs that stay, besides those selected.", editor="columns")
        max_missing_percent: float = setting(
            100, "Reject inputs that are missing more often.", advanced=True, ge=0, le=100
        )
        max_levels: int | None = setting(None, "Reject class inputs with more levels.", advanced=True, ge=2)
        allow_for_chance: bool = setting(
            True, "Rank by worth less what chance would give, so that many levels are no advantage.", advanced=True
        )

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        chosen_variables(inputs[0], self.settings.always_keep)
        return {name: replace(v, provisional=True) if v.role == Role.INPUT else v for name, v in inputs[0].items()}

    def fit(self, data: Dataset, context: Context) -> Fit:
        settings, problem = self.settings, Problem.of(self.id, data.train, context)
        chosen_variables(data.variables, settings.always_keep)
        if not problem.inputs:
            raise DataError("There are no inputs to select from. Give some variables the role input.")
        table = worth_table(problem.train, problem.inputs, context.progress)
        table = ranked(table, settings.criterion, settings.allow_for_chance)
        reasons = self._reasons(table, problem, context)
        table.insert(1, "selected", reasons == "")
        table["reason"] = reasons
        if context.reporting:
            context.results.tables["selection"] = table
            context.results.charts["worth"] = self._chart(table)
        context.results.headline = f"{table['selected'].sum():,} of {counted(len(table), 'input')}"
        rejected = zip(table["variable"], reasons, strict=True)
        return Fit([], [replace(data.variable(name), role=Role.REJECTED, note=why) for name, why in rejected if why])

    def _reasons(self, table: pd.DataFrame, problem: Problem, context: Context) -> pd.Series:
        """Why each input is rejected; empty for those that stay."""
        settings, measure = self.settings, MEASURES[self.settings.criterion]
        reasons, protected = pd.Series("", index=table.index), table["variable"].isin(settings.always_keep)

        def reject(rows: pd.Series, why: str) -> None:
            reasons[rows & (reasons == "") & ~protected] = why

        reject(table["groups"] < 2, "It has one value or none.")
        reject(
            table["missing_percent"] > settings.max_missing_percent, f"Over {settings.max_missing_percent:g}% missing."
        )
        if most := settings.max_levels:
            rows = problem.train.data
            crowded = [v.name for v in problem.inputs if v.is_class and count_distinct(rows[v.name], most + 1) > most]
            reject(table["variable"].isin(crowded), f"Over {most} levels.")
        eligible = np.flatnonzero(reasons == "")
        if settings.threshold is not None:
            reject(table[settings.criterion] < settings.threshold, f"Its {measure} is under {settings.threshold:g}.")
        if settings.keep is not None:
            reject(
                ((reasons == "") & ~protected).cumsum() > settings.keep,
                f"Not in the best {settings.keep} by {measure}.",
            )
        if settings.keep is None and settings.threshold is None:
            reject(table["p_value"] > settings.significance, "No sign that it is related to the target.")
        if len(eligible) and (reasons != "").all():
            reasons.iloc[eligible[0]] = ""
            best = table["variable"].iloc[eligible[0]]
            context.warn("none_qualifies", f"No input is worth enough, so only the best is kept: '{best}'.")
        return reasons

    def _chart(self, table: pd.DataFrame) -> Plot:
        criterion, shown = self.settings.criterion, table.head(_MOST_BARS)
        bars = [
            Series(name, rows["variable"].tolist(), rows[criterion].tolist(), Mark.STACKED_BARS)
            for name, rows in (("selected", shown[shown["selected"]]), ("rejected", shown[~shown["selected"]]))
            if len(rows)
        ]
        note = f"The best {_MOST_BARS} of {len(table):,}." * (len(table) > _MOST_BARS)
        return Plot("Worth of the inputs", "", MEASURES[criterion], bars, horizontal=True, note=note)
