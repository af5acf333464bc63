"""Joining many small ordered groups into a few bins that tell most about the target."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from flowminer.core.columns import Floats
from flowminer.core.worth import entropy


def best_starts(table: Floats, sums: Floats | None, bins: int, least_rows: float, monotonic: bool) -> list[int]:
    """The groups at which a new bin starts.

    `table` has each group's rows by class. For an interval target, `sums` has each group's sum of the
    standardized target. The best cut is made first, for as long as one gains more than chance would.
    """
    sizes = table.sum(axis=1)
    tallies = table if sums is None else np.column_stack([sums, sizes])
    running = np.vstack([np.zeros(tallies.shape[1]), tallies.cumsum(axis=0)])
    reached = np.append(0, sizes.cumsum())
    fit: Callable[[Floats], Floats] = _class_fit if sums is None else _mean_fit
    # Schwarz's price for the cut's parameters, and a little more for having been picked from many.
    price = (tallies.shape[1] - 1) * np.log(max(reached[-1], 2)) + np.log(max(len(table), 1))
    edges = [0, len(table)]
    while len(edges) <= bins:
        gains = np.full(len(table), -np.inf)
        for low, high in pairwise(edges):
            at = np.arange(low + 1, high)
            at = at[np.minimum(reached[at] - reached[low], reached[high] - reached[at]) >= max(least_rows, 1e-9)]
            if len(at):
                whole = fit(running[high] - running[low])
                gains[at] = fit(running[at] - running[low]) + fit(running[high] - running[at]) - whole
        options = (sorted([*edges, int(at)]) for at in np.argsort(-gains, kind="stable") if gains[at] > price)
        chosen = next((option for option in options if not monotonic or _is_monotonic(running, reached, option)), None)
        if chosen is None:
            break
        edges = chosen
    return edges[1:-1]


def _class_fit(counts: Floats) -> Floats:
    """Twice the log likelihood."""
    return -2 * np.log(2) * counts.sum(axis=-1) * entropy(counts)


def _mean_fit(tallies: Floats) -> Floats:
    return tallies[..., 0] ** 2 / tallies[..., 1]


def _is_monotonic(running: Floats, reached: Floats, edges: list[int]) -> bool:
    changes = np.diff(np.diff(running[edges, 0]) / np.diff(reached[edges]))
    return bool((changes >= 0).all() or (changes <= 0).all())
