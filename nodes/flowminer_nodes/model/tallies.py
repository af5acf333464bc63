"""Turning a table of counts back into rows, for the models that sample, fold or count rows."""

from dataclasses import replace

import numpy as np

from flowminer.core.problem import Examples, Problem
from flowminer.core.variables import Role, with_role

_MOST_ROWS = 5000
_MOST_DISTINCT = 0.75


def with_tallies_spread(problem: Problem) -> Problem:
    """Repeat the lines of a small frequency table, so that holding out a row does not hide a whole cell.

    A frequency table lists the same inputs again for each outcome. Distinct rows with weights are left as they
    are, since a row's copies in other folds would reward a model for memorizing it.
    """
    train = problem.train
    if train.weights is None or len(train) >= _MOST_ROWS:
        return problem
    repeated = train.data.frame(variable.name for variable in problem.inputs).duplicated()
    if 1 - repeated.mean() > _MOST_DISTINCT:
        return problem
    copies = np.floor(train.weights * min(1, _MOST_ROWS / train.weights.sum())).clip(min=1)
    rows = np.repeat(np.arange(len(train)), copies.astype(np.intp))
    # Whole counts stay whole: what does not divide evenly goes to a line's first copies.
    each, spare = np.divmod(train.weights[rows], copies[rows])
    weights = each + (spare - (np.arange(len(rows)) - (np.cumsum(copies) - copies)[rows])).clip(0, 1)
    data, (frequency,) = train.data.take(rows), with_role(train.data.variables, Role.FREQUENCY)
    data = replace(data, columns={**data.columns, frequency.name: weights})
    return replace(problem, train=Examples(data, train.y[rows], weights))
