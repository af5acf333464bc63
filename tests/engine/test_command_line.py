import json
import subprocess
import sys

import pandas as pd
import pytest

from flowminer.export.node_reference import reference_page
from tests.support import ROOT, flowminer_command, mixed_table, source_flow


@pytest.fixture
def flow_file(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("split", "partition", "data").add("tree", "tree", "split")
    flow.add("compare", "assessment", "tree").save(tmp_path / "flow.toml")
    return tmp_path / "flow.toml"


def test_run_writes_tables_charts_and_a_record(flow_file, tmp_path):
    out = tmp_path / "out"
    call = flowminer_command("run", flow_file, "--out", out, "--charts", "png,svg,pdf", "--set", "tree.max_depth=1")
    assert (call.status, call.err) == (0, "")
    assert len(pd.read_csv(out / "tree/rules.csv")) == 2
    for chart in ("roc", "lift", "cumulative_lift", "response", "captured_response"):
        for suffix, start in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")):
            assert (out / f"compare/{chart}.{suffix}").read_bytes().startswith(start)
    record = json.loads((out / "run.json").read_text())["nodes"]
    assert record["tree"].keys() == {"status", "seconds", "messages"}


def test_set_reaches_inside_a_table_and_takes_paths_from_the_current_folder(flow_file, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    mixed_table(100).to_csv("2024", index=False)
    settings = ["--set", "data.path=2024", "--set", "data.variables.region.role=rejected"]
    assert flowminer_command("run", flow_file, "--out", "out", "--charts", "none", *settings).status == 0
    assert pd.read_csv("out/split/partitions.csv")["rows"].sum() == 100
    assert "region" not in set(pd.read_csv("out/tree/importance.csv")["variable"])


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--set", "data.path=absent.csv"], 1, "Node 'data'"),
        (["--set", "tree.depth=3"], 2, "no setting 'depth'"),
        (["--set", "tre.max_depth=3"], 2, "no node 'tre'"),
        (["--set", "tree.max_depth=deep"], 2, "cannot be 'deep'"),
        (["--set", "max_depth"], 2, "gives no value"),
        (["--charts", "gif"], 2, "png,svg,pdf"),
    ],
)
def test_errors_are_sentences_with_the_right_status(flow_file, tmp_path, options, status, words):
    call = flowminer_command("run", flow_file, "--out", tmp_path / "out", *options)
    assert call.status == status
    assert words in call.err


def test_listing_the_nodes_loads_no_heavy_library(tmp_path, monkeypatch):
    monkeypatch.setenv("FLOWMINER_CACHE", str(tmp_path))
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    program += "from flowminer.cli import main; main(['nodes'])"
    first, later = (set(subprocess.check_output([sys.executable, "-c", program], text=True).split()) for _ in range(2))
    heavy = {"scipy", "sklearn", "lightgbm", "statsmodels", "sqlalchemy", "matplotlib", "PySide6"}
    assert "neural_net" in first & later
    assert not heavy & first
    # Once the catalog is stored, not even the nodes' own modules are imported.
    assert not (heavy | {"pandas", "numpy"}) & later


def test_the_node_reference_is_current():
    assert (ROOT / "docs/nodes.md").read_text(encoding="utf-8") == reference_page()
