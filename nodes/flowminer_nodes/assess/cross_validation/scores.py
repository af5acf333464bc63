"""What is kept of one fold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from flowminer.core.columns import Ints
from flowminer.core.errors import DataError
from flowminer.core.prediction import Prediction
from flowminer.core.replay import Refit, Trial
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Partition
from flowminer_nodes.assess.assessment.entrant import check_same_rows


class FoldScore(NamedTuple):
    """One model on one fold."""

    figures: dict[str, float]
    wrong: Ints
    """The ids of the rows that it got wrong; none for an interval target."""
    outcomes: Outcomes | None


def score_fold(predictions: Sequence[Prediction], kept: int, trial: Trial, refit: Refit) -> list[FoldScore]:
    """Each model on the held-out fold. Only the first `kept` trials hand back their rows' predictions."""
    held = held_out(predictions, trial, refit)
    check_same_rows(trial.nodes, held, "held-out")
    return [
        FoldScore(
            outcomes.statistics(),
            outcomes.row_ids[outcomes.answers != outcomes.actual] if outcomes.is_class else outcomes.row_ids[:0],
            replace(outcomes) if trial.number < kept else None,
        )
        for outcomes in held
    ]


def held_out(predictions: Sequence[Prediction], trial: Trial, refit: Refit) -> list[Outcomes]:
    pairs = zip(trial.nodes, predictions, strict=True)
    held = [Outcomes.of(refit.data[node].part(Partition.TEST), like) for node, like in pairs]
    if not all(len(outcomes.actual) for outcomes in held):
        raise DataError("A filter leaves no row of one fold to judge on. Use fewer folds.")
    return held


def held_per_fitted(trials: Sequence[Trial]) -> float:
    """The rows that a fold holds out for each that it fits on."""
    partitions = [np.asarray(trial.partition) for trial in trials]
    held = sum(map(np.count_nonzero, partitions))
    return float(held / (sum(map(len, partitions)) - held))
