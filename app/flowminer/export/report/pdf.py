"""The report as A4 pages."""

import io
from collections.abc import Iterator
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
from reportlab import platypus
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont

from flowminer.export.charts.axes import shortened
from flowminer.export.report.blocks import Block, Document, Heading, Picture, Table, Text
from flowminer.export.style import PALETTE, Style

_SANS, _BOLD, _MONO = "DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono"
_MARGIN = 48
_WIDTH, _HEIGHT = (side - 2 * _MARGIN - 12 for side in A4)
_POINTS_PER_CHART_INCH = 52
_CELL_SIZE, _CELL_PADDING, _WIDEST_CELL = 7, 3.5, 270
_MOST_ROWS, _ROWS_OF_A_LONG_TABLE = 36, 20
_COLORS = Style()


def render(document: Document) -> bytes:
    def footer(canvas: Any, template: Any) -> None:
        canvas.setFont(_SANS, 7.5)
        canvas.setFillColor(_COLORS.muted)
        canvas.drawString(_MARGIN + 6, 28, shortened(document.title, 90))
        canvas.drawRightString(A4[0] - _MARGIN - 6, 28, str(template.page))

    story = [_paragraph(document.title, "title"), _paragraph(document.byline, "aside")]
    story += [flowable for block in document.blocks for flowable in _flowables(block)]
    buffer, margins = io.BytesIO(), {f"{side}Margin": _MARGIN for side in ("left", "right", "top", "bottom")}
    _Pages(buffer, pagesize=A4, title=document.title, author="", creator="FlowMiner", **margins).build(
        story, onFirstPage=footer, onLaterPages=footer
    )
    return buffer.getvalue()


class _Pages(platypus.SimpleDocTemplate):  # type: ignore[misc]
    def afterFlowable(self, flowable: Any) -> None:
        """Give each part and each node a bookmark."""
        if isinstance(flowable, platypus.Paragraph) and flowable.style.name in ("1", "2"):
            key = str(id(flowable))
            self.canv.bookmarkPage(key)
            self.canv.addOutlineEntry(flowable.getPlainText(), key, int(flowable.style.name) - 1)


@cache
def _styles() -> dict[str, ParagraphStyle]:
    for font in (_SANS, _BOLD, _MONO):
        registerFont(TTFont(font, Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font}.ttf")))

    def style(name: str, font: str, size: float, **more: Any) -> ParagraphStyle:
        usual = {"textColor": _COLORS.ink, "spaceAfter": 5}
        return ParagraphStyle(name, fontName=font, fontSize=size, leading=1.4 * size, **usual | more)

    boxed = {"borderPadding": 4, "spaceBefore": 6, "spaceAfter": 11, "leftIndent": 4, "rightIndent": 4}
    styles = [
        style("title", _BOLD, 21),
        style("1", _BOLD, 15, spaceBefore=18, keepWithNext=True, textColor=PALETTE[0]),
        style("2", _BOLD, 12, spaceBefore=18, keepWithNext=True),
        style("3", _BOLD, 9.5, spaceBefore=9, keepWithNext=True),
        style("body", _SANS, 9.5),
        style("aside", _SANS, 8, textColor=_COLORS.muted),
        style("warning", _SANS, 9, backColor="#fff8e8", **boxed),
        style("error", _SANS, 9, backColor="#fdecea", **boxed),
        style("listing", _MONO, 7, spaceAfter=0),
        style("cell", _SANS, _CELL_SIZE),
    ]
    return {one.name: one for one in styles}


def _paragraph(text: str, style: str) -> platypus.Paragraph:
    return platypus.Paragraph(escape(text), _styles()[style])


def _flowables(block: Block) -> Iterator[platypus.Flowable]:
    match block:
        case Heading():
            yield _paragraph(block.text, str(block.level))
        case Text(tone="listing"):
            columns = int(_WIDTH / stringWidth("0", _MONO, _styles()["listing"].fontSize))
            yield platypus.Preformatted(block.text, _styles()["listing"], maxLineLength=columns, newLineChars="    ")
        case Text():
            yield _paragraph(block.text, block.tone)
        case Picture():
            scale = min(_POINTS_PER_CHART_INCH, _WIDTH / block.width, 0.85 * _HEIGHT / block.height)
            yield platypus.Image(io.BytesIO(block.png), block.width * scale, block.height * scale, hAlign="LEFT")
            yield platypus.Spacer(0, 8)
        case Table():
            yield from [_paragraph(block.title, "3")] if block.title else []
            rows = _MOST_ROWS if block.total_rows <= _MOST_ROWS else _ROWS_OF_A_LONG_TABLE
            yield from _tables(block, rows)
            yield from [_paragraph(note, "aside")] if (note := block.omission(rows)) else []


def _tables(table: Table, rows: int) -> Iterator[platypus.Flowable]:
    """A table too wide for the page has its headings and longest column wrapped, then goes on below."""
    lines = [table.columns, *table.rows[:rows]]
    if sum(_column_widths(lines)) > _WIDTH:
        lines[0] = [_folded(name) for name in table.columns]
    widths = _column_widths(lines)
    if (excess := sum(widths) - _WIDTH) > 0 and max(widths) - excess >= _WIDEST_CELL / 2:
        widths[widths.index(max(widths))] -= excess + 0.01
    pieces = [[0]]
    for index in range(1, len(widths)):
        if sum(widths[other] for other in pieces[-1]) + widths[index] > _WIDTH:
            pieces.append([0] if widths[0] + widths[index] <= _WIDTH else [])
        pieces[-1].append(index)
    for piece in pieces:
        cells = [
            [_paragraph(line[i], "cell") if _width(line[i]) > widths[i] else line[i] for i in piece] for line in lines
        ]
        everywhere, header = ((0, 0), (-1, -1)), ((0, 0), (-1, 0))
        looks = [
            ("FONT", *everywhere, _SANS, _CELL_SIZE),
            ("TEXTCOLOR", *everywhere, _COLORS.ink),
            ("VALIGN", *everywhere, "TOP"),
            ("LINEBELOW", *everywhere, 0.4, _COLORS.grid),
            ("BACKGROUND", *header, "#eef2f6"),
            *((f"{side}PADDING", *everywhere, _CELL_PADDING) for side in ("LEFT", "RIGHT")),
            *((f"{side}PADDING", *everywhere, 2) for side in ("TOP", "BOTTOM")),
            *(("ALIGN", (place, 0), (place, -1), "RIGHT") for place, i in enumerate(piece) if table.numeric[i]),
        ]
        yield platypus.Table(cells, [widths[i] for i in piece], style=looks, repeatRows=1, hAlign="LEFT", spaceAfter=7)


def _folded(name: str) -> str:
    """A heading on several lines, broken after its underscores."""
    return name.replace("_", "_\n", 2).replace("misclassification", "misclassi-\nfication") if len(name) > 7 else name


def _column_widths(lines: list[list[str]]) -> list[float]:
    return [min(max(map(_width, column)), _WIDEST_CELL) for column in zip(*lines, strict=True)]


def _width(text: str) -> float:
    return max(stringWidth(line, _SANS, _CELL_SIZE) for line in text.split("\n")) + 2 * _CELL_PADDING
