"""Writing one formula, with the columns and functions at hand and its values shown as it is typed."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QTabWidget, QWidget

from flowminer.engine.services.views import FormulaCheck, FormulaWord
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import Banner, Dialog, column, hint, holding, label, row
from flowminer.gui.properties.editor import Subject
from flowminer.gui.properties.formula_text import FormulaText
from flowminer.gui.properties.preview_table import PreviewTable
from flowminer.gui.wording import tip

_SERVICES = "flowminer.engine.services.formulas"
_WORD = Qt.ItemDataRole.UserRole
_ADVICE = 'Text goes in quotes, as in "yes", and a name with spaces in backticks, as in `unit price`.'


class FormulaDialog(Dialog):
    """With a `name`, even an empty one, the formula makes a column. `earlier` ones can be used in it."""

    def __init__(
        self,
        parent: QWidget,
        subject: Subject,
        formula: str,
        name: str | None = None,
        earlier: Mapping[str, str] | None = None,
        taken: Collection[str] = (),
    ) -> None:
        super().__init__(parent, "Formula", 820, 500)
        self._subject, self._earlier, self._taken, self._is_named = (
            subject,
            dict(earlier or {}),
            taken,
            name is not None,
        )
        self.name = QLineEdit(name or "", placeholderText="The new column's name")
        self.text = FormulaText(formula)
        self.text.setFixedHeight(96)
        self.text.setPlaceholderText("Type a formula. Names complete as you type.")
        self.problem, self.preview, self._caption = Banner(), PreviewTable(), hint(_ADVICE)
        self.columns, self.functions, self._meaning = QListWidget(), QListWidget(), hint("Double-click to insert.")
        top = [row(label("Name", wrap=False), self.name)] if self._is_named else []
        left = column(*top, self.text, self.problem, self.preview)
        self.setLayout(
            column(row(left, self._make_lists(), spacing=12), self.ends(self._caption), spacing=8, margin=12)
        )
        link = subject.document.link
        self._check = LatestRequest(link, self, f"{_SERVICES}:check", self._show_check, self.problem.say)
        words = LatestRequest(link, self, f"{_SERVICES}:words", self._show_words, self.problem.say)
        words.ask(columns=list(dict.fromkeys([*subject.names(), *self._earlier])))
        self.text.textChanged.connect(self._ask)
        self.text.dismissed.connect(self._ask)
        self.text.entered.connect(self.accept)
        self.name.returnPressed.connect(self.text.setFocus)
        (self.name if name == "" else self.text).setFocus()
        self._ask()

    @property
    def formula(self) -> str:
        return self.text.toPlainText().strip()

    def accept(self) -> None:
        name = self.name.text().strip()
        if self._is_named and (not name or name in self._taken):
            self.problem.say(f"Another formula is named '{name}'. Choose another name." if name else "Give it a name.")
            self.name.setFocus()
        elif self._is_named and not self.formula:
            self.problem.say("The formula is empty. Type one, as in price * quantity.")
        else:
            super().accept()

    def _make_lists(self) -> QWidget:
        tabs = QTabWidget()
        for title, words in (("Columns", self.columns), ("Functions", self.functions)):
            tabs.addTab(words, title)
            words.setUniformItemSizes(True)
            words.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            words.itemActivated.connect(lambda item: self.text.insert_word(item.data(_WORD)))
            words.currentItemChanged.connect(lambda item: self._meaning.setText(item.statusTip() if item else ""))
        side = holding(column(tabs, self._meaning))
        side.setFixedWidth(240)
        return side

    def _show_words(self, found: tuple[list[FormulaWord], list[FormulaWord]]) -> None:
        self.text.spellings = [word.spelling for words in found for word in words]
        for target, words in zip((self.columns, self.functions), found, strict=True):
            for word in words:
                item = QListWidgetItem(word.usage, target)
                item.setData(_WORD, word.spelling)
                item.setStatusTip(word.description or "Double-click to insert.")
                item.setToolTip(tip(word.description))

    def _ask(self) -> None:
        if not self.formula:
            self._check.cancel()
            self._show_check(FormulaCheck())
            return
        variables = self._subject.variables()
        self._check.ask(
            workflow=self._subject.document.workflow,
            node_id=self._subject.node_id,
            formula=self.text.toPlainText(),
            kinds=variables and {name: variable.kind for name, variable in variables.items()},
            earlier=self._earlier,
        )

    def _show_check(self, check: FormulaCheck) -> None:
        if check.problem and self.text.is_completing:  # Half a name is no mistake yet.
            check = FormulaCheck()
        self.problem.say(check.problem)
        self.text.point_at(check.position, check.length)
        self._caption.setText(check.caption or _ADVICE)
        self.preview.show_rows(check.columns, check.cells, stressed=[len(check.columns) - 1])
