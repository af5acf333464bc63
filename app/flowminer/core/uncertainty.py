"""How far a statistic could be from its value on all rows of the same kind. Every interval is 95% and analytic."""

import math
from typing import NamedTuple

import numpy as np

from flowminer.core.columns import Floats
from flowminer.core.ranking import Ranking
from flowminer.core.statistics import AT_PRIORS, Outcomes

Z = 1.959963984540054
_RATES = ("misclassification", "wrong_decisions")
_BOUNDS = {"roc_index": (0, 1), "gini": (-1, 1), "ks": (0, 1), "r_squared": (-np.inf, 1), "profit": (-np.inf, np.inf)}


class Estimate(NamedTuple):
    value: float
    lower: float
    upper: float


class Difference(NamedTuple):
    """One model's statistic less another's on the same rows. `p_value` is two-sided."""

    difference: float
    lower: float
    upper: float
    p_value: float

    @property
    def is_clear(self) -> bool:
        return self.p_value < 0.05


def wilson(rate: float, rows: float) -> Estimate:
    rate = min(max(rate, 0.0), 1.0)
    center, scale = rate + Z**2 / (2 * rows), 1 + Z**2 / rows
    reach = Z * math.sqrt(rate * (1 - rate) / rows + Z**2 / (4 * rows**2))
    return Estimate(rate, max((center - reach) / scale, 0.0), min((center + reach) / scale, 1.0))


def estimate(outcomes: Outcomes, statistic: str) -> Estimate:
    """Wilson's interval for an error rate, DeLong's for the ROC index, and the normal one for the others."""
    value = outcomes.statistics()[statistic]
    if statistic in _RATES:
        return wilson(value, outcomes.rows)
    if np.isnan(value):
        return Estimate(value, value, value)
    if statistic in ("roc_index", "gini"):
        error = _delong_error(outcomes.ranking) * (2 if statistic == "gini" else 1)
    else:
        error = _standard_error(_influence(outcomes, statistic), outcomes)
    return _within_bounds(statistic, value, Z * error)


def paired_difference(first: Outcomes, second: Outcomes, statistic: str) -> Difference:
    """Both hold the same rows in the same order. For the ROC index this is DeLong's test."""
    gap = first.statistics()[statistic] - second.statistics()[statistic]
    if np.isnan(gap):
        return Difference(gap, gap, gap, gap)
    error = _standard_error(_influence(first, statistic) - _influence(second, statistic), first)
    p_value = math.erfc(abs(gap) / error / math.sqrt(2)) if error else float(gap == 0)
    return Difference(gap, gap - Z * error, gap + Z * error, p_value)


def across_folds(values: Floats, held_per_fitted: float) -> Difference:
    """The mean of figures from folds, with Nadeau and Bengio's correction for their shared training rows.

    Without it, more repeats would make any difference look certain.
    """
    from scipy.special import stdtr, stdtrit

    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Difference(float(values[0]) if len(values) else np.nan, np.nan, np.nan, np.nan)
    mean, freedom = float(values.mean()), len(values) - 1
    error = math.sqrt(values.var(ddof=1) * (1 / len(values) + held_per_fitted))
    reach = float(stdtrit(freedom, 0.975)) * error
    p_value = 2 * float(stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)
    return Difference(mean, mean - reach, mean + reach, p_value)


def fold_mean(values: Floats, held_per_fitted: float, statistic: str) -> Estimate:
    mean, _, upper, _ = across_folds(values, held_per_fitted)
    return _within_bounds(statistic, mean, upper - mean)


def _within_bounds(statistic: str, value: float, reach: float) -> Estimate:
    lowest, highest = (0, 1) if statistic in _RATES else _BOUNDS.get(statistic, (0, np.inf))
    return Estimate(value, *np.clip([value - reach, value + reach], lowest, highest).tolist())


def _placements(ranking: Ranking) -> tuple[Floats, Floats]:
    """For an event and for another row at each score: the share of the opposite class on its proper side."""
    false_rate, true_rate = ranking.roc()
    return 1 - (false_rate[1:] + false_rate[:-1]) / 2, (true_rate[1:] + true_rate[:-1]) / 2


def _delong_error(ranking: Ranking) -> float:
    variance, events = 0.0, np.diff(ranking.events)
    for placements, rows in zip(_placements(ranking), (events, np.diff(ranking.rows) - events), strict=True):
        total = rows.sum()
        if total <= 1:
            return np.nan
        variance += rows @ (placements - rows @ placements / total) ** 2 / (total - 1) / total
    return math.sqrt(max(variance, 0))


def _standard_error(influence: Floats, outcomes: Outcomes) -> float:
    return math.sqrt(outcomes.mean(influence**2) / outcomes.rows)


def _influence(outcomes: Outcomes, statistic: str) -> Floats:
    """Each row's pull on the statistic, which to first order is a mean of these."""
    losses, figures = outcomes.row_losses(), outcomes.statistics()
    if statistic in ("roc_index", "gini", "ks"):
        return _rank_influence(outcomes, statistic)
    if statistic in AT_PRIORS and outcomes.priors is not None:
        return _centered(losses[AT_PRIORS[statistic]], outcomes, outcomes.actual + 2) * outcomes.prior_factors()
    if statistic == "rmse":
        return _centered(losses["ase"], outcomes) / (2 * figures["rmse"] or 1)
    if statistic == "r_squared":
        squares = (outcomes.actual - outcomes.mean(outcomes.actual)) ** 2
        return _centered(squares * (1 - figures[statistic]) - losses["ase"], outcomes) / outcomes.mean(squares)
    return _centered(losses[statistic], outcomes)


def _rank_influence(outcomes: Outcomes, statistic: str) -> Floats:
    ranking, scores, is_event = outcomes.ranking, outcomes.predicted[0], outcomes.actual == 0
    if statistic == "ks":
        false_rate, true_rate = ranking.roc()
        best = int(np.abs(true_rate - false_rate)[1:].argmax())
        side = np.sign(true_rate[best + 1] - false_rate[best + 1])
        values = (scores >= ranking.scores[best]) * np.where(is_event, side, -side)
    else:
        place = np.searchsorted(-ranking.scores, -scores)
        as_event, as_other = _placements(ranking)
        values = np.where(is_event, as_event[place], as_other[place]) * (2 if statistic == "gini" else 1)
    sizes = np.where(is_event, ranking.events[-1], ranking.rows[-1] - ranking.events[-1])
    return _centered(values, outcomes, is_event.astype(np.intp)) * outcomes.rows / sizes


def _centered(values: Floats, outcomes: Outcomes, groups: np.ndarray | None = None) -> Floats:
    """Less the group's mean, and scaled so that the squares give an unbiased variance."""
    weights = outcomes.weights
    if groups is None:
        rows = outcomes.rows
        return (values - outcomes.mean(values)) * (math.sqrt(rows / (rows - 1)) if rows > 1 else np.nan)
    sizes = np.bincount(groups, weights)[groups]
    means = np.bincount(groups, values if weights is None else values * weights)[groups] / sizes
    return (values - means) * np.sqrt(sizes / np.where(sizes > 1, sizes - 1, np.nan))
