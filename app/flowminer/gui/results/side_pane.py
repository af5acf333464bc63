"""What opens beside a chart: the node's answer about a part of it, and the rows behind that part."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from flowminer.core.charts import Selection
from flowminer.engine.services.views import Overview, TableSource
from flowminer.gui.panel_parts import Caption, IconButton, Scroller, column, discard, holding, row
from flowminer.gui.results.answers import AnswerView
from flowminer.gui.results.interaction import Interaction
from flowminer.gui.results.table_page import TablePage

_DETAILS, _ROWS = 0, 1


class SidePane(QWidget):
    closed = Signal()

    def __init__(self, interaction: Interaction) -> None:
        super().__init__()
        self._interaction = interaction
        self.answer = AnswerView(interaction, headed=False)
        self.rows: TablePage | None = None
        self._source: TableSource | None = None
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.addTab("Details")
        self.tabs.addTab("Rows")
        self.tabs.currentChanged.connect(self._show_tab)
        self.title = Caption(bold=True)
        self._titles = {_DETAILS: "", _ROWS: ""}
        self._tools, self._pages = row(), QStackedWidget()
        self._pages.addWidget(Scroller(holding(column(self.answer, margin=6))))
        heading = row(self.tabs, self.title, self._tools, IconButton("mdi6.close", "Close", self.closed.emit))
        heading.setStretch(1, 1)
        heading.setContentsMargins(6, 0, 2, 0)
        self.setLayout(column(heading, self._pages, spacing=0))
        self._ask = interaction.asker(self, self._answered, self._failed)
        self._query: Mapping[str, Any] | None = None
        self.hide()

    def open(
        self, title: str, selection: Selection, row_ids: tuple[int, ...] = (), query: Mapping[str, Any] | None = None
    ) -> None:
        if (origin := self._interaction.origin) is None:
            return
        self._source = TableSource(origin, selection=selection, row_ids=row_ids)
        if self.rows:
            discard(self.rows.tools)
            discard(self.rows)
            self.rows = None
        self._titles = dict.fromkeys(self._titles, title)
        self.tabs.setVisible(bool(query))
        if not query or not self._query:
            self.tabs.setCurrentIndex(_DETAILS if query else _ROWS)
        self._query = query
        if query:
            # Until the answer comes, the buttons are those of another box.
            self.answer.setEnabled(False)
            self._ask(query)
        self._show_tab()
        self.show()

    def _answered(self, answer: Overview) -> None:
        self.answer.setEnabled(True)
        self.answer.show_answer(answer)
        self._titles[_DETAILS] = answer.headline or self._titles[_ROWS]
        self._show_tab()

    def _failed(self, reason: str) -> None:
        self.answer.setEnabled(True)
        self.answer.show_failure(reason)

    def _show_tab(self) -> None:
        is_rows = self.tabs.currentIndex() == _ROWS
        self.title.say(self._titles[self.tabs.currentIndex()])
        if is_rows and self.rows is None and self._source:
            self.rows = TablePage(self._interaction.document, self._source)
            self._pages.addWidget(self.rows)
            self._tools.addWidget(self.rows.tools)
        if self.rows:
            self.rows.tools.setVisible(is_rows)
        self._pages.setCurrentIndex(self._pages.indexOf(self.rows) if is_rows and self.rows else 0)
