from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.charts import ranked_bars
from flowminer.core.columns import Columns, Floats, Ints, is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, listed
from flowminer.core.expressions.tree import Expression, Name, call, indicator
from flowminer.core.model_node import ModelNode, with_prediction
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.prediction import Prediction
from flowminer.core.problem import stratified_folds
from flowminer.core.replay import Refit, Trial
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.statistics import Outcomes
from flowminer.core.steps.derive import derive
from flowminer.core.variables import Partition, level_text


class Ensemble(Node):
    """Combine the models wired into it, by averaging, voting or stacking.

    Models that err in different ways are often better together than the best of them alone. Stacking learns
    a weight for each model: it refits them on folds of the training rows, and judges each on the rows it
    was not fitted to. The models must share one target and one partition.
    """

    tab = Tab.MODEL
    icon = "mdi6.vector-combine"
    keywords = ("combine", "average", "vote", "stack", "blend", "committee")
    min_inputs = 2
    max_inputs = None
    capabilities = ModelNode.capabilities | {Capability.NEEDS_MODELS}

    class Settings(NodeSettings):
        method: Literal["average", "vote", "stack"] = setting(
            "average", "Average the predictions, count each model's vote for a class, or learn a weighted average."
        )
        folds: int = setting(5, "How many times each model is refitted.", shown_when={"method": ["stack"]}, ge=2, le=20)
        seed: int = seed_setting()

    settings: Settings

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        members = [data.require_prediction() for data in inputs]
        _check_targets(members)
        context.replay.path(self.id)  # Refuses members from different tables, whose row ids would match by chance.
        data = inputs[0].beside(inputs[1:])
        _check_rows(data, inputs, context)
        prediction = replace(members[0], model=self.id, decides=False)
        if members[0].decides:
            stale = members[0].decision_name
            data = replace(data, variables={name: v for name, v in data.variables.items() if name != stale})

        stacking = self.settings.method == "stack"
        weights = self._stack(prediction, context) if stacking else np.full(len(members), 1 / len(members))
        formulas = {name: _weighted_mean(members, weights, name) for name in prediction.value_names}
        if self.settings.method == "vote" and prediction.classes:
            formulas = _with_votes(formulas, members, prediction)
        elif self.settings.method == "vote":
            context.note("averaged", "An interval target has no classes to vote for, so the predictions are averaged.")

        context.results.size = len(members)
        if context.reporting:
            by_model = {member.model: float(weight) for member, weight in zip(members, weights, strict=True)}
            context.results.tables["members"] = pd.DataFrame(by_model.items(), columns=["model", "weight"])
            if stacking:
                context.results.charts["members"] = ranked_bars("Weight of each model", "Weight", by_model, self.id)
        return with_prediction(data, prediction, derive(formulas), context)

    def _stack(self, prediction: Prediction, context: Context) -> Floats:
        """The weighted average with the least squared error on out-of-fold predictions of the training rows."""
        from scipy.optimize import nnls

        trials = self._trials(prediction, context)
        products = sum(context.replay.map(partial(_error_products, prediction), trials), start=np.zeros(1))
        values, vectors = np.linalg.eigh(products / (products.max() or 1))
        errors = np.sqrt(values.clip(min=0))[:, None] * vectors.T
        # The added line only sets the weights' scale, so dividing by their sum gives the best that add up to 1.
        weights = nnls(np.vstack([errors, np.ones(len(errors))]), np.append(np.zeros(len(errors)), 1))[0]
        return weights / weights.sum()

    def _trials(self, prediction: Prediction, context: Context) -> list[Trial]:
        """Each holds out one fold of the training rows as test. Validation rows keep their part."""
        first, *others = (context.replay.population(source).without_test() for source in context.input_ids)
        rows = first.take(np.isin(first.row_ids, reduce(np.intersect1d, (other.row_ids for other in others))))
        target = rows[prediction.target.name]
        dealt = np.flatnonzero((rows.partition == Partition.TRAIN.code) & ~is_missing(target))
        count = self.settings.folds
        if len(dealt) < 2 * count:
            raise DataError(
                f"Stacking in {count} folds needs {2 * count} training rows, and has {len(dealt)}. "
                "Use fewer folds, or average."
            )
        strata = pd.factorize(target[dealt])[0] if prediction.classes else np.zeros(len(dealt))
        folds = np.full(len(rows), -1)
        folds[dealt] = stratified_folds(strata, count, self.settings.seed)
        partitions = (np.where(folds == fold, Partition.TEST.code, rows.partition) for fold in range(count))
        return [Trial(context.input_ids, rows.row_ids, partition, partitioning="keep") for partition in partitions]


def _error_products(prediction: Prediction, trial: Trial, refit: Refit) -> Floats:
    """For each pair of members, the sum of the products of their errors on the held-out fold."""
    members = [refit.data[node] for node in trial.nodes]
    held = members[0].beside(members[1:]).part(Partition.TEST)
    outcomes = [
        Outcomes.of(replace(held, columns=_as_predicted(held, member, prediction), prediction=prediction))
        for member in members
    ]
    actual, weights = outcomes[0].actual, outcomes[0].weights
    weights = np.ones(len(actual)) if weights is None else weights
    if prediction.classes:
        weights = weights * _toward_priors(prediction, actual, weights)
        actual = np.arange(len(prediction.classes))[:, None] == actual
    errors = np.array([((one.predicted - actual) * np.sqrt(weights)).ravel() for one in outcomes])
    return errors @ errors.T


def _as_predicted(held: Dataset, member: Dataset, prediction: Prediction) -> Columns:
    """The columns with one member's predictions in place. A class that its fold lacked has probability 0."""
    own = member.require_prediction()
    absent = np.zeros(len(held))
    return {**held.columns, **{name: held.columns.get(own.qualified(name), absent) for name in prediction.value_names}}


def _toward_priors(prediction: Prediction, actual: Ints, weights: Floats) -> Floats:
    """Factors that give the rows the class shares to which the members' probabilities were corrected."""
    if not prediction.target.priors:
        return np.ones(len(actual))
    priors = np.array([prediction.target.priors[level_text(level)] for level in prediction.classes])
    classes = actual.clip(min=0)
    return priors[classes] * weights.sum() / np.bincount(classes, weights)[classes]


def _weighted_mean(members: list[Prediction], weights: Floats, name: str) -> Expression:
    """A member with no weight is left out, so that scoring need not compute it."""
    pairs = zip(members, weights, strict=True)
    return call("add", *(Name(member.qualified(name)) * weight for member, weight in pairs if weight > 0))


def _with_votes(
    averages: dict[str, Expression], members: list[Prediction], prediction: Prediction
) -> dict[str, Expression]:
    """Each class's share of the votes. The average counts as one more vote, which can only settle a tie."""
    choices = [member.qualified(member.class_name) for member in members]
    return {
        name: call("add", averages[name], *(indicator(choice, level) for choice in choices)) / (len(members) + 1)
        for name, level in zip(prediction.value_names, prediction.classes, strict=True)
    }


def _check_targets(members: list[Prediction]) -> None:
    first, *others = members
    models = [member.model for member in members]
    if repeated := {model for model in models if models.count(model) > 1}:
        raise DataError(f"The model {listed(sorted(repeated))} is connected more than once. Remove all but one link.")
    for other in others:
        pair = f"'{first.model}' and '{other.model}'"
        if other.target.name != first.target.name:
            raise DataError(
                f"{pair} predict different targets, '{first.target.name}' and '{other.target.name}'. "
                "Connect only models of one target."
            )
        if set(other.classes) != set(first.classes):
            raise DataError(
                f"{pair} do not predict the same classes of '{first.target.name}'. "
                "Give it one level, and train both on rows with every class."
            )


def _check_rows(shared: Dataset, inputs: Sequence[Dataset], context: Context) -> None:
    first = shared.require_prediction()
    if not len(shared):
        raise DataError("The models have no rows in common. Feed them from one Partition node.")
    target = pd.Series(np.asarray(shared[first.target.name]))
    for data in inputs[1:]:
        pair = f"'{first.model}' and '{data.require_prediction().model}'"
        aligned = data.take(pd.Index(data.row_ids).get_indexer(shared.row_ids))
        if (aligned.partition != shared.partition).any():
            raise DataError(
                f"{pair} have different partitions, so one was trained on rows that the other holds out. "
                "Feed them from one Partition node."
            )
        if not target.equals(pd.Series(np.asarray(aligned[first.target.name]))):
            raise DataError(
                f"{pair} predict different targets: '{first.target.name}' is changed on the way to one of them. "
                "Change it before their paths divide."
            )
    if dropped := max(map(len, inputs)) - len(shared):
        context.note("unshared_rows", f"Left out, not having reached every model: {counted(dropped, 'row')}.")
