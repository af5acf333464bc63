import numpy as np
import pandas as pd
import pytest

from tests.support import message_codes, mixed_table, run, source_flow


def two_models(folder, target="buy", rows=600, shares=None, **settings):
    flow = source_flow(folder, mixed_table(rows), target).add("split", "partition", "data", **shares or {})
    flow.add("weak", "regression", "split", ridge=1e4).add("strong", "regression", "split")
    return flow.add("compare", "assessment", "weak", "strong", **settings)


@pytest.mark.parametrize("target", ["buy", "grade", "spend"])
def test_a_clear_lead_is_called_real_and_a_slight_one_too_close(target, tmp_path):
    flow = two_models(tmp_path, target).add("twin", "regression", "split", ridge=0.5)
    outcome = run(flow.add("close", "assessment", "strong", "twin"))
    assert outcome["compare"].results.champion == "strong"
    assert "That lead is real" in outcome["compare"].results.texts["summary"]
    assert "too close to call" in outcome["close"].results.texts["summary"]
    intervals = outcome["compare"].tables["intervals"]
    assert set(intervals["partition"]) == {"validate"}
    assert (intervals["lower"] < intervals["value"]).all()
    assert (intervals["value"] < intervals["upper"]).all()


def test_several_classes_get_views_of_each(tmp_path):
    compare = run(two_models(tmp_path, "grade"))["compare"]
    assert {series.panel for series in compare.charts["class_roc"].series} == {"low", "mid", "high"}
    assert compare.tables["classes"].groupby("model")["rows"].sum().eq(len(compare.dataset.validate)).all()


@pytest.mark.parametrize("shares", [{"train": 100}, {"train": 70, "test": 30}])
def test_without_validation_rows_a_model_that_memorizes_does_not_win(shares, tmp_path):
    flow = two_models(tmp_path, rows=300, shares=shares).add("parrot", "tree", "split", preset="id3")
    compare = run(flow.add("fair", "assessment", "parrot", "strong"))["fair"]
    training = compare.tables["fit_statistics"].query("partition == 'train'").set_index("model")["ase"]
    assert training["parrot"] < training["strong"]
    assert compare.results.champion == "strong"
    assert compare.results.headline.endswith("(folds)")


def test_a_training_figure_is_never_presented_as_held_out(tmp_path):
    flow = two_models(tmp_path, "spend", rows=4, shares={"train": 100}).add("alone", "assessment", "strong")
    outcome = run(flow)
    assert "champion_on_training_rows" in message_codes(outcome["compare"])
    for node in (outcome["compare"], outcome["alone"]):
        assert node.results.texts["summary"].startswith("No rows were held out")
        assert node.results.headline.endswith("(train)")
        assert "intervals" not in node.tables


@pytest.mark.parametrize(
    ("kind", "settings", "complaint"),
    [
        ("partition", {"seed": 7}, "different validate rows"),
        ("metadata", {"variables": {"spend": {"role": "rejected"}, "income": {"role": "target"}}}, "different things"),
        ("transform", {"formulas": {"spend": "spend / 10"}}, "share a name but differ"),
        ("filter", {"condition": "age > 35"}, "different validate rows"),
    ],
)
def test_models_of_different_targets_or_rows_are_not_ranked(kind, settings, complaint, tmp_path):
    flow = two_models(tmp_path, "spend", 200).add(
        "change", kind, "data" if kind == "partition" else "split", **settings
    )
    flow.add("other", "regression", "change").add("unfair", "assessment", "strong", "other")
    assert complaint in flow.run(cache=False)["unfair"].error


@pytest.mark.parametrize("shares", [{"train": 100}, {}, {"train": 50, "validate": 20, "test": 30}])
def test_the_five_criteria_are_measured(shares, tmp_path):
    flow = two_models(tmp_path, shares=shares).add("both", "ensemble", "weak", "strong")
    outcome = run(flow.add("five", "assessment", "weak", "strong", "both", criteria=True))
    table, size = outcome["five"].tables["criteria"].set_index("model"), outcome["strong"].results.size
    assert np.isfinite(table.to_numpy(float)).all()
    assert table.loc["strong", "accuracy"] > table.loc["weak", "accuracy"] + 0.05
    assert 0.01 < table.loc["strong", "robustness"] < 0.2
    assert list(table["interpretability"]) == [size, size, 2 * size + 2]
    assert outcome["five"].tables["learning_curve"].groupby("model").size().eq(4).all()
    if "test" in shares:
        tested = outcome["strong"].tables["fit_statistics"].iloc[-1]
        assert table.loc["strong", "accuracy"] == pytest.approx(1 - tested["misclassification"])


def test_an_input_that_the_target_ignores_costs_no_robustness(tmp_path):
    table = pd.DataFrame({"x": np.arange(400) % 7, "y": np.arange(400) % 10 == 0}).astype(int)
    flow = source_flow(tmp_path, table, "y").add("model", "regression", "data")
    line = run(flow.add("five", "assessment", "model", criteria=True))["five"].tables["criteria"].iloc[0]
    assert (line["accuracy"], line["robustness"]) == pytest.approx((0.9, 0))
