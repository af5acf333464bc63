"""The box in which a formula is typed: it colors the text, completes names and underlines a fault."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QFontDatabase, QKeyEvent, QSyntaxHighlighter, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QCompleter, QListView, QPlainTextEdit, QTextEdit

from flowminer.gui import theme

_QUOTED = r"""(?P<good>"[^"]*"?|'[^']*'?)|`[^`]*`?"""
_COLORED = re.compile(
    rf"{_QUOTED}|(?P<accent>\b(?:and|or|not|in|if|then|else|missing)\b|\w+(?=\())|(?P<warning>\b\d[\d.]*)",
    re.IGNORECASE,
)
_PIECES = re.compile(rf"{_QUOTED}|[^\W\d]\w*")
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def _units(text: str) -> int:
    """Qt counts text in UTF-16."""
    return len(text.encode("utf-16-le", "replace")) // 2


class _Colors(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for match in _COLORED.finditer(text):
            if match.lastgroup:
                color = QColor(getattr(theme.colors(), match.lastgroup))
                self.setFormat(_units(text[: match.start()]), _units(match[0]), color)


class FormulaText(QPlainTextEdit):
    entered = Signal()
    dismissed = Signal()
    """The list of completions has closed."""

    def __init__(self, text: str) -> None:
        super().__init__(text, tabChangesFocus=True)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF() + 1)
        self.setFont(font)
        self.moveCursor(QTextCursor.MoveOperation.End)
        self._colors = _Colors(self.document())
        self.spellings: Sequence[str] = ()
        """What can be completed."""
        self._matches = QStringListModel(self)
        self.completer = QCompleter(self._matches, self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completer.setWidget(self)
        self.completer.activated.connect(self._complete)
        self._popup = QListView()
        self.completer.setPopup(self._popup)
        self._popup.installEventFilter(self)

    @property
    def is_completing(self) -> bool:
        return self._popup.isVisible()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Hide and isinstance(watched, QListView):
            self.dismissed.emit()
        return super().eventFilter(watched, event)

    def insert_word(self, spelling: str) -> None:
        """A function gets its closing bracket, with the cursor inside."""
        is_function = spelling.endswith("(")
        self.insertPlainText(spelling + ")" * is_function)
        if is_function:
            self.moveCursor(QTextCursor.MoveOperation.Left)
        self.setFocus()

    def point_at(self, position: int | None, length: int = 1) -> None:
        text, marks = self.toPlainText().rstrip(), []
        if position is not None and text:
            position = min(position, len(text) - 1)
            mark, style, tint = QTextEdit.ExtraSelection(), QTextCharFormat(), QColor(theme.colors().error)
            style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            style.setUnderlineColor(tint)
            tint.setAlpha(60)
            style.setBackground(tint)
            cursor = self.textCursor()
            cursor.setPosition(_units(text[:position]))
            cursor.setPosition(_units(text[: position + length]), QTextCursor.MoveMode.KeepAnchor)
            mark.cursor, mark.format = cursor, style
            marks.append(mark)
        self.setExtraSelections(marks)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab takes a completion if one is offered."""
        return not self.is_completing and super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup, key = self._popup, event.key()
        if popup.isVisible() and key in (*_ENTER, Qt.Key.Key_Tab, Qt.Key.Key_Escape):
            event.ignore()  # The completer takes these.
        elif key in _ENTER and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.entered.emit()
        elif (
            event.text() == ")"
            and self.document().characterAt(self.textCursor().position()) == ")"
            and self._is_balanced()
        ):
            self.moveCursor(QTextCursor.MoveOperation.Right)
            popup.hide()
        else:
            super().keyPressEvent(event)
            if event.text() or popup.isVisible():
                self._suggest()

    def _is_balanced(self) -> bool:
        bare = re.sub(_QUOTED, "", self.toPlainText())
        return bare.count("(") == bare.count(")")

    def _begun_word(self) -> str:
        cursor = self.textCursor()
        cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
        before = cursor.selectedText()
        last = [match for match in _PIECES.finditer(before) if match.end() == len(before) and not match.lastgroup]
        return last[0][0] if last and last[0][0].count("`") < 2 else ""

    def _suggest(self) -> None:
        begun, popup = self._begun_word(), self._popup
        start = begun.lstrip("`").casefold()
        is_done = not begun or begun in self.spellings
        matches = [] if is_done else [word for word in self.spellings if word.lstrip("`").casefold().startswith(start)]
        self._matches.setStringList(matches[:200])
        if not matches:
            popup.hide()
            return
        place = self.cursorRect()
        place.setWidth(260)
        self.completer.complete(place)
        popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _complete(self, spelling: str) -> None:
        cursor = self.textCursor()
        cursor.setPosition(cursor.position() - _units(self._begun_word()), QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)
        self.insert_word(spelling)
