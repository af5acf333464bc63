"""Finding each input's best split at a node. All inputs are searched at once, in one array of their bins."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from flowminer.core.columns import Floats
from flowminer.core.steps.trees import Split
from flowminer_nodes.model.tree.bins import Binned, BinnedTable, Histogram
from flowminer_nodes.model.tree.criteria import TESTS, Criterion, Judge

# Neighboring cuts are nearly the same test, so a correction for all of them would be far too harsh.
_MOST_DISTINCT_CUTS = 25
_INPUTS_TRIED_MULTIWAY = 12


@dataclass(frozen=True)
class SplitRules:
    criterion: Criterion
    min_leaf: float
    max_branches: int
    nominal_splits: Literal["grouped", "each_level"]
    significance: float
    discounts_chance: bool
    """Charge an input for its many cuts or levels, which would otherwise win by luck."""
    quinlan: bool
    """C4.5's handling of numbers: cuts at observed values, a larger least branch, and a charge for the choice."""


class Candidates:
    """`gain` and `worth` have a figure for each input; the worth is -inf where no split is allowed."""

    def __init__(self, table: BinnedTable, histogram: Histogram, totals: Floats, depth: int, rules: SplitRules) -> None:
        self._table, self._rules, self._depth = table, rules, depth
        self.judge = Judge(rules.criterion, totals)
        count, absent = len(table.inputs), table.is_missing[histogram.bins]
        self._missing = np.zeros((len(histogram.sums), count))
        self._missing[:, table.owner[histogram.bins[absent]]] = histogram.sums.compress(absent, axis=1)
        self._bins, self._sums = histogram.bins[~absent], histogram.sums.compress(~absent, axis=1)
        self._owner = table.owner[self._bins]
        self._edges = np.searchsorted(self._owner, np.arange(count + 1))
        self._filled = np.diff(self._edges)
        self._layouts: dict[int, tuple[list[int], int]] = {}
        self.gain, self._branches, self._size_terms = np.zeros(count), np.full(count, 2), np.zeros(count)
        if len(self._bins):
            if rules.nominal_splits == "grouped" and (table.unordered & (self._filled > 2)).any():
                self._sort_levels()
            self._search_two_way()
            if rules.nominal_splits == "each_level":
                self._search_each_level()
        self.worth = self._worth(self.gain, self._branches, self._size_terms, slice(None))
        if rules.max_branches > 2:
            self._search_multiway()

    def best(self) -> int | None:
        """The input to split on, if any is good enough. The first of equals wins."""
        worth, criterion = self.worth, self._rules.criterion
        if criterion == "gain_ratio" and np.isfinite(worth).any():
            # A tiny branch makes a ratio large, so C4.5 asks for at least the average gain.
            worth = np.where(self.gain >= self.gain[np.isfinite(worth)].mean() - 1e-3 * self.judge.rows, worth, -np.inf)
        top = worth.max()
        if not top > (-math.log10(self._rules.significance) if criterion in TESTS else 0):
            return None
        return int(np.argmax(worth >= top - 1e-10 * abs(top)))

    def split(self, index: int) -> Split:
        binned, (start, stop) = self._table.inputs[index], self._edges[index : index + 2]
        ends, missing = self._layout(index)
        runs = np.split(self._bins[start:stop] - self._table.first_bin[index], ends)
        largest = int(np.argmax(np.add.reduceat(self.judge.size(self._sums[:, start:stop]), [0, *ends])))
        missing = missing if self.judge.size(self._missing[:, index]) > 0 else largest
        if binned.lows is None:
            if binned.ordered:
                # An ordinal level that this node lacks still has its place in the order.
                starts = [(below[-1] + above[0]) // 2 + 1 for below, above in itertools.pairwise(runs)]
                runs = np.split(np.arange(len(binned.levels)), starts)
            groups = tuple(tuple(binned.levels[code] for code in np.sort(run)) for run in runs)
            return Split(binned.name, groups=groups, missing=missing, unseen=largest)
        cuts = tuple(self._cut(binned, below[-1], above[0]) for below, above in itertools.pairwise(runs))
        return Split(binned.name, cuts, inclusive=self._rules.quinlan, missing=missing)

    def _layout(self, index: int) -> tuple[list[int], int]:
        """Where, among the input's bins, each branch but the first starts; and the missing values' branch."""
        filled = self._filled[index]
        if index in self._layouts:
            return self._layouts[index]
        if self._rules.nominal_splits == "each_level" and self._table.unordered[index]:
            return list(range(1, filled)), int(filled)
        cell = self._best_cell[index]
        end = cell + 1 - self._edges[index]
        return ([], 1) if end == filled else ([end], 0 if self._missing_left[cell] else 1)

    def _sort_levels(self) -> None:
        """Line up each nominal input's levels by their targets, so that the best grouping is a cut in the line."""
        cells = np.flatnonzero(self._table.unordered[self._owner])
        sums, owner = self._sums[:, cells], self._owner[cells]
        sizes = self.judge.size(sums)
        # A rare level is drawn toward the node's average, so that luck does not send it to either end.
        profiles = (sums - np.outer(self.judge.sums / self.judge.rows, sizes)) / (
            sizes + 5 * self._rules.discounts_chance
        )
        if self._rules.discounts_chance:
            profiles *= sizes >= self._rules.min_leaf
        key = profiles[-1]
        if self._table.classes > 2:
            # With more classes there is no exact order: take the direction in which the levels differ most.
            starts, group = np.unique(owner, return_index=True, return_inverse=True)[1:]
            key = profiles[
                np.add.reduceat(profiles**2 * sizes, starts, axis=1).argmax(axis=0)[group], range(len(cells))
            ]
            for _ in range(3):
                direction = np.add.reduceat(profiles * (key * sizes), starts, axis=1)
                key = (profiles * (direction / np.abs(direction).max(axis=0).clip(min=1e-300))[:, group]).sum(axis=0)
        order = np.lexsort((key, owner))
        self._bins[cells], self._sums[:, cells] = self._bins[cells[order]], sums[:, order]

    def _search_two_way(self) -> None:
        judge, owner, whole = self.judge, self._owner, self.judge.sums[:, None]
        known = whole - self._missing
        left = np.cumsum(self._sums, axis=1) - (np.cumsum(known, axis=1) - known).take(owner, axis=1)
        least = self._rules.min_leaf
        if self._rules.quinlan:
            least = max(least, min(25, 0.1 * judge.rows / max(self._table.classes, 1)))

        def purity(left: Floats) -> tuple[Floats, Floats]:
            size = judge.size(left)
            other = judge.rows - size
            both = judge.purity(left, size.clip(min=1e-9)) + judge.purity(whole - left, other.clip(min=1e-9))
            return np.where(np.minimum(size, other) >= least * (1 - 1e-9), both, -np.inf), size

        purities, sizes = purity(left)
        self._missing_left = np.zeros(len(owner), bool)
        if len(cells := np.flatnonzero((judge.size(self._missing) > 0)[owner])):
            other_way, other_sizes = purity(left.take(cells, axis=1) + self._missing.take(owner[cells], axis=1))
            better = other_way > purities[cells]
            cells = cells[better]
            purities[cells], sizes[cells], self._missing_left[cells] = other_way[better], other_sizes[better], True
        present = np.flatnonzero(self._filled)
        starts, top = self._edges[present], np.full(len(self._filled), -np.inf)
        top[present] = np.maximum.reduceat(purities, starts)
        at_top = np.flatnonzero(purities >= (top - 1e-12 * np.abs(top))[owner])
        self._best_cell = np.zeros(len(top), np.intp)
        self._best_cell[present] = at_top[np.searchsorted(at_top, starts)]
        self.gain = np.maximum(top - judge.purity(judge.sums), 0)
        if self._rules.criterion == "gain_ratio":
            best_sizes = sizes[self._best_cell]
            self._size_terms = judge.size_term(best_sizes) + judge.size_term(judge.rows - best_sizes)
        if self._rules.quinlan:
            allowed = np.bincount(owner, np.isfinite(purities), len(top)).clip(min=1)
            self.gain = np.maximum(self.gain - np.log2(allowed) * (self._rules.criterion == "gain_ratio"), 0)

    def _search_each_level(self) -> None:
        judge, count, nominal = self.judge, len(self.gain), self._table.unordered
        sums, owner = np.hstack([self._sums, self._missing]), np.append(self._owner, np.arange(count))
        sizes = judge.size(sums)
        gain = np.bincount(owner, judge.purity(sums), count) - judge.purity(judge.sums)
        allowed = np.bincount(owner, sizes >= self._rules.min_leaf, count) >= 2
        self.gain = np.where(nominal, np.maximum(gain, 0) * allowed, self.gain)
        self._branches = np.where(nominal, np.bincount(owner, sizes > 0, count), 2)
        self._size_terms = np.where(nominal, np.bincount(owner, judge.size_term(sizes), count), self._size_terms)

    def _search_multiway(self) -> None:
        """Cut the most promising inputs' branches again, one cut at a time, while the worth grows."""
        judge, rules = self.judge, self._rules
        for index in np.argsort(-self.gain, kind="stable")[:_INPUTS_TRIED_MULTIWAY]:
            if self.gain[index] <= 0 or (rules.nominal_splits == "each_level" and self._table.unordered[index]):
                continue
            own = self._sums[:, self._edges[index] : self._edges[index + 1]]
            running = np.cumsum(np.hstack([np.zeros((len(own), 1)), own]), axis=1)
            ends: list[int] = []
            while len(ends) + 1 < rules.max_branches and (end := self._next_end(running, ends)):
                ends = sorted([*ends, end])
                missing, branches = self._place_missing(np.diff(running[:, [0, *ends, -1]]), index)
                gain, size_terms = judge.gain(branches), judge.size_term(judge.size(branches)).sum()
                worth = self._worth(np.array([gain]), branches.shape[1], size_terms, [index])[0]
                if worth > self.worth[index] + 1e-9 * abs(worth):
                    self.gain[index], self.worth[index], self._layouts[index] = gain, worth, (ends, missing)

    def _next_end(self, running: Floats, ends: list[int]) -> int | None:
        judge, bounds = self.judge, np.array([0, *ends, running.shape[1] - 1])
        places = np.arange(1, bounds[-1])
        after = np.searchsorted(bounds, places, "right")
        left, right = running[:, places] - running[:, bounds[after - 1]], running[:, bounds[after]] - running[:, places]
        allowed = np.minimum(judge.size(left), judge.size(right)) >= self._rules.min_leaf
        gains = (judge.purity(left) + judge.purity(right) - judge.purity(left + right)) * allowed
        return int(places[gains.argmax()]) if gains.max(initial=0) > 0 else None

    def _place_missing(self, branches: Floats, index: int) -> tuple[int, Floats]:
        """Missing values form their own branch if there is room, and otherwise join the one that suits them."""
        missing, count = self._missing[:, index, None], branches.shape[1]
        if count < self._rules.max_branches and self.judge.size(missing)[0] >= self._rules.min_leaf:
            return count, np.hstack([branches, missing])
        best = int(np.argmax(self.judge.purity(branches + missing) - self.judge.purity(branches)))
        return best, branches + missing * (np.arange(count) == best)

    def _worth(self, gain: Floats, branches: Any, size_terms: Any, inputs: Any) -> Floats:
        judge, rules = self.judge, self._rules
        cuts, unordered = (self._filled[inputs] - 1).clip(min=1), self._table.unordered[inputs]
        cuts_tried = np.log(cuts.clip(max=_MOST_DISTINCT_CUTS)) * (branches - 1)
        groupings = cuts * np.log(np.maximum(branches, 2)) + np.log1p(-(0.5**cuts))
        log_choices = np.where(unordered, groupings if rules.nominal_splits == "grouped" else 0, cuts_tried)
        if rules.criterion in TESTS:
            worth = -judge.log_p_value(gain, branches) - (log_choices + self._depth * math.log(2)) / math.log(10)
        elif rules.criterion == "gain_ratio":
            worth = gain / np.maximum(judge.split_information(size_terms), 1e-12)
        else:
            # A grouping of sparse levels can fit noise almost perfectly, so it pays the full Bonferroni price.
            luck = judge.chance_gain() * (log_choices * (1 + unordered) + branches - 2)
            worth = (gain - rules.discounts_chance * luck) / judge.rows
        return np.where(gain > 1e-9 * judge.rows * judge.chance_gain(), worth, -np.inf)

    def _cut(self, binned: Binned, below: int, above: int) -> float:
        """Between two bins: the midpoint, to no more digits than it needs beyond six."""
        assert binned.lows is not None
        assert binned.highs is not None
        low, high = float(binned.highs[below]), float(binned.lows[above])
        middle = low / 2 + high / 2
        if self._rules.quinlan:
            return float(binned.highs[min(int(np.searchsorted(binned.highs, middle, "right")), above) - 1])
        rounded = (float(f"{middle:.{digits}g}") for digits in range(6, 18))
        return next((cut for cut in rounded if low < cut < high), high)
