"""The assessment statistics. Every figure that judges a model is computed here."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from flowminer.core.columns import MISSING, Floats, Ints, encode
from flowminer.core.dataset import Dataset
from flowminer.core.parallel import parallel_map
from flowminer.core.variables import Partition

SMALLEST_PROBABILITY = 1e-15
HIGHER_IS_BETTER = frozenset({"roc_index", "gini", "ks", "r_squared"})
TITLES = {
    "ase": "average squared error",
    "misclassification": "misclassification",
    "log_loss": "log loss",
    "roc_index": "ROC index",
    "gini": "Gini",
    "ks": "KS",
    "rmse": "RMSE",
    "mae": "mean absolute error",
    "r_squared": "R-square",
}


class Ranking(NamedTuple):
    """Rows sorted by falling score, with ties grouped. The running totals start at 0."""

    scores: Floats
    events: Floats
    rows: Floats

    @classmethod
    def of(cls, scores: Floats, is_event: np.ndarray, weights: Floats | None = None) -> Ranking:
        order = np.argsort(scores)[::-1]
        ordered = scores[order]
        ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True)[: len(order)])
        events = np.cumsum((is_event if weights is None else is_event * weights)[order], dtype=np.float64)[ends]
        rows = ends + 1.0 if weights is None else np.cumsum(weights[order])[ends]
        return cls(ordered[ends], np.append(0.0, events), np.append(0.0, rows))

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.events[-1] < self.rows[-1]

    def roc(self) -> tuple[Floats, Floats]:
        """False and true positive rates at each cutoff."""
        others = self.rows - self.events
        return others / others[-1], self.events / self.events[-1]

    def statistics(self) -> dict[str, float]:
        if not self.has_both_classes:
            return dict.fromkeys(("roc_index", "gini", "ks"), np.nan)
        false_rate, true_rate = self.roc()
        area = float(np.trapezoid(true_rate, false_rate))
        return {"roc_index": area, "gini": 2 * area - 1, "ks": float(np.abs(true_rate - false_rate).max())}

    def lift(self, bins: int = 20) -> pd.DataFrame:
        """Enterprise Miner's lift table. Tied rows share their events, so row order never matters."""
        total, all_events = self.rows[-1], self.events[-1]
        depth = np.arange(1, bins + 1)
        reached = total * depth / bins
        reached = np.ceil(reached) if (self.rows % 1 == 0).all() else reached
        found = np.interp(reached, self.rows, self.events)
        table = {"depth": 100 * depth // bins, "rows": np.diff(reached, prepend=0), "events": np.diff(found, prepend=0)}
        with np.errstate(divide="ignore", invalid="ignore"):
            for prefix, rows, events in (("", table["rows"], table["events"]), ("cumulative_", reached, found)):
                table[f"{prefix}response"] = 100 * events / rows
                table[f"{prefix}lift"] = events / rows / (all_events / total)
                table[f"{prefix}captured"] = 100 * events / all_events
        return pd.DataFrame(table | {"gain": 100 * (table["cumulative_lift"] - 1)})


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Predictions beside the truth, for rows whose target is known."""

    actual: np.ndarray
    """A number, or a class's position among the predictions: UNSEEN for a class that training lacked."""
    predicted: Floats
    """One line for each class, the event first; a single line for an interval target."""
    weights: Floats | None
    row_ids: Ints

    @classmethod
    def of(cls, data: Dataset) -> Outcomes:
        prediction = data.require_prediction()
        actual = data[prediction.target.name]
        if prediction.classes:
            actual = encode(actual, prediction.classes)
        known = actual != MISSING if prediction.classes else ~np.isnan(actual)
        if data.weights is not None:
            known &= data.weights > 0
        rows = data.take(known)
        predicted = np.stack([rows[name] for name in prediction.value_names])
        return cls(actual if rows is data else actual[known], predicted, rows.weights, rows.row_ids)

    @property
    def is_class(self) -> bool:
        return self.actual.dtype.kind == "i"

    @property
    def rows(self) -> float:
        return len(self.actual) if self.weights is None else float(self.weights.sum())

    @cached_property
    def ranking(self) -> Ranking:
        """By the probability of the event."""
        return Ranking.of(self.predicted[0], self.actual == 0, self.weights)

    @cached_property
    def chosen(self) -> Ints:
        """The most probable class; the event wins a tie."""
        if len(self.predicted) == 2:
            return (self.predicted[1] > self.predicted[0]).astype(np.intp)
        return self.predicted.argmax(axis=0)

    def row_losses(self) -> dict[str, Floats]:
        """Each row's share in the statistics that are means over rows."""
        if not self.is_class:
            errors = self.actual - self.predicted[0]
            return {"ase": errors**2, "mae": np.abs(errors)}
        own = np.take_along_axis(self.predicted, self.actual.clip(min=0)[None], axis=0)[0] * (self.actual >= 0)
        squares = np.einsum("kr,kr->r", self.predicted, self.predicted) - own**2
        return {
            "ase": (np.maximum(squares, 0) + (1 - own) ** 2) / len(self.predicted),
            "misclassification": (self.chosen != self.actual) * 1.0,
            "log_loss": -np.log(np.maximum(own, SMALLEST_PROBABILITY)),
        }

    def statistics(self) -> dict[str, float]:
        figures = {"rows": self.rows} | {name: self._mean(losses) for name, losses in self.row_losses().items()}
        if self.is_class:
            return figures | (self.ranking.statistics() if len(self.predicted) == 2 else {})
        variance = self._mean((self.actual - self._mean(self.actual)) ** 2)
        r_squared = 1 - figures["ase"] / variance if variance > 0 else np.nan
        return figures | {"rmse": figures["ase"] ** 0.5, "r_squared": r_squared}

    def confusion(self) -> Floats:
        """Rows by actual class (down) and predicted class (across). The last line is for classes training lacked."""
        classes = len(self.predicted)
        cells = np.where(self.actual < 0, classes, self.actual) * classes + self.chosen
        return np.bincount(cells, self.weights, (classes + 1) * classes).reshape(-1, classes).astype(np.float64)

    def _mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights)) if len(values) else np.nan


def outcomes_by_partition(data: Dataset) -> dict[Partition, Outcomes]:
    """The outcomes in each partition that has any."""
    found = {partition: Outcomes.of(part) for partition, part in data.parts().items()}
    return {partition: outcomes for partition, outcomes in found.items() if len(outcomes.actual)}


def fit_statistics(model: str, outcomes: dict[Partition, Outcomes]) -> pd.DataFrame:
    large = any(len(part.actual) > 50_000 for part in outcomes.values())
    figures = parallel_map(Outcomes.statistics, outcomes.values(), worthwhile=large)
    return pd.DataFrame(
        {"model": model, "partition": partition.value} | line for partition, line in zip(outcomes, figures, strict=True)
    )


def headline(statistics: pd.DataFrame) -> str:
    """One model's chief figure, on its validation rows if it has any."""
    lines = statistics.set_index("partition")
    partition = next(part for part in (Partition.VALIDATE, Partition.TEST, Partition.TRAIN) if part in lines.index)
    line = lines.loc[partition].dropna()
    if "roc_index" in line:
        return f"ROC {line['roc_index']:.3f} ({partition})"
    if "misclassification" in line:
        return f"{1 - line['misclassification']:.1%} right ({partition})"
    return f"RMSE {readable(line['rmse'])} ({partition})"


def readable(number: float, digits: int = 4) -> str:
    """A number to a few significant digits, with large ones written out."""
    return f"{number:,.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number:.{digits}g}"
