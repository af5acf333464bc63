"""The tests that rules are made of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np
import pandas as pd

from flowminer.core.columns import Bools, Column, Columns, Floats, count_levels, is_missing
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.tree import Call, Constant, Expression, Name, call
from flowminer.core.features import MAX_LEVELS
from flowminer.core.variables import Value, Variable, level_text

Test = Literal["equal", "unequal", "less", "at_least", "is_missing"]

_SIGNS = {"equal": "=", "unequal": "!=", "less": "<", "at_least": ">="}
_CUT_SHARES = np.array([0.005, 0.015, *np.arange(1, 25) / 25, 0.985, 0.995])
"""Where an input with many values may be cut. The tails are finer, since rare events live there."""
_FEW_VALUES = 50


@dataclass(frozen=True)
class Condition:
    """A test of one input. A missing value meets none but `is_missing`."""

    name: str
    test: Test
    value: Value | None = None

    @classmethod
    def of(cls, expression: Expression) -> Condition:
        """The reverse of `expression`."""
        assert isinstance(expression, Call)
        column, last = expression.arguments[0], expression.arguments[-1]
        assert isinstance(column, Name)
        return cls(column.name, cast(Test, expression.function), last.value if isinstance(last, Constant) else None)

    @property
    def expression(self) -> Call:
        return call(self.test, Name(self.name), *([] if self.value is None else [self.value]))

    def holds(self, columns: Columns) -> Bools:
        return evaluate(self.expression, columns, len(columns[self.name])) > 0

    def implies(self, other: Condition) -> bool:
        if self.name != other.name or self == other:
            return False
        if self.test == other.test and isinstance(self.value, float) and isinstance(other.value, float):
            return (
                self.value < other.value
                if self.test == "less"
                else self.test == "at_least" and self.value > other.value
            )
        return self.test == "equal" and other.test == "unequal" and self.value != other.value

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.name} is missing"
        return f"{self.name} {_SIGNS[self.test]} {level_text(self.value)}"


Rule = tuple[Condition, ...]
"""Conditions that must all hold."""


def rule_text(rule: Rule) -> str:
    return " and ".join(map(str, rule)) or "otherwise"


def simplified(conditions: Sequence[Condition]) -> Rule:
    """Without the conditions that others imply."""
    return tuple(one for one in dict.fromkeys(conditions) if not any(other.implies(one) for other in conditions))


def common_levels(column: Column, weights: Floats | None = None) -> list[Value]:
    """The commonest levels, in order of first appearance."""
    counts = count_levels(column, weights)
    appearing = pd.unique(column[~is_missing(column)]).tolist()
    kept = set(sorted(appearing, key=lambda level: -counts[level])[:MAX_LEVELS])
    return [level for level in appearing if level in kept]


def cut_between(below: float, above: float) -> float:
    """The midpoint of two neighboring values, with no more digits than it needs."""
    middle, slack = below / 2 + above / 2, above / 4 - below / 4
    for digits in range(4, 17):
        if abs((cut := float(f"{middle:.{digits}g}")) - middle) < slack and cut > below:
            return cut
    return float(above)


def candidate_cuts(numbers: Floats) -> list[float]:
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    after = np.arange(len(values) - 1)
    if len(values) > _FEW_VALUES:
        holding = np.searchsorted(np.cumsum(counts), _CUT_SHARES * counts.sum())
        # A value that fills a whole step, such as the zero of an amount, can be cut off on either side.
        heavy = np.flatnonzero(counts > counts.sum() / len(_CUT_SHARES))
        after = np.intersect1d(after, np.concatenate([holding, heavy - 1]))
    return [cut_between(values[index], values[index + 1]) for index in after]


def candidate_conditions(variable: Variable, column: Column, negations: bool) -> list[Condition]:
    """Every test of one input that a search may use. Neighboring cuts stand side by side."""
    name = variable.name
    tests: tuple[Test, ...]
    values: Sequence[Value]
    if variable.is_class:
        values = common_levels(column)
        tests = ("equal", "unequal") if negations and len(values) > 2 else ("equal",)
    else:
        values, tests = candidate_cuts(column), ("less", "at_least")
    conditions = [Condition(name, test, value) for test in tests for value in values]
    return conditions + [Condition(name, "is_missing")] * bool(is_missing(column).any())
