"""A tree to pan, zoom and select in. It is laid out as the exported one is, but painted here, to move smoothly."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView, QWidget

from flowminer.core.charts import Chart, TreeDiagram
from flowminer.gui import theme
from flowminer.gui.document import Document
from flowminer.gui.latest_request import LatestRequest
from flowminer.gui.panel_parts import Banner, IconButton, column, hint, holding, row
from flowminer.gui.results.export import SERVICES, ExportDialog
from flowminer.gui.results.tree_items import BoxItem, box_size, branch_room

_SMALLEST, _READABLE, _LARGEST = 0.02, 0.8, 3.0
_CLICK_SLACK = 5
_MARGIN = 14


class TreeView(QGraphicsView):
    selected = Signal(object)
    """A `TreeBox`, or None."""

    def __init__(self) -> None:
        super().__init__(dragMode=QGraphicsView.DragMode.ScrollHandDrag)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setScene(QGraphicsScene(self))
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setResizeAnchor(QGraphicsView.ViewportAnchor.AnchorViewCenter)
        self.setAccessibleName("Tree")
        self.boxes: list[BoxItem] = []
        self.current: BoxItem | None = None
        self._extent = QRectF()
        self._pressed = QPointF()
        self._is_placed_by_user = False

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def show_tree(self, diagram: TreeDiagram, places: Sequence[tuple[float, int]]) -> None:
        """The selected box, or the nearest one above it that is left, stays selected and where it was on the screen."""
        path = self.current.path if self.current else None
        was_at = {item.path: self.mapFromScene(item.pos()) for item in self.boxes}
        self.current, self.boxes = None, []
        self.scene().clear()
        size = box_size(diagram, self.font())
        step = QSizeF(size.width() + 14, size.height() + branch_room(self.font()))
        for box, (across, depth) in zip(diagram.boxes, places, strict=True):
            above = None if box.parent is None else self.boxes[box.parent]
            self.boxes.append(
                BoxItem(box, above, QPointF(across * step.width(), depth * step.height()), size, self.font())
            )
            self.scene().addItem(self.boxes[-1])
        self._extent = self.scene().itemsBoundingRect().adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN)
        self.setSceneRect(self._extent.adjusted(-50_000, -50_000, 50_000, 50_000))
        kept = [item for item in self.boxes if item.path == (path or ())[: len(item.path)]]
        anchor = max(kept, key=lambda item: len(item.path))
        if self._is_placed_by_user and anchor.path in was_at:
            self._hold(anchor.pos(), QPointF(was_at[anchor.path]))
        else:
            self._place()
        if path is not None:
            self.select(anchor)

    def select(self, item: BoxItem | None) -> None:
        for each, is_current in ((self.current, False), (item, True)):
            if each:
                each.is_current = is_current
                each.update()
        self.current = item
        if item:
            self._is_placed_by_user = True
            self._reveal()
        self.selected.emit(item and item.box)

    def fit(self) -> None:
        self._is_placed_by_user = True
        self._set_zoom(self._fitting_zoom())
        self.centerOn(self._extent.center())

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        around = QRectF(self.viewport().rect()).center() if around is None else around
        held = self.viewportTransform().inverted()[0].map(around)
        self._is_placed_by_user = True
        self._set_zoom(self.zoom * factor)
        self._hold(held, around)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms, and two fingers on a touchpad pan."""
        is_swipe = event.phase() != Qt.ScrollPhase.NoScrollPhase or not event.angleDelta().y()
        if is_swipe and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._is_placed_by_user = True
            super().wheelEvent(event)
        else:
            self.zoom_by(1.0015 ** event.angleDelta().y(), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if (event.position() - self._pressed).manhattanLength() > _CLICK_SLACK:
            self._is_placed_by_user = True
        elif event.button() == Qt.MouseButton.LeftButton:
            item = self.itemAt(event.position().toPoint())
            self.select(item if isinstance(item, BoxItem) else None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if factor := {"+": 1.25, "=": 1.25, "-": 0.8}.get(event.text()):
            self.zoom_by(factor)
        elif event.text() == "0":
            self.fit()
        elif event.key() == Qt.Key.Key_Escape:
            self.select(None)
        elif neighbor := self._neighbor(event.key()):
            self.select(neighbor)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.boxes and not self._is_placed_by_user:
            self._place()
        self._reveal()

    def changeEvent(self, event: QEvent) -> None:
        self.viewport().update()
        super().changeEvent(event)

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:  # type: ignore[override]
        painter.fillRect(area, QColor(theme.colors().surface))

    def _neighbor(self, key: int) -> BoxItem | None:
        current, keys = self.current, Qt.Key
        if key not in (keys.Key_Up, keys.Key_Down, keys.Key_Left, keys.Key_Right) or not self.boxes:
            return None
        if current is None:
            return self.boxes[0]
        if key == keys.Key_Up:
            return current.above
        if key == keys.Key_Down:
            return next((item for item in self.boxes if item.above is current), None)
        side = 1 if key == keys.Key_Right else -1
        beside = [item for item in self.boxes if item.y() == current.y() and (item.x() - current.x()) * side > 0]
        return min(beside, key=lambda item: item.x() * side, default=None)

    def _place(self) -> None:
        """The whole tree if it can be read so, and otherwise its top."""
        root = self.boxes[0]
        first_split = [item.x() for item in self.boxes if item.above is root] or [0]
        span = max(first_split) - min(first_split) + root.frame.width() + 2 * _MARGIN
        self._set_zoom(max(self._fitting_zoom(), min(_READABLE, self.viewport().width() / span), _READABLE / 2))
        room, center = QSizeF(self.viewport().size()) / self.zoom, self._extent.center()
        across = center.x() if self._extent.width() <= room.width() + 1 else root.x()
        self.centerOn(across, min(center.y(), self._extent.top() + room.height() / 2))

    def _reveal(self) -> None:
        if self.current:
            self.ensureVisible(self.current.mapRectToScene(self.current.frame), 12, 12)

    def _fitting_zoom(self) -> float:
        room = self.viewport().size()
        return min(room.width() / max(self._extent.width(), 1), room.height() / max(self._extent.height(), 1), 1.15)

    def _set_zoom(self, zoom: float) -> None:
        zoom = min(max(zoom, _SMALLEST), _LARGEST)
        self.setTransform(QTransform.fromScale(zoom, zoom))

    def _hold(self, in_scene: QPointF, on_screen: QPointF) -> None:
        self.centerOn(in_scene + (QRectF(self.viewport().rect()).center() - on_screen) / self.zoom)


class TreePage(QWidget):
    """Whoever shows the page places its `tools`."""

    def __init__(self, document: Document, name: str, diagram: TreeDiagram) -> None:
        super().__init__()
        self._diagram = diagram
        self.view, self.problem, self._note = TreeView(), Banner(), hint()
        self._note.setContentsMargins(8, 2, 8, 2)
        self.export_button = IconButton(
            "mdi6.export-variant",
            "Export…",
            lambda: ExportDialog(document, name, self._diagram, self).open(),
            labeled=True,
        )
        zoom_out = IconButton("mdi6.magnify-minus-outline", "Zoom out (-)", lambda: self.view.zoom_by(0.8))
        zoom_in = IconButton("mdi6.magnify-plus-outline", "Zoom in (+)", lambda: self.view.zoom_by(1.25))
        fit = IconButton("mdi6.fit-to-screen-outline", "Show the whole tree (0)", self.view.fit)
        self.tools = holding(row(zoom_out, zoom_in, fit, self.export_button, spacing=2))
        self.setLayout(column(self.problem, self.view, self._note, spacing=0))
        self._request = LatestRequest(document.link, self, f"{SERVICES}:tree_positions", self._placed, self.problem.say)
        self.show_chart(diagram)

    @property
    def is_drawn(self) -> bool:
        return not self._request.busy

    def show_chart(self, diagram: Chart) -> None:
        assert isinstance(diagram, TreeDiagram)
        self._diagram = diagram
        self._note.setText(f"Click a box to look into it. {diagram.note}")
        self._request.ask(diagram=diagram)

    def _placed(self, places: Sequence[tuple[float, int]]) -> None:
        self.view.show_tree(self._diagram, places)
