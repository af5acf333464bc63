from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from flowminer.core.charts import Guide, Plot, Series
from flowminer.core.columns import Floats, mean_and_deviation
from flowminer.core.errors import counted
from flowminer.core.expressions.tree import Expression, Name
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Context
from flowminer.core.problem import Problem
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.steps import Step
from flowminer.core.steps.derive import Derive, scratch
from flowminer.core.steps.trees import TreeEnsemble
from flowminer_nodes.model.boosters import Table, read_trees, report_trees
from flowminer_nodes.model.tallies import with_tallies_spread

# A round's work is rows times inputs times trees.
_SMALL_WORK = 400_000
_LARGE_WORK = 20_000_000
_FOLDS = 5
_FEW_ROWS = 3000
_FEW_IN_CLASS = 250
_LEAST_GAIN = 1e-4
"""A fall in loss, as a share of the first round's, that is too small to go on for."""


class Shape(NamedTuple):
    leaves: int
    random_cuts: bool = False

    def __str__(self) -> str:
        return f"{self.leaves} leaves{', random cuts' * self.random_cuts}"


@dataclass(frozen=True, eq=False)
class Attempt:
    """Boosting with one shape of tree, watched on held-out rows."""

    shape: Shape
    booster: Any
    losses: list[float]
    rounds: int
    """The best number."""

    @property
    def loss(self) -> float:
        return self.losses[self.rounds - 1]


class Boosting(ModelNode):
    """Add up many small trees, each grown to correct those before it.

    Usually the most accurate model on a table, and too large to read. It is fitted by LightGBM, and stops
    when the validation rows no longer improve. With no validation rows it finds that point on held-out
    training rows, then fits again on them all.
    """

    icon = "mdi6.rocket-launch-outline"
    keywords = ("gradient boosting", "lightgbm", "xgboost", "gbm", "boosted trees")

    class Settings(NodeSettings):
        rounds: int = setting(1000, "The most rounds. Each adds a tree, or one for each class.", ge=1, le=20_000)
        stop_early: bool = setting(True, "Keep only the rounds that help on held-out rows.")
        leaves: int | None = setting(
            None, "The most leaves in a tree. Unset, it is 31, and a small table tries other shapes too.", ge=2, le=4096
        )
        learning_rate: float | None = setting(
            None, "The share of each tree's correction that is kept. Unset, 0.1, or 0.2 for a huge table.", gt=0, le=1
        )
        min_leaf: int = setting(10, "The fewest training rows in a leaf.", advanced=True, ge=1)
        input_share: float = setting(0.5, "The share of the inputs tried at each split.", advanced=True, gt=0, le=1)
        ridge: float = setting(1, "Shrinks the values of small leaves.", advanced=True, ge=0)
        seed: int = seed_setting()

    settings: Settings

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        problem = with_tallies_spread(problem)
        table = Table.of(problem, context)
        outputs = [Name(scratch(f"sum {index}")) for index in range(_trees_per_round(problem))]
        work = table.matrix.size * len(outputs)
        options = self._options(problem, table, work)
        target = Target.of(problem)
        training = table.training(target.label(problem.train.y), options)

        pairs = _checks(problem, table, training, target, work, self.settings.seed) if self.settings.stop_early else []
        shapes = self._shapes(work) if pairs else self._shapes(work)[:1]
        attempts = [
            self._attempt(
                shape, options, pairs, lambda share, done=done: context.progress((done + share) / len(shapes))
            )
            for done, shape in enumerate(shapes if pairs else [])
        ]
        best = min(attempts, key=lambda attempt: attempt.loss, default=None)
        if best and len(problem.validate):
            booster, rounds = best.booster, best.rounds
        else:
            # The extra rows bear a few more rounds.
            rounds = min(round(best.rounds * 1.1), self.settings.rounds) if best else self.settings.rounds
            booster = self._booster(best.shape if best else shapes[0], options, training)
            for done in range(rounds):
                booster.update()
                context.progress(done / rounds)

        grown = list(read_trees(booster, table.codings, rounds, target.deviation))
        report_trees(self.id, grown, table, context)
        if best:
            self._report(problem, attempts, best, target, context)
        trees = TreeEnsemble(tuple(one.tree for one in grown), tuple(output.name for output in outputs))
        return [trees, *target.steps(problem, list(outputs))]

    def _shapes(self, work: int) -> list[Shape]:
        if self.settings.leaves or work > _SMALL_WORK:
            return [Shape(self.settings.leaves or 31)]
        return [Shape(31), Shape(31, random_cuts=True), Shape(6)]

    def _options(self, problem: Problem, table: Table, work: int) -> dict[str, Any]:
        settings, classes = self.settings, len(problem.classes)
        return table.options(settings.min_leaf, settings.seed) | {
            "objective": {0: "l2", 2: "binary"}.get(classes, "multiclass"),
            "num_class": _trees_per_round(problem),
            "learning_rate": settings.learning_rate or (0.2 if work > _LARGE_WORK else 0.1),
            "feature_fraction_bynode": settings.input_share,
            "lambda_l2": settings.ridge,
        }

    def _booster(self, shape: Shape, options: dict[str, Any], training: Any) -> Any:
        import lightgbm

        # Random cuts bring variety enough, and need every input to find a good one.
        randomized = {"extra_trees": True, "feature_fraction_bynode": 1} if shape.random_cuts else {}
        return lightgbm.Booster(options | {"num_leaves": shape.leaves} | randomized, training)

    def _attempt(
        self, shape: Shape, options: dict[str, Any], pairs: list[tuple[Any, Any]], progress: Callable[..., None]
    ) -> Attempt:
        boosters = [self._booster(shape, options, fit).add_valid(check, "check") for fit, check in pairs]
        patience = max(10, round(3 / options["learning_rate"]))
        losses: list[float] = []
        best = 0
        while len(losses) < min(best + patience, self.settings.rounds):
            for booster in boosters:
                booster.update()
            losses.append(sum(booster.eval_valid()[0][2] for booster in boosters) / len(boosters))
            if not best or losses[-1] < losses[best - 1] - _LEAST_GAIN * losses[0]:
                best = len(losses)
            progress(len(losses) / (len(losses) + 100))
        return Attempt(shape, boosters[0], losses, best)

    def _report(
        self, problem: Problem, attempts: list[Attempt], best: Attempt, target: "Target", context: Context
    ) -> None:
        rows = "the validation rows" if len(problem.validate) else "held-out training rows"
        context.note("stopped_early", f"Best on {rows}: {counted(best.rounds, 'round')} of trees with {best.shape}.")
        if best.rounds == self.settings.rounds:
            context.note("still_improving", "It was still improving at the last round. Allow more rounds to gain more.")
        if not context.reporting:
            return
        loss = "Log loss" if problem.classes else "RMSE"
        curves = [
            Series(str(one.shape), [*range(1, len(one.losses) + 1)], target.readable_losses(one.losses))
            for one in attempts
        ]
        context.results.tables["rounds"] = pd.concat(
            pd.DataFrame({"trees": curve.name, "round": curve.x, loss.lower().replace(" ", "_"): curve.y})
            for curve in curves
        ).reset_index(drop=True)
        context.results.charts["rounds"] = Plot(
            f"{loss} on {rows}", "Round", loss, curves, [Guide("best", x=best.rounds)], x_scale="whole"
        )


@dataclass(frozen=True)
class Target:
    """Between the target and LightGBM's label. A number is standardized, since labels are held in float32."""

    classes: int
    mean: float = 0.0
    deviation: float = 1.0

    @classmethod
    def of(cls, problem: Problem) -> "Target":
        if problem.classes:
            return cls(len(problem.classes))
        mean, deviation = mean_and_deviation(problem.train.y, problem.train.weights)
        return cls(0, mean, deviation or 1.0)

    def label(self, y: np.ndarray) -> Floats:
        return (y == 0) * 1.0 if self.classes == 2 else (y - self.mean) / self.deviation

    def readable_losses(self, losses: list[float]) -> list[float]:
        return losses if self.classes else (np.sqrt(losses) * self.deviation).tolist()

    def steps(self, problem: Problem, sums: list[Expression]) -> list[Derive]:
        if not self.classes:
            return [Derive(problem.outputs[0], sums[0] + self.mean)]
        return problem.from_logit(sums[0]) if self.classes == 2 else problem.from_log_weights(sums)


def _trees_per_round(problem: Problem) -> int:
    return len(problem.classes) if len(problem.classes) > 2 else 1


def _checks(
    problem: Problem, table: Table, training: Any, target: Target, work: int, seed: int
) -> list[tuple[Any, Any]]:
    """Pairs of rows to fit and rows to check on. Every fold is used where one alone would be too noisy."""
    if len(problem.validate):
        return [(training, table.validation(training, problem.validate, target.label(problem.validate.y)))]
    rows = len(problem.train)
    rare_event = len(problem.classes) == 2 and np.bincount(problem.train.y).min() < _FEW_IN_CLASS
    noisy = (rows < _FEW_ROWS and work <= _SMALL_WORK) or (rare_event and work <= _LARGE_WORK)
    folds = problem.folds(_FOLDS, seed)
    masks = [folds == fold for fold in range(min(_FOLDS, rows) if noisy else 1)] if rows > 1 else []
    return [(training.subset(np.flatnonzero(~held)), training.subset(np.flatnonzero(held))) for held in masks]
