import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mutual_info_score

from flowminer.core.grouping import by_range, quantile_cuts, short_number_between
from flowminer.core.worth import chi_square, gain_ratio, information_gain
from tests.prepare.flows import input_names, node_run
from tests.support import message_codes, mixed_table

FINITE = st.floats(-1e300, 1e300)


def test_the_weather_tables_outlook_has_its_textbook_gain():
    outlook = np.array([[2.0, 3], [4, 0], [3, 2]])
    assert information_gain(outlook) == pytest.approx(0.247, abs=5e-4)
    assert gain_ratio(outlook) == pytest.approx(0.156, abs=5e-4)


@given(st.integers(0, 1000), st.integers(2, 6), st.integers(2, 4))
def test_gain_and_chi_square_match_the_libraries_and_ignore_empty_groups(seed, groups, classes):
    table = np.random.default_rng(seed).integers(1, 30, (groups, classes))
    padded, expected = np.pad(table, 1).astype(float), stats.chi2_contingency(table, correction=False)
    assert chi_square(padded) == pytest.approx((expected.statistic, expected.dof))
    assert information_gain(padded) == pytest.approx(mutual_info_score(None, None, contingency=table) / np.log(2))


@given(FINITE, FINITE)
def test_a_short_cut_separates_its_neighbors(first, second):
    low, high = sorted((first, second))
    high = max(high, float(np.nextafter(low, np.inf)))
    assert low < short_number_between(low, high) <= high


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), max_size=40), st.integers(2, 6))
def test_a_weight_cuts_as_repeated_rows_do_and_no_bin_is_empty(pairs, bins):
    values, weights = np.array(pairs, float).reshape(-1, 2).T
    repeated = values.repeat(weights.astype(int))
    cuts = quantile_cuts(repeated, bins)
    assert quantile_cuts(values, bins, weights) == cuts
    assert len(cuts) < bins
    assert not len(repeated) or by_range(repeated, cuts).totals()[:-1].all()


def test_a_column_that_is_nearly_all_zeros_is_still_cut():
    assert quantile_cuts(np.append(np.zeros(950), np.arange(1.0, 51)), 4) == [1]


@pytest.mark.parametrize("count", [3, 150])
def test_ranges_match_numpy(count):
    numbers, cuts = np.append(np.random.default_rng(0).integers(0, 200, 500), np.nan), list(range(1, count + 1))
    assert by_range(numbers, cuts).codes.tolist() == [*np.digitize(numbers[:-1], cuts), count + 1]


def test_r_square_is_the_squared_correlation_or_the_share_between_levels(tmp_path):
    table = mixed_table().dropna()
    worth = node_run(tmp_path, table, "variable_selection", "spend").tables["selection"].set_index("variable")
    assert worth.loc["age", "r_square"] == pytest.approx(table["age"].corr(table["spend"]) ** 2)
    means = table.groupby("region")["spend"].transform("mean")
    assert worth.loc["region", "r_square"] == pytest.approx(means.var() / table["spend"].var())


@pytest.mark.parametrize("criterion", ["information_gain", "chi_square", "r_square", "binned_r_square"])
def test_selection_prefers_signal_to_noise_with_many_levels(tmp_path, criterion):
    rng = np.random.default_rng(1)
    table = mixed_table(600).assign(noise=rng.normal(size=600), code=[f"k{n}" for n in rng.integers(0, 60, 600)])
    node = node_run(
        tmp_path, table, "variable_selection", "buy", {"code": {"role": "input"}}, keep=3, criterion=criterion
    )
    assert input_names(node) == ["age", "income", "region"]
    assert node.tables["selection"].nlargest(3, criterion)["variable"].isin(["code"]).any()


def test_selection_by_threshold_significance_and_hand(tmp_path):
    table = mixed_table(1000).assign(noise=np.random.default_rng(1).normal(size=1000))

    def kept(**settings):
        return input_names(node_run(tmp_path, table, "variable_selection", "buy", **settings))

    assert kept() == ["age", "income", "region", "member"]
    assert kept(threshold=0.1) == ["age"]
    assert kept(keep=1, always_keep=["noise"]) == ["age", "noise"]
    assert kept(max_missing_percent=8, max_levels=3) == ["income", "member"]
    hopeless = node_run(tmp_path, table, "variable_selection", "buy", threshold=5)
    assert input_names(hopeless) == ["age"]
    assert "none_qualifies" in message_codes(hopeless)


def test_the_p_value_matches_scipy(tmp_path):
    table = mixed_table()
    worth = node_run(tmp_path, table, "explore", "grade").tables["worth"].set_index("variable")
    counts = pd.crosstab(table["region"].fillna("?"), table["grade"])
    assert worth.loc["region", "p_value"] == pytest.approx(stats.chi2_contingency(counts).pvalue)
    assert worth.loc["region", "cramers_v"] == pytest.approx(stats.contingency.association(counts))
