from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.charts import Guide, Plot, Series
from flowminer.core.columns import Columns, Floats
from flowminer.core.errors import counted
from flowminer.core.expressions.tree import Expression, Name
from flowminer.core.features import Feature, feature_matrix
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Capability, Context
from flowminer.core.parallel import parallel_map
from flowminer.core.prediction import Prediction
from flowminer.core.problem import Examples, Problem
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.statistics import TITLES, readable
from flowminer.core.steps import Step
from flowminer.core.steps.dense import feature_block
from flowminer.core.steps.derive import scratch
from flowminer.core.steps.reference import Distances, Nearest, Neighbors, ReferenceSet, pieces, within
from flowminer.core.variables import level_text
from flowminer_nodes.model.geometry import even_sample, scaled_inputs, strata_of, target_values, thinned, weights_of
from flowminer_nodes.model.tallies import with_tallies_spread

CANDIDATES = (1, 3, 5, 7, 11, 15, 21, 31, 45, 65, 101)
_ROWS_CHECKED = 3000
_NEIGHBORS_SHOWN = 15


class NearestNeighbors(ModelNode):
    """Predict from the training rows that are most like each row.

    Numbers are standardized, each level of a class input is a 0/1 column, and distance is Euclidean.
    Rows tied with the last neighbor all count. A training row is its own nearest neighbor, so judge
    this model on held-out rows. The model holds the training rows.
    """

    icon = "mdi6.account-group-outline"
    keywords = ("knn", "k-nn", "memory-based reasoning", "mbr", "instance", "lazy", "neighbours")
    capabilities = ModelNode.capabilities - {Capability.EXPORTS_SQL}

    class Settings(NodeSettings):
        neighbors: int | None = setting(None, "How many rows vote. Unset, the best on held-out rows.", ge=1, le=10_000)
        weighting: Literal["equal", "distance"] = setting("equal", "Votes are equal, or in proportion to 1 / distance.")
        smoothing: bool = setting(
            True, "Add one vote, shared among the classes by their size, so that no probability is 0.", advanced=True
        )
        max_rows: int = setting(10_000, "With more training rows, it keeps a sample this large.", advanced=True, ge=10)
        seed: int = seed_setting()

    settings: Settings

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        _, features = scaled_inputs(problem, context)
        problem = with_tallies_spread(problem)
        kept = thinned(problem.train, self.settings.max_rows, self.settings.seed)
        if len(kept) < len(problem.train):
            context.note(
                "capped_rows",
                f"For speed it keeps a sample of {len(kept):,} of the {len(problem.train):,} training rows. "
                "Raise max_rows to keep more.",
            )
        rows, values = feature_matrix(features, kept.data), target_values(problem, kept)
        k = self.settings.neighbors or self._choose(problem, features, kept, rows, context)
        if k > len(kept):
            context.note("few_rows", f"There are fewer than {k:,} rows, so all {len(kept):,} vote.")
        rule = self._rule(min(k, len(kept)), kept)
        context.results.size = rows.size

        smoothed = bool(problem.classes) and self.settings.smoothing
        outputs = tuple(scratch(f"share {i}") for i in range(len(problem.classes))) if smoothed else problem.outputs
        expressions = tuple(feature.expression for feature in features)
        references = ReferenceSet(expressions, rows.tolist(), values.tolist(), rule, outputs)
        if not smoothed:
            return [references]
        shares = zip(outputs, problem.class_shares(problem.train), strict=True)
        votes: list[Expression] = [Name(output) * rule.k + share for output, share in shares]
        return [references, *problem.from_weights(votes)]

    def explain(self, steps: Sequence[Step], case: Columns, prediction: Prediction) -> str:
        step = next(step for step in steps if isinstance(step, ReferenceSet))
        assert isinstance(step.rule, Nearest)
        point = feature_block(step.features, {name: case[name] for name in step.reads}, slice(0, 1)).T
        neighbors = step.rule.find(point, Distances(np.array(step.rows)))
        votes = step.rule.votes(neighbors, np.array(step.rule.weights))
        lines = [f"The {counted(len(votes), 'nearest training row')}:"]
        for index in np.argsort(neighbors.squared_distances, kind="stable")[:_NEIGHBORS_SHOWN]:
            value = step.values[neighbors.references[index]]
            outcome = level_text(prediction.classes[np.argmax(value)]) if prediction.classes else readable(value[0])
            lines.append(
                f"{prediction.target.name} = {outcome} at distance {neighbors.squared_distances[index] ** 0.5:.3f}, "
                f"with {votes[index] / votes.sum():.1%} of the vote"
            )
        return "\n".join(lines + [f"and {len(votes) - _NEIGHBORS_SHOWN:,} more"] * (len(votes) > _NEIGHBORS_SHOWN))

    def _rule(self, k: int, kept: Examples) -> Nearest:
        weights = () if kept.weights is None else tuple(kept.weights.tolist())
        return Nearest(k, weights, self.settings.weighting == "distance")

    def _choose(self, problem: Problem, features: list[Feature], kept: Examples, rows: Floats, context: Context) -> int:
        """The k with the least squared error on validation rows or, with none, on training rows left out in turn.

        Log loss would choose 1 for a rare event, since more neighbors make each miss look surer.
        """
        candidates = [k for k in CANDIDATES if k < len(kept)]
        if not candidates:
            return 1
        validating, seed = bool(len(problem.validate)), self.settings.seed
        checked = thinned(problem.validate if validating else kept, _ROWS_CHECKED, seed)
        own_rows = None if validating else even_sample(strata_of(kept.y), _ROWS_CHECKED, seed)
        points = feature_matrix(features, checked.data)
        distances, values, weights = Distances(rows), target_values(problem, kept), weights_of(kept)
        rule, actual = self._rule(1, kept), target_values(problem, checked)
        shares = problem.class_shares(problem.train) if problem.classes else None

        def losses(piece: slice) -> Floats:
            squares = distances.squared(points[piece]).clip(min=0)
            if own_rows is not None:
                squares[np.arange(len(squares)), own_rows[piece]] = np.inf
            reaches = np.sort(np.partition(squares, candidates[-1] - 1, axis=1)[:, : candidates[-1]], axis=1)
            cells = np.flatnonzero(within(squares, reaches[:, -1:]))
            widest = Neighbors(*np.divmod(cells, len(rows)), squares.take(cells))
            errors = []
            for k in candidates:
                near = within(widest.squared_distances, reaches[widest.points, k - 1])
                neighbors = Neighbors(widest.points[near], widest.references[near], widest.squared_distances[near])
                predicted = neighbors.mean(values, rule.votes(neighbors, weights))
                if shares is not None and self.settings.smoothing:
                    predicted = (predicted * k + shares) / (k + 1)
                errors.append(((predicted - actual[piece]) ** 2).mean(axis=1))
            return np.array(errors)

        by_row = np.hstack(parallel_map(losses, pieces(len(points), len(rows))))
        errors = np.average(by_row, axis=1, weights=checked.weights).tolist()
        best = candidates[int(np.argmin(errors))]
        where = "the validation rows" if validating else "training rows left out in turn"
        context.note("chose_neighbors", f"Best on {where}: {counted(best, 'neighbor')}.")
        if context.reporting:
            curve = Series("error", [float(k) for k in candidates], errors, model=self.id)
            context.results.tables["neighbors"] = pd.DataFrame({"neighbors": candidates, "ase": errors})
            context.results.charts["neighbors"] = Plot(
                f"Error on {where}", "Neighbors", TITLES["ase"].capitalize(), [curve], [Guide("chosen", x=best)], "log"
            )
        return best
