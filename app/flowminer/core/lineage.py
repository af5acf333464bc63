"""The graph of fitted steps that leads from a raw table to each column of a dataset.

A column's values live in a slot. A step that rewrites `age` fills a new slot, so branches that
treat the same column differently can meet in an ensemble without colliding.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from flowminer.core.errors import missing_column
from flowminer.core.steps import Step
from flowminer.core.variables import Variable, Variables


@dataclass(frozen=True)
class BoundStep:
    """A step, with the slot behind each name that it reads and writes."""

    node: str
    step: Step
    reads: Mapping[str, str]
    writes: Mapping[str, str]


@dataclass(frozen=True)
class Lineage:
    raw: Mapping[str, Variable]
    """The raw table's variables. A raw column's slot is its name."""
    steps: tuple[BoundStep, ...]
    slots: Mapping[str, str]
    """The slot behind each column's name."""

    @classmethod
    def start(cls, variables: Variables) -> Lineage:
        return cls(dict(variables), (), {name: name for name in variables})

    def extended(self, node: str, steps: Iterable[Step]) -> Lineage:
        slots, bound, fit = dict(self.slots), [], uuid.uuid4().hex
        for index, step in enumerate(steps):
            if absent := [name for name in step.reads if name not in slots]:
                raise missing_column(absent[0], slots)
            reads = {name: slots[name] for name in step.reads}
            writes = {name: f"{fit}.{index}.{name}" for name in step.outputs}
            bound.append(BoundStep(node, step, reads, writes))
            slots |= writes
        return replace(self, steps=(*self.steps, *bound), slots=slots)

    def joined(self, other: Lineage, aliases: Mapping[str, str]) -> Lineage:
        """This lineage, also offering some of `other`'s columns; `aliases` maps each new name to its name there."""
        filled = {slot for bound in self.steps for slot in bound.writes.values()}
        added = [bound for bound in other.steps if filled.isdisjoint(bound.writes.values())]
        slots = {alias: other.slots[name] for alias, name in aliases.items()}
        return Lineage({**other.raw, **self.raw}, (*self.steps, *added), {**self.slots, **slots})

    def needed_for(self, names: Sequence[str]) -> tuple[list[Variable], list[BoundStep]]:
        """The raw variables and the steps, in order, that these columns depend on."""
        wanted, steps = {self.slots[name] for name in names}, []
        for bound in reversed(self.steps):
            if not wanted.isdisjoint(bound.writes.values()):
                wanted.update(bound.reads.values())
                steps.append(bound)
        return [variable for name, variable in self.raw.items() if name in wanted], steps[::-1]
