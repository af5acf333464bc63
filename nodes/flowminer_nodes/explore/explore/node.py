from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.charts import Mark, Plot, Series, ranked_bars
from flowminer.core.dataset import Dataset
from flowminer.core.errors import counted, listed
from flowminer.core.node import Context, Node, Tab
from flowminer.core.problem import Problem
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Kind, Role, Variable, Variables, chosen_variables
from flowminer.core.worth import MEASURES, optional_problem, ranked, worth_table
from flowminer_nodes.explore.explore.correlations import report_correlations
from flowminer_nodes.explore.explore.distributions import report_distributions, target_chart
from flowminer_nodes.explore.explore.giveaways import giveaways
from flowminer_nodes.explore.explore.statistics import summary_tables
from flowminer_nodes.explore.shown_rows import Rows, rows_setting, shown_rows

_MOST_BARS = 25
_MOSTLY_MISSING = 50


class Explore(Node):
    """Describe every variable: statistics, missing values, distributions, correlations and worth.

    It warns of an input that gives the target away. Only training rows are described unless you ask for
    others, so that what you see here cannot fit your choices to the held-out rows. The data passes through.
    """

    tab = Tab.EXPLORE
    icon = "mdi6.table-search"
    keywords = (
        "statexplore",
        "multiplot",
        "summary",
        "describe",
        "statistics",
        "missing",
        "correlation",
        "leak",
        "worth",
        "hp explore",
        "dmdb",
    )

    class Settings(NodeSettings):
        columns: list[str] = setting([], "What to describe. Empty means the inputs, target and time.", editor="columns")
        partition: Rows = rows_setting()
        correlation: Literal["pearson", "spearman", "none"] = setting("pearson", "Correlate values, ranks or nothing.")

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        chosen_variables(inputs[0], self.settings.columns)
        return inputs[0]

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        if context.reporting and context.full_run is None:
            self._report(shown_rows(data, self.settings.partition, context), context)
        return data

    def _report(self, rows: Dataset, context: Context) -> None:
        usual = [v for v in rows.variables.values() if v.role in (Role.INPUT, Role.TARGET, Role.TIME)]
        variables = chosen_variables(rows.variables, dict.fromkeys(self.settings.columns)) or usual
        context.results.headline = counted(len(variables), "variable")
        if not len(rows) or not variables:
            context.note("nothing_to_do", "There are no rows or no variables to describe.")
            return
        summaries = summary_tables(rows, variables)
        context.results.tables |= summaries
        context.progress(0.3)
        others = [v for v in variables if v.role != Role.TARGET and v.kind != Kind.DATE]
        # Whichever rows are shown are the ones to measure on.
        problem = optional_problem(replace(rows, partition=np.zeros_like(rows.partition)), context)
        target = problem.target if problem else None
        if problem and others:
            others = _report_worth(problem, others, context)
        context.progress(0.6)
        report_distributions(rows, others, target, context)
        if target:
            context.results.charts["target"] = target_chart(rows, target)
        _report_missing(pd.concat(table[["variable", "missing_percent"]] for table in summaries.values()), context)
        context.progress(0.8)
        numbers = [v.name for v in [*filter(None, [target]), *others] if not v.is_class]
        if self.settings.correlation != "none" and len(numbers) > 1:
            report_correlations(rows, numbers, self.settings.correlation, context)


def _report_worth(problem: Problem, variables: list[Variable], context: Context) -> list[Variable]:
    """Gives the variables back, best first."""
    measure = "information_gain" if problem.classes else "binned_r_square"
    table = ranked(worth_table(problem.train, variables), measure)
    suspects, looked_at = giveaways(problem.train, variables)
    context.results.tables["worth"] = table.assign(gives_target_away=table["variable"].isin(suspects))
    shown, label = table.head(_MOST_BARS), MEASURES[measure]
    bars = Series(label, shown["variable"].tolist(), shown[measure].tolist(), Mark.BARS)
    note = "Ranked by worth less what chance would give."
    note += f" The best {_MOST_BARS} of {len(table):,}." * (len(table) > _MOST_BARS)
    title = f"Worth against {problem.target.name}"
    context.results.charts["worth"] = Plot(title, "", label, [bars], horizontal=True, note=note)
    by_name = {variable.name: variable for variable in variables}
    if leaks := {name: share for name, share in suspects.items() if by_name[name].role == Role.INPUT}:
        sampled = f" in a random sample of {looked_at:,} rows" * (looked_at < len(problem.train))
        context.warn(
            "gives_target_away",
            f"{listed(leaks)} may give the target away: {'each' if len(leaks) > 1 else 'it'} alone explains "
            f"{'at least ' * (len(leaks) > 1)}{min(leaks.values()):.0%} of '{problem.target.name}'{sampled}. "
            "Reject what is not yet known when a prediction is needed.",
        )
        context.results.headline = f"{counted(len(leaks), 'possible leak')}"
    return [by_name[name] for name in table["variable"]]


def _report_missing(table: pd.DataFrame, context: Context) -> None:
    percents = {name: percent for name, percent in table.itertuples(index=False) if percent > 0}
    if percents:
        context.results.charts["missing"] = ranked_bars("Missing values", "percent of rows", percents)
    if mostly := [name for name, percent in percents.items() if percent > _MOSTLY_MISSING]:
        context.note("mostly_missing", f"Missing in over half of the rows: {listed(mostly)}.")
