"""Opening, saving and recovering workflows, and taking whatever file is dropped on the window."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from flowminer.core.errors import FlowMinerError, cause_and_remedy
from flowminer.core.files import file_identity
from flowminer.engine.editing import lost_files, relink
from flowminer.engine.layout import complete_layout
from flowminer.engine.workflow import Workflow
from flowminer.engine.workflow_file import bundled_workflows, read_workflow, write_workflow
from flowminer.gui import preferences
from flowminer.gui.dialogs import decide, file_to_open, file_to_save
from flowminer.gui.recovery import Autosave, UnsavedWork, abandoned_work

if TYPE_CHECKING:
    from flowminer.gui.window import MainWindow

_WORKFLOWS, _DIAGRAMS = "Workflows (*.toml)", "Enterprise Miner diagrams (*.xml)"


class Files:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._document, self._notices = window, window.document, window.notices
        self._reported_lost: Path | None = None
        self.autosave = Autosave(self._document)
        self.autosave.failed.connect(self._notices.show_error)
        self._document.outlooks_changed.connect(self._report_lost_file)

    def new(self) -> None:
        if self.may_discard():
            self.show_workflow(Workflow())

    def new_from_data(self) -> None:
        self._document.link.start()  # It gets ready while the user looks for the file.
        if path := file_to_open(self._window, "Choose a data file"):
            self.start_from_data(path)

    def open(self) -> None:
        if path := file_to_open(self._window, "Open", ["Workflows and diagrams (*.toml *.xml)"]):
            self.open_any(path)

    def import_diagram(self) -> None:
        if path := file_to_open(self._window, "Import an Enterprise Miner diagram", [_DIAGRAMS]):
            self._import(path)

    def open_any(self, path: Path, adding: bool = False) -> None:
        """A workflow, a diagram or else data. With `adding`, data joins the open workflow."""
        if path.suffix.lower() == ".xml":
            self._import(path)
        elif path.suffix.lower() != ".toml":
            self.start_from_data(path, adding)
        else:
            try:
                read_workflow(path)  # Nobody should be asked to give up their work for a file that will not open.
                if self.may_discard():  # This may save to that very file.
                    self.show_workflow(read_workflow(path), path)
            except FlowMinerError as error:
                self._notices.show_error(str(error))

    def start_from_data(self, path: Path, adding: bool = False) -> None:
        from flowminer.gui.target_dialog import TargetDialog

        dialog = TargetDialog(self._document.link, path, self._window)
        dialog.built.connect(partial(self._take_starter, adding=adding, is_whole=True))
        dialog.table_only.connect(partial(self._take_starter, adding=adding, is_whole=False))
        dialog.open()

    def show_workflow(self, workflow: Workflow, path: Path | None = None, is_unsaved: bool = False) -> None:
        """A bundled workflow opens as a copy, which has no file."""
        path = path and path.absolute()
        path = None if path in bundled_workflows().values() else path
        self._notices.dismiss("error", "failure", "lost", "imported", "exported")
        self._reported_lost = None
        self._document.load(workflow, path)
        if is_unsaved:
            self._document.undo_stack.resetClean()
        if path:
            preferences.add_recent_file(path)
        self._window.show_editor()

    def close(self) -> None:
        if self.may_discard():
            self.show_workflow(Workflow())
            self._window.show_start()

    def save(self) -> bool:
        path = self._document.path
        if path is None:
            return self.save_as()
        if path.exists() and file_identity(path) != self._document.on_disk:
            question = f"{path.name} has changed on disk since this window opened it."
            answer = decide(self._window, question, "Replacing it loses those changes.", "Save As…", "Replace")
            if answer != "Replace":
                return bool(answer) and self.save_as()
        return self._write(path)

    def save_as(self) -> bool:
        path = file_to_save(self._window, "Save workflow", self._document.stem, [_WORKFLOWS])
        return path is not None and self._write(path)

    def may_discard(self) -> bool:
        """Offer to save unsaved work. False if the user would rather go on with it."""
        self._window.commit_typing()
        if self._document.undo_stack.isClean():
            return True
        question = f"Save the changes to “{self._document.name}”?"
        answer = decide(self._window, question, "Otherwise they are lost.", "Save", "Don't Save")
        return self.save() if answer == "Save" else answer is not None

    def offer_recovery(self) -> None:
        self._notices.dismiss("recovery")
        for work in abandoned_work()[:1]:
            when = f"{work.written.day} {work.written:%B at %H:%M}"
            text = f"FlowMiner ended with unsaved changes to {work.name}, last edited on {when}."
            offers = {"Recover": partial(self._recover, work), "Discard": partial(self._discard, work)}
            self._notices.say("recovery", text, "warning", offers)

    def _recover(self, work: UnsavedWork) -> None:
        try:
            workflow = work.workflow()
        except (FlowMinerError, ValueError) as error:
            self._notices.show_error(f"The copy in {work.copy} cannot be opened. {error}")
            return
        if self.may_discard():
            self.show_workflow(workflow, work.path, is_unsaved=True)
            self._document.on_disk = work.on_disk
            if self.autosave.write():
                self._discard(work)

    def _discard(self, work: UnsavedWork) -> None:
        work.discard()
        self.offer_recovery()

    def _write(self, path: Path) -> bool:
        self._window.commit_typing()
        try:
            write_workflow(self._document.workflow, path)
        except OSError as error:
            self._notices.show_error(f"The workflow was not saved. {cause_and_remedy(error)}")
            return False
        self._document.attach(path)
        self._document.undo_stack.setClean()
        self.autosave.discard()
        preferences.add_recent_file(path)
        self._notices.dismiss("error")
        self._window.show_title()
        self._window.statusBar().showMessage(f"Saved {path}", 6000)
        return True

    def _take_starter(self, workflow: Workflow, adding: bool, is_whole: bool) -> None:
        from flowminer.gui.properties import ImportDialog

        if adding and self._document.workflow.nodes:
            workflow.layout = complete_layout(workflow)
            self._window.editor.canvas.edits.add_below("Add Data", workflow)
            self._window.editor.canvas.zoom_to_fit()
            source = self._window.editor.canvas.diagram.selected_nodes()[0]
        elif self.may_discard():
            self.show_workflow(workflow, is_unsaved=True)
            source = next(iter(workflow.nodes))
        else:
            return
        self._window.editor.canvas.show_node(source)
        if is_whole:
            self._window.statusBar().showMessage("The workflow is ready. Press Run to fit and compare the models.")
        else:
            ImportDialog(self._document, source, self._window).open()

    def _import(self, path: Path) -> None:
        from flowminer.gui.diagram_dialog import DiagramDialog

        def take(workflow: Workflow) -> None:
            if self.may_discard():
                self.show_workflow(workflow, is_unsaved=True)

        dialog = DiagramDialog(self._document.link, path, self._window)
        dialog.imported.connect(take)
        dialog.open()

    def _report_lost_file(self) -> None:
        entries = self._document.workflow.nodes.values()
        lost = next((path for entry in entries for path in lost_files(entry).values()), None)
        if lost is None:
            self._notices.dismiss("lost")
        elif lost != self._reported_lost:
            text = f"{lost.name} is no longer in {lost.parent}. Show where it is now; roles and settings are kept."
            self._notices.say("lost", text, "warning", {"Locate…": partial(self._locate, lost)})
        self._reported_lost = lost

    def _locate(self, lost: Path) -> None:
        if found := file_to_open(self._window, f"Locate {lost.name}"):
            with self._document.edit("Relink") as draft:
                relink(draft, lost, found)
