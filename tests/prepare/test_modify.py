import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from flowminer.core.errors import WorkflowError
from tests.prepare.flows import input_names, node_error, node_run
from tests.support import message_codes, mixed_table


def values(column):
    return [None if pd.isna(value) else value for value in column]


def test_outliers_are_capped_or_blanked_after_a_code_is_made_missing(tmp_path):
    table = mixed_table()[["income"]].astype(float)
    coded = table.mask(table.index.to_series() < 5, -999, axis=0)
    x = table["income"][5:]
    high, settings = x.mean() + 3 * x.std(), {"outliers": "deviations", "recode": {"income": {"-999": ""}}}
    capped = node_run(tmp_path, coded, "replace", **settings).data["REP_income"]
    assert capped[:5].isna().all()
    assert x.max() > high
    np.testing.assert_allclose(capped[5:], x.clip(upper=high))
    blanked = node_run(tmp_path, coded, "replace", outliers_become="missing", **settings).data["REP_income"]
    np.testing.assert_allclose(blanked[5:], x.where(x <= high))


def test_levels_are_recoded_then_rare_and_unseen_ones_merged(tmp_path):
    table = pd.DataFrame({"job": ["a"] * 10 + ["b"] * 6 + ["B", "c", "?", None], "n": range(20)})
    node = node_run(tmp_path, table, "replace", recode={"job": {"B": "b", "?": "", "typo": "a"}}, rare_percent=10)
    assert values(node.data["REP_job"][15:]) == ["b", "b", "Other", None, None]
    assert values(node.model.score(pd.DataFrame({"job": ["new", "B"]}))["REP_job"]) == ["Other", "b"]
    assert "nothing_to_recode" in message_codes(node)


@pytest.mark.parametrize(("unseen", "expected"), [("missing", None), ("mode", "b")])
def test_unseen_levels_can_be_replaced(tmp_path, unseen, expected):
    model = node_run(tmp_path, pd.DataFrame({"job": list("abbc") * 3}), "replace", unseen=unseen).model
    assert values(model.score(pd.DataFrame({"job": ["new", "a"]}))["REP_job"]) == [expected, "a"]


def test_a_recoded_target_keeps_its_role_and_event(tmp_path):
    grade = {"grade": {"role": "target", "event": "high"}}
    node = node_run(tmp_path, mixed_table(), "replace", None, grade, recode={"grade": {"mid": "low", "high": "top"}})
    target = node.dataset.target
    assert (target.name, target.level, target.event) == ("REP_grade", "binary", "top")
    assert "grade" not in input_names(node)


def test_priors_and_profits_follow_a_targets_new_names(tmp_path):
    profit = {"high": {"high": 5, "mid": -1}}
    grade = {"grade": {"role": "target", "priors": {"low": 0.5, "mid": 0.3, "high": 0.2}, "profit": profit}}
    renamed, merged = (
        node_run(tmp_path, mixed_table(), "replace", None, grade, recode={"grade": {"high": new}})
        for new in ("top", "mid")
    )
    assert renamed.dataset.target.profit == {"top": {"top": 5, "mid": -1}}
    assert merged.dataset.target.priors == pytest.approx({"low": 0.5, "mid": 0.5})
    assert "profit_dropped" in message_codes(merged)


def test_numbered_classes_can_be_named_but_quantities_cannot(tmp_path):
    table = mixed_table()
    named = node_run(tmp_path, table, "replace", recode={"member": {"1": "yes"}}).data["REP_member"]
    assert named.tolist() == table["member"].map({0: "0", 1: "yes"}).tolist()
    assert "Binning" in node_error(tmp_path, table, "replace", recode={"income": {"0": "none"}})


@pytest.mark.parametrize("method", ["quantile", "equal_width"])
def test_bins_match_pandas(tmp_path, method):
    x = pd.Series(np.random.default_rng(0).lognormal(size=200), name="x")
    node = node_run(tmp_path, x.to_frame(), "binning", method=method, bins=5)
    expected = pd.qcut(x, 5, labels=False) if method == "quantile" else pd.cut(x, 5, labels=False, right=False)
    assert [node.dataset.variable("BIN_x").order.index(label) for label in node.data["BIN_x"]] == expected.tolist()


def test_own_cuts_and_names_bin_only_their_column(tmp_path):
    table = pd.DataFrame({"age": [3, 18, 64.9, 65, None], "other": [1, 2, 3, 4, 5.5]})
    node = node_run(tmp_path, table, "binning", cuts={"age": [18, 65]}, names={"age": ["child", "adult", "senior"]})
    assert values(node.data["BIN_age"]) == ["child", "adult", "adult", "senior", None]
    assert input_names(node) == ["other", "BIN_age"]
    with pytest.raises(WorkflowError, match="rising order"):
        node_run(tmp_path, table, "binning", cuts={"age": [65, 18]})


def test_weight_of_evidence_and_information_value_follow_their_definitions(tmp_path):
    table = mixed_table()
    node = node_run(tmp_path, table, "binning", "buy", cuts={"age": [35, 45]}, output="weight_of_evidence")
    bins = pd.cut(table["age"], [0, 35, 45, 200], right=False, labels=False).fillna(-1)
    shares = pd.crosstab(bins, table["buy"], normalize="columns")
    evidence = np.log(shares["no"] / shares["yes"])
    np.testing.assert_allclose(node.data["WOE_age"], bins.map(evidence))
    assert node.tables["variables"]["information_value"][0] == pytest.approx((shares["no"] - shares["yes"]) @ evidence)
    assert "two classes" in node_error(tmp_path, table, "binning", "grade", output="weight_of_evidence")


@pytest.mark.parametrize("is_class", [True, False])
def test_supervised_bins_match_a_best_first_tree_and_leave_noise_whole(tmp_path, is_class):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 40, 2000)
    rate = np.array([0.1, 0.7, 0.3])[np.digitize(x, [12, 30])]
    y = (rng.random(2000) < rate) * 1 if is_class else rate + rng.normal(0, 0.5, 2000)
    table = pd.DataFrame({"x": x, "noise": rng.normal(size=2000), "y": y})
    node = node_run(tmp_path, table, "binning", "y", method="supervised", bins=6)
    tree = DecisionTreeClassifier(criterion="entropy") if is_class else DecisionTreeRegressor()
    leaves = tree.set_params(max_leaf_nodes=3).fit(table[["x"]], y).apply(table[["x"]])
    assert pd.factorize(node.data["BIN_x"])[0].tolist() == pd.factorize(leaves)[0].tolist()
    assert node.data["BIN_noise"].nunique() == 1
    steady = node_run(tmp_path, table, "binning", "y", method="supervised", monotonic=True, columns=["x"])
    assert steady.tables["bins"]["event_percent" if is_class else "target_mean"].is_monotonic_increasing


def test_levels_with_like_rates_share_a_bin_and_weak_variables_are_rejected(tmp_path):
    rng = np.random.default_rng(0)
    job = rng.choice(list("abcd"), 1000)
    y = (rng.random(1000) < np.where(np.isin(job, ["a", "c"]), 0.7, 0.2)) * 1
    table = pd.DataFrame({"job": job, "noise": rng.normal(size=1000), "y": y})
    node = node_run(tmp_path, table, "binning", "y", method="supervised", class_inputs=True, min_information_value=0.1)
    assert set(node.data["BIN_job"]) == {"a, c", "b, d"}
    assert input_names(node) == ["BIN_job"]


def test_indicators_match_pandas_and_an_unseen_level_is_all_zeros(tmp_path):
    table = mixed_table()[["region"]].assign(n=range(300))
    node = node_run(tmp_path, table, "encode")
    expected = pd.get_dummies(table[["region"]].fillna("missing"), dtype=float)
    pd.testing.assert_frame_equal(node.data[expected.columns], expected, check_index_type=False)
    assert not node.model.score(pd.DataFrame({"region": ["abroad"]}))[expected.columns].any(axis=None)
    assert "region_east" not in node_run(tmp_path, table, "encode", drop_first=True).data


def test_codes_follow_an_ordinal_variables_order(tmp_path):
    table = pd.DataFrame({"size": ["mid", "low", "high", None] * 3, "n": range(12)})
    node = node_run(tmp_path, table, "encode", None, {"size": {"order": ["low", "mid", "high"]}}, method="codes")
    assert values(node.data["CODE_size"][:4]) == [1, 0, 2, None]
