"""Fits that lie before a merge, append, aggregate or score, where no refit can reach them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from flowminer.core.columns import Ints
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, listed
from flowminer.core.node import Capability, Node
from flowminer.core.replay import ChoosingRows, LookingUp, ReadingTable
from flowminer.core.scoring import model_first
from flowminer.core.variables import Variable, chosen_variables


@dataclass(frozen=True)
class Ancestry:
    nodes: Mapping[str, Node]
    links: Mapping[str, Sequence[str]]
    output_of: Callable[[str], Dataset]

    def start(self, node: str) -> str:
        """The table that the node's row ids count in."""
        while not self.nodes[node].can(Capability.STARTS_PATH) and self.links[node]:
            node = self.links[node][0]
        return node

    def table(self, node: str) -> str:
        start = self.nodes[self.start(node)]
        return start.table_identity() if isinstance(start, ReadingTable) else start.id

    def is_scorer(self, node: str) -> bool:
        abilities = (Capability.STARTS_PATH, Capability.NEEDS_MODELS)
        return bool(self.links[node]) and all(map(self.nodes[node].can, abilities))

    def fit_and_table(self, scorer: str) -> tuple[str, str]:
        sources = self.links[scorer]
        fitted, table = model_first(list(map(self.output_of, sources)))
        return sources[fitted], sources[table]

    def check_divisible(self, origin: str) -> None:
        """Refuse to hold out rows of `origin` if a node before it has learned from them."""
        earlier = self._upstream(self.links[origin])
        if supervised := sorted(name for name in earlier if self.nodes[name].can(Capability.SUPERVISED)):
            fault = f"{listed(supervised)} learns from the target"
        elif learners := self._learners_of(origin, earlier):
            fault = f"{listed(learners)} learns from the rows"
        else:
            return
        raise DataError(
            f"{fault} before '{origin}', where it cannot be refitted without the held-out rows. "
            f"Move it after '{origin}'."
        )

    def check_held_out(self, table: str, row_ids: Ints, branches: Iterable[str]) -> None:
        if not len(row_ids):
            return

        def has_learned(learner: str) -> bool:
            fitted = self.output_of(learner)
            if self.table(learner) == self.table(table):
                return bool(np.isin(row_ids, fitted.train.row_ids).any())
            # Row ids do not carry across a new table, but partitions do.
            return not fitted.partition.any() or self._dividers(learner).isdisjoint(self._dividers(table))

        if learners := list(filter(has_learned, self._learners_of(table, _reached(branches, self._unrefitted)))):
            raise DataError(
                f"{listed(learners)} learned from rows of '{table}' that are held out here, which would flatter any "
                "model. Feed it from the same Partition, or move it after the tables are joined."
            )

    def chosen_by(self, branch: str, table: str) -> list[Variable]:
        variables = []
        for name in self.fed_like(table, self._upstream([branch]) - self._upstream([table])):
            if isinstance(node := self.nodes[name], ChoosingRows):
                variables += chosen_variables(self.output_of(name).traced().variables, node.columns_read())
        return variables

    def _learners_of(self, table: str, among: Iterable[str]) -> list[str]:
        return self.fed_like(table, (name for name in among if self.nodes[name].can(Capability.LEARNS)))

    def fed_like(self, table: str, among: Iterable[str]) -> list[str]:
        """Those that read a source which supplies the table's rows, and not a mere lookup table."""
        sources = self._sources(_reached([table], self._row_suppliers))
        return sorted(name for name in among if sources & self._sources(self._upstream([name])))

    def _sources(self, among: Iterable[str]) -> set[str]:
        return {self.table(name) for name in among if not self.links[name]}

    def _upstream(self, ends: Iterable[str]) -> set[str]:
        return _reached(ends, self.links.__getitem__)

    def _row_suppliers(self, name: str) -> Sequence[str]:
        if self.is_scorer(name):
            return self.fit_and_table(name)[1:]
        node = self.nodes[name]
        return node.row_suppliers(self.links[name]) if isinstance(node, LookingUp) else self.links[name]

    def _divides(self, name: str) -> bool:
        partitioned = [self.output_of(node).partition.any() for node in (name, *self.links[name])]
        return bool(partitioned[0]) and not any(partitioned[1:])

    def _dividers(self, node: str) -> set[str]:
        return set(filter(self._divides, _reached([node], self._row_suppliers)))

    def _unrefitted(self, name: str) -> Sequence[str]:
        """A node that divides the rows has refitted, or refused, whatever lies before it."""
        return () if self._divides(name) else self.links[name]


def _reached(ends: Iterable[str], before: Callable[[str], Iterable[str]]) -> set[str]:
    reached, waiting = set(), list(ends)
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += before(name)
    return reached
