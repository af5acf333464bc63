"""A table that sorts, copies and saves."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from flowminer.core.errors import counted
from flowminer.engine.services.views import Page, TableSource
from flowminer.gui.document import Document
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import (
    Banner,
    IconButton,
    column,
    holding,
    label,
    pop_up,
    row,
    selected_ranges,
    style_table,
)
from flowminer.gui.results.saving import ask_where
from flowminer.gui.results.table_model import BLOCK_COLUMNS, SERVICES, PagedTable
from flowminer.gui.wording import cell_text

_WIDEST = 520


class _Header(QHeaderView):
    """Qt's own header asks about every row of a selected column, for each heading it paints."""

    def __init__(self, orientation: Qt.Orientation, table: QTableView) -> None:
        super().__init__(orientation, table)
        self.setSectionsClickable(True)

    def setSelectionModel(self, model: object) -> None:
        pass


class TablePage(QWidget):
    """Whoever shows the page places its `tools`."""

    def __init__(self, document: Document, source: TableSource) -> None:
        super().__init__()
        self._document = document
        self.model = PagedTable(document.link, source, self)
        self.table = QTableView(cornerButtonEnabled=False)
        self.table.setFrameShape(QTableView.Shape.NoFrame)
        self.table.setHorizontalHeader(_Header(Qt.Orientation.Horizontal, self.table))
        style_table(self.table)
        self.table.setModel(self.model)
        self.table.verticalHeader().setVisible(not source.name)
        header = self.table.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.table.setSortingEnabled(True)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._offer)
        self.table.installEventFilter(self)
        self.problem, self.status = Banner(), label("Reading…", muted=True, wrap=False)
        self.save_button = IconButton("mdi6.download", "Save the table…", self.save)
        copy = IconButton("mdi6.content-copy", "Copy the selected cells, or else the whole table", self.copy)
        self.tools = holding(row(self.status, copy, self.save_button, spacing=2))
        self.setLayout(column(self.problem, self.table, spacing=0))
        self.model.renewed.connect(self._opened)
        self._widths: dict[int, int] = {}
        self.model.modelReset.connect(self._widths.clear)
        self.model.arrived.connect(self._widen)
        self.model.failed.connect(self._fail)
        self._copying = LatestRequest(document.link, self, f"{SERVICES}:copied", self._copied, self.problem.say)
        self._saving = LatestRequest(document.link, self, f"{SERVICES}:save", self._saved, self._fail)

    def copy(self) -> None:
        """The rows and columns that the selection touches."""
        shape, runs = self.model.shape, selected_ranges(self.table)
        rows = _merged([range(run.top(), run.bottom() + 1) for run in runs]) or [range(shape.rows)]
        columns = sorted({place for run in runs for place in range(run.left(), run.right() + 1)})
        self._copying.ask(
            source=self.model.source, order=self.model.order, rows=rows, columns=columns or range(len(shape.columns))
        )

    def save(self) -> None:
        source = self.model.source
        if path := ask_where(
            self, self._document, f"{source.origin.node}_{source.name or 'rows'}", "csv", "xlsx", "parquet"
        ):
            self.status.setText("Saving…")
            self._saving.ask(
                source=self.model.source, order=self.model.order, path=path, workflow=self._document.workflow
            )

    def eventFilter(self, watched: object, event: object) -> bool:
        """Keep Ctrl+C from the window's own Copy, and from Qt's, which takes one cell."""
        if not (isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy)):
            return False
        if event.type() == QKeyEvent.Type.KeyPress:
            self.copy()
        event.accept()
        return True

    def _opened(self) -> None:
        shape, metrics = self.model.shape, self.table.fontMetrics()
        self.problem.say("")
        self.status.setText(counted(shape.rows, "row"))
        self.table.verticalHeader().setFixedWidth(metrics.horizontalAdvance("0" * max(len(str(shape.rows)), 6)) + 14)

    def _widen(self, page: Page, first_column: int) -> None:
        """Columns grow as longer values come into view, so that no number is cut short."""
        metrics = self.table.fontMetrics()
        for offset, name in enumerate(page.shape.columns[first_column : first_column + BLOCK_COLUMNS]):
            longest = max((cell_text(line[offset])[:100] for line in page.cells), key=len, default="")
            needed = max(1.15 * metrics.horizontalAdvance(name), metrics.horizontalAdvance(longest + "0"))
            width, place = min(int(needed) + 18, _WIDEST), first_column + offset
            if width > self._widths.get(place, 0):
                self._widths[place] = width
                self.table.setColumnWidth(place, width)

    def _fail(self, reason: str) -> None:
        self.status.clear()
        self.problem.say(reason, "warning")

    def _offer(self, point: QPoint) -> None:
        choices = {"Copy": self.copy, "Select all": self.table.selectAll, "Save the table…": self.save}
        pop_up(self, self.table.viewport().mapToGlobal(point), choices)

    def _copied(self, text: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self.problem.say("")

    def _saved(self, rows: int) -> None:
        self.problem.say("")
        self.status.setText(f"{counted(rows, 'row')} saved")


def _merged(runs: Sequence[range]) -> list[range]:
    merged: list[range] = []
    for run in sorted(runs, key=lambda run: run.start):
        if merged and run.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, run.stop))
        else:
            merged.append(run)
    return merged
