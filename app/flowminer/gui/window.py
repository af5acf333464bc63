"""The main window: the start screen or the editor, over one document."""

import sys
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QProcess, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from flowminer.core.errors import counted
from flowminer.engine.editing import node_title, read_settings
from flowminer.gui import preferences
from flowminer.gui.canvas.items import NodeItem
from flowminer.gui.document import Document
from flowminer.gui.editor import Editor
from flowminer.gui.exports import Exports
from flowminer.gui.files import Files
from flowminer.gui.menus import Menus
from flowminer.gui.notices import Notices
from flowminer.gui.panel_parts import column, holding
from flowminer.gui.start_screen import StartScreen
from flowminer.gui.theme import apply_theme
from flowminer.gui.worker_link import STOPPED


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        apply_theme(preferences.theme())
        super().__init__()
        document = self.document = Document(parent=self)
        self.notices, self.start, self.editor = Notices(), StartScreen(), Editor(document)
        self.files, self.exports = Files(self), Exports(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start)
        self._pages.addWidget(self.editor)
        self._run_began, self._anything_ran = 0.0, False
        self.menus = Menus(self)
        self.setCentralWidget(holding(column(self.notices, self._pages, spacing=0)))
        self.setAcceptDrops(True)
        self.statusBar().setSizeGripEnabled(False)
        if not self.restoreGeometry(preferences.geometry()):
            self.resize(QSize(1600, 1000).boundedTo(self.screen().availableSize() - QSize(0, 30)))
        self.start.file_chosen.connect(self.files.open_any)
        self.start.data_wanted.connect(self.files.new_from_data)
        self.start.blank_wanted.connect(self.files.new)
        self.start.open_wanted.connect(self.files.open)
        self.editor.canvas.refused.connect(lambda reason: self.statusBar().showMessage(reason, 8000))
        document.undo_stack.cleanChanged.connect(self.show_title)
        document.link.failed.connect(self._show_trouble)
        document.run_started.connect(self._show_run_start)
        document.node_updated.connect(self._show_progress)
        document.run_finished.connect(self._show_run_end)
        document.outlooks_changed.connect(self._drop_mended_failure)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self.show_start()
        self.files.offer_recovery()

    def is_editing(self) -> bool:
        return self._pages.currentWidget() is self.editor

    def show_start(self) -> None:
        self._pages.setCurrentWidget(self.start)
        self._page_changed()

    def show_editor(self) -> None:
        self.document.link.start()
        self._pages.setCurrentWidget(self.editor)
        self.editor.canvas.zoom_to_fit()
        self.editor.canvas.setFocus()
        self._page_changed()

    def show_title(self) -> None:
        mark = "" if self.document.undo_stack.isClean() else " •"
        self.setWindowTitle(f"{self.document.name}{mark} – FlowMiner" if self.is_editing() else "FlowMiner")

    def commit_typing(self) -> None:
        """Apply whatever is typed but not yet confirmed, on the canvas or in the properties."""
        if (focused := self.focusWidget()) and self.editor.canvas.isAncestorOf(focused):
            self.editor.canvas.setFocus()
        self.editor.properties.commit()

    def choose_theme(self, theme: str) -> None:
        preferences.remember("theme", theme)
        apply_theme(theme)

    def open_another(self) -> None:
        """In a process of its own, so that neither window can take the other down."""
        QProcess.startDetached(sys.executable, ["-P", "-m", "flowminer"])

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        preferences.remember("geometry", self.saveGeometry())
        self.document.close()
        self.files.autosave.discard()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.document.refresh()  # A data file may have been edited meanwhile.
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _local_file(event.mimeData()):
            self.document.link.start()
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the file manager would delete the file.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if not (path := _local_file(event.mimeData())):
            return
        canvas = self.editor.canvas
        item = canvas.diagram.item_at(canvas.mapToScene(canvas.mapFrom(self, event.position().toPoint())))
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        is_data = path.suffix.lower() not in (".toml", ".xml")
        if is_data and isinstance(item, NodeItem) and read_settings(self.document.workflow.nodes[item.node_id]):
            self.editor.set_file(item.node_id, path)
        else:  # The file manager waits until this returns, so any question comes after.
            QTimer.singleShot(0, self, lambda: self.files.open_any(path, adding=True))

    def _page_changed(self) -> None:
        self.statusBar().clearMessage()
        self.statusBar().setVisible(self.is_editing())
        self.show_title()
        self.menus.update()

    def _follow_system_theme(self) -> None:
        apply_theme(preferences.theme())

    def _show_trouble(self, reason: str) -> None:
        if reason != STOPPED:
            self.notices.show_error(reason)

    def _show_run_start(self) -> None:
        self._run_began, self._anything_ran = time.perf_counter(), False
        self.notices.dismiss("failure")
        self.statusBar().showMessage("Running…")

    def _show_progress(self, node_id: str) -> None:
        document = self.document
        if node_id in document.progress:
            self._anything_ran = True
            left = counted(len(document.waiting), "node")
            self.statusBar().showMessage(f"Running {node_title(document.workflow, node_id)}, with {left} to go…")

    def _show_run_end(self) -> None:
        document, seconds = self.document, time.perf_counter() - self._run_began
        if document.stopped:
            self.statusBar().showMessage("Stopped. The nodes that finished keep their results.")
        elif document.errors:
            self.statusBar().showMessage(f"{counted(len(document.errors), 'node')} failed.")
            node_id, error = next(iter(document.errors.items()))
            text = f"{node_title(document.workflow, node_id)} failed. " + error.removeprefix(f"Node '{node_id}': ")
            self.notices.say("failure", text, "error", {"Show Node": lambda: self.editor.canvas.show_node(node_id)})
        else:
            outcome = f"Finished in {seconds:.1f} s." if self._anything_ran else "Already up to date."
            self.statusBar().showMessage(f"{outcome} Double-click any node to see its results.")

    def _drop_mended_failure(self) -> None:
        if not self.document.errors:
            self.notices.dismiss("failure")


def _local_file(data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None)
