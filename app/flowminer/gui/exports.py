"""The Export menu: charts, the report, the diagram and a model's score code."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLineEdit, QWidget

from flowminer.core.errors import FlowMinerError, cause_and_remedy
from flowminer.engine.editing import carries_model, node_title
from flowminer.export.score_code import DEFAULT_DIALECT, DEFAULT_TABLE, DIALECT_NAMES
from flowminer.gui.dialogs import decide, file_to_save
from flowminer.gui.panel_parts import Combo, Dialog, column, label

if TYPE_CHECKING:
    from flowminer.gui.window import MainWindow

_MODEL_FILES = {"model": "FlowMiner model (*.json)", "python": "Python (*.py)", "sql": "SQL (*.sql)"}


class Exports:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._document, self._notices = window, window.document, window.notices

    def charts(self) -> None:
        from flowminer.gui.results import export_all_charts

        export_all_charts(self._document, self._window)

    def diagram(self) -> None:
        from flowminer.gui.canvas.picture import save_picture

        kinds = ["PNG picture (*.png)", "SVG drawing (*.svg)", "PDF (*.pdf)"]
        if path := file_to_save(self._window, "Export the diagram", self._document.stem, kinds):
            try:
                save_picture(self._window.editor.canvas.diagram, path)
            except (FlowMinerError, OSError) as error:
                self._notices.show_error(cause_and_remedy(error))
            else:
                self._written(path)

    def report(self) -> None:
        self._window.commit_typing()
        kinds = ["Web page (*.html)", "PDF (*.pdf)"]
        if path := file_to_save(self._window, "Export a report", self._document.stem, kinds):
            self._write("flowminer.export.report:report_service", path)

    def model(self, kind: str) -> None:
        """The selected node's model; with none selected, that of the only end of the flow that has one."""
        self._window.commit_typing()
        if node_id := self._model_node():
            self._say_busy(f"Preparing the model of {node_title(self._document.workflow, node_id)}…")
            service, then = "flowminer.export.exporting:export_warnings", partial(self._confirm_model, node_id, kind)
            self._document.link.request(service, then, self._failed, workflow=self._document.workflow, node=node_id)
        else:
            self._failed("Select the model to export first. Select an assessment to export its champion.")

    def _model_node(self) -> str | None:
        workflow = self._document.workflow
        used = {source for entry in workflow.nodes.values() for source in entry.inputs}
        for group in (self._window.editor.canvas.diagram.selected_nodes(), workflow.nodes.keys() - used):
            if models := [node_id for node_id in group if carries_model(workflow, node_id)]:
                return models[0] if len(models) == 1 else None
        return None

    def _confirm_model(self, node_id: str, kind: str, warnings: list[str]) -> None:
        self._notices.dismiss("exported")
        self._document.refresh()
        if warnings and not decide(self._window, "Before you use this model:", "\n\n".join(warnings), "Export Anyway"):
            return
        options = _SqlDialog(self._window).ask() if kind == "sql" else {}
        what = f"the model of {node_title(self._document.workflow, node_id)}"
        if options is not None and (
            path := file_to_save(self._window, f"Export {what}", node_id, [_MODEL_FILES[kind]])
        ):
            service = "flowminer.export.exporting:export_service"
            self._write(service, path, f"{what} to ", node=node_id, kind=kind, **options)

    def _write(self, service: str, path: Path, what: str = "", **arguments: Any) -> None:
        self._say_busy(f"Writing {path.name}…")
        workflow = self._document.workflow
        self._document.link.request(
            service, lambda _: self._written(path, what), self._failed, workflow=workflow, path=path, **arguments
        )

    def _say_busy(self, text: str) -> None:
        self._notices.say("exported", text, "note", {"Stop": self._document.link.stop})

    def _written(self, path: Path, what: str = "") -> None:
        def reveal(place: Path) -> None:
            QDesktopServices.openUrl(QUrl.fromLocalFile(place))

        offers = {"Open": partial(reveal, path)} if path.suffix in (".html", ".pdf", ".png", ".svg") else {}
        self._notices.say(
            "exported", f"Wrote {what}{path}", "note", offers | {"Show Folder": partial(reveal, path.parent)}
        )
        self._document.refresh()  # An export fits whatever it needs.

    def _failed(self, reason: str) -> None:
        self._notices.say("exported", f"Nothing was exported. {reason}", "error")


class _SqlDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Export SQL", 380, 10, "Export")
        self._dialect, self._table = Combo(), QLineEdit(DEFAULT_TABLE)
        self._dialect.addItems(DIALECT_NAMES)
        self._dialect.setCurrentText(DEFAULT_DIALECT)
        self.confirm.setDefault(True)
        fields = (label("Database"), self._dialect, label("Table to score"), self._table)
        self.setLayout(column(*fields, self.ends(QWidget()), spacing=8, margin=16))

    def ask(self) -> dict[str, str | None] | None:
        options: dict[str, str | None] = {}
        self.accepted.connect(
            lambda: options.update(dialect=self._dialect.currentText(), table=self._table.text().strip() or None)
        )
        self.exec()
        return options or None
