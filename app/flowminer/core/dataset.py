"""What every link carries: rows, their partitions, their variables and the steps that led here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from flowminer.core.columns import Bools, Column, Columns, Floats, Ints, text_column
from flowminer.core.errors import DataError, missing_column
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.kinds import result_kind
from flowminer.core.expressions.parser import parse
from flowminer.core.expressions.tree import Expression
from flowminer.core.lineage import Lineage
from flowminer.core.model import Model
from flowminer.core.prediction import Prediction
from flowminer.core.steps import Step, apply_steps
from flowminer.core.variables import Level, Partition, Role, Variable, Variables, only_one, require_target

PARTITION_COLUMN = "_PARTITION_"
FROM_TARGET = "Computed from the target."
"""The note on a variable that is rejected because it would give the target away."""


class _ChosenRows(Mapping[str, Column]):
    """Some rows of other columns, copied only when a column is asked for."""

    def __init__(self, columns: Columns, rows: Ints) -> None:
        self.columns: Columns = columns.columns if isinstance(columns, _ChosenRows) else columns
        self.rows: Ints = columns.rows[rows] if isinstance(columns, _ChosenRows) else rows

    def __getitem__(self, name: str) -> Column:
        return self.columns[name][self.rows]

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Never changed in place: each method gives a new dataset that shares the untouched columns."""

    columns: Columns
    variables: Variables
    row_ids: Ints
    """Each row's position in the table where its path starts."""
    partition: Ints
    """Each row's `Partition.code`."""
    lineage: Lineage
    prediction: Prediction | None = None
    """The latest model on the path."""

    @classmethod
    def start(cls, columns: Columns, variables: Iterable[Variable], rows: int) -> Dataset:
        """A raw table, all of it training rows."""
        by_name = {variable.name: variable for variable in variables}
        return cls(dict(columns), by_name, np.arange(rows), np.zeros(rows, np.int8), Lineage.start(by_name))

    def __len__(self) -> int:
        return len(self.row_ids)

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            raise missing_column(name, self.variables)
        return self.columns[name]

    def variable(self, name: str) -> Variable:
        if name not in self.variables:
            raise missing_column(name, self.variables)
        return self.variables[name]

    def inputs(self, *levels: Level) -> list[Variable]:
        """The input variables, or those of the given levels."""
        return [v for v in self.variables.values() if v.role == Role.INPUT and (not levels or v.level in levels)]

    @property
    def target(self) -> Variable:
        return require_target(self.variables)

    @cached_property
    def weights(self) -> Floats | None:
        """How many rows each row stands for, or None without a frequency variable. A missing frequency is 0."""
        frequency = only_one(self.variables, Role.FREQUENCY)
        if frequency is None:
            return None
        weights = np.nan_to_num(self[frequency.name])
        if (weights < 0).any():
            raise DataError(f"The frequency '{frequency.name}' has negative values. Filter those rows out first.")
        return weights

    def take(self, rows: Ints | Bools) -> Dataset:
        """The rows at these positions, or where the mask is true."""
        if rows.dtype == np.bool_ and rows.all():
            return self
        chosen = np.flatnonzero(rows) if rows.dtype == np.bool_ else np.asarray(rows, np.intp)
        columns = _ChosenRows(self.columns, chosen)
        return replace(self, columns=columns, row_ids=self.row_ids[chosen], partition=self.partition[chosen])

    def part(self, partition: Partition) -> Dataset:
        return self.take(self.partition == partition.code)

    def parts(self) -> dict[Partition, Dataset]:
        """Each partition that has rows."""
        return {partition: part for partition in Partition if len(part := self.part(partition))}

    @property
    def train(self) -> Dataset:
        return self.part(Partition.TRAIN)

    @property
    def validate(self) -> Dataset:
        return self.part(Partition.VALIDATE)

    def without_test(self) -> Dataset:
        return self.take(self.partition != Partition.TEST.code)

    def gathered(self) -> Dataset:
        """The same data with every column copied out now, for rows that will be read many times."""
        return replace(self, columns=dict(self.columns)) if isinstance(self.columns, _ChosenRows) else self

    def with_variables(self, changed: Iterable[Variable]) -> Dataset:
        return replace(self, variables={**self.variables, **{variable.name: variable for variable in changed}})

    def apply(self, node: str, steps: Sequence[Step], variables: Iterable[Variable]) -> Dataset:
        """Run the steps on every row. `variables` lists those they make, and any others that change."""
        lineage, described = self.lineage.extended(node, steps), self.with_variables(variables).variables
        columns = dict(self.columns)
        columns |= apply_steps(steps, columns, len(self))
        return replace(self, columns={name: columns[name] for name in described}, variables=described, lineage=lineage)

    def evaluate(self, expression: Expression) -> Column:
        result_kind(expression, {name: variable.kind for name, variable in self.variables.items()})
        return evaluate(expression, self.columns, len(self))

    def where(self, condition: str) -> Bools:
        """The rows for which a formula is true: neither 0 nor missing."""
        values = self.evaluate(parse(condition))
        if isinstance(values, pd.Categorical) or values.dtype != np.float64:
            raise DataError(f"'{condition}' is not a condition. Compare it with something, as in age >= 18.")
        return np.abs(values) > 0

    def frame(self, names: Iterable[str] | None = None) -> pd.DataFrame:
        """The columns as a DataFrame indexed by row id."""
        columns = {name: self[name] for name in (self.variables if names is None else names)}
        return pd.DataFrame(columns, index=self.row_ids, copy=False)

    def frame_with_partition(self) -> pd.DataFrame:
        """The table as it is saved."""
        columns = {name: self[name] for name in self.variables}
        columns[PARTITION_COLUMN] = text_column(self.partition, [part.value for part in Partition])
        return pd.DataFrame(columns, index=self.row_ids, copy=False)

    def computed_from(self, name: str) -> list[str]:
        """The other columns whose values depend on this one's."""
        reached = {self.lineage.slots[name], *(v.name for v in self.lineage.raw.values() if name in v.made_from)}
        for bound in self.lineage.steps:
            if not reached.isdisjoint(bound.reads.values()):
                reached.update(bound.writes.values())
        return [other for other in self.variables if other != name and self.lineage.slots[other] in reached]

    def traced(self) -> Dataset:
        """With each variable's `made_from` up to date, for a node whose new table will not keep the steps."""
        lineage = self.lineage
        names = {slot: name for name, slot in lineage.slots.items()}
        sources = {name: {name, *variable.made_from} for name, variable in lineage.raw.items()}
        for bound in lineage.steps:
            read = {source for slot in bound.reads.values() for source in sources[slot]}
            sources |= {slot: read | {names[slot]} if slot in names else read for slot in bound.writes.values()}
        return self.with_variables(
            replace(variable, made_from=tuple(sorted(sources[lineage.slots[name]] - {name})))
            for name, variable in self.variables.items()
        )

    def with_stand_ins(self, stand_ins: Mapping[str, str]) -> Dataset:
        """Each key's column moved to just after its value's."""
        if not stand_ins:
            return self
        places = {name: float(place) for place, name in enumerate(self.variables)}
        places |= {new: places[old] + 0.5 for new, old in stand_ins.items()}
        order = sorted(places, key=places.__getitem__)
        return replace(self, variables={name: self.variables[name] for name in order})

    def require_prediction(self) -> Prediction:
        if self.prediction is None:
            raise DataError("One of its inputs carries no model. Connect the output of a model node.")
        return self.prediction

    @property
    def model(self) -> Model:
        """The fitted path to here. It adds the predictions or, before any model, the derived columns."""
        derived = [name for name in self.variables if self.lineage.slots[name] != name]
        return Model.of(self.lineage, self.prediction.names if self.prediction else derived, self.prediction)

    def beside(self, others: Sequence[Dataset]) -> Dataset:
        """The rows that all share, with each model's predictions under their `Prediction.qualified` names."""
        shared = self.take(np.logical_and.reduce([np.isin(self.row_ids, data.row_ids) for data in (self, *others)]))
        columns, lineage = dict(shared.columns), shared.lineage
        for data in (self, *others):
            prediction = data.require_prediction()
            aligned = data.take(pd.Index(data.row_ids).get_indexer(shared.row_ids))
            aliases = {prediction.qualified(name): name for name in prediction.names}
            columns |= {alias: aligned[name] for alias, name in aliases.items()}
            lineage = lineage.joined(data.lineage, aliases)
        return replace(shared, columns=columns, lineage=lineage)
