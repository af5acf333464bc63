"""The models in a comparison, and what makes them comparable."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, listed
from flowminer.core.prediction import Prediction
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Partition, level_text

HELD_OUT = (Partition.VALIDATE, Partition.TEST)
OUT_OF_FOLD = "out of fold"


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    node: str
    """The input that it came by."""
    prediction: Prediction
    outcomes: Mapping[str, Outcomes]
    """By partition, or OUT_OF_FOLD."""


def each_part(entrants: Sequence[Entrant]) -> Iterator[tuple[str, str, Outcomes]]:
    """The model, the partition and the outcomes there."""
    return ((entrant.name, part, outcomes) for entrant in entrants for part, outcomes in entrant.outcomes.items())


def showcase(entrants: Sequence[Entrant]) -> str:
    """The partition for a chart that has room for only one."""
    return next(str(part) for part in (OUT_OF_FOLD, *HELD_OUT, Partition.TRAIN) if part in entrants[0].outcomes)


def labeled(table: pd.DataFrame, model: str, partition: str) -> pd.DataFrame:
    return table.assign(model=model, partition=partition)[["model", "partition", *table]]


def model_names(inputs: Sequence[Dataset], input_ids: Sequence[str]) -> list[str]:
    """Each model's node id, or the input's own where one model arrives by two ways. They must predict one thing."""
    if bare := [name for name, data in zip(input_ids, inputs, strict=True) if data.prediction is None]:
        raise DataError(f"The input {listed(bare)} carries no model. Link model nodes to it.")
    first, *_ = predictions = [data.require_prediction() for data in inputs]
    models = [prediction.model for prediction in predictions]
    names = [model if models.count(model) == 1 else name for model, name in zip(models, input_ids, strict=True)]
    for name, other in zip(names, predictions, strict=True):
        pair = f"'{names[0]}' and '{name}'"
        if _aim(first) != _aim(other):
            raise DataError(f"{pair} predict different things: {_aim(first)}, and {_aim(other)}. Assess them apart.")
        if _stakes(first) != _stakes(other):
            raise DataError(f"{pair} have different priors or profit matrices. Set those before the paths fork.")
    return names


def check_same_rows(names: Sequence[str], outcomes: Sequence[Outcomes | None], part: str) -> None:
    """Refuse to compare figures that come from different rows or different truths."""
    first = outcomes[0]
    for name, other in zip(names[1:], outcomes[1:], strict=True):
        pair = f"'{names[0]}' and '{name}'"
        if first is None and other is None:
            continue
        if first is None or other is None or not np.array_equal(first.row_ids, other.row_ids):
            raise DataError(f"{pair} are judged on different {part} rows. Feed both from one Partition node.")
        if not np.array_equal(first.actual, other.actual):
            raise DataError(
                f"{pair} predict different things: their targets share a name but differ in the {part} rows. "
                "Feed both from one table, and change the target before the paths fork."
            )
        if np.any((1 if first.weights is None else first.weights) != (1 if other.weights is None else other.weights)):
            raise DataError(f"{pair} give the {part} rows different frequencies. Set those before the paths fork.")


def _aim(prediction: Prediction) -> str:
    target, classes = prediction.target.name, prediction.classes
    return f"{target} ({listed(map(level_text, classes), len(classes))})" if classes else f"{target} (interval)"


def _stakes(prediction: Prediction) -> tuple[object, object]:
    target = prediction.target
    return target.profit, target.priors if target.priors_stated else None
