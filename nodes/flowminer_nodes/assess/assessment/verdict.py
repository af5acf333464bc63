"""Choosing a champion, and saying in words how sure that choice is."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from flowminer.core.errors import DataError, listed
from flowminer.core.settings import setting
from flowminer.core.statistics import HIGHER_IS_BETTER, TITLES, Outcomes, readable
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
_RATES = ("misclassification", "wrong_decisions")
_SHORT_TITLES = {"ase": "ASE", "ase_at_priors": "ASE", "roc_index": "ROC", "mae": "MAE", "profit": "profit"}
_SHORT_TITLES |= dict.fromkeys(_RATES, "errors")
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
    return f"{value:.1%}" if statistic in _RATES else readable(value)


def direction(statistic: str) -> str:
    return f"{'higher' if statistic in HIGHER_IS_BETTER else 'lower'} is better"


def with_interval(estimate: Estimate, statistic: str) -> str:
    value, lower, upper = (figure(number, statistic) for number in estimate)
    return value if np.isnan(estimate.lower) else f"{value} (95% interval {lower} to {upper})"


def bottom_line(names: Sequence[str], gap: Difference | None, rows: float) -> list[str]:
    """One sentence for a reader in a hurry, from the models' names, best first. A lone model needs none."""
    if gap is None:
        return []
    if gap.is_clear and rows >= FEWEST_ROWS:
        return [f"'{names[0]}' wins, clearly ahead of the runner-up, '{names[1]}'."]
    return [f"'{names[0]}' comes first, but '{names[1]}' may be just as good."]


def in_brief(champion: str, statistic: str, value: float, rows: str) -> str:
    """For the canvas. It gives the figure that decided, since another could favor another model."""
    name = _SHORT_TITLES.get(statistic, TITLES[statistic])
    return f"{champion}: {name} {figure(value, statistic) if statistic in _RATES else readable(value, 3)} ({rows})"


def lead_in_words(champion: str, rival: str, gap: Difference, statistic: str, rows: float) -> str:
    """`gap` is the champion's figure less its rival's."""
    if np.isnan(gap.difference):
        return f"It cannot be compared with '{rival}' on these rows."
    if gap.difference == 0:
        return f"'{champion}' and '{rival}' are level."
    sign = np.sign(gap.difference)
    ahead = sign != as_loss(statistic)
    scale, unit = (100, " points") if statistic in _RATES else (1, "")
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


def in_everyday_terms(outcomes: Outcomes) -> str:
    """How the model does beside having none."""
    figures = outcomes.statistics()
    if not outcomes.is_class:
        explained = figures["r_squared"]
        clause = f" and explain {explained:.0%} of the target's variance" if explained > 0 else ""
        clause = ", which is no better than always giving the mean" if explained <= 0 else clause
        return f"Its predictions are off by {readable(figures['mae'])} on average{clause}."
    if outcomes.profit is not None:
        classes = outcomes.at_priors().confusion().sum(axis=1)
        blind = (classes @ outcomes.profit).max() / (classes.sum() or 1)
        gain = figures["profit"] - blind
        return (
            f"Its decisions earn {readable(abs(gain), 3)} a row {'less' if gain < 0 else 'more'} than deciding the "
            f"same for every row, which at best earns {readable(blind, 3)}."
        )
    right = 1 - figures.get("wrong_decisions", figures["misclassification"])
    commonest = outcomes.confusion().sum(axis=1).max() / outcomes.rows
    return f"It gets {right:.1%} of these rows right; always naming the commonest class would get {commonest:.1%}."
