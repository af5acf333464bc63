"""The open workflow: its undo history, and what the worker has said about each node."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from flowminer.core.files import file_identity
from flowminer.engine.editing import downstream, upstream
from flowminer.engine.layout import complete_layout
from flowminer.engine.states import Outlook, Status, Summary, Update
from flowminer.engine.workflow import Workflow
from flowminer.gui.worker_link import CRASHED, STOPPED, WorkerLink


class Document(QObject):
    """`workflow` is replaced on each edit and never changed in place, so undo only has to put the old one back."""

    changed = Signal()
    """The workflow was edited or replaced."""
    loaded = Signal()
    """Another workflow took this one's place. `changed` follows."""
    outlooks_changed = Signal()
    node_updated = Signal(str)
    """A node started, advanced or ended, or its cached results were found."""
    run_started = Signal()
    run_finished = Signal()

    def __init__(self, workflow: Workflow | None = None, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.workflow = Workflow()
        self.path: Path | None = None
        self.on_disk = ""
        """The identity of that file when it was last read or written here."""
        self.link = WorkerLink(self)
        self.undo_stack = QUndoStack(self)
        self.outlooks: dict[str, Outlook] = {}
        self.result_keys: dict[str, str] = {}
        """The cache key of each node's last results. They are stale when it differs from the outlook's."""
        self.summaries: dict[str, Summary] = {}
        """Those same results, in brief."""
        self.errors: dict[str, str] = {}
        self.progress: dict[str, float | None] = {}
        """The node that is running, with the share that is done if it has said."""
        self.waiting: set[str] = set()
        """The nodes that the current run has not finished."""
        self.running = False
        self.stopped = False
        """The last run was cut short by `stop`."""
        self._describing = False
        self._described_nodes: Mapping[str, Any] | None = None
        if workflow:
            self.load(workflow)

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.workflow.title or "Untitled"

    @property
    def stem(self) -> str:
        """What to call files made from it."""
        return self.path.stem if self.path else self.name

    @property
    def settled(self) -> bool:
        """Nothing is running, and the outlooks describe the workflow as it stands."""
        return not self.running and not self._describing

    def load(self, workflow: Workflow, path: Path | None = None) -> None:
        self.stop()
        self.workflow = replace(workflow.copy(), layout=complete_layout(workflow))
        self.attach(path)
        self.outlooks, self.result_keys, self.summaries, self.errors = {}, {}, {}, {}
        self.undo_stack.clear()
        self.loaded.emit()
        self.changed.emit()
        self.refresh()

    def attach(self, path: Path | None) -> None:
        self.path, self.on_disk = path, file_identity(path) if path else ""

    @contextmanager
    def edit(self, text: str) -> Iterator[Workflow]:
        """Change a copy of the workflow. It takes effect as one undoable edit, unless the block raises."""
        draft = self.workflow.copy()
        yield draft
        if draft != self.workflow:
            draft.layout = complete_layout(draft)
            self.undo_stack.push(_Edit(self, text, draft))

    def patch(self, text: str, settings: Mapping[str, Mapping[str, Any]]) -> None:
        """Set values by node id and setting, as one undoable edit. None restores a default."""
        with self.edit(text) as draft:
            for node_id, values in settings.items():
                draft.set(node_id, **values)

    def set_label(self, node_id: str, label: str) -> None:
        with self.edit("Rename") as draft:
            draft.nodes[node_id] = replace(draft.nodes[node_id], label=label)

    def refresh(self) -> None:
        """Ask the worker for the outlooks again, as when a data file may have changed."""
        self._described_nodes = None
        self._describe()

    def run(self, targets: Iterable[str] = ()) -> None:
        """Run what is stale among the targets and what they need; by default, everything."""
        if self.running or not self.workflow.nodes:
            return
        self.running, self.stopped = True, False
        self.waiting = upstream(self.workflow, list(targets) or self.workflow.nodes)
        self.errors = {node_id: error for node_id, error in self.errors.items() if node_id not in self.waiting}
        self.run_started.emit()
        self._run_waiting(self.workflow)

    def stop(self) -> None:
        if self.running:
            self.link.stop()

    def close(self) -> None:
        """End the worker, and fall silent: Qt signals as it destroys things, when the listeners are half gone."""
        for sender in (self, *self.children()):
            sender.blockSignals(True)
        self.link.close()

    def _show(self, workflow: Workflow) -> None:
        self.workflow = workflow
        for known in (self.outlooks, self.result_keys, self.summaries, self.errors):
            for node_id in known.keys() - workflow.nodes.keys():
                del known[node_id]
        if not workflow.nodes:
            self._described_nodes = None
        self.changed.emit()
        self._describe()

    def _describe(self) -> None:
        """One request at a time, so that a burst of edits costs two."""
        if self.workflow.nodes and not self._describing and self._described_nodes != self.workflow.nodes:
            self._describing, self._described_nodes = True, self.workflow.nodes
            service = "flowminer.engine.worker:describe"
            self.link.request(service, self._described, self._not_described, workflow=self.workflow)

    def _described(self, outlooks: dict[str, Outlook]) -> None:
        self._describing = False
        if self._described_nodes != self.workflow.nodes:
            self._describe()
            return
        for node_id, old in self.outlooks.items():
            new = outlooks[node_id]
            if (old.key, old.problems) != (new.key, new.problems):
                self.errors.pop(node_id, None)
            elif self.running and old.summary:  # The run may have overtaken this answer.
                outlooks[node_id] = old
        self.outlooks = outlooks
        found = [
            node_id
            for node_id, outlook in outlooks.items()
            if outlook.summary and self._remember(node_id, outlook.key, outlook.summary)
        ]
        self.outlooks_changed.emit()
        for node_id in found:
            self.node_updated.emit(node_id)

    def _not_described(self, reason: str) -> None:
        self._describing, self._described_nodes = False, None
        if reason == STOPPED:
            self._describe()
        elif not self.running:
            self.link.failed.emit(reason)

    def _remember(self, node_id: str, key: str, summary: Summary) -> bool:
        """Say whether the results are new."""
        is_new = self.result_keys.get(node_id) != key
        self.result_keys[node_id], self.summaries[node_id] = key, summary
        self.errors.pop(node_id, None)
        return is_new

    def _run_waiting(self, workflow: Workflow) -> None:
        self.link.request(
            "flowminer.engine.worker:run",
            lambda _: self._finish(),
            lambda reason: self._interrupted(workflow, reason),
            lambda update: self._updated(workflow, update),
            workflow=workflow,
            targets=sorted(self.waiting),
        )

    def _updated(self, ran: Workflow, update: Update) -> None:
        node_id = update.node
        if update.status == Status.RUNNING:
            self.progress = {node_id: update.progress}
        else:
            self.progress = {}
            self.waiting.discard(node_id)
        if node_id not in self.workflow.nodes:
            return
        outlook = self.outlooks.get(node_id)
        is_current = ran.nodes == self.workflow.nodes or (outlook and outlook.key == update.key)
        if update.summary:
            self._remember(node_id, update.key, update.summary)
            if is_current:
                self.outlooks[node_id] = Outlook(update.key, update.summary, update.summary.variables)
        elif update.status == Status.FAILED and is_current:
            self.errors[node_id] = update.error
        self.node_updated.emit(node_id)

    def _interrupted(self, ran: Workflow, reason: str) -> None:
        """A crash fails the node that was running. What does not depend on it still runs."""
        self.stopped = reason == STOPPED
        victims = list(self.progress) if reason == CRASHED else []
        self.progress = {}
        for node_id in self.workflow.nodes.keys() & victims:
            self.errors[node_id] = f"Node '{node_id}': {reason}"
            self.node_updated.emit(node_id)
        self.waiting -= downstream(ran, victims)
        if victims and self.waiting:
            self._run_waiting(ran)
            return
        self._finish()
        if not victims and not self.stopped:
            self.link.failed.emit(reason)

    def _finish(self) -> None:
        self.running, self.progress, self.waiting = False, {}, set()
        self.refresh()
        self.run_finished.emit()


class _Edit(QUndoCommand):
    def __init__(self, document: Document, text: str, after: Workflow) -> None:
        super().__init__(text)
        self._document, self._before, self._after = document, document.workflow, after

    def redo(self) -> None:
        self._document._show(self._after)

    def undo(self) -> None:
        self._document._show(self._before)
