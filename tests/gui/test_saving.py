import subprocess
import sys

import psutil
import pytest

from flowminer.engine.workflow import Workflow
from flowminer.engine.workflow_file import read_workflow
from flowminer.gui.recovery import abandoned_work
from tests.gui.panel_support import press, wait_for
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("no_worker")

EDIT_AND_WAIT = """
import sys
from pathlib import Path
from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QApplication
from flowminer.gui.launch import open_window

window = open_window(Path(sys.argv[1]))
window.editor.canvas.show_node("split")
window.document.set_label("split", "Věk <15")
while not (window.document.settled and list(Path(sys.argv[2]).rglob("[!.]*.json"))):
    QApplication.processEvents()
    QApplication.instance().thread().msleep(10)
heavy = {"numpy", "pandas", "pydantic", "matplotlib", "networkx", "qtawesome", "flowminer_nodes"} & set(sys.modules)
print(window.findChild(QProcess).processId(), *heavy, flush=True)
QApplication.exec()
"""


@pytest.fixture
def saved(tmp_path):
    Workflow().add("data", "data_source", path=tmp_path / "t.csv").add("split", "partition", "data").save(
        tmp_path / "a.toml"
    )
    return tmp_path / "a.toml"


@pytest.fixture
def editing(user, saved):
    user.will_answer(saved)
    user.keys("Ctrl+O")
    user.come_back()
    user.click("split")
    user.keys("F2")
    user.type("Mine")
    return user


def test_after_a_kill_the_next_start_offers_the_unsaved_work(new_user, saved, tmp_path):
    command = [sys.executable, "-c", EDIT_AND_WAIT, saved, tmp_path / "XDG_STATE_HOME"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as editor:
        try:
            worker_id, *heavy_imports = editor.stdout.readline().split()
            worker = psutil.Process(int(worker_id))
            assert not abandoned_work(), "A live window's work is its own."
        finally:
            editor.kill()
    assert heavy_imports == []
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    user = new_user()
    assert "a.toml" in user.notice("recovery").text
    press(user.notice("recovery"), "Recover")
    assert user.nodes["split"].label == "Věk <15"
    assert read_workflow(saved).nodes["split"].label == ""
    user.keys("Ctrl+S")
    assert read_workflow(saved).nodes["split"].label == "Věk <15"
    assert not list((tmp_path / "XDG_STATE_HOME").rglob("*.*"))


def test_closing_asks_about_unsaved_work(editing, saved):
    assert "•" in editing.window.windowTitle()
    editing.will_answer("Cancel")
    assert not editing.window.close()
    questions = editing.will_answer("Save")
    assert editing.window.close()
    assert "a.toml" in questions[0]
    assert read_workflow(saved).nodes["split"].label == "Mine"


def test_work_that_was_given_up_is_not_offered_again(editing, saved, tmp_path):
    wait_for(lambda: list(tmp_path.rglob("recovery/*.json")))
    editing.will_answer("Don't Save")
    assert editing.window.close()
    assert not abandoned_work()
    assert read_workflow(saved).nodes["split"].label == ""


def test_saving_takes_what_is_still_being_typed(editing, saved):
    editing.keys("F2")
    editing.type("Unconfirmed", confirm=False)
    editing.keys("Ctrl+S")
    assert read_workflow(saved).nodes["split"].label == "Unconfirmed"
    assert "•" not in editing.window.windowTitle()


def test_a_failed_save_keeps_the_file_and_the_work(editing, saved, monkeypatch):
    def fill_the_disk(path, text, **options):
        path.write_bytes(text.encode()[:20])
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(type(saved), "write_text", fill_the_disk)
    editing.keys("Ctrl+S")
    assert "No space left" in editing.notice("error").text
    assert saved.read_bytes() == before
    editing.will_answer("Save")
    assert not editing.window.close()


def test_a_file_changed_by_someone_else_is_not_overwritten_unasked(editing, saved, tmp_path):
    read_workflow(saved).add("tree", "tree", "split").save(saved)
    questions = editing.will_answer("Save As…", tmp_path / "b 1.2")
    editing.keys("Ctrl+S")
    assert "changed on disk" in questions[0]
    assert "tree" in read_workflow(saved).nodes
    assert read_workflow(tmp_path / "b 1.2.toml").nodes["split"].label == "Mine"


def test_a_broken_file_is_explained_and_the_open_work_stays(editing, tmp_path):
    (tmp_path / "broken.toml").write_text("format = 1\n[nodes.a]\ntype = 'treee'")
    editing.drop_file(tmp_path / "broken.toml")
    assert "Did you mean 'tree'" in editing.notice("error").text
    assert editing.nodes["split"].label == "Mine"
