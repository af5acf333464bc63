"""Rows with more or fewer fields than the header. Nothing is shifted or dropped in silence."""

from collections.abc import Sequence

from flowminer.core.errors import DataError, counted
from flowminer.core.reading.formats.layout import Layout
from flowminer.core.reading.formats.page import Record, is_blank
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.source import Oddity


def fitted(
    records: Sequence[Record], layout: Layout, options: ReadOptions
) -> tuple[list[Record], dict[Oddity, list[int]]]:
    """The rows, each with one cell for each column."""
    width, kept = len(layout.names), []
    oddities: dict[Oddity, list[int]] = {}
    for line, cells in records:
        if len(cells) != width and is_blank(cells):
            continue
        oddity = None
        if len(cells) < width:
            oddity = Oddity.SHORT_ROWS
        elif not is_blank(cells[width:]):
            if options.extra_fields == "refuse":
                raise _extra_fields(line, cells, width)
            oddity = Oddity.ROWS_SKIPPED if options.extra_fields == "skip_row" else Oddity.ROWS_CUT
        elif len(cells) > layout.fields:
            oddity = Oddity.EMPTY_EXTRA_FIELDS
        if oddity:
            oddities.setdefault(oddity, []).append(line)
        if oddity != Oddity.ROWS_SKIPPED:
            kept.append(Record(line, cells if len(cells) == width else (cells + [""] * width)[:width]))
    return kept, oddities


def _extra_fields(line: int, cells: Sequence[str], width: int) -> DataError:
    extra = next(cell.strip() for cell in cells[width:] if cell.strip())
    return DataError(
        f"The row on line {line} has {len(cells):,} fields, but the table has {counted(width, 'column')}; "
        f"the extra field is '{extra[:40]}'. If a value holds the delimiter, put it in quotes. "
        'Otherwise check delimiter and skip_lines, or set extra_fields to "skip_row" or "cut".'
    )
