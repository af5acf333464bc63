"""Separate and conquer: Cendrowska's PRISM, and a form of it that tolerates noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flowminer.core.columns import Bools, Floats
from flowminer_nodes.model.rules.row_sets import Bits, RowSets, split_gain


@dataclass(frozen=True)
class Limits:
    """With `caution` and `cost` at 0, and the others at their loosest, the search is PRISM as published."""

    min_rows: float
    min_accuracy: float
    max_conditions: int
    caution: float = 0.0
    """Accuracy is judged as if a rule also covered this many rows of the overall mix."""
    cost: float = 0.0
    """The log likelihood that a condition must gain."""


class Refinement(NamedTuple):
    """A condition as it joins a rule, with the rows then covered among those still in play."""

    condition: int
    right: float
    rows: float


class GrownRule(NamedTuple):
    label: int
    """The class it was grown for."""
    refinements: list[Refinement]
    met: Bits

    @property
    def is_perfect(self) -> bool:
        return self.refinements[-1].right == self.refinements[-1].rows


@dataclass(frozen=True, eq=False)
class Covering:
    sets: RowSets
    tests_level: Bools
    """Which conditions ask for one level of a class input."""
    stands_for: Floats
    """The weight of a row of each class."""
    limits: Limits

    def rules_for(self, label: int) -> Iterator[GrownRule]:
        """Grow a rule, set aside the rows it covers, and repeat while the class has rows and a rule is found."""
        left = self.sets.everyone
        while rule := self._grow(label, left):
            yield rule
            left = left & ~rule.met

    def in_precedence(self, rules: list[GrownRule]) -> list[GrownRule]:
        """The most accurate first, and of equals the earlier. A rule left with too few rows to decide is dropped."""
        kept, left = [], self.sets.everyone
        for rule in sorted(
            rules, key=lambda rule: -self._merit(*self._right_and_rows(rule.met, rule.label), rule.label)
        ):
            if self._right_and_rows(left & rule.met, rule.label)[1] >= self.limits.min_rows:
                kept.append(rule)
                left = left & ~rule.met
        return kept

    def _grow(self, label: int, left: Bits) -> GrownRule | None:
        met, refinements = self.sets.everyone, list[Refinement]()
        while len(refinements) < self.limits.max_conditions and (best := self._refine(label, met, left)):
            refinements.append(best)
            met = met & self.sets.meeting[best.condition]
        if not refinements or refinements[-1].right < self.limits.min_accuracy * refinements[-1].rows:
            return None
        return GrownRule(label, refinements, met)

    def _refine(self, label: int, met: Bits, left: Bits) -> Refinement | None:
        """The most accurate condition to add; of equals, the one with most rows right, then the first."""
        covered = met & left
        before = self.sets.count(covered)
        if before[label] in (0, before.sum()):
            return None
        counts = self.sets.count(self.sets.meeting & covered)
        right, rows = counts[:, label] * self.stands_for[label], counts @ self.stands_for
        merit = self._merit(right, rows, label)
        narrows = counts.sum(axis=1) < before.sum()
        # PRISM also takes a level that sheds only rows already set aside, when no condition is more accurate.
        idle = np.flatnonzero(~narrows & self.tests_level)
        narrows[idle] = (met & ~self.sets.meeting[idle]).any(axis=1)
        allowed = narrows & (right > 0) & (rows >= self.limits.min_rows)
        if self.limits.cost:
            allowed &= merit > self._merit(*self._right_and_rows(covered, label), label)
            allowed &= right / np.maximum(rows, 1e-300) > before[label] * self.stands_for[label] / (
                before @ self.stands_for
            )
            allowed &= split_gain(_against_rest(counts, label), _against_rest(before, label)) > self.limits.cost
        if not allowed.any():
            return None
        best = int(np.where(allowed & (merit >= merit[allowed].max() - 1e-12), right, 0).argmax())
        return Refinement(best, right[best], rows[best])

    def _right_and_rows(self, covered: Bits, label: int) -> tuple[Floats, Floats]:
        counts = self.sets.count(covered) * self.stands_for
        return counts[label], counts.sum()

    def _merit(self, right: Floats, rows: Floats, label: int) -> Floats:
        members, everyone = self._right_and_rows(self.sets.everyone, label)
        caution = self.limits.caution
        return (right + caution * members / everyone) / np.maximum(rows + caution, 1e-300)


def _against_rest(counts: Floats, label: int) -> Floats:
    return np.stack([counts[..., label], counts.sum(axis=-1) - counts[..., label]], axis=-1)
