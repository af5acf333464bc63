"""What a drag does, from the press to the release. Until the release, only items move and the document stays."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QGraphicsRectItem

from flowminer.engine.editing import Link, link_refusal, node_title
from flowminer.gui.canvas.edits import Attachment, snapped
from flowminer.gui.canvas.items import CARD, INPUT, OUTPUT, NodeItem, NoteItem, curve
from flowminer.gui.theme import colors

if TYPE_CHECKING:
    from flowminer.gui.canvas.view import Canvas

INSERT_REACH = 24
_MOST_CACHED_PIXELS = 20_000


class Gesture:
    """Points are in the scene. `drag` is called only once the mouse has really moved, and then `drop` or `cancel`."""

    def __init__(self, canvas: Canvas, start: QPointF) -> None:
        self.canvas, self.diagram, self.start = canvas, canvas.diagram, start

    def drag(self, point: QPointF) -> None:
        pass

    def drop(self, point: QPointF) -> None:
        pass

    def click(self) -> None:
        """The button came up where it went down."""

    def cancel(self) -> None:
        """Put back whatever `drag` showed. It also comes before `drop`."""


class Pan(Gesture):
    def drag(self, point: QPointF) -> None:
        self.canvas.pan((self.start - point) * self.canvas.zoom)


class RubberBand(Gesture):
    def __init__(self, canvas: Canvas, start: QPointF) -> None:
        super().__init__(canvas, start)
        self._kept = set(self.diagram.selected_nodes()), set(self.diagram.selected_notes())
        self._band, tint = QGraphicsRectItem(), QColor(colors().accent)
        self._band.setPen(QPen(tint, 0))
        tint.setAlpha(30)
        self._band.setBrush(tint)
        self._band.setZValue(5)
        self.diagram.addItem(self._band)

    def drag(self, point: QPointF) -> None:
        self._band.setRect(QRectF(self.start, point).normalized())
        inside = self.diagram.items(self._band.rect())
        nodes = self._kept[0] | {item.node_id for item in inside if isinstance(item, NodeItem)}
        notes = self._kept[1] | {self.diagram.notes.index(item) for item in inside if isinstance(item, NoteItem)}
        if (nodes, notes) != (set(self.diagram.selected_nodes()), set(self.diagram.selected_notes())):
            self.diagram.select(nodes, notes)

    def cancel(self) -> None:
        self.diagram.removeItem(self._band)


class Move(Gesture):
    def __init__(self, canvas: Canvas, start: QPointF, grabbed: NodeItem | NoteItem) -> None:
        super().__init__(canvas, start)
        self._grabbed, self._has_moved = grabbed, False
        selected = self.diagram.selectedItems()
        links = [link for link in self.diagram.links.values() if link.source.isSelected() or link.target.isSelected()]
        is_loose = isinstance(grabbed, NodeItem) and len(selected) == 1 and not links
        self._loose_node = self.diagram.only_selected_node() if is_loose else None
        self._into: Link | None = None
        self._stretched = [link for link in links if link.source.isSelected() != link.target.isSelected()]
        self._rigid = [link for link in links if link.source.isSelected() and link.target.isSelected()]
        self._origins = [(item, item.pos()) for item in (*selected, *self._rigid)]

    def drag(self, point: QPointF) -> None:
        if not self._has_moved:
            self._has_moved = True
            self._cache_links(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self._shift(QPointF(*snapped(point - self.start)))
        if self._loose_node:
            node_type = self.diagram.document.workflow.nodes[self._loose_node].type
            self._into = self.canvas.offer_insertion(node_type, self._grabbed.pos() + CARD.center(), point)

    def drop(self, point: QPointF) -> None:
        self.canvas.edits.move(snapped(point - self.start), self._into)

    def click(self) -> None:
        self.canvas.select_only(self._grabbed)

    def cancel(self) -> None:
        self._shift(QPointF())
        self._cache_links(QGraphicsItem.CacheMode.NoCache)

    def _cache_links(self, mode: QGraphicsItem.CacheMode) -> None:
        """A link whose ends move together keeps its shape, so a short one is copied rather than drawn again."""
        for link in self._rigid:
            size = link.boundingRect().size() * self.canvas.zoom
            if size.width() * size.height() < _MOST_CACHED_PIXELS:
                link.setCacheMode(mode)

    def _shift(self, offset: QPointF) -> None:
        for item, origin in self._origins:
            item.setPos(origin + offset)
        for link in self._stretched:
            link.follow()


class ResizeNote(Gesture):
    def __init__(self, canvas: Canvas, start: QPointF, item: NoteItem) -> None:
        super().__init__(canvas, start)
        self._item, self._before, self._after = item, item.note, item.note

    def drag(self, point: QPointF) -> None:
        self._after = replace(self._before, width=max(80, snapped(point - self._item.pos())[0]))
        self._item.show_note(self._after)

    def drop(self, point: QPointF) -> None:
        self.canvas.edits.set_note(self.diagram.notes.index(self._item), self._after)

    def cancel(self) -> None:
        self._item.show_note(self._before)


class DrawLink(Gesture):
    """From a node's output to the node it should feed, or backward from an input."""

    def __init__(self, canvas: Canvas, start: QPointF, node: NodeItem, forward: bool) -> None:
        super().__init__(canvas, start)
        self._node, self._forward = node, forward
        self._line = QGraphicsPathItem()
        self._line.setZValue(1)
        self.diagram.addItem(self._line)

    def drag(self, point: QPointF) -> None:
        workflow, link = self.diagram.document.workflow, self._link_to(point)
        refusal = link_refusal(workflow, *link) if link else ""
        if link and not refusal:
            start, end = self.diagram.nodes[link[0]].pos() + OUTPUT, self.diagram.nodes[link[1]].pos() + INPUT
            target = workflow.nodes[link[1]]
            swapped = target.inputs if target.spec.max_inputs == 1 else ()
            hint = f"Replaces the link from {node_title(workflow, swapped[0])}" if swapped else ""
        else:
            start, end = (self._node.pos() + OUTPUT, point) if self._forward else (point, self._node.pos() + INPUT)
            hint = refusal or "Drop on a node, or here to add one"
        style = Qt.PenStyle.SolidLine if link and not refusal else Qt.PenStyle.DashLine
        self._line.setPen(QPen(QColor(colors().error if refusal else colors().accent), 2.2, style))
        self._line.setPath(curve(start, end))
        self.canvas.show_hint(hint, point, is_refusal=bool(refusal))

    def drop(self, point: QPointF) -> None:
        link, node_id = self._link_to(point), self._node.node_id
        if link is None:
            if self.diagram.item_at(point) is not self._node:
                attachment = Attachment(after=(node_id,)) if self._forward else Attachment(before=node_id)
                self.canvas.prompts.add_node(point + CARD.center() - (INPUT if self._forward else OUTPUT), attachment)
        elif refusal := link_refusal(self.diagram.document.workflow, *link):
            self.canvas.refused.emit(refusal)
        else:
            self.canvas.edits.connect(link)

    def click(self) -> None:
        self.canvas.select_only(self._node)

    def cancel(self) -> None:
        self.diagram.removeItem(self._line)

    def _link_to(self, point: QPointF) -> Link | None:
        other = self.diagram.item_at(point)
        if not isinstance(other, NodeItem) or other is self._node:
            return None
        return (self._node.node_id, other.node_id) if self._forward else (other.node_id, self._node.node_id)
