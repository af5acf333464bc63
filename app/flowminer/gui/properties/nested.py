"""Editors for values made of other values: tables with fixed or free keys, and lists of tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QFormLayout, QFrame, QWidget

from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import Combo, IconButton, clear, column, discard, label, row
from flowminer.gui.properties.editor import Editor, EditorMaker, Subject
from flowminer.gui.properties.fields import Field
from flowminer.gui.properties.picked import SwitchEditor
from flowminer.gui.properties.typed import LineEditor
from flowminer.gui.wording import tip, titled

_ENTRIES_AT_A_TIME = 8


class RecordEditor(Editor):
    """A table with fixed keys."""

    wide = True

    def __init__(self, field: Field, subject: Subject, make: EditorMaker) -> None:
        super().__init__(field, subject)
        self.members = {member.name: make(member, subject) for member in field.members}
        form = QFormLayout(self, verticalSpacing=4)
        form.setContentsMargins(0, 0, 0, 0)
        for name, editor in self.members.items():
            editor.setToolTip(tip(editor.field.description))
            editor.edited.connect(lambda value, name=name: self._member_edited(name, value))
            editor.refused.connect(self.refused)
            if editor.wide:
                form.addRow(column(label(titled(name)), editor, spacing=2))
            else:
                form.addRow("" if isinstance(editor, SwitchEditor) else titled(name), editor)
        self._form = form

    def show_value(self) -> None:
        values = {name: editor.field.default for name, editor in self.members.items()} | _table(self.value)
        for position, (name, editor) in enumerate(self.members.items()):
            editor.set_value(values[name])
            self._form.setRowVisible(position, editor.field.is_relevant(values))

    def _member_edited(self, name: str, value: Any) -> None:
        given = _table(self.value) | {name: value}
        self.choose_and_show({key: inner for key, inner in given.items() if inner is not None} or None)


class _Entry(QFrame):
    def __init__(self, key: Combo | None, editor: Editor, remove: QWidget) -> None:
        super().__init__()
        self.key, self.editor = key, editor
        if editor.wide:
            self.setFrameShape(QFrame.Shape.StyledPanel)
            parts = (row(key, remove, spacing=2), editor) if key else (row(editor, column(remove, None), spacing=2),)
            self.setLayout(column(*parts, spacing=4, margin=6))
        else:
            layout = row(*filter(None, (key, editor, remove)), spacing=3)
            layout.setStretch(0, 1)
            layout.setStretch(1, 1 if key else 0)
            self.setLayout(layout)


class EntriesEditor(Editor):
    """A table with free keys, or a list. An entry counts once it has its key and, unless that is text, its value."""

    wide = True

    def __init__(self, field: Field, subject: Subject, make: EditorMaker) -> None:
        super().__init__(field, subject)
        self._make, self._is_table = make, field.type == "object"
        self._takes_empty_text = self._is_table and field.item.type == "string" and not field.item.choices
        self.entries: list[_Entry] = []
        self._unshown: list[tuple[str, Any]] = []
        self._list = column(spacing=4)
        self._more = IconButton("mdi6.chevron-down", "Show more", self._show_more, labeled=True)
        add = IconButton("mdi6.plus", "Add", self._add_blank, labeled=True)
        self.setLayout(column(self._list, row(add, None, self._more), spacing=2))

    def show_value(self) -> None:
        clear(self._list)
        self.entries = []
        listed = self.value if isinstance(self.value, list | tuple) else ()
        self._unshown = list(_table(self.value).items()) if self._is_table else [("", item) for item in listed]
        # A list of tables, such as a tree's edits, is long to read and seldom typed.
        self._show_more(_ENTRIES_AT_A_TIME if self._is_table else 0)

    def refresh(self) -> None:
        for entry in self.entries:
            if entry.key:
                self._offer_keys(entry.key, entry.key.currentText())

    def commit(self) -> None:
        """Entries that are shown but not complete are left as they are."""
        keys = [entry.key.currentText() if entry.key else "" for entry in self.entries]
        pairs = [(key, entry.editor.value) for key, entry in zip(keys, self.entries, strict=True)] + self._unshown
        pairs = [(key, value or "") for key, value in pairs] if self._takes_empty_text else pairs
        pairs = [(key, value) for key, value in pairs if value is not None and (key or not self._is_table)]
        table = dict(pairs)
        if self._is_table and len(table) < len(pairs):
            twice = next(key for key in table if sum(key == other for other, _ in pairs) > 1)
            self.refused.emit(f"'{twice}' is listed twice. Rename or remove one.")
        elif (value := table if self._is_table else [value for _, value in pairs]) or self.value:
            self.choose(value or (None if self.field.optional else value))

    def _show_more(self, count: int = _ENTRIES_AT_A_TIME) -> None:
        """A few at a time, since a thousand editors would take seconds to make."""
        shown, self._unshown = self._unshown[:count], self._unshown[count:]
        for key, value in shown:
            self._add(key, value)
        self._more.setVisible(bool(self._unshown))
        self._more.setText(f"Show {len(self._unshown):,}{' more' if self.entries else ''}")

    def _add_blank(self) -> None:
        entry = self._add("", None)
        (entry.key or entry.editor).setFocus()

    def _add(self, name: str, value: Any) -> _Entry:
        item, subject = self.field.item, self.subject
        # The keys of a table inside a table are not columns.
        is_inner_table = item.type == "object" and not item.members and subject.levels is None
        levels: list[str] = []
        editor = self._make(item, replace(subject, levels=levels) if is_inner_table else subject)
        editor.set_value(value)
        if self._takes_empty_text and isinstance(editor, LineEditor):
            editor.line.setPlaceholderText("Empty")
        editor.edited.connect(self.commit)
        editor.refused.connect(self.refused)
        key = Combo(editable=True) if self._is_table else None
        if key and (line := key.lineEdit()):
            self._offer_keys(key, name)
            line.setPlaceholderText("Name" if subject.levels is None else "Value")
            line.editingFinished.connect(self.commit)
            key.activated.connect(self.commit)
            if is_inner_table:
                self._follow_levels(key, editor, levels)
        entry = _Entry(key, editor, IconButton("mdi6.close", "Remove", lambda: self._remove(entry)))
        self.entries.append(entry)
        self._list.addWidget(entry)
        return entry

    def _follow_levels(self, key: Combo, editor: Editor, levels: list[str]) -> None:
        """Keep the inner editor's `levels` those of the column that `key` names."""
        document, node_id = self.subject.document, self.subject.node_id

        def offer(found: list[str]) -> None:
            levels[:] = found
            editor.refresh()

        def ask() -> None:
            if key.currentText() in self.subject.names():
                request.ask(workflow=document.workflow, node_id=node_id, name=key.currentText())

        service = "flowminer.engine.services.variables:levels_of"
        request = LatestRequest(document.link, editor, service, offer, lambda reason: offer([]))
        key.currentTextChanged.connect(ask)
        ask()

    def _offer_keys(self, key: Combo, current: str) -> None:
        are_settings = self.field.editor == "node_settings"
        names = self.subject.earlier_settings() if are_settings else self.field.key_choices or self.subject.names()
        if names != [key.itemText(index) for index in range(key.count())] or current != key.currentText():
            key.clear()
            key.addItems(names)
            key.setCurrentIndex(names.index(current) if current in names else -1)
            key.setEditText(current)

    def _remove(self, entry: _Entry) -> None:
        self.entries.remove(entry)
        discard(entry)
        self.commit()


def _table(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, Mapping) else {}
