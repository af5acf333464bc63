"""A supervised learning problem, as every model receives it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from flowminer.core.columns import Floats, Ints, count_levels, encode, is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, listed
from flowminer.core.expressions.tree import Expression, Name, call
from flowminer.core.node import Context
from flowminer.core.prediction import Prediction
from flowminer.core.steps.derive import Derive, derive, scratch
from flowminer.core.variables import Value, Variable, level_text

MAX_CLASSES = 200
_LARGEST_TARGET = 1e100


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows to learn from or to check on. Each has a known target and a positive weight."""

    data: Dataset
    y: np.ndarray
    """A number, or the class's position in `Problem.classes`."""
    weights: Floats | None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray) -> Examples:
        return Examples(self.data.take(rows), self.y[rows], None if self.weights is None else self.weights[rows])


@dataclass(frozen=True, eq=False)
class Problem:
    prediction: Prediction
    inputs: list[Variable]
    train: Examples
    validate: Examples
    """Only for choosing among candidates, such as a size or when to stop. It may be empty."""

    @classmethod
    def of(cls, model: str, data: Dataset, context: Context | None = None) -> Problem:
        target = data.target
        train = _usable(data.train, target)
        if context and (dropped := len(data.train) - len(train)):
            reason = "no target" if data.weights is None else "no target or no frequency"
            context.note("rows_without_target", f"The fit leaves out {counted(dropped, 'training row')} with {reason}.")
        if len(train) == 0:
            raise DataError(
                f"No training row has a value for the target '{target.name}'. Check the data and any filter."
            )
        classes = _classes(train, target) if target.is_class else ()
        validate = _examples(_usable(data.validate, target), target, classes)
        problem = cls(Prediction(model, target, classes), data.inputs(), _examples(train, target, classes), validate)
        if context:
            problem._mention_traps(context)
        return problem._with_comparable_validation() if classes else problem

    @property
    def target(self) -> Variable:
        return self.prediction.target

    @property
    def classes(self) -> tuple[Value, ...]:
        """The event first; empty for an interval target."""
        return self.prediction.classes

    @property
    def outputs(self) -> tuple[str, ...]:
        """The columns that the model's steps must make: a probability for each class, or one value."""
        return self.prediction.value_names

    def class_shares(self, examples: Examples) -> Floats:
        counts = np.bincount(examples.y, examples.weights, len(self.classes))
        return counts / counts.sum()

    def prior_factors(self) -> Floats:
        """What moves each class's probability from the training rows' mix to the true one."""
        if not self.target.priors:
            return np.ones(len(self.classes))
        true_shares = np.array([self.target.priors.get(level_text(level), 0.0) for level in self.classes])
        return true_shares / self.class_shares(self.train)

    def folds(self, count: int, seed: int) -> Ints:
        """A fold number for each training row, with the classes spread evenly."""
        return stratified_folds(self.train.y if self.classes else np.zeros(len(self.train), np.int8), count, seed)

    def holdout(self, seed: int, folds: int = 5) -> tuple[Examples, Examples]:
        """Rows to fit and rows to check on: the validation rows or, with none, one fold of the training rows."""
        if len(self.validate):
            return self.train, self.validate
        held = self.folds(folds, seed) == folds - 1
        return self.train.take(~held), self.train.take(held)

    def from_logit(self, logit: Expression) -> list[Derive]:
        """Both probabilities of a binary target, from the event's log odds."""
        odds = Name(scratch("logit"))
        event, other = self.outputs
        return derive({odds.name: logit, event: call("logistic", odds), other: call("logistic", -odds)})

    def from_log_weights(self, scores: list[Expression]) -> list[Derive]:
        """Probabilities in proportion to the exponential of each class's score."""
        named = [Name(scratch(f"score {index}")) for index in range(len(scores))]
        highest = Name(scratch("highest"))
        steps = [Derive(name.name, score) for name, score in zip(named, scores, strict=True)]
        steps.append(Derive(highest.name, call("max", *named)))
        return steps + self.from_weights([call("exp", name - highest) for name in named])

    def from_weights(self, weights: list[Expression]) -> list[Derive]:
        """Probabilities in proportion to each class's weight; some weight must be positive."""
        named = [Name(scratch(f"weight {index}")) for index in range(len(weights))]
        total = Name(scratch("total"))
        steps = [Derive(name.name, weight) for name, weight in zip(named, weights, strict=True)]
        steps.append(Derive(total.name, call("add", *named)))
        return steps + [Derive(output, name / total) for output, name in zip(self.outputs, named, strict=True)]

    def _mention_traps(self, context: Context) -> None:
        weights = self.train.weights
        if weights is not None and weights.mean() < 0.5:
            context.warn(
                "small_frequencies",
                f"The frequencies make {counted(len(weights), 'training row')} count as only {weights.sum():.3g}, "
                "so the model may learn too little. If they are relative weights, multiply them to average 1.",
            )
        if self.classes and len(strangers := self.validate.data.take(self.validate.y < 0)):
            names = listed(map(level_text, count_levels(strangers[self.target.name])))
            context.warn(
                "classes_not_in_training",
                f"The validation rows have {names} as '{self.target.name}' and the training rows do not, so the model "
                "never predicts that. Merge rare classes, or partition the rows another way.",
            )

    def _with_comparable_validation(self) -> Problem:
        """Drop classes that training lacks and, after balancing, weight validation rows to the training mix."""
        validate = self.validate.take(self.validate.y >= 0)
        if self.target.priors and len(validate):
            factors = self.class_shares(self.train)[validate.y] / self.class_shares(validate)[validate.y]
            validate = replace(validate, weights=factors if validate.weights is None else factors * validate.weights)
        return replace(self, validate=validate)


def stratified_folds(strata: np.ndarray, count: int, seed: int) -> Ints:
    """Deal rows into folds at random, each stratum in turn."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    folds = np.empty(len(strata), np.intp)
    narrow = strata.astype(np.int16) if np.abs(strata).max(initial=0) < 2**15 else strata  # These sort by radix.
    folds[shuffled[np.argsort(narrow[shuffled], kind="stable")]] = np.arange(len(strata)) % count
    return folds


def _usable(data: Dataset, target: Variable) -> Dataset:
    known = ~is_missing(data[target.name])
    return data.take(known if data.weights is None else known & (data.weights > 0))


def _examples(data: Dataset, target: Variable, classes: tuple[Value, ...]) -> Examples:
    y = encode(data[target.name], classes) if classes else data[target.name]
    if not classes and np.abs(y).max(initial=0) > _LARGEST_TARGET:
        raise DataError(
            f"The target '{target.name}' has values past the limit of {_LARGEST_TARGET:g}. "
            "Filter them out if they are errors, or take the log."
        )
    return Examples(data, y, data.weights)


def _classes(train: Dataset, target: Variable) -> tuple[Value, ...]:
    classes = list(count_levels(train[target.name]))[::-1]
    if len(classes) < 2:
        raise DataError(
            f"The target '{target.name}' is {listed(map(level_text, classes))} in every training row, "
            "so there is nothing to learn. Use more rows, or another target."
        )
    if len(classes) > MAX_CLASSES:
        raise DataError(
            f"The target '{target.name}' has {len(classes):,} classes, past the limit of {MAX_CLASSES}. "
            "Make it interval if it is a quantity, or merge its rare classes."
        )
    if target.event is not None and target.event not in map(level_text, classes):
        raise DataError(f"No training row has the event '{target.event}' of '{target.name}'. Use more training rows.")
    return tuple(sorted(classes, key=lambda level: level_text(level) != target.event))
