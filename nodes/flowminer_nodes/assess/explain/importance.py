"""Permutation importance."""

from collections.abc import Sequence

import numpy as np

from flowminer_nodes.assess.explain.probe import Probe

_MOST_ONE_BY_ONE = 150
_GROUPS, _GROUPS_KEPT = 64, 16


def importances(probe: Probe, judge: Probe, seed: int) -> dict[str, float]:
    """The growth in `judge`'s error when an input takes shuffled values from `probe`'s rows.

    Each shuffle scores every input, so the work grows with the square of their number. Many inputs are
    therefore shuffled in groups first, and only the groups that matter most go on.
    """
    order = np.random.default_rng(seed).permutation(len(judge.raw)) % len(probe.raw)

    def growth(names: Sequence[str]) -> float:
        return judge.loss_with({name: probe.raw[name][order] for name in names})

    names = [variable.name for variable in probe.model.inputs]
    while len(names) > _MOST_ONE_BY_ONE:
        groups = sorted((names[start::_GROUPS] for start in range(_GROUPS)), key=growth, reverse=True)
        names = [name for group in groups[:_GROUPS_KEPT] for name in group]
    return {name: growth([name]) for name in names}
