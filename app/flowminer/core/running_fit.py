"""Fit statistics of rows that arrive in batches, in memory that does not grow with them."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from flowminer.core.columns import Floats
from flowminer.core.ranking import Ranking
from flowminer.core.statistics import Outcomes

EXACT_ROWS = 200_000
"""Past this many, rows are ranked on a fine grid of log odds instead of one by one."""
_GRID_STEPS, _GRID_EDGE = 1 << 17, 16.0


@dataclass
class RunningFit:
    rows: float = 0.0
    _losses: dict[str, float] = field(default_factory=dict)
    _mean: float = 0.0
    _squares: float = 0.0
    """With `_mean`: an interval target's squared deviations."""
    _ranked: list[Floats] = field(default_factory=list)
    """Pieces with three lines: each row's score, its weight as a non-event and its weight as an event."""
    _grid: Floats | None = None

    def add(self, outcomes: Outcomes) -> None:
        if not outcomes.rows:
            return
        weights = np.ones(len(outcomes.actual)) if outcomes.weights is None else outcomes.weights
        batch = RunningFit(
            outcomes.rows, {name: float((v * weights).sum()) for name, v in outcomes.row_losses().items()}
        )
        if not outcomes.is_class:
            batch._mean = float(np.average(outcomes.actual, weights=weights))
            batch._squares = float((weights * (outcomes.actual - batch._mean) ** 2).sum())
        elif len(outcomes.predicted) == 2:
            events = weights * (outcomes.actual == 0)
            batch._ranked = [np.stack([outcomes.predicted[0], weights - events, events])]
        self.merge(batch)

    def merge(self, other: RunningFit) -> None:
        if not other.rows:
            return
        rows, gap = self.rows + other.rows, other._mean - self._mean
        self._squares += other._squares + gap**2 * self.rows * other.rows / rows
        self._mean += gap * other.rows / rows
        self._losses = {name: total + self._losses.get(name, 0) for name, total in other._losses.items()}
        self.rows, self._ranked = rows, self._ranked + other._ranked
        grids = [grid for grid in (self._grid, other._grid) if grid is not None]
        if grids or sum(piece.shape[1] for piece in self._ranked) > EXACT_ROWS:
            self._grid, self._ranked = np.sum([*grids, *map(_on_grid, self._ranked)], axis=0), []

    def statistics(self) -> dict[str, float]:
        """The same figures as `Outcomes.statistics`."""
        figures = {"rows": self.rows} | {name: total / self.rows for name, total in self._losses.items()}
        if "mae" in figures:
            r_squared = 1 - self._losses["ase"] / self._squares if self._squares > 0 else np.nan
            return figures | {"rmse": figures["ase"] ** 0.5, "r_squared": r_squared}
        pieces = self._ranked if self._grid is None else [np.vstack([np.arange(_GRID_STEPS), self._grid])]
        if not pieces:
            return figures
        scores, others, events = np.concatenate(pieces, axis=1)
        rows = others + events
        held = rows > 0
        return figures | Ranking.of(scores[held], events[held] / rows[held], rows[held]).statistics()


def _on_grid(piece: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        scores = piece[0].clip(0, 1)
        log_odds = np.log(scores / (1 - scores)).clip(-_GRID_EDGE, _GRID_EDGE)
    steps = ((log_odds + _GRID_EDGE) * ((_GRID_STEPS - 1) / (2 * _GRID_EDGE))).astype(np.intp)
    return np.stack([np.bincount(steps, weights, _GRID_STEPS) for weights in piece[1:]])
