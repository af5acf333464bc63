"""The nodes on offer, by tab or by search."""

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import (
    QApplication,
    QButtonGroup,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from flowminer.core.palette import Tab
from flowminer.engine.catalog import catalog
from flowminer.gui.chooser import ChoiceList, matching, node_choice
from flowminer.gui.icons import tile_icon
from flowminer.gui.theme import icon, tab_color

_TAB_ICONS = {
    Tab.SAMPLE: "mdi6.table-large",
    Tab.EXPLORE: "mdi6.magnify-scan",
    Tab.MODIFY: "mdi6.tune-variant",
    Tab.MODEL: "mdi6.graph-outline",
    Tab.ASSESS: "mdi6.trophy-outline",
}


class NodeList(ChoiceList):
    """The drag is the list's own rather than the desktop's, so it behaves alike everywhere."""

    dragged = Signal(str, QPoint)
    """A node type, and the mouse's place on the screen."""
    dropped = Signal(str, QPoint)

    def __init__(self, search: QLineEdit) -> None:
        super().__init__(search)
        self._pressed_at: QPoint | None = None
        self._ghost: QLabel | None = None
        self.itemDoubleClicked.connect(self.choose_current)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        position = event.position().toPoint()
        self._pressed_at = position if event.button() == Qt.MouseButton.LeftButton and self.itemAt(position) else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        choice, at = self.current(), event.globalPosition().toPoint()
        if self._pressed_at is None or choice is None:
            return
        if self._ghost is None:
            if (event.position().toPoint() - self._pressed_at).manhattanLength() < QApplication.startDragDistance():
                return
            self._ghost = QLabel(self.window())
            self._ghost.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            self._ghost.setPixmap(tile_icon(choice.icon, choice.color).pixmap(QSize(36, 36), self.devicePixelRatioF()))
            self._ghost.show()
        self._ghost.move(self.window().mapFromGlobal(at) - self._ghost.rect().center())
        self.dragged.emit(choice.key, at)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        ghost, self._ghost, self._pressed_at = self._ghost, None, None
        if ghost and (choice := self.current()):
            ghost.hide()
            ghost.deleteLater()
            self.clearSelection()
            self.dropped.emit(choice.key, event.globalPosition().toPoint())


class NodePalette(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Search nodes", clearButtonEnabled=True)
        self.search.addAction(icon("mdi6.magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self.list = NodeList(self.search)
        self.list.setAccessibleName("Nodes")
        self.tabs = {tab: self._tab_button(tab) for tab in Tab}
        self._tab = Tab.SAMPLE
        group, row, layout = QButtonGroup(self), QHBoxLayout(), QVBoxLayout(self)
        row.setSpacing(0)
        for button in self.tabs.values():
            group.addButton(button)
            row.addWidget(button)
        layout.setContentsMargins(6, 6, 0, 0)
        layout.addWidget(self.search)
        layout.addLayout(row)
        layout.addWidget(self.list)
        self.search.textChanged.connect(self._fill)
        self.setFocusProxy(self.search)
        self.tabs[self._tab].setChecked(True)
        self._fill()

    def _tab_button(self, tab: Tab) -> QToolButton:
        button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setText(tab.value)
        button.setCheckable(True)
        button.setObjectName("tab")
        button.setIcon(icon(_TAB_ICONS[tab], tab_color(tab)))
        button.setIconSize(QSize(20, 20))
        button.setStyleSheet(f"QToolButton#tab:checked {{ border-bottom-color: {tab_color(tab)}; }}")
        button.clicked.connect(lambda: self._show_tab(tab))
        return button

    def _show_tab(self, tab: Tab) -> None:
        self._tab = tab
        self.search.clear()
        self._fill()

    def _fill(self) -> None:
        typed = self.search.text().strip()
        specs = [spec for spec in catalog().values() if typed or spec.tab == self._tab]
        specs.sort(key=lambda spec: spec.max_inputs != 0)
        self.list.offer(matching(map(node_choice, specs), typed))
        if typed:
            self.list.setCurrentRow(0)
