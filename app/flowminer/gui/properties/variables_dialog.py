"""Giving variables their roles and levels, many at a time."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtWidgets import QLineEdit, QTableView, QWidget

from flowminer.core.errors import counted
from flowminer.core.variables import Level, Role
from flowminer.engine.editing import node_title
from flowminer.engine.services.views import VariablesOverview
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import (
    Banner,
    Dialog,
    Scroller,
    button,
    column,
    hint,
    holding,
    label,
    pop_up,
    row,
    selected_ranges,
    style_table,
)
from flowminer.gui.properties.editor import EditorMaker, Subject, commit_all
from flowminer.gui.properties.fields import Field
from flowminer.gui.properties.form import SettingsForm
from flowminer.gui.properties.variable_changes import Changes
from flowminer.gui.properties.variables_table import Heading, SketchDelegate, VariablesModel
from flowminer.gui.wording import titled

_SERVICES = "flowminer.engine.services.variables"
_WIDTHS = (150, 108, 80, 76, 116, 76)


class VariablesDialog(Dialog):
    """`model.changes` holds the outcome."""

    def __init__(self, field: Field, subject: Subject, make: EditorMaker, changes: Changes, parent: QWidget) -> None:
        document = subject.document
        super().__init__(parent, f"Variables of {node_title(document.workflow, subject.node_id)}", 1120, 620)
        self._field, self._subject, self._make = field, subject, make
        self._members = {member.name: member for member in field.item.members}
        self.model = VariablesModel(changes)
        self.model.setParent(self)
        self.model.edited.connect(self._edited)
        self.search = QLineEdit(placeholderText="Filter by name, role, level or type", clearButtonEnabled=True)
        self.search.textChanged.connect(self.model.show_matching)
        self.table = self._make_table()
        self.form: SettingsForm | None = None
        self._chosen: list[str] = []
        self._details = Scroller()
        self._details.setFixedWidth(300)
        self.problem, self._basis = Banner(), hint("Reading the variables…")
        left = column(row(self.search, button("Select all", self.table.selectAll)), self.table)
        self.setLayout(column(row(left, self._details), self.problem, self.ends(self._basis), spacing=8, margin=12))
        self._show_details()
        self._check = LatestRequest(
            document.link, self, f"{_SERVICES}:problem_with", self.problem.say, self.problem.say
        )
        LatestRequest(document.link, self, f"{_SERVICES}:overview", self._show_overview, self._fail).ask(
            workflow=document.workflow, node_id=subject.node_id, setting=field.name
        )

    def accept(self) -> None:
        commit_all(self)
        super().accept()

    def _make_table(self) -> QTableView:
        table = QTableView()
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        style_table(table)
        table.setModel(self.model)
        table.setItemDelegateForColumn(Heading.DISTRIBUTION, SketchDelegate(table))
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        header = table.horizontalHeader()
        header.setStretchLastSection(True)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        table.setSortingEnabled(True)
        for position, width in enumerate(_WIDTHS):
            table.setColumnWidth(position, width * self.fontMetrics().height() // 15)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        table.customContextMenuRequested.connect(lambda point: self._offer(point, "role", "level"))
        table.activated.connect(self._offer_at)
        table.selectionModel().selectionChanged.connect(self._show_details)
        self.model.modelReset.connect(self._show_details)
        return table

    def _show_overview(self, overview: VariablesOverview) -> None:
        self.model.show_overview(overview)
        basis = f"Distributions show {overview.basis}." if overview.basis else "Run the node to see distributions."
        self._basis.setText(f"{counted(len(overview.variables), 'variable')}. {basis} Your changes are in bold.")
        self._edited()

    def _fail(self, reason: str) -> None:
        self.model.show_overview(self.model.overview)
        self._basis.clear()
        self.problem.say(reason)

    def _selected(self) -> list[str]:
        runs = selected_ranges(self.table)
        rows = {position for run in runs for position in range(run.top(), run.bottom() + 1)}
        return [self.model.names[position] for position in sorted(rows)]

    def _show_details(self) -> None:
        """One variable shows all its settings, and several their role and level."""
        if self.form:
            commit_all(self.form)
            self.form.blockSignals(True)
        names = self._chosen = self._selected()
        if not names:
            self.form = None
            advice = "Select a variable to set it up. Hold Shift or Ctrl to select several and change them at once."
            self._details.show_content(holding(column(label(advice, muted=True), None, margin=8)))
            return
        is_one = len(names) == 1
        fields = [member for name, member in self._members.items() if is_one or name in ("role", "level")]
        levels = self.model.distribution(names[0]).levels if is_one else []
        self.form = SettingsForm(fields, replace(self._subject, levels=levels), self._make)
        self.form.edited.connect(lambda values: self.model.change(names, values))
        title = label(names[0] if is_one else counted(len(names), "variable"), bold=True, scale=1.1)
        reset = button("Reset", lambda: self.model.change(names, self._nothing_set()))
        heading = row(title, reset)
        heading.setStretch(0, 1)
        self._details.show_content(holding(column(heading, self.form, None, spacing=10, margin=8)))
        self._fill_details()

    def _nothing_set(self) -> Mapping[str, None]:
        return {key: None for name in self._chosen for key in self.model.changes.get(name, ())}

    def _fill_details(self) -> None:
        if self.form is None:
            return
        model, names = self.model, self._chosen
        values: dict[str, Any] = dict(model.changes.get(names[0], {}))
        for heading in (Heading.ROLE, Heading.LEVEL):
            shared = {model.text(name, heading) for name in names}
            values[heading.name.lower()] = shared.pop() if len(shared) == 1 else "(mixed)"
        # Settings such as the event mean nothing for an interval variable, unless one is there to be removed.
        is_class_target = values["role"] == Role.TARGET and values["level"] != Level.INTERVAL
        unused = set() if is_class_target else {"event", "priors", "profit", "cost"}
        unused |= set() if values["level"] == Level.ORDINAL else {"order"}
        unused |= {"cost"} if "profit" in values else {"profit"} if "cost" in values else set()
        self.form.hidden = unused - values.keys()
        self.form.show_values(values)
        for name in ("role", "level"):
            self.form.rows[name].reset.setVisible(any(name in model.changes.get(one, ()) for one in names))

    def _offer_at(self, index: QModelIndex) -> None:
        if index.column() in (Heading.ROLE, Heading.LEVEL):
            self._offer(self.table.visualRect(index).bottomLeft(), Heading(index.column()).name.lower())

    def _offer(self, point: QPoint, *keys: str) -> None:
        change = partial(self.model.change, self._selected())
        groups = ({titled(one): partial(change, {key: one}) for one in self._members[key].choices} for key in keys)
        pop_up(self, self.table.viewport().mapToGlobal(point), *groups)

    def _edited(self) -> None:
        self._fill_details()
        node_id = self._subject.node_id
        draft = self._subject.document.workflow.copy().set(node_id, **{self._field.name: self.model.changes})
        self._check.ask(workflow=draft, node_id=node_id)
