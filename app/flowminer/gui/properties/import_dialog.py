"""Setting how a table is read, with the reading shown as it changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget

from flowminer.core.errors import counted
from flowminer.core.palette import Capability
from flowminer.core.variables import Role
from flowminer.engine.catalog import NodeSpec
from flowminer.gui.document import Document
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import Banner, Dialog, Scroller, column, hint, holding, label, pop_up, row
from flowminer.gui.properties.editor import Subject, commit_all
from flowminer.gui.properties.factory import make_editor
from flowminer.gui.properties.fields import Field
from flowminer.gui.properties.form import SettingsForm
from flowminer.gui.properties.preview_table import PreviewTable
from flowminer.gui.properties.variable_changes import changed, readable, targets_in, with_target
from flowminer.gui.properties.variables_editor import TargetPicker

_PREVIEW_ROWS = 100
_MOST_MESSAGES = 3


def is_importable(spec: NodeSpec) -> bool:
    has_variables = any(setting.get("editor") == "variables" for setting in spec.settings.values())
    return spec.max_inputs == 0 and Capability.STARTS_PATH in spec.capabilities and has_variables


@dataclass(frozen=True)
class _Reading(Subject):
    """Offers the preview's columns and sheets, which the document has not heard of yet."""

    columns: list[str] = field(default_factory=list)
    choices: dict[str, Sequence[str]] = field(default_factory=dict)

    def names(self) -> list[str]:
        return list(self.columns if self.levels is None else self.levels)

    def suggestions(self, setting: str) -> Sequence[str]:
        return self.choices.get(setting, ())


class ImportDialog(Dialog):
    """Changes the node, as one edit, only when it is accepted."""

    def __init__(self, document: Document, node_id: str, parent: QWidget | None = None) -> None:
        super().__init__(parent, "Import data", 1140, 660, "Import")
        entry = document.workflow.nodes[node_id]
        self._document, self._node_id, self._spec = document, node_id, entry.spec
        self._settings = dict(entry.settings)
        fields = Field.root(entry.spec.schema).members
        self._variables = next((one.name for one in fields if one.editor == "variables"), "")
        self._reading = _Reading(document, node_id)
        others = [one for one in fields if one.name != self._variables]
        self._fields = sorted(others, key=lambda one: bool(one.schema.get("advanced")))
        # Nothing is folded away, so that every guess can be seen.
        self.form = SettingsForm(self._fields, self._reading, make_editor, folding=False)
        self.form.edited.connect(self._change)
        self.target = TargetPicker()
        self.target.setFixedWidth(220)
        self.target.picked.connect(self._pick_target)
        self._title, self.size_line = label(bold=True, scale=1.15), hint()
        self.problem, self.warnings, self.notes, self.preview = Banner(), Banner(), hint(), PreviewTable()
        self.preview.horizontalHeader().sectionClicked.connect(self._offer_for_column)
        settings = Scroller(holding(column(self.form, None, margin=6)))
        settings.setFixedWidth(330)
        heading = row(column(self._title, self.size_line, spacing=0), label("Target", wrap=False), self.target)
        heading.setStretch(0, 1)
        right = column(heading, self.problem, self.warnings, self.preview, self.notes)
        right.setStretch(3, 1)
        self.setLayout(
            column(
                row(settings, right, spacing=10),
                self.ends(hint("Click a column's heading to change its role or how it is read.")),
                spacing=8,
                margin=12,
            )
        )
        service = "flowminer.engine.inspection:preview"
        self._request = LatestRequest(document.link, self, service, self._show, self._fail)
        self._other_table = LatestRequest(document.link, self, service, self._keep_known_roles, self._fail)
        self.target.offer([], self._targets())
        self._change({})

    def accept(self) -> None:
        commit_all(self)
        values = dict.fromkeys(self._document.workflow.nodes[self._node_id].settings) | self._settings
        self._document.patch("Change how the data is read", {self._node_id: values})
        super().accept()

    def _targets(self) -> list[str]:
        return targets_in(readable(self._settings.get(self._variables)), {})

    def _pick_target(self, name: str | None) -> None:
        changes = readable(self._settings.get(self._variables))
        self._change({self._variables: with_target(changes, name, self._targets(), ())})

    def _offer_for_column(self, place: int) -> None:
        name, changes = self._reading.columns[place], readable(self._settings.get(self._variables))
        roles = {
            f"Role: {role}": partial(self._change, {self._variables: changed(changes, [name], {"role": role.value})})
            for role in Role
        }
        roles[f"Role: {Role.TARGET}"] = partial(self._pick_target, name)
        # Any setting that picks one of a few choices for each column, such as its type.
        readings = {
            f"Read as {choice}": partial(self._change, {one.name: {**self._settings.get(one.name, {}), name: choice}})
            for one in self._fields
            if one.type == "object"
            for choice in one.item.choices
        }
        header = self.preview.horizontalHeader()
        corner = QPoint(header.sectionViewportPosition(place), header.height())
        pop_up(self, header.mapToGlobal(corner), roles, readings)

    def _change(self, values: Mapping[str, Any]) -> None:
        self._settings = {name: value for name, value in {**self._settings, **values}.items() if value is not None}
        self.form.show_values(self._spec.complete(self._settings))
        paths = [str(self._settings[name]) for name in self._spec.path_settings if name in self._settings]
        self._title.setText(Path(paths[0]).name if paths else self._spec.title)
        self.size_line.setText("Reading…")
        if self._settings.get(self._variables) and (self._other_table.busy or values.keys() & self._reading.choices):
            self._request.cancel()
            bare = {name: value for name, value in self._settings.items() if name != self._variables}
            self._other_table.ask(node_type=self._spec.type, settings=bare, rows=0)
        else:
            self._other_table.cancel()
            self._request.ask(node_type=self._spec.type, settings=self._settings, rows=_PREVIEW_ROWS)

    def _keep_known_roles(self, reading: Mapping[str, Any]) -> None:
        """Another sheet has other columns."""
        names = {one["name"].casefold() for one in reading["columns"]}
        changes = readable(self._settings.get(self._variables))
        self._change({self._variables: {n: change for n, change in changes.items() if n.casefold() in names} or None})

    def _show(self, reading: Mapping[str, Any]) -> None:
        columns = reading["columns"]
        self._reading.columns[:] = [one["name"] for one in columns]
        self._reading.choices.clear()
        self._reading.choices.update(reading.get("choices", {}))
        self.form.show_guesses(reading["guesses"])
        self.form.refresh()
        self.target.offer(self._reading.columns, self._targets())
        rows = counted(reading["rows"], "row") if reading["complete"] else f"the first {reading['rows']:,} rows read"
        self.size_line.setText(f"{counted(len(columns), 'column')} · {rows}")
        self.problem.say("")
        self.warnings.say(_first_few([one["text"] for one in reading["messages"] if one["level"] != "note"]), "warning")
        notes = [one["text"] for one in reading["messages"] if one["level"] == "note"]
        self.notes.setText(_first_few(notes or [f"{one['name']}: {one['note']}" for one in columns if one["note"]]))
        self.preview.show_rows(
            [f"{' '.join(one['name'].split())}\n{one['type']} · {one['role']}" for one in columns],
            reading["data"],
            notes=list(map(_described, columns)),
            faded={place for place, one in enumerate(columns) if one["role"] not in (Role.INPUT, Role.TARGET)},
            stressed={place for place, one in enumerate(columns) if one["role"] == Role.TARGET},
        )

    def _fail(self, reason: str) -> None:
        self.size_line.setText("It cannot be read with these settings.")
        self.problem.say(reason)
        self.warnings.say("")
        self.notes.clear()
        self.preview.show_rows([], [])


def _described(one: Mapping[str, Any]) -> str:
    facts = f"{one['level'].capitalize()} {one['role']}, {one['missing']:,} missing"
    return "\n".join(filter(None, (one["name"], one["label"], facts, one["note"])))


def _first_few(sentences: Sequence[str]) -> str:
    rest = len(sentences) - _MOST_MESSAGES
    return "\n".join(sentences[:_MOST_MESSAGES]) + (f"\nAnd {rest:,} more." if rest > 0 else "")
