"""Leaf values, and cutting a grown tree back. A subtree is given as a mask of the nodes that still split."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from flowminer.core.columns import Bools, Floats, Ints
from flowminer_nodes.model.tree.growth import Grown

Measure = Literal["ase", "misclassification"]


def node_values(tree: Grown, smoothing: float) -> Floats:
    """Each node's class shares or mean. A split of n rows moves them only n / (n + smoothing) of the way."""
    sizes = tree.sizes(tree.totals)[:, None]
    means = (tree.totals if tree.classes else tree.totals[:, 1:2]) / np.maximum(sizes, 1e-300)
    values = means.copy()
    for nodes in tree.generations:
        parents = tree.parents[nodes]
        # A branch made by hand may be empty, and then predicts as its parent does.
        means[nodes] = np.where(sizes[nodes] > 0, means[nodes], means[parents])
        trust = sizes[parents] / (sizes[parents] + smoothing)
        values[nodes] = values[parents] + trust * (means[nodes] - means[parents])
    return values if smoothing else means


def node_losses(tree: Grown, totals: Floats, values: Floats, measure: Measure = "ase") -> Floats:
    """What each node would lose, as a leaf with those values, on the rows summed in `totals`."""
    sizes = tree.sizes(totals)
    if not tree.classes:
        return totals[:, 2] - 2 * values[:, 0] * totals[:, 1] + sizes * values[:, 0] ** 2
    if measure == "misclassification":
        return sizes - totals[np.arange(len(totals)), values.argmax(axis=1)]
    return (sizes * (1 + (values**2).sum(axis=1)) - 2 * (totals * values).sum(axis=1)) / tree.classes


@dataclass(frozen=True, eq=False)
class Subtrees:
    """Nested subtrees, from the whole tree at stage 0 to the root alone or with the user's splits."""

    tree: Grown
    collapsed_at: Ints
    """The stage from which each node no longer splits."""
    prices: Floats
    """For each stage, the loss per row and leaf from which it is the best."""

    def curve(self, losses: Floats) -> Floats:
        """The sum over each stage's leaves."""
        stages = len(self.prices)
        gone_at = np.append(stages, self.collapsed_at[self.tree.parents[1:]])
        changes = np.bincount(self.collapsed_at, losses, stages + 1) - np.bincount(gone_at, losses, stages + 1)
        return np.cumsum(changes)[:stages]

    def leaves(self) -> Floats:
        return self.curve(np.ones(len(self.collapsed_at)))

    def splitting(self, stage: int) -> Bools:
        return self.collapsed_at > stage


def weakest_links(tree: Grown, losses: Floats, rows: float) -> Subtrees:
    """Breiman's sequence: again and again, undo the splits that save the least loss for each leaf they add.

    Each node's price is found from the leaves up, by merging its children's lists of prices.
    """
    own_price = np.full(len(losses), -np.inf)
    # For each node, the (price, loss saved, leaves added) of the cuts still to come below it, dearest last.
    pending: dict[int, list[tuple[float, float, int]]] = {}
    for position in reversed(range(len(losses))):
        twig = tree.twigs[position]
        if twig.children:
            below = sorted(cut for child in twig.children for cut in pending.pop(child, ()))
            saved, added = losses[position] - sum(losses[child] for child in twig.children), len(twig.children) - 1
            while below and below[-1][0] >= saved / added:
                _, more_saved, more_added = below.pop()
                saved, added = saved + more_saved, added + more_added
            own_price[position] = np.inf if twig.pinned else saved / added
            pending[position] = [*below, (saved / added, saved, added)]
    for nodes in reversed(tree.generations):
        own_price[tree.parents[nodes[own_price[nodes] == np.inf]]] = np.inf
    for nodes in tree.generations:
        own_price[nodes] = np.minimum(own_price[nodes], own_price[tree.parents[nodes]])
    prices = np.unique(np.append(own_price[own_price < np.inf], -np.inf))
    return Subtrees(tree, np.searchsorted(prices, own_price), prices / rows)


def prune_pessimistically(tree: Grown, confidence: float) -> Bools:
    """C4.5's rule: keep a split only if it lowers the upper confidence limit of the errors."""
    sizes = tree.sizes(tree.totals)
    errors = sizes - tree.totals.max(axis=1)
    limits = [_error_limit(size, wrong, confidence) for size, wrong in zip(sizes, errors, strict=True)]
    splitting, pinned = np.zeros(len(sizes), bool), [twig.pinned for twig in tree.twigs]
    for position in reversed(range(len(sizes))):
        children = tree.twigs[position].children
        pinned[position] |= any(pinned[child] for child in children)
        limit_below, errors_below = sum(limits[child] for child in children), errors[children].sum()
        if pinned[position] or (
            children and errors_below < errors[position] - 1e-3 and limit_below + 0.1 < limits[position]
        ):
            splitting[position], limits[position], errors[position] = True, limit_below, errors_below
    for nodes in tree.generations:
        splitting[nodes] &= splitting[tree.parents[nodes]]
    return splitting


def _error_limit(rows: float, errors: float, confidence: float) -> float:
    if rows == 0 or errors + 0.5 >= rows:
        return rows
    if errors < 1:
        with_none = rows * (1 - confidence ** (1 / rows))
        return with_none + errors * (_error_limit(rows, 1, confidence) - with_none)
    z, rate = NormalDist().inv_cdf(1 - confidence), (errors + 0.5) / rows
    spread = z * (rate * (1 - rate) / rows + z * z / (4 * rows * rows)) ** 0.5
    return rows * (rate + z * z / (2 * rows) + spread) / (1 + z * z / rows)
