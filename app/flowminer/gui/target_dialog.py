"""From a data file to a whole workflow, by way of one question: which column to predict."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QProgressBar, QTreeWidget, QTreeWidgetItem, QWidget

from flowminer.core.errors import counted
from flowminer.core.variables import Kind, Level
from flowminer.engine.starter import SOURCE, Candidate, source_workflow
from flowminer.engine.workflow import Workflow
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import Banner, Combo, Dialog, button, column, label, row
from flowminer.gui.wording import tip, titled
from flowminer.gui.worker_link import WorkerLink

_TASKS = {Level.BINARY: "One of two classes", Level.INTERVAL: "A number", None: "Cannot be predicted"}
_TARGET_NAMES = ("target", "y", "class", "label", "outcome", "response", "churn", "default", "bad", "survived")


class TargetDialog(Dialog):
    built = Signal(object)
    """With the workflow."""
    table_only = Signal(object)
    """With a workflow that only reads the file."""

    def __init__(self, link: WorkerLink, path: Path, parent: QWidget) -> None:
        super().__init__(parent, f"New workflow from {path.name}", 720, 540, "Build workflow")
        self._path, self._source = path, source_workflow(path)
        self.sheets = Combo()
        self.sheets.setFixedWidth(170)
        self.sheets.hide()
        self._candidates: list[Candidate] = []
        self._about = label(f"Reading {path.name}…", muted=True)
        self._busy = QProgressBar(maximum=0, textVisible=False)
        self._busy.setMaximumHeight(5)
        self.search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
        self.search.setMaximumWidth(200)
        self.columns = QTreeWidget()
        self.columns.setRootIsDecorated(False)
        self.columns.setUniformRowHeights(True)
        self.columns.setAlternatingRowColors(True)
        self.columns.setHeaderLabels(["Column", "Holds", "Examples"])
        self.columns.setStyleSheet("QTreeView::item { padding: 3px 2px; }")
        self.columns.setColumnWidth(0, 210)
        self.columns.setColumnWidth(1, 170)
        self.as_classes = QCheckBox("Its numbers stand for classes, not amounts")
        self.as_classes.hide()
        self.problem = Banner()
        heading = column(label("Which column do you want to predict?", bold=True, scale=1.3), self._about, spacing=2)
        top, ends = row(heading, self.sheets, self.search), self.ends(QWidget())
        top.setStretch(0, 1)
        ends.insertWidget(0, button("Just import the table…", self._import_only))
        ends.setStretch(0, 0)
        self.setLayout(column(top, self._busy, self.columns, self.as_classes, self.problem, ends, spacing=9, margin=16))
        self.confirm.setEnabled(False)
        self.confirm.setDefault(True)
        self.search.textChanged.connect(self._filter)
        self.columns.currentItemChanged.connect(self._show_choice)
        self.columns.itemDoubleClicked.connect(self.confirm.click)
        self._build = LatestRequest(link, self, "flowminer.engine.starter:starter", self._finish, self._fail)
        self._read = LatestRequest(link, self, "flowminer.engine.starter:candidates", self._offer, self._fail)
        self._read.ask(source=self._source)
        entry = self._source.nodes[SOURCE]
        head = LatestRequest(link, self, "flowminer.engine.inspection:preview", self._offer_sheets, lambda reason: None)
        head.ask(node_type=entry.type, settings=entry.settings, rows=0)

    def accept(self) -> None:
        if (chosen := self._chosen()) and chosen.level:
            level = chosen.level
            if self.as_classes.isVisible():
                level = Level.NOMINAL if self.as_classes.isChecked() else Level.INTERVAL
            self._busy.show()
            self._build.ask(source=self._source, target=chosen.name, level=level)

    def _offer_sheets(self, reading: Mapping[str, Any]) -> None:
        for setting, choices in reading["choices"].items():
            if len(choices) > 1:
                self.sheets.addItems(choices)
                self.sheets.setCurrentText(reading["guesses"].get(setting, ""))
                self.sheets.setToolTip(titled(setting))
                self.sheets.textActivated.connect(partial(self._read_sheet, setting))
                self.sheets.show()
                return

    def _read_sheet(self, setting: str, choice: str) -> None:
        self.columns.clear()
        self._source, self._candidates = self._source.copy().set(SOURCE, **{setting: choice}), []
        self.confirm.setEnabled(False)
        self.problem.say("")
        self._busy.show()
        self._build.cancel()
        self._read.ask(source=self._source)

    def _offer(self, table: tuple[int, list[Candidate]]) -> None:
        rows, self._candidates = table
        self._busy.hide()
        self._about.setText(
            f"{self._path.name} has {counted(rows, 'row')} and {counted(len(self._candidates), 'column')}."
        )
        for each in self._candidates:
            texts = [each.name, _TASKS.get(each.level, "One of several classes"), ", ".join(each.examples)[:200]]
            item = QTreeWidgetItem(self.columns, [" ".join(text.split()) for text in texts])
            item.setToolTip(0, tip(each.refusal or each.name))
            for index in range(3) if each.refusal else (2,):
                item.setForeground(index, self.palette().placeholderText())
        usable = [index for index, each in enumerate(self._candidates) if each.level and each.is_input]
        named = [index for index in usable if self._candidates[index].name.casefold() in _TARGET_NAMES]
        for index in (named or usable)[-1:]:
            self._choose(index)
        self.columns.setFocus(Qt.FocusReason.OtherFocusReason)

    def _choose(self, index: int) -> None:
        self.columns.setCurrentIndex(self.columns.model().index(index, 0))

    def _chosen(self) -> Candidate | None:
        index = self.columns.currentIndex()
        return self._candidates[index.row()] if index.isValid() else None

    def _show_choice(self) -> None:
        if chosen := self._chosen():
            self.confirm.setEnabled(not chosen.refusal)
            self.problem.say(chosen.refusal, "warning")
            self.as_classes.setVisible(chosen.kind == Kind.NUMBER and chosen.level not in (None, Level.BINARY))
            self.as_classes.setChecked(chosen.level != Level.INTERVAL)

    def _filter(self, typed: str) -> None:
        names, typed = [each.name.casefold() for each in self._candidates], typed.strip().casefold()
        for index, name in enumerate(names):
            self.columns.setRowHidden(index, self.columns.rootIndex(), typed not in name)
        if typed and (found := [name for name in names if typed in name]):
            self._choose(names.index(min(found, key=len)))

    def _finish(self, workflow: Workflow) -> None:
        if self.isVisible():
            super().accept()
            self.built.emit(workflow)

    def _fail(self, reason: str) -> None:
        self._busy.hide()
        if not self._candidates:
            self._about.setText(f"{self._path.name} could not be read.")
        self.problem.say(reason)

    def _import_only(self) -> None:
        self.reject()
        self.table_only.emit(self._source)
