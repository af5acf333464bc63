"""A fitted path from raw columns to predictions, ready to score new rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from flowminer.core.columns import Column, Columns, kind_of, to_column
from flowminer.core.errors import DataError, listed
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.tree import Name, call
from flowminer.core.lineage import BoundStep, Lineage
from flowminer.core.prediction import Prediction
from flowminer.core.variables import Kind, Variable, unused_name


@dataclass(frozen=True)
class Model:
    inputs: tuple[Variable, ...]
    """The raw columns it needs. Each one's slot is its name."""
    steps: tuple[BoundStep, ...]
    outputs: Mapping[str, str]
    """The slot behind each column that scoring adds."""
    prediction: Prediction | None = None

    @classmethod
    def of(cls, lineage: Lineage, names: Sequence[str], prediction: Prediction | None) -> Model:
        """Just the steps that the named columns need, with slots renamed to be short and repeatable."""
        inputs, needed = lineage.needed_for(names)
        renamed = {variable.name: variable.name for variable in inputs}
        taken = dict(renamed)
        steps = []
        for bound in needed:
            for name, slot in bound.writes.items():
                renamed[slot] = unused_name(f"{bound.node}.{name.removeprefix('::')}", taken)
                taken[renamed[slot]] = slot
            reads, writes = (
                {name: renamed[slot] for name, slot in slots.items()} for slots in (bound.reads, bound.writes)
            )
            steps.append(replace(bound, reads=reads, writes=writes))
        return cls(tuple(inputs), tuple(steps), {name: renamed[lineage.slots[name]] for name in names}, prediction)

    def apply(self, columns: Columns, rows: int) -> dict[str, Column]:
        """The added columns, from raw columns that already have their training kinds."""
        slots = {variable.name: columns[variable.name] for variable in self.inputs}
        for bound in self.steps:
            made = bound.step.apply({name: slots[slot] for name, slot in bound.reads.items()}, rows)
            slots |= {bound.writes[name]: column for name, column in made.items()}
        return {name: slots[slot] for name, slot in self.outputs.items()}

    def score(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The same rows in the same order, with the predictions added."""
        if absent := [variable.name for variable in self.inputs if variable.name not in frame]:
            raise DataError(
                f"The rows to score lack {listed(absent)}, which the model needs. Add or rename the column."
            )
        columns = {variable.name: _as_in_training(frame[variable.name], variable) for variable in self.inputs}
        scored = frame.copy(deep=False)
        for name, column in self.apply(columns, len(frame)).items():
            scored[name] = column
        return scored


def _as_in_training(series: pd.Series, variable: Variable) -> Column:
    column = to_column(series)
    if kind_of(column) == variable.kind:
        return column
    as_text = column if kind_of(column) == Kind.TEXT else to_column(series.astype(object).astype("category"))
    if kind_of(as_text) == Kind.NUMBER:
        as_text = evaluate(call("text", Name("x")), {"x": as_text}, len(column))
    return (
        as_text if variable.kind == Kind.TEXT else evaluate(call(variable.kind, Name("x")), {"x": as_text}, len(column))
    )
