"""A model with some raw rows to try it on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from flowminer.core.columns import Column, Floats, count_levels, quantiles, text_column
from flowminer.core.dataset import Dataset
from flowminer.core.model import Model
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Kind, Value, Variable

_MOST_LEVELS = 15
_DEPENDENCE_ROWS = 400
_DEPENDENCE_POINTS = 30


@dataclass(frozen=True, eq=False)
class Probe:
    name: str
    model: Model
    raw: Dataset
    outcomes: Outcomes
    """The model's own, on the same rows."""

    @cached_property
    def _inputs(self) -> dict[str, Column]:
        return {variable.name: self.raw[variable.name] for variable in self.model.inputs}

    def predict(self, rows: np.ndarray, changed: Mapping[str, Column]) -> Floats:
        """A line for each class, or the one value, for these rows with some columns replaced."""
        assert self.model.prediction
        made = self.model.apply(
            {name: column[rows] for name, column in self._inputs.items()} | dict(changed), len(rows)
        )
        return np.array([made[name] for name in self.model.prediction.value_names])

    def loss_with(self, changed: Mapping[str, Column]) -> float:
        """How much the average squared error grows when some columns hold these values instead."""
        shuffled = replace(self.outcomes, predicted=self.predict(np.arange(len(self.raw)), changed))
        growth = shuffled.row_losses()["ase"] - self.outcomes.row_losses()["ase"]
        return float(np.average(growth, weights=self.outcomes.weights))

    def dependence(self, variable: Variable) -> tuple[list[Value], Floats]:
        """The mean prediction, or probability of the event, had every row each of some values."""
        column = self.raw[variable.name]
        if variable.is_class:
            counts = count_levels(column)
            values = sorted(sorted(counts, key=lambda level: -counts[level])[:_MOST_LEVELS])
        else:
            low, high = quantiles(column, [0.02, 0.98])
            values = np.unique(np.linspace(low, high, _DEPENDENCE_POINTS)).tolist()
        rows = np.arange(0, len(column), len(column) // _DEPENDENCE_ROWS + 1)
        forced = _column_of(values, variable)[np.arange(len(values)).repeat(len(rows))]
        predicted = self.predict(np.tile(rows, len(values)), {variable.name: forced})[0].reshape(len(values), len(rows))
        return values, np.average(
            predicted, axis=1, weights=None if self.outcomes.weights is None else self.outcomes.weights[rows]
        )

    def over_grid(self, grid: Mapping[str, Floats]) -> Floats:
        """Predictions at the grid's points, with each other input at its median or commonest level."""
        points = np.zeros(len(next(iter(grid.values()))), np.intp)
        typical = {v.name: self._typical(v)[points] for v in self.model.inputs if v.kind != Kind.DATE}
        return self.predict(points, typical | dict(grid))

    def _typical(self, variable: Variable) -> Column:
        column = self.raw[variable.name]
        if not variable.is_class:
            return quantiles(column, [0.5])
        counts = count_levels(column)
        return _column_of([max(counts, key=counts.__getitem__)], variable) if counts else column[:1]


def _column_of(values: list[Value], variable: Variable) -> Column:
    if variable.kind == Kind.TEXT:
        return text_column(np.arange(len(values)), list(map(str, values)))
    return np.array(values, np.float64)
