"""A fitted path from raw columns to predictions, ready to score new rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path

import pandas as pd

from flowminer.core.baseline import Baseline
from flowminer.core.columns import Column, Columns, kind_of, relabeled
from flowminer.core.errors import DataError, counted, listed
from flowminer.core.expressions.kinds import result_kind
from flowminer.core.expressions.tree import Constant, Expression, Name, call, lookup
from flowminer.core.lineage import BoundStep, Lineage
from flowminer.core.prediction import Prediction
from flowminer.core.steps.derive import Derive
from flowminer.core.steps.reference import ReferenceSet
from flowminer.core.variables import Kind, Variable, unused_name

MISSING_FLAG, UNSEEN_FLAG = "_MISSING_", "_UNSEEN_"
"""The columns that count, in each scored row, the inputs that are missing and those with a level new to the model."""


@dataclass(frozen=True)
class Provenance:
    """Where a model came from."""

    flowminer: str
    """The version that fitted it."""
    workflow: str
    source: str
    """The file, or else the node, that gave the raw table."""
    training_rows: int
    nodes: Mapping[str, str] = field(default_factory=dict)
    """The type of each node on the path, by id, in order."""


@dataclass(frozen=True)
class Model:
    inputs: tuple[Variable, ...]
    """The raw columns it needs. Each one's slot is its name."""
    steps: tuple[BoundStep, ...]
    outputs: Mapping[str, str]
    """The slot behind each column that scoring adds."""
    prediction: Prediction | None = None
    baselines: tuple[Baseline, ...] | None = None
    """One for each input. With these, scoring also flags missing values and unseen levels."""
    actuals: Model | None = None
    """Gives the target, then any frequency, from raw columns: for judging the fit on rows that have them."""
    provenance: Provenance | None = None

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
        """The same rows in the same order, with the predictions added. Columns are matched by name."""
        self.check_columns(list(frame.columns))
        columns = {variable.name: self.as_in_training(frame[variable.name], variable) for variable in self.inputs}
        added = self.with_flags().apply(columns, len(frame))
        kept = frame.rename(columns=self.displaced(list(frame.columns)))
        kept = kept.drop(columns=[name for name in added if name in kept])
        return pd.concat([kept, pd.DataFrame(added, frame.index)], axis=1)

    def as_in_training(self, series: pd.Series, variable: Variable) -> Column:
        """A frame's column in the variable's kind."""
        from flowminer.core.reading.stream import as_in_training

        column = as_in_training(series, variable)
        if kind_of(column) == Kind.TEXT and pd.api.types.infer_dtype(series) not in ("string", "categorical"):
            return self.respelled(variable.name, column)
        return column

    def respelled(self, name: str, texts: pd.Categorical) -> Column:
        """Text made from numbers or Booleans, with the levels spelled as they were in training."""
        aliases = self.aliases(name)
        return relabeled(texts.codes, [aliases.get(text, text) for text in texts.categories]) if aliases else texts

    def aliases(self, name: str) -> dict[str, str]:
        return next((baseline.aliases() for baseline in self.baselines or () if baseline.name == name), {})

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, which `flowminer.load_model` and `flowminer score` read."""
        from flowminer.core.model_file import write_model

        write_model(self, Path(path))

    def check_columns(self, names: Sequence[str]) -> None:
        counts = Counter(names)
        if absent := [variable.name for variable in self.inputs if not counts[variable.name]]:
            others = counts.keys() - {variable.name for variable in self.inputs}
            alike = get_close_matches(absent[0].casefold(), by_folded := {str(n).casefold(): n for n in others}, 1)
            remedy = f"Is '{by_folded[alike[0]]}' meant? Rename it." if alike else "Add or rename the column."
            raise DataError(f"The rows to score lack {listed(absent)}, which the model needs. {remedy}")
        if repeated := [variable.name for variable in self.inputs if counts[variable.name] > 1]:
            raise DataError(f"The rows to score have more than one column {listed(repeated)}. Keep one.")

    def displaced(self, names: Sequence[str]) -> dict[str, str]:
        """New names for those of a table's columns that scoring would overwrite, such as earlier predictions.

        An input that the path itself rewrites is replaced, as it was in the workflow.
        """
        taken, renamed = set(names), {}
        inputs = {variable.name for variable in self.inputs}
        for name in self.added_names:
            if name in taken and name not in inputs:
                previous = f"PREVIOUS_{name}"
                while previous in taken:
                    previous = f"PREVIOUS_{previous}"
                renamed[name] = previous
                taken.add(previous)
        return renamed

    def with_flags(self) -> Model:
        """The model with its flags as ordinary steps and outputs."""
        steps, outputs, slots = list(self.steps), dict(self.outputs), self.slot_kinds()
        for name, expression in self._flags().items():
            step, outputs[name] = Derive(name, expression), unused_name(name, slots)
            steps.append(BoundStep("flags", step, {read: read for read in step.reads}, {name: outputs[name]}))
        return replace(self, steps=tuple(steps), outputs=outputs, baselines=None)

    def slot_kinds(self) -> dict[str, Kind]:
        kinds = {variable.name: variable.kind for variable in self.inputs}
        for bound in self.steps:
            read = {name: kinds[slot] for name, slot in bound.reads.items()}
            kind = result_kind(bound.step.expression, read) if isinstance(bound.step, Derive) else None
            kinds |= dict.fromkeys(bound.writes.values(), kind or Kind.NUMBER)
        return kinds

    @property
    def added_names(self) -> tuple[str, ...]:
        """Every column that `score` adds."""
        return (*self.outputs, *(() if self.baselines is None else (MISSING_FLAG, UNSEEN_FLAG)))

    @property
    def disclosure(self) -> str:
        """What to tell whoever exports a model that holds training rows; empty if it holds none."""
        steps = (bound.step for bound in self.steps)
        rows = sum(len(step.rows) for step in steps if isinstance(step, ReferenceSet) and step.holds_training_rows)
        if not rows:
            return ""
        return f"This model contains {counted(rows, 'training row')}, which anyone who is given it can read back."

    def heading(self) -> list[str]:
        """What the model is, for the top of its score code."""
        lines = [self.disclosure] if self.disclosure else []
        if origin := self.provenance:
            workflow = f" from the workflow '{origin.workflow}'" if origin.workflow else ""
            lines.append(f"Written by FlowMiner {origin.flowminer}{workflow}.")
            lines.append(f"Fitted on {counted(origin.training_rows, 'row')} of {origin.source}.")
            lines.append(f"Path: {', '.join(origin.nodes)}")
        lines.append(f"Needs: {listed((variable.name for variable in self.inputs), 30) or 'no columns'}")
        return [*lines, f"Adds: {listed(self.added_names, 30)}"]

    def _flags(self) -> dict[str, Expression]:
        if self.baselines is None:
            return {}
        missing: list[Expression] = [call("is_missing", Name(baseline.name)) for baseline in self.baselines]
        unseen: list[Expression] = [
            lookup(Name(baseline.name), dict.fromkeys(baseline.levels, 0.0), default=1.0, missing=0.0)
            for baseline in self.baselines
            if baseline.has_all_levels
        ]
        return {
            MISSING_FLAG: call("add", *missing or [Constant(0.0)]),
            UNSEEN_FLAG: call("add", *unseen or [Constant(0.0)]),
        }
