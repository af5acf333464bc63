"""Coding every input once as small whole numbers, so that a node's histogram is one counting pass."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flowminer.core.columns import Floats, Ints
from flowminer.core.parallel import parallel_map, row_blocks
from flowminer.core.steps.trees import Split
from flowminer.core.variables import Value

_GRID = 1 << 14


@dataclass(frozen=True, eq=False)
class Binned:
    """One input: a bin for each level or range of numbers, and a last one for missing values."""

    name: str
    codes: Ints
    levels: Sequence[Value] = ()
    ordered: bool = True
    lows: Floats | None = None
    highs: Floats | None = None
    """The least and the greatest number in each bin."""

    @property
    def missing_bin(self) -> int:
        return len(self.levels) if self.lows is None else len(self.lows)

    def branch_of_bins(self, split: Split) -> Ints:
        if self.lows is not None:
            return np.append(
                np.searchsorted(split.cuts, self.lows, "left" if split.inclusive else "right"), split.missing
            )
        branch = {level: index for index, group in enumerate(split.groups) for level in group}
        return np.array([*(branch.get(level, split.unseen) for level in self.levels), split.missing])


def bin_levels(name: str, positions: Ints, levels: Sequence[Value], ordered: bool) -> Binned:
    """`positions` are negative where the value is missing."""
    codes = np.where(positions < 0, len(levels), positions).astype(np.min_scalar_type(len(levels)))
    return Binned(name, codes, levels, ordered)


def bin_numbers(name: str, numbers: Floats, most: int | None, cuts: Sequence[float] = ()) -> Binned:
    """A bin for each distinct number or, past `most`, that many of about equal size. No bin straddles a cut."""
    ordered = np.sort(numbers)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])
    if most and len(starts) > most:
        # A value that fills much of the column, such as zero, must not leave the rest with few bins.
        shares = np.linspace(0, 1, most, endpoint=False)
        by_rows = np.searchsorted(ordered, ordered[(shares[::2] * len(ordered)).astype(np.intp)])
        by_values = starts[(shares[1::2] * len(starts)).astype(np.intp)]
        at_cuts = np.concatenate([np.searchsorted(ordered, cuts, side) for side in ("left", "right")])
        starts = np.unique(np.concatenate([by_rows, by_values, at_cuts[at_cuts < len(ordered)]]))
    lows, highs = ordered[starts], ordered[np.append(starts[1:], len(ordered))[: len(starts)] - 1]
    return Binned(name, _locate(numbers, lows).astype(np.min_scalar_type(len(lows))), lows=lows, highs=highs)


def _locate(numbers: Floats, lows: Floats) -> Ints:
    """Each number's bin. A fine even grid settles most rows, since a binary search for each is slow."""
    edges = np.append(lows[1:], np.nan)[: len(lows)]  # NaN sorts last, which puts missing values in the extra bin.
    if len(numbers) < _GRID or len(lows) < 2 or not 1e-300 < lows[-1] - lows[0] < 1e300:
        return np.searchsorted(edges, numbers, "right")

    def cell(values: Floats) -> Ints:
        return np.fmin((values - lows[0]) * (_GRID / (lows[-1] - lows[0])), _GRID).astype(np.intp)

    edges_in_cell = np.bincount(cell(edges), minlength=_GRID + 1)
    codes = np.where(edges_in_cell, -1, np.cumsum(edges_in_cell)).astype(np.int32).take(cell(numbers))
    unsure = np.flatnonzero(codes < 0)
    codes[unsure] = np.searchsorted(edges, numbers[unsure], "right")
    return codes


class Histogram(NamedTuple):
    bins: Ints
    """The bins that hold any rows, numbered across all inputs."""
    sums: Floats
    """For each of them: a line for each class's rows, or else for the rows and for their targets' sum."""

    def less(self, part: Histogram, interval: bool) -> Histogram:
        sums = self.sums.copy()
        sums[:, np.searchsorted(self.bins, part.bins)] -= part.sums
        filled = (sums[0] if interval else sums.sum(axis=0)) > 1e-9
        return Histogram(self.bins[filled], sums[:, filled])


class BinnedTable:
    """The training rows, ready for counting. `classes` is 0 for an interval target."""

    def __init__(self, inputs: Sequence[Binned], y: np.ndarray, classes: int, weights: Floats | None) -> None:
        self.inputs, self.classes, self.weights = inputs, classes, weights
        self.center = 0.0 if classes else float(np.average(y, weights=weights))
        self.y = y if classes else y - self.center
        sizes = [binned.missing_bin + 1 for binned in inputs]
        self.first_bin = np.cumsum([0, *sizes])
        self.owner = np.repeat(np.arange(len(inputs)), sizes)
        self.is_missing = np.zeros(len(self.owner), bool)
        self.is_missing[self.first_bin[1:] - 1] = True
        self.unordered = np.array([not binned.ordered for binned in inputs])
        # A cell is a bin and a class, numbered so that a node needs only to count its rows' cells.
        cell_type = np.min_scalar_type(len(self.owner) * max(classes, 1))
        self._cells = np.empty((len(y), len(inputs)), cell_type)

        def fill(block: slice) -> None:
            cells = np.array([binned.codes[block] for binned in inputs], cell_type)
            cells += self.first_bin[:-1, None].astype(cell_type)
            if classes:
                cells += (y[block] * len(self.owner)).astype(cell_type)
            self._cells[block] = cells.T

        parallel_map(fill, row_blocks(len(y), 2 * len(inputs)))

    def totals(self, rows: Ints) -> Floats:
        """Each class's rows, or else the rows, their targets' sum and their sum of squares."""
        y, weights = self.y.take(rows), None if self.weights is None else self.weights.take(rows)
        if self.classes:
            return np.bincount(y, weights, self.classes).astype(np.float64)
        weighted = y if weights is None else y * weights
        return np.array([len(y) if weights is None else weights.sum(), weighted.sum(), weighted @ y])

    def histogram(self, rows: Ints) -> Histogram:
        width, bins = len(self.inputs), len(self.owner)
        if len(rows) * width * 16 < bins * max(self.classes, 1):
            cells = self._cells.take(rows, axis=0).ravel()
            used, compact = np.unique(cells % bins, return_inverse=True)
            return Histogram(
                used.astype(np.intp), self._count(compact + cells // bins * np.intp(len(used)), rows, len(used))
            )

        def count(block: slice) -> Floats:
            return self._count(self._cells.take(rows[block], axis=0).ravel(), rows[block], bins)

        # Blocks small enough for the cache, unless the histogram itself is larger than that.
        blocks = row_blocks(len(rows), 4 * width if bins < 1 << 16 else 1)
        sums = np.add.reduce(parallel_map(count, blocks, worthwhile=len(blocks) > 3))
        used = np.flatnonzero(sums.sum(axis=0) if self.classes else sums[0])
        return Histogram(used, sums.take(used, axis=1).astype(np.float64, copy=False))

    def _count(self, cells: Ints, rows: Ints, bins: int) -> Floats:
        width = len(self.inputs)
        weights = None if self.weights is None else self.weights.take(rows).repeat(width)
        if self.classes:
            return np.bincount(cells, weights, self.classes * bins).reshape(self.classes, bins).astype(np.float64)
        cells, y = cells.astype(np.intp), self.y.take(rows).repeat(width)
        return np.array(
            [np.bincount(cells, weights, bins), np.bincount(cells, y if weights is None else y * weights, bins)]
        )
