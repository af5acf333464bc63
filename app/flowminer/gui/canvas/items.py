"""What is drawn on the canvas. Python paints an item once into its cache, so that dragging only copies pixels."""

from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

from flowminer.core.errors import counted
from flowminer.engine.editing import Link
from flowminer.engine.layout import NODE_HEIGHT, NODE_WIDTH
from flowminer.engine.workflow import Note
from flowminer.gui.canvas.faces import Face, State
from flowminer.gui.icons import draw_icon, draw_tile
from flowminer.gui.theme import colors, tab_color

CARD = QRectF(0, 0, NODE_WIDTH, NODE_HEIGHT)
TITLE = QRectF(39, 6, NODE_WIDTH - 44, 26)
INPUT, OUTPUT = QPointF(0, NODE_HEIGHT / 2), QPointF(NODE_WIDTH, NODE_HEIGHT / 2)
NOTE_PADDING = 10

_GOLD = "#f2b824"
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_WRAPPED = Qt.TextFlag.TextWordWrap
_BADGES = {
    State.INCOMPLETE: ("mdi6.help-circle", "warning"),
    State.WAITING: ("mdi6.clock-outline", "muted"),
    State.RUNNING: ("mdi6.play-circle", "accent"),
    State.DONE: ("mdi6.check-circle", "good"),
    State.WARNED: ("mdi6.alert-circle", "warning"),
    State.STALE: ("mdi6.refresh-circle", "muted"),
    State.FAILED: ("mdi6.close-circle", "error"),
}


@cache
def _font(pixels: int, bold: bool = False) -> QFont:
    font = QFont()
    font.setPixelSize(pixels)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # The same widths at every zoom.
    return font


def _draw_fitted(painter: QPainter, box: QRectF, text: str, color: str, sizes: range, bold: bool = False) -> None:
    """One line in the largest size that fits, or cut short in the smallest."""
    fitting = (size for size in sizes if QFontMetricsF(_font(size, bold)).horizontalAdvance(text) < box.width())
    painter.setFont(_font(next(fitting, sizes[-1]), bold))
    painter.setPen(QColor(color))
    line = QFontMetricsF(painter.font()).elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, _LEFT, line)


def _draw_box(
    painter: QPainter, box: QRectF, radius: float, fill: QColor | str, edge: str = "", width: float = 1
) -> None:
    painter.setPen(QPen(QColor(edge), width) if edge else Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill))
    painter.drawRoundedRect(box, radius, radius)


def _around(center: QPointF, radius: float) -> QRectF:
    return QRectF(center.x() - radius, center.y() - radius, 2 * radius, 2 * radius)


class _Cached(QGraphicsRectItem):
    def __init__(self, parent: QGraphicsItem | None = None) -> None:
        super().__init__(parent)
        self.setPen(Qt.PenStyle.NoPen)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)


class NodeItem(_Cached):
    def __init__(self, node_id: str, face: Face) -> None:
        super().__init__()
        self.node_id, self.face = node_id, face
        self.setRect(CARD.adjusted(-8, -11, 9, 6))
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIsSelectable)
        self.setZValue(2)
        self.setToolTip(face.tooltip)

    def show_face(self, face: Face) -> None:
        if face != self.face:
            self.face = face
            self.setToolTip(face.tooltip)
            self.update()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        face, theme = self.face, colors()
        for spread in (3, 2, 1):
            _draw_box(painter, CARD.adjusted(-spread, 2 - spread, spread, 1.5 + spread), 8 + spread, QColor(0, 0, 0, 7))
        edge = theme.error if face.state == State.FAILED else _GOLD if face.champion else theme.border
        if self.isSelected():
            _draw_box(painter, CARD, 8, theme.card, theme.accent, 2.5)
        else:
            _draw_box(painter, CARD, 8, theme.card, edge, 1.2 if edge == theme.border else 1.8)
        draw_tile(painter, QRectF(8, 6, 26, 26), face.icon, tab_color(face.tab))
        _draw_fitted(painter, TITLE, face.title, theme.ink, range(13, 9, -1), bold=True)
        tones = {
            State.FAILED: theme.error,
            State.INCOMPLETE: theme.warning,
            State.DONE: theme.ink,
            State.WARNED: theme.ink,
        }
        caption = QRectF(9, 33, NODE_WIDTH - 16, 18)
        _draw_fitted(painter, caption, face.caption, tones.get(face.state, theme.muted), range(12, 8, -1))
        for port in (INPUT, OUTPUT) if face.takes_input else (OUTPUT,):
            fill = tab_color(face.tab) if port is OUTPUT else theme.card
            _draw_box(painter, _around(port, 4.5), 4.5, fill, tab_color(face.tab), 1.5)
        self._paint_marks(painter)

    def _paint_marks(self, painter: QPainter) -> None:
        face, theme = self.face, colors()
        if face.state == State.RUNNING:
            track = QRectF(9, NODE_HEIGHT - 5.5, NODE_WIDTH - 18, 3)
            _draw_box(painter, track, 1.5, theme.selection)
            track.setWidth(track.width() * min(max(face.progress or 0, 0.03), 1))
            _draw_box(painter, track, 1.5, theme.accent)
        if face.state in _BADGES:
            name, tone = _BADGES[face.state]
            corner = QPointF(NODE_WIDTH - 3, 1)
            _draw_box(painter, _around(corner, 9), 9, theme.card)
            draw_icon(painter, _around(corner, 10), name, getattr(theme, tone))
        if face.champion:
            ribbon = QRectF(NODE_WIDTH - 96, -10, 79, 16)
            _draw_box(painter, ribbon, 8, _GOLD)
            draw_icon(painter, QRectF(ribbon.left() + 5, -8, 12, 12), "mdi6.trophy", "#3d2c00")
            _draw_fitted(painter, ribbon.adjusted(19, 0, -2, 0), "Champion", "#3d2c00", range(10, 7, -1), bold=True)


class NoteItem(_Cached):
    def __init__(self, note: Note) -> None:
        super().__init__()
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIsSelectable)
        self.setZValue(-1)
        self.note = note
        self.show_note(note)

    def show_note(self, note: Note) -> None:
        self.note, width = note, max(note.width, 80)
        text = QFontMetricsF(_font(13)).boundingRect(QRectF(0, 0, width - 2 * NOTE_PADDING, 1e6), _WRAPPED, note.text)
        self.setRect(0, 0, width, text.height() + 2 * NOTE_PADDING)
        self.setPos(note.x, note.y)
        self.update()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        theme, box = colors(), self.rect()
        _draw_box(painter, box.adjusted(1, 1, -1, -1), 6, theme.note, theme.accent if self.isSelected() else "", 2)
        painter.setFont(_font(13))
        painter.setPen(QColor(theme.ink))
        painter.drawText(box.adjusted(NOTE_PADDING, NOTE_PADDING, -NOTE_PADDING, 0), _WRAPPED, self.note.text)


class _Pill(_Cached):
    text = ""

    def show_text(self, text: str) -> None:
        self.text, width = text, QFontMetricsF(_font(10)).horizontalAdvance(text) + 9
        self.setRect(-width / 2, -8, width, 16)
        self.setVisible(bool(text))
        self.update()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        theme = colors()
        _draw_box(painter, self.rect().adjusted(0.5, 0.5, -0.5, -0.5), 7, theme.canvas, theme.border)
        painter.setFont(_font(10))
        painter.setPen(QColor(theme.muted))
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.text)


def curve(start: QPointF, end: QPointF) -> QPainterPath:
    gap = end.x() - start.x()
    pull = QPointF(min(max(gap * 0.55, 36), 400) if gap > 0 else min(80 - gap / 3, 260), 0)
    path = QPainterPath(start)
    path.cubicTo(start + pull, end - pull, end)
    return path


class LinkItem(QGraphicsPathItem):
    def __init__(self, link: Link, source: NodeItem, target: NodeItem) -> None:
        super().__init__()
        self.link, self.source, self.target = link, source, target
        self.label = _Pill(self)
        self.label.hide()
        self.highlight(False)

    def follow(self) -> None:
        """Join the two nodes where they are now."""
        start = self.source.pos() + OUTPUT
        span = self.target.pos() + INPUT - start
        self.setPos(start)
        if self.path().currentPosition() != span:
            self.setPath(curve(QPointF(), span))
            self.label.setPos(span / 2)

    def highlight(self, on: bool) -> None:
        self.setPen(QPen(QColor(colors().accent if on else colors().link), 3.5 if on else 1.8))

    def show_size(self, size: tuple[int, int] | None, labeled: bool) -> None:
        """The rows and columns that pass along it."""
        text = f"{_short(size[0])} × {_short(size[1])}" if size and labeled else ""
        self.setToolTip(f"{counted(size[0], 'row')}, {counted(size[1], 'column')}" if size else "")
        if text != self.label.text:
            self.label.show_text(text)

    def is_level(self) -> bool:
        return abs(self.source.y() - self.target.y()) < NODE_HEIGHT / 4

    def passes(self, point: QPointF, reach: float) -> bool:
        stroker = QPainterPathStroker()
        stroker.setWidth(2 * reach)
        return stroker.createStroke(self.path()).contains(point - self.pos())


def _short(count: int) -> str:
    if count < 10_000:
        return f"{count:,}"
    return f"{count / 1e3:.3g}k" if count < 999_500 else f"{count / 1e6:.3g}M"
