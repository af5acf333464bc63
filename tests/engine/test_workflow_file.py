import shutil
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import flowminer
from flowminer.core.errors import WorkflowError
from flowminer.engine.workflow import Note, Workflow
from flowminer.engine.workflow_file import bundled_workflows, from_toml, to_toml
from tests.support import run

SOURCE = 'format = 1\n[nodes.data]\ntype = "data_source"\npath = "a.csv"\n'


def node(name, node_type, *inputs, extra=""):
    return f'[nodes.{name}]\ntype = "{node_type}"\ninputs = {list(inputs)}\n{extra}\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SOURCE + node("a", "impute", "b") + node("b", "impute", "a"), "a -> b -> a form a cycle"),
        (SOURCE + node("a", "impute", "dta"), "'a' has the input 'dta'.*Did you mean 'data'"),
        (SOURCE + node("a", "tree", "data", extra="max_dept = 3"), "no setting 'max_dept'. Did you mean 'max_depth'"),
        (SOURCE + node("a", "tre", "data"), "'a'.*no node type 'tre'"),
        (SOURCE + node("a", "tree"), "'a' needs 1 input"),
        (SOURCE + node("a", "impute", "data") + node("b", "tree", "a", "data"), "'b' takes 1 input"),
        (SOURCE + node("a", "tree", "data", extra="max_depth = 0"), "'a'.*'max_depth' cannot be 0"),
        (SOURCE + node("a", "partition", "data", extra="train = 60\ntest = 30"), "add up to 90"),
        (SOURCE + node("a", "transform", "data", extra='formulas.z = "1 +"'), "formula for 'z'"),
        (SOURCE + 'variables.x = { rol = "target" }', "no setting 'variables.x.rol'"),
        (SOURCE + node('"../up"', "impute", "data"), "cannot be a node's id"),
        (SOURCE + node("DATA", "impute", "data"), "letter case"),
        (SOURCE.replace("format = 1", "format = 2"), "format 2.*Upgrade"),
        (SOURCE.replace("format = 1", ""), "format = 1"),
        ("format = 1\nnode = 3", "unknown key 'node'"),
        ("format = 1\nnodes = 3", "Write a table"),
        ("format = 1\n[nodes", "not a valid TOML"),
    ],
    ids=range(17),
)
def test_an_invalid_workflow_is_refused_by_name(text, words, tmp_path):
    (tmp_path / "flow.toml").write_text(text)
    with pytest.raises(WorkflowError, match=words):
        flowminer.load(tmp_path / "flow.toml").run()


def test_saving_writes_every_setting_and_paths_follow_the_file(tmp_path):
    flow = Workflow().add("data", "data_source", path=tmp_path / "tables/a.csv")
    flow.add("split", "partition", "data", train=80, test=20).save(tmp_path / "flows/a.toml")
    saved = tomllib.loads((tmp_path / "flows/a.toml").read_text())["nodes"]
    assert saved["data"]["path"] == "../tables/a.csv"
    assert (saved["split"]["validate"], saved["split"]["seed"]) == (0, 12345)
    (tmp_path / "moved").mkdir()
    shutil.move(tmp_path / "flows", tmp_path / "moved")
    reopened = flowminer.load(tmp_path / "moved/flows/a.toml")
    assert reopened.nodes["data"].settings["path"] == str(tmp_path / "moved/tables/a.csv")


@given(st.text(min_size=1))
def test_any_text_survives_the_file(text):
    flow = Workflow(notes=[Note(text, 1, 2)], title=text, layout={"t": (3.5, -4)}).add(
        "t", "transform", formulas={text: text}
    )
    reopened = from_toml(to_toml(flow, Path()), Path())
    assert (reopened.notes, reopened.title, reopened.layout) == (flow.notes, text, flow.layout)
    assert reopened.nodes["t"].settings["formulas"] == {text: text}


def test_a_saved_copy_of_a_bundled_workflow_does_not_point_into_the_installation(tmp_path):
    flowminer.load("ifj").save(tmp_path / "mine.toml")
    assert 'path = "bundled:data/ifj_students.csv"' in (tmp_path / "mine.toml").read_text()
    assert len(flowminer.load(tmp_path / "mine.toml").run("students")["students"].data) == 383


@pytest.mark.parametrize("name", bundled_workflows())
def test_every_bundled_workflow_runs_and_introduces_itself(name):
    flow = flowminer.load(name)
    assert flow.title
    assert flow.description
    assert flow.notes
    assert len(run(flow)) == len(flow.nodes)
