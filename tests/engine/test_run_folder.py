"""A second run into one folder leaves nothing stale, and harms nothing of the user's."""

import json

import pytest

from flowminer.core.errors import WorkflowError
from flowminer.export.owned_files import LEDGER
from flowminer.export.run_folder import write_run
from tests.support import flowminer_command, mixed_table, source_flow


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def write(tmp_path, *nodes, **settings):
    flow = source_flow(tmp_path, mixed_table(60), "buy")
    for node in nodes:
        flow.add(node, "partition", "data", **settings)
    return write_run(flow.run(cache=False), tmp_path / "out", [])


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_results_of_removed_and_failed_nodes_go_and_other_files_stay(tmp_path, out):
    write(tmp_path, "removed", "broken")
    (out / "broken/notes.csv").write_text("mine")
    write(tmp_path, "broken", column="absent")
    assert {file.name for file in out.iterdir()} == {LEDGER, "run.json", "data", "broken"}
    assert contents(out / "broken") == {out / "broken/notes.csv": b"mine"}


@pytest.mark.parametrize("name", ["split/partitions.csv", "split", "run.json"])
def test_a_file_in_the_way_is_not_overwritten(tmp_path, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("mine")
    with pytest.raises(WorkflowError, match="would overwrite"):
        write(tmp_path, "split")
    assert contents(out) == {out / name: b"mine"}


def test_an_edited_result_is_kept_under_another_name(tmp_path, out):
    write(tmp_path, "split")
    (out / "split/partitions.csv").write_text("mine")
    assert write(tmp_path, "split") == [out / "split/partitions.edited-1.csv"]
    assert write(tmp_path, "split") == []
    assert (out / "split/partitions.edited-1.csv").read_text() == "mine"
    assert (out / "split/partitions.csv").read_text().startswith("partition,")


def test_a_result_that_the_workflow_now_reads_stays(tmp_path, out):
    write(tmp_path, "split")
    flow = source_flow(tmp_path, mixed_table(60), "buy").add("old", "data_source", path=out / "split/classes.csv")
    write_run(flow.run(cache=False), out, [])
    assert list(contents(out / "split")) == [out / "split/classes.csv"]


def test_the_ledger_cannot_reach_outside_its_folder(tmp_path, out):
    write(tmp_path)
    (tmp_path / "run.json").write_text("mine")
    (out / LEDGER).write_text(json.dumps(json.loads((out / LEDGER).read_text()) | {"../run.json": ""}))
    write(tmp_path)
    assert (tmp_path / "run.json").read_text() == "mine"


def test_a_set_option_that_is_a_toml_comment_is_a_wrong_call(tmp_path, out):
    source_flow(tmp_path, mixed_table(60), "buy").save(tmp_path / "flow.toml")
    call = flowminer_command("run", tmp_path / "flow.toml", "--out", out, "--set", "#=1")
    assert call.status == 2
    assert "names no node" in call.err
