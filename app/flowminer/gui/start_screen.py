"""The first thing a user sees: the examples, a way in for their own data, and their recent files."""

import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QLabel, QPushButton, QScrollArea, QSizePolicy, QWidget

from flowminer.core.palette import Tab
from flowminer.engine.catalog import catalog
from flowminer.engine.workflow_file import bundled_workflows
from flowminer.gui import preferences
from flowminer.gui.icons import tile_icon
from flowminer.gui.panel_parts import clear, column, holding, label, row
from flowminer.gui.theme import tab_color
from flowminer.gui.wording import tip

_FIRST_EXAMPLE = "ifj"
_ACROSS = 3
_WAYS_IN = (
    (
        "mdi6.table-arrow-right",
        "From your data",
        "Choose a file, or drop one on this window. Then pick what to predict.",
    ),
    ("mdi6.plus", "Blank workflow", "Drag nodes onto an empty canvas, and link them into a flow."),
    ("mdi6.folder-open-outline", "Open", "A saved workflow, or a diagram exported from Enterprise Miner."),
)


class Card(QPushButton):
    def __init__(self, icon: QIcon, title: str, text: str, clicked: Callable[[], object], icon_size: int = 36) -> None:
        super().__init__()
        heading, body = label(title, bold=True, scale=1.1), label(text, muted=True)
        self.setObjectName("card")
        self.setAccessibleName(title)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        layout = row(
            column(_picture(icon, icon_size), None), column(heading, body, None, spacing=3), spacing=12, margin=13
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.clicked.connect(lambda: clicked())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


class StartScreen(QScrollArea):
    file_chosen = Signal(Path)
    data_wanted = Signal()
    blank_wanted = Signal()
    open_wanted = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setObjectName("start")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        names = sorted(bundled_workflows().items(), key=lambda pair: pair[0] != _FIRST_EXAMPLE)
        self.examples = [self._example(path) for _, path in names]
        self.ways_in = [
            Card(tile_icon(icon, tab_color(Tab.SAMPLE)), title, text, signal.emit)
            for (icon, title, text), signal in zip(
                _WAYS_IN, (self.data_wanted, self.blank_wanted, self.open_wanted), strict=True
            )
        ]
        self._recent_heading, self._recent = _heading("Recent"), _grid([])
        name = column(
            label("FlowMiner", bold=True, scale=2.2),
            label("Draw a workflow, run it, compare the models.", muted=True, scale=1.1),
            spacing=0,
        )
        brand = row(_picture(QApplication.windowIcon(), 56), name, spacing=14)
        brand.setStretch(1, 1)
        sections = (_heading("Start"), _grid(self.ways_in), _heading("Examples"), _grid(self.examples))
        page = holding(column(brand, *sections, self._recent_heading, self._recent, spacing=8, margin=20))
        page.setMaximumWidth(1120)
        across, down = row(None, page, None), column()
        across.setStretch(1, 100)
        down.addStretch(1)
        down.addLayout(across)
        down.addStretch(2)
        self.setWidget(holding(down))

    def showEvent(self, event: QShowEvent) -> None:
        clear(self._recent)
        paths = preferences.recent_files()[: 2 * _ACROSS]
        self._recent_heading.setVisible(bool(paths))
        for index, path in enumerate(paths):
            folder = self.fontMetrics().elidedText(str(path.parent), Qt.TextElideMode.ElideLeft, 250)
            card = Card(
                tile_icon("mdi6.history", "#7b8794"), path.name, folder, partial(self.file_chosen.emit, path), 28
            )
            card.setToolTip(tip(str(path)))
            self._recent.addWidget(card, *divmod(index, _ACROSS))
        for first in self.examples[:1]:
            first.setFocus()

    def _example(self, path: Path) -> Card:
        heading = tomllib.loads(path.read_text(encoding="utf-8"))
        types = [table["type"] for table in heading["nodes"].values()]
        models = [catalog()[name] for name in types if name in catalog() and catalog()[name].tab == Tab.MODEL]
        if models and path.stem != _FIRST_EXAMPLE:
            icon = tile_icon(models[-1].icon, tab_color(Tab.MODEL))
        else:
            icon = tile_icon("mdi6.school-outline", tab_color(Tab.ASSESS))
        description = " ".join(heading.get("description", "").split())
        return Card(icon, heading.get("title", path.stem), description, partial(self.file_chosen.emit, path))


def _picture(icon: QIcon, size: int) -> QLabel:
    picture = QLabel()
    picture.setPixmap(icon.pixmap(QSize(size, size)))
    return picture


def _heading(text: str) -> QWidget:
    heading = label(text, bold=True, muted=True)
    heading.setContentsMargins(0, 12, 0, 0)
    return heading


def _grid(cards: list[Card]) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(12)
    for index in range(_ACROSS):
        grid.setColumnStretch(index, 1)
        grid.setColumnMinimumWidth(index, 1)  # An empty column would lose its gap, and widen the others.
    for index, card in enumerate(cards):
        grid.addWidget(card, *divmod(index, _ACROSS))
    return grid
