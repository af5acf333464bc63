"""No wiring may find a signal in noise."""

import numpy as np
import pandas as pd
import pytest

from tests.support import message_codes, mixed_table, run, source_flow


def noise(seed, rows=300, inputs=1000):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.integers(0, 1000, (rows, inputs))).add_prefix("x")
    return table.assign(y=rng.permutation(rows) % 2)


def roc_on_test_rows(node):
    return node.tables["fit_statistics"].set_index("partition").loc["test", "roc_index"]


def selection_flow(folder, table):
    flow = source_flow(folder, table, "y")
    flow.add("select", "variable_selection", "data", keep=20).add("model", "regression", "select")
    flow.add("folds", "cross_validation", "model", folds=3)
    flow.add("late", "partition", "select", train=50, test=50).add("after", "regression", "late")
    flow.add("early", "partition", "data", train=50, test=50).add("select2", "variable_selection", "early", keep=20)
    return flow.add("before", "regression", "select2")


def test_selecting_from_noise_scores_as_chance_however_it_is_wired(tmp_path):
    outcomes = [run(selection_flow(tmp_path, noise(seed, inputs=200))) for seed in range(6)]
    assert np.mean([o["model"].tables["fit_statistics"]["roc_index"][0] for o in outcomes]) > 0.7
    assert np.mean([o["folds"].tables["folds"]["roc_index"].mean() for o in outcomes]) == pytest.approx(0.5, abs=0.05)
    assert np.mean([roc_on_test_rows(o["after"]) for o in outcomes]) == pytest.approx(0.5, abs=0.05)
    assert [roc_on_test_rows(o["after"]) for o in outcomes] == [roc_on_test_rows(o["before"]) for o in outcomes]


SPLIT = ("partition", {"column": "part"})
SELECT, BALANCE = ("variable_selection", {"keep": 2}), ("sample", {"method": "balance"})
MODEL, TUNE = ("regression", {}), ("tuning", {"search": {"ridge": [3, 300]}})
WIRINGS = {
    "learners first": [("impute", {}), ("binning", {}), SELECT, SPLIT, MODEL],
    "model first": [MODEL, SPLIT],
    "balance first": [BALANCE, SPLIT, MODEL, ("cutoff", {})],
    "outliers first": [("filter", {"outliers": "deviations"}), SPLIT, MODEL],
    "two partitions": [SPLIT, SELECT, ("partition", {"train": 60, "validate": 40}), MODEL],
    "tuned first": [MODEL, ("tuning", TUNE[1] | {"folds": 2}), ("cutoff", {"aim": "f1"}), SPLIT],
    "tuned in folds": [
        SELECT,
        SPLIT,
        MODEL,
        ("tuning", {"search": {"n0.keep": [1, 3]}, "judge_on": "folds", "folds": 2}),
    ],
    "tuned then folded": [SPLIT, MODEL, TUNE, ("cutoff", {}), ("cross_validation", {"folds": 2})],
}


def chain(folder, table, nodes):
    flow, last = source_flow(folder, table, "buy", part={"role": "rejected"}), "data"
    for number, (kind, settings) in enumerate(nodes):
        flow.add(f"n{number}", kind, last, **settings)
        last = f"n{number}"
    return run(flow)[last]


@pytest.mark.parametrize("wiring", WIRINGS)
def test_test_rows_change_nothing_that_is_fitted_or_chosen(wiring, tmp_path):
    table = mixed_table(240).assign(part=np.resize(["train", "validate", "train", "test"], 240))
    altered, test = table.copy(), table["part"] == "test"
    altered.loc[test, ["age", "income"]] *= 9
    altered.loc[test, "buy"] = "yes"
    first, second = (chain(tmp_path, rows, WIRINGS[wiring]) for rows in (table, altered))
    assert first.model.steps == second.model.steps
    assert (first.data["_PARTITION_"] == "test").sum() == test.sum()
    if "folds" in first.tables:
        pd.testing.assert_frame_equal(first.tables["folds"], second.tables["folds"])


@pytest.mark.parametrize("order", [("balance", "split"), ("split", "balance")])
def test_folds_judge_on_every_row_though_training_is_thinned(order, tmp_path):
    table = mixed_table(200)
    flow = source_flow(tmp_path, table, "buy").add(
        "adults", "filter", "data", condition="age > 30", outliers="deviations"
    )
    kinds = {"balance": ("sample", {"method": "balance", "event_percent": 80}), "split": ("partition", {})}
    for name, source in zip(order, ("adults", order[0]), strict=True):
        flow.add(name, kinds[name][0], source, **kinds[name][1])
    flow.add("model", "regression", order[1]).add("folds", "cross_validation", "model", folds=3)
    assert run(flow)["folds"].tables["folds"]["rows"].sum() == (table["age"] > 30).sum()


def repeated_people(people=60):
    """Each person has five like rows and a random target, so only recognizing them can predict it."""
    table = noise(0, people, 4).assign(person=[f"p{number}" for number in range(people)])
    return table.loc[table.index.repeat(5)]


def test_rows_of_one_id_stay_together_by_default(tmp_path):
    flow = source_flow(tmp_path, repeated_people(), "y", person={"role": "id"})
    flow.add("split", "partition", "data").add("tree", "tree", "data", preset="id3")
    flow.add("folds", "cross_validation", "tree", folds=4)
    flow.add("leaky", "cross_validation", "tree", folds=4, method="stratified")
    outcome = run(flow)
    assert (outcome["split"].data.groupby("person")["_PARTITION_"].nunique() == 1).all()
    assert "kept_together" in message_codes(outcome["split"]) & message_codes(outcome["folds"])
    assert outcome["leaky"].tables["folds"]["roc_index"].mean() > 0.95
    assert outcome["folds"].tables["folds"]["roc_index"].mean() < 0.7


def test_learning_from_the_target_before_a_merge_is_refused(tmp_path):
    flow = source_flow(tmp_path, noise(1, 100, 5), "y").add("bins", "binning", "data", method="supervised")
    flow.add("split", "partition", "data").add("joined", "merge", "split", "bins", match="position")
    flow.add("joined2", "merge", "data", "bins", match="position").add("late", "partition", "joined2")
    outcome = flow.run(cache=False)
    assert "'bins' learned from rows of 'split' that are held out" in outcome["joined"].error
    assert "'bins' learns from the target before 'joined2'" in outcome["late"].error


def test_the_target_s_group_means_do_not_come_back_as_an_input(tmp_path):
    table = noise(1, 200, 2).assign(shop=np.arange(200) // 2)
    flow = source_flow(tmp_path, table, "y")
    flow.add("means", "aggregate", "data", by=["shop"], statistics=["mean"])
    flow.add("joined", "merge", "data", "means", keys=["shop"]).add("split", "partition", "joined")
    variables = run(flow)["split"].dataset.variables
    assert {variable.role for name, variable in variables.items() if name.endswith("_y")} == {"rejected"}


def test_scoring_cannot_pass_training_rows_off_as_held_out(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("split", "partition", "data")
    for name, source in (("leaky", "data"), ("fair", "split")):
        flow.add(f"{name}_model", "regression", source).add(f"{name}_scores", "score", f"{name}_model", "split")
        flow.add(name, "assessment", f"{name}_scores")
    flow.add("bins", "binning", "data", method="supervised").add("binned", "score", "bins", "split")
    outcome = flow.add("model", "regression", "binned").run(cache=False)
    assert "that its table holds out" in outcome["leaky"].error
    assert "that its table holds out" in outcome["model"].error
    assert not outcome["fair"].error
