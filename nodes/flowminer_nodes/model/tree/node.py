from collections.abc import Mapping, Sequence
from typing import Any

from flowminer.core.columns import Columns, is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.errors import counted
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Context
from flowminer.core.prediction import Prediction
from flowminer.core.problem import Problem
from flowminer.core.results import Results
from flowminer.core.steps import Step
from flowminer.core.steps.trees import Router, TreeEnsemble
from flowminer_nodes.model.tallies import with_tallies_spread
from flowminer_nodes.model.tree.conditions import Condition
from flowminer_nodes.model.tree.edits import EditPlan
from flowminer_nodes.model.tree.fitting import fit_tree, splits_by_cuts
from flowminer_nodes.model.tree.interaction import SelectedNode
from flowminer_nodes.model.tree.options import TreeSettings, resolve
from flowminer_nodes.model.tree.report import TreeReport


class Tree(ModelNode):
    """Grow a decision tree, prune it, and list it as if-then rules.

    Nominal inputs and missing values need no preparation; a nominal level that a node never saw follows
    its largest branch. The size is chosen on the validation rows or, with none, by cross-validation.
    Select a box in the results to split, prune or regrow it by hand.
    """

    title = "Decision Tree"
    icon = "mdi6.file-tree"
    keywords = ("id3", "c4.5", "cart", "chaid", "j48", "rules", "interactive", "regression tree", "hp tree")

    Settings = TreeSettings
    settings: TreeSettings

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        problem = with_tallies_spread(problem)
        options, edits = resolve(self.settings, problem), self.settings.edits
        plan = (
            EditPlan(edits, {variable.name: splits_by_cuts(variable) for variable in problem.inputs}) if edits else None
        )
        fitted = fit_tree(problem, options, plan, context.progress)
        step = fitted.as_step(problem.outputs)
        context.results.size = sum(node.split is None for node in step.trees[0].nodes)
        if context.results.size == 1 and not edits:
            context.warn("no_split", "No split was good enough to keep, so the tree predicts the same for every row.")
        if fitted.tree.was_cut_short and self.settings.preset != "auto" and not self.settings.max_leaves:
            context.warn("cut_short", f"Growth stopped at {options.max_leaves:,} leaves. Raise max_leaves to go on.")
        reached = {twig.path for twig in fitted.tree.twigs}
        if lost := [edit for edit in edits if edit.path not in reached]:
            context.warn(
                "unused_edits",
                f"The tree has no node for {counted(len(lost), 'edit')}, such as the one at "
                f"{' and '.join(lost[0].path)}. Grow automatically from the root to clear them.",
            )
        if context.reporting:
            TreeReport(fitted, problem, options).add_to(context.results)
        return [step]

    def query(self, inputs: Sequence[Dataset], output: Dataset, arguments: Mapping[str, Any]) -> Results:
        if "branches" not in arguments:
            return super().query(inputs, output, arguments)
        problem, (tree,) = Problem.of(self.id, inputs[0].without_test()), _ensemble(self.own_steps(output)).trees
        node = SelectedNode(tree, arguments["branches"], problem, self.settings.edits)
        return (
            node.typed_cut(arguments["answers"])
            if "answers" in arguments
            else node.choices(resolve(self.settings, problem))
        )

    def explain(self, steps: Sequence[Step], case: Columns, prediction: Prediction) -> str:
        ensemble = _ensemble(steps)
        (tree,) = ensemble.trees
        above = {
            child: (position, branch)
            for position, node in enumerate(tree.nodes)
            for branch, child in enumerate(node.children)
        }
        position, lines = int(Router(ensemble, case).leaves(tree, slice(0, 1))[0]), []
        while position in above:
            position, branch = above[position]
            if split := tree.nodes[position].split:
                lines.append(Condition.of(split, branch).words(bool(is_missing(case[split.variable])[0])))
        return "The path through the tree:\n" + "\n".join(
            f"{'  ' * depth}{line}" for depth, line in enumerate(lines[::-1], 1)
        )


def _ensemble(steps: Sequence[Step]) -> TreeEnsemble:
    return next(step for step in steps if isinstance(step, TreeEnsemble))
