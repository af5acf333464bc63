"""Material Design icons, drawn from the font that qtawesome ships.

qtawesome itself is never imported: it loads twelve fonts and every Qt class, which would slow the launch.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QGuiApplication,
    QIcon,
    QIconEngine,
    QPainter,
    QPainterPath,
    QPalette,
    QPixmap,
    QRawFont,
)

_Tint = QColor | str | QPalette.ColorRole
_EM = 240
_FALLBACK = "puzzle-outline"


def icon(name: str, color: _Tint | None = None) -> QIcon:
    """The icon with a name such as `mdi6.play`. With no color, it follows the theme's text."""
    return QIcon(_GlyphEngine(name, QPalette.ColorRole.Text if color is None else color))


def has_icon(name: str) -> bool:
    return name.removeprefix("mdi6.") in _font()[1]


def tile_icon(name: str, color: str) -> QIcon:
    """The icon in white on a rounded square, as a node wears it."""
    return QIcon(_GlyphEngine(name, color, tiled=True))


def draw_tile(painter: QPainter, box: QRectF, name: str, color: QColor | str) -> None:
    square, inset = QPainterPath(), box.width() * 0.14
    square.addRoundedRect(box, box.width() * 0.24, box.width() * 0.24)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(square, QColor(color))
    draw_icon(painter, box.adjusted(inset, inset, -inset, -inset), name, "white")


def draw_icon(painter: QPainter, box: QRectF, name: str, color: QColor | str) -> None:
    scale = min(box.width(), box.height()) / _EM
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(box.center())
    painter.scale(scale, scale)
    painter.fillPath(_outline(name), QColor(color))
    painter.restore()


@cache
def _font() -> tuple[QRawFont, dict[str, str]]:
    package = find_spec("qtawesome")
    assert package
    folder = Path(str(package.origin)).parent / "fonts"
    (outlines,), (codes,) = folder.glob("materialdesignicons6-*.ttf"), folder.glob("materialdesignicons6-*.json")
    return QRawFont(str(outlines), _EM, QFont.HintingPreference.PreferNoHinting), json.loads(codes.read_bytes())


@cache
def _outline(name: str) -> QPainterPath:
    """The glyph, centered on the origin."""
    font, codes = _font()
    character = chr(int(codes[name.removeprefix("mdi6.") if has_icon(name) else _FALLBACK], 16))
    path = font.pathForGlyph(font.glyphIndexesForString(character)[0])
    return path.translated(-_EM / 2, (font.ascent() - font.descent()) / 2)


class _GlyphEngine(QIconEngine):
    def __init__(self, name: str, color: _Tint, tiled: bool = False) -> None:
        super().__init__()
        self._name, self._color, self._tiled = name, color, tiled

    def clone(self) -> QIconEngine:
        return _GlyphEngine(self._name, self._color, self._tiled)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        palette = QGuiApplication.palette()
        if mode == QIcon.Mode.Disabled:
            color: QColor | str = palette.color(QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text)
        else:
            color = palette.color(self._color) if isinstance(self._color, QPalette.ColorRole) else self._color
        (draw_tile if self._tiled else draw_icon)(painter, QRectF(rect), self._name, color)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap
