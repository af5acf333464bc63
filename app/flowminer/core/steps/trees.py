"""The step that sends rows down one or more decision trees and adds up the leaves they reach."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from flowminer.core.columns import MISSING, UNSEEN, Column, Columns, Ints, encode
from flowminer.core.parallel import parallel_map, row_blocks
from flowminer.core.variables import Value


@dataclass(frozen=True)
class Split:
    """Chooses a branch by `cuts` on a number, or else by `groups` of levels."""

    variable: str
    cuts: tuple[float, ...] = ()
    """Rising. Branch i holds cuts[i - 1] <= x < cuts[i]."""
    inclusive: bool = False
    """A value on a cut takes the lower branch instead."""
    groups: tuple[tuple[Value, ...], ...] = ()
    missing: int = 0
    """The branch of a missing value. It may be one of its own, after the others."""
    unseen: int = 0
    """The branch of a level that is in no group."""


@dataclass(frozen=True)
class TreeNode:
    value: tuple[float, ...] = ()
    """A leaf's contribution to each of its tree's outputs."""
    split: Split | None = None
    children: tuple[int, ...] = ()
    """Positions in the tree's nodes, one for each branch."""


@dataclass(frozen=True)
class Tree:
    nodes: tuple[TreeNode, ...]
    """The root comes first."""
    first_output: int = 0
    """Which output a leaf's first value adds to: boosting grows one tree for each class."""


@dataclass(frozen=True)
class TreeEnsemble:
    trees: tuple[Tree, ...]
    outputs: tuple[str, ...]
    kind: Literal["tree_ensemble"] = "tree_ensemble"

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(split.variable for split in self._splits()))

    def apply(self, columns: Columns, rows: int) -> dict[str, Column]:
        router = Router(self, columns)
        totals = np.zeros((len(self.outputs), rows))
        leaf_values = [_leaf_values(tree) for tree in self.trees]

        def fill(block: slice) -> None:
            for tree, values in zip(self.trees, leaf_values, strict=True):
                reached = router.leaves(tree, block)
                totals[tree.first_output : tree.first_output + len(values), block] += values.take(reached, axis=1)

        parallel_map(fill, row_blocks(rows, 4))
        return dict(zip(self.outputs, totals, strict=True))

    def _splits(self) -> Iterator[Split]:
        return (node.split for tree in self.trees for node in tree.nodes if node.split)


def _leaf_values(tree: Tree) -> np.ndarray:
    blank = (0.0,) * max(len(node.value) for node in tree.nodes)
    return np.array([node.value or blank for node in tree.nodes]).T.copy()


class Router:
    """Sends a table's rows down an ensemble's trees. Each class variable is coded once for them all."""

    def __init__(self, ensemble: TreeEnsemble, columns: Columns) -> None:
        self._codes: dict[str, dict[Value, int]] = {}
        for split in ensemble._splits():
            for group in split.groups:
                known = self._codes.setdefault(split.variable, {})
                for level in group:
                    known.setdefault(level, len(known))
        self._columns: Mapping[str, Column] = {
            name: encode(columns[name], list(self._codes[name])) if name in self._codes else columns[name]
            for name in ensemble.reads
        }

    def leaves(self, tree: Tree, block: slice) -> Ints:
        """The position in `tree.nodes` of the leaf that each row of the block reaches."""
        reached = np.zeros(block.stop - block.start, np.intp)
        waiting = [(0, np.arange(len(reached)))]
        while waiting:
            position, rows = waiting.pop()
            node = tree.nodes[position]
            if node.split is None:
                reached[rows] = position
            elif len(rows):
                branch = self._branches(node.split, self._columns[node.split.variable][block].take(rows))
                waiting += [(child, rows.compress(branch == index)) for index, child in enumerate(node.children)]
        return reached

    def _branches(self, split: Split, values: Column) -> Ints:
        if split.groups:
            codes = self._codes[split.variable]
            table = np.full(len(codes) + 2, split.unseen, np.int16)
            for index, group in enumerate(split.groups):
                table[[codes[level] for level in group]] = index
            table[UNSEEN], table[MISSING] = split.unseen, split.missing
            return table.take(values)
        branch = np.zeros(len(values), np.int8)
        for cut in split.cuts:
            branch += values > cut if split.inclusive else values >= cut
        if split.missing:
            branch[np.isnan(values)] = split.missing
        return branch
