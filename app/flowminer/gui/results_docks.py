"""A dock for each node's results, and which of them open by themselves."""

import importlib
from collections.abc import Sequence

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget

from flowminer.engine.editing import followers, node_title, upstream
from flowminer.gui.document import Document
from flowminer.gui.wording import button_text

_AREA = Qt.DockWidgetArea.BottomDockWidgetArea
_SIDE_BY_SIDE = 2


class ResultsDocks(QObject):
    def __init__(self, editor: QMainWindow, document: Document) -> None:
        super().__init__(editor)
        self.docks: dict[str, QDockWidget] = {}
        self._editor, self._document = editor, document
        self._targets: Sequence[str] | None = None
        """What the user asked to run; None while the run, if any, is someone else's."""
        self._is_fresh = False
        editor.setTabPosition(_AREA, QTabWidget.TabPosition.South)
        document.loaded.connect(self._start_afresh)
        document.changed.connect(self._follow_workflow)
        document.outlooks_changed.connect(self._show_cached)
        document.run_started.connect(self._warm_up)
        document.node_updated.connect(self._show_comparison)
        document.run_finished.connect(self._show_outcome)

    def show_after_run(self, targets: Sequence[str]) -> None:
        self._targets = tuple(targets)

    def show(self, node_id: str) -> None:
        if node_id not in self._document.workflow.nodes:
            return
        if node_id not in self.docks:
            self._open(node_id)
        self.docks[node_id].show()
        self.docks[node_id].raise_()

    def close_all(self) -> None:
        for node_id in list(self.docks):
            self._close(node_id)

    def _open(self, node_id: str) -> None:
        from flowminer.gui.results import ResultsView

        editor = self._editor
        docked = [
            dock for dock in self.docks.values() if editor.dockWidgetArea(dock) == _AREA and not dock.isFloating()
        ]
        dock = self.docks[node_id] = _Dock(editor)
        dock.setWidget(ResultsView(self._document, node_id))
        dock.closed.connect(lambda: self._close(node_id))
        self._follow_workflow()
        if len(docked) >= _SIDE_BY_SIDE:
            editor.tabifyDockWidget(docked[-1], dock)
            return
        editor.addDockWidget(_AREA, dock, Qt.Orientation.Horizontal)
        dock.show()
        editor.resizeDocks([*docked, dock], [editor.width() // 2] * (len(docked) + 1), Qt.Orientation.Horizontal)
        if not docked:
            editor.resizeDocks([dock], [editor.height() // 2], Qt.Orientation.Vertical)

    def _close(self, node_id: str) -> None:
        if dock := self.docks.pop(node_id, None):
            self._editor.removeDockWidget(dock)
            dock.deleteLater()

    def _follow_workflow(self) -> None:
        workflow = self._document.workflow
        for node_id, dock in list(self.docks.items()):
            if node_id in workflow.nodes:
                dock.setWindowTitle(button_text(node_title(workflow, node_id)))
            else:
                self._close(node_id)

    def _start_afresh(self) -> None:
        self.close_all()
        self._is_fresh, self._targets = True, None

    def _show_cached(self) -> None:
        if self._is_fresh and self._document.undo_stack.count() == 0:
            self._show_each(self._comparisons())
        self._is_fresh = False

    def _warm_up(self) -> None:
        """Both processes load their drawing code during the run, so that the first chart does not wait for it."""
        QTimer.singleShot(20, self, lambda: importlib.import_module("flowminer.gui.results"))
        self._document.link.request("flowminer.export.chart_service:warm_up", lambda _: None, lambda _: None)

    def _show_comparison(self, node_id: str) -> None:
        """In a run of everything, the first comparisons open as they finish, whatever is still to come."""
        summary = self._document.summaries.get(node_id)
        if self._targets == () and summary and summary.champion and node_id in self._comparisons()[:_SIDE_BY_SIDE]:
            self.show(node_id)

    def _show_outcome(self) -> None:
        targets, self._targets = self._targets, None
        if targets is None or self._document.stopped:
            return
        finished = self._finished()
        if targets:
            self._show_each([node_id for node_id in targets if node_id in finished])
        elif not self.docks:
            after = followers(self._document.workflow)
            self._show_each([node_id for node_id in finished if not after[node_id]][-1:])

    def _show_each(self, node_ids: Sequence[str]) -> None:
        """One for each turn of the event loop, so that the window never stalls."""
        if wanted := node_ids[:_SIDE_BY_SIDE]:
            self.show(wanted[0])
            QTimer.singleShot(1, self, lambda: self._show_each(wanted[1:]))

    def _finished(self) -> list[str]:
        outlooks = self._document.outlooks
        return [
            node_id for node_id in self._document.workflow.nodes if node_id in outlooks and outlooks[node_id].summary
        ]

    def _comparisons(self) -> list[str]:
        """The finished nodes that name a champion, leaving out any that only looks further at another's."""
        found = [node_id for node_id in self._finished() if self._document.summaries[node_id].champion]
        return [node_id for node_id in found if upstream(self._document.workflow, [node_id]) & set(found) == {node_id}]


class _Dock(QDockWidget):
    closed = Signal()

    def closeEvent(self, event: QCloseEvent) -> None:
        super().closeEvent(event)
        self.closed.emit()
