"""How one box of a tree, and the branch that leads to it, is painted."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from flowminer.core.charts import TreeBox, TreeDiagram
from flowminer.export.style import PALETTE
from flowminer.gui import theme
from flowminer.gui.wording import tip

_PADDING = 7
_NARROWEST, _WIDEST = 110, 230
_FORK_DROP = 11
_LEGIBLE_ZOOM = 0.25
_MEASURED_LINES = 30


def box_size(diagram: TreeDiagram, font: QFont) -> QSizeF:
    metrics = QFontMetricsF(_bold(font))
    longest = sorted((line for box in diagram.boxes for line in box.lines), key=len)[-_MEASURED_LINES:]
    width = max(map(metrics.horizontalAdvance, longest), default=0) + 2 * _PADDING
    height = max(len(box.lines) for box in diagram.boxes) * metrics.height() + 2 * _PADDING
    return QSizeF(min(max(width, _NARROWEST), _WIDEST), height)


def branch_room(font: QFont) -> float:
    """The height between two rows of boxes: the fork, and two lines for the condition."""
    return 2 * QFontMetricsF(font).height() + _FORK_DROP + 14


def _bold(font: QFont) -> QFont:
    bold = QFont(font)
    bold.setBold(True)
    return bold


def _mixed(start: QColor, end: QColor, share: float) -> QColor:
    pairs = zip(start.getRgbF()[:3], end.getRgbF()[:3], strict=True)  # type: ignore[index]
    return QColor.fromRgbF(*(low + (high - low) * min(max(share, 0), 1) for low, high in pairs))


class BoxItem(QGraphicsItem):
    def __init__(self, box: TreeBox, above: BoxItem | None, center: QPointF, size: QSizeF, font: QFont) -> None:
        super().__init__()
        self.box, self.above, self._font = box, above, font
        self.path: tuple[str, ...] = (*above.path, box.branch) if above else ()
        """The conditions that lead here, which name the box from one run to the next."""
        self.is_current = False
        self.frame = QRectF(QPointF(-size.width() / 2, -size.height() / 2), size)
        self._branch = QPainterPath()
        if above:
            start = above.pos() - center + QPointF(0, size.height() / 2 + 1)
            self._branch.moveTo(start)
            for x, y in ((start.x(), start.y() + _FORK_DROP), (0, start.y() + _FORK_DROP), (0, self.frame.top())):
                self._branch.lineTo(x, y)
        self._bounds = self.frame.united(self._branch.boundingRect()).adjusted(-8, -5, 8, 5)
        self.setPos(center)
        self.setZValue(-len(self.path))
        self.setToolTip(tip("\n".join([*self.path, *box.lines])))

    def boundingRect(self) -> QRectF:
        return self._bounds

    def shape(self) -> QPainterPath:
        outline = QPainterPath()
        outline.addRect(self.frame)
        return outline

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        colors, box = theme.colors(), self.box
        painter.strokePath(
            self._branch,
            QPen(QColor(colors.link), 1 + 4.5 * box.share, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.RoundJoin),
        )
        if self.is_current:
            painter.setPen(QPen(QColor(colors.warning), 2.5))
            painter.drawRoundedRect(self.frame.adjusted(-3, -3, 3, 3), 8, 8)
        painter.setPen(QPen(QColor(colors.link), 1))
        painter.setBrush(_mixed(QColor(colors.surface), QColor(PALETTE[0]), box.shade))
        painter.drawRoundedRect(self.frame, 6, 6)
        if painter.worldTransform().m11() >= _LEGIBLE_ZOOM:
            self._paint_condition(painter)
            self._paint_lines(painter, QColor("#ffffff" if box.shade > 0.62 else colors.ink))

    def _paint_condition(self, painter: QPainter) -> None:
        if not self.above:
            return
        metrics, width = QFontMetricsF(self._font), self.frame.width() + 10
        text = metrics.elidedText(" ".join(self.box.branch.split()), Qt.TextElideMode.ElideRight, 1.7 * width)
        room = QRectF(-width / 2, self.frame.top() - 2 * metrics.height() - 7, width, 2 * metrics.height())
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.setFont(self._font)
        painter.fillRect(painter.boundingRect(room, flags, text).intersected(room), QColor(theme.colors().surface))
        painter.setPen(QColor(theme.colors().ink))
        painter.drawText(room, flags, text)

    def _paint_lines(self, painter: QPainter, ink: QColor) -> None:
        painter.setPen(ink)
        inner = self.frame.adjusted(_PADDING - 1, _PADDING, 1 - _PADDING, -_PADDING)
        inner.translate(0, (inner.height() - len(self.box.lines) * QFontMetricsF(self._font).height()) / 2)
        for number, line in enumerate(self.box.lines):
            font = self._font if number else _bold(self._font)
            metrics = QFontMetricsF(font)
            painter.setFont(font)
            room = QRectF(inner.left(), inner.top() + number * metrics.height(), inner.width(), metrics.height())
            text = metrics.elidedText(line, Qt.TextElideMode.ElideRight, inner.width())
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
