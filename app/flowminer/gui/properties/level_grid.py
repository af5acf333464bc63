"""Numbers by a variable's levels: one for each, such as priors, or one for each pair, such as profits."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QGridLayout

from flowminer.gui.panel_parts import Caption, hint
from flowminer.gui.properties.editor import Editor, Subject
from flowminer.gui.properties.fields import Field
from flowminer.gui.properties.typed import NumberEditor

_MOST_ACROSS, _MOST_DOWN = 5, 30

Keys = tuple[str, ...]


def fits_grid(field: Field, subject: Subject) -> bool:
    is_matrix = field.item.type == "object"
    holds_numbers = field.type == "object" and (field.item.item if is_matrix else field.item).type == "number"
    return holds_numbers and 1 < len(subject.levels or ()) <= (_MOST_ACROSS if is_matrix else _MOST_DOWN)


class LevelGridEditor(Editor):
    wide = True

    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        levels, is_matrix = subject.names(), field.item.type == "object"
        number = field.item.item if is_matrix else field.item
        self.cells: dict[Keys, NumberEditor] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        if is_matrix:
            grid.addWidget(hint("decided →"), 0, 0)
        for place, level in enumerate(levels, start=1):
            grid.addWidget(_heading(level), place, 0)
            if is_matrix:
                grid.addWidget(_heading(level), 0, place)
            for across, keys in enumerate([(level, other) for other in levels] if is_matrix else [(level,)], start=1):
                cell = self.cells[keys] = NumberEditor(number, subject)
                cell.line.setPlaceholderText("0" * is_matrix)
                cell.line.setAccessibleName(", ".join(keys))
                cell.edited.connect(partial(self._cell_edited, keys))
                cell.refused.connect(self.refused)
                grid.addWidget(cell, place, across)
        for across in range(grid.columnCount()):
            grid.setColumnStretch(across, 1)

    def show_value(self) -> None:
        for keys, cell in self.cells.items():
            value = self.value
            for key in keys:
                value = value.get(key) if isinstance(value, Mapping) else None
            cell.set_value(value)

    def _cell_edited(self, keys: Keys, number: float | None) -> None:
        self.choose(_with(self.value, keys, number))


def _heading(level: str) -> Caption:
    caption = Caption()
    caption.say(level)
    return caption


def _with(table: Any, keys: Keys, number: float | None) -> Any:
    """The table with one cell changed, and whatever that leaves empty taken out."""
    if not keys:
        return number
    table = dict(table) if isinstance(table, Mapping) else {}
    table[keys[0]] = _with(table.get(keys[0]), keys[1:], number)
    return {key: value for key, value in table.items() if value is not None} or None
