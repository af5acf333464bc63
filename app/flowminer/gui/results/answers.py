"""A node's answer to a query, with the buttons and forms that lead on from it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFormLayout, QLineEdit, QTableView, QWidget

from flowminer.core.charts import TreeDiagram
from flowminer.core.results import Form, Question
from flowminer.engine.services.views import Overview
from flowminer.gui.panel_parts import (
    Banner,
    Combo,
    IconButton,
    Scroller,
    button,
    clear,
    column,
    discard,
    holding,
    label,
    row,
)
from flowminer.gui.results.actions import ActionBar, RowActionBar
from flowminer.gui.results.chart_page import ChartPage
from flowminer.gui.results.interaction import Interaction
from flowminer.gui.results.table_page import TablePage
from flowminer.gui.results.tree_page import TreePage
from flowminer.gui.wording import button_text

_FIELDS_AT_A_TIME = 30
_INLINE_FIELDS = 3


class AnswerView(QWidget):
    """One answer, whole. Its tables and charts are updated in place, so that dragging a slider does not flicker."""

    def __init__(self, interaction: Interaction, *, headed: bool = True) -> None:
        super().__init__()
        self._interaction, self._is_headed = interaction, headed
        self.answer: Overview | None = None
        self.headline, self.text, self.problem = label(bold=True), label(), Banner()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.row_actions, self.actions_bar = RowActionBar(interaction), ActionBar(interaction)
        self.tables: dict[str, TablePage] = {}
        self.charts: dict[str, ChartPage | TreePage] = {}
        self.forms: list[FormView] = []
        self._pages, self._form_list = column(), column()
        bars = row(self.row_actions, self.actions_bar, None, spacing=4)
        layout = column(self.headline, self.problem, self.text, bars, self._pages, self._form_list)
        layout.setStretch(4, 1000)
        layout.addStretch(1)
        self.setLayout(layout)
        for part in (self.headline, self.text, self.row_actions, self.actions_bar):
            part.hide()

    def show_answer(self, answer: Overview) -> None:
        earlier, self.answer = self.answer, answer
        texts = [*answer.texts.values(), *(message.text for message in answer.messages if message.level == "note")]
        for part, text in ((self.headline, answer.headline * self._is_headed), (self.text, "\n".join(texts))):
            part.setText(text)
            part.setVisible(bool(text))
        self.problem.say("\n".join(message.text for message in answer.messages if message.level != "note"), "warning")
        self.actions_bar.offer([action for action in answer.actions if action.row is None and not action.immediate])
        self._show_tables(answer)
        self._show_charts(answer)
        if earlier is None or earlier.forms != answer.forms:
            clear(self._form_list)
            self.forms = [FormView(self._interaction, form) for form in answer.forms]
            for view in self.forms:
                self._form_list.addWidget(view)
        self.row_actions.expect(answer)

    def show_failure(self, reason: str) -> None:
        """An earlier answer must not pass for the answer to this."""
        self.show_answer(Overview({}, {}, {}, [], "", [], [], []))
        self.problem.say(reason)

    def _show_tables(self, answer: Overview) -> None:
        for name in self.tables.keys() - answer.tables.keys():
            discard(self.tables.pop(name))
        for name, source in answer.tables.items():
            if name in self.tables:
                self.tables[name].model.show_source(source)
                continue
            page = self.tables[name] = TablePage(self._interaction.document, source)
            page.tools.setParent(page)
            page.tools.hide()
            page.table.setFrameShape(QTableView.Shape.StyledPanel)
            page.model.renewed.connect(partial(self._fit_table, page))
            self.row_actions.watch(page)
            self._pages.addWidget(page, 1)

    def _show_charts(self, answer: Overview) -> None:
        for name in self.charts.keys() - answer.charts.keys():
            discard(self.charts.pop(name))
        for name, chart in answer.charts.items():
            page = self.charts.get(name)
            if page and isinstance(page, TreePage) == isinstance(chart, TreeDiagram):
                page.show_chart(chart)
                continue
            document = self._interaction.document
            page = (
                TreePage(document, name, chart) if isinstance(chart, TreeDiagram) else ChartPage(document, name, chart)
            )
            page.tools.setParent(page)
            page.tools.hide()
            page.setMinimumHeight(200)
            self.charts[name] = page
            self._pages.addWidget(page, 1)

    def _fit_table(self, page: TablePage) -> None:
        table, rows = page.table, page.model.shape.rows
        beside_rows = table.horizontalHeader().sizeHint().height() + table.horizontalScrollBar().sizeHint().height() + 4
        table.setMinimumHeight(beside_rows + min(rows, 3) * table.verticalHeader().defaultSectionSize())
        page.setMaximumHeight(beside_rows + rows * table.verticalHeader().defaultSectionSize())


class FormView(QWidget):
    """A short form takes one line. A long one stands beside its answer."""

    def __init__(self, interaction: Interaction, form: Form, *, inline: bool = True) -> None:
        super().__init__()
        self._interaction, self.form = interaction, form
        self.fields: dict[str, QLineEdit | Combo] = {}
        self.answer = AnswerView(interaction)
        self.submit_button = button(form.button, self.submit, primary=not inline)
        self._ask = interaction.asker(self, self._answered, self.answer.show_failure)
        if inline and len(form.questions) <= _INLINE_FIELDS:
            line = row(label(form.title, wrap=False), *map(self._field, form.questions), self.submit_button, spacing=4)
            self.setLayout(column(line, self.answer, spacing=2))
            return
        self._list = QFormLayout(verticalSpacing=4)
        self._more = IconButton("mdi6.chevron-down", "More fields", self._add_fields, labeled=True)
        questions = Scroller(holding(column(self._list, self._more, None, margin=8)))
        questions.setMaximumWidth(400)
        questions.setMinimumHeight(90)
        outcome = column(row(self.submit_button, None), Scroller(self.answer), margin=8)
        layout = row(questions, outcome)
        layout.setDirection(QBoxLayout.Direction.TopToBottom if inline else QBoxLayout.Direction.LeftToRight)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._add_fields()

    def submit(self) -> None:
        answers = {question.name: question.default for question in self.form.questions}
        for name, field in self.fields.items():
            answers[name] = field.text() if isinstance(field, QLineEdit) else field.currentText()
        self._ask({**self.form.arguments, "answers": answers})

    def _add_fields(self) -> None:
        for question in self.form.questions[len(self.fields) :][:_FIELDS_AT_A_TIME]:
            self._list.addRow(label(question.label[:40], wrap=False), self._field(question))
        left = len(self.form.questions) - len(self.fields)
        self._more.setText(button_text(f"{left:,} more"))
        self._more.setVisible(left > 0)

    def _field(self, question: Question) -> QWidget:
        field: QLineEdit | Combo
        if question.choices:
            field = Combo()
            field.addItems(
                list(dict.fromkeys([*question.choices, question.default] if question.default else question.choices))
            )
            field.setCurrentText(question.default)
        else:
            field = QLineEdit(question.default, placeholderText=question.label)
            field.returnPressed.connect(self.submit)
        field.setAccessibleName(question.label)
        self.fields[question.name] = field
        return field

    def _answered(self, answer: Overview) -> None:
        self.answer.show_answer(answer)
        for action in answer.actions:
            if action.immediate:
                self._interaction.apply(action)
