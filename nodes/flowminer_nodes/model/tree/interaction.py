"""The interactive tree: what can be done at one node, as changes to the tree's edits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from flowminer.core.columns import is_missing
from flowminer.core.errors import DataError, counted
from flowminer.core.problem import Problem
from flowminer.core.results import Action, Form, Question, Results
from flowminer.core.steps.trees import Split, Tree
from flowminer_nodes.model.tree.conditions import Condition, path_formula, rule_words
from flowminer_nodes.model.tree.edits import Path, TreeEdit, branch_path
from flowminer_nodes.model.tree.fitting import binned_table, splits_by_cuts
from flowminer_nodes.model.tree.growth import branch_count
from flowminer_nodes.model.tree.options import Options
from flowminer_nodes.model.tree.report import worth_columns
from flowminer_nodes.model.tree.search import Candidates

_MOST_OFFERED = 50


class SelectedNode:
    """The node that `branches` lead to from the root."""

    def __init__(self, tree: Tree, branches: Sequence[int], problem: Problem, edits: Sequence[TreeEdit]) -> None:
        self._problem, self._edits, self._branches = problem, edits, branches
        self._path: Path = ()
        self._conditions: list[Condition] = []
        self._ancestors: list[TreeEdit] = []
        node = tree.nodes[0]
        for branch in branches:
            if node.split is None or branch >= len(node.children):
                raise DataError("The tree has changed since it was drawn. Run it and select the node again.")
            self._ancestors.append(TreeEdit.of(self._path, node.split))
            self._conditions.append(Condition.of(node.split, branch))
            self._path, node = branch_path(self._path, node.split, branch), tree.nodes[node.children[branch]]
        self._split = node.split
        self._rows = problem.train.take(problem.train.data.where(path_formula(self._conditions)))

    def choices(self, options: Options) -> Results:
        gappy = {c.variable for c in self._conditions if is_missing(self._rows.data[c.variable]).any()}
        where = rule_words(self._conditions, gappy) if self._conditions else "All rows"
        results = Results(headline=f"{where}: {counted(len(self._rows), 'training row')}")
        if len(self._rows):
            self._offer_candidates(options, results)
        if self._split:
            below = [edit for edit in self._edits if self._is_within(edit) and edit.path != self._path]
            results.actions.append(self._action("Keep and draw", [TreeEdit.of(self._path, self._split), *below]))
            results.actions.append(self._action("Prune here", [TreeEdit(path=self._path)]))
        if any(self._is_within(edit) for edit in self._edits):
            results.actions.append(self._action("Grow the rest", []))
        if numbers := tuple(variable.name for variable in self._problem.inputs if splits_by_cuts(variable)):
            questions = [Question("variable", "Input", numbers[0], numbers), Question("cuts", "Cut at")]
            results.forms.append(Form("Your own cut", "Split", questions, {"branches": list(self._branches)}))
        return results

    def typed_cut(self, answers: Mapping[str, Any]) -> Results:
        try:
            cuts = sorted({float(part) for part in answers["cuts"].replace(";", " ").split()})
        except ValueError:
            cuts = []
        if not cuts or not all(map(math.isfinite, cuts)):
            raise DataError("Type a number with a decimal point, such as 12.5, or several with spaces between them.")
        values = self._rows.data[answers["variable"]]
        sizes = np.bincount(np.searchsorted(cuts, values[~np.isnan(values)], "right"), minlength=len(cuts) + 1)
        if not sizes.all():
            raise DataError("That would leave a branch with no training rows. Choose a cut among this node's values.")
        split = Split(answers["variable"], tuple(cuts), missing=int(sizes.argmax()))
        return Results(actions=[replace(self._split_action(split), immediate=True)])

    def _offer_candidates(self, options: Options, results: Results) -> None:
        table, everything = binned_table(self._problem, self._rows, options, None), np.arange(len(self._rows))
        candidates = Candidates(
            table, table.histogram(everything), table.totals(everything), len(self._path), options.rules
        )
        ranked = np.argsort(-candidates.worth, kind="stable")[: min(_MOST_OFFERED, np.isfinite(candidates.worth).sum())]
        splits = [candidates.split(index) for index in ranked]
        figures = worth_columns(candidates.judge, candidates.gain[ranked], candidates.worth[ranked])
        first_branches = [Condition.of(split, 0).words(mention_missing=False) for split in splits]
        results.tables["candidates"] = pd.DataFrame(
            {"variable": [split.variable for split in splits]} | figures | {"first_branch": first_branches}
        )
        results.actions += [replace(self._split_action(split), row=row) for row, split in enumerate(splits)]

    def _split_action(self, split: Split) -> Action:
        leaves = [TreeEdit(path=branch_path(self._path, split, branch)) for branch in range(branch_count(split))]
        return self._action(f"Split on {split.variable}", [TreeEdit.of(self._path, split), *leaves])

    def _action(self, label: str, added: Sequence[TreeEdit]) -> Action:
        """Replace the edits from here down. The splits above are fixed too, so that the path stays valid."""
        edits = {edit.path: edit for edit in (*self._edits, *self._ancestors) if not self._is_within(edit)}
        written = [edit.model_dump(mode="json", exclude_defaults=True) for edit in (*edits.values(), *added)]
        return Action(label, {self._problem.prediction.model: {"edits": written}})

    def _is_within(self, edit: TreeEdit) -> bool:
        return edit.path[: len(self._path)] == self._path
