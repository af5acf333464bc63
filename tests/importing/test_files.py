"""Whole diagrams: the real ones, the older forms, and what is refused."""

from itertools import combinations

import pandas as pd
import pytest

import flowminer
from flowminer.engine.importing import import_diagram
from flowminer.engine.layout import NODE_HEIGHT, NODE_WIDTH
from tests.importing.diagrams import imported, node, source, table_file, write
from tests.support import flowminer_command, mixed_table, run, shared

REAL = {
    "ClusterNodeExplore": 3,
    "ClusterNodePredict": 7,
    "HPPredictiveModeling": 9,
    "HPPredictiveModelingTip": 11,
    "PredictiveModeling": 9,
    "ReverseScorecard": 5,
    "TimeSeriesExplore": 5,
}


@pytest.mark.parametrize(("name", "count"), REAL.items())
def test_real_diagrams_open_with_every_node_and_no_overlap(name, count, tmp_path):
    call = flowminer_command("import", shared(f"data/em_diagrams/{name}.xml"), "--out", tmp_path / "flow.toml")
    assert call.status == 0
    assert f"The diagram has {count} nodes" in call.out
    flow = flowminer.load(tmp_path / "flow.toml")
    assert len(flow.layout) == len(flow.nodes) >= count
    for (x, y), (other_x, other_y) in combinations(flow.layout.values(), 2):
        assert abs(x - other_x) >= NODE_WIDTH or abs(y - other_y) >= NODE_HEIGHT


@pytest.mark.parametrize(("name", "champion"), [("PredictiveModeling", "Tree"), ("HPPredictiveModeling", "HPDMForest")])
def test_real_diagrams_run_to_the_champion_that_they_record(name, champion, tmp_path):
    diagram, out = shared(f"data/em_diagrams/{name}.xml"), tmp_path / "flow.toml"
    assert flowminer_command("import", diagram, "--out", out, "--data", shared("data/tables/hmeq.csv")).status == 0
    outcome = run(flowminer.load(out))
    statistics = outcome["MdlComp"].tables["fit_statistics"]
    assert set(statistics.loc[statistics["champion"], "model"]) == {champion}
    assert statistics["model"].nunique() == 3
    assert outcome["Score"].data["P_BAD1"].count() == 5960


def test_an_imported_flow_gives_enterprise_miners_own_figure(tmp_path):
    nodes = [
        source(edits={"bad": {"ROLE": "TARGET"}}),
        node("Part", "Partition"),
        node("Impt", "Impute", Indicator="UNIQUE", IndicatorRole="INPUT"),
        node("Reg", "Regression"),
    ]
    flow, _ = imported(tmp_path, nodes, "Ids Part Impt Reg", frame=pd.read_csv(shared("data/tables/hmeq.csv")))
    validation = run(flow)["Reg"].tables["fit_statistics"].set_index("partition").loc["validate"]
    assert list(validation[["rows", "misclassification", "ase"]]) == pytest.approx([1788, 0.119687, 0.0852], abs=1e-6)


def test_version_6(tmp_path):
    nodes = [
        source("$1", at=(20, 20), label="Customers"),
        node("$2", "Partition", at=(170, 20), trainpct="60.0", VALIDATEPCT="40.0", TestPct="0.0", RandomSeed="7.0"),
        node("$3", "DecisionTree", at=(320, 20), Maxdepth="3.0", Maxbranch="2.0", Splitsize="NaN", label="A <b>tree"),
    ]
    diagram, out = write(tmp_path, nodes, "$1 $2 $3", note="R&D's <try>", version=6), tmp_path / "flow.toml"
    call = flowminer_command("import", diagram, "--out", out, "--data", f"$1={table_file(tmp_path)}")
    assert "exact: Maxdepth = 3.0 becomes max_depth = 3." in call.out
    assert "Maxbranch" not in call.out
    assert "Splitsize" not in call.out
    flow = flowminer.load(out)
    tree = flow.nodes["DecisionTree3"]
    assert (tree.label, tree.inputs, tree.settings["preset"]) == ("A <b>tree", ("Partition2",), "enterprise_miner")
    assert [note.text for note in flow.notes] == ["R&D's <try>"]
    assert flow.nodes["Partition2"].settings["seed"] == 7
    assert list(run(flow)["DecisionTree3"].tables["fit_statistics"]["rows"]) == [180, 120]


@pytest.mark.parametrize("bound", [True, False])
def test_file_import_and_metadata_roles_in_any_letter_case(bound, tmp_path):
    first = """* It's a comment;
        if NAME="BUY" then do;
           ROLE="TARGET";
           LEVEL="BINARY";
           ORDER="";
        end;
        else
        if NAME = 'Grade' then do; ROLE = "REJECTED"; end;
        if upcase(NAME) in ("SPEND", "INCOME") then delete;"""
    nodes = [
        node("FIMPORT", "FileImport", files={"DELTACODE": first}, IFileName=r"C:\course\shop.csv"),
        node("Meta", "Metadata", files={"METACODE_TRAIN": 'if NAME="MEMBER" then do;\nROLE="ID";\nend;\nx = f(y);'}),
    ]
    flow, summary = imported(tmp_path, nodes, "FIMPORT Meta", bound=bound)
    variables = run(flow.set("FIMPORT", path=table_file(tmp_path)))["Meta"].dataset.variables
    roles = {name: variable.role for name, variable in variables.items() if variable.role != "input"}
    assert roles == {"buy": "target", "member": "id"} | dict.fromkeys(("grade", "spend", "income"), "rejected")
    assert "unsupported: The attachment METACODE_TRAIN is not carried over: 'x = f(y);'" in summary
    assert ("It read shop.csv" in summary) != bound


def test_names_that_sas_rewrote_are_found_and_absent_ones_are_reported(tmp_path):
    frame = mixed_table().rename(columns={"spend": "Spend ($)", "grade": "2nd grade"})
    edits = {name: {"ROLE": "REJECTED"} for name in ("Spend____", "_2nd_grade", "gone")}
    flow, summary = imported(tmp_path, [source(edits=edits)], frame=frame)
    assert list(flow.nodes["Ids"].settings["variables"]) == ["Spend ($)", "2nd grade"]
    assert "unsupported: The table has no 'gone'" in summary


def test_each_source_gets_its_own_file_or_is_asked_for(tmp_path):
    diagram = write(tmp_path, [source("Ids"), source("Ids2", label="New rows"), source("Ids3")])
    file, other = table_file(tmp_path), table_file(tmp_path, name="a=b.csv")
    assert import_diagram(diagram, {"ids2": file}).sources == ["Ids", "Ids3"]
    out = tmp_path / "flow.toml"
    assert flowminer_command("import", diagram, "--out", out, "--data", other, "--data", f"New rows={file}").status == 0
    assert [entry.settings["path"] for entry in flowminer.load(out).nodes.values()] == list(
        map(str, [other, file, other])
    )


def test_wrong_calls_lose_nothing(tmp_path):
    diagram, file, out = write(tmp_path, [source()]), table_file(tmp_path), tmp_path / "mine.toml"
    out.write_text("my work")
    for arguments, cause in [
        (["--out", out], "already exists"),
        (["--out", diagram, "--force"], "that the import reads"),
        (["--out", file, "--data", file, "--force"], "that the import reads"),
        (["--out", out, "--force", "--data", f"Other={file}"], "no source 'Other'. Choose from 'Ids'"),
        (["--out", out, "--force", "--data", "absent.csv"], "no such file"),
        (["--out", out, "--force", "--data", file, "--data", file], "two files"),
    ]:
        call = flowminer_command("import", diagram, *arguments)
        assert (call.status, cause in call.err) == (2, True), call.err
    assert out.read_text() == "my work"


NODES = "<Workspace><NODE ID='a'/><NODE ID='b'/>{}</Workspace>"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is damaged"),
        ("<_ROOT_><Workspace><NODES>", "is damaged"),
        ("a,b\n1,2\n", "is not a diagram"),
        ("<?xml version='1.0' encoding='nonsense'?><_ROOT_/>", "cannot be read"),
        ("<svg><NODE ID='a'/></svg>", "not an Enterprise Miner diagram: it starts with <svg>"),
        ("<!DOCTYPE _ROOT_ [<!ENTITY a 'text'>]><_ROOT_>&a;</_ROOT_>", "declares a document type or entities"),
        ("<_ROOT_/>", "holds no nodes"),
        (NODES.format("<NODE ID='a'/>"), "an ID of their own"),
        (NODES.format("<CONNECTION FROM='a' TO='c'/>"), "a link ends at 'c'"),
        (NODES.format("<CONNECTION FROM='a' TO='b'/><CONNECTION FROM='b' TO='a'/>"), "form a loop"),
        (NODES.format("<NODE/>" * 2000), "over 2,000 nodes"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_what_is_no_diagram_is_refused(content, cause, encoding, tmp_path):
    (tmp_path / "in.xml").write_text(content, encoding=encoding)
    call = flowminer_command("import", tmp_path / "in.xml", "--out", tmp_path / "flow.toml")
    assert call.status == 2
    assert cause in call.err
    assert not (tmp_path / "flow.toml").exists()
