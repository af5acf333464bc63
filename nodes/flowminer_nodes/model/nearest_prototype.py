import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from flowminer.core.charts import Guide, Plot, Series
from flowminer.core.columns import Columns, Floats, Ints
from flowminer.core.errors import counted
from flowminer.core.expressions.tree import Expression, Name, call, lookup
from flowminer.core.features import Feature, InputProfile, feature_matrix
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Context
from flowminer.core.prediction import Prediction
from flowminer.core.problem import Examples, Problem
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.steps import Step, apply_steps
from flowminer.core.steps.dense import DenseLayers, Layer, feature_block
from flowminer.core.steps.derive import Derive, scratch
from flowminer.core.steps.reference import Distances
from flowminer.core.variables import level_text, unused_name
from flowminer_nodes.model.geometry import original_units, scaled_inputs, strata_of, thinned, weights_of

CANDIDATES = (1, 2, 4, 8, 16, 32, 64)
_MOST_CHOSEN = 256
"""Prototypes in all, when their number is chosen."""
_MOST_ROWS = 50_000
_ROWS_CHECKED = 10_000


@dataclass(frozen=True, eq=False)
class Rows:
    x: Floats
    y: np.ndarray
    weights: Floats

    @classmethod
    def of(cls, features: list[Feature], examples: Examples) -> "Rows":
        return cls(feature_matrix(features, examples.data), examples.y, weights_of(examples))


@dataclass(frozen=True, eq=False)
class Prototypes:
    centers: Floats
    values: np.ndarray
    """Each one's class, rising, or the mean target of its rows."""
    rows: Ints

    def predict(self, x: Floats) -> np.ndarray:
        return self.values[Distances(self.centers).squared(x).argmin(axis=1)]


class NearestPrototype(ModelNode):
    """Give each class a few typical rows, found by k-means, and predict the class of the nearest.

    Numbers are standardized, and each level of a class input is a 0/1 column. A class's probability falls
    with how much farther away its nearest prototype is. For an interval target, all rows are clustered
    and each prototype predicts its rows' mean.
    """

    icon = "mdi6.map-marker-radius-outline"
    keywords = ("centroid", "k-means", "representatives", "minimum distance", "lvq", "rocchio")

    class Settings(NodeSettings):
        prototypes: int | None = setting(
            None,
            "How many for each class; in all for an interval target. Unset, the best on held-out rows.",
            ge=1,
            le=256,
        )
        seed: int = seed_setting()

    settings: Settings

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        profiles, features = scaled_inputs(problem, context)
        count = self.settings.prototypes or self._choose(problem, features, context)
        train = Rows.of(features, thinned(problem.train, _MOST_ROWS, self.settings.seed))
        if len(train.y) < len(problem.train):
            context.note("capped_rows", f"The prototypes are found in a sample of {len(train.y):,} training rows.")
        prototypes = self._cluster(train, count)
        context.results.size = prototypes.centers.size
        if context.reporting:
            context.results.tables["prototypes"] = _table(problem, prototypes, profiles, features)
        layer = _closeness_layer(features, prototypes.centers)
        each = [Name(name) for name in layer.outputs]
        if problem.classes:
            return [layer, *_probabilities(problem, each, prototypes, _slopes(prototypes, train))]
        means = {float(number): mean for number, mean in enumerate(prototypes.values, start=1)}
        return [layer, Derive(problem.outputs[0], lookup(call("which_max", *each), means))]

    def explain(self, steps: Sequence[Step], case: Columns, prediction: Prediction) -> str:
        first = next(step for step in steps if isinstance(step, DenseLayers))
        point = feature_block(first.features, {name: case[name] for name in first.reads}, slice(0, 1)).T
        centers = np.array(first.layers[0].weights) / 2
        distances = np.sqrt(Distances(centers).squared(point)[0].clip(min=0))
        lines = [f"The nearest is prototype {distances.argmin() + 1}, at distance {distances.min():.3f}."]
        made = apply_steps(steps, case, 1)
        for index, level in enumerate(prediction.classes):
            square = max((point**2).sum() - made[_closeness(index).name][0], 0)
            lines.append(
                f"Distance to the nearest of {prediction.target.name} = {level_text(level)}: {square**0.5:.3f}"
            )
        return "\n".join(lines)

    def _cluster(self, train: Rows, count: int) -> Prototypes:
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        strata, centers, values, sizes = strata_of(train.y), [], [], []
        # On one thread, k-means adds in one order and so repeats exactly.
        with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for stratum in np.unique(strata):
                x, y, weights = (part[strata == stratum] for part in (train.x, train.y, train.weights))
                kmeans = KMeans(min(count, len(x)), n_init=1, max_iter=30, random_state=self.settings.seed)
                labels = kmeans.fit_predict(x, sample_weight=weights) if count > 1 else np.zeros(len(x))
                for label in np.unique(labels):
                    members = labels == label
                    centers.append(np.average(x[members], axis=0, weights=weights[members]))
                    values.append(y[0] if y.dtype.kind == "i" else np.average(y[members], weights=weights[members]))
                    sizes.append(members.sum())
        return Prototypes(np.array(centers), np.array(values), np.array(sizes))

    def _choose(self, problem: Problem, features: list[Feature], context: Context) -> int:
        seed = self.settings.seed
        parts = problem.holdout(seed)
        if not all(map(len, parts)):
            return 1
        train, checked = (Rows.of(features, thinned(part, _ROWS_CHECKED, seed)) for part in parts)
        most = min(_MOST_CHOSEN, len(train.y) // 2) // max(len(problem.classes), 1)
        candidates, errors = [count for count in CANDIDATES if count <= max(most, 1)], []
        for count in candidates:
            predicted = self._cluster(train, count).predict(checked.x)
            losses = predicted != checked.y if problem.classes else (predicted - checked.y) ** 2
            errors.append(float(np.average(losses, weights=checked.weights)))
            context.progress(len(errors) / (len(candidates) + 1))
        best = candidates[int(np.argmin(errors))]
        each = " for each class" * bool(problem.classes)
        where = "the validation rows" if len(problem.validate) else "held-out training rows"
        context.note("chose_prototypes", f"Best on {where}: {counted(best, 'prototype')}{each}.")
        if context.reporting:
            loss = "Misclassification" if problem.classes else "Average squared error"
            curve = Series("error", [float(count) for count in candidates], errors, model=self.id)
            context.results.charts["prototypes"] = Plot(
                f"Error on {where}", f"Prototypes{each}", loss, [curve], [Guide("chosen", x=best)], "log"
            )
        return best


def _slopes(prototypes: Prototypes, train: Rows) -> Floats:
    """For each class, how fast its log probability falls with its extra squared distance, by maximum likelihood.

    Slopes are positive and the nearest class has no extra distance, so it is always the most probable. A rare
    class gets a steep slope.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    starts = np.flatnonzero(np.diff(prototypes.values, prepend=-1))
    extra = np.minimum.reduceat(Distances(prototypes.centers).squared(train.x), starts, axis=1)
    extra -= extra.min(axis=1, keepdims=True)
    scale = extra.mean() or 1.0
    extra /= scale
    # Softening the truth by one row's worth keeps slopes finite where the classes separate.
    doubt = 1 / (len(extra) + 1)
    weights = (train.weights / train.weights.sum())[:, None]
    truth = weights * (np.eye(len(starts))[train.y] * (1 - doubt) + doubt / len(starts))

    def loss(logs: Floats) -> tuple[float, Floats]:
        scores = extra * -np.exp(logs)
        predicted = log_softmax(scores, axis=1)
        return -(truth * predicted).sum(), ((weights * np.exp(predicted) - truth) * scores).sum(axis=0)

    fit = minimize(loss, np.zeros(len(starts)), jac=True, bounds=[(-6, 10)] * len(starts), options={"maxiter": 40})
    return np.exp(fit.x) / scale


def _closeness(index: int) -> Name:
    return Name(scratch(f"closeness {index}"))


def _closeness_layer(features: list[Feature], centers: Floats) -> DenseLayers:
    """2 x.c - |c|^2 is minus the squared distance but for |x|^2, which all share. Being linear, it exports to SQL."""
    layer = Layer((2 * centers).tolist(), (-(centers**2).sum(axis=1)).tolist(), "identity")
    names = tuple(scratch(f"prototype {index}") for index in range(len(centers)))
    return DenseLayers(tuple(feature.expression for feature in features), (layer,), names)


def _probabilities(problem: Problem, each: list[Name], prototypes: Prototypes, slopes: Floats) -> list[Derive]:
    steps, best = [], Name(scratch("closest"))
    classes = [_closeness(index) for index in range(len(problem.classes))]
    for index, closeness in enumerate(classes):
        own = [each[position] for position in np.flatnonzero(prototypes.values == index)]
        steps.append(Derive(closeness.name, call("max", *own) if len(own) > 1 else own[0]))
    steps.append(Derive(best.name, call("max", *classes)))
    weights: list[Expression] = [call("exp", (c - best) * slope) for c, slope in zip(classes, slopes, strict=True)]
    return [*steps, *problem.from_weights(weights)]


def _table(
    problem: Problem, prototypes: Prototypes, profiles: list[InputProfile], features: list[Feature]
) -> pd.DataFrame:
    """Each prototype in the inputs' own units; for a level, the share of its rows that have it."""
    means, deviations = original_units(profiles, features)
    values = [level_text(problem.classes[i]) for i in prototypes.values] if problem.classes else prototypes.values
    columns = {"prototype": np.arange(len(values)) + 1, "prediction": values, "rows": prototypes.rows}
    for feature, column in zip(features, (prototypes.centers * deviations + means).T, strict=True):
        columns[unused_name(feature.label, columns)] = column
    return pd.DataFrame(columns)
