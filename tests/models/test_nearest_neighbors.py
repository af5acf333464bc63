import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from flowminer.core.steps.reference import Distances, Nearest
from flowminer_nodes.model.geometry import even_sample
from tests.models.library_support import explanation, fitted, numeric_table, predicted, standardized
from tests.support import message_codes, run, source_flow


@pytest.mark.parametrize(("weighting", "theirs"), [("equal", "uniform"), ("distance", "distance")])
@pytest.mark.parametrize("target", ["buy", "grade", "spend"])
def test_it_agrees_with_scikit_learn(tmp_path, target, weighting, theirs):
    table = numeric_table()
    x, train = standardized(table)
    node = fitted(tmp_path, table, target, "nearest_neighbors", neighbors=5, weighting=weighting, smoothing=False)
    peer = (KNeighborsRegressor if target == "spend" else KNeighborsClassifier)(5, weights=theirs)
    peer.fit(x[train], table[target][train])
    expected = peer.predict(x) if target == "spend" else peer.predict_proba(x)
    ours = predicted(node, getattr(peer, "classes_", None))
    np.testing.assert_allclose(ours[~train], expected[~train], atol=1e-10)
    # A training row is at distance 0 from itself, which we count as a millionth.
    np.testing.assert_allclose(ours[train], expected[train], atol=1e-3)


@pytest.mark.parametrize("k", [1, 2, 7, 20])
def test_the_search_among_many_rows_finds_every_row_within_the_kth_distance(k):
    rng = np.random.default_rng(k)
    rows, points = rng.integers(0, 30, (2003, 3)) * 1.0, rng.integers(0, 30, (50, 3)) * 1.0
    squares = ((points[:, None] - rows) ** 2).sum(axis=2)
    found = Nearest(k).find(points, Distances(rows))
    np.testing.assert_array_equal(found[:2], np.nonzero(squares <= np.sort(squares)[:, [k - 1]]))


def test_smoothing_keeps_probabilities_off_zero_and_never_overturns_a_vote(tmp_path):
    raw, smooth = (
        fitted(tmp_path, numeric_table(), "buy", "nearest_neighbors", neighbors=3, smoothing=on) for on in (False, True)
    )
    assert predicted(raw, ["yes"]).min() == 0 < predicted(smooth, ["yes"]).min()
    assert list(raw.data["I_buy"]) == list(smooth.data["I_buy"])


def test_tied_rows_all_vote_so_their_order_does_not_matter(tmp_path):
    table = pd.DataFrame({"color": ["red"] * 10 + ["blue"] * 10, "spend": np.arange(20.0) ** 2})
    for rows in (table, table[::-1]):
        node = fitted(tmp_path, rows, "spend", "nearest_neighbors", neighbors=3)
        np.testing.assert_allclose(predicted(node), rows.groupby("color")["spend"].transform("mean"))


def test_a_frequency_weights_the_vote(tmp_path):
    table = pd.DataFrame({"x": [0, 1, 9], "n": [3, 1, 1], "spend": [10, 20, 90]})
    node = fitted(tmp_path, table, "spend", "nearest_neighbors", {"n": {"role": "frequency"}}, neighbors=2)
    assert predicted(node)[0] == pytest.approx(12.5)


def test_with_no_validation_rows_k_is_chosen_by_leaving_one_out(tmp_path):
    table = numeric_table(60)
    x, train = standardized(table)
    node = fitted(tmp_path, table, "spend", "nearest_neighbors")
    errors, y = node.tables["neighbors"].set_index("neighbors")["ase"], table["spend"][train]
    left_out = cross_val_predict(KNeighborsRegressor(5), x[train], y, cv=LeaveOneOut())
    assert errors[5] == pytest.approx(((left_out - y) ** 2).mean())
    assert node.model.steps[0].step.rule.k == errors.idxmin()


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_event_gets_many_neighbors(tmp_path, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(6000, 10)).round(2)).add_prefix("x")
    table["y"] = (table["x0"] + table["x1"] + rng.logistic(size=6000) > 5.5).astype(int)
    errors = run(source_flow(tmp_path, table, "y").add("model", "nearest_neighbors", "data"))["model"].tables[
        "neighbors"
    ]
    assert errors.set_index("neighbors")["ase"].idxmin() > 20


def test_a_cap_on_rows_is_reported_and_keeps_a_rare_class_and_its_share(tmp_path):
    table = numeric_table(1000).drop(columns="part").assign(buy=["yes"] * 20 + ["no"] * 980)
    node = fitted(tmp_path, table, "buy", "nearest_neighbors", max_rows=100, neighbors=100)
    assert "capped_rows" in message_codes(node)
    assert np.sum(node.model.steps[0].step.values, axis=0).tolist() == [20, 80]
    np.testing.assert_allclose(predicted(node, ["yes"]), 0.02)


@pytest.mark.parametrize("seed", range(10))
def test_an_even_sample_fills_its_room_and_cuts_only_the_largest_strata(seed):
    rng = np.random.default_rng(seed)
    strata = rng.choice(8, 500, p=rng.dirichlet(np.full(8, 0.4)))
    before, after = np.bincount(strata), np.bincount(strata[even_sample(strata, 120, seed)])
    assert 120 - 8 < after.sum() <= 120
    assert (after == np.minimum(before, after.max())).all()


def test_it_explains_a_case_by_its_neighbors(tmp_path):
    table = numeric_table()
    heading, nearest, *others = explanation(tmp_path, table, "buy", "nearest_neighbors", neighbors=4).splitlines()
    assert heading == "The 4 nearest training rows:"
    assert nearest == f"buy = {table['buy'][0]} at distance 0.000, with 25.0% of the vote"
    assert len(others) == 3
