"""From a problem to a grown tree, its leaf values and the part of it that is kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from flowminer.core.columns import Bools, Floats, count_levels, encode, in_level_order
from flowminer.core.parallel import parallel_map
from flowminer.core.problem import Examples, Problem
from flowminer.core.steps.trees import Router, Tree, TreeEnsemble, TreeNode
from flowminer.core.variables import Kind, Level, Variable
from flowminer_nodes.model.tree.bins import Binned, BinnedTable, bin_levels, bin_numbers
from flowminer_nodes.model.tree.edits import EditPlan
from flowminer_nodes.model.tree.growth import Grown, grow
from flowminer_nodes.model.tree.options import Options
from flowminer_nodes.model.tree.pruning import Subtrees, node_losses, node_values, prune_pessimistically, weakest_links

_SMOOTHINGS = tuple(2.0**power for power in range(10))
_FOLDS = 5
_ENOUGH_HELD_OUT_ROWS = 4_000
# A smaller tree is preferred while its held-out error is within this share of the best.
_TOLERANCE = 0.002


@dataclass(frozen=True, eq=False)
class Fitted:
    tree: Grown
    values: Floats
    splitting: Bools
    smoothing: float
    validation: Floats | None
    """Each node's totals on the validation rows."""
    leaves: Floats
    errors: dict[str, Floats]
    """The pruning curve: for each count of `leaves`, the error by the rows it was measured on."""

    def kept(self) -> list[int]:
        return [0, *(np.flatnonzero(self.splitting[self.tree.parents[1:]]) + 1).tolist()]

    def prediction(self, node: int) -> Floats:
        return self.values[node] + self.tree.center

    def as_step(self, outputs: Sequence[str]) -> TreeEnsemble:
        position = {node: index for index, node in enumerate(self.kept())}
        nodes = [
            TreeNode(split=twig.split, children=tuple(position[child] for child in twig.children))
            if self.splitting[node]
            else TreeNode(tuple(self.prediction(node).tolist()))
            for node, twig in ((node, self.tree.twigs[node]) for node in position)
        ]
        return TreeEnsemble((Tree(tuple(nodes)),), tuple(outputs))


def splits_by_cuts(variable: Variable) -> bool:
    return variable.kind == Kind.NUMBER and variable.level in (Level.INTERVAL, Level.ORDINAL) and not variable.order


def binned_table(problem: Problem, examples: Examples, options: Options, edits: EditPlan | None) -> BinnedTable:
    def binned(variable: Variable) -> Binned:
        name, column = variable.name, examples.data[variable.name]
        if splits_by_cuts(variable):
            return bin_numbers(name, column, options.max_bins, edits.cuts_on(name) if edits else ())
        levels = in_level_order(list(count_levels(column)), variable)
        return bin_levels(name, encode(column, levels), levels, variable.level == Level.ORDINAL)

    inputs = parallel_map(binned, problem.inputs, worthwhile=len(examples) > 50_000)
    return BinnedTable(inputs, examples.y, len(problem.classes), examples.weights)


def fit_tree(problem: Problem, options: Options, edits: EditPlan | None, progress: Callable[[float], None]) -> Fitted:
    table = binned_table(problem, problem.train, options, edits)
    chooses = options.pruning in ("cost_complexity", "reduced_error") or options.smoothing is None
    folds = _inner_folds(problem, options) if chooses and not len(problem.validate) else []

    def grown(rows: Bools, done: int) -> Grown:
        return grow(
            table,
            np.flatnonzero(rows),
            options.rules,
            options.limits,
            edits,
            lambda s: progress((done + s) / (len(folds) + 1)),
        )

    tree = grown(np.ones(len(problem.train), bool), 0)
    validation = _totals_by_node(tree, problem.validate) if len(problem.validate) else None
    checks = [(tree, validation)] if validation is not None else []
    for done, held in enumerate(folds, start=1):
        fold_tree = grown(~held, done)
        checks.append((fold_tree, _totals_by_node(fold_tree, problem.train.take(held))))

    smoothing = _best_smoothing(checks) if options.smoothing is None else options.smoothing
    values, rows = node_values(tree, smoothing), tree.sizes(tree.totals)[0]
    by_validation = validation if options.pruning == "reduced_error" else None
    subtrees = _sequence(tree, by_validation, smoothing, options)
    errors = {"train": subtrees.curve(node_losses(tree, tree.totals, values, options.prune_by)) / rows}
    if checks:
        errors["cross-validated" if folds else "validate"] = _held_out_errors(subtrees, checks, smoothing, options)
    if options.pruning == "pessimistic":
        splitting = prune_pessimistically(tree, options.confidence)
    elif options.pruning == "none" or not checks:
        splitting = subtrees.splitting(0)
    else:
        *_, held_out = errors.values()
        tolerance = _TOLERANCE if options.preset == "auto" else 1e-9
        splitting = subtrees.splitting(
            np.flatnonzero(held_out <= held_out.min() + tolerance * abs(held_out.min()) + 1e-12 * held_out.max())[-1]
        )
    return Fitted(tree, values, splitting, smoothing, validation, subtrees.leaves(), errors)


def _inner_folds(problem: Problem, options: Options) -> list[Bools]:
    """Five folds of the training rows, or only as many of them as it takes to judge by."""
    if len(problem.train) < _FOLDS:
        return []
    fold = problem.folds(_FOLDS, options.seed)
    needed = int(np.ceil(_ENOUGH_HELD_OUT_ROWS * _FOLDS / len(fold)))
    return [fold == index for index in range(min(needed, _FOLDS))]


def _totals_by_node(tree: Grown, examples: Examples) -> Floats:
    """`BinnedTable.totals` for each node, on other rows than it was grown from."""
    whole = Tree(tuple(TreeNode(split=twig.split, children=tuple(twig.children)) for twig in tree.twigs))
    leaf = Router(TreeEnsemble((whole,), ()), examples.data.columns).leaves(whole, slice(0, len(examples)))
    nodes, weights = len(tree.twigs), np.ones(len(leaf)) if examples.weights is None else examples.weights
    if tree.classes:
        totals = np.bincount(leaf * tree.classes + examples.y, weights, nodes * tree.classes).reshape(nodes, -1)
    else:
        y = examples.y - tree.center
        totals = np.column_stack([np.bincount(leaf, weights * y**power, nodes) for power in range(3)])
    return tree.summed_upward(totals.astype(np.float64))


def _best_smoothing(checks: Sequence[tuple[Grown, Floats]]) -> float:
    leaves = [np.array([not twig.children for twig in tree.twigs]) for tree, _ in checks]

    def loss(smoothing: float) -> float:
        losses = (node_losses(tree, totals, node_values(tree, smoothing)) for tree, totals in checks)
        return sum(float(each @ is_leaf) for each, is_leaf in zip(losses, leaves, strict=True))

    return min(_SMOOTHINGS, key=loss)


def _sequence(tree: Grown, totals: Floats | None, smoothing: float, options: Options) -> Subtrees:
    """The nested subtrees that are best on `totals`; with None, on the training rows."""
    losses = node_losses(
        tree, tree.totals if totals is None else totals, node_values(tree, smoothing), options.prune_by
    )
    return weakest_links(tree, losses, tree.sizes(tree.totals)[0])


def _held_out_errors(
    subtrees: Subtrees, checks: Sequence[tuple[Grown, Floats]], smoothing: float, options: Options
) -> Floats:
    """Each stage's error on the checks. A fold's own tree is pruned at the stage's price."""
    prices = subtrees.prices.clip(min=0)
    typical = np.append(np.sqrt(prices[:-1] * prices[1:]), np.inf)
    losses, rows = np.zeros(len(prices)), 0.0
    for tree, totals in checks:
        own = subtrees if tree is subtrees.tree else _sequence(tree, None, smoothing, options)
        curve = own.curve(node_losses(tree, totals, node_values(tree, smoothing), options.prune_by))
        losses += curve if own is subtrees else curve[np.searchsorted(own.prices, typical, "right") - 1]
        rows += tree.sizes(totals)[0]
    return losses / rows
