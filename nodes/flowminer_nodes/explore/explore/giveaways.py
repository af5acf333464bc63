"""Finding inputs that predict the target so well that they probably come from it."""

from collections.abc import Sequence

import numpy as np

from flowminer.core.grouping import Groups, by_level, quantile_gaps
from flowminer.core.parallel import parallel_map
from flowminer.core.problem import Examples
from flowminer.core.sampling import lots
from flowminer.core.variables import Variable
from flowminer.core.worth import Response

SUSPICIOUS = 0.85
"""The share of the target's variance, adjusted for chance, that one honest input seldom explains."""
_MOST_ROWS = 20_000
_LEAST_ROWS = 20
_ROWS_PER_GROUP = 5
_MOST_GROUPS = 1000


def giveaways(examples: Examples, inputs: Sequence[Variable]) -> tuple[dict[str, float], int]:
    """The suspicious inputs, each with the share that it explains, and how many rows were looked at.

    Fine groups catch a copy, a recoding, a threshold, a curve, or a value that is missing for one class.
    """
    sample = _sample(examples)
    response = Response.of(sample)
    lines = len(sample)
    if response.rows < _LEAST_ROWS:
        return {}, lines
    most = int(np.clip(response.rows / _ROWS_PER_GROUP, 2, _MOST_GROUPS))

    def explained(variable: Variable) -> float:
        column = sample.data[variable.name]
        if variable.is_class:
            groups = by_level(column, variable, sample.weights, most)
        else:
            # Naming this many ranges would cost more than measuring them. NaN sorts last, into a group of its own.
            starts = np.append(quantile_gaps(column, most, sample.weights)[1], np.nan)
            groups = Groups(np.searchsorted(starts, column, "right"), [""] * (len(starts) + 1))
        table = response.table(groups)
        unexplained = 1 - response.grouped_r_square(groups, table)
        return 1 - unexplained * (response.rows - 1) / (response.rows - table.any(axis=1).sum())

    shares = parallel_map(explained, inputs, worthwhile=len(sample) > 10_000)
    return {v.name: share for v, share in zip(inputs, shares, strict=True) if share >= SUSPICIOUS}, lines


def _sample(examples: Examples) -> Examples:
    """Rows at random, with enough of a rare class to judge by."""
    if len(examples) <= _MOST_ROWS:
        return examples
    drawn = lots(examples.data.row_ids, 1, "giveaways")
    classes = examples.y if examples.y.dtype.kind == "i" else np.zeros(len(examples), np.intp)
    sizes = np.bincount(classes)
    quotas = np.maximum(sizes * _MOST_ROWS // len(examples), 10 * _LEAST_ROWS)
    return examples.take(np.flatnonzero(drawn < (quotas / np.maximum(sizes, 1))[classes]))
