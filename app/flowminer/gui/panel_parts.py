"""Small widgets that the property panel and the results window share."""

from collections.abc import Callable, Mapping
from typing import Literal, TypeVar

from PySide6.QtCore import QItemSelectionRange, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTableView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from flowminer.gui import theme
from flowminer.gui.wording import button_text, tip

Tone = Literal["note", "warning", "error"]
Layout = TypeVar("Layout", bound=QBoxLayout)

_TABLE_STYLE = """
QTableView::item { padding: 0 5px; }
QTableView::item:selected { background: palette(highlight); color: palette(text); }
QTableView::corner { background: palette(base); border: none; }
QHeaderView { background: palette(base); }
QHeaderView::section, QTableCornerButton::section { background: palette(base); border: none; }
QHeaderView::section { color: palette(placeholder-text); padding: 0 6px; }
QHeaderView::section:horizontal { padding: 4px 6px; font-weight: 600; border-bottom: 1px solid palette(mid); }
QHeaderView::section:horizontal:hover { color: palette(text); border-right: 1px solid palette(mid); }
QHeaderView::up-arrow, QHeaderView::down-arrow { subcontrol-position: top center; width: 8px; height: 8px; }
"""


def label(text: str = "", *, muted: bool = False, bold: bool = False, scale: float = 1, wrap: bool = True) -> QLabel:
    """Plain text. A wrapping label never widens its panel."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    font = made.font()
    font.setBold(bold)
    font.setPointSizeF(font.pointSizeF() * scale)
    made.setFont(font)
    if muted:
        made.setProperty("tone", "muted")
    if wrap:
        made.setMinimumWidth(1)
    return made


def hint(text: str = "") -> QLabel:
    return label(text, muted=True, scale=0.9)


def button(text: str, clicked: Callable[[], object], *, primary: bool = False) -> QPushButton:
    made = QPushButton(button_text(text), autoDefault=False)
    made.setProperty("primary", primary)
    made.setFixedHeight(made.fontMetrics().height() + 13)
    made.clicked.connect(lambda: clicked())
    return made


def row(*parts: QWidget | QLayout | None, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    """None is a stretch."""
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: QWidget | QLayout | None, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def _filled(layout: Layout, parts: tuple[QWidget | QLayout | None, ...], spacing: int, margin: int) -> Layout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def pop_up(parent: QWidget, point: QPoint, *groups: Mapping[str, Callable[[], object]]) -> None:
    """A menu at a point on the screen, with a line between groups."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for group in groups:
        menu.addSeparator()
        for text, chosen in group.items():
            menu.addAction(button_text(text), chosen)
    menu.popup(point)


def discard(widget: QWidget) -> None:
    """Safe from inside the widget's own signal."""
    widget.hide()
    widget.deleteLater()


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            discard(widget)
        elif inner := item.layout():
            clear(inner)


class Caption(QLabel):
    """One line that takes the room it is given, and ends in an ellipsis if that is too little."""

    def __init__(self, *, bold: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setFont(label(bold=bold).font())
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def say(self, text: str) -> None:
        self.setText(" ".join(text.split()))
        self.setToolTip(tip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.colors().ink if self.font().bold() else theme.colors().muted))
            painter.drawText(self.contentsRect(), Qt.AlignmentFlag.AlignVCenter, text)


class Scroller(QScrollArea):
    """Scrolls down, never sideways."""

    def __init__(self, content: QWidget | None = None) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if content:
            self.show_content(content)

    def show_content(self, content: QWidget) -> None:
        if old := self.takeWidget():
            old.setParent(self)
            discard(old)
        content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setWidget(content)


class Combo(QComboBox):
    """Narrows to fit its panel, and leaves the wheel to the panel, so that scrolling never changes a value."""

    def __init__(self, editable: bool = False) -> None:
        super().__init__(editable=editable, minimumContentsLength=6, maxVisibleItems=20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class IconButton(QToolButton):
    def __init__(self, icon: str, purpose: str, clicked: Callable[[], object], *, labeled: bool = False) -> None:
        super().__init__(autoRaise=True)
        self.setText(button_text(purpose))
        self.setToolTip("" if labeled else tip(purpose))
        self.setIcon(theme.icon(icon))
        self.setIconSize(QSize(16, 16))
        if labeled:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.clicked.connect(lambda: clicked())


class Banner(QWidget):
    """A tinted sentence with room for buttons. Hidden while it has nothing to say."""

    def __init__(self, *buttons: QWidget, text: str = "", tone: Tone = "error") -> None:
        super().__init__()
        self._label, self._tone = label(), tone
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(self._label, *buttons)
        layout.setStretch(0, 1)
        layout.setContentsMargins(11, 4, 5, 4)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._label.setText(text)
        if not text:
            self.hide()

    @property
    def text(self) -> str:
        return self._label.text()

    def say(self, text: str, tone: Tone = "error") -> None:
        self._tone = tone
        self._label.setText(text)
        self.setVisible(bool(text))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        color = QColor(getattr(theme.colors(), "accent" if self._tone == "note" else self._tone))
        with QPainter(self) as painter:
            painter.fillRect(QRectF(0, 0, 3, self.height()), color)
            color.setAlpha(30)
            painter.fillRect(self.rect(), color)


class Dialog(QDialog):
    """Deleted once closed. Subclasses put `ends()` last in their layout."""

    def __init__(self, parent: QWidget | None, title: str, width: int, height: int, confirm: str = "OK") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(QSize(width, height).boundedTo(self.screen().availableSize() - QSize(40, 70)))
        self.confirm = button(confirm, self.accept, primary=True)
        self.confirm.setMinimumWidth(80)

    def ends(self, beside: QWidget | None = None) -> QHBoxLayout:
        layout = row(beside, button("Cancel", self.reject), self.confirm)
        layout.setStretch(0, 1)
        return layout


def selected_ranges(table: QTableView) -> list[QItemSelectionRange]:
    """Quick however many cells they span."""
    selection = table.selectionModel().selection()
    return [selection.at(place) for place in range(selection.count())]


def style_table(table: QTableView) -> None:
    """The compact look that every table has."""
    table.setStyleSheet(_TABLE_STYLE)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setAlternatingRowColors(True)
    table.setTabKeyNavigation(False)
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.horizontalHeader().setHighlightSections(False)
    numbers = table.verticalHeader()
    numbers.setHighlightSections(False)
    numbers.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    numbers.setMinimumSectionSize(1)
    numbers.setDefaultSectionSize(table.fontMetrics().height() + 7)
    numbers.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
