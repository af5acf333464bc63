"""The five criteria by which methods are compared, each measured on refits of the models' whole paths."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from flowminer.core.charts import Mark, Plot, Series
from flowminer.core.columns import Column
from flowminer.core.dataset import Dataset
from flowminer.core.errors import counted
from flowminer.core.folds import fold_trials, rows_to_fold, strata_of
from flowminer.core.node import Context
from flowminer.core.problem import stratified_folds
from flowminer.core.replay import Partitioning, Refit, Trial
from flowminer.core.sampling import lots
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Partition
from flowminer_nodes.assess.assessment.entrant import Entrant

DAMAGE = 0.1
"""The share of input values that are swapped for another row's, and again the share that are blanked."""
_EIGHTHS = (1, 2, 4, 8)
_ROWS_TO_DAMAGE = 5000
"""Fewer held-out rows are damaged several times over, so that the loss does not hang on one draw."""
_SEED = 1
_PANELS = {
    "accuracy": "accuracy ↑",
    "fit_seconds": "speed: seconds to fit ↓",
    "rows_scored_per_second": "speed: rows scored a second ↑",
    "robustness": "robustness: accuracy lost ↓",
    "scalability": "scalability: growth of time ↓",
    "interpretability": "interpretability: parts to read ↓",
}


class _Design(NamedTuple):
    fitted: Dataset
    held: np.ndarray
    """Row ids."""
    described: str
    partitioning: Partitioning


def add_criteria(entrants: Sequence[Entrant], context: Context) -> None:
    nodes = [entrant.node for entrant in entrants]
    design, points = _design(nodes, context), []
    eighth = stratified_folds(2 * strata_of(design.fitted) + design.fitted.partition, _EIGHTHS[-1], _SEED)

    def refit_on(eighths: int) -> Refit:
        fitted = design.fitted.take(eighth < eighths)
        row_ids = np.append(fitted.row_ids, design.held)
        partition = np.append(fitted.partition, np.full(len(design.held), Partition.TEST.code))
        may_fail = eighths < _EIGHTHS[-1]
        return context.replay.run(Trial(nodes, row_ids, partition, partitioning=design.partitioning, may_fail=may_fail))

    refit_on(_EIGHTHS[0])  # Loads any library, which is no part of a method's speed.
    for eighths in _EIGHTHS:  # One at a time, so that they do not slow each other.
        refit, rows = refit_on(eighths), int(np.count_nonzero(eighth < eighths))
        for entrant in [] if refit.error else entrants:
            outcomes = Outcomes.of(refit.data[entrant.node].part(Partition.TEST), entrant.prediction)
            seconds = sum(refit.seconds[node] for node in context.replay.path(entrant.node))
            points.append((entrant.name, rows, 1 - _accuracy(outcomes), seconds))
        context.progress(eighths / _EIGHTHS[-1])
    curve = pd.DataFrame(points, columns=["model", "rows", "error", "fit_seconds"])
    raw = context.replay.origin(nodes[0])
    table = pd.DataFrame(_line(entrant, refit, raw, curve[curve["model"] == entrant.name]) for entrant in entrants)
    context.results.tables |= {"criteria": table, "learning_curve": curve}
    context.results.charts |= _charts(table, curve, design, bool(entrants[0].prediction.classes))


def _design(nodes: Sequence[str], context: Context) -> _Design:
    """Judge on the test rows, else on the validation rows, else on a quarter. The refits see none of them."""
    rows = rows_to_fold(nodes, context)
    if len(test := context.replay.population(nodes[0]).part(Partition.TEST)):
        return _Design(rows, test.row_ids, counted(len(test), "test row"), "keep")
    held, noun = rows.partition == Partition.VALIDATE.code, "validation row"
    if not held.any():
        held, noun = np.asarray(fold_trials(nodes, rows, context, 4, _SEED)[0].partition) > 0, "held-out row"
    return _Design(rows.take(~held), rows.row_ids[held], counted(held.sum(), noun), "fold")


def _accuracy(outcomes: Outcomes) -> float:
    figures = outcomes.statistics()
    return 1 - figures["misclassification"] if outcomes.is_class else figures["r_squared"]


def _line(entrant: Entrant, refit: Refit, raw: Dataset, curve: pd.DataFrame) -> dict[str, object]:
    held = refit.data[entrant.node].part(Partition.TEST)
    copies = held.take(np.tile(np.arange(len(held)), -(-_ROWS_TO_DAMAGE // len(held))))
    raw, model = raw.take(pd.Index(raw.row_ids).get_indexer(copies.row_ids)), held.model
    clean = {variable.name: raw[variable.name] for variable in model.inputs}
    started = time.perf_counter()
    model.apply(clean, len(raw))
    rate = len(raw) / (time.perf_counter() - started)
    accuracy = 1 - curve["error"].iloc[-1]

    def loss(noise: float, missing: float) -> float:
        damaged = {name: _damaged(name, column, noise, missing) for name, column in clean.items()}
        truth = {name: copies[name] for name in copies.variables.keys() - {v.name for v in copies.inputs()}}
        scored = replace(copies, columns=truth | {**model.apply(damaged, len(raw))})
        return accuracy - _accuracy(Outcomes.of(scored, entrant.prediction))

    seconds, (rows, times) = curve["fit_seconds"].iloc[-1], np.log(curve[["rows", "fit_seconds"]].to_numpy().T)
    return {
        "model": entrant.name,
        "accuracy": accuracy,
        "speed": seconds + len(held) / rate,
        "robustness": loss(DAMAGE, DAMAGE),
        "scalability": np.polyfit(rows, times, 1)[0] if len(set(rows)) > 1 else np.nan,
        "interpretability": refit.size(entrant.node),
        "fit_seconds": seconds,
        "rows_scored_per_second": rate,
        "loss_from_noise": loss(DAMAGE, 0),
        "loss_from_missing": loss(0, DAMAGE),
    }


def _damaged(name: str, column: Column, noise: float, missing: float) -> Column:
    """The draws depend on the column's name alone, so every model meets the same damage."""
    rows = np.arange(len(column))
    fate, donors = lots(rows, _SEED, f"fate {name}"), (lots(rows, _SEED, f"donor {name}") * len(rows)).astype(np.intp)
    sources = np.where(fate < noise, donors, np.where(fate >= 1 - missing, -1, rows))
    return pd.api.extensions.take(column, sources, allow_fill=True)


def _charts(table: pd.DataFrame, curve: pd.DataFrame, design: _Design, is_class: bool) -> dict[str, Plot]:
    bars = [
        Series(line["model"], [""], [float(line[column])], Mark.BARS, panel, line["model"])
        for column, panel in _PANELS.items()
        for line in table.to_dict("records")
    ]
    error = "misclassification" if is_class else "1 − R-square"
    lines = [
        Series(model, points["rows"].tolist(), points[column].tolist(), panel=panel, model=model)
        for column, panel in (("error", error), ("fit_seconds", "seconds to fit"))
        for model, points in curve.groupby("model", sort=False)
    ]
    judged = f"Refitted without the {design.described}, and judged on them."
    note = f"{judged} Accuracy is {'the share classified rightly' if is_class else 'R-square'}. Arrows point to better."
    return {
        "criteria": Plot("The five criteria", "", "", bars, horizontal=True, shared_axes=False, note=note),
        "learning_curve": Plot("Error and time as rows grow", "rows fitted", "", lines, shared_axes=False, note=judged),
    }
