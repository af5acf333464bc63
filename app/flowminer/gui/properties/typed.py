"""Editors for values that are typed: numbers, text, lists of them, paths and, for anything else, TOML."""

import csv
import io
import math
import re
import tomllib
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QLocale, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFileDialog, QLineEdit, QPlainTextEdit

from flowminer.core.variables import level_text
from flowminer.engine.workflow_file import inline_toml
from flowminer.gui.panel_parts import IconButton, pop_up, row
from flowminer.gui.properties.editor import Editor, Subject
from flowminer.gui.properties.fields import Field
from flowminer.gui.wording import tip

_HARD_TO_SEE = {"\t": "tab", " ": "space", "": "none", ",": ", (comma)", ";": "; (semicolon)"}


class LineEditor(Editor):
    """Text. Subclasses read other values from it, and raise ValueError with the reason if they cannot."""

    example = ""

    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self._written = ""
        self.line = QLineEdit(placeholderText=self.example or field.unset_wording * field.optional)
        self.line.setMaxLength(2**24)
        self.line.editingFinished.connect(self.commit)
        self.line.installEventFilter(self)
        self.setFocusProxy(self.line)
        self.more = IconButton("mdi6.menu-down", "Choose…", self._suggest)
        self.more.hide()
        self.parts = row(self.line, self.more, spacing=2)
        self.setLayout(self.parts)

    def read(self, text: str) -> Any:
        """An empty line means unset, so empty text is written as a pair of quotes."""
        return "" if text == '""' else text

    def write(self, value: Any) -> str:
        return '""' if value == "" and not self.field.name else str(value)

    def show_value(self) -> None:
        self._written = "" if self.value is None else self.write(self.value)
        self.line.setText(self._written)
        self.line.setCursorPosition(0)

    def show_guess(self, guess: Any) -> None:
        text = "" if guess is None else self.write(guess)
        usual = self.example or self.field.unset_wording * self.field.optional
        self.line.setPlaceholderText(usual if guess is None else f"Auto: {_HARD_TO_SEE.get(text, text)}")

    def commit(self) -> None:
        text = self.line.text()
        if text == self._written:
            self.refused.emit("")
            return
        try:
            value = self.read(text) if text else self.blank()
        except ValueError as error:
            self.refused.emit(str(error))
            return
        self._written = text
        self.choose(value)

    def refresh(self) -> None:
        self.more.setVisible(bool(self.subject.suggestions(self.field.name)))

    def _suggest(self) -> None:
        choices = self.subject.suggestions(self.field.name)
        pop_up(
            self,
            self.mapToGlobal(self.rect().bottomLeft()),
            {one: partial(self.choose_and_show, one) for one in choices},
        )

    def blank(self) -> Any:
        """What an emptied line means."""
        return "" if self.field.type == "string" and self.field.default else None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Once a value is confirmed, Undo and Redo are the workflow's again, not the line's."""
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        is_history = event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)
        return is_history and self.line.text() == self._written

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.line.text() != self._written:
            self.show_value()
            self.refused.emit("")
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # Enter confirms the value, not a dialog.
            super().keyPressEvent(event)


def read_number(text: str, field: Field) -> float:
    try:
        number = float(text)
    except ValueError:
        number, is_read = QLocale.system().toDouble(text.strip())
        if not is_read:
            raise ValueError(f"'{text.strip()}' is not a number. Give {field.wanted_number}.") from None
    if not math.isfinite(number) or not field.allows(number) or (field.type == "integer" and number % 1):
        raise ValueError(f"{text.strip()} will not do. Give {field.wanted_number}.")
    return int(number) if number % 1 == 0 and abs(number) < 2**53 else number


def read_any(text: str) -> Any:
    """A TOML value, else the text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        if text.lstrip()[:1] in tuple("[{\"'"):
            reason = str(error).partition(" (at ")[0]
            raise ValueError(f'{reason}. Write a TOML value, as in [1, 2] or {{ name = "text" }}.') from None
        return text.strip()


class NumberEditor(LineEditor):
    def read(self, text: str) -> Any:
        return read_number(text, self.field) if text.strip() else None

    def write(self, value: Any) -> str:
        return level_text(value) if isinstance(value, int | float) else str(value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}.get(Qt.Key(event.key()))
        if step is None or self.field.type != "integer" or not isinstance(self.value, int):
            super().keyPressEvent(event)
        elif self.field.allows(self.value + step):
            self.choose_and_show(self.value + step)


class ListEditor(LineEditor):
    """Numbers or texts with commas between them."""

    wide = True
    example = "Separate with commas"

    def read(self, text: str) -> Any:
        item = self.field.item
        if item.type in ("number", "integer"):
            return [read_number(part, item) for part in re.split(r"[,;\s]+", text) if part]
        return _split(text) if item.type == "string" else _read_list(text)

    def write(self, value: Any) -> str:
        if not isinstance(value, list | tuple):
            return str(value)
        if self.field.item.type != "string":
            return inline_toml(value)[1:-1]
        return ", ".join(_quoted(str(part)) for part in value)

    def blank(self) -> Any:
        return None if self.field.optional else []


def _read_list(text: str) -> list[Any]:
    try:
        return read_any(f"[{text}]")
    except ValueError:
        return [read_any(part) for part in _split(text)]


def _split(text: str) -> list[str]:
    """Only quotes keep the spaces around an entry, or make an empty one."""
    entries = re.findall(r'\s*("(?:[^"]|"")*"|[^,]*?)\s*(?:,|$)', text)
    return [next(csv.reader(io.StringIO(entry)))[0] for entry in entries if entry]


def _quoted(text: str) -> str:
    return text if re.fullmatch(r'[^\s,"]([^,"]*[^\s,"])?', text) else '"' + text.replace('"', '""') + '"'


class TomlEditor(LineEditor):
    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self._types = {option.get("type") for option in field.schema.get("anyOf", ())}
        self.wide = "array" in self._types
        if self.wide:
            self.line.setPlaceholderText(ListEditor.example)

    def read(self, text: str) -> Any:
        """Where a list will do, its brackets may be left out."""
        if "array" not in self._types or text.lstrip().startswith(("[", "{")):
            return read_any(text)
        values = _read_list(text)
        return values[0] if len(values) == 1 and self._types & {"string", "number", "integer"} else values

    def write(self, value: Any) -> str:
        is_bare = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w ]*", value) and read_any(value) == value
        return value if is_bare else inline_toml(value)


class PathEditor(LineEditor):
    wide = True
    example = "No file chosen"

    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self.parts.addWidget(IconButton("mdi6.folder-open-outline", "Choose a file…", self.browse))

    def read(self, text: str) -> Any:
        """A relative path starts beside the workflow, as it does in the file."""
        return str(self._home() / Path(text.strip().strip('"')).expanduser())

    def show_value(self) -> None:
        super().show_value()
        self.line.end(False)  # The file's name matters more than its drive.
        self.line.setToolTip(tip(self.line.text()))

    def browse(self) -> None:
        start = Path(self.value) if isinstance(self.value, str) and self.value else self._home()
        if self.field.editor == "save_file":
            chosen, _ = QFileDialog.getSaveFileName(self, "Choose where to write", str(start))
        else:
            nearest = next((folder for folder in (start, *start.parents) if folder.exists()), self._home())
            chosen, _ = QFileDialog.getOpenFileName(self, "Choose a file", str(nearest))
        if chosen:
            self.choose_and_show(chosen)

    def _home(self) -> Path:
        path = self.subject.document.path
        return path.parent if path else Path.cwd()


class LongTextEditor(Editor):
    wide = True

    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__(field, subject)
        self.box = QPlainTextEdit(tabChangesFocus=True)
        self.box.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 12)
        self.box.installEventFilter(self)
        self.setFocusProxy(self.box)
        self.setLayout(row(self.box))

    def show_value(self) -> None:
        self.box.setPlainText(str(self.value or ""))

    def commit(self) -> None:
        if self.box.document().isModified():
            self.box.document().setModified(False)
            self.choose(self.box.toPlainText() or None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.commit()
        return False
