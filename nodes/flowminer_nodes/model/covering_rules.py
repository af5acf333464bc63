from dataclasses import replace
from itertools import islice
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.errors import counted, listed
from flowminer.core.node import Context
from flowminer.core.problem import Problem
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.variables import level_text
from flowminer_nodes.model.rules.conditions import Condition, Rule, rule_text, simplified
from flowminer_nodes.model.rules.covering import Covering, GrownRule, Limits
from flowminer_nodes.model.rules.rule_list import RuleListNode
from flowminer_nodes.model.rules.sample import Sample, condition_cost

_SEARCH_ROWS = 50_000
_TOO_FEW_TO_SEE_NOISE = 50
_ROWS_PER_CREDIBLE_RULE = 20


class CoveringRules(RuleListNode):
    """Learn if-then rules class by class (PRISM): grow a rule, set aside the rows it covers, and repeat.

    Where rules conflict, the most accurate decides. A row that meets none gets the fallback, `otherwise`.
    The table `growth` shows each rule being built, condition by condition.
    """

    icon = "mdi6.format-list-checks"
    keywords = ("prism", "rule induction", "sequential covering", "separate and conquer", "if then")

    class Settings(NodeSettings):
        method: Literal["auto", "exact", "tolerant"] = setting(
            "auto",
            "Exact is PRISM as published: a rule grows until it makes no error. Tolerant adds only conditions that "
            "beat chance, for noisy data. Auto is exact under 50 rows or where a few perfect rules exist.",
        )
        min_rows: int | None = setting(
            None,
            "The fewest rows a rule may cover. Unset, it is 1 when exact and grows with the table when tolerant.",
            ge=1,
        )
        min_accuracy: float = setting(
            0, "A class gets no more rules once the next is less accurate than this.", ge=0, le=1
        )
        max_conditions: int | None = setting(
            None, "The most conditions in a rule. Unset, it is 6 when tolerant and 50 when exact.", ge=1, le=50
        )
        max_rules: int | None = setting(
            None, "The most rules for each class. Unset, it is 50, or fewer beyond 8 classes.", ge=1, le=2000
        )
        seed: int = seed_setting()

    settings: Settings

    def find_rules(self, problem: Problem, context: Context) -> list[Rule]:
        settings = self.settings
        sample = Sample.of(problem, _SEARCH_ROWS, settings.seed, context)
        most = settings.max_rules or min(50, 400 // len(problem.classes))
        grown = None
        if settings.method != "tolerant":
            conditions, covering = self._search(sample, exact=True)
            is_bound = settings.method == "exact" or len(sample.y) < _TOO_FEW_TO_SEE_NOISE
            grown = _cover(covering, most, context) if is_bound else _few_perfect_rules(covering, most, len(sample.y))
        if settings.method == "auto":
            how = "tolerant of noise, since no few perfect rules exist" if grown is None else "exact, as in PRISM"
            context.note("covering_method", f"The rules are {how}.")
        if grown is None:
            conditions, covering = self._search(sample, exact=False)
            grown = _cover(covering, most, context)
        per_class = np.bincount([rule.label for rule in grown], minlength=len(problem.classes))
        if full := [level_text(problem.classes[index]) for index in np.flatnonzero(per_class == most)]:
            context.note("rule_limit", f"{listed(full)} reached the limit of {counted(most, 'rule')} for a class.")
        if context.reporting:
            context.results.tables["growth"] = _growth_table(grown, conditions, problem)
        return [_conditions_of(rule, conditions) for rule in covering.in_precedence(grown)]

    def _search(self, sample: Sample, exact: bool) -> tuple[list[Condition], Covering]:
        settings = self.settings
        conditions, sets = sample.conditions(negations=not exact)
        limits = Limits(settings.min_rows or 1e-300, settings.min_accuracy, settings.max_conditions or 50)
        if not exact:
            rows = float(sample.stands_for[sample.y].sum())
            rarest = (np.bincount(sample.y) * sample.stands_for).min()
            row = rows / len(sample.y)
            limits = replace(
                limits,
                min_rows=settings.min_rows or min(0.25 * row * len(sample.y) ** 0.5, rarest / 2),
                max_conditions=settings.max_conditions or 6,
                caution=rows / 25 / len(sample.stands_for),
                cost=condition_cost(len(sample.y), len(conditions)),
            )
        tests_level = np.array([condition.test == "equal" for condition in conditions], bool)
        return conditions, Covering(sets, tests_level, sample.stands_for, limits)


def _cover(covering: Covering, most: int, context: Context) -> list[GrownRule]:
    grown, classes = list[GrownRule](), len(covering.stands_for)
    for label in range(classes):
        grown += islice(covering.rules_for(label), most)
        context.progress((label + 1) / classes)
    return grown


def _few_perfect_rules(covering: Covering, most: int, rows: int) -> list[GrownRule] | None:
    """Exact rules, if they make no error and are too few to have merely memorized the rows."""
    grown = list[GrownRule]()
    for label in range(len(covering.stands_for)):
        for count, rule in enumerate(covering.rules_for(label), start=1):
            grown.append(rule)
            if not rule.is_perfect or count > most or len(grown) * _ROWS_PER_CREDIBLE_RULE > rows:
                return None
    is_complete = grown and np.array_equal(np.bitwise_or.reduce([rule.met for rule in grown]), covering.sets.everyone)
    return grown if is_complete else None


def _conditions_of(rule: GrownRule, conditions: list[Condition]) -> Rule:
    return simplified([conditions[refinement.condition] for refinement in rule.refinements])


def _growth_table(grown: list[GrownRule], conditions: list[Condition], problem: Problem) -> pd.DataFrame:
    lines = [
        (
            level_text(problem.classes[rule.label]),
            step,
            rule_text(_conditions_of(rule._replace(refinements=rule.refinements[:step]), conditions)),
            right,
            rows,
            right / rows,
        )
        for rule in grown
        for step, (_, right, rows) in enumerate(rule.refinements, start=1)
    ]
    return pd.DataFrame(lines, columns=["class", "step", "rule", "right", "rows", "accuracy"])
