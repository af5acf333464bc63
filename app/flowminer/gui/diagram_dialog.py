"""Importing an Enterprise Miner diagram: what carried over, and a file for each of its sources."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from flowminer.core.errors import counted
from flowminer.engine.editing import node_title
from flowminer.engine.importing import Imported
from flowminer.engine.workflow import Workflow
from flowminer.gui.dialogs import file_to_open
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import Banner, Dialog, Scroller, button, clear, column, holding, label, row
from flowminer.gui.worker_link import WorkerLink


class DiagramDialog(Dialog):
    imported = Signal(object)
    """With the workflow."""

    def __init__(self, link: WorkerLink, path: Path, parent: QWidget) -> None:
        super().__init__(parent, f"Import {path.name}", 760, 560, "Open workflow")
        self._path = path
        self._workflow: Workflow | None = None
        self._titles: dict[str, str] = {}
        """Every source that needed a file at first, by id."""
        self._bindings: dict[str, Path] = {}
        self._heading = label(f"Reading {path.name}…", bold=True, scale=1.3)
        self.summary, self.problem, self._sources = QPlainTextEdit(readOnly=True), Banner(), column()
        self._advice = label(
            "A diagram holds no data. Choose each source's file now, or later on its node.", muted=True
        )
        self._source_list = Scroller(holding(column(self._sources, None)))
        parts = (self._heading, self.summary, self._advice, self._source_list, self.problem, self.ends(QWidget()))
        self.setLayout(column(*parts, spacing=9, margin=16))
        self.confirm.setDefault(True)
        self._request = LatestRequest(link, self, "flowminer.engine.importing:import_service", self._show, self._fail)
        self._ask()

    def accept(self) -> None:
        super().accept()
        self.imported.emit(self._workflow)

    def _ask(self) -> None:
        self.confirm.setEnabled(False)
        self._list_sources()
        self._request.ask(path=self._path, bindings=dict(self._bindings))

    def _show(self, outcome: Imported) -> None:
        self._workflow = outcome.workflow
        self._titles |= {source: node_title(outcome.workflow, source) for source in outcome.sources}
        self._heading.setText(f"{self._path.name} becomes {counted(len(outcome.workflow.nodes), 'node')}")
        self.summary.setPlainText("\n".join(outcome.summary))
        self.problem.say("")
        self.confirm.setEnabled(True)
        self._list_sources()

    def _fail(self, reason: str) -> None:
        self.problem.say(reason)
        if self._workflow is None:
            self._heading.setText(f"{self._path.name} cannot be imported")
        elif self._bindings:  # The fault lies with the file that was just chosen.
            self._bindings.popitem()
            self._list_sources()
            self.confirm.setEnabled(True)

    def _list_sources(self) -> None:
        clear(self._sources)
        for source, title in self._titles.items():
            chosen = label(self._bindings[source].name if source in self._bindings else "No file yet", muted=True)
            line = row(label(title, bold=True), chosen, button("Choose file…", partial(self._choose, source)))
            line.setStretch(0, 1)
            line.setStretch(1, 1)
            self._sources.addLayout(line)
        self._source_list.setFixedHeight(min(len(self._titles), 4) * (self.confirm.sizeHint().height() + 7))
        self._advice.setVisible(bool(self._titles))

    def _choose(self, source: str) -> None:
        if path := file_to_open(self, f"Choose the data for {self._titles[source]}"):
            self._bindings.pop(source, None)
            self._bindings[source] = path
            self._ask()
