"""A chart's picture, with a read-out under the pointer."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from flowminer.core.charts import Chart
from flowminer.export.chart_views import Picture
from flowminer.gui import theme
from flowminer.gui.results.readout import Spot, spot_at

_PADDING = 7
_WIDEST_READOUT = 320


class ChartCanvas(QWidget):
    clicked = Signal(object)
    """A `Spot`."""

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.chart: Chart | None = None
        self.picture: Picture | None = None
        self.spot: Spot | None = None
        self._image = QImage()
        self._pointer = QPointF()

    def show_picture(self, chart: Chart, picture: Picture) -> None:
        self.chart, self.picture, self.spot = chart, picture, None
        self._image = QImage(picture.rgba, picture.width, picture.height, QImage.Format.Format_RGBA8888).copy()
        self._image.setDevicePixelRatio(picture.pixel_ratio)
        self.setMinimumHeight(int(picture.height / picture.pixel_ratio))
        self.setAccessibleName(chart.title)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        spot = spot_at(self.chart, self.picture, *self._pointer.toTuple()) if self.chart and self.picture else None
        if spot or self.spot:
            self.spot = spot
            is_clickable = spot and (spot.legend is not None or spot.selection)
            self.setCursor(Qt.CursorShape.PointingHandCursor if is_clickable else Qt.CursorShape.ArrowCursor)
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self.spot and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.spot)

    def leaveEvent(self, event: QEvent) -> None:
        self.spot = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.colors()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colors.surface))
            if self.picture is None:
                painter.setPen(QColor(colors.muted))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Drawing…")
            painter.drawImage(0, 0, self._image)
            if self.spot:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._mark(painter, self.spot)
                self._read_out(painter, self.spot)

    def _mark(self, painter: QPainter, spot: Spot) -> None:
        painter.setPen(QPen(QColor(theme.colors().ink), 1.5))
        area = QRectF(*spot.box)
        if area.isNull():
            painter.drawEllipse(area.topLeft(), 5, 5)
        elif spot.legend is None:
            painter.drawRect(area)

    def _read_out(self, painter: QPainter, spot: Spot) -> None:
        colors, metrics = theme.colors(), self.fontMetrics()
        lines = [*spot.lines, *["Click to see the rows"] * bool(spot.selection)]
        lines = [
            metrics.elidedText(" ".join(line.split()), Qt.TextElideMode.ElideMiddle, _WIDEST_READOUT) for line in lines
        ]
        width = max(map(metrics.horizontalAdvance, lines)) + 2 * _PADDING
        card = QRectF(0, 0, width, len(lines) * metrics.height() + 2 * _PADDING)
        seen, x, y = self.visibleRegion().boundingRect(), self._pointer.x(), self._pointer.y()
        left = x + 14 if x + 14 + width < seen.right() else max(x - 14 - width, 0)
        card.moveTo(left, max(min(y + 10, seen.bottom() - card.height() - 2), seen.top()))
        painter.setPen(QColor(colors.border))
        painter.setBrush(QColor(colors.card))
        painter.drawRoundedRect(card, 5, 5)
        for number, line in enumerate(lines):
            painter.setPen(QColor(colors.muted if number >= len(spot.lines) else colors.ink))
            painter.drawText(
                card.topLeft() + QPointF(_PADDING, _PADDING + number * metrics.height() + metrics.ascent()), line
            )
