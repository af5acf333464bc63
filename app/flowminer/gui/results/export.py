"""Exporting one chart at a chosen size, or all of a workflow's."""

from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QProgressBar,
    QSpinBox,
    QWidget,
)

from flowminer.core.charts import Chart
from flowminer.core.errors import counted, listed
from flowminer.export.style import CHART_FORMATS, Style
from flowminer.gui.document import Document
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import Banner, Combo, Dialog, IconButton, column, hint, label, row
from flowminer.gui.results.saving import ask_where, start_folder

SERVICES = "flowminer.export.chart_service"
_CM_PER_INCH = 2.54


def _resolution_box() -> QSpinBox:
    return QSpinBox(minimum=50, maximum=1200, value=200, singleStep=50, suffix=" dpi")


class ExportDialog(Dialog):
    def __init__(self, document: Document, name: str, chart: Chart, parent: QWidget) -> None:
        super().__init__(parent, "Export chart", 380, 10, "Export…")
        self._document, self._name, self._chart = document, name, chart
        self.format, self.resolution, self.dark = Combo(), _resolution_box(), QCheckBox("Dark background")
        self.format.addItems([suffix.upper() for suffix in CHART_FORMATS])
        self.across, self.down = (QDoubleSpinBox(minimum=5, maximum=2000, decimals=1, suffix=" cm") for _ in range(2))
        self.problem, self.pixels = Banner(), hint()
        form = QFormLayout()
        for title, box in (("Format", self.format), ("Width", self.across), ("Height", self.down)):
            form.addRow(title, box)
        form.addRow("Resolution", self.resolution)
        form.addRow("", self.dark)
        self.setLayout(column(form, self.problem, self.ends(self.pixels), spacing=10, margin=14))
        for signal in (
            self.across.valueChanged,
            self.down.valueChanged,
            self.resolution.valueChanged,
            self.format.currentIndexChanged,
        ):
            signal.connect(self._count_pixels)
        self.confirm.setEnabled(False)
        self.confirm.setDefault(True)
        self._saving = LatestRequest(document.link, self, f"{SERVICES}:save_one", self._saved, self._fail)
        LatestRequest(document.link, self, f"{SERVICES}:size_of", self._propose, self._fail).ask(chart=chart)

    def accept(self) -> None:
        if path := ask_where(self, self._document, self._name, self.format.currentText().lower()):
            self.confirm.setEnabled(False)
            style = Style(self._document.workflow.models(), self.dark.isChecked())
            self._saving.ask(
                chart=self._chart, path=path, style=style, size=self._inches(), dpi=self.resolution.value()
            )

    def _inches(self) -> tuple[float, float]:
        return self.across.value() / _CM_PER_INCH, self.down.value() / _CM_PER_INCH

    def _propose(self, inches: tuple[float, float]) -> None:
        self.across.setValue(inches[0] * _CM_PER_INCH)
        self.down.setValue(inches[1] * _CM_PER_INCH)
        self.confirm.setEnabled(True)

    def _count_pixels(self) -> None:
        across, down = (int(inches * self.resolution.value()) for inches in self._inches())
        self.pixels.setText(f"{across} × {down} pixels" if self.format.currentText() == "PNG" else "Sharp at any size")

    def _saved(self, nothing: None) -> None:
        super().accept()

    def _fail(self, reason: str) -> None:
        self.confirm.setEnabled(True)
        self.problem.say(reason)


class ExportAllDialog(Dialog):
    """Stays open to say what was written."""

    def __init__(self, document: Document, parent: QWidget | None) -> None:
        super().__init__(parent, "Export all charts", 520, 10, "Export")
        self._document = document
        self.folder = QLineEdit(str(start_folder(document) / "charts"))
        self.formats = {suffix: QCheckBox(suffix.upper()) for suffix in CHART_FORMATS}
        self.formats["png"].setChecked(True)
        self.resolution, self.outcome = _resolution_box(), Banner()
        self._progress = QProgressBar(textVisible=False, maximum=0)
        self._progress.setFixedHeight(6)
        self._progress.hide()
        form = QFormLayout()
        form.addRow(
            "Folder", row(self.folder, IconButton("mdi6.folder-open-outline", "Choose a folder…", self._browse))
        )
        form.addRow("Formats", row(*self.formats.values(), None, spacing=14))
        form.addRow("Resolution", row(self.resolution, None))
        about = label("Each node gets a folder of its own. Charts exported there before are replaced.", muted=True)
        layout = column(form, about, self._progress, self.outcome, self.ends(), spacing=10, margin=14)
        layout.setSizeConstraint(layout.SizeConstraint.SetMinimumSize)
        self.setLayout(layout)
        self.confirm.setDefault(True)
        self.is_finished = False
        self._saving = LatestRequest(document.link, self, f"{SERVICES}:save_all", self._saved, self._fail)
        self._keys = {node: outlook.key for node, outlook in document.outlooks.items() if outlook.summary}
        if not self._keys:
            self.outcome.say("There are no current results. Run the workflow first.", "warning")
            self.confirm.setEnabled(False)
        elif left_out := [node for node in document.workflow.nodes if node not in self._keys]:
            self.outcome.say(f"Left out, since they have no current results: {listed(left_out)}.", "warning")

    def accept(self) -> None:
        formats = [suffix for suffix, box in self.formats.items() if box.isChecked()]
        if self.is_finished:
            super().accept()
        elif not formats or not self.folder.text().strip():
            self.outcome.say("Choose a folder and at least one format.")
        else:
            self.confirm.setEnabled(False)
            self._progress.show()
            folder = start_folder(self._document) / Path(self.folder.text().strip()).expanduser()
            self.folder.setText(str(folder))
            style = Style(self._document.workflow.models())
            self._saving.ask(keys=self._keys, folder=folder, formats=formats, style=style, dpi=self.resolution.value())

    def _browse(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "Choose a folder", self.folder.text()):
            self.folder.setText(chosen)

    def _saved(self, charts: int) -> None:
        self._fail("")
        self.is_finished = True
        self.confirm.setText("Done")
        self.outcome.say(f"Wrote {counted(charts, 'chart')} to {self.folder.text()}.", "note")

    def _fail(self, reason: str) -> None:
        self._progress.hide()
        self.confirm.setEnabled(True)
        self.outcome.say(reason)


def export_all_charts(document: Document, parent: QWidget | None) -> ExportAllDialog:
    dialog = ExportAllDialog(document, parent)
    dialog.open()
    return dialog
