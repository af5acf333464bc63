"""Formula settings in the panel. The writing is done in `FormulaDialog`."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from flowminer.gui import theme
from flowminer.gui.panel_parts import IconButton, button, column, row
from flowminer.gui.properties.editor import Editor, Subject
from flowminer.gui.properties.fields import Field
from flowminer.gui.properties.formula_dialog import FormulaDialog
from flowminer.gui.properties.typed import LineEditor
from flowminer.gui.wording import tip

_MOST_LINES = 10


class FormulaEditor(LineEditor):
    wide = True
    example = "As in age >= 18"

    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self.opener = IconButton("mdi6.function-variant", "Open the formula editor…", self._open)
        self.parts.addWidget(self.opener)

    def _open(self) -> None:
        dialog = FormulaDialog(self, self.subject, self.line.text())
        dialog.accepted.connect(lambda: self.choose_and_show(dialog.formula or self.blank()))
        dialog.open()


class FormulasEditor(Editor):
    """New columns by name, in the order in which they are computed."""

    wide = True

    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self.list = QListWidget()
        self.list.setSpacing(2)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemActivated.connect(lambda: self._open(self.list.currentRow()))
        self.add = button("Add formula…", lambda: self._open(self.list.count()))
        self.add.setIcon(theme.icon("mdi6.plus"))
        self.edit = IconButton("mdi6.pencil-outline", "Edit the formula", lambda: self._open(self.list.currentRow()))
        self.remove = IconButton("mdi6.delete-outline", "Remove the formula", self._remove)
        self.earlier = IconButton("mdi6.arrow-up", "Compute the formula sooner", self._move_up)
        buttons = row(self.add, None, self.earlier, self.edit, self.remove, spacing=2)
        self.setLayout(column(self.list, buttons, spacing=4))

    def show_value(self) -> None:
        current = self.list.currentRow()
        self.list.clear()
        for name, formula in self._formulas():
            QListWidgetItem(" ".join(f"{name} = {formula}".split()), self.list).setToolTip(tip(formula))
        count = self.list.count()
        self.list.setCurrentRow(min(max(current, 0), count - 1))
        self.list.setFixedHeight(min(count, _MOST_LINES) * (self.list.sizeHintForRow(0) + 4) + 6 if count else 0)
        for part in (self.list, self.edit, self.remove):
            part.setVisible(count > 0)
        self.earlier.setVisible(count > 1)

    def _formulas(self) -> list[tuple[str, str]]:
        return [(name, str(text)) for name, text in self.value.items()] if isinstance(self.value, Mapping) else []

    def _open(self, position: int) -> None:
        formulas = self._formulas()
        before, after = dict(formulas[:position]), dict(formulas[position + 1 :])
        name, formula = formulas[position] if position < len(formulas) else ("", "")
        dialog = FormulaDialog(self, self.subject, formula, name, before, taken=[*before, *after])
        dialog.accepted.connect(
            lambda: self.choose_and_show(before | {dialog.name.text().strip(): dialog.formula} | after)
        )
        dialog.open()

    def _move_up(self) -> None:
        formulas, position = self._formulas(), self.list.currentRow()
        if position > 0:
            formulas.insert(position - 1, formulas.pop(position))
            self.list.setCurrentRow(position - 1)
            self.choose_and_show(dict(formulas))

    def _remove(self) -> None:
        formulas = self._formulas()
        del formulas[self.list.currentRow()]
        self.choose_and_show(dict(formulas))
