import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from flowminer.core.charts import Mark, Plot, Series
from flowminer.core.columns import (
    Column,
    Columns,
    Floats,
    count_levels,
    encode,
    in_level_order,
    is_missing,
    mean_and_deviation,
)
from flowminer.core.errors import listed
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.tree import Expression, Name, call, children, lookup, names_in
from flowminer.core.grouping import MISSING_LABEL
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Context
from flowminer.core.parallel import parallel_map
from flowminer.core.prediction import Prediction
from flowminer.core.problem import Problem
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.steps import Step
from flowminer.core.variables import Value, Variable, level_text
from flowminer_nodes.model.rules.classifier import class_counts, class_labels, from_scores, require_classes, scores_in

_IMPOSSIBLE = -1e6
"""Stands for the log of 0. Should every class have a zero factor, those with the fewest share the probability."""
_PANELS = 6
_LEVELS_DRAWN = 10
_CLASSES_SHOWN = 6


class _Factor(NamedTuple):
    """One input's part in the product. Arrays have a column for each class."""

    name: str
    levels: list[Value]
    counts: Floats
    """A line for each level, or one for all known numbers; then one for missing values."""
    shares: Floats
    """The probability of each line of `counts`. Where missing values are skipped, theirs is 1."""
    means: Floats
    deviations: Floats

    def log_likelihood(self, label: int) -> Expression:
        *known, missing = _log(self.shares[:, label])
        if self.levels:
            return lookup(Name(self.name), dict(zip(self.levels, known, strict=True)), default=0.0, missing=missing)
        deviation = self.deviations[label]
        squared = call("power", (Name(self.name) - self.means[label]) / deviation, 2.0)
        return call("coalesce", squared * -0.5 + (known[0] - math.log(deviation * math.sqrt(math.tau))), missing)

    @property
    def separation(self) -> float:
        """A rough measure of how far apart the input sets the classes, to choose what to draw."""
        sizes = self.counts.sum(axis=0) / self.counts.sum()
        if self.levels:
            shares = self.counts / self.counts.sum(axis=0)
            return float(np.abs(shares - (shares @ sizes)[:, None]).sum(axis=0) @ sizes)
        return float(0.8 * np.abs(self.means - self.means @ sizes) @ sizes / (self.deviations @ sizes))


class NaiveBayes(ModelNode):
    """Multiply each class's prior by the likelihood of every input, as if the inputs were independent.

    A class input's likelihoods come from counts, and an interval input's from a normal curve for each class.
    The tables hold every factor, so a prediction can be checked by hand.
    """

    icon = "mdi6.multiplication-box"
    keywords = ("bayesian", "bayes", "gaussian", "laplace", "probability", "hp bn classifier")

    class Settings(NodeSettings):
        smoothing: float = setting(
            1,
            "Added to every count, so that no single level can rule a class out. 1 is Laplace's; 0 turns it off.",
            ge=0,
        )
        missing: Literal["evidence", "skip"] = setting(
            "evidence",
            "Whether being missing counts as evidence, where training rows show it, or the input is skipped.",
        )

    settings: Settings

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        require_classes(problem, self.title)
        rows = class_counts(problem, np.zeros(len(problem.train), np.intp), 1)[0]
        priors = self._smoothed(rows)
        found = parallel_map(lambda v: self._factor(v, problem), problem.inputs, worthwhile=len(problem.train) > 50_000)
        factors = [factor for factor in found if factor]
        if unused := [variable.name for variable, factor in zip(problem.inputs, found, strict=True) if not factor]:
            context.note(
                "constant_inputs", f"Left out, having one value or none in the training rows: {listed(unused)}."
            )
        context.results.size = len(priors) * (1 + sum(len(factor.levels) or 2 for factor in factors))
        if context.reporting:
            classes = list(map(level_text, problem.classes))
            context.results.tables["priors"] = pd.DataFrame({"class": classes, "rows": rows, "probability": priors})
            _report(factors, classes, class_labels(problem), context)
        scores = [
            call("add", math.log(prior), *(factor.log_likelihood(label) for factor in factors))
            for label, prior in enumerate(priors)
        ]
        return from_scores(problem, scores, certain=self.settings.smoothing == 0)

    def explain(self, steps: Sequence[Step], case: Columns, prediction: Prediction) -> str:
        scores = scores_in(steps, prediction)
        logs = np.array([[evaluate(term, case, 1)[0] for term in children(score)] for score in scores])
        names = [names_in(term)[0] for term in children(scores[0])[1:]]
        labels = ["prior", *(f"{name} = {_shown(case[name])}" for name in names)]
        # A factor of 1 for every class is a skipped input.
        counted = np.flatnonzero(logs.any(axis=0))
        totals = logs.sum(axis=1)
        weights = np.exp(totals - totals.max())
        lines = []
        for label in np.argsort(-totals, kind="stable")[:_CLASSES_SHOWN]:
            product = " × ".join(f"{_from_log(logs[label, index])} ({labels[index]})" for index in counted)
            lines.append(f"{level_text(prediction.classes[label])}: {product} = {_from_log(totals[label])}")
        best = int(totals.argmax())
        lines.append(
            f"Over the sum of the products, {level_text(prediction.classes[best])} has {1 / weights.sum():.4f}."
        )
        if skipped := [name for name, column in zip(names, logs.T[1:], strict=True) if not column.any()]:
            lines.append(f"Skipped, as missing or not seen in training: {listed(skipped)}.")
        if prediction.target.priors:
            lines.append("The probabilities are then moved to the target's true class shares.")
        return "\n".join(lines)

    def _smoothed(self, counts: Floats) -> Floats:
        """Shares down each column. A class with no rows at all to go by gets equal ones."""
        counts = counts + self.settings.smoothing
        counts = counts + (counts.sum(axis=0) == 0)
        return counts / counts.sum(axis=0)

    def _factor(self, variable: Variable, problem: Problem) -> _Factor | None:
        column = problem.train.data[variable.name]
        missing = is_missing(column)
        if missing.all():
            return None
        has_evidence = self.settings.missing == "evidence" and missing.any()
        means = deviations = np.empty(0)
        levels: list[Value] = []
        if variable.is_class or np.nanmin(column) == np.nanmax(column):
            levels = in_level_order(list(count_levels(column)), variable)
            if len(levels) == 1 and not has_evidence:
                return None
            counts = class_counts(problem, np.where(missing, len(levels), encode(column, levels)), len(levels) + 1)
        else:
            counts = class_counts(problem, missing.astype(np.intp), 2)
            means, deviations = _normal_curves(column, problem)
        skipped = np.ones((1, counts.shape[1]))
        shares = self._smoothed(counts) if has_evidence else np.vstack([self._smoothed(counts[:-1]), skipped])
        return _Factor(variable.name, levels, counts, shares, means, deviations)


def _normal_curves(numbers: Floats, problem: Problem) -> tuple[Floats, Floats]:
    """Each class's mean and sample deviation.

    A class with under two values borrows the overall figures. One whose values are all equal gets the
    deviation of rounding to the input's typical step, since a curve needs some width.
    """
    train, curves = problem.train, []
    overall = mean_and_deviation(numbers, train.weights)
    known = ~np.isnan(numbers)
    for label in range(len(problem.classes)):
        own = known & (train.y == label)
        weights = None if train.weights is None else train.weights[own]
        mean, deviation = mean_and_deviation(numbers[own], weights)
        if deviation == 0 and (own.sum() if weights is None else weights.sum()) < 2:
            mean, deviation = overall[0] if math.isnan(mean) else mean, overall[1]
        elif deviation == 0:
            deviation = np.diff(np.unique(numbers[known])).mean() / math.sqrt(12)
        curves.append((mean, deviation))
    means, deviations = np.array(curves).T
    return means, deviations


def _log(shares: Floats) -> list[float]:
    return np.log(shares, out=np.full(len(shares), _IMPOSSIBLE), where=shares > 0).tolist()


def _shown(column: Column) -> str:
    return "missing" if is_missing(column)[0] else level_text(column[0])


def _from_log(log: float) -> str:
    """The number with this log, even where a float is too small to hold it."""
    if log < _IMPOSSIBLE / 2:
        return "0"
    if abs(log) < 700:
        return f"{math.exp(log):.4g}"
    power, rest = divmod(log / math.log(10), 1)
    return f"{10**rest:.4g}e{power:.0f}"


def _report(factors: list[_Factor], classes: list[str], labels: list[str], context: Context) -> None:
    results = context.results
    counted = [
        (factor.name, level, *line)
        for factor in factors
        for level, rows, shares in zip(_line_names(factor), factor.counts, factor.shares, strict=True)
        if (level != MISSING_LABEL or rows.any()) and (factor.levels or level == MISSING_LABEL) and (shares < 1).any()
        for line in zip(classes, rows, shares, strict=True)
    ]
    if counted:
        results.tables["likelihoods"] = pd.DataFrame(
            counted, columns=["input", "level", "class", "rows", "probability"]
        )
    telling = sorted(factors, key=lambda factor: -factor.separation)
    if curves := [factor for factor in factors if not factor.levels]:
        lines = [
            (f.name, *line) for f in curves for line in zip(classes, f.counts[0], f.means, f.deviations, strict=True)
        ]
        results.tables["gaussians"] = pd.DataFrame(lines, columns=["input", "class", "rows", "mean", "deviation"])
        results.charts["gaussians"] = _chart([f for f in telling if not f.levels], labels, "Value", "Density")
    if len(curves) < len(factors):
        results.charts["likelihoods"] = _chart([f for f in telling if f.levels], labels, "", "Probability")


def _line_names(factor: _Factor) -> list[str]:
    return [*(map(level_text, factor.levels) if factor.levels else [""]), MISSING_LABEL]


def _chart(factors: list[_Factor], classes: list[str], x_label: str, y_label: str) -> Plot:
    series = []
    drawn = np.sort(np.argsort(-factors[0].counts.sum(axis=0), kind="stable")[:_CLASSES_SHOWN])
    for factor in factors[:_PANELS]:
        if factor.levels:
            lines = np.sort(np.argsort(-factor.counts[:-1].sum(axis=1), kind="stable")[:_LEVELS_DRAWN])
            names = [level_text(factor.levels[line]) for line in lines]
            series += [
                Series(classes[k], names, factor.shares[lines, k].tolist(), Mark.BARS, factor.name) for k in drawn
            ]
            continue
        x = np.unique(factor.means[drawn] + np.linspace(-3.5, 3.5, 57)[:, None] * factor.deviations[drawn])
        for label in drawn:
            density = np.exp(evaluate(factor.log_likelihood(label), {factor.name: x}, len(x)))
            series.append(Series(classes[label], x.tolist(), density.tolist(), panel=factor.name))
    notes = [f"The {_PANELS} most telling of {len(factors):,} inputs."] * (len(factors) > _PANELS)
    notes += [f"The {_CLASSES_SHOWN} largest classes."] * (len(classes) > _CLASSES_SHOWN)
    notes += [f"The {_LEVELS_DRAWN} commonest levels."] * any(len(f.levels) > _LEVELS_DRAWN for f in factors[:_PANELS])
    return Plot("Likelihood in each class", x_label, y_label, series, shared_axes=False, note=" ".join(notes))
