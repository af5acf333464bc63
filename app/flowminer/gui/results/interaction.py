"""The link between a results window and its node: is it current, what does it answer, and changing it."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QObject, Signal

from flowminer.core.results import Action
from flowminer.engine.services.views import Origin, Overview
from flowminer.gui.document import Document
from flowminer.gui.latest_request import LatestRequest

OVERVIEW = "flowminer.engine.services.results:overview"


class Interaction(QObject):
    changed = Signal()
    """Something about the node is different: its results, its state or its settings."""

    def __init__(self, document: Document, node_id: str, parent: QObject) -> None:
        super().__init__(parent)
        self.document, self.node_id = document, node_id
        self.origin: Origin | None = None
        """The node's last run."""
        self._is_run_due = False
        document.changed.connect(self._edited)
        document.outlooks_changed.connect(self._follow)
        document.run_started.connect(self._follow)
        document.node_updated.connect(self._node_updated)
        document.run_finished.connect(self._run_finished)
        self._follow()

    @property
    def is_stale(self) -> bool:
        document, origin = self.document, self.origin
        outlook, entry = document.outlooks.get(self.node_id), document.workflow.nodes.get(self.node_id)
        if not (origin and outlook and entry):
            return True
        # The outlook lags behind an edit by a moment.
        return outlook.key != origin.key or entry.settings != origin.workflow.nodes[self.node_id].settings

    def asker(
        self,
        owner: QObject,
        on_answer: Callable[[Overview], None],
        on_error: Callable[[str], None],
        *,
        every_answer: bool = False,
    ) -> Callable[[Mapping[str, Any]], None]:
        """A function that puts a query to the node, by way of a `LatestRequest`."""
        request = LatestRequest(self.document.link, owner, OVERVIEW, on_answer, on_error, every_answer=every_answer)
        return lambda query: request.ask(origin=self.origin, query=query)

    def apply(self, action: Action) -> None:
        """An action worked out from older settings would undo the edits since, so it is not taken."""
        if not self.is_stale:
            self.change(action.label, action.patch)

    def change(self, text: str, patch: Mapping[str, Mapping[str, Any]]) -> None:
        self.document.patch(text, patch)
        self.run()

    def run(self) -> None:
        self._is_run_due = self.document.running
        if self.node_id in self.document.workflow.nodes:
            self.document.run([self.node_id])

    def _edited(self) -> None:
        if self.node_id not in self.document.result_keys:
            self.origin = None
        self.changed.emit()

    def _node_updated(self, node_id: str) -> None:
        if node_id == self.node_id:
            self._follow()

    def _run_finished(self) -> None:
        is_due, self._is_run_due = self._is_run_due, False
        if is_due and not self.document.stopped:
            self.run()
        self._follow()

    def _follow(self) -> None:
        document = self.document
        key, outlook = document.result_keys.get(self.node_id), document.outlooks.get(self.node_id)
        if key is None:
            self.origin = None
        elif not self.origin or key != self.origin.key or (document.settled and outlook and outlook.key == key):
            self.origin = Origin(document.workflow, self.node_id, key)
        self.changed.emit()
