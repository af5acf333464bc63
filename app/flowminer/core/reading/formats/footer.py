"""Finding the totals and notes under a table."""

import re
from collections import Counter
from collections.abc import Sequence

from flowminer.core.reading.formats.layout import Layout
from flowminer.core.reading.formats.page import Record, Row, is_blank, sort_of, texts_in
from flowminer.core.reading.options import ReadOptions

FOOTER_ROWS = 20
"""The most that is guessed."""

_TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|summe|gesamt|insgesamt|celkem|součet|итого|всего|razem", re.IGNORECASE)
_NOTE = re.compile(
    r"[#*©]\D|[-_=`]{3}|\(?\d+ (?:rows?|records?)\b|(?:sources?|notes?|zdroj|источник)\s*:|"
    r"(?:generated|created|exported|printed|end of|copyright)\b.",
    re.IGNORECASE,
)


def footer_start(tail: Sequence[Record], layout: Layout, options: ReadOptions) -> tuple[int | None, list[int]]:
    """The line where the footer starts, if there is one, and the lines to report. `tail` ends the file."""
    rows = [record for record in tail if not is_blank(record.cells)]
    count = _footer_rows(rows[-FOOTER_ROWS:], layout) if options.skip_footer is None else options.skip_footer
    lines = [record.line for record in rows[max(len(rows) - count, 0) :]]
    return (lines[0] if lines else None), lines if options.skip_footer is None else []


def _footer_rows(tail: Sequence[Record], layout: Layout) -> int:
    """Going up from the end: rows that cannot be data count only under a total, a note or a blank line."""
    labels = Counter(texts_in(record.cells)[0] for record in tail)
    count = 0
    for index in range(len(tail) - 1, 0, -1):
        above, (line, row) = tail[index - 1], tail[index]
        after_gap = line - above.line - sum(cell.count("\n") for cell in above.cells) > 1
        is_footer = labels[texts_in(row)[0]] == 1 and _is_footer(row, above.cells, layout, after_gap=after_gap)
        if not is_footer and not _is_misfit(row, layout):
            break
        if is_footer or after_gap:
            count = len(tail) - index
    # What runs all the way up is the way this table's rows look.
    return 0 if count == FOOTER_ROWS - 1 else count


def _is_footer(row: Row, above: Row, layout: Layout, *, after_gap: bool) -> bool:
    label, *others = texts_in(row)
    if _TOTAL.fullmatch(label.rstrip(": ")):
        return bool(layout.value_columns) and not any(sort_of(cell) == "word" for cell in others)
    if sort_of(label) != "word" or len(layout.names) < 2:
        return False
    is_short = len(row) < min(len(layout.names), len(above) + (len(above) == 1) * 2)
    if _NOTE.match(label):
        return _is_misfit(row, layout) or (not others and (is_short or " " in label))
    is_alone = not others and bool(row[0].strip())
    return is_alone and (0 in layout.value_columns or (is_short and (after_gap or len(label.split()) > 2)))


def _is_misfit(row: Row, layout: Layout) -> bool:
    """A row with words where numbers or dates belong, and no data of its own."""
    sorts = {index: sort_of(row[index]) for index in layout.value_columns if index < len(row)}
    tally, width = Counter(sorts.values()), len(layout.names)
    if sorts.get(0) == "word" and width > 1:
        return len(row) != layout.fields or tally["word"] * 2 > len(sorts) or len(texts_in(row)) < width
    has_values = tally["number"] + tally["date"] > 0
    return not has_values and (tally["word"] > 0 or len(row) < width)
