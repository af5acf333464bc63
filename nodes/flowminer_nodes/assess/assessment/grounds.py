"""The figures that a champion is chosen by."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.folds import fold_trials, rows_to_fold
from flowminer.core.node import Context
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Partition
from flowminer_nodes.assess.cross_validation.scores import score_fold

FOLDS = 5
IN_FOLDS = "folds"
_SEED = 12345


def grounds(
    inputs: Sequence[Dataset], outcomes: Sequence[Mapping[Partition, Outcomes]], context: Context
) -> tuple[str, list[dict[str, float]]]:
    """Which rows judge the models, and each model's statistics there.

    The closest fit to the training rows is usually the worst model, so without validation rows the models
    are refitted in folds.
    """
    part = Partition.VALIDATE if Partition.VALIDATE in outcomes[0] else Partition.TRAIN
    if any(part not in by_part for by_part in outcomes):
        raise DataError("No training or validation row has a target to judge by. Check the data and any filter.")
    if part == Partition.TRAIN and len(inputs) > 1:
        try:
            return IN_FOLDS, _in_folds(inputs, context)
        except DataError as error:
            context.warn(
                "champion_on_training_rows",
                "There are no validation rows and folds cannot stand in, so the champion is only the closest fit to "
                f"the training rows, which favors overfitting. {error}",
            )
    return part.value, [by_part[part].statistics() for by_part in outcomes]


def _in_folds(inputs: Sequence[Dataset], context: Context) -> list[dict[str, float]]:
    nodes = context.input_ids
    trials = fold_trials(nodes, rows_to_fold(nodes, context), context, FOLDS, _SEED)
    scores = context.replay.map(partial(score_fold, [data.require_prediction() for data in inputs], 0), trials)
    context.note(
        "champion_in_folds",
        f"There are no validation rows, so the champion was chosen by refitting each model in {FOLDS} folds of the "
        "training rows. A validation share would be quicker.",
    )
    return [pd.DataFrame(score.figures for score in model).mean().to_dict() for model in zip(*scores, strict=True)]
