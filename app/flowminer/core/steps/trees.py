"""The step that sends rows down one or more decision trees and adds up the leaves they reach."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from flowminer.core.columns import MISSING, UNSEEN, Column, Columns, Ints, encode
from flowminer.core.parallel import parallel_map, row_blocks
from flowminer.core.variables import Value

_MOST_NODES_SWEPT = 256
"""A position in such a tree fits one byte."""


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

        all_swept = all(len(tree.nodes) <= _MOST_NODES_SWEPT for tree in self.trees)
        parallel_map(fill, row_blocks(rows, 16 if all_swept else 4))
        return dict(zip(self.outputs, totals, strict=True))

    def _splits(self) -> Iterator[Split]:
        return (node.split for tree in self.trees for node in tree.nodes if node.split)


def _leaf_values(tree: Tree) -> np.ndarray:
    blank = (0.0,) * max(len(node.value) for node in tree.nodes)
    return np.array([node.value or blank for node in tree.nodes]).T.copy()


def _divided(rows: Ints, branch: Ints, branches: int) -> list[Ints]:
    if branches == 2:
        second = branch.view(np.bool_)
        return [rows.compress(~second), rows.compress(second)]
    return [rows.compress(branch == index) for index in range(branches)]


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
        if len(tree.nodes) <= _MOST_NODES_SWEPT:
            with np.errstate(over="ignore"):
                reached[:] = self._sweep(tree, 0, block)
            return reached
        waiting: list[tuple[int, Ints]] = [(0, np.arange(len(reached)))]
        while waiting:
            position, rows = waiting.pop()
            node = tree.nodes[position]
            if node.split is None:
                reached[rows] = position
            elif len(rows):
                branch = self._branches(node.split, self._columns[node.split.variable][block].take(rows))
                waiting += zip(node.children, _divided(rows, branch, len(node.children)), strict=True)
        return reached

    def _sweep(self, tree: Tree, position: int, block: slice) -> Any:
        """The leaf that each row would reach from this node.

        Every row is put to every split. In a small tree that is several times quicker than dividing the rows, since
        it takes only arithmetic on bytes, which may wrap around on the way.
        """
        node = tree.nodes[position]
        if node.split is None:
            return np.uint8(position)
        branch = self._branches(node.split, self._columns[node.split.variable][block])
        first, *others = (self._sweep(tree, child, block) for child in node.children)
        if len(others) == 1:
            return first + branch * (others[0] - first)
        return sum(((branch == index) * (other - first) for index, other in enumerate(others, start=1)), start=first)

    def _branches(self, split: Split, values: Column) -> Ints:
        if len(split.cuts) == 1 and split.missing < 2:
            # A missing value fails every comparison, so the choice of comparison routes it.
            (cut,) = split.cuts
            if split.missing:
                return (~(values <= cut if split.inclusive else values < cut)).view(np.uint8)
            return (values > cut if split.inclusive else values >= cut).view(np.uint8)
        branch_type = np.min_scalar_type(max(len(split.groups), len(split.cuts), split.missing, split.unseen))
        if split.groups:
            codes = self._codes[split.variable]
            table = np.full(len(codes) + 2, split.unseen, branch_type)
            for index, group in enumerate(split.groups):
                table[[codes[level] for level in group]] = index
            table[UNSEEN], table[MISSING] = split.unseen, split.missing
            return table.take(values)
        branch = np.zeros(len(values), branch_type)
        for cut in split.cuts:
            branch += values > cut if split.inclusive else values >= cut
        if split.missing:
            branch[np.isnan(values)] = split.missing
        return branch
