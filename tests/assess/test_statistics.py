"""The statistics and their intervals, against scikit-learn, statsmodels and the definitions."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from flowminer.core.statistics import Outcomes
from flowminer.core.uncertainty import across_folds, estimate, paired_difference, wilson

seeds = pytest.mark.parametrize("seed", range(12))


def random_outcomes(seed, classes=2, rows=80, weighted=None):
    """Few distinct probabilities, so that there are ties. Odd seeds have weights."""
    rng = np.random.default_rng(seed)
    actual = rng.integers(0, classes, rows)
    odds = rng.integers(1, 5, (classes, rows)) + (np.arange(classes)[:, None] == actual) * rng.integers(0, 3, rows)
    weights = rng.uniform(0.2, 3, rows) if (seed % 2 if weighted is None else weighted) else None
    return Outcomes(actual, odds / odds.sum(axis=0), weights, np.arange(rows))


@seeds
@pytest.mark.parametrize("classes", [2, 4])
def test_class_statistics_agree_with_scikit_learn(seed, classes):
    outcomes = random_outcomes(seed, classes)
    y, p, weighted = outcomes.actual, outcomes.predicted.T, {"sample_weight": outcomes.weights}
    figures, table, chosen = outcomes.statistics(), outcomes.per_class(list("abcd")[:classes]), p.argmax(axis=1)
    assert figures["ase"] == pytest.approx(metrics.mean_squared_error(np.eye(classes)[y], p, **weighted))
    assert figures["log_loss"] == pytest.approx(metrics.log_loss(y, p, **weighted))
    assert figures["misclassification"] == pytest.approx(metrics.zero_one_loss(y, chosen, **weighted))
    np.testing.assert_allclose(outcomes.confusion()[:-1], metrics.confusion_matrix(y, chosen, **weighted))
    expected = metrics.precision_recall_fscore_support(y, chosen, **weighted)
    np.testing.assert_allclose(table[["precision", "recall", "f1", "rows"]].T, expected)
    for position, line in table.iterrows():
        pair = (y == position, p[:, position])
        assert line["roc_index"] == pytest.approx(metrics.roc_auc_score(*pair, **weighted))
        assert line["average_precision"] == pytest.approx(metrics.average_precision_score(*pair, **weighted))
    if classes == 2:
        false_rate, true_rate, _ = metrics.roc_curve(y == 0, p[:, 0], **weighted)
        assert figures["roc_index"] == pytest.approx(metrics.auc(false_rate, true_rate))
        assert figures["ks"] == pytest.approx(np.abs(true_rate - false_rate).max())


@seeds
def test_interval_statistics_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y, weights = rng.normal(50, 9, 60).round(), rng.uniform(0.2, 3, 60) if seed % 2 else None
    p = y + rng.normal(0, 5, 60)
    figures = Outcomes(y, p[None], weights, np.arange(60)).statistics()
    assert figures["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, p, sample_weight=weights))
    assert figures["mae"] == pytest.approx(metrics.mean_absolute_error(y, p, sample_weight=weights))
    assert figures["r_squared"] == pytest.approx(metrics.r2_score(y, p, sample_weight=weights))


@pytest.mark.parametrize("only", [0, 1])
@pytest.mark.parametrize("seed", range(4))
def test_a_single_class_has_errors_but_no_roc_index(seed, only):
    outcomes = random_outcomes(seed)
    outcomes = outcomes.take(outcomes.actual == only)
    figures = outcomes.statistics()
    expected = metrics.log_loss(outcomes.actual, outcomes.predicted.T, labels=[0, 1], sample_weight=outcomes.weights)
    assert figures["log_loss"] == pytest.approx(expected)
    assert np.isnan([figures["roc_index"], figures["ks"], *estimate(outcomes, "roc_index")]).all()


def test_wilson_s_interval_agrees_with_scipy():
    for wrong, rows in [(0, 10), (3, 10), (10, 10), (217, 1788)]:
        expected = stats.binomtest(wrong, rows).proportion_ci(method="wilson")
        assert wilson(wrong / rows, rows)[1:] == pytest.approx(tuple(expected), abs=1e-12)


def placements(outcomes):
    """DeLong's components, from every pair of an event and another row."""
    scores, is_event = outcomes.predicted[0], outcomes.actual == 0
    wins = (np.sign(scores[is_event, None] - scores[~is_event]) + 1) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


@seeds
def test_the_roc_interval_and_test_are_delong_s(seed):
    first = random_outcomes(seed, weighted=False)
    second = Outcomes(first.actual, random_outcomes(seed + 50).predicted, None, first.row_ids)
    error = sum(part.var(ddof=1) / len(part) for part in placements(first)) ** 0.5
    area, lower, _ = estimate(first, "roc_index")
    assert area - lower == pytest.approx(stats.norm.ppf(0.975) * error)
    error = sum((a - b).var(ddof=1) / len(a) for a, b in zip(placements(first), placements(second), strict=True)) ** 0.5
    gap = paired_difference(first, second, "roc_index")
    assert gap.p_value == pytest.approx(2 * stats.norm.sf(abs(gap.difference) / error))


@pytest.mark.parametrize("statistic", ["ase", "misclassification", "roc_index", "gini", "ks", "log_loss"])
def test_a_frequency_counts_as_that_many_rows(statistic):
    rows, counts = random_outcomes(2), np.random.default_rng(0).integers(1, 4, 80)
    weighted = Outcomes(rows.actual, rows.predicted, counts * 1.0, rows.row_ids)
    repeated = rows.take(np.repeat(np.arange(80), counts))
    assert estimate(weighted, statistic) == pytest.approx(estimate(repeated, statistic))


@pytest.mark.parametrize("statistic", ["ase", "rmse", "mae", "r_squared"])
def test_equally_good_models_are_told_apart_about_one_time_in_twenty(statistic):
    rng, alarms = np.random.default_rng(3), 0
    for _ in range(400):
        y = rng.normal(0, 2, 200)
        first, second = (Outcomes(y, y + rng.normal(size=(1, 200)), None, np.arange(200)) for _ in range(2))
        alarms += paired_difference(first, second, statistic).is_clear
    assert 8 <= alarms <= 34


def test_folds_get_the_corrected_t_test():
    gaps = np.random.default_rng(1).normal(0.01, 0.02, 50)
    plain = stats.ttest_1samp(gaps, 0)
    assert across_folds(gaps, 0).p_value == pytest.approx(plain.pvalue)
    corrected = plain.statistic / np.sqrt(1 + 50 / 9)
    assert across_folds(gaps, 1 / 9).p_value == pytest.approx(2 * stats.t.sf(abs(corrected), 49))


@seeds
def test_calibration_bins_hold_every_row_and_event_once(seed):
    outcomes = random_outcomes(seed)
    scores, rates, rows = outcomes.ranking.calibration(5)
    assert rows.sum() == pytest.approx(outcomes.rows)
    assert rates @ rows / rows.sum() == pytest.approx(outcomes.mean(outcomes.actual == 0))
    assert scores @ rows / rows.sum() == pytest.approx(outcomes.mean(outcomes.predicted[0]))
