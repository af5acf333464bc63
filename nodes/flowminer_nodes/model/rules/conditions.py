"""The tests that rules are made of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

import numpy as np
import pandas as pd

from flowminer.core.columns import Bools, Column, Columns, Floats, Ints, count_levels, is_missing
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.tree import Call, Constant, Expression, Lookup, Name, call, lookup, names_in
from flowminer.core.features import MAX_LEVELS
from flowminer.core.variables import Value, Variable, level_text

Test = Literal["equal", "unequal", "less", "at_least", "is_missing"]

_SIGNS = {"equal": "=", "unequal": "!=", "less": "<", "at_least": ">="}
_CUT_SHARES = np.array([0.005, 0.015, *np.arange(1, 25) / 25, 0.985, 0.995])
"""Where an input with many values may be cut. The tails are finer, since rare events live there."""
_FEW_VALUES = 50
_CLASSES_PARTED = 10


@dataclass(frozen=True)
class Condition:
    """A test of one input. A missing value meets none but `is_missing`."""

    name: str
    test: Test
    value: Value | None = None

    @classmethod
    def of(cls, expression: Expression) -> Condition:
        """The reverse of `expression`."""
        if isinstance(expression, Lookup):
            return cls(names_in(expression)[0], "unequal" if expression.default else "equal", expression.keys[0])
        assert isinstance(expression, Call)
        value = last.value if isinstance(last := expression.arguments[-1], Constant) else None
        return cls(names_in(expression)[0], cast(Test, expression.function), value)

    @property
    def expression(self) -> Expression:
        if self.test in ("equal", "unequal") and self.value is not None:
            # Much quicker than comparing text, where a column has thousands of levels.
            matches = float(self.test == "equal")
            return lookup(Name(self.name), {self.value: matches}, default=1 - matches, missing=0.0)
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


def candidate_cuts(numbers: Floats, y: Ints) -> list[float]:
    """Between all neighboring values or, where they are many, at quantiles and where a class parts best."""
    known = ~np.isnan(numbers)
    values, place, counts = np.unique(numbers[known], return_inverse=True, return_counts=True)
    after = np.arange(len(values) - 1)
    if len(values) > _FEW_VALUES:
        reached, rows = np.cumsum(counts), len(place)
        holding = np.searchsorted(reached, _CUT_SHARES * rows)
        # A value that fills a whole step, such as the zero of an amount, can be cut off on either side.
        heavy = np.flatnonzero(counts > rows / len(_CUT_SHARES))
        below, labels, parting = reached[:-1], y[known], []
        for label in np.argsort(-np.bincount(labels), kind="stable")[:_CLASSES_PARTED]:
            own = np.cumsum(np.bincount(place[labels == label], minlength=len(values)))
            parting.append(((own[:-1] - below * own[-1] / rows) ** 2 / (below * (rows - below))).argmax())
        after = np.intersect1d(after, np.concatenate([holding, heavy - 1, parting]))
    return [cut_between(values[index], values[index + 1]) for index in after]


def crisp_conditions(variable: Variable, column: Column, negations: bool) -> list[Condition]:
    """The tests that need no cut: of each level of a class input, and of being missing."""
    levels = common_levels(column) if variable.is_class else []
    tests: tuple[Test, ...] = ("equal", "unequal") if negations and len(levels) > 2 else ("equal",)
    conditions = [Condition(variable.name, test, level) for test in tests for level in levels]
    return conditions + [Condition(variable.name, "is_missing")] * bool(is_missing(column).any())


def candidate_conditions(variable: Variable, column: Column, y: Ints, negations: bool) -> list[Condition]:
    """Every test of one input that a search may use. Neighboring cuts stand side by side."""
    cuts = [] if variable.is_class else candidate_cuts(column, y)
    tests: tuple[Test, ...] = ("less", "at_least")
    ranges = [Condition(variable.name, test, cut) for test in tests for cut in cuts]
    return ranges + crisp_conditions(variable, column, negations)
