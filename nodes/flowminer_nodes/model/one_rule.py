from typing import NamedTuple

import numpy as np
import pandas as pd

from flowminer.core.charts import Guide, Mark, Plot, Series
from flowminer.core.columns import MISSING, Floats, encode
from flowminer.core.node import Context
from flowminer.core.parallel import parallel_map
from flowminer.core.problem import Problem
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Variable, level_text
from flowminer_nodes.model.rules.buckets import bucket_cuts
from flowminer_nodes.model.rules.classifier import class_counts
from flowminer_nodes.model.rules.conditions import Condition, Rule, common_levels, rule_text
from flowminer_nodes.model.rules.rule_list import RuleListNode, smoothed_shares

_INPUTS_DRAWN = 25


class _Candidate(NamedTuple):
    """One input's rules, and the training rows of each by class. An empty rule stands for the rarest levels."""

    name: str
    rules: list[Rule]
    counts: Floats

    @property
    def errors(self) -> float:
        return float(self.counts.sum() - self.counts.max(axis=1).sum())

    @property
    def rank(self) -> tuple[float, float]:
        """Fewest errors first; of equals, the one whose rules are purest."""
        rows = self.counts.sum()
        purity = ((self.counts**2).sum(axis=1) / self.counts.sum(axis=1)).sum()
        return round(self.errors / rows, 12), -round(purity / rows, 12)


class OneRule(RuleListNode):
    """Predict from the single input whose values make the fewest errors (1R).

    Each level, or each range of an interval input, predicts its commonest class. It is the baseline that
    other models should beat. The tables show every input's rules and errors.
    """

    icon = "mdi6.numeric-1-box-outline"
    keywords = ("1r", "oner", "holte", "baseline", "rule induction")

    class Settings(NodeSettings):
        min_bucket: int | None = setting(
            None,
            "The rows of its commonest class that a range of an interval input needs. "
            "Unset, it is 6, or more on a large table, where 6 would fit noise.",
            ge=1,
        )

    settings: Settings

    def find_rules(self, problem: Problem, context: Context) -> list[Rule]:
        train = problem.train
        rows = len(train) if train.weights is None else train.weights.sum()
        min_bucket = self.settings.min_bucket or max(6, rows // (50 * len(problem.classes)))
        candidates = parallel_map(
            lambda variable: _candidate(variable, problem, min_bucket), problem.inputs, worthwhile=len(train) > 50_000
        )
        candidates.sort(key=lambda candidate: candidate.rank)
        winner, totals = candidates[0], candidates[0].counts.sum(axis=0)
        context.note("winner", f"'{winner.name}' makes the fewest errors: {winner.errors:,.10g} in {rows:,.10g} rows.")
        if context.reporting:
            context.results.tables["inputs"] = _inputs_table(candidates, rows)
            context.results.tables["input_rules"] = _rules_table(candidates, problem)
            context.results.charts["errors"] = _errors_chart(candidates, float(rows - totals.max()))
        return [rule for rule in winner.rules if rule]


def _candidate(variable: Variable, problem: Problem, min_bucket: float) -> _Candidate:
    name, train = variable.name, problem.train
    column = train.data[name]
    rules: list[Rule]
    if variable.is_class:
        levels = common_levels(column, train.weights)
        rules, codes = [(Condition(name, "equal", level),) for level in levels], encode(column, levels)
    else:
        cuts = bucket_cuts(column, train.y, train.weights, min_bucket)
        starts = [(), *((Condition(name, "at_least", cut),) for cut in cuts)]
        ends = [*((Condition(name, "less", cut),) for cut in cuts), ()]
        rules = [(*start, *end) for start, end in zip(starts, ends, strict=True)]
        codes = np.where(np.isnan(column), MISSING, np.searchsorted(cuts, column, "right"))
    # UNSEEN and MISSING are -2 and -1, so they count from the end.
    rules += [(), (Condition(name, "is_missing"),)]
    counts = class_counts(problem, codes % len(rules), len(rules))
    used = np.flatnonzero(counts.any(axis=1))
    used = used[np.argsort([not rules[index] for index in used], kind="stable")]
    return _Candidate(name, [rules[index] for index in used], counts[used])


def _inputs_table(candidates: list[_Candidate], rows: float) -> pd.DataFrame:
    lines = [(one.name, len(one.rules), one.errors, one.errors / rows, one is candidates[0]) for one in candidates]
    return pd.DataFrame(lines, columns=["input", "rules", "errors", "error_rate", "winner"])


def _rules_table(candidates: list[_Candidate], problem: Problem) -> pd.DataFrame:
    lines = [
        (name, rule_text(rule), level_text(problem.classes[chosen]), line.sum(), line.sum() - line[chosen])
        for name, rules, counts in candidates
        for rule, line, chosen in zip(rules, counts, smoothed_shares(counts).argmax(axis=1), strict=True)
    ]
    return pd.DataFrame(lines, columns=["input", "rule", "prediction", "rows", "errors"])


def _errors_chart(candidates: list[_Candidate], baseline: float) -> Plot:
    drawn = candidates[:_INPUTS_DRAWN]
    bars = Series("Errors", [one.name for one in drawn], [one.errors for one in drawn], Mark.BARS)
    note = "The dashed line is the errors of always predicting the commonest class."
    note += f" The best {len(drawn)} of {len(candidates):,} inputs." * (len(drawn) < len(candidates))
    return Plot(
        "Errors of each input's rules", "", "Training errors", [bars], [Guide(y=baseline)], horizontal=True, note=note
    )
