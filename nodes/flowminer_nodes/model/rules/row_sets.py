"""Sets of rows as bits, so that one machine word tests and counts 64 rows."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from flowminer.core.columns import Bools, Floats, Ints

Bits: TypeAlias = NDArray[np.uint64]


class RowSets:
    """The rows that meet each of some conditions. Each class has words of its own, so one pass counts them all."""

    def __init__(self, masks: Iterable[Bools], y: Ints) -> None:
        sizes = np.bincount(y)
        words = -(-sizes // 64)
        self._starts = np.cumsum(words) - words
        # The row behind each bit; the padding points past the last row.
        self._layout = np.full(64 * words.sum(), len(y))
        for index, start in enumerate(self._starts):
            self._layout[64 * start : 64 * start + sizes[index]] = np.flatnonzero(y == index)
        self.everyone = self._packed(np.ones(len(y), bool))
        self.meeting: Bits = np.array([self._packed(mask) for mask in masks], np.uint64).reshape(-1, words.sum())

    def count(self, sets: Bits) -> Floats:
        """The rows of each class, along the last axis in place of the words."""
        return np.add.reduceat(np.bitwise_count(sets), self._starts, axis=-1, dtype=np.uint32).astype(np.float64)

    def _packed(self, mask: Bools) -> Bits:
        return np.packbits(np.append(mask, False).take(self._layout)).view(np.uint64)


def log_likelihood(counts: Floats) -> Floats:
    """Of rows under their own class shares; classes run along the last axis."""
    rows = counts.sum(axis=-1)
    return (counts * np.log(np.maximum(counts, 1))).sum(axis=-1) - rows * np.log(np.maximum(rows, 1))


def split_gain(inside: Floats, whole: Floats) -> Floats:
    """The log likelihood gained by telling some rows from the rest of `whole`."""
    return log_likelihood(inside) + log_likelihood(whole - inside) - log_likelihood(whole)
