"""Holte's way to cut an interval input for 1R."""

import numpy as np

from flowminer.core.columns import Floats, Ints
from flowminer_nodes.model.rules.conditions import cut_between


def bucket_cuts(numbers: Floats, y: Ints, weights: Floats | None, min_bucket: float) -> list[float]:
    """Cuts between buckets whose majority classes differ.

    From the lowest value up, a bucket takes values until one class has `min_bucket` rows, and then for as long
    as no other class leads at the next value. Equal values stay together, so the order of rows never matters.
    """
    known = ~np.isnan(numbers)
    values, place = np.unique(numbers[known], return_inverse=True)
    y, weights = y[known], None if weights is None else weights[known]
    # For each class: the places where it has rows, its running total there, and where another class leads.
    places, totals, most = [], [], np.zeros(len(values))
    for label in np.unique(y):
        own = y == label
        counts = np.bincount(place[own], None if weights is None else weights[own], len(values))
        most = np.maximum(most, counts)
        places.append(np.flatnonzero(counts))
        totals.append(np.append(0.0, np.cumsum(counts[places[-1]])))
    leads = [at[np.diff(total) >= most[at] * (1 - 1e-9)] for at, total in zip(places, totals, strict=True)]
    # Along a run of neighboring places, a place less its position in the list stays the same.
    runs = [at - np.arange(len(at)) for at in leads]

    def rows_before(end: int) -> Floats:
        return np.array([total[np.searchsorted(at, end)] for at, total in zip(places, totals, strict=True)])

    cuts, start, previous = [], 0, -1
    while start < len(values):
        before = rows_before(start)
        needed = [np.searchsorted(total, had + min_bucket) for total, had in zip(totals, before, strict=True)]
        end = min((at[n - 1] + 1 for at, n in zip(places, needed, strict=True) if n <= len(at)), default=len(values))
        held = rows_before(end) - before
        majority = previous if previous >= 0 and held[previous] == held.max() else int(held.argmax())
        position = np.searchsorted(leads[majority], end)
        if position < len(leads[majority]) and leads[majority][position] == end:
            end += np.searchsorted(runs[majority], runs[majority][position], "right") - position
        if previous not in (-1, majority):
            cuts.append(cut_between(values[start - 1], values[start]))
        start, previous = end, majority
    return cuts
