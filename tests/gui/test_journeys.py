import json

import psutil
import pytest
from PySide6.QtCore import QPoint, QProcess
from PySide6.QtGui import QImage

from flowminer.engine.workflow_file import bundled_workflows, locate, to_toml
from flowminer.gui.canvas.faces import State
from flowminer.gui.properties.variables_editor import TargetPicker
from tests.gui.panel_support import answer_file_dialogs, click, dialog_of, pick, press, wait_for
from tests.support import flowminer_command, mixed_table, source_flow, two_sheets


@pytest.fixture
def table(tmp_path):
    mixed_table().drop(columns=["grade", "spend"]).to_csv(tmp_path / "customers.csv", index=False)
    return tmp_path / "customers.csv"


def states(user):
    return {node_id: user.face(node_id).state for node_id in user.nodes}


def worker_of(user):
    running = [process for process in user.document.link.findChildren(QProcess) if process.processId()]
    return psutil.Process(running[-1].processId())


def test_a_flow_is_drawn_run_and_exported(user, table, tmp_path, monkeypatch):
    click(user.window.start.ways_in[1])
    user.come_back()
    for node_type, x, y in [
        ("data_source", 110, 60),
        ("partition", 110, 200),
        ("tree", 370, 140),
        ("regression", 370, 260),
        ("assessment", 650, 200),
    ]:
        user.drag_from_palette(node_type, QPoint(x, y))
    for model in ("tree", "regression"):
        user.link("partition", model)
        user.link(model, "assessment")
    user.link("data_source", "partition")
    user.settle()
    assert user.face("data_source").caption == "Needs a file"
    user.will_answer(table)
    user.double_click("data_source")
    user.come_back()
    user.settle()
    pick(user.editor.properties.findChild(TargetPicker), "buy")
    user.come_back()
    user.click("tree")
    user.run()
    assert set(states(user).values()) <= {State.DONE, State.WARNED}
    assert user.diagram.links["data_source", "partition"].label.text == "300 × 5"
    assert "ROC" in user.face("tree").caption
    assert [user.face(model).champion for model in ("tree", "regression")].count(True) == 1

    results = user.editor.results.docks["assessment"].widget()
    wait_for(lambda: results.overview)
    results.show_item("roc")
    answer_file_dialogs(monkeypatch, tmp_path / "roc.png")
    press(results, "Export…")
    press(dialog_of(results), "Export…")
    wait_for((tmp_path / "roc.png").exists)
    assert QImage(tmp_path / "roc.png").width() > 500

    user.will_answer(tmp_path / "champion")
    user.menu("Export Model")
    wait_for((tmp_path / "champion.json").exists)
    assert json.loads((tmp_path / "champion.json").read_text())
    user.will_answer("Export", tmp_path / "score.sql")
    user.menu("Export SQL Query")
    wait_for((tmp_path / "score.sql").exists)
    assert "P_buyyes" in (tmp_path / "score.sql").read_text()

    user.will_answer(tmp_path / "report")
    user.menu("Export Report")
    wait_for((tmp_path / "report.html").exists)

    user.document.patch("Change depth", {"tree": {"max_depth": 1}})
    user.settle()
    assert [node_id for node_id, state in states(user).items() if state == State.STALE] == ["tree", "assessment"]
    user.come_back()
    user.click(QPoint(5, 5))
    user.keys("Ctrl+Z")
    user.settle()
    assert State.STALE not in states(user).values()


def test_the_ifj_study_is_one_click_away_and_reopens_with_its_results(user, new_user, tmp_path):
    examples = user.window.start.examples
    assert len(examples) == len(bundled_workflows())
    assert "IFJ" in examples[0].accessibleName()
    click(examples[0])
    assert user.document.path is None
    assert "FlowMiner" in user.window.windowTitle()
    user.keys("F5")
    wait_for(lambda: list(user.editor.results.docks) == ["task1", "task2"])
    user.keys("Ctrl+.")
    first, second = (dock.geometry() for dock in user.editor.results.docks.values())
    assert first.right() < second.left()
    assert user.canvas.visible_area().contains(user.diagram.itemsBoundingRect())
    shipped = locate("ifj").read_bytes()
    user.will_answer(tmp_path / "mine")
    user.keys("Ctrl+S")
    assert locate("ifj").read_bytes() == shipped

    later, ran = new_user(), []
    later.document.run_started.connect(lambda: ran.append(True))
    recent = [
        card for card in later.window.start.findChildren(type(examples[0])) if card.accessibleName() == "mine.toml"
    ]
    click(recent[0])
    wait_for(lambda: list(later.editor.results.docks) == ["task1", "task2"])
    wait_for(lambda: later.editor.results.docks["task1"].widget().overview)
    assert later.face("task1").caption == user.face("task1").caption
    assert not ran


def test_a_dropped_table_becomes_the_workflow_that_new_writes(user, table, tmp_path):
    user.drop_file(table)
    dialog = dialog_of(user.window)
    wait_for(dialog.confirm.isEnabled)
    dialog.search.setFocus()
    user.type("memb", confirm=False)
    press(dialog, "Build workflow")
    wait_for(user.window.is_editing)
    assert flowminer_command("new", table, "--target", "member", "--out", tmp_path / "new.toml").status == 0
    assert to_toml(user.document.workflow, tmp_path) == (tmp_path / "new.toml").read_text()
    assert not user.document.undo_stack.isClean()

    user.come_back()
    before = set(user.nodes)
    user.drop_file(table, QPoint(5, 5))
    press(dialog_of(user.window), "Build workflow")
    wait_for(lambda: len(user.nodes) == 2 * len(before))
    assert user.nodes["data_2"].settings["variables"]["buy"]["event"] == "yes"

    other = table.with_name("other.csv")
    other.write_bytes(table.read_bytes())
    user.drop_file(other, "data")
    assert user.nodes["data"].settings["path"] == str(other)
    assert user.nodes["data"].settings["variables"]["member"]["role"] == "target"

    (tmp_path / "empty.csv").touch()
    user.drop_file(tmp_path / "empty.csv", QPoint(5, 5))
    dialog = dialog_of(user.window)
    wait_for(lambda: dialog.problem.text)
    assert "empty" in dialog.problem.text
    assert not dialog.confirm.isEnabled()
    dialog.reject()


def test_a_workflow_is_built_from_a_workbook_s_second_sheet(user, tmp_path):
    user.drop_file(two_sheets(tmp_path))
    dialog = dialog_of(user.window)
    wait_for(dialog.sheets.isVisible)
    assert dialog.sheets.currentText() == "buying"
    pick(dialog.sheets, "spending")
    wait_for(dialog.confirm.isEnabled)
    press(dialog, "Build workflow")
    wait_for(user.window.is_editing)
    settings = user.nodes["data"].settings
    assert (settings["sheet"], list(settings["variables"])) == ("spending", ["spend"])


def test_a_killed_worker_fails_its_node_and_the_rest_carries_on(user, tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy")
    flow.add("slow", "neural_net", "data", hidden=[512, 512], max_iterations=100_000, early_stopping=False).add(
        "compare", "assessment", "slow"
    ).add("filled", "impute", "data")
    user.open(flow)
    user.keys("F5")
    wait_for(lambda: user.face("slow").state == State.RUNNING)
    assert user.face("compare").state == State.WAITING
    worker_of(user).kill()
    user.settle()
    assert states(user) == {"data": State.DONE, "slow": State.FAILED, "compare": State.IDLE, "filled": State.DONE}
    assert "memory" in user.notice("failure").text

    user.keys("F5")
    wait_for(lambda: user.face("slow").state == State.RUNNING)
    worker = worker_of(user)
    user.keys("Ctrl+.")
    assert not user.document.running
    wait_for(lambda: not worker.is_running())
    assert states(user) == {"data": State.DONE, "slow": State.IDLE, "compare": State.IDLE, "filled": State.DONE}
    assert not user.window.notices.banners


def test_a_moved_file_is_relinked_with_its_roles(user, tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("filled", "impute", "data")
    flow.add("again", "data_source", path=tmp_path / "table0.csv")
    (tmp_path / "moved").mkdir()
    moved = (tmp_path / "table0.csv").rename(tmp_path / "moved" / "renamed.csv")
    user.open(flow)
    assert "table0.csv" in user.notice("lost").text
    assert user.face("data").caption == "Its file is missing"
    user.will_answer(moved)
    press(user.notice("lost"), "Locate…")
    user.come_back()
    user.settle()
    assert {user.nodes[source].settings["path"] for source in ("data", "again")} == {str(moved)}
    assert user.document.outlooks["filled"].variables["buy"].role == "target"
    assert not user.window.notices.banners

    user.double_click("filled")
    wait_for(lambda: "filled" in user.editor.results.docks)
    assert user.face("again").state == State.IDLE
    user.keys("Del")
    assert not user.editor.results.docks


def test_a_worker_that_cannot_start_ends_the_run(user, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.executable", str(tmp_path / "absent"))
    user.open(source_flow(tmp_path, mixed_table(), "buy"))
    user.keys("F5")
    user.settle()
    assert "ended abruptly" in user.notice("error").text
