"""A fitted tree's diagram, rules, candidates, importance and pruning curve."""

import heapq
from functools import cached_property

import numpy as np
import pandas as pd

from flowminer.core.charts import Guide, Plot, Selection, Series, TreeBox, TreeDiagram, ranked_bars
from flowminer.core.columns import Floats, is_missing
from flowminer.core.problem import Problem
from flowminer.core.results import Results
from flowminer.core.statistics import TITLES, readable
from flowminer.core.variables import level_text
from flowminer_nodes.model.tree.conditions import Condition, branch_words, path_formula, rule_words
from flowminer_nodes.model.tree.criteria import TESTS, Judge
from flowminer_nodes.model.tree.fitting import Fitted
from flowminer_nodes.model.tree.options import Options
from flowminer_nodes.model.tree.pruning import node_losses, node_values

_MOST_DRAWN_LEAVES = 24
_MOST_CANDIDATES = 10


def worth_columns(judge: Judge, gain: Floats, worth: Floats) -> dict[str, Floats]:
    """The candidates' figures under the names that textbooks give them."""
    criterion = judge.criterion
    if criterion in TESTS:
        return {"logworth": worth, "chi_square" if criterion == "chi_square" else "squared_error_reduction": gain}
    name = {"gini": "gini_reduction", "variance": "variance_reduction"}.get(criterion, "information_gain")
    return {"gain_ratio" if criterion == "gain_ratio" else "worth": worth, name: gain / judge.rows}


class TreeReport:
    def __init__(self, fitted: Fitted, problem: Problem, options: Options) -> None:
        self._fitted, self._problem, self._options = fitted, problem, options
        self._twigs, self._sizes = fitted.tree.twigs, fitted.tree.sizes(fitted.tree.totals)
        self._paths: dict[int, tuple[Condition, ...]] = {0: ()}
        self._order: list[int] = []
        """The kept nodes as the tree reads: each one, then its branches from left to right."""
        waiting = [0]
        while waiting:
            self._order.append(node := waiting.pop())
            if fitted.splitting[node] and (split := (twig := self._twigs[node]).split):
                for branch, child in enumerate(twig.children):
                    self._paths[child] = (*self._paths[node], Condition.of(split, branch))
                waiting += reversed(twig.children)
        self._number = {node: number for number, node in enumerate(self._order, start=1)}

    def add_to(self, results: Results) -> None:
        rules, importance = self._rules(), self._importance()
        results.tables |= {"rules": rules, "candidates": self._candidates()}
        results.tables["importance"] = pd.DataFrame({"variable": importance.keys(), "importance": importance.values()})
        results.tables["pruning"] = pd.DataFrame({"leaves": self._fitted.leaves.round()} | self._fitted.errors)[::-1]
        target = self._problem.target.name
        results.texts["rules"] = "\n".join(
            f"if {rule} then {target} = {value if self._problem.classes else readable(value, 6)}  ({rows:,.0f} rows)"
            for rule, value, rows in rules[["rule", "prediction", "rows"]].itertuples(index=False)
        ).replace("if otherwise then", "always")
        results.charts["tree"] = self._diagram()
        if used := {name: value for name, value in importance.items() if value}:
            results.charts["importance"] = ranked_bars(
                "Importance of the inputs", "importance", used, self._problem.prediction.model
            )
        results.charts["pruning"] = self._pruning_curve(len(rules))

    @cached_property
    def _with_missing(self) -> set[str]:
        used = {path[-1].variable for path in self._paths.values() if path}
        return {name for name in used if is_missing(self._problem.train.data[name]).any()}

    def _prediction(self, node: int) -> Floats:
        """As the node's rows are scored: after balancing, corrected to the true class shares."""
        values = self._fitted.prediction(node)
        if not self._problem.classes:
            return values
        corrected = values * self._prior_factors
        return corrected / corrected.sum()

    @cached_property
    def _prior_factors(self) -> Floats:
        return self._problem.prior_factors()

    def _rules(self) -> pd.DataFrame:
        lines, classes, validation = [], self._problem.classes, self._fitted.validation
        for node in self._order:
            if not self._fitted.splitting[node]:
                values = self._prediction(node)
                prediction = level_text(classes[values.argmax()]) if classes else values[0]
                line = {"rule": rule_words(self._paths[node], self._with_missing), "prediction": prediction}
                line |= {"rows": self._sizes[node], "node": self._number[node]}
                if validation is not None:
                    line["validation_rows"] = self._fitted.tree.sizes(validation[[node]])[0]
                lines.append(line | (dict(zip(self._problem.outputs, values, strict=True)) if classes else {}))
        return pd.DataFrame(lines)

    def _candidates(self) -> pd.DataFrame:
        lines = []
        for node in self._order:
            twig = self._twigs[node]
            if self._fitted.splitting[node] and twig.split and twig.gain is not None and twig.worth is not None:
                figures = worth_columns(Judge(self._options.criterion, twig.totals), twig.gain, twig.worth)
                for index in np.argsort(-twig.worth, kind="stable")[
                    : min(_MOST_CANDIDATES, np.isfinite(twig.worth).sum())
                ]:
                    name = self._problem.inputs[index].name
                    line = {"node": self._number[node], "variable": name, "chosen": name == twig.split.variable}
                    lines.append(line | {column: values[index] for column, values in figures.items()})
        return pd.DataFrame(lines) if lines else pd.DataFrame(columns=["node", "variable", "chosen"])

    def _importance(self) -> dict[str, float]:
        """The root of an input's fall in squared error over that of the best input."""
        tree = self._fitted.tree
        errors = node_losses(tree, tree.totals, node_values(tree, 0))
        falls = dict.fromkeys((variable.name for variable in self._problem.inputs), 0.0)
        for node in np.flatnonzero(self._fitted.splitting):
            falls[self._paths[self._twigs[node].children[0]][-1].variable] += (
                errors[node] - errors[self._twigs[node].children].sum()
            )
        best = max(falls.values()) or 1
        return {
            name: float(np.sqrt(max(falls[name], 0) / best)) for name in sorted(falls, key=lambda name: -falls[name])
        }

    def _pruning_curve(self, leaves: int) -> Plot:
        counts = self._fitted.leaves[::-1].round().tolist()
        return Plot(
            "Error by size of tree",
            "leaves",
            TITLES[self._options.prune_by if self._problem.classes else "ase"],
            [Series(name, counts, errors[::-1].tolist()) for name, errors in self._fitted.errors.items()],
            [Guide(f"kept: {leaves:,}", x=leaves)],
            x_scale="log" if max(counts) > 100 else "whole",
        )

    def _diagram(self) -> TreeDiagram:
        drawn = self._drawn_nodes()
        position = {node: index for index, node in enumerate(drawn)}
        values = np.array([self._prediction(node) for node in drawn])
        shown = values.max(axis=1) if values.shape[1] > 2 else values[:, 0]
        shades = 0.8 * (shown if values.shape[1] == 2 else (shown - shown.min()) / (np.ptp(shown) or 1))
        boxes = []
        for node, shade in zip(drawn, shades, strict=True):
            twig, path = self._twigs[node], self._paths[node]
            hidden = self._fitted.splitting[node] and twig.children[0] not in position
            boxes.append(
                TreeBox(
                    position.get(twig.parent),
                    branch_words(path, self._with_missing) if path else "",
                    self._box_lines(node) + ["splits further…"] * bool(hidden),
                    float(shade),
                    float(self._sizes[node] / self._sizes[0]),
                    Selection(path_formula(path)),
                    {"branches": self._branches_to(node)},
                )
            )
        partitions = "train | validate" if self._fitted.validation is not None else "training rows"
        chance = " and its probability" * bool(self._problem.classes)
        note = f"Each box gives the prediction{chance}, then the figures for {partitions}."
        if len(drawn) < len(self._order):
            note += " Only the splits with the most rows are drawn; the rules list every leaf."
        return TreeDiagram(f"Decision tree for {self._problem.target.name}", boxes, note)

    def _drawn_nodes(self) -> list[int]:
        """The user's own splits, then those with the most rows, until the page is full."""
        drawn, leaves, waiting = {0}, 1, [(False, 0.0, 0)]
        while waiting:
            *_, node = heapq.heappop(waiting)
            twig = self._twigs[node]
            if self._fitted.splitting[node] and (
                twig.path is not None or not node or leaves + len(twig.children) <= _MOST_DRAWN_LEAVES + 1
            ):
                children = twig.children[: 2 * _MOST_DRAWN_LEAVES]
                drawn.update(children)
                leaves += len(children) - 1
                for child in children:
                    heapq.heappush(waiting, (not twig.pinned, -self._sizes[child], child))
        return [node for node in self._order if node in drawn]

    def _branches_to(self, node: int) -> list[int]:
        parent = self._twigs[node].parent
        return [] if parent < 0 else [*self._branches_to(parent), self._twigs[parent].children.index(node)]

    def _box_lines(self, node: int) -> list[str]:
        tree, classes, values = self._fitted.tree, self._problem.classes, self._prediction(node)
        totals = np.array([part[node] for part in (tree.totals, self._fitted.validation) if part is not None])
        sizes = tree.sizes(totals)
        focus = int(values.argmax()) if len(classes) > 2 else 0 if classes else 1
        figures = [
            "-" if not size else f"{total / size:.0%}" if classes else readable(total / size + tree.center)
            for total, size in zip(totals[:, focus], sizes, strict=True)
        ]
        prediction = (
            f"{level_text(classes[values.argmax()])[:11]} ({values.max():.2f})" if classes else readable(values[0])
        )
        label = level_text(classes[focus])[:8] if classes else "mean"
        return [
            f"→ {prediction}",
            f"{label}: {' | '.join(figures)}",
            f"rows: {' | '.join(f'{size:,.0f}' for size in sizes)}",
        ]
