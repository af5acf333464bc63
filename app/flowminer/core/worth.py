"""How much one variable says about the target.

A table has a line for each group of rows and a column for each class, and holds weighted counts.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flowminer.core.columns import Floats, Ints, mean_and_deviation
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.grouping import Groups, by_level, by_range, quantile_cuts
from flowminer.core.node import Context
from flowminer.core.parallel import parallel_map
from flowminer.core.problem import Examples, Problem
from flowminer.core.variables import Role, Variable, with_role

MOST_BINS = 16
MOST_LEVELS = 1000
MEASURES = {
    "information_gain": "information gain (bits)",
    "chi_square": "chi-square",
    "r_square": "R-square",
    "binned_r_square": "binned R-square",
}


def entropy(counts: Floats) -> Any:
    """In bits, along the last axis; 0 where there are no rows."""
    totals = counts.sum(axis=-1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1) + 0.0


def information_gain(table: Floats) -> float:
    sizes = table.sum(axis=1)
    return max(float(entropy(table.sum(axis=0)) - sizes @ entropy(table) / (sizes.sum() or 1)), 0.0)


def gain_ratio(table: Floats) -> float:
    spread = float(entropy(table.sum(axis=1)))
    return information_gain(table) / spread if spread > 0 else 0.0


def chi_square(table: Floats) -> tuple[float, int]:
    """Pearson's statistic and its degrees of freedom. Empty groups and classes count for nothing."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return 0.0, 0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(((table - expected) ** 2 / expected).sum()), (table.shape[0] - 1) * (table.shape[1] - 1)


def weight_of_evidence(table: Floats) -> tuple[Floats, Floats]:
    """Each group's ln(share of non-events / share of events) and its part of the information value.

    The events are the first column. A group that lacks one class gets half a row of each, and an empty one 0.
    """
    shares = (table + 0.5 * (table == 0).any(axis=1, keepdims=True)) / table.sum(axis=0)
    evidence = np.where(table.any(axis=1), np.log(shares[:, 1] / shares[:, 0]), 0.0)
    return evidence, (shares[:, 1] - shares[:, 0]) * evidence


def bins_for(rows: float) -> int:
    """How many quantile bins stand in for an interval variable."""
    return int(np.clip(np.sqrt(rows) / 3, 2, MOST_BINS))


@dataclass(frozen=True, eq=False)
class Response:
    """A target, ready to be measured against many inputs. A class target counts as a 0/1 column for each class."""

    classes: Ints
    """Each row's class or, for an interval target, its quantile bin."""
    class_count: int
    centered: Floats | None
    """An interval target less its mean, times the weights."""
    weights: Floats | None
    rows: float
    squares: float
    """The sum of squares about the mean."""

    @classmethod
    def of(cls, examples: Examples) -> Response:
        y, weights = examples.y, examples.weights
        rows = float(len(y) if weights is None else weights.sum())
        if y.dtype.kind == "i":
            sizes = np.bincount(y, weights).astype(np.float64)
            return cls(y, len(sizes), None, weights, rows, rows - float(sizes @ sizes) / rows)
        bins = by_range(y, quantile_cuts(y, bins_for(rows), weights))
        offsets = y - mean_and_deviation(y, weights)[0]
        centered = offsets if weights is None else offsets * weights
        return cls(bins.codes, len(bins) - 1, centered, weights, rows, float(centered @ offsets))

    def table(self, groups: Groups) -> Floats:
        return groups.crossed(self.classes, self.class_count, self.weights)

    def grouped_r_square(self, groups: Groups, table: Floats) -> float:
        """The share of the target's variance that lies between the groups."""
        sizes = table.sum(axis=1)
        if self.centered is None:
            offsets = ((table - np.outer(sizes, table.sum(axis=0)) / self.rows) ** 2).sum(axis=1)
        else:
            offsets = groups.totals(self.centered) ** 2
        return self._share(float((offsets[sizes > 0] / sizes[sizes > 0]).sum()))

    def linear_r_square(self, numbers: Floats) -> float:
        """The share that a straight line explains, with missing values at the mean."""
        offsets = numbers - mean_and_deviation(numbers, self.weights)[0]
        offsets[np.isnan(offsets)] = 0
        weighted = offsets if self.weights is None else offsets * self.weights
        products = np.bincount(self.classes, weighted) if self.centered is None else self.centered @ offsets
        spread = float(weighted @ offsets)
        return self._share(float(np.sum(products**2)) / spread) if spread > 0 else 0.0

    def _share(self, explained: float) -> float:
        return min(explained / self.squares, 1.0) if self.squares > 0 else 0.0


def optional_problem(data: Dataset, context: Context) -> Problem | None:
    """The target to measure against, for a node that can do without one."""
    if not with_role(data.variables, Role.TARGET):
        return None
    try:
        return Problem.of("", data, context)
    except DataError as error:
        context.note("no_worth", f"Nothing is measured against the target. {error}")
        return None


def worth_table(
    examples: Examples, inputs: Sequence[Variable], progress: Callable[[float], None] = lambda share: None
) -> pd.DataFrame:
    """Every measure for each input, in the order given. Missing values are a group of their own.

    For each of `MEASURES`, a column `chance_…` gives what an unrelated input with as many groups would score.
    """
    from scipy.special import chdtrc

    response, lines = Response.of(examples), []
    for start in range(0, len(inputs), 16):
        batch = inputs[start : start + 16]
        lines += parallel_map(lambda v: _worth(examples, response, v), batch, worthwhile=len(examples) > 50_000)
        progress(len(lines) / len(inputs))
    table = pd.DataFrame(lines)
    freedom = table["degrees_of_freedom"]
    p_values = np.where(freedom > 0, chdtrc(freedom.clip(lower=1), table["chi_square"]), 1.0)
    table.insert(table.columns.get_loc("degrees_of_freedom") + 1, "p_value", p_values)
    return table


def ranked(table: pd.DataFrame, measure: str, allow_for_chance: bool = True) -> pd.DataFrame:
    """A worth table, best first and without its chance columns."""
    worth = table[measure] - allow_for_chance * table[f"chance_{measure}"]
    # An input with one group scores exactly its chance, 0, yet must not outrank a weak one.
    order = np.argsort(-worth.where(table["groups"] > 1, -np.inf).to_numpy(), kind="stable")
    return table.iloc[order].drop(columns=[f"chance_{name}" for name in MEASURES]).reset_index(drop=True)


def _worth(examples: Examples, response: Response, variable: Variable) -> dict[str, Any]:
    column, weights, rows = examples.data[variable.name], examples.weights, response.rows
    if variable.is_class:
        groups = by_level(column, variable, weights, int(np.clip(rows / 10, 20, MOST_LEVELS)))
    else:
        groups = by_range(column, quantile_cuts(column, bins_for(rows), weights))
    table = response.table(groups)
    count, (statistic, freedom) = int(table.any(axis=1).sum()), chi_square(table)
    grouped, per_term = response.grouped_r_square(groups, table), 1 / max(rows - 1, 1)
    is_binary = response.centered is None and response.class_count == 2
    return {
        "variable": variable.name,
        "groups": count,
        "missing_percent": 100 * table[-1].sum() / rows,
        "information_gain": information_gain(table),
        "gain_ratio": gain_ratio(table),
        "chi_square": statistic,
        "degrees_of_freedom": freedom,
        "cramers_v": (statistic / rows / max(min(count, response.class_count) - 1, 1)) ** 0.5,
        "r_square": grouped if variable.is_class else response.linear_r_square(column),
        "binned_r_square": grouped,
        **({"information_value": float(weight_of_evidence(table)[1].sum())} if is_binary else {}),
        "chance_information_gain": freedom / (2 * rows * np.log(2)),
        "chance_chi_square": freedom,
        "chance_r_square": (count - 1 if variable.is_class else 1) * per_term,
        "chance_binned_r_square": (count - 1) * per_term,
    }
