"""Small questions asked on the canvas itself: which node, which link, what name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from flowminer.engine.catalog import catalog
from flowminer.engine.editing import Link, link_refusal, node_title
from flowminer.engine.workflow import Note
from flowminer.gui.canvas.edits import Attachment, snapped
from flowminer.gui.canvas.items import OUTPUT, TITLE
from flowminer.gui.chooser import Choice, Chooser, node_choice

if TYPE_CHECKING:
    from flowminer.gui.canvas.view import Canvas


class Prompts:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._diagram, self._document = canvas, canvas.diagram, canvas.diagram.document

    def add_node(self, center: QPointF, attachment: Attachment) -> None:
        """Offer the types that fit there, starting from the tab that usually comes next."""
        workflow = self._document.workflow
        specs = [spec for spec in catalog().values() if not attachment.refusal(workflow, spec.type)]
        if attachment.after:
            tabs = [spec.tab for spec in catalog().values()]
            reached = tabs.index(workflow.nodes[attachment.after[0]].spec.tab)
            specs.sort(key=lambda spec: tabs.index(spec.tab) < reached)
        names = " and ".join(node_title(workflow, node_id) for node_id in attachment.after[:2])
        question = f"Add after {names}" if names else "Add a node"
        choices = [node_choice(spec) for spec in specs]
        self._choose(question, choices, center, lambda node_type: self._canvas.add_node(node_type, center, attachment))

    def link(self) -> None:
        """Link the selected node to one chosen by name."""
        workflow = self._document.workflow
        if source := self._diagram.only_selected_node():
            links = [(source, target) for target in workflow.nodes if not link_refusal(workflow, source, target)]
            self._choose_link(f"Link {node_title(workflow, source)} to", source, links, self._canvas.edits.connect)

    def unlink(self) -> None:
        if node_id := self._diagram.only_selected_node():
            links = [link for link in self._diagram.links if node_id in link]
            self._choose_link("Remove the link with", node_id, links, self._canvas.edits.disconnect)

    def rename(self) -> None:
        """Type over the selected node's title, or the selected note's text."""
        if node_id := self._diagram.only_selected_node():
            item = self._diagram.nodes[node_id]
            title, center = item.face.title, self._canvas.mapFromScene(item.pos() + TITLE.center())
            box = QRect(center - QPoint(110, 16), center + QPoint(110, 16))

            def finish(text: str) -> None:
                if text != title:
                    self._document.set_label(node_id, " ".join(text.split()))

            _TextBox(self._canvas, box, title, finish, is_one_line=True)
        elif notes := self._diagram.selected_notes():
            self._write_note(notes[0], self._diagram.notes[notes[0]].note)

    def add_note(self) -> None:
        self._write_note(len(self._diagram.notes), Note("", *snapped(self._canvas.pointer())))

    def _write_note(self, index: int, note: Note) -> None:
        box = QRect(
            self._canvas.mapFromScene(note.x, note.y), QSize(max(round(note.width * self._canvas.zoom), 260), 110)
        )
        _TextBox(
            self._canvas, box, note.text, lambda text: self._canvas.edits.set_note(index, replace(note, text=text))
        )

    def _choose_link(self, question: str, node_id: str, links: list[Link], then: Callable[[Link], None]) -> None:
        workflow = self._document.workflow
        by_other_end = {link[1] if link[0] == node_id else link[0]: link for link in links}
        choices = [
            replace(
                node_choice(workflow.nodes[other].spec), key=other, title=node_title(workflow, other), keywords=other
            )
            for other in by_other_end
        ]
        self._choose(
            question, choices, self._diagram.nodes[node_id].pos() + OUTPUT, lambda key: then(by_other_end[key])
        )

    def _choose(self, question: str, choices: list[Choice], near: QPointF, then: Callable[[str], None]) -> None:
        room, point = self._canvas.viewport(), self._canvas.mapFromScene(near)
        inside = QPoint(min(max(point.x() - 80, 0), room.width()), min(max(point.y() - 20, 0), room.height()))
        chooser = Chooser(self._canvas, question, choices)
        chooser.chosen.connect(then)
        chooser.pop_up(room.mapToGlobal(inside))


class _TextBox(QPlainTextEdit):
    """Enter or a click elsewhere keeps the text, Escape drops it, and Shift+Enter starts a new line."""

    def __init__(
        self, canvas: Canvas, box: QRect, text: str, finish: Callable[[str], None], is_one_line: bool = False
    ) -> None:
        super().__init__(text, canvas)
        self._canvas, self._is_one_line = canvas, is_one_line
        self._finish: Callable[[str], None] | None = finish
        box.moveLeft(max(0, min(box.left(), canvas.width() - box.width())))
        box.moveTop(max(0, min(box.top(), canvas.height() - box.height())))
        self.setGeometry(box)
        self.setTabChangesFocus(True)
        if is_one_line:
            self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
            self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.selectAll()
        else:
            self.setPlaceholderText("Type a note. Shift+Enter starts a new line.")
            self.moveCursor(QTextCursor.MoveOperation.End)
        self.show()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        breaks_line = event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not self._is_one_line
        if event.key() == Qt.Key.Key_Escape:
            self._finish = None
            self._canvas.setFocus()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not breaks_line:
            self._canvas.setFocus()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() == Qt.FocusReason.PopupFocusReason:
            return
        finish, self._finish = self._finish, None
        self.hide()
        self.deleteLater()
        if finish:
            finish(self.toPlainText())
