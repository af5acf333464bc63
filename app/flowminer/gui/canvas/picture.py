"""The diagram as a PNG, SVG or PDF file."""

from pathlib import Path

from PySide6.QtCore import QMarginsF, QRectF, QSize
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtWidgets import QGraphicsItem

from flowminer.core.errors import WorkflowError
from flowminer.core.files import atomic_path
from flowminer.gui.canvas.scene import Diagram
from flowminer.gui.theme import colors

_MOST_PIXELS = 40e6


def save_picture(diagram: Diagram, path: Path) -> None:
    area = QRectF(diagram.itemsBoundingRect().adjusted(-24, -24, 24, 24).toAlignedRect())
    with atomic_path(path) as scratch:
        scratch.touch()  # Qt reports a folder that cannot be written to only as a warning.
        match path.suffix.lower():
            case ".png":
                scale = min(2, (_MOST_PIXELS / (area.width() * area.height())) ** 0.5)
                image = QImage((area.size() * scale).toSize(), QImage.Format.Format_RGB32)
                _draw(diagram, area, image)
                if not image.save(str(scratch)):
                    raise OSError(0, "It could not be written", str(path))
            case ".svg":
                from PySide6.QtSvg import QSvgGenerator

                svg = QSvgGenerator()
                svg.setFileName(str(scratch))
                svg.setTitle(diagram.document.name)
                svg.setSize(area.size().toSize())
                svg.setViewBox(QRectF(0, 0, area.width(), area.height()))
                _draw(diagram, area, svg)
            case ".pdf":
                pdf = QPdfWriter(str(scratch))
                pdf.setResolution(72)
                pdf.setPageSize(QPageSize(QSize(area.size().toSize()), "", QPageSize.SizeMatchPolicy.ExactMatch))
                pdf.setPageMargins(QMarginsF())
                _draw(diagram, area, pdf)
            case _:
                raise WorkflowError(f"A diagram cannot be saved as '{path.name}'. End the name in .png, .svg or .pdf.")


def _draw(diagram: Diagram, area: QRectF, device: QPaintDevice) -> None:
    """Without the selection, and without the items' caches, which would put pixels in a vector file."""
    selection = diagram.selected_nodes(), diagram.selected_notes(), diagram.selected_link
    modes = [(item, item.cacheMode()) for item in diagram.items()]
    diagram.select()
    for item, _ in modes:
        item.setCacheMode(QGraphicsItem.CacheMode.NoCache)
    with QPainter(device) as painter:
        page = QRectF(0, 0, device.width(), device.height())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(page, QColor(colors().surface))
        diagram.render(painter, page, area)
    for item, mode in modes:
        item.setCacheMode(mode)
    diagram.select(*selection)
