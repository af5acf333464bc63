"""Choosing rows at random in a way that replays can repeat."""

import zlib

import numpy as np

from flowminer.core.columns import Bools, Floats, Ints
from flowminer.core.dataset import Dataset


def lots(row_ids: Ints, seed: int, purpose: str) -> Floats:
    """A random number for each row that depends on its id alone, not on its partition or on the other rows.

    Each `purpose` has its own numbers, so that one sample taken from another is not skewed by it.
    """
    generator = np.random.default_rng([seed, zlib.crc32(purpose.encode())])
    return generator.random(row_ids.max(initial=0) + 1)[row_ids]


def lowest(drawn: Floats, strata: Ints, quotas: Ints) -> Bools:
    """In each stratum, its quota of the rows with the lowest lots."""
    chosen = np.zeros(len(drawn), bool)
    sizes = np.bincount(strata, minlength=len(quotas))
    order = np.argsort(strata + drawn / 2)
    place = np.arange(len(drawn)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    chosen[order[place < np.repeat(quotas, sizes)]] = True
    return chosen


def counted_rows(data: Dataset) -> Dataset:
    """Without the rows whose frequency is 0 or missing."""
    return data if data.weights is None else data.take(data.weights > 0)


def random_rows(data: Dataset, most: int, purpose: str, seed: int = 1) -> Dataset:
    """At most this many rows, in their own order."""
    if len(data) <= most:
        return data
    return data.take(np.sort(np.argpartition(lots(data.row_ids, seed, purpose), most)[:most]))
