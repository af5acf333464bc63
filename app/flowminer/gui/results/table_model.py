"""A table of any size, fetched from the worker a block at a time as it comes into view."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor

from flowminer.core.variables import level_text
from flowminer.engine.services.views import Order, Page, TableShape, TableSource
from flowminer.gui import theme
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.wording import cell_text, tip
from flowminer.gui.worker_link import WorkerLink

Index = QModelIndex | QPersistentModelIndex
Block = tuple[int, int]

SERVICES = "flowminer.engine.services.tables"
BLOCK_ROWS, BLOCK_COLUMNS = 120, 40
_BLOCKS_KEPT = 40
_LONGEST_SHOWN = 1000

# Looking these up costs more than the rest of `data`, which runs seven times for each cell painted.
_DISPLAY, _ALIGNMENT = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.TextAlignmentRole.value
_TOOLTIP, _FOREGROUND = Qt.ItemDataRole.ToolTipRole.value, Qt.ItemDataRole.ForegroundRole.value
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_ANSWERED = {_DISPLAY, _ALIGNMENT, _TOOLTIP, _FOREGROUND}


class PagedTable(QAbstractTableModel):
    renewed = Signal()
    """The first block of a source, or of an order, has arrived."""
    arrived = Signal(object, int)
    """Any block has: its `Page` and its first column."""
    failed = Signal(str)

    def __init__(self, link: WorkerLink, source: TableSource, parent: QObject) -> None:
        super().__init__(parent)
        self.source = source
        self.shape = TableShape(0, [], [])
        self.order: Order | None = None
        self.is_open = False
        self._blocks: dict[Block, Page] = {}
        self.shown_source = source
        self._asked: Block = (0, 0)
        self._has_failed = False
        self._request = LatestRequest(link, self, f"{SERVICES}:page", self._receive, self._fail)
        self._fetch((0, 0))

    def show_source(self, source: TableSource) -> None:
        """Other values, most likely of the same shape. The old ones stay in view until they come."""
        self.source, self._has_failed = source, False
        self._fetch((0, 0))

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        wanted = Order(column, order == Qt.SortOrder.DescendingOrder) if column >= 0 else None
        if wanted != self.order:
            self.order = wanted
            self._blocks.clear()
            self.show_source(self.source)
            self._repaint()

    def position(self, row: int) -> int | None:
        """Where a row stands in the unsorted table, if it is at hand."""
        pages = (page for (down, _), page in self._blocks.items() if down == row // BLOCK_ROWS)
        return next((page.positions[row % BLOCK_ROWS] for page in pages), None)

    def rowCount(self, parent: Index | None = None) -> int:
        return self.shape.rows

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.shape.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in _ANSWERED:
            return None
        if orientation == Qt.Orientation.Vertical:
            position = self.position(section) if role == _DISPLAY else None
            return None if position is None else str(position + 1)
        if role == _ALIGNMENT:
            return _RIGHT if self.shape.numeric[section] else _LEFT
        name = self.shape.columns[section]
        return name if role == _DISPLAY else tip(name) if role == _TOOLTIP else None

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in _ANSWERED:
            return None
        row, column = index.row(), index.column()
        if role == _ALIGNMENT:
            return _RIGHT if self.shape.numeric[column] else _LEFT
        block = (row // BLOCK_ROWS, column // BLOCK_COLUMNS)
        page = self._blocks.get(block)
        if page is None:
            # Each answer repaints the view, which then asks for whatever it still lacks.
            if not self._request.busy and not self._has_failed:
                self._fetch(block)
            return None
        cell = page.cells[row % BLOCK_ROWS][column % BLOCK_COLUMNS]
        if role == _DISPLAY:
            return "·" if cell is None else cell_text(cell)[:_LONGEST_SHOWN]
        if role == _TOOLTIP:
            return tip("missing" if cell is None else level_text(cell)[:_LONGEST_SHOWN])
        return QColor(theme.colors().muted) if cell is None else None

    def _fetch(self, block: Block) -> None:
        self._asked = block
        rows, columns = (
            range(place * size, (place + 1) * size)
            for place, size in zip(block, (BLOCK_ROWS, BLOCK_COLUMNS), strict=True)
        )
        self._request.ask(source=self.source, order=self.order, rows=rows, columns=columns)

    def _receive(self, page: Page) -> None:
        if self.shown_source is not self.source:
            self._blocks, self.shown_source = {}, self.source
        is_first = not self._blocks
        self._blocks[self._asked] = page
        for block in list(self._blocks)[:-_BLOCKS_KEPT]:
            del self._blocks[block]
        if page.shape != self.shape or not self.is_open:
            self.beginResetModel()
            self.shape, self.is_open = page.shape, True
            self.endResetModel()
        self._repaint()
        self.arrived.emit(page, self._asked[1] * BLOCK_COLUMNS)
        if is_first:
            self.renewed.emit()

    def _repaint(self) -> None:
        if self.shape.rows:
            self.dataChanged.emit(self.index(0, 0), self.index(self.shape.rows - 1, len(self.shape.columns) - 1))

    def _fail(self, reason: str) -> None:
        self._has_failed = True
        self.failed.emit(reason)
