"""An ordered list of rules, in which the first that a row meets decides."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.charts import Mark, Plot, Series
from flowminer.core.columns import Columns, Floats
from flowminer.core.errors import counted
from flowminer.core.expressions.tree import Call, Name, call, children, lookup
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Context
from flowminer.core.prediction import Prediction
from flowminer.core.problem import Problem
from flowminer.core.steps import Step, apply_steps
from flowminer.core.steps.derive import Derive, scratch
from flowminer.core.variables import level_text
from flowminer_nodes.model.rules.classifier import (
    class_counts,
    class_labels,
    expressions_for,
    require_classes,
    rules_in_words,
)
from flowminer_nodes.model.rules.conditions import Condition, Rule, rule_text

_RULE = Name(scratch("rule"))
_RULES_PER_STEP = 16
"""A step holds a column for each of its rules at once."""
_RULES_DRAWN = 25


class RuleListNode(ModelNode):
    """A model whose subclass finds the rules. Each one's probabilities come from the training rows it decides."""

    @abstractmethod
    def find_rules(self, problem: Problem, context: Context) -> list[Rule]:
        """The rules in order of precedence, without the fallback."""

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        require_classes(problem, self.title)
        rules, counts, coverage = _tally(self.find_rules(problem, context), problem)
        shares = smoothed_shares(counts)
        context.results.size = len(rules) + 1
        if not rules:
            context.warn(
                "no_rules",
                "No rule sets the classes apart, so every row gets the commonest one. Use more rows or other inputs.",
            )
        if context.reporting:
            table = _table(rules, counts, coverage, problem)
            figures = [
                counted(rows, "row") + f", {accuracy:.0%} right" * (rows > 0)
                for rows, accuracy in zip(table["rows"], table["accuracy"], strict=True)
            ]
            context.results.tables = {"rules": table} | context.results.tables
            words = rules_in_words(table, problem, figures)
            context.results.texts["rules"] = f"The first rule that a row meets decides.\n\n{words}"
            context.results.charts = {"rules": _chart(rules, counts, problem)} | context.results.charts
        outputs = zip(problem.outputs, shares.T, strict=True)
        return _numbering(rules) + [Derive(name, lookup(_RULE, _numbered(values))) for name, values in outputs]

    def explain(self, steps: Sequence[Step], case: Columns, prediction: Prediction) -> str:
        rules = _rules_in(steps)
        made = apply_steps(steps, case, 1)
        number = int(made[_RULE.name][0])
        met = [index for index, rule in enumerate(rules, start=1) if all(one.holds(case)[0] for one in rule)]
        shares = [made[name][0] for name in prediction.value_names]
        best = int(np.argmax(shares))
        outcome = (
            f"{prediction.target.name} = {level_text(prediction.classes[best])}, with probability {shares[best]:.3f}"
        )
        if not met:
            return f"No rule fires, so the fallback decides: {outcome}."
        lines = [f"Rule {number} fires: if {rule_text(rules[number - 1])} then {outcome}."]
        return "\n".join(lines + [f"Rule {n} also fits, but comes later: {rule_text(rules[n - 1])}." for n in met[1:6]])


def smoothed_shares(counts: Floats) -> Floats:
    """Each line's class shares, as if it also held one row of the overall mix.

    So no share is 0 or 1, a majority stays a majority, and a tie goes to the class that is commoner overall.
    """
    return (counts + counts.sum(axis=0) / counts.sum()) / (counts.sum(axis=1, keepdims=True) + 1)


def _tally(rules: list[Rule], problem: Problem) -> tuple[list[Rule], Floats, Floats]:
    """The rules that decide any training row; and, with the fallback last, rows decided by class and rows met."""
    train = problem.train
    columns = {name: train.data[name] for name in {condition.name for rule in rules for condition in rule}}
    deciding, coverage = np.full(len(train), len(rules)), np.zeros(len(rules) + 1)
    for index, rule in reversed(list(enumerate(rules))):
        met = np.logical_and.reduce([condition.holds(columns) for condition in rule])
        deciding[met] = index
        coverage[index] = np.count_nonzero(met) if train.weights is None else train.weights @ met
    counts = class_counts(problem, deciding, len(rules) + 1)
    coverage[-1] = counts[-1].sum()
    used = np.flatnonzero(counts[:-1].any(axis=1))
    return [rules[index] for index in used], counts[[*used, -1]], coverage[[*used, -1]]


def _numbered(values: Floats) -> dict[float, float]:
    return {float(number): value for number, value in enumerate(values, start=1)}


def _numbering(rules: list[Rule]) -> list[Derive]:
    """Steps that give the number of the first rule met. Each choice is missing unless its rule holds."""
    choices = [
        call("if", call("and", *(condition.expression for condition in rule)), number, None)
        for number, rule in enumerate(rules, start=1)
    ]
    starts = range(0, len(rules) + 1, _RULES_PER_STEP)
    operands: list[Call | float] = [*choices, len(rules) + 1]
    return [
        Derive(_RULE.name, call("coalesce", *[_RULE] * (start > 0), *operands[start : start + _RULES_PER_STEP]))
        for start in starts
    ]


def _rules_in(steps: Sequence[Step]) -> list[Rule]:
    """The reverse of `_numbering`."""
    choices = [choice for expression in expressions_for(steps, _RULE.name) for choice in children(expression)]
    return [tuple(map(Condition.of, children(choice.arguments[0]))) for choice in choices if isinstance(choice, Call)]


def _table(rules: list[Rule], counts: Floats, coverage: Floats, problem: Problem) -> pd.DataFrame:
    shares = smoothed_shares(counts) * problem.prior_factors()
    shares /= shares.sum(axis=1, keepdims=True)
    chosen, rows = shares.argmax(axis=1), counts.sum(axis=1)
    columns = {
        "number": np.arange(1, len(counts) + 1),
        "rule": [*map(rule_text, rules), "otherwise"],
        "prediction": [level_text(problem.classes[index]) for index in chosen],
        "rows": rows,
        "accuracy": counts[np.arange(len(counts)), chosen] / np.where(rows > 0, rows, np.nan),
        "coverage": coverage,
    }
    return pd.DataFrame(columns | dict(zip(problem.outputs, shares.T, strict=True)))


def _chart(rules: list[Rule], counts: Floats, problem: Problem) -> Plot:
    labels = [*(f"{number}. {rule_text(rule)}" for number, rule in enumerate(rules, start=1)), "otherwise"]
    drawn = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:_RULES_DRAWN])
    names, rows = [labels[index] for index in drawn], counts[drawn]
    if len(problem.classes) <= 4:
        groups = dict(zip(class_labels(problem), rows.T, strict=True))
    else:
        groups = {"its commonest class": rows.max(axis=1), "other classes": rows.sum(axis=1) - rows.max(axis=1)}
    series = [Series(name, names, values.tolist(), Mark.BARS) for name, values in groups.items()]
    note = f"The {len(drawn)} largest of {len(labels):,} rules." if len(drawn) < len(labels) else ""
    return Plot("Rows that each rule decides", "", "Training rows", series, horizontal=True, note=note)
