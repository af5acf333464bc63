"""The buttons with which results change settings."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QPushButton, QTableView, QWidget

from flowminer.core.results import Action
from flowminer.engine.services.views import Overview
from flowminer.gui.panel_parts import button, clear, pop_up, row
from flowminer.gui.results.interaction import Interaction
from flowminer.gui.results.table_page import TablePage

_LONGEST_BUTTON = 36


class ActionBar(QWidget):
    """A button for each action, and a menu for those past the first few."""

    def __init__(self, interaction: Interaction, most: int = 3) -> None:
        super().__init__()
        self._interaction, self._most = interaction, most
        self._buttons = row(spacing=4)
        self.setLayout(self._buttons)
        interaction.changed.connect(self._follow)

    def offer(self, actions: Sequence[Action], *, primary: bool = False) -> None:
        clear(self._buttons)
        direct = actions if len(actions) <= self._most else actions[: self._most - 1]
        for action in direct:
            text = action.label if len(action.label) <= _LONGEST_BUTTON else action.label[: _LONGEST_BUTTON - 1] + "…"
            self._buttons.addWidget(button(text, partial(self._interaction.apply, action), primary=primary))
        if rest := {action.label: partial(self._interaction.apply, action) for action in actions[len(direct) :]}:
            more: QPushButton = button("More ▾", lambda: pop_up(self, more.mapToGlobal(more.rect().bottomLeft()), rest))
            self._buttons.addWidget(more)
        self.setVisible(bool(actions))
        self._follow()

    def _follow(self) -> None:
        self.setEnabled(not self._interaction.is_stale)


class RowActionBar(ActionBar):
    """The action that belongs to the selected row of the results' first table."""

    def __init__(self, interaction: Interaction) -> None:
        super().__init__(interaction, most=1)
        self._overview: Overview | None = None
        self.hide()

    def expect(self, overview: Overview | None) -> None:
        """Nothing is offered until the overview's table has arrived."""
        self._overview = overview
        self.offer([])

    def watch(self, page: TablePage) -> None:
        page.model.renewed.connect(partial(self._select_first, page))
        page.table.selectionModel().currentRowChanged.connect(partial(self._offer_for, page))
        page.table.activated.connect(partial(self._take, page))

    def _actions_in(self, page: TablePage) -> list[Action]:
        overview = self._overview
        is_first = overview and page.model.shown_source is next(iter(overview.tables.values()), None)
        return [action for action in overview.actions if action.row is not None] if overview and is_first else []

    def _actions_at(self, page: TablePage, index: QModelIndex) -> list[Action]:
        position = page.model.position(index.row()) if index.isValid() else None
        return [action for action in self._actions_in(page) if action.row == position]

    def _select_first(self, page: TablePage) -> None:
        if self._actions_in(page):
            page.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
            page.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
            page.table.setCurrentIndex(page.model.index(0, 0))
            self._offer_for(page, page.table.currentIndex())

    def _offer_for(self, page: TablePage, index: QModelIndex, earlier: QModelIndex | None = None) -> None:
        self.offer(self._actions_at(page, index), primary=True)

    def _take(self, page: TablePage, index: QModelIndex) -> None:
        for action in self._actions_at(page, index)[:1]:
            self._interaction.apply(action)
