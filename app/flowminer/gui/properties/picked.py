"""Editors for values that are picked: a switch, a choice, columns, and the order of levels."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from flowminer.core.variables import level_text
from flowminer.gui.panel_parts import Combo, IconButton, button, column, hint, row
from flowminer.gui.properties.editor import Editor, Subject
from flowminer.gui.properties.fields import Field
from flowminer.gui.wording import tip, titled

_NAME = Qt.ItemDataRole.UserRole
_SPELLED_OUT = {"auto": "Automatic", ".": "Point (.)", ",": "Comma (,)", "c45": "C4.5", "relu": "ReLU"}
_SPELLED_OUT |= {
    "sqlite": "SQLite",
    "postgresql": "PostgreSQL",
    "mysql": "MySQL",
    "enterprise_miner": "Enterprise Miner",
}


class SwitchEditor(Editor):
    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self.box = QCheckBox(titled(field.name))
        self.box.clicked.connect(self.choose)
        self.setFocusProxy(self.box)
        self.setLayout(row(self.box))

    def show_value(self) -> None:
        self.box.setChecked(bool(self.value))


class ChoiceEditor(Editor):
    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self.combo = Combo()
        self.combo.activated.connect(lambda index: self.choose(self._offered[index]))
        self.setFocusProxy(self.combo)
        self.setLayout(row(self.combo))
        self._offered: list[Any] = []

    def choices(self) -> list[Any]:
        return self.field.choices or [True, False]

    def wording(self, choice: Any) -> str:
        if isinstance(choice, bool):
            return "Yes" if choice else "No"
        return _SPELLED_OUT.get(choice) or titled(choice) if isinstance(choice, str) else str(choice)

    def show_value(self) -> None:
        offered = [None] * self.field.optional + self.choices()
        if self.value not in offered:
            offered.insert(0, self.value)
        if offered != self._offered:
            self._offered = offered
            self.combo.clear()
            unset = self.field.unset_wording if self.field.optional else "Choose…"
            self.combo.addItems([unset if choice is None else self.wording(choice) for choice in offered])
        self.combo.setCurrentIndex(offered.index(self.value))

    def show_guess(self, guess: Any) -> None:
        """The default is then the choice that leaves it to a guess."""
        default = self.field.default
        if default in self._offered:
            usual = self.field.unset_wording if default is None else self.wording(default)
            self.combo.setItemText(
                self._offered.index(default), usual if guess is None else f"Auto: {self.wording(guess)}"
            )


class NameEditor(ChoiceEditor):
    """One of the subject's columns."""

    def choices(self) -> list[Any]:
        return self.subject.names()

    def wording(self, choice: Any) -> str:
        return str(choice)

    def refresh(self) -> None:
        self.show_value()


class LevelEditor(NameEditor):
    """One of a variable's levels. It can be typed too, since a rare one may be absent from the rows sampled."""

    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self.line = QLineEdit()
        self.combo.setLineEdit(self.line)
        self.combo.setCompleter(None)  # type: ignore[arg-type]
        self.line.editingFinished.connect(self.commit)

    def set_value(self, value: Any) -> None:
        super().set_value(level_text(value) if isinstance(value, int | float) else value)

    def commit(self) -> None:
        if self.line.isModified():
            self.line.setModified(False)
            self.choose_and_show(self.line.text() or None)


class SeveralEditor(Editor):
    """Any number of columns, or of fixed choices."""

    wide = True

    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self.combo = _Opener()
        self.combo.opened.connect(self._open)
        self.setFocusProxy(self.combo)
        self.setLayout(row(self.combo))

    def show_value(self) -> None:
        text = ", ".join(map(str, self._chosen()))
        self.combo.clear()
        self.combo.addItem(text or "None chosen")
        self.combo.setToolTip(tip(text[:2000]))

    def _chosen(self) -> list[str]:
        return list(self.value) if isinstance(self.value, list | tuple) else []

    def _open(self) -> None:
        variables = self.subject.variables() or {}
        notes = dict.fromkeys(self.field.item.choices, "") or {
            v.name: f"{v.level} {v.role}" for v in variables.values()
        }
        notes |= {name: "not in the data" for name in self._chosen() if name not in notes}
        popup = CheckList(notes, self._chosen(), self)
        popup.closed.connect(lambda names: self.choose_and_show(names or (None if self.field.optional else [])))
        popup.resize(max(self.width(), 280), 320)
        corner, screen = self.mapToGlobal(self.rect().bottomLeft()), self.screen().availableGeometry()
        popup.move(min(corner.x(), screen.right() - popup.width()), min(corner.y(), screen.bottom() - popup.height()))
        popup.show()


class _Opener(Combo):
    opened = Signal()

    def showPopup(self) -> None:
        self.opened.emit()


class CheckList(QFrame):
    """A filtered list to tick names in. They are kept in the order in which they were ticked."""

    closed = Signal(object)

    def __init__(self, notes: Mapping[str, str], chosen: list[str], parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup, frameShape=QFrame.Shape.StyledPanel)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._chosen = dict.fromkeys(chosen)
        self.search = QLineEdit(placeholderText="Filter by name, level or role", clearButtonEnabled=True)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        for name, note in notes.items():
            item = QListWidgetItem(f"{name}   ({note})" if note else name, self.list)
            item.setData(_NAME, name)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
            self._tick(item, name in self._chosen)
        self.search.textChanged.connect(self._filter)
        self.list.itemClicked.connect(self._toggle)
        self.list.addAction("Tick", Qt.Key.Key_Space, lambda: self._toggle(self.list.currentItem()))
        ends = row(button("All", lambda: self._tick_shown(True)), button("None", lambda: self._tick_shown(False)), None)
        ends.addWidget(button("Done", self.close))
        content = self.list if notes else hint("Link this node to data to choose its columns.")
        self.setLayout(column(self.search, content, ends, margin=6))
        self.search.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        self.closed.emit(list(self._chosen))

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(index) for index in range(self.list.count())]

    def _filter(self, text: str) -> None:
        for item in self._items():
            item.setHidden(text.casefold() not in item.text().casefold())

    def _toggle(self, item: QListWidgetItem | None) -> None:
        if item:
            self._tick(item, item.data(_NAME) not in self._chosen)

    def _tick_shown(self, ticked: bool) -> None:
        for item in self._items():
            if not item.isHidden():
                self._tick(item, ticked)

    def _tick(self, item: QListWidgetItem, ticked: bool) -> None:
        item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
        if ticked:
            self._chosen.setdefault(item.data(_NAME))
        else:
            self._chosen.pop(item.data(_NAME), None)


class OrderEditor(Editor):
    """A variable's levels, to be dragged into order."""

    wide = True

    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self.list = QListWidget()
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.list.setFixedHeight(min(max(len(subject.names()), 3), 6) * (self.fontMetrics().height() + 4) + 8)
        self.list.model().rowsMoved.connect(self._take_order)
        up = IconButton("mdi6.arrow-up", "Move up", lambda: self._move(-1))
        down = IconButton("mdi6.arrow-down", "Move down", lambda: self._move(1))
        self.setLayout(row(self.list, column(up, down, None, spacing=0), spacing=2))

    def show_value(self) -> None:
        self.list.clear()
        self.list.addItems(list(dict.fromkeys([*map(str, self.value or ()), *self.subject.names()])))

    def _move(self, step: int) -> None:
        place = self.list.currentRow()
        if place >= 0 and 0 <= place + step < self.list.count():
            self.list.insertItem(place + step, self.list.takeItem(place))
            self.list.setCurrentRow(place + step)
            self._take_order()

    def _take_order(self) -> None:
        self.choose([self.list.item(index).text() for index in range(self.list.count())])
