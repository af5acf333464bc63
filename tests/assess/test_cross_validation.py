import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, TimeSeriesSplit, cross_val_score

import flowminer
from tests.support import message_codes, mixed_table, run, source_flow


def line_table(rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "day": np.arange(rows), "y": 2 * x + rng.normal(size=rows)})


def folded(folder, table, target="y", roles=None, **settings):
    flow = source_flow(folder, table, target, **roles or {}).add("model", "regression", "data")
    return flow.add("folds", "cross_validation", "model", **settings)


def squared_errors(table, splitter):
    return -cross_val_score(LinearRegression(), table[["x"]], table["y"], cv=splitter, scoring="neg_mean_squared_error")


def test_leaving_one_out_agrees_with_scikit_learn(tmp_path):
    table = line_table(15)
    folds = run(folded(tmp_path, table.drop(columns="day"), folds=15))["folds"]
    np.testing.assert_allclose(sorted(folds.tables["folds"]["ase"]), sorted(squared_errors(table, LeaveOneOut())))
    assert "undefined_in_folds" in message_codes(folds)


def test_time_order_agrees_with_scikit_learn_whatever_the_order_of_the_file(tmp_path):
    table = line_table(60)
    flow = folded(
        tmp_path, table.sample(frac=1, random_state=1), roles={"day": {"role": "time"}}, method="time", folds=4
    )
    np.testing.assert_allclose(run(flow)["folds"].tables["folds"]["ase"], squared_errors(table, TimeSeriesSplit(4)))


@pytest.mark.parametrize("days", [[40, 5, 5, 10], [5, 5, 10, 40], [5, 45, 5, 5]])
def test_rows_of_one_moment_stay_in_one_span(days, tmp_path):
    table = line_table(60).assign(day=np.repeat(range(4), days))
    flow = folded(tmp_path, table, roles={"day": {"role": "time"}}, method="time", folds=3)
    assert list(run(flow)["folds"].tables["folds"]["rows"]) == days[1:]


def test_repeats_deal_afresh_and_the_differences_are_paired(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("weak", "regression", "data", ridge=1e4)
    flow.add("strong", "regression", "data").add("folds", "cross_validation", "weak", "strong", folds=3, repeats=2)
    node = run(flow)["folds"]
    errors = node.tables["folds"].pivot(index=["repeat", "fold"], columns="model", values="ase")
    assert errors["strong"].nunique() == 6
    assert node.tables["folds"]["rows"].eq(100).all()
    line = node.tables["differences"].iloc[0]
    assert (line["model"], line["wins"], node.results.champion) == ("strong", 6, "strong")
    assert line["difference"] == pytest.approx((errors["strong"] - errors["weak"]).mean())
    wrong = node.tables["folds"].groupby("model")["misclassification"].mean()["strong"]
    assert node.tables["mistakes"]["strong_wrong"].sum() == pytest.approx(300 * wrong)
    assert node.model.prediction.model == "strong"


def test_a_class_that_one_fold_s_training_lacks_is_an_error_there(tmp_path):
    table = mixed_table(90)
    table.loc[0, "grade"] = "unique"
    node = run(folded(tmp_path, table, "grade", folds=3))["folds"]
    assert node.tables["classes"].set_index("class").loc["unique", ["rows", "recall"]].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"folds": 31}, "31 folds cannot be made from 30 rows"),
        ({"method": "time"}, "No variable has the role time"),
        ({"method": "grouped"}, "No variable has the role id"),
        ({"method": "grouped", "column": "member"}, "from 2 groups"),
        ({"method": "time", "column": "region"}, "holds text"),
        ({"column": "regoin"}, "Did you mean 'region'"),
        ({"statistic": "roc_index", "folds": 2}, "does not apply"),
    ],
)
def test_an_impossible_design_is_explained(settings, complaint, tmp_path):
    assert complaint in folded(tmp_path, mixed_table(30), "spend", **settings).run(cache=False)["folds"].error


def test_the_ifj_study_assesses_before_it_folds():
    flow = flowminer.load("ifj")
    kinds = [flow.nodes[node].type for node in flow.order()]
    assert kinds[-2:] == ["cross_validation"] * 2
    assert all(flow.nodes[node].settings["repeats"] > 1 for node in flow.order()[-2:])
