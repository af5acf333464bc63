import pytest

from flowminer.engine.importing import Imported
from flowminer.engine.workflow import Workflow
from flowminer.gui.worker_link import WorkerLink
from tests.gui.panel_support import dialog_of, press


@pytest.fixture(autouse=True)
def importer(no_worker, monkeypatch):
    """Stands in for the worker, with a diagram of one source and a tree."""

    def answer(link, service, on_result=None, on_error=None, /, path=None, bindings=None, **arguments):
        if not service.endswith("import_service"):
            return
        if path.name == "broken.xml":
            on_error("broken.xml is not an Enterprise Miner diagram.")
            return
        workflow = Workflow().add("Ids", "data_source", path=bindings.get("Ids")).add("Tree", "tree", "Ids")
        on_result(Imported(workflow=workflow, summary=["2 nodes <converted>."], sources=[] if bindings else ["Ids"]))

    monkeypatch.setattr(WorkerLink, "request", answer)


def test_a_dropped_diagram_shows_its_summary_and_asks_for_its_data(user, tmp_path):
    (tmp_path / "loans.csv").touch()
    user.drop_file(tmp_path / "diagram.xml")
    dialog = dialog_of(user.window)
    assert dialog.summary.toPlainText() == "2 nodes <converted>."
    user.will_answer(tmp_path / "loans.csv")
    press(dialog, "Choose file…")
    press(dialog, "Open workflow")
    assert user.nodes["Ids"].settings["path"] == str(tmp_path / "loans.csv")
    assert user.document.path is None
    assert not user.document.undo_stack.isClean()


def test_a_file_that_is_no_diagram_opens_nothing(user, tmp_path):
    user.drop_file(tmp_path / "broken.xml")
    dialog = dialog_of(user.window)
    assert "not an Enterprise Miner diagram" in dialog.problem.text
    assert not dialog.confirm.isEnabled()
    press(dialog, "Cancel")
    assert not user.window.is_editing()
