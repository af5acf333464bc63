"""Trying candidates until they or the time run out."""

import math
import time
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from flowminer.core.errors import DataError
from flowminer.core.node import Context
from flowminer.core.parallel import CORES
from flowminer.core.prediction import Prediction
from flowminer.core.replay import Refit, Trial
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Partition
from flowminer_nodes.assess.tuning.space import Candidate, by_node


class Score(NamedTuple):
    figures: dict[str, float]
    seconds: float
    truth: int = 0
    """A checksum of the rows judged on, with their targets and weights."""
    error: str = ""


def search(
    candidates: Sequence[Candidate], splits: Sequence[Trial], like: Prediction, seconds: float, context: Context
) -> list[Score]:
    """The score over `splits` of as many candidates as there is time for, in order. The first must not fail."""
    started, scores, batch = time.monotonic(), list[Score](), max(CORES // len(splits), 2)
    while (done := len(scores)) < len(candidates) and batch > 0:
        taken = candidates[done : done + batch]
        trials = [
            replace(split, overrides=by_node(candidate), may_fail=bool(candidate))
            for candidate in taken
            for split in splits
        ]
        span = (done / len(candidates), (done + len(taken)) / len(candidates))
        found = context.replay.map(partial(_score, like), trials, span)
        scores += [_mean(found[start : start + len(splits)]) for start in range(0, len(found), len(splits))]
        # Batches grow so as to keep a cluster busy, but take no more than half the time that is left.
        spent = time.monotonic() - started
        affordable = (seconds - spent) * len(scores) / spent
        batch = min(2 * batch, int(affordable / 2) or int(affordable))
    if any(score.truth != scores[0].truth for score in scores if not score.error):
        raise DataError(
            "The searched settings change the rows or the target that trials are judged on, so the best trial "
            "would only be the easiest test. Search no setting of a partition, sample, filter or the target."
        )
    return scores


def _score(like: Prediction, trial: Trial, refit: Refit) -> Score:
    if refit.error:
        return Score({}, 0, error=refit.error)
    data = refit.data[trial.nodes[0]]
    if data.require_prediction().target.name != like.target.name:
        return Score({}, 0)
    outcomes = Outcomes.of(data.part(Partition.VALIDATE if trial.row_ids is None else Partition.TEST), like)
    truth = b"".join(
        part.tobytes() for part in (outcomes.row_ids, outcomes.actual, outcomes.weights) if part is not None
    )
    return Score(outcomes.statistics(), sum(refit.seconds.values()) or math.nan, zlib.crc32(truth))


def _mean(scores: Sequence[Score]) -> Score:
    if error := next((score.error for score in scores if score.error), ""):
        return Score({}, 0, error=error)
    figures = pd.DataFrame(score.figures for score in scores).mean().to_dict()
    return Score(figures, sum(score.seconds for score in scores), sum(score.truth for score in scores))
