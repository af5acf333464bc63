"""Choosing a champion, and saying in words how sure that choice is."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

import numpy as np

from flowminer.core.errors import DataError, listed
from flowminer.core.settings import setting
from flowminer.core.statistics import HIGHER_IS_BETTER, TITLES, readable
from flowminer.core.uncertainty import Difference, Estimate

Statistic = Literal[
    "auto",
    "ase",
    "misclassification",
    "log_loss",
    "roc_index",
    "gini",
    "ks",
    "rmse",
    "mae",
    "r_squared",
    "profit",
    "wrong_decisions",
]
FEWEST_ROWS = 30
"""With fewer, the normal approximation behind a comparison claims too much."""


def statistic_setting(what: str) -> Any:
    return setting("auto", f"What picks the {what}. Auto is the profit if there is a matrix, else the squared error.")


def resolve(statistic: Statistic, offered: Collection[str]) -> str:
    """The statistic to judge by, among those that every model has."""
    if statistic == "auto":
        return next(name for name in ("profit", "ase_at_priors", "ase") if name in offered)
    if statistic in offered:
        return statistic
    if statistic in ("profit", "wrong_decisions"):
        remedy = "Give the target a profit or cost matrix" + " or add a Cutoff node" * (statistic != "profit")
        raise DataError(f"The statistic {statistic} needs every model to make decisions. {remedy}.")
    choices = listed((name for name in offered if name in TITLES and name != "ase_at_priors"), 12)
    raise DataError(f"The statistic {statistic} does not apply to this target. Choose from {choices}.")


def as_loss(statistic: str) -> int:
    """The sign that makes lower better."""
    return -1 if statistic in HIGHER_IS_BETTER else 1


def best_first(figures: Mapping[Any, float], statistic: str) -> list[Any]:
    """Of equals, the earlier wins."""
    if np.isnan(list(figures.values())).all():
        raise DataError(
            f"The {TITLES[statistic]} is undefined on rows with a single target value. Use more rows, or ase."
        )
    return sorted(figures, key=lambda name: (np.isnan(figures[name]), as_loss(statistic) * figures[name]))


def figure(value: float, statistic: str) -> str:
    return f"{value:.1%}" if statistic in ("misclassification", "wrong_decisions") else readable(value)


def direction(statistic: str) -> str:
    return f"{'higher' if statistic in HIGHER_IS_BETTER else 'lower'} is better"


def with_interval(estimate: Estimate, statistic: str) -> str:
    value, lower, upper = (figure(number, statistic) for number in estimate)
    return value if np.isnan(estimate.lower) else f"{value} (95% interval {lower} to {upper})"


def lead_in_words(champion: str, rival: str, gap: Difference, statistic: str, rows: float) -> str:
    """`gap` is the champion's figure less its rival's."""
    if np.isnan(gap.difference):
        return f"It cannot be compared with '{rival}' on these rows."
    if gap.difference == 0:
        return f"'{champion}' and '{rival}' are level."
    sign = np.sign(gap.difference)
    ahead = sign != as_loss(statistic)
    scale, unit = (100, " points") if figure(0, statistic).endswith("%") else (1, "")
    size, lower, upper = (
        readable(scale * n, 2) for n in (abs(gap.difference), *sorted([sign * gap.lower, sign * gap.upper]))
    )
    stands = f"'{champion}' is {'ahead of' if ahead else 'behind'} '{rival}' by {size}{unit}"
    if rows < FEWEST_ROWS or np.isnan(gap.p_value):
        return f"{stands}, but there are too few rows to tell whether that is more than chance."
    stands += f" (95% interval {lower} to {upper})"
    if gap.is_clear:
        return f"{stands}. That {'lead' if ahead else 'gap'} is real: chance alone would rarely give one so large."
    return f"{stands}. That is too close to call: on other rows the order could well be reversed."


def in_everyday_terms(figures: Mapping[str, float], baseline: float) -> str:
    """`baseline` is the commonest class's share of the rows."""
    if "misclassification" not in figures:
        explained = figures["r_squared"]
        clause = f" and explain {explained:.0%} of the target's variance" if explained > 0 else ""
        clause = ", which is no better than always giving the mean" if explained <= 0 else clause
        return f"Its predictions are off by {readable(figures['mae'])} on average{clause}."
    wrong = figures.get("wrong_decisions", np.nan)
    wrong, does = (figures["misclassification"], "It classifies") if np.isnan(wrong) else (wrong, "Its rule decides")
    return f"{does} {1 - wrong:.1%} of these rows rightly; always naming the commonest class would get {baseline:.1%}."
