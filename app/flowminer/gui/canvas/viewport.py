"""Looking at the diagram: its backdrop, zooming and panning."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QNativeGestureEvent,
    QPainter,
    QPixmap,
    QPixmapCache,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsView

from flowminer.gui.canvas.scene import Diagram
from flowminer.gui.theme import colors

_LEAST_ZOOM, _MOST_ZOOM = 0.05, 3.0
_MARGIN, _DOT_SPACING = 18, 24
_INVITATION = (
    "Drag a node here from the palette, or press Space to search for one.\nDrop a data file to get a whole workflow."
)


class Viewport(QGraphicsView):
    def __init__(self, diagram: Diagram) -> None:
        super().__init__(diagram)
        self.diagram = diagram
        self._keeps_fit = True
        """Until the user zooms or pans, the whole diagram stays in view as the window's panes change."""
        self._backdrop: QPixmap | None = None
        QPixmapCache.setCacheLimit(64 * 1024)  # Room for a screenful of cached items at double density.
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.BoundingRectViewportUpdate)
        self.setSceneRect(-1e6, -1e6, 2e6, 2e6)
        self.setMinimumSize(240, 140)
        diagram.document.changed.connect(self.viewport().update)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def visible_area(self) -> QRectF:
        return self.mapToScene(self.viewport().rect()).boundingRect()

    def zoom_to_fit(self) -> None:
        area, room = self.diagram.itemsBoundingRect(), self.viewport().size()
        across, down = (
            (room.width() - 2 * _MARGIN) / max(area.width(), 1),
            (room.height() - 2 * _MARGIN) / max(area.height(), 1),
        )
        zoom = max(min(across, down, 1), _LEAST_ZOOM)
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.centerOn(area.center())
        self._keeps_fit = True

    def zoom_by(self, factor: float, about: QPoint | None = None) -> None:
        about = self.viewport().rect().center() if about is None else about
        held, zoom = self.mapToScene(about), min(max(self.zoom * factor, _LEAST_ZOOM), _MOST_ZOOM)
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self.pan(QPointF(self.mapFromScene(held) - about))

    def pan(self, pixels: QPointF) -> None:
        self._keeps_fit = False
        for bar, distance in ((self.horizontalScrollBar(), pixels.x()), (self.verticalScrollBar(), pixels.y())):
            bar.setValue(bar.value() + round(distance))

    def reveal(self, area: QRectF) -> None:
        if area.isNull() or self.visible_area().contains(area):
            return
        if self._keeps_fit:
            self.zoom_to_fit()
        else:
            self.ensureVisible(area, _MARGIN, _MARGIN)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms. A touchpad's two fingers pan, and zoom with Ctrl."""
        is_touchpad = event.phase() != Qt.ScrollPhase.NoScrollPhase or event.angleDelta().x() != 0
        if is_touchpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan(-QPointF(event.pixelDelta() or event.angleDelta() / 2))
        else:
            self.zoom_by(1.0015 ** event.angleDelta().y(), event.position().toPoint())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position().toPoint())
            return True
        return super().viewportEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._keeps_fit:
            self.zoom_to_fit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._backdrop = None
            self.diagram.restyle()
        super().changeEvent(event)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        painter.save()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setBrushOrigin(self.mapFromScene(QPointF()))
        painter.fillRect(self.viewport().rect(), self._dots())
        if not self.diagram.nodes and not self.diagram.notes:
            painter.setPen(QColor(colors().muted))
            painter.drawText(
                self.viewport().rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, _INVITATION
            )
        painter.restore()

    def _dots(self) -> QPixmap:
        density = self.devicePixelRatioF()
        if self._backdrop is None or self._backdrop.devicePixelRatio() != density:
            self._backdrop = QPixmap(round(_DOT_SPACING * density), round(_DOT_SPACING * density))
            self._backdrop.setDevicePixelRatio(density)
            self._backdrop.fill(QColor(colors().canvas))
            with QPainter(self._backdrop) as painter:
                painter.fillRect(0, 0, 1, 1, QColor(colors().border))
        return self._backdrop
