import numpy as np
import pandas as pd
import pytest

from flowminer.engine.workflow_file import read_workflow
from tests.support import flowminer_command, mixed_table, run


@pytest.fixture
def new(tmp_path):
    def call(frame, target, *options):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return flowminer_command(
            "new", tmp_path / "table.csv", "--target", target, "--out", tmp_path / "flow.toml", *options
        )

    return call


@pytest.mark.parametrize(
    ("target", "statistic"), [("buy", "roc_index"), ("grade", "misclassification"), ("spend", "rmse")]
)
def test_the_workflow_runs_and_names_a_champion(new, tmp_path, target, statistic):
    assert new(mixed_table(120)[["age", "income", "region", target]], target).status == 0
    workflow = read_workflow(tmp_path / "flow.toml")
    assert workflow.layout.keys() == workflow.nodes.keys()
    statistics = run(workflow)["compare"].tables["fit_statistics"]
    assert statistics[statistic].notna().all()
    assert statistics["model"].nunique() == 4
    assert statistics.loc[statistics["champion"].astype(bool), "model"].nunique() == 1


@pytest.mark.parametrize(
    ("name", "values", "options", "expected"),
    [
        ("y", [1, 1, 1, 0], [], {"level": "binary", "event": "1"}),
        ("y", ["Yes", "Yes", "Yes", "No"], [], {"level": "binary", "event": "Yes"}),
        ("y", ["good", "good", "good", "bad"], [], {"level": "binary", "event": "bad"}),
        ("y", [1, 1, 1, 2], [], {"level": "binary", "event": "2"}),
        ("y", ["good", "good", "good", "bad"], ["--event", "good"], {"level": "binary", "event": "good"}),
        ("species", [0, 1, 2, 2], [], {"level": "nominal"}),
        ("children", [0, 1, 2, 2], [], {"level": "interval"}),
        ("children", [0, 1, 2, 2], ["--level", "nominal"], {"level": "nominal"}),
    ],
)
def test_the_targets_level_and_event(new, tmp_path, name, values, options, expected):
    assert new(pd.DataFrame({"x": np.arange(40) % 7, name: values * 10}), name, *options).status == 0
    assert read_workflow(tmp_path / "flow.toml").nodes["data"].settings["variables"] == {
        name: {"role": "target", **expected}
    }


def test_a_large_table_keeps_a_test_part(new, tmp_path):
    new(mixed_table(1000), "buy")
    assert read_workflow(tmp_path / "flow.toml").nodes["partition"].settings["test"] == 20


def test_dates_and_one_number_get_a_forecast(new, tmp_path):
    months = np.arange(48)
    new(
        pd.DataFrame({"month": pd.date_range("2020-01-01", periods=48, freq="MS"), "sales": 50 + months + months % 12}),
        "sales",
    )
    workflow = read_workflow(tmp_path / "flow.toml")
    workflow.check_runnable()
    assert [entry.type for entry in workflow.nodes.values()] == ["data_source", "forecast"]


@pytest.mark.parametrize(
    ("target", "options", "status", "reason"),
    [
        ("bye", [], 2, "Did you mean 'buy'?"),
        ("same", [], 1, "the same value"),
        ("name", [], 1, "too many to be classes"),
        ("buy", ["--event", "maybe"], 1, "not a value of 'buy'"),
        ("buy", ["--level", "interval"], 1, "cannot be interval"),
    ],
)
def test_a_target_that_cannot_be_predicted_is_refused(new, tmp_path, target, options, status, reason):
    call = new(mixed_table().assign(same=1, name=[f"person {index}" for index in range(300)]), target, *options)
    assert (call.status, reason in call.err) == (status, True), call.err
    assert not (tmp_path / "flow.toml").exists()


def test_nothing_is_overwritten_unasked(new, tmp_path):
    assert new(mixed_table(), "buy").status == new(mixed_table(), "buy").status == 0
    before = (tmp_path / "flow.toml").read_text()
    assert "--force" in new(mixed_table(), "spend").err
    assert (tmp_path / "flow.toml").read_text() == before
    assert new(mixed_table(), "spend", "--force").status == 0
    table = tmp_path / "table.csv"
    assert flowminer_command("new", table, "--target", "buy", "--out", table, "--force").status == 2
    assert len(pd.read_csv(table)) == 300
