"""The rows and inputs on which a search for rules runs, so that its cost does not grow with the table."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from flowminer.core.columns import Column, Floats, Ints
from flowminer.core.errors import counted
from flowminer.core.node import Context
from flowminer.core.problem import Examples, Problem
from flowminer.core.variables import Variable
from flowminer.core.worth import ranked, worth_table
from flowminer_nodes.model.rules.conditions import Condition, candidate_conditions
from flowminer_nodes.model.rules.row_sets import RowSets

MAX_INPUTS = 100


@dataclass(frozen=True, eq=False)
class Sample:
    inputs: list[Variable]
    columns: dict[str, Column]
    y: Ints
    stands_for: Floats
    """For each class, the training rows behind one row here."""

    @classmethod
    def of(cls, problem: Problem, most: int, seed: int, context: Context) -> Sample:
        """Up to about `most` rows. Rare classes are kept whole, and a frequency repeats its row."""
        train = problem.train
        totals = np.bincount(train.y, train.weights).astype(np.float64)
        wanted = np.maximum(totals.round(), np.bincount(train.y))
        weights = np.ones(len(train)) if train.weights is None else train.weights
        copies, random = np.zeros(len(train), np.intp), np.random.default_rng(seed)
        for index, quota in enumerate(_quotas(wanted, most)):
            members = random.permutation(np.flatnonzero(train.y == index))
            reached = np.floor(np.cumsum(weights[members]) * (quota / totals[index]) + 0.5)
            copies[members] = np.maximum(np.diff(reached, prepend=0), len(members) <= quota)
        rows = np.repeat(np.arange(len(train)), copies)
        if not copies.all():
            context.note(
                "searched_a_sample",
                f"The search for rules reads {len(rows):,} of the {counted(len(train), 'training row')}, "
                "keeping rare classes whole. The table's figures count them all.",
            )
        data, y = train.data.take(rows), train.y[rows]
        inputs = problem.inputs
        if len(inputs) > MAX_INPUTS:
            worth = ranked(worth_table(Examples(data, y, None), inputs), "information_gain")
            strongest = set(worth["variable"].head(MAX_INPUTS))
            inputs = [variable for variable in inputs if variable.name in strongest]
            context.note(
                "strongest_inputs",
                f"Of {len(problem.inputs):,} inputs, the search uses the {MAX_INPUTS} that say most about the target.",
            )
        return cls(inputs, {variable.name: data[variable.name] for variable in inputs}, y, totals / np.bincount(y))

    def conditions(self, negations: bool = True) -> tuple[list[Condition], RowSets]:
        """The candidate conditions in column order, and the rows that meet each."""
        found = [one for v in self.inputs for one in candidate_conditions(v, self.columns[v.name], self.y, negations)]
        return found, RowSets((condition.holds(self.columns) for condition in found), self.y)


def condition_cost(rows: int, candidates: int) -> float:
    """The log likelihood that a condition must earn, about what the best of so many earns by luck.

    A table of a few dozen rows could pay for none, so it is charged less.
    """
    return float(min(0.9 * np.log(max(candidates, 4)), rows / 30))


def _quotas(sizes: Floats, most: int) -> Floats:
    """Cut the largest classes down to one size, so that all add up to `most`."""
    rising = np.sort(sizes)
    ceilings = (most - (np.cumsum(rising) - rising)) / np.arange(len(sizes), 0, -1)
    return np.minimum(sizes, np.floor(ceilings.max()))
