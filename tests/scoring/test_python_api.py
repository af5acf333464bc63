"""The Python interface, and a node from another package."""

import os
import re
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

import flowminer
from tests.support import ROOT, flowminer_command, mixed_table


def test_every_public_name_exists_and_importing_loads_no_library():
    assert all(getattr(flowminer, name).__doc__ for name in flowminer.__all__)
    subprocess.run([sys.executable, "-c", "import sys, flowminer; assert 'numpy' not in sys.modules"], check=True)


def test_the_guide_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mixed_table(600).drop(columns="spend").to_csv("customers.csv", index=False)
    flowminer_command("new", "customers.csv", "--target", "buy", "--out", "customers.toml")
    mixed_table(200, seed=1).to_csv("new.csv", index=False)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL):
        exec(block, names)  # noqa: S102
    assert len(pd.read_parquet("scored.parquet")) == len(names["scored"]) == 200
    assert (tmp_path / "roc.svg").exists()


def test_a_fed_frame_gives_what_its_file_does(fitted):
    flow = flowminer.load(fitted / "flow.toml")
    from_file = flow.run()["model"]
    fed = flow.feed("data", mixed_table(1000).set_axis(range(5, 1005))).run()["model"]
    pd.testing.assert_frame_equal(fed.tables["fit_statistics"], from_file.tables["fit_statistics"])
    assert fed.model.provenance.source == "data"


def test_the_cache_never_serves_one_frames_results_for_another(fitted):
    flow, table = flowminer.load(fitted / "flow.toml"), mixed_table(100, seed=5)
    others = [
        table.assign(income=table["income"].mask(table.index == 57, 1)),
        table.assign(region=table["region"].str.upper()),
        table.assign(member=table["member"].astype(str)),
        table.rename(columns={"age": "years"}),
        table[::-1],
        table[:99],
    ]
    assert [flow.feed("data", frame).run("data")["data"].status for frame in (table, *others)] == ["ran"] * 7
    assert flow.feed("data", table.copy()).run("data")["data"].status == "cached"

    flow.feed("data", table)
    table.loc[0, "income"] = -1
    assert flow.run("data", cache=False)["data"].data.loc[0, "income"] > 0
    assert len(flow.copy().feed("data", None).run("data")["data"].data) == 1000
    assert len(flow.set("data", path=fitted / "table0.csv").run("data")["data"].data) == 1000


def test_feeding_mistakes_are_named(fitted):
    flow, table = flowminer.load(fitted / "flow.toml"), mixed_table(20)
    for node, frame, words in [
        ("split", table, "Feed one of 'data'"),
        ("data", [1, 2], "pandas DataFrame"),
        ("data", table[["age", "age"]], "more than one column 'age'"),
    ]:
        with pytest.raises(flowminer.WorkflowError, match=words):
            flow.feed(node, frame)
    assert "no column 'buy'" in flow.feed("data", table.drop(columns="buy")).run().errors[0]


def test_scoring_a_frame_keeps_its_index_and_leaves_it_alone(fitted):
    frame = mixed_table(6).set_axis(list("aabbcc"))
    before, scored = frame.copy(), flowminer.load_model(fitted / "model.json").score(frame)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(scored[list(frame)], before)


def test_the_example_node_installs_and_appears_in_the_palette(fitted, tmp_path):
    example = ROOT / "examples/cap_node"
    assert (example / "flowminer_cap.py").read_text() in (ROOT / "docs/writing-nodes.md").read_text()
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=example, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site-packages")
    script = """
import sys, flowminer, pandas
from flowminer.engine.catalog import catalog
assert (catalog()["cap"].tab, catalog()["cap"].title) == ("Modify", "Cap")
model = flowminer.load(sys.argv[1]).add("cap", "cap", "split", percentile=50).run("cap")["cap"].model
assert 35 < model.score(pandas.DataFrame({"age": [99], "income": [1]}))["age"].item() < 45
assert "LEAST" in flowminer.sql_code(model)
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site-packages")}
    subprocess.run([sys.executable, "-c", script, fitted / "flow.toml"], env=environment, check=True)
