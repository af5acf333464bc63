"""Growing a tree, always at the leaf with the most to gain."""

from __future__ import annotations

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from flowminer.core.columns import Floats, Ints
from flowminer.core.steps.trees import Split
from flowminer_nodes.model.tree.bins import BinnedTable, Histogram
from flowminer_nodes.model.tree.search import Candidates, SplitRules

# From this size, a child's histogram is cheaper to get by subtracting its siblings' than by counting.
_SUBTRACT_FROM_CELLS = 100_000


@dataclass(eq=False)
class Twig:
    """A node of a grown tree."""

    parent: int
    """-1 for the root."""
    depth: int
    totals: Floats
    path: tuple[str, ...] | None
    """The conditions that lead here, while the user has edits at or below this node."""
    split: Split | None = None
    children: list[int] = field(default_factory=list)
    pinned: bool = False
    """The user chose the split, so pruning leaves it."""
    gain: Floats | None = None
    worth: Floats | None = None
    """Of each input's best split here."""


class Edits(Protocol):
    def at(self, path: tuple[str, ...], candidates: Candidates) -> Split | Literal["leaf"] | None: ...

    def below(self, path: tuple[str, ...], split: Split, branch: int) -> tuple[str, ...] | None: ...


@dataclass(frozen=True)
class Limits:
    max_depth: int
    max_leaves: int
    min_split: float


@dataclass(frozen=True, eq=False)
class Grown:
    """Every node comes after its parent."""

    twigs: list[Twig]
    classes: int
    center: float
    """What was taken off an interval target before summing it."""
    was_cut_short: bool

    @cached_property
    def parents(self) -> Ints:
        return np.array([twig.parent for twig in self.twigs])

    @cached_property
    def totals(self) -> Floats:
        return np.array([twig.totals for twig in self.twigs])

    @cached_property
    def generations(self) -> list[Ints]:
        """The nodes at each depth below the root."""
        depths = np.array([twig.depth for twig in self.twigs])
        return [np.flatnonzero(depths == depth) for depth in range(1, depths.max() + 1)]

    def sizes(self, totals: Floats) -> Floats:
        return totals.sum(axis=1) if self.classes else totals[:, 0]

    def summed_upward(self, leaf_values: Floats) -> Floats:
        """Each node's own figure plus those of all below it."""
        sums = leaf_values.copy()
        for nodes in reversed(self.generations):
            np.add.at(sums, self.parents[nodes], sums[nodes])
        return sums


def branch_count(split: Split) -> int:
    return max(len(split.groups) or len(split.cuts) + 1, split.missing + 1)


def grow(
    table: BinnedTable,
    rows: Ints,
    rules: SplitRules,
    limits: Limits,
    edits: Edits | None,
    progress: Callable[[float], None],
) -> Grown:
    grower = _Grower(table, rules, limits, edits)
    grower.consider(grower.add(-1, rows, () if edits else None), rows, None)
    leaves, work = 1, 0
    while grower.waiting and leaves < limits.max_leaves:
        _, position, split, node_rows, histogram = heapq.heappop(grower.waiting)
        grower.divide(position, split, node_rows, histogram)
        leaves += branch_count(split) - 1
        work += len(node_rows)
        if leaves % 32 == 2:
            progress(max(leaves / limits.max_leaves, work / len(rows) / limits.max_depth))
    return Grown(grower.twigs, table.classes, table.center, bool(grower.waiting))


class _Grower:
    def __init__(self, table: BinnedTable, rules: SplitRules, limits: Limits, edits: Edits | None) -> None:
        self.twigs: list[Twig] = []
        self.waiting: list[tuple[float, int, Split, Ints, Histogram | None]] = []
        self._table, self._rules, self._limits, self._edits = table, rules, limits, edits
        self._by_name = {binned.name: binned for binned in table.inputs}

    def add(self, parent: int, rows: Ints, path: tuple[str, ...] | None) -> int:
        depth = self.twigs[parent].depth + 1 if self.twigs else 0
        self.twigs.append(Twig(parent, depth, self._table.totals(rows), path))
        return len(self.twigs) - 1

    def consider(self, position: int, rows: Ints, histogram: Histogram | None) -> None:
        """Find the node's split, and queue it by its gain."""
        twig = self.twigs[position]
        if not self._is_searched(twig):
            return
        histogram = histogram or self._table.histogram(rows)
        candidates = Candidates(self._table, histogram, twig.totals, twig.depth, self._rules)
        twig.gain, twig.worth = candidates.gain, candidates.worth
        edit = self._edits.at(twig.path, candidates) if self._edits and twig.path is not None else None
        if isinstance(edit, Split):
            twig.pinned, priority, split = True, np.inf, edit
        elif edit is None and self._may_split(twig) and (best := candidates.best()) is not None:
            priority, split = candidates.gain[best], candidates.split(best)
        else:
            return
        kept = histogram if len(rows) * len(self._by_name) >= _SUBTRACT_FROM_CELLS else None
        heapq.heappush(self.waiting, (-priority, position, split, rows, kept))

    def divide(self, position: int, split: Split, rows: Ints, histogram: Histogram | None) -> None:
        twig, binned, count = self.twigs[position], self._by_name[split.variable], branch_count(split)
        branch = binned.branch_of_bins(split).astype(np.min_scalar_type(count)).take(binned.codes.take(rows))
        if count <= 4:
            parts = [rows.compress(branch == index) for index in range(count)]
        else:
            parts = np.split(
                rows[np.argsort(branch, kind="stable")], np.cumsum(np.bincount(branch, minlength=count))[:-1]
            )
        twig.split = split
        for index, part in enumerate(parts):
            path = self._edits.below(twig.path, split, index) if self._edits and twig.path is not None else None
            twig.children.append(self.add(position, part, path))
        *smaller, largest = sorted(range(count), key=lambda index: len(parts[index]))
        if not self._is_searched(self.twigs[twig.children[largest]]) or count > 4:
            histogram = None
        for index in smaller:
            own = self._table.histogram(parts[index]) if histogram else None
            histogram = histogram.less(own, not self._table.classes) if histogram and own else None
            self.consider(twig.children[index], parts[index], own)
        self.consider(twig.children[largest], parts[largest], histogram)

    def _is_searched(self, twig: Twig) -> bool:
        return self._may_split(twig) or (twig.path is not None and bool(twig.totals.any()))

    def _may_split(self, twig: Twig) -> bool:
        totals = twig.totals
        rows = totals.sum() if self._table.classes else totals[0]
        if twig.depth >= self._limits.max_depth or rows < max(self._limits.min_split, 2 * self._rules.min_leaf):
            return False
        if self._table.classes:
            return int(np.count_nonzero(totals)) > 1
        return bool(totals[2] - totals[1] ** 2 / rows > 1e-12 * totals[2])
