"""The one rule that turns probabilities into a decision, from a profit matrix or a cutoff."""

from dataclasses import replace

import numpy as np

from flowminer.core.columns import Floats
from flowminer.core.errors import DataError, listed
from flowminer.core.expressions.tree import Expression, Name, call, lookup
from flowminer.core.prediction import Prediction
from flowminer.core.steps.derive import Derive
from flowminer.core.variables import level_text


def profit_matrix(prediction: Prediction) -> Floats | None:
    """Profit by actual class (down) and decision (across). A last line of zeros is for unseen classes."""
    profit, names = prediction.target.profit, list(map(level_text, prediction.classes))
    if not (profit and names):
        return None
    lines = [[profit.get(actual, {}).get(decided, 0.0) for decided in names] for actual in names]
    return np.array([*lines, [0.0] * len(names)])


def break_even(matrix: Floats) -> float:
    """Of two classes: the event's probability at which both decisions have the same expected profit."""
    missed_event, false_alarm = matrix[0, 0] - matrix[0, 1], matrix[1, 1] - matrix[1, 0]
    return float(false_alarm / (false_alarm + missed_event)) if false_alarm + missed_event > 0 else 0.5


def with_default_rule(prediction: Prediction) -> Prediction:
    """A new model decides by its target's profit matrix, if there is one."""
    target, matrix = prediction.target, profit_matrix(prediction)
    if matrix is None:
        return replace(prediction, decides=False, cutoff=None)
    if not matrix.any():
        raise DataError(
            f"The profit matrix of '{target.name}' is for {listed(target.profit)}, which are not its classes here. "
            "Give it again in a Metadata node before the model."
        )
    return replace(prediction, decides=True, cutoff=break_even(matrix) if len(prediction.classes) == 2 else None)


def class_at(position: Expression, prediction: Prediction) -> Expression:
    """The class at a position, counted from 1."""
    return lookup(position, {float(index): level for index, level in enumerate(prediction.classes, start=1)})


def decision_step(prediction: Prediction) -> Derive:
    """The event wins a tie."""
    chances = list(map(Name, prediction.value_names))
    if prediction.cutoff is not None:
        position = call("which_max", chances[0], prediction.cutoff)
    else:
        matrix = profit_matrix(prediction)
        assert matrix is not None
        terms = (
            [chance * gain for chance, gain in zip(chances, gains, strict=True) if gain] for gains in matrix[:-1].T
        )
        position = call("which_max", *(call("add", *expected or [0]) for expected in terms))
    return Derive(prediction.decision_name, class_at(position, prediction))


def rule_text(prediction: Prediction) -> str:
    name, (event, other, *_) = prediction.decision_name, map(level_text, prediction.classes)
    if prediction.cutoff is None:
        return f"{name} is the class with the highest expected profit."
    return f"{name} is '{event}' where {prediction.value_names[0]} is at least {prediction.cutoff:.6g}, else '{other}'."
