"""The table of variables: its rows, and the sketch of each one's values."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from flowminer.core.variables import Level, Role
from flowminer.engine.services.views import Distribution, VariablesOverview
from flowminer.gui import theme
from flowminer.gui.properties.variable_changes import Changes, changed
from flowminer.gui.wording import tip

Index = QModelIndex | QPersistentModelIndex
_ROLES = Qt.ItemDataRole
_ROLE_ICONS = {
    Role.INPUT: "mdi6.arrow-right-bold-circle-outline",
    Role.TARGET: "mdi6.bullseye",
    Role.REJECTED: "mdi6.cancel",
    Role.ID: "mdi6.key-outline",
    Role.FREQUENCY: "mdi6.weight",
    Role.TIME: "mdi6.clock-outline",
}
_UNKNOWN = Distribution([], 0, "", [])


class Heading(IntEnum):
    NAME = 0
    ROLE = 1
    LEVEL = 2
    TYPE = 3
    DISTRIBUTION = 4
    MISSING = 5
    NOTES = 6


class VariablesModel(QAbstractTableModel):
    """Sorts and filters on request only, so that a row never slips away as it is edited."""

    edited = Signal()

    def __init__(self, changes: Changes) -> None:
        super().__init__()
        self.changes = changes
        self.overview = VariablesOverview({}, {}, "")
        self.names: list[str] = []
        """Those shown, in order."""
        self._words: list[str] = []
        self._order = (-1, False)

    def show_overview(self, overview: VariablesOverview) -> None:
        self.overview = overview
        self._arrange()

    def show_matching(self, text: str) -> None:
        self._words = text.casefold().split()
        self._arrange()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (column, order == Qt.SortOrder.DescendingOrder)
        self._arrange()

    def change(self, names: Iterable[str], values: Mapping[str, Any]) -> None:
        self.changes = changed(self.changes, names, values)
        self.dataChanged.emit(self.index(0, 0), self.index(len(self.names) - 1, len(Heading) - 1))
        self.edited.emit()

    def distribution(self, name: str) -> Distribution:
        return self.overview.distributions.get(name, _UNKNOWN)

    def text(self, name: str, heading: Heading) -> str:
        variable, change = self.overview.variables.get(name), self.changes.get(name, {})
        match heading:
            case Heading.NAME:
                return name
            case Heading.ROLE:
                return str(change.get("role") or (variable.role if variable else ""))
            case Heading.LEVEL:
                default = Level.ORDINAL if change.get("order") else variable.level if variable else ""
                return str(change.get("level") or default)
            case Heading.TYPE:
                return str(variable.kind) if variable else ""
            case Heading.MISSING:
                share = self.distribution(name).missing
                return "" if not share else "<1%" if share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
            case Heading.NOTES if variable is None:
                return "Not in the data. Reset it to go on." if self.overview.variables else ""
            case Heading.NOTES if variable:
                event = change.get("event", variable.event)
                parts = [
                    change.get("label", variable.label),
                    "" if event is None else f"Event: {event}",
                    "" if "role" in change else variable.note,
                    self.distribution(name).summary,
                ]
                return " · ".join(filter(None, map(str, parts)))
        return ""

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.names)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(Heading)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLES.DisplayRole) -> Any:
        is_heading = role == _ROLES.DisplayRole and orientation == Qt.Orientation.Horizontal
        return Heading(section).name.capitalize() if is_heading else None

    def data(self, index: Index, role: int = _ROLES.DisplayRole) -> Any:
        name, heading = self.names[index.row()], Heading(index.column())
        if role == _ROLES.DisplayRole:
            return self.text(name, heading)
        if role == _ROLES.ToolTipRole:
            return tip(self.text(name, heading) or self.distribution(name).summary)
        if role == _ROLES.DecorationRole and heading == Heading.ROLE:
            use = self.text(name, heading)
            color = theme.colors().accent if use == Role.TARGET else theme.colors().muted
            return theme.icon(_ROLE_ICONS[Role(use)], color) if use in _ROLE_ICONS else None
        if role == _ROLES.FontRole and heading.name.lower() in self.changes.get(name, ()):
            font = QFont()
            font.setBold(True)
            return font
        if role == _ROLES.ForegroundRole:
            if self.overview.variables and name not in self.overview.variables:
                return QColor(theme.colors().error)
            if heading == Heading.NOTES or self.text(name, Heading.ROLE) == Role.REJECTED:
                return QColor(theme.colors().muted)
        return None

    def _arrange(self) -> None:
        searched = (Heading.NAME, Heading.ROLE, Heading.LEVEL, Heading.TYPE)
        strays = [name for name in self.changes if name not in self.overview.variables]
        names = [*strays, *self.overview.variables]
        if self._words:
            lines = {name: " ".join(self.text(name, heading) for heading in searched).casefold() for name in names}
            names = [name for name in names if all(word in lines[name] for word in self._words)]
        column, descending = self._order
        if column == Heading.MISSING:
            names.sort(key=lambda name: self.distribution(name).missing, reverse=descending)
        elif column >= 0:
            names.sort(key=lambda name: self.text(name, Heading(column)).casefold(), reverse=descending)
        self.beginResetModel()
        self.names = names
        self.endResetModel()


class SketchDelegate(QStyledItemDelegate):
    """A small histogram."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, VariablesModel)
        name = model.names[index.row()]
        if not (heights := model.distribution(name).heights):
            return
        area = QRectF(option.rect).adjusted(6, 4, -10, -3)
        is_rejected = model.text(name, Heading.ROLE) == Role.REJECTED
        color = QColor(theme.colors().link if is_rejected else theme.colors().accent)
        slot, tallest = min(area.width() // len(heights), 16), max(heights)
        for position, count in enumerate(heights):
            height = max(area.height() * count / tallest, 1 if count else 0)
            painter.fillRect(QRectF(area.left() + position * slot, area.bottom() - height, slot - 1, height), color)
