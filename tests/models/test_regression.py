import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression, Ridge

from flowminer.engine.workflow import Workflow
from tests.support import message_codes, mixed_table, run, shared, source_flow


def fit(folder, table, target, variables=None, **settings):
    return run(source_flow(folder, table, target, **variables or {}).add("r", "regression", "data", **settings))["r"]


def fit_file(path, variables, **settings):
    return run(
        Workflow().add("data", "data_source", path=path, variables=variables).add("r", "regression", "data", **settings)
    )["r"]


def complete_rows(rows=400):
    return mixed_table(rows).dropna().reset_index(drop=True)


def reference_design(table):
    levels = pd.get_dummies(table["region"], dtype=float).drop(columns="west")
    return sm.add_constant(pd.concat([table[["age", "income"]], levels, 1 - table["member"]], axis=1))


@pytest.mark.parametrize("name", ["Norris", "Longley", "Filip", "Wampler1", "Wampler2", "Wampler5"])
def test_nist_certified_values(name):
    certified = json.loads(shared("data/nist/expected.json").read_text())[name]
    degree = sum("^" in term for term in certified["terms"]) or 1
    node = fit_file(shared(f"data/nist/{name}.csv"), {"y": {"role": "target"}}, degree=degree)
    table, tolerance = node.tables["coefficients"], 1e-5 if name in ("Filip", "Wampler5") else 1e-7
    ours = [*table["estimate"], *table["standard_error"], node.tables["summary"]["residual_standard_deviation"][0]]
    ours.append(node.tables["fit_statistics"]["r_squared"][0])
    theirs = [
        *certified["coefficients"],
        *certified["standard_errors"],
        certified["residual_sd"],
        certified["r_squared"],
    ]
    for value, expected in zip(ours, theirs, strict=True):
        assert abs(value - expected) <= tolerance * (abs(expected) or 1)


def test_admissions_example():
    node = fit_file(
        shared("data/textbook/ucla_admissions.csv"), {"admit": {"role": "target"}, "rank": {"level": "nominal"}}
    )
    estimates = node.tables["coefficients"].set_index("term")["estimate"]
    assert (round(estimates["gre"], 5), round(estimates["gpa"], 4)) == (0.00226, 0.8040)
    assert round(node.tables["summary"]["minus_2_log_likelihood"][0], 3) == 458.517


def test_remission_example():
    node = fit_file(
        shared("data/textbook/remission.csv"),
        {"remiss": {"role": "target"}},
        selection="stepwise",
        entry=0.3,
        stay=0.35,
    )
    assert node.tables["selection"]["effect"].tolist() == ["", "li", "temp", "cell"]
    estimates = node.tables["coefficients"].set_index("term")["estimate"].to_dict()
    assert estimates == pytest.approx({"Intercept": 67.6339, "li": 3.8671, "temp": -82.074, "cell": 9.6522}, rel=2e-5)
    assert round(node.tables["fit_statistics"]["roc_index"][0], 3) == 0.889


@pytest.mark.parametrize("target", ["spend", "buy", "grade"])
def test_it_agrees_with_statsmodels(tmp_path, target):
    table = complete_rows()
    y = {
        "spend": table["spend"],
        "buy": table["buy"] == "yes",
        "grade": table["grade"].map({"high": 0, "mid": 1, "low": 2}),
    }[target]
    model = {"spend": sm.OLS, "buy": sm.Logit, "grade": sm.MNLogit}[target](y, reference_design(table))
    theirs = model.fit() if target == "spend" else model.fit(disp=0)
    ours = fit(tmp_path, table, target, coding="reference").tables["coefficients"]
    for column, expected in (("estimate", theirs.params), ("standard_error", theirs.bse), ("p_value", theirs.pvalues)):
        np.testing.assert_allclose(ours[column], np.ravel(expected, "F"), rtol=1e-4, atol=1e-12)


def test_the_coding_changes_neither_predictions_nor_odds_ratios(tmp_path):
    deviation, reference = (fit(tmp_path, mixed_table(), "buy", coding=coding) for coding in ("deviation", "reference"))
    columns = ["odds_ratio", "odds_ratio_lower"]
    np.testing.assert_allclose(
        deviation.tables["coefficients"][columns], reference.tables["coefficients"][columns], rtol=1e-5
    )
    unseen = mixed_table(5).assign(region="abroad")
    np.testing.assert_allclose(deviation.model.score(unseen)["P_buyyes"], reference.model.score(unseen)["P_buyyes"])


def test_the_written_equation_gives_the_predictions(tmp_path):
    node = fit(tmp_path, complete_rows(), "spend", degree=2, interactions=True)
    formula = node.results.texts["equation"].partition(" = ")[2]
    again = run(source_flow(tmp_path, complete_rows()).add("t", "transform", "data", formulas={"again": formula}))["t"]
    np.testing.assert_allclose(again.data["again"], node.data["P_spend"], rtol=1e-7)


@pytest.mark.parametrize("target", ["spend", "buy"])
def test_a_frequency_counts_as_repeated_rows(tmp_path, target):
    table = mixed_table(150).assign(n=np.resize([1, 3, 0, 2], 150))
    weighted = fit(tmp_path, table, target, {"n": {"role": "frequency"}})
    repeated = fit(tmp_path, table.loc[table.index.repeat(table["n"])].drop(columns="n"), target)
    for name in ("coefficients", "summary", "fit_statistics"):
        pd.testing.assert_frame_equal(weighted.tables[name], repeated.tables[name], check_dtype=False, rtol=1e-4)


@pytest.mark.parametrize("target", ["spend", "buy"])
def test_ridge_agrees_with_scikit_learn(tmp_path, target):
    table = complete_rows()[["age", "income", target]]
    x = table[["age", "income"]]
    theirs = (Ridge(30) if target == "spend" else LogisticRegression(C=1 / 30, tol=1e-10)).fit(
        (x - x.mean()) / x.std(), table[target]
    )
    ours = fit(tmp_path, table, target, ridge=30).tables["coefficients"]["estimate"][1:]
    np.testing.assert_allclose(ours, theirs.coef_.ravel() / x.std(), rtol=1e-5)


@pytest.mark.parametrize("target", ["spend", "buy"])
@pytest.mark.parametrize("selection", ["forward", "backward", "stepwise"])
def test_selection_keeps_the_signal_and_drops_the_noise(tmp_path, target, selection):
    table = complete_rows(900)
    table[["n1", "n2", "n3"]] = np.random.default_rng(1).normal(size=(len(table), 3))
    node = fit(tmp_path, table, target, selection=selection, entry=0.005, stay=0.005)
    assert set(node.tables["effects"]["effect"]) == {"age", "income", "region", "member"}


def test_a_linear_entry_test_is_the_partial_f_test(tmp_path):
    table = complete_rows()
    steps = fit(tmp_path, table, "spend", selection="forward").tables["selection"]
    assert steps["effect"][1] == "age"
    assert steps["f_value"][1] == pytest.approx(sm.OLS(table["spend"], sm.add_constant(table["age"])).fit().fvalue)


@pytest.mark.parametrize("target", ["spend", "buy", "grade"])
def test_collinear_inputs_change_no_prediction(tmp_path, target):
    table = complete_rows()
    plain = fit(tmp_path, table, target)
    doubled = fit(tmp_path, table.assign(mix=2 * table["age"] - table["income"], area=table["region"]), target)
    assert "collinear" in message_codes(doubled)
    name = plain.model.prediction.value_names[0]
    np.testing.assert_allclose(doubled.data[name], plain.data[name], rtol=1e-6)


@pytest.mark.parametrize("complete", [True, False])
def test_separated_classes_get_a_finite_fit_and_a_message(tmp_path, complete):
    table = complete_rows()
    table.loc[table["age"] > 40 if complete else table["region"] == "north", "buy"] = "yes"
    table.loc[(table["age"] <= 40) & complete, "buy"] = "no"
    node = fit(tmp_path, table, "buy")
    (warning,) = [message.text for message in node.messages if message.code == "separation"]
    assert ("'age'" if complete else "values of 'region' separate") in warning
    assert node.tables["coefficients"]["standard_error"].between(0, 10).all()
    assert node.tables["fit_statistics"]["roc_index"][0] > (0.99 if complete else 0.85)


def test_high_powers_of_a_year_are_fitted_as_well_as_centered_ones(tmp_path):
    rng = np.random.default_rng(0)
    year = rng.integers(1980, 2025, 500)
    table = pd.DataFrame({"year": year, "y": rng.random(500) < 0.5 + 0.4 * np.sin(year / 7)})
    raw, centered = (fit(tmp_path, rows, "y", degree=3) for rows in (table, table.assign(year=year - 2000)))
    assert not message_codes(raw)
    name = raw.model.prediction.value_names[0]
    np.testing.assert_allclose(raw.data[name], centered.data[name], atol=1e-6)


@pytest.mark.parametrize(("start", "span"), [(1_700_000_000, 100), (1_700_000_000, 86_400), (20_240_101, 30)])
def test_a_square_of_a_timestamp_keeps_its_digits(tmp_path, start, span):
    rng = np.random.default_rng(0)
    share = (steps := rng.integers(0, span, 300)) / span
    y = 9 * share**2 - 5 * share + rng.normal(0, 0.1, 300)
    node = fit(tmp_path, pd.DataFrame({"x": start + steps, "y": y}), "y", degree=2)
    np.testing.assert_allclose(node.data["P_y"], np.polyval(np.polyfit(share, y, 2), share), atol=1e-6)


def test_more_terms_than_rows(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 40))).add_prefix("x")
    table["y"] = 5 * table["x30"] + 0.01 * np.arange(20)
    assert "more_terms_than_rows" in message_codes(fit(tmp_path, table, "y"))
    assert fit(tmp_path, table, "y", selection="forward").tables["selection"]["effect"][1] == "x30"
