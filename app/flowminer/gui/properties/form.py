"""A list of settings, each with its editor, its help and any problem with its value."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from flowminer.gui import theme
from flowminer.gui.panel_parts import Banner, IconButton, column, hint, holding, label, row
from flowminer.gui.properties.editor import Editor, EditorMaker, Subject
from flowminer.gui.properties.fields import Field, with_shares_balanced
from flowminer.gui.properties.picked import SwitchEditor
from flowminer.gui.wording import tip, titled


class SettingRow(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        field = editor.field
        self.editor, self.problem = editor, Banner()
        self._refusal = self._reported = ""
        self._name = label(titled(field.name))
        self._name.setBuddy(editor)
        self._name.setToolTip(tip(f"In a workflow file: {field.name}"))
        editor.setAccessibleName(titled(field.name))
        editor.refused.connect(self._refuse)
        self.reset = IconButton("mdi6.restore", "Back to the default", lambda: editor.edited.emit(None))
        self.reset.setFixedSize(20, 20)
        self.reset.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        policy = self.reset.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.reset.setSizePolicy(policy)
        if isinstance(editor, SwitchEditor):
            top = [row(editor, None, self.reset)]
        elif editor.wide:
            top = [row(self._name, self.reset), row(editor)]
        else:
            top = [row(self._name, self.reset, editor, spacing=3)]
            top[0].setStretch(0, 4)
            top[0].setStretch(2, 5)
        layout = column(*top, self.problem, hint(field.description), spacing=3)
        self.setLayout(layout)

    def show_value(self, value: Any) -> None:
        field = self.editor.field
        self.editor.set_value(value)
        can_reset = "default" in field.schema and not field.schema.get("share") and field.editor != "formulas"
        self.reset.setVisible(can_reset and value != field.default)

    def report(self, problem: str) -> None:
        self._reported = problem
        self.problem.say(self._refusal or problem)

    def _refuse(self, reason: str) -> None:
        self._refusal = reason
        self.report(self._reported)


class SettingsForm(QWidget):
    """Basic settings first and advanced ones folded. Rows are made when they are first shown."""

    edited = Signal(object)
    """New values by name; None restores a default."""

    def __init__(self, fields: list[Field], subject: Subject, make: EditorMaker, *, folding: bool = True) -> None:
        super().__init__()
        self.rows: dict[str, SettingRow] = {}
        self.hidden: Collection[str] = ()
        """Settings to leave out, whatever their own hints say."""
        self._fields, self._subject, self._make = fields, subject, make
        self._values: Mapping[str, Any] = {}
        self._problems: Mapping[str, str] = {}
        self._guesses: Mapping[str, Any] = {}
        self._advanced = {field.name for field in fields if folding and field.schema.get("advanced")}
        self._unfolded = False
        self._sections = {False: column(spacing=12), True: column(spacing=12)}
        self._folded_part = holding(self._sections[True])
        self.fold = IconButton("mdi6.chevron-right", "Advanced", lambda: self._unfold(not self._unfolded), labeled=True)
        self.setLayout(column(self._sections[False], row(self.fold, None), self._folded_part, spacing=10))

    def show_values(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self._update()

    def show_problems(self, problems: Mapping[str, str]) -> None:
        is_new, self._problems = problems != self._problems, problems
        self._unfold(self._unfolded or (is_new and not self._advanced.isdisjoint(problems)))

    def show_guesses(self, guesses: Mapping[str, Any]) -> None:
        self._guesses = guesses
        self._update()

    def refresh(self) -> None:
        """The subject's variables may have changed."""
        for editor in self.findChildren(Editor):
            editor.refresh()

    def _unfold(self, unfolded: bool) -> None:
        if unfolded != self._unfolded:
            self._unfolded = unfolded
            self.fold.setIcon(theme.icon("mdi6.chevron-down" if unfolded else "mdi6.chevron-right"))
        self._update()

    def _update(self) -> None:
        relevant = [field for field in self._fields if field.is_relevant(self._values) or field.name in self._problems]
        relevant = [field for field in relevant if field.name not in self.hidden]
        advanced = [field for field in relevant if field.name in self._advanced]
        changed = sum(self._values.get(field.name) != field.default for field in advanced)
        self.fold.setText(f"Advanced ({changed} changed)" if changed else "Advanced")
        self.fold.setVisible(bool(advanced))
        self._folded_part.setVisible(self._unfolded)
        made = len(self.rows)
        for field in self._fields:
            is_shown = field in relevant and (self._unfolded or field.name not in self._advanced)
            if is_shown and field.name not in self.rows:
                self._add_row(field)
            if setting := self.rows.get(field.name):
                setting.show_value(self._values.get(field.name))
                setting.report(self._problems.get(field.name, ""))
                if self._guesses:
                    setting.editor.show_guess(self._guesses.get(field.name))
                setting.setVisible(is_shown)
        if len(self.rows) > made:
            self._order_tabs()

    def _add_row(self, field: Field) -> None:
        setting = self.rows[field.name] = SettingRow(self._make(field, self._subject))
        setting.editor.edited.connect(lambda value: self._edit(field, value))
        is_advanced = field.name in self._advanced
        self._sections[is_advanced].insertWidget(self._rows_of(is_advanced).index(setting), setting)

    def _rows_of(self, is_advanced: bool) -> list[SettingRow]:
        names = [field.name for field in self._fields if (field.name in self._advanced) == is_advanced]
        return [self.rows[name] for name in names if name in self.rows]

    def _order_tabs(self) -> None:
        """Tab would otherwise reach the rows in the order in which they were made."""
        basic, advanced = (
            [
                part
                for setting in self._rows_of(is_advanced)
                for part in setting.findChildren(QWidget)
                if _is_stop(part, self)
            ]
            for is_advanced in (False, True)
        )
        for earlier, later in pairwise([*basic, self.fold, *advanced]):
            self.setTabOrder(earlier, later)

    def _edit(self, field: Field, value: Any) -> None:
        if field.schema.get("share"):
            self.edited.emit(with_shares_balanced(self._fields, self._values, field.name, value or 0))
        else:
            self.edited.emit({field.name: value})
        self._update()  # An emptied line shows the default again.


def _is_stop(part: QWidget, form: QWidget) -> bool:
    takes_tab = bool(part.focusPolicy() & Qt.FocusPolicy.TabFocus)
    return takes_tab and part.focusProxy() is None and part.window() is form.window()
