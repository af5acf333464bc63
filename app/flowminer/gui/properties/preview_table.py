"""A few rows that the window already holds."""

from collections.abc import Collection, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from flowminer.engine.services.views import Cell
from flowminer.gui import theme
from flowminer.gui.panel_parts import style_table
from flowminer.gui.wording import tip

Index = QModelIndex | QPersistentModelIndex
_ROLES = Qt.ItemDataRole
_MEASURED_ROWS = 12


def _text(cell: Cell) -> str:
    """Numbers keep their digits, since the point is to see how they were read."""
    return "·" if cell is None else f"{cell:.12g}" if isinstance(cell, float) else str(cell)[:300]


class _Rows(QAbstractTableModel):
    headings: Sequence[str] = ()
    cells: Sequence[Sequence[Cell]] = ()
    notes: Sequence[str] = ()
    faded: Collection[int] = ()
    stressed: Collection[int] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.cells)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLES.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return section + 1 if role == _ROLES.DisplayRole else None
        if role == _ROLES.TextAlignmentRole:
            return self._alignment(section)
        if role == _ROLES.ToolTipRole and self.notes:
            return tip(self.notes[section])
        return self.headings[section] if role == _ROLES.DisplayRole else None

    def data(self, index: Index, role: int = _ROLES.DisplayRole) -> Any:
        cell = self.cells[index.row()][index.column()]
        if role == _ROLES.DisplayRole:
            return _text(cell)
        if role == _ROLES.TextAlignmentRole:
            return self._alignment(index.column())
        if role == _ROLES.ForegroundRole and (cell is None or index.column() in self.faded):
            return QColor(theme.colors().muted)
        if role == _ROLES.ForegroundRole and index.column() in self.stressed:
            return QColor(theme.colors().accent)
        return None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        first = next((line[column] for line in self.cells if line[column] is not None), "")
        side = Qt.AlignmentFlag.AlignLeft if isinstance(first, str) else Qt.AlignmentFlag.AlignRight
        return side | Qt.AlignmentFlag.AlignVCenter


class PreviewTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        style_table(self)
        self.rows = _Rows(self)
        self.setModel(self.rows)

    def show_rows(
        self,
        headings: Sequence[str],
        cells: Sequence[Sequence[Cell]],
        notes: Sequence[str] = (),
        faded: Collection[int] = (),
        stressed: Collection[int] = (),
    ) -> None:
        rows = self.rows
        rows.beginResetModel()
        rows.headings, rows.cells, rows.notes, rows.faded, rows.stressed = headings, cells, notes, faded, stressed
        rows.endResetModel()
        letter = self.fontMetrics().horizontalAdvance("0")
        for position, heading in enumerate(headings):
            texts = [*heading.splitlines(), *(_text(line[position]) for line in cells[:_MEASURED_ROWS])]
            self.setColumnWidth(position, letter * min(max(map(len, texts), default=0), 32) + 26)
