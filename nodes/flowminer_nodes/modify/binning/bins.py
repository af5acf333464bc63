"""One variable's bins: as an expression, and as the training rows fall into them."""

from dataclasses import dataclass

import numpy as np

from flowminer.core.columns import MISSING, UNSEEN, Column, Floats, count_levels, encode
from flowminer.core.expressions.tree import Expression, Name, call, lookup
from flowminer.core.grouping import (
    MISSING_LABEL,
    Groups,
    by_range,
    commonest_levels,
    quantile_cuts,
    range_labels,
)
from flowminer.core.variables import Value, Variable, level_text, unused_name
from flowminer.core.worth import MOST_LEVELS, Response
from flowminer_nodes.modify.binning.search import best_starts

_CANDIDATE_CUTS = 64
_LEVELS_IN_A_LABEL = 4


@dataclass(frozen=True)
class Ranges:
    cuts: list[float]
    labels: list[str]

    @classmethod
    def at(cls, cuts: list[float], names: list[str] | None = None) -> "Ranges":
        return cls(cuts, names or range_labels(cuts))

    def groups(self, column: Column) -> Groups:
        return Groups(by_range(column, self.cuts).codes, [*self.labels, MISSING_LABEL])

    def giving(self, name: str, values: list[Value], missing: Value | None, unseen: Value | None) -> Expression:
        """The value paired with each row's bin."""
        table = {float(position): value for position, value in enumerate(values)}
        return lookup(call("bin", Name(name), *self.cuts), table, missing=missing)


@dataclass(frozen=True)
class LevelSets:
    bin_of: dict[Value, int]
    labels: list[str]
    others: int | None
    """The bin of the rare levels, which unseen ones join."""

    def groups(self, column: Column) -> Groups:
        positions = np.array([*self.bin_of.values(), 0, 0])
        positions[[UNSEEN, MISSING]] = len(self.labels) if self.others is None else self.others, len(self.labels)
        return Groups(positions.take(encode(column, list(self.bin_of))), [*self.labels, MISSING_LABEL])

    def giving(self, name: str, values: list[Value], missing: Value | None, unseen: Value | None) -> Expression:
        table = {level: values[position] for level, position in self.bin_of.items()}
        return lookup(Name(name), table, unseen if self.others is None else values[self.others], missing)


@dataclass(frozen=True)
class Search:
    """What a supervised search may do."""

    response: Response
    bins: int
    least_share: float
    monotonic: bool

    def ranges(self, numbers: Floats) -> Ranges:
        cuts = quantile_cuts(numbers, max(_CANDIDATE_CUTS, 2 * self.bins), self.response.weights)
        table, sums = self._tallies(by_range(numbers, cuts))
        return Ranges.at([cuts[start - 1] for start in self._starts(table, sums)])

    def merged(self, sets: LevelSets, column: Column, keep_order: bool) -> LevelSets:
        table, sums = self._tallies(sets.groups(column))
        rates = (table[:, 0] if sums is None else sums) / np.maximum(table.sum(axis=1), 1e-300)
        order = np.arange(len(table)) if keep_order else np.argsort(rates, kind="stable")
        starts = self._starts(table[order], None if sums is None else sums[order])
        joined = np.searchsorted(starts, np.argsort(order), "right").tolist()
        labels: dict[str, None] = {}
        for members in np.split(order, starts):
            names = [sets.labels[member] for member in np.sort(members)]
            more = f" and {len(names) - _LEVELS_IN_A_LABEL} more" * (len(names) > _LEVELS_IN_A_LABEL)
            labels[unused_name(", ".join(names[:_LEVELS_IN_A_LABEL]) + more, labels)] = None
        bin_of = {level: joined[position] for level, position in sets.bin_of.items()}
        return LevelSets(bin_of, list(labels), None if sets.others is None else joined[sets.others])

    def _tallies(self, groups: Groups) -> tuple[Floats, Floats | None]:
        """Without the missing values, which are a bin of their own."""
        response = self.response
        if response.centered is None:
            return response.table(groups)[:-1], None
        deviation = np.sqrt(response.squares / response.rows) or 1.0
        return groups.totals(response.weights)[:-1, None], groups.totals(response.centered)[:-1] / deviation

    def _starts(self, table: Floats, sums: Floats | None) -> list[int]:
        return best_starts(table, sums, self.bins, self.least_share * self.response.rows, self.monotonic)


def level_sets(column: Column, variable: Variable, weights: Floats | None, rare_share: float) -> LevelSets:
    """A bin for each level, and one for all the rare ones."""
    counts = count_levels(column, weights)
    least = rare_share * sum(counts.values())
    levels = commonest_levels({v: count for v, count in counts.items() if count >= least}, variable, MOST_LEVELS)
    bin_of, labels = {level: position for position, level in enumerate(levels)}, list(map(level_text, levels))
    if levels and len(levels) == len(counts):
        return LevelSets(bin_of, labels, None)
    return LevelSets(bin_of, [*labels, unused_name("Other", dict.fromkeys(labels))], len(levels))


def equal_width_cuts(numbers: Floats, bins: int) -> list[float]:
    low, high = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    if not low < high:
        return []
    # Twelve digits drop the noise of the division, as in 0.30000000000000004.
    digits = 12 - int(np.ceil(np.log10(max(abs(low), abs(high)))))
    cuts = {round(cut, digits) + 0.0 for cut in np.linspace(low, high, bins + 1)[1:-1].tolist()}
    return sorted(cut for cut in cuts if cut > low)
