"""Searching a list by typing: the matching that the palette shares, and the pop-up that the canvas uses."""

import html
from collections.abc import Iterable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from flowminer.engine.catalog import NodeSpec
from flowminer.gui.icons import tile_icon
from flowminer.gui.theme import tab_color

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


@dataclass(frozen=True)
class Choice:
    key: str
    title: str
    icon: str
    color: str
    help: str
    keywords: str


def node_choice(spec: NodeSpec) -> Choice:
    keywords = " ".join([spec.type, spec.tab, *spec.keywords])
    return Choice(spec.type, spec.title, spec.icon, tab_color(spec.tab), spec.help.partition("\n\n")[0], keywords)


def matching(choices: Iterable[Choice], typed: str) -> list[Choice]:
    """Those with every word typed: first by the start of the title, then anywhere in it, a keyword or the help."""
    words = typed.casefold().split()
    ranked = []
    for choice in choices:
        title = choice.title.casefold()
        places = [title, f"{title} {choice.keywords}".casefold(), f"{title} {choice.keywords} {choice.help}".casefold()]
        hits = [title.startswith(" ".join(words)), *(all(word in place for word in words) for place in places)]
        if any(hits):
            ranked.append((hits.index(True), choice))
    return [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]


class ChoiceList(QListWidget):
    """Takes its arrows and Enter from a search field, so that typing never has to stop."""

    chosen = Signal(str)

    def __init__(self, search: QLineEdit) -> None:
        super().__init__()
        self.choices: list[Choice] = []
        self.setObjectName("choices")
        self.setIconSize(QSize(22, 22))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        search.installEventFilter(self)
        search.returnPressed.connect(self.choose_current)

    def current(self) -> Choice | None:
        return self.choices[self.currentRow()] if 0 <= self.currentRow() < len(self.choices) else None

    def offer(self, choices: list[Choice]) -> None:
        self.clear()
        self.choices = choices
        for choice in choices:
            item = QListWidgetItem(tile_icon(choice.icon, choice.color), choice.title, self)
            item.setToolTip(f"<p>{html.escape(choice.help)}</p>")

    def choose_current(self) -> None:
        if choice := self.current():
            self.chosen.emit(choice.key)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.choose_current()
        else:
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(watched, QLineEdit) and isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            QApplication.sendEvent(self, event)
            return True
        return super().eventFilter(watched, event)


class Chooser(QFrame):
    chosen = Signal(str)

    def __init__(self, parent: QWidget, question: str, choices: list[Choice]) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._choices = choices
        self.search = QLineEdit(placeholderText=f"{question}…")
        self.list = ChoiceList(self.search)
        self._help = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText, alignment=Qt.AlignmentFlag.AlignTop)
        self._help.setProperty("tone", "muted")
        self._help.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 2)
        self.setObjectName("chooser")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(310, 370)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 8, 8, 8)
        for widget in (self.search, self.list, self._help):
            layout.addWidget(widget)
        self.search.textChanged.connect(self._filter)
        self.list.currentRowChanged.connect(self._explain)
        self.list.itemClicked.connect(self.list.choose_current)
        self.list.chosen.connect(self._finish)
        self._filter("")

    def pop_up(self, corner: QPoint) -> None:
        screen = self.screen().availableGeometry()
        self.move(min(corner.x(), screen.right() - self.width()), min(corner.y(), screen.bottom() - self.height()))
        self.show()
        self.search.setFocus()

    def _filter(self, typed: str) -> None:
        self.list.offer(matching(self._choices, typed))
        self.list.setCurrentRow(0)
        self._explain()

    def _explain(self) -> None:
        choice = self.list.current()
        self._help.setText(" ".join(choice.help.split()) if choice else "Nothing that fits here matches.")

    def _finish(self, key: str) -> None:
        self.close()
        self.chosen.emit(key)
