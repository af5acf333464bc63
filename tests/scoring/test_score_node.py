"""The score node, and what every way of scoring reports: flags, drift and fit."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from flowminer.core import running_fit
from flowminer.core.baseline import Baseline
from flowminer.core.columns import to_column
from flowminer.core.running_fit import RunningFit
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Kind, Level, Variable
from tests.support import message_codes, mixed_table, run, source_flow


def scoring_flow(folder, new, target="buy", links=("model", "new"), train=None):
    flow = source_flow(folder, mixed_table(1000) if train is None else train, target).add("split", "partition", "data")
    new.to_csv(folder / "new.csv", index=False)
    flow.add("model", "regression", "split").add("new", "data_source", path=folder / "new.csv")
    return flow.add("score", "score", *links)


@pytest.mark.parametrize("links", [("model", "new"), ("new", "model")])
def test_every_row_is_kept_and_flagged_with_no_target(links, tmp_path):
    new = mixed_table(60, seed=1)[["member", "region", "income", "age"]]
    new.loc[:2, ["member", "region", "age"]] = [[5, "abroad", 30], [1, "abroad", np.nan], [0, None, np.nan]]
    outcome = run(scoring_flow(tmp_path, new, links=links))
    scored = outcome["score"].data
    pd.testing.assert_frame_equal(scored[list(new)], outcome["new"].data[list(new)])
    np.testing.assert_allclose(scored["P_buyyes"], outcome["model"].model.score(new)["P_buyyes"])
    assert scored["_UNSEEN_"].tolist() == [2, 1] + [0] * 58
    assert scored["_MISSING_"].tolist() == new.isna().sum(axis=1).tolist()
    inputs = outcome["score"].tables["inputs"].set_index("variable")
    assert inputs["missing"].to_dict() == new.isna().sum().to_dict()
    assert inputs.loc["region", ["unseen", "unseen_examples"]].tolist() == [2, "abroad"]
    assert "fit_statistics" not in outcome["score"].tables
    assert outcome["score"].model == outcome["model"].model


def test_with_a_target_it_reports_the_fit_and_names_only_what_drifted(tmp_path):
    new = mixed_table(800, seed=1)
    new = new.assign(income=new["income"] * 2, buy=new["buy"].mask(new.index < 30))
    node = run(scoring_flow(tmp_path, new))["score"]
    known, line = node.data[30:], node.tables["fit_statistics"].iloc[0]
    assert line["rows"] == 770
    assert line["roc_index"] == pytest.approx(metrics.roc_auc_score(known["buy"] == "yes", known["P_buyyes"]))
    assert line["log_loss"] == pytest.approx(metrics.log_loss(known["buy"] == "yes", known["P_buyyes"]))
    assert node.tables["inputs"]["drift"].tolist() == ["none", "large", "none", "none"]
    assert "drift" in message_codes(node)


def test_a_target_that_the_path_rewrote_is_rewritten_for_the_fit_too(tmp_path):
    new = mixed_table(200, seed=1)
    flow = scoring_flow(tmp_path, new, "spend").add("tens", "transform", "split", formulas={"spend": "spend / 10"})
    node = run(flow.add("scaled", "regression", "tens").add("subject", "score", "scaled", "new"))["subject"]
    expected = metrics.r2_score(new["spend"] / 10, node.data["P_spend"])
    assert node.tables["fit_statistics"]["r_squared"].item() == pytest.approx(expected)
    assert node.data["spend"].tolist() == new["spend"].tolist()


def test_mistakes_are_named(tmp_path):
    flow = scoring_flow(tmp_path, mixed_table(20).rename(columns={"income": "Income"}))
    flow.add("halve", "transform", "split", formulas={"age": "age / 2"}).add("second", "regression", "halve")
    flow.add("twice", "score", "second", "halve").add("no_model", "score", "data", "new")
    outcome = flow.run(cache=False)
    assert "lack 'income', which the model needs. Is 'Income' meant?" in outcome["score"].error
    assert "Link the raw table" in outcome["twice"].error
    assert "carries a model" in outcome["no_model"].error


def test_only_training_rows_shape_the_baselines(tmp_path):
    table = mixed_table(200).assign(part=["train", "test"] * 100)
    altered = table.copy()
    altered.loc[1::2, ["income", "region"]] = [-5, "abroad"]
    flows = [source_flow(tmp_path, rows, "buy", part={"role": "rejected"}) for rows in (table, altered)]
    first, second = (
        run(flow.add("split", "partition", "data", column="part").add("model", "regression", "split"))["model"].model
        for flow in flows
    )
    assert first.baselines == second.baselines
    assert second.score(altered)["_UNSEEN_"].tolist() == [0, 1] * 100


def test_balancing_the_training_rows_is_not_taken_for_drift(tmp_path):
    table = mixed_table(4000)
    table["buy"] = np.where(table["age"] > 55, "yes", "no")
    flow = source_flow(tmp_path, table, "buy").add("even", "sample", "data", method="balance")
    node = run(flow.add("model", "regression", "even").add("score", "score", "model", "data"))["score"]
    assert node.tables["inputs"]["stability_index"].max() < 0.1


def test_a_champion_gets_the_baselines_of_its_own_source(tmp_path):
    flow = source_flow(tmp_path, mixed_table(300), "buy").add("weak", "regression", "data", ridge=1e6)
    flow.add("other", "data_source", **flow.nodes["data"].settings).add("strong", "regression", "other")
    outcome = run(flow.add("compare", "assessment", "weak", "strong"))
    assert list(outcome["compare"].model.provenance.nodes) == ["other", "strong"]


def test_the_stability_index_is_the_textbook_sum():
    variable = Variable("x", Kind.TEXT, level=Level.NOMINAL)
    baseline = Baseline.of(variable, to_column(pd.Series(["a"] * 500 + ["b"] * 300 + [None] * 200)), None)
    counts = baseline.count(to_column(pd.Series(["a"] * 200 + ["b"] * 500 + [None] * 300)))
    expected = -0.3 * np.log(0.2 / 0.5) + 0.2 * np.log(0.5 / 0.3) + 0.1 * np.log(0.3 / 0.2)
    assert baseline.stability_index(counts) == pytest.approx(expected)


@pytest.mark.parametrize("rows", [1, 5, 30, 300])
def test_chance_is_seldom_called_drift(rows):
    rng = np.random.default_rng(rows)
    baseline = Baseline.of(Variable("x"), rng.normal(size=500), None)
    assert sum(baseline.drift(baseline.count(rng.normal(size=rows))) != "none" for _ in range(300)) <= 3


def test_drift_shows_in_a_column_that_is_mostly_zero():
    baseline = Baseline.of(Variable("x"), np.repeat([0.0, 5, 9], [950, 25, 25]), None)
    assert baseline.drift(baseline.count(np.repeat([0.0, 5], [600, 400]))) == "large"


@pytest.mark.parametrize(("exact_rows", "tolerance"), [(10_000, 1e-12), (500, 1e-4)])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_statistics_gathered_in_batches_are_those_of_all_the_rows(classes, exact_rows, tolerance, monkeypatch):
    monkeypatch.setattr(running_fit, "EXACT_ROWS", exact_rows)
    rng, fit = np.random.default_rng(0), RunningFit()
    predicted = rng.dirichlet(np.ones(classes), 3000).T if classes else 1e9 + rng.normal(size=(1, 3000))
    actual = (predicted + rng.random(predicted.shape)).argmax(axis=0) if classes else predicted[0] + rng.random(3000)
    weights, ids = rng.integers(1, 4, 3000) * 1.0, np.arange(3000)
    for rows in np.split(ids, [0, 1, 700, 900]):
        fit.add(Outcomes(actual[rows], predicted[:, rows], weights[rows], rows))
    expected = Outcomes(actual, predicted, weights, ids).statistics()
    assert fit.statistics() == pytest.approx(expected, abs=tolerance, rel=1e-7)
