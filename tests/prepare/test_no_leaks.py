"""Placing a node before the Partition, or inside a cross-validation, must not let held-out rows into its fit."""

import numpy as np
import pandas as pd
import pytest

from tests.prepare.flows import input_names, partitioned
from tests.support import mixed_table, run, source_flow

LEARNERS = [
    ("sample", {"method": "balance"}),
    ("filter", {"outliers": "quartiles", "rare_percent": 22, "condition": "income > 12000"}),
    ("replace", {"outliers": "deviations", "rare_percent": 24}),
    ("binning", {}),
    ("binning", {"method": "supervised", "output": "weight_of_evidence", "class_inputs": True}),
    ("principal_components", {}),
    ("cluster", {"clusters": 3}),
    ("variable_selection", {"keep": 2}),
    ("encode", {}),
]


@pytest.mark.parametrize(("node_type", "settings"), LEARNERS, ids=[case[0] for case in LEARNERS])
def test_before_or_after_the_partition_gives_the_same_inputs(tmp_path, node_type, settings):
    flow = partitioned(tmp_path, mixed_table()).add("after", node_type, "split", **settings)
    flow.add("early", node_type, "data", **settings).add("before", "partition", "early", column="part")
    outcome = run(flow)
    before, after = outcome["before"], outcome["after"]
    assert input_names(before) == input_names(after)
    assert before.dataset.target == after.dataset.target
    columns = [*input_names(after), "_PARTITION_"]
    pd.testing.assert_frame_equal(before.data[columns], after.data[columns], check_categorical=False)


def test_a_refit_still_makes_the_columns_that_later_nodes_name(tmp_path):
    rng = np.random.default_rng(0)
    held = np.arange(200) >= 100
    a, y = rng.normal(size=200), rng.integers(0, 2, 200)
    table = pd.DataFrame(
        {
            "a": a,
            "b": np.where(held, rng.normal(size=200), a),
            "sign": np.where(held, y, 0) + rng.normal(0, 0.01, 200),
            "weak": np.where(held, 0, 0.5 * y) + rng.normal(size=200),
            "job": np.where(held, "new", rng.choice(["p", "q"], 200)),
            "part": np.where(held, "validate", "train"),
            "y": y,
        }
    )
    flow = source_flow(tmp_path, table, "y", part={"role": "rejected"})
    flow.add("parts", "principal_components", "data", columns=["a", "b"]).add("coded", "encode", "parts")
    flow.add("best", "variable_selection", "coded", keep=1).add("capped", "replace", "best", outliers="deviations")
    flow.add("binned", "binning", "capped").add("named", "transform", "binned", formulas={"z": "PC_2 + job_new"})
    flow.add("used", "transform", "named", formulas={"w": "length(BIN_REP_sign)"})
    split = run(flow.add("split", "partition", "used", column="part"))["split"]
    assert "BIN_REP_weak" in input_names(split)
    assert {split.dataset.variable(name).role for name in ("PC_2", "job_new", "BIN_REP_sign")} == {"rejected"}


def test_a_partition_deals_the_rows_that_pass_a_condition_beside_an_outlier_rule(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("only", "filter", "data", condition="age > 40")
    flow.add("both", "filter", "data", condition="age > 40", outliers="quartiles")
    outcome = run(flow.add("first", "partition", "only").add("second", "partition", "both"))
    first, second = (outcome[name].dataset.validate.row_ids.tolist() for name in ("first", "second"))
    assert first == second


def test_a_branch_fitted_on_held_out_rows_cannot_be_merged_in(tmp_path):
    flow = partitioned(tmp_path, mixed_table()).add("bins", "binning", "data", method="supervised")
    (error,) = flow.add("both", "merge", "split", "bins", match="position").run(cache=False).errors
    assert "'bins' learned from rows of 'split' that are held out" in error


def test_selecting_among_noise_before_the_partition_finds_nothing_that_holds_up(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 300)).round(2)).add_prefix("x").assign(y=np.arange(120) % 2)
    flow = source_flow(tmp_path, table, "y").add("best", "variable_selection", "data", keep=15, criterion="r_square")
    flow.add("split", "partition", "best", train=50, validate=50).add("model", "regression", "split")
    statistics = run(flow)["model"].tables["fit_statistics"].set_index("partition")["roc_index"]
    assert statistics["train"] > 0.9
    assert statistics["validate"] < 0.65


def test_saved_predictions_do_not_come_back_as_inputs(tmp_path):
    table = mixed_table().assign(P_age=lambda rows: rows["age"] * 2, I_age=lambda rows: rows["age"] * 3)
    assert run(source_flow(tmp_path, table, "buy"))["data"].dataset.variables["P_age"].role == "input"
    flow = source_flow(tmp_path, mixed_table(), "buy").add("split", "partition", "data")
    flow.add("model", "naive_bayes", "split").add("cut", "cutoff", "model")
    first = run(flow.add("save", "save_data", "cut", path=tmp_path / "saved.csv"))["data"].dataset
    again = run(source_flow(tmp_path, pd.read_csv(tmp_path / "saved.csv"), "buy"))["data"].dataset
    assert {"P_buyyes", "I_buy", "D_buy", "_PARTITION_"} < again.variables.keys()
    assert [v.name for v in again.inputs()] == [v.name for v in first.inputs()]


def test_a_saved_prediction_of_a_number_does_not_come_back_as_an_input(tmp_path):
    table = pd.DataFrame({"x": range(20), "y": range(20), "P_y": range(20), "_PARTITION_": ["train", "test"] * 10})
    assert [v.name for v in run(source_flow(tmp_path, table, "y"))["data"].dataset.inputs()] == ["x"]
