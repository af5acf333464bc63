"""What the methods that only classify have in common."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.columns import Floats, Ints
from flowminer.core.errors import DataError
from flowminer.core.expressions.tree import Expression, Name, call
from flowminer.core.prediction import Prediction
from flowminer.core.problem import Problem
from flowminer.core.steps import Step
from flowminer.core.steps.derive import Derive, scratch
from flowminer.core.variables import level_text

_LOWEST_LOG_ODDS = -30.0


def require_classes(problem: Problem, title: str) -> None:
    if not problem.classes:
        raise DataError(
            f"{title} predicts classes, but the target '{problem.target.name}' is interval. Make it nominal if its "
            "numbers are codes, cut it into classes with bin() in a Transform node, or use a tree or a regression."
        )


def class_labels(problem: Problem) -> list[str]:
    """For a legend, where a bare 0 or 1 would puzzle."""
    return [f"{problem.target.name} = {level_text(level)}" for level in problem.classes]


def class_counts(problem: Problem, groups: Ints, size: int) -> Floats:
    """Training rows by group (down) and class (across). Groups run from 0 to `size` - 1."""
    classes, train = len(problem.classes), problem.train
    cells = groups.astype(np.intp) * classes + train.y
    return np.bincount(cells, train.weights, size * classes).reshape(size, classes).astype(np.float64)


def from_scores(problem: Problem, scores: Sequence[Expression], certain: bool = False) -> list[Derive]:
    """Probabilities in proportion to the exponential of each class's score. Unless `certain`, none is 0 or 1."""
    named = [Name(_score_name(index)) for index in range(len(scores))]
    steps = [Derive(name.name, score) for name, score in zip(named, scores, strict=True)]
    floor = Name(scratch("lowest"))
    if certain:
        return steps + problem.from_log_weights(list(named))
    steps.append(Derive(floor.name, call("max", *named) + _LOWEST_LOG_ODDS))
    return steps + problem.from_weights([call("exp", call("max", name - floor, 0.0)) for name in named])


def scores_in(steps: Sequence[Step], prediction: Prediction) -> list[Expression]:
    """The scores that were given to `from_scores`."""
    return [expressions_for(steps, _score_name(index))[0] for index in range(len(prediction.classes))]


def expressions_for(steps: Sequence[Step], name: str) -> list[Expression]:
    return [step.expression for step in steps if isinstance(step, Derive) and step.name == name]


def rules_in_words(table: pd.DataFrame, problem: Problem, figures: Sequence[str]) -> str:
    """A `rules` table as sentences, each followed by its figures."""
    openings = [*(f"if {rule} then" for rule in table["rule"].head(-1)), "otherwise"]
    return "\n".join(
        f"{number}. {opening} {problem.target.name} = {prediction}  ({figure})"
        for number, opening, prediction, figure in zip(
            table["number"], openings, table["prediction"], figures, strict=True
        )
    )


def _score_name(index: int) -> str:
    return scratch(f"evidence {index}")
