"""The canvas: turns the mouse and the keys into gestures and edits."""

from functools import reduce

from PySide6.QtCore import QLineF, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QCursor, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLabel

from flowminer.engine.editing import Link
from flowminer.engine.layout import COLUMN_STEP
from flowminer.gui.canvas.edits import GRID, Attachment, Edits
from flowminer.gui.canvas.gestures import INSERT_REACH, DrawLink, Gesture, Move, Pan, ResizeNote, RubberBand
from flowminer.gui.canvas.items import CARD, INPUT, OUTPUT, NodeItem, NoteItem
from flowminer.gui.canvas.prompts import Prompts
from flowminer.gui.canvas.scene import Diagram
from flowminer.gui.canvas.viewport import Viewport
from flowminer.gui.document import Document
from flowminer.gui.theme import colors

_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_EXTENDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_PORT_REACH = 14


class Canvas(Viewport):
    activated = Signal(str)
    """A node was double-clicked."""
    refused = Signal(str)
    """Why an edit was not made."""
    menu_wanted = Signal(QPoint)

    def __init__(self, document: Document) -> None:
        super().__init__(Diagram(document))
        self.edits = Edits(self.diagram)
        self.prompts = Prompts(self)
        self.hint = QLabel(self, textFormat=Qt.TextFormat.PlainText)
        self.hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hint.hide()
        self._gesture: Gesture | None = None
        self._pressed_at: QPoint | None = None
        """Where the button went down, until the mouse has really moved."""
        self._cursor_item: NodeItem | NoteItem | None = None
        self.setAccessibleName("Workflow diagram")
        self.setAcceptDrops(False)  # Files go to the window.
        self.viewport().setMouseTracking(True)
        document.changed.connect(self._abandon_gesture)

    def select_only(self, item: NodeItem | NoteItem) -> None:
        self._cursor_item = item
        if isinstance(item, NodeItem):
            self.diagram.select([item.node_id])
        else:
            self.diagram.select(notes=[self.diagram.notes.index(item)])

    def select_all(self) -> None:
        self.diagram.select(self.diagram.nodes, range(len(self.diagram.notes)))

    def show_node(self, node_id: str) -> None:
        if item := self.diagram.nodes.get(node_id):
            self.select_only(item)
            self.reveal(item.sceneBoundingRect())

    def reveal_selection(self) -> None:
        self.reveal(
            reduce(QRectF.united, (item.sceneBoundingRect() for item in self.diagram.selectedItems()), QRectF())
        )

    def paste(self) -> None:
        self.edits.paste(self.pointer())
        self.reveal_selection()

    def duplicate(self) -> None:
        self.edits.duplicate()
        self.reveal_selection()

    def tidy(self) -> None:
        self.edits.tidy()
        self.zoom_to_fit()

    def pointer(self) -> QPointF:
        """Where something new should go: under the mouse, or else in the middle."""
        position = self.viewport().mapFromGlobal(QCursor.pos())
        return self.mapToScene(position) if self.viewport().rect().contains(position) else self.visible_area().center()

    def next_place(self) -> tuple[QPointF, Attachment]:
        """Where a node goes when none is pointed out: into the selected link, or after the selected nodes."""
        if link := self.diagram.selected_link:
            return self.diagram.links[link].label.scenePos(), Attachment((link[0],), link[1])
        if selected := self.diagram.selected_nodes():
            corners = [self.diagram.nodes[node_id].pos() for node_id in selected]
            corner = QPointF(max(at.x() for at in corners) + COLUMN_STEP, sum(at.y() for at in corners) / len(corners))
            return corner + CARD.center(), Attachment(tuple(selected))
        return self.pointer(), Attachment()

    def add_node(self, node_type: str, center: QPointF, attachment: Attachment) -> None:
        """Attached if it fits there, and loose if not."""
        if attachment.refusal(self.diagram.document.workflow, node_type):
            attachment = Attachment()
        self.setFocus()
        self.edits.add(node_type, center, attachment)
        self.reveal_selection()

    def hover_new_node(self, node_type: str, screen_point: QPoint) -> None:
        point = self._scene_point(screen_point)
        if point is None:
            self.clear_feedback()
        else:
            self.offer_insertion(node_type, point, point)

    def drop_new_node(self, node_type: str, screen_point: QPoint) -> None:
        """Dropped on a link it goes into it, and dropped on a node it follows that node."""
        if (point := self._scene_point(screen_point)) is not None:
            link, item = self.offer_insertion(node_type, point, point), self.diagram.item_at(point)
            if isinstance(item, NodeItem):
                self.select_only(item)
                self.add_node(node_type, *self.next_place())
            else:
                self.add_node(node_type, point, Attachment((link[0],), link[1]) if link else Attachment())
        self.clear_feedback()

    def offer_insertion(self, node_type: str, center: QPointF, pointer: QPointF) -> Link | None:
        """Light up the link that a node dropped here would go into, or say why it cannot."""
        link = self.diagram.link_at(center, INSERT_REACH)
        refusal = Attachment((link[0],), link[1]).refusal(self.diagram.document.workflow, node_type) if link else ""
        self.diagram.highlight(None if refusal else link)
        self.show_hint(refusal or ("Drop to insert it here" if link else ""), pointer, is_refusal=bool(refusal))
        return None if refusal else link

    def show_hint(self, text: str, point: QPointF, is_refusal: bool = False) -> None:
        hint, theme = self.hint, colors()
        if text != hint.text():
            fill = theme.error if is_refusal else theme.ink
            hint.setStyleSheet(f"background: {fill}; color: {theme.surface}; border-radius: 5px; padding: 5px 8px;")
            hint.setText(text)
            hint.adjustSize()
        wanted = self.mapFromScene(point) + QPoint(12, 34)
        hint.move(max(0, min(wanted.x(), self.width() - hint.width())), min(wanted.y(), self.height() - hint.height()))
        hint.setVisible(bool(text))

    def clear_feedback(self) -> None:
        self.hint.hide()
        self.diagram.highlight(self.diagram.selected_link)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        self._end_gesture()
        self._pressed_at = event.position().toPoint()
        point = self.mapToScene(self._pressed_at)
        if event.button() == Qt.MouseButton.MiddleButton or event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._gesture = Pan(self, point)
        elif event.button() == Qt.MouseButton.LeftButton:
            self._gesture = self._gesture_at(point, extending=bool(event.modifiers() & _EXTENDING))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if self._gesture is None:
            self.viewport().setCursor(self._cursor_at(self.mapToScene(position)))
        elif (
            self._pressed_at is None
            or (position - self._pressed_at).manhattanLength() >= QApplication.startDragDistance()
        ):
            self._pressed_at = None
            if not isinstance(self._gesture, Pan):
                self._scroll_toward(position)
            self._gesture.drag(self.mapToScene(position))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if gesture := self._gesture:
            self._end_gesture()
            if self._pressed_at is None:
                gesture.drop(self.mapToScene(event.position().toPoint()))
            else:
                gesture.click()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or event.modifiers():
            self.mousePressEvent(event)
            return
        point = self.mapToScene(event.position().toPoint())
        self._select_at(point)
        if node_id := self.diagram.only_selected_node():
            self.activated.emit(node_id)
        elif self.diagram.selected_notes():
            self.prompts.rename()
        else:
            self.prompts.add_node(point, self.next_place()[1])

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        point = self.mapToScene(event.pos())
        item = self.diagram.item_at(point)
        if event.reason() == QContextMenuEvent.Reason.Keyboard:
            point = next((each.sceneBoundingRect().center() for each in self.diagram.selectedItems()), self.pointer())
        elif not (item and item.isSelected()):
            self._select_at(point)
        self.menu_wanted.emit(self.viewport().mapToGlobal(self.mapFromScene(point)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            if self._gesture is None:
                self.diagram.select()
            self._end_gesture()
        elif event.key() not in _ARROWS:
            event.ignore()
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            right, down = _ARROWS[event.key()]
            self.edits.move((right * 4 * GRID, down * 4 * GRID))
            self.reveal_selection()
        else:
            self._step(*_ARROWS[event.key()], extending=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def _step(self, right: int, down: int, extending: bool) -> None:
        """Select the nearest item in that direction; with no selection, the leftmost node."""
        items: list[NodeItem | NoteItem] = [*self.diagram.nodes.values(), *self.diagram.notes]
        selected = [item for item in items if item.isSelected()]
        if not selected:
            found = min(items, key=lambda item: (isinstance(item, NoteItem), item.x(), item.y()), default=None)
        else:
            origin = next((item for item in selected if item is self._cursor_item), selected[0]).pos()

            def along(item: NodeItem | NoteItem) -> float:
                return (item.x() - origin.x()) * right + (item.y() - origin.y()) * down

            def distance(item: NodeItem | NoteItem) -> float:
                return along(item) + 3 * abs((item.x() - origin.x()) * down + (item.y() - origin.y()) * right)

            found = min((item for item in items if along(item) > 0), key=distance, default=None)
        if found is None:
            return
        if extending:
            self._cursor_item = found
            found.setSelected(True)
        else:
            self.select_only(found)
        self.reveal(found.sceneBoundingRect())

    def _gesture_at(self, point: QPointF, extending: bool) -> Gesture:
        if port := self._port_at(point):
            return DrawLink(self, point, *port)
        item = self.diagram.item_at(point)
        if extending:
            self.diagram.select(self.diagram.selected_nodes(), self.diagram.selected_notes())
            if item:
                item.setSelected(not item.isSelected())
            return Gesture(self, point) if item else RubberBand(self, point)
        if not (item and item.isSelected()):
            self._select_at(point)
        if item is None or self.diagram.selected_link:
            return RubberBand(self, point)
        if isinstance(item, NoteItem) and _on_right_edge(item, point):
            return ResizeNote(self, point, item)
        return Move(self, point, item)

    def _select_at(self, point: QPointF) -> None:
        item = self.diagram.item_at(point)
        link = None if isinstance(item, NodeItem) else self.diagram.link_at(point, 7 / min(self.zoom, 1))
        if item and not link:
            self.select_only(item)
        else:
            self.diagram.select(link=link)

    def _port_at(self, point: QPointF) -> tuple[NodeItem, bool] | None:
        """The node, and whether the port is its output."""
        for shift in (0, -_PORT_REACH, _PORT_REACH):
            item = self.diagram.item_at(point + QPointF(shift, 0))
            if isinstance(item, NodeItem):
                for port in (OUTPUT, INPUT) if item.face.takes_input else (OUTPUT,):
                    if QLineF(point, item.pos() + port).length() <= _PORT_REACH:
                        return item, port is OUTPUT
        return None

    def _cursor_at(self, point: QPointF) -> Qt.CursorShape:
        item = self.diagram.item_at(point)
        if self._port_at(point):
            return Qt.CursorShape.CrossCursor
        on_edge = isinstance(item, NoteItem) and _on_right_edge(item, point)
        return Qt.CursorShape.SizeHorCursor if on_edge else Qt.CursorShape.ArrowCursor

    def _scroll_toward(self, position: QPoint) -> None:
        """Dragging past an edge brings more of the diagram into view."""
        room = self.viewport().rect()
        beyond = QPointF(
            position.x() - min(max(position.x(), 0), room.right()),
            position.y() - min(max(position.y(), 0), room.bottom()),
        )
        if not beyond.isNull():
            self.pan(beyond / 3)

    def _scene_point(self, screen_point: QPoint) -> QPointF | None:
        position = self.viewport().mapFromGlobal(screen_point)
        return self.mapToScene(position) if self.viewport().rect().contains(position) else None

    def _end_gesture(self) -> None:
        if gesture := self._gesture:
            self._gesture = None
            gesture.cancel()
            self.clear_feedback()

    def _abandon_gesture(self) -> None:
        """The document changed in the middle of a drag, as by Undo."""
        if self._gesture:
            self._end_gesture()
            self.diagram.follow_document()


def _on_right_edge(item: NoteItem, point: QPointF) -> bool:
    return item.sceneBoundingRect().right() - point.x() < 10
