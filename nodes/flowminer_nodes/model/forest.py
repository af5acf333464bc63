from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from flowminer.core.charts import Plot, Series
from flowminer.core.columns import Floats, mean_and_deviation
from flowminer.core.errors import counted
from flowminer.core.expressions.tree import Name, call
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Context
from flowminer.core.problem import Problem
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.statistics import SMALLEST_PROBABILITY
from flowminer.core.steps import Step
from flowminer.core.steps.derive import Derive, scratch
from flowminer.core.steps.trees import TreeEnsemble
from flowminer_nodes.model.boosters import Table, read_trees, report_trees
from flowminer_nodes.model.tallies import with_tallies_spread

_ROWS_PER_TREE = 0.632
"""The share of distinct rows in a bootstrap sample."""
_FEWEST_TO_SAMPLE = 20
_TREES_IN_ALL = 1000
_PATIENCE = 20
_LEAST_GAIN = 0.002


class Forest(ModelNode):
    """Average many deep trees, each grown on its own sample of the rows and inputs.

    A random forest is accurate with no tuning, and more trees never make it worse. It is fitted by LightGBM,
    and stops adding trees when the validation rows no longer improve. With three or more classes, each
    class has its own trees.
    """

    icon = "mdi6.forest-outline"
    keywords = ("random forest", "hp forest", "bagging", "lightgbm")

    class Settings(NodeSettings):
        trees: int | None = setting(
            None, "The most trees, for each class. Unset, it is 100, and fewer past ten classes.", ge=1, le=5000
        )
        stop_early: bool = setting(True, "Stop when more trees no longer help on the validation rows.")
        leaves: int = setting(400, "The most leaves in a tree.", ge=2, le=32_768)
        min_leaf: int = setting(3, "The fewest training rows in a leaf.", advanced=True, ge=1)
        input_share: float | None = setting(
            None,
            "The share of inputs tried at a split. Unset, a third (a half for an interval target) and at least 3.",
            advanced=True,
            gt=0,
            le=1,
        )
        seed: int = seed_setting()

    settings: Settings

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        problem = with_tallies_spread(problem)
        # Least squares on a class's 0/1 indicator makes each leaf hold that class's share, as in Breiman's forest.
        count = len(problem.classes) if len(problem.classes) > 2 else 1
        table = Table.of(problem, context)
        options = self._options(problem, table)
        most = self.settings.trees or max(15, min(100, _TREES_IN_ALL // count))
        training = table.training(np.zeros(len(problem.train)), options)
        watched = self.settings.stop_early and len(problem.validate)
        validation = table.validation(training, problem.validate, np.zeros(len(problem.validate))) if watched else None

        grown, estimates, curves = [], [], []
        for index in range(count):
            mean, deviation = mean_and_deviation(_values(problem, problem.train.y, index), problem.train.weights)
            deviation = deviation or 1.0
            for rows, examples in ((training, problem.train), (validation, problem.validate)):
                if rows is not None:
                    rows.set_label((_values(problem, examples.y, index) - mean) / deviation)
            booster = _new_booster(options | {"seed": (self.settings.seed + index) % 2**31}, training, validation)
            errors: list[float] = []
            for size in range(1, most + 1):
                booster.update()
                context.progress((index + size / most) / count)
                errors += [line[2] * deviation**2 for line in booster.eval_valid()]
                if len(errors) > _PATIENCE and errors[-1] >= errors[-1 - _PATIENCE] * (1 - _LEAST_GAIN):
                    break
            # A class gets one more vote, for its overall share, so that no probability is 0.
            trees = read_trees(booster, table.codings, size, deviation / (size + bool(problem.classes)))
            grown += [replace(one, tree=replace(one.tree, first_output=index)) for one in trees]
            estimates.append(Name(scratch(f"sum {index}")) + mean)
            curves.append(errors)

        report_trees(self.id, grown, table, context)
        if watched:
            self._report(curves, len(grown), context)
        ensemble = TreeEnsemble(tuple(one.tree for one in grown), tuple(scratch(f"sum {i}") for i in range(count)))
        if not problem.classes:
            return [ensemble, Derive(problem.outputs[0], estimates[0])]
        shares = estimates if count > 1 else [estimates[0], -estimates[0] + 1]
        return [ensemble, *problem.from_weights([call("max", share, SMALLEST_PROBABILITY) for share in shares])]

    def _options(self, problem: Problem, table: Table) -> dict[str, Any]:
        settings = self.settings
        sampling = {"bagging_freq": 1, "bagging_fraction": _ROWS_PER_TREE}
        if len(problem.train) < _FEWEST_TO_SAMPLE:
            # A handful of rows can give an empty sample, on which LightGBM fails, yet it insists on some sampling.
            sampling = {"feature_fraction": 0.99}
        return (
            table.options(settings.min_leaf, settings.seed)
            | sampling
            | {
                "boosting": "rf",
                "objective": "l2",
                "boost_from_average": False,
                "num_leaves": min(settings.leaves, len(problem.train) + 1),
                "min_gain_to_split": 1e-6,  # Or rounding error would go on splitting pure leaves.
                "feature_fraction_bynode": settings.input_share or _input_share(problem),
            }
        )

    def _report(self, curves: list[list[float]], trees: int, context: Context) -> None:
        context.note("trees_grown", f"It has {counted(trees, 'tree')}.")
        if context.reporting:
            # A class that stopped sooner keeps its last error.
            errors = pd.DataFrame(curves).ffill(axis=1).mean().tolist()
            curve = Series("validate", [*range(1, len(errors) + 1)], errors, model=self.id)
            context.results.tables["trees"] = pd.DataFrame({"trees": curve.x, "ase": errors})
            context.results.charts["trees"] = Plot(
                "Error on the validation rows", "Trees", "Average squared error", [curve], x_scale="whole"
            )


def _input_share(problem: Problem) -> float:
    """LightGBM ends a branch when none of the inputs it drew can split, which is common if it draws one or two."""
    return min(1, max(1 / 3 if problem.classes else 1 / 2, 3 / len(problem.inputs)))


def _values(problem: Problem, y: np.ndarray, index: int) -> Floats:
    return (y == index) * 1.0 if problem.classes else y


def _new_booster(options: dict[str, Any], training: Any, validation: Any) -> Any:
    import lightgbm

    booster = lightgbm.Booster(options, training)
    return booster if validation is None else booster.add_valid(validation, "validate")
