"""The statistics of rows ranked by a score: ROC, lift, calibration, and what each cutoff would decide."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from flowminer.core.columns import Floats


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

    def cells(self) -> tuple[Floats, Floats, Floats, Floats]:
        """True positives, false negatives, false positives and true negatives at each cutoff."""
        others = self.rows - self.events
        return self.events, self.events[-1] - self.events, others, others[-1] - others

    def precision_recall(self) -> tuple[Floats, Floats]:
        """At each cutoff that flags any row."""
        return self.events[1:] / self.rows[1:], self.events[1:] / self.events[-1]

    def average_precision(self) -> float:
        if not self.events[-1]:
            return np.nan
        precision, recall = self.precision_recall()
        return float(precision @ np.diff(recall, prepend=0))

    def mirrored(self) -> Ranking:
        """Of two classes: the other's ranking, without sorting again."""
        others = self.rows - self.events
        return Ranking(1 - self.scores[::-1], others[-1] - others[::-1], self.rows[-1] - self.rows[::-1])

    def profits(self, matrix: Floats) -> Floats:
        """Of two classes: the profit per row at each cutoff."""
        return _profit(self.cells(), matrix)

    def calibration(self, bins: int = 10) -> tuple[Floats, Floats, Floats]:
        """The mean score, the event rate and the rows, in bins of about equal size that never divide a tie."""
        edges = np.unique(np.searchsorted(self.rows, np.linspace(0, self.rows[-1], bins + 1)))
        expected = np.append(0.0, np.cumsum(self.scores * np.diff(self.rows)))
        rows = np.diff(self.rows[edges])
        return np.diff(expected[edges]) / rows, np.diff(self.events[edges]) / rows, rows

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


def decision_rates(cells: Sequence[Floats], matrix: Floats | None = None) -> dict[str, Floats]:
    """From true positives, false negatives, false positives and true negatives. `share` is of rows flagged."""
    hits, misses, alarms, passes = cells
    rows = hits + misses + alarms + passes
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "share": (hits + alarms) / rows,
            "sensitivity": hits / (hits + misses),
            "specificity": passes / (passes + alarms),
            "precision": hits / (hits + alarms),
            "f1": 2 * hits / (2 * hits + misses + alarms),
            "wrong_decisions": (misses + alarms) / rows,
        } | ({} if matrix is None else {"profit": _profit(cells, matrix)})


def _profit(cells: Sequence[Floats], matrix: Floats) -> Floats:
    counts = np.array(cells)
    return matrix[:2].ravel() @ counts / counts.sum(axis=0)
