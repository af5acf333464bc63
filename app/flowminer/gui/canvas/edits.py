"""The edits that the canvas offers. Each is one step of undo."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QGuiApplication

from flowminer.core.errors import WorkflowError
from flowminer.engine import editing
from flowminer.engine.catalog import node_spec
from flowminer.engine.editing import Link
from flowminer.engine.layout import COLUMN_STEP, ROW_STEP, Position, complete_layout, free_position, tidy_layout
from flowminer.engine.workflow import NodeEntry, Note, Workflow
from flowminer.engine.workflow_file import from_toml, to_toml
from flowminer.gui.canvas.items import CARD
from flowminer.gui.canvas.scene import Diagram

GRID = 4


def snapped(point: QPointF) -> Position:
    return round(point.x() / GRID) * GRID, round(point.y() / GRID) * GRID


class Attachment(NamedTuple):
    """Where a new node joins the flow: after some nodes, before one, or into the link between two."""

    after: tuple[str, ...] = ()
    before: str | None = None

    def refusal(self, workflow: Workflow, node_type: str) -> str:
        return self.attach(workflow.copy(), node_type)[1]

    def attach(self, draft: Workflow, node_type: str) -> tuple[str, str]:
        """Add the node, and give its id and why it could not be linked, if so."""
        node_id = editing.add_node(draft, NodeEntry(node_type))
        most = draft.nodes[node_id].spec.max_inputs
        if most and len(self.after) > most:
            return node_id, f"{editing.node_title(draft, node_id)} cannot take so many inputs."
        links = [(source, node_id) for source in self.after]
        for link in links + ([(node_id, self.before)] if self.before and not self.after else []):
            if refusal := editing.link_refusal(draft, *link):
                return node_id, refusal
            editing.connect(draft, *link)
        if self.after and self.before:
            editing.insert(draft, node_id, (self.after[0], self.before))
        return node_id, ""


class Edits:
    def __init__(self, diagram: Diagram) -> None:
        self._diagram, self._document = diagram, diagram.document

    def add(self, node_type: str, center: QPointF, attachment: Attachment) -> str:
        with self._document.edit(f"Add {node_spec(node_type).title}") as draft:
            node_id, refusal = attachment.attach(draft, node_type)
            if refusal:
                raise WorkflowError(refusal)
            position = snapped(center - CARD.center())
            if attachment.after and attachment.before:
                _make_room(draft, node_id, position, (attachment.after[0], attachment.before))
            else:
                draft.layout[node_id] = free_position(draft.layout, position)
        self._diagram.select([node_id])
        return node_id

    def connect(self, link: Link) -> None:
        with self._document.edit("Link") as draft:
            editing.connect(draft, *link)

    def disconnect(self, link: Link) -> None:
        with self._document.edit("Remove Link") as draft:
            editing.disconnect(draft, *link)

    def move(self, offset: Position, into: Link | None = None) -> None:
        """Shift the selection. A single node may land in a link."""
        with self._document.edit("Insert" if into else "Move") as draft:
            for node_id in self._diagram.selected_nodes():
                x, y = draft.layout[node_id]
                draft.layout[node_id] = x + offset[0], y + offset[1]
                if into:
                    editing.insert(draft, node_id, into)
                    _make_room(draft, node_id, draft.layout[node_id], into)
            for index in self._diagram.selected_notes():
                note = draft.notes[index]
                draft.notes[index] = replace(note, x=note.x + offset[0], y=note.y + offset[1])

    def set_note(self, index: int, note: Note) -> None:
        """An index past the end adds a note, and a note with no text goes."""
        with self._document.edit("Edit Note" if index < len(self._diagram.notes) else "Add Note") as draft:
            draft.notes[index : index + 1] = [note] if note.text.strip() else []
        self._diagram.select(notes=[index] if note.text.strip() else [])

    def delete(self, text: Literal["Delete", "Cut"] = "Delete") -> None:
        diagram = self._diagram
        if diagram.selected_link:
            self.disconnect(diagram.selected_link)
            return
        with self._document.edit(text) as draft:
            editing.remove_nodes(draft, diagram.selected_nodes())
            gone = diagram.selected_notes()
            draft.notes = [note for index, note in enumerate(draft.notes) if index not in gone]
        diagram.select()

    def copy(self) -> None:
        """The clipboard gets a workflow file's text, which another window, or a text editor, can take."""
        if self._diagram.selectedItems():
            QGuiApplication.clipboard().setText(to_toml(self._selection(), None))

    def cut(self) -> None:
        self.copy()
        self.delete("Cut")

    def paste(self, center: QPointF) -> None:
        try:
            part = from_toml(QGuiApplication.clipboard().text(), Path.cwd())
        except (tomllib.TOMLDecodeError, WorkflowError):
            raise WorkflowError("The clipboard holds no nodes that this FlowMiner knows. Copy some first.") from None
        part.layout = complete_layout(part)
        self._merge("Paste", part, snapped(center - _bounds(part).center()))

    def duplicate(self) -> None:
        """The copies keep their inputs, so a duplicated model is ready to run beside the first."""
        part = self._selection()
        part.nodes = {node_id: self._document.workflow.nodes[node_id] for node_id in part.nodes}
        self._merge("Duplicate", part, (0, _bounds(part).height() + ROW_STEP - CARD.height()))

    def add_below(self, text: str, part: Workflow) -> None:
        """Add another workflow under everything that is there."""
        corner = self._diagram.itemsBoundingRect().bottomLeft() + QPointF(8, ROW_STEP / 2)
        self._merge(text, part, snapped(corner - _bounds(part).topLeft()))

    def tidy(self) -> None:
        """Notes stay where they are, unless a node now covers them: those go above the flow."""
        with self._document.edit("Tidy Layout") as draft:
            draft.layout = tidy_layout(draft)
            cards = [CARD.translated(*position) for position in draft.layout.values()]
            top = min([0, *(note.y for note in draft.notes)])
            for index, item in enumerate(self._diagram.notes):
                if any(card.intersects(item.sceneBoundingRect()) for card in cards):
                    top -= round(item.rect().height()) + 20
                    draft.notes[index] = replace(item.note, x=0, y=top)

    def _selection(self) -> Workflow:
        part = editing.extract(self._document.workflow, set(self._diagram.selected_nodes()))
        part.notes = [self._diagram.notes[index].note for index in self._diagram.selected_notes()]
        return part

    def _merge(self, text: str, part: Workflow, offset: Position) -> None:
        (right, down), notes_before = offset, len(self._diagram.notes)
        with self._document.edit(text) as draft:
            area, cards = _bounds(part), [CARD.translated(*position) for position in draft.layout.values()]
            while any(card.intersects(area.translated(right, down)) for card in cards):
                down += ROW_STEP
            added = editing.merge(draft, part, right, down)
        self._diagram.select(added, range(notes_before, len(self._diagram.notes)))


def _bounds(part: Workflow) -> QRectF:
    bounds = QRectF()
    for corner in [*part.layout.values(), *((note.x, note.y) for note in part.notes)]:
        bounds |= CARD.translated(*corner)
    return bounds


def _make_room(draft: Workflow, node_id: str, wanted: Position, link: Link) -> None:
    """Place an inserted node clear of the link's source, and push what follows to the right."""
    source, target = link
    x = max(wanted[0], draft.layout[source][0] + COLUMN_STEP)
    draft.layout.pop(node_id, None)
    if (push := x + COLUMN_STEP - draft.layout[target][0]) > 0:
        for follower in editing.downstream(draft, [target]):
            draft.layout[follower] = draft.layout[follower][0] + push, draft.layout[follower][1]
    draft.layout[node_id] = free_position(draft.layout, (x, wanted[1]))
