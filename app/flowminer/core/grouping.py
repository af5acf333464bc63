"""Sorting a column's rows into a few named groups: ranges of a number, or a class variable's levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from flowminer.core.columns import (
    MISSING,
    UNSEEN,
    Column,
    Floats,
    Ints,
    count_levels,
    encode,
    in_level_order,
)
from flowminer.core.errors import counted
from flowminer.core.parallel import row_blocks
from flowminer.core.variables import Value, Variable, level_text

MISSING_LABEL = "(missing)"
_FEW_CUTS = 100


@dataclass(frozen=True, eq=False)
class Groups:
    codes: Ints
    """Each row's position in `labels`."""
    labels: list[str]
    """The last is always that of missing values, whether or not there are any."""

    def __len__(self) -> int:
        return len(self.labels)

    def totals(self, values: Floats | None = None) -> Floats:
        """Each group's sum of the values, or its rows."""
        return np.bincount(self.codes, values, len(self)).astype(np.float64)

    def crossed(self, others: Ints, count: int, weights: Floats | None = None) -> Floats:
        """Rows by group (down) and by one of `count` other codes (across)."""
        cells = np.bincount(self.codes * count + others, weights, len(self) * count)
        return cells.reshape(len(self), count).astype(np.float64)


def by_level(column: Column, variable: Variable, weights: Floats | None, most: int) -> Groups:
    """A group for each of the `most` commonest levels, and one for any others."""
    counts = count_levels(column, weights)
    levels = commonest_levels(counts, variable, most)
    labels = [level_text(level) for level in levels]
    if len(levels) < len(counts):
        labels.append(f"({counted(len(counts) - len(levels), 'other')})")
    positions = np.arange(len(levels) + 2)
    positions[[UNSEEN, MISSING]] = len(levels), len(labels)
    return Groups(positions.take(encode(column, levels)), [*labels, MISSING_LABEL])


def commonest_levels(counts: dict[Value, float], variable: Variable, most: int) -> list[Value]:
    """In the variable's own order."""
    return in_level_order(sorted(sorted(counts, key=lambda level: -counts[level])[:most]), variable)


def by_range(numbers: Floats, cuts: Sequence[float]) -> Groups:
    """The groups that the formula `bin` gives: a value equal to a cut goes above it."""
    if len(cuts) > _FEW_CUTS:
        codes = np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(cuts, numbers, "right"))
    else:
        # Comparing a cached block with each cut is several times faster than a binary search.
        codes = np.empty(len(numbers), np.intp)
        for block in row_blocks(len(numbers), 16):
            values = numbers[block]
            reached = np.isnan(values).view(np.uint8) * np.uint8(len(cuts) + 1)
            for cut in cuts:
                reached += (values >= cut).view(np.uint8)
            codes[block] = reached
    return Groups(codes, [*range_labels(cuts), MISSING_LABEL])


def range_labels(cuts: Sequence[float]) -> list[str]:
    texts = [level_text(cut) for cut in cuts]
    if not texts:
        return ["any"]
    return [f"< {texts[0]}", *(f"{low} to < {high}" for low, high in pairwise(texts)), f">= {texts[-1]}"]


def quantile_cuts(numbers: Floats, bins: int, weights: Floats | None = None) -> list[float]:
    """Cuts that give the bins rows as nearly equal as ties allow. With few values, each gets its own bin."""
    lows, highs = quantile_gaps(numbers, bins, weights)
    return list(map(short_number_between, lows.tolist(), highs.tolist()))


def quantile_gaps(numbers: Floats, bins: int, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The values just below and just above each of the quantile cuts."""
    if weights is None:
        ordered = np.sort(numbers)
        ordered, reached = ordered[: np.searchsorted(ordered, np.nan)], None
    else:
        known = np.flatnonzero(~np.isnan(numbers) & (weights > 0))
        order = known[np.argsort(numbers[known])]
        ordered, reached = numbers[order], np.cumsum(weights[order])
    last_of_value = np.flatnonzero(ordered[1:] != ordered[:-1])
    if len(last_of_value) >= bins:
        below, total = (last_of_value + 1.0, len(ordered)) if reached is None else (reached[last_of_value], reached[-1])
        wanted = total * np.arange(1, bins) / bins
        after = np.searchsorted(below, wanted).clip(1, len(below) - 1)
        nearest = after - (wanted - below[after - 1] < below[after] - wanted)
        last_of_value = last_of_value[np.unique(nearest)]
    return ordered[last_of_value], ordered[last_of_value + 1]


def short_number_between(low: float, high: float) -> float:
    """A number with few digits, above `low` and at most `high`, so that a label can state a cut exactly."""
    middle, coarsest = low / 2 + high / 2, -math.ceil(math.log10(min(high - low, 1e300)))
    for digits in range(coarsest, coarsest + 3):
        for candidate in (round(middle, digits), round(high, digits)):
            if low < candidate <= high:
                return candidate + 0.0
    return high
