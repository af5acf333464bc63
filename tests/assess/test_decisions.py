"""Priors, profit matrices and cutoffs."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from flowminer.core.errors import WorkflowError
from flowminer.engine.workflow import Workflow
from tests.scoring.engines import engines, hard_rows  # noqa: F401
from tests.support import message_codes, mixed_table, run, shared, source_flow

COST = {"yes": {"no": 5}, "no": {"yes": 1}}


def modeled(folder, target="buy", rows=500, **stakes):
    flow = source_flow(folder, mixed_table(rows), **{target: {"role": "target"} | stakes})
    return flow.add("split", "partition", "data", train=50, validate=30, test=20).add("model", "regression", "split")


def validation_rows(node):
    return node.data[node.data["_PARTITION_"] == "validate"]


def test_five_to_one_costs_on_german_credit_give_a_sixth():
    target = {"role": "target", "event": "bad", "cost": {"bad": {"good": 5}, "good": {"bad": 1}}}
    flow = Workflow().add(
        "data", "data_source", path=shared("data/tables/german_credit.csv"), variables={"class": target}
    )
    flow.add("split", "partition", "data").add("model", "regression", "split").add("cut", "cutoff", "model")
    outcome = run(flow)
    for node in (outcome["model"], outcome["cut"]):
        assert node.model.prediction.cutoff == pytest.approx(1 / 6, rel=1e-15)
        assert (node.data["D_class"] == "bad").equals(node.data["P_classbad"] >= 1 / 6)


def test_the_champion_is_picked_by_profit(tmp_path):
    flow = modeled(tmp_path, cost=COST).add("timid", "cutoff", "model", cutoff=0.9)
    outcome = run(flow.add("compare", "assessment", "timid", "model"))
    rows = validation_rows(outcome["model"])
    cost = 5 * ((rows["buy"] == "yes") & (rows["D_buy"] == "no")) + ((rows["buy"] == "no") & (rows["D_buy"] == "yes"))
    line = outcome["compare"].tables["fit_statistics"].query("champion and partition == 'validate'").iloc[0]
    assert (line["model"], line["profit"]) == ("model", pytest.approx(-cost.mean()))
    assert {"profit", "cumulative_profit"} <= outcome["compare"].charts.keys()


def test_several_classes_get_the_highest_expected_profit_in_score_code_too(tmp_path, engines):  # noqa: F811
    names, matrix = ["high", "low", "mid"], np.array([[9, -2, 0], [-4, 1, 0], [-1, 0, 2]])
    profit = {actual: dict(zip(names, line.tolist(), strict=True)) for actual, line in zip(names, matrix, strict=True)}
    model = run(modeled(tmp_path, "grade", profit=profit))["model"]
    expected = model.data[[f"P_grade{name}" for name in names]].to_numpy() @ matrix
    assert list(model.data["D_grade"]) == [names[best] for best in expected.argmax(axis=1)]
    engines.check(model.model, hard_rows(model.model, mixed_table(100)))


def test_a_cutoff_replaces_the_matrix_s_rule_in_scoring(tmp_path):
    cut = run(modeled(tmp_path, cost=COST).add("cut", "cutoff", "model", cutoff=0.7))["cut"]
    scored = cut.model.score(mixed_table(200, seed=5))
    assert (scored["D_buy"] == "yes").equals(scored["P_buyyes"] >= 0.7)


def test_stated_priors_move_probabilities_lift_and_profit_but_not_misclassification(tmp_path):
    plain = run(modeled(tmp_path))["model"].data["P_buyyes"]
    flow = modeled(tmp_path, priors={"yes": 5, "no": 95}, cost=COST).add("compare", "assessment", "model")
    compare = run(flow)["compare"]
    data, rows = compare.data, validation_rows(compare)
    share = (data.loc[data["_PARTITION_"] == "train", "buy"] == "yes").mean()
    odds = plain / (1 - plain) * (0.05 / share) / (0.95 / (1 - share))
    np.testing.assert_allclose(data["P_buyyes"], odds / (1 + odds))
    lift = compare.tables["lift"].query("partition == 'validate'")
    assert lift["cumulative_response"].iloc[-1] == pytest.approx(5)
    line = compare.tables["fit_statistics"].set_index("partition").loc["validate"]
    missed = (rows["buy"] != rows["D_buy"]).groupby(rows["buy"]).mean()
    assert line["profit"] == pytest.approx(-(0.05 * 5 * missed["yes"] + 0.95 * missed["no"]))
    assert line["misclassification"] == pytest.approx((rows["buy"] != rows["I_buy"]).mean())


@pytest.mark.parametrize("kind", ["regression", "tree", "neural_net"])
def test_balancing_leaves_the_mean_probability_at_the_true_rate(kind, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(20_000, 2)).round(2), columns=["a", "b"])
    table["y"] = (table["a"] + rng.logistic(size=len(table)) > 3.8).astype(int)
    flow = source_flow(tmp_path, table, "y").add("split", "partition", "data")
    flow.add("balance", "sample", "split", method="balance").add("model", kind, "balance")
    rows = validation_rows(run(flow)["model"])
    assert rows["P_y1"].mean() == pytest.approx(rows["y"].mean(), rel=0.12)


def test_a_lone_balanced_model_is_assessed_on_test_rows(tmp_path):
    flow = source_flow(tmp_path, mixed_table(400), "buy").add("split", "partition", "data", train=60, test=40)
    flow.add("balance", "sample", "split", method="balance").add("model", "regression", "balance")
    tables = run(flow.add("compare", "assessment", "model"))["compare"].tables
    (value,) = tables["intervals"].query("statistic == 'ase'")["value"]
    assert value == pytest.approx(tables["fit_statistics"].query("partition == 'test'")["ase"].item())


@pytest.mark.parametrize(
    ("stakes", "complaint"),
    [
        ({"profit": COST}, "does not reward the right decision"),
        ({"cost": {"yes": {"no": 0}}}, "does not reward the right decision"),
        ({"cost": {"maybe": {"no": 1}}}, "name 'maybe'"),
        ({"priors": {"yes": 1}}, "leave out 'no'"),
    ],
)
def test_senseless_stakes_are_refused(stakes, complaint, tmp_path):
    assert complaint in modeled(tmp_path, **stakes).run(cache=False)["data"].error


def test_priors_must_make_a_whole(tmp_path):
    with pytest.raises(WorkflowError, match=r"add up to 0\.6"):
        modeled(tmp_path, priors={"yes": 0.1, "no": 0.5}).run(cache=False)


def test_each_aim_finds_what_trying_every_cutoff_finds(tmp_path):
    flow = modeled(tmp_path, cost=COST)
    for aim in ("profit", "youden", "f1", "misclassification", "sensitivity", "specificity", "precision", "share"):
        flow.add(aim, "cutoff", "model", aim=aim, percent=85)
    outcome = run(flow)
    rows = validation_rows(outcome["model"])
    y, p = (rows["buy"] == "yes").to_numpy(), rows["P_buyyes"].to_numpy()
    merits = {
        "profit": lambda d: -(5 * (y & ~d) + (~y & d)).mean(),
        "youden": lambda d: d[y].mean() - d[~y].mean(),
        "f1": lambda d: 2 * (d & y).sum() / (d.sum() + y.sum()),
        "misclassification": lambda d: (d == y).mean(),
        "sensitivity": lambda d: -d.sum() if d[y].mean() >= 0.85 else -np.inf,
        "specificity": lambda d: d.sum() * (d[~y].mean() <= 0.15),
        "precision": lambda d: d.sum() * (y[d].mean() >= 0.85),
        "share": lambda d: d.sum() * (d.mean() <= 0.85),
    }
    for aim, merit in merits.items():
        decided = (validation_rows(outcome[aim])["D_buy"] == "yes").to_numpy()
        assert merit(decided) == pytest.approx(max(merit(p >= cutoff) for cutoff in p)), aim


def test_dragging_the_cutoff_shows_the_validation_rows(tmp_path):
    flow = modeled(tmp_path, cost=COST).add("cut", "cutoff", "model")
    outcome = run(flow)
    answer = flow.create_node("cut").query([outcome["model"].dataset], outcome["cut"].dataset, {"value": 0.4})
    rows = validation_rows(outcome["model"])
    expected = metrics.confusion_matrix(rows["buy"] == "yes", rows["P_buyyes"] >= 0.4, labels=[True, False])
    assert answer.charts["confusion"].grids[0].values == expected.tolist()
    assert answer.tables["decisions"]["profit"][0] == pytest.approx(-(5 * expected[0, 1] + expected[1, 0]) / len(rows))
    assert outcome["cut"].results.sliders[0].value == pytest.approx(1 / 6)


def test_a_cutoff_says_what_it_lacks(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("model", "regression", "data").add("cut", "cutoff", "model")
    outcome = flow.add("rich", "cutoff", "model", aim="profit").run(cache=False)
    assert "cutoff_on_training_rows" in message_codes(outcome["cut"])
    assert "needs a profit or cost matrix" in outcome["rich"].error
    assert "has 3 classes" in modeled(tmp_path, "grade").add("cut", "cutoff", "model").run(cache=False)["cut"].error
