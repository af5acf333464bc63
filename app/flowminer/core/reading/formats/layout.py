"""Finding the table on a page of cells: its header among the titles, and where the totals and notes begin."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

from flowminer.core.errors import DataError
from flowminer.core.reading.limits import check_columns
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.words import MISSING_IN_NUMBERS
from flowminer.core.results import Message

SAMPLE_ROWS = 200
FOOTER_ROWS = 20
_JUDGED_COLUMNS = 100

_NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?[-+]?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)? ?(?:[%€$£₽)-]|Kč|zł|руб\.?)?")
_DATE = re.compile(r"\d{1,4}[-/.] ?\d{1,2}(?:[-/.] ?\d{1,4})?(?:[T ][\d:.+\-Z APM]*)?|\d\d?:\d\d[\d:.]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(r"[(\[].*[)\]]|-+|=+")
_TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|summe|gesamt|insgesamt|celkem|součet|итого|всего|razem", re.IGNORECASE)
_NOTE = re.compile(
    r"[#*©]|[-_=]{3}|\(?\d+ (?:rows?|records?)\b|(?:sources?|notes?|zdroj|источник)\s*:|"
    r"(?:generated|created|exported|printed|end of|copyright)\b",
    re.IGNORECASE,
)


class Record(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """As written, one for each column."""
    fields: int
    """How many fields a row usually has; any past the names are empty."""
    first_line: int
    """The data starts on this line, or after it."""
    header: list[str]
    value_columns: frozenset[int]
    """The columns that hold numbers or dates."""
    guesses: dict[str, Any] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def _sort(cell: str) -> str:
    text = cell.strip()
    if text.lower() in MISSING_IN_NUMBERS:
        return "missing"
    return (
        "date" if _DATE.fullmatch(text) and not _is_decimal(text) else "number" if _NUMBER.fullmatch(text) else "word"
    )


def _is_decimal(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _extent(cells: Sequence[str]) -> int:
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell.strip()), 0)


class _Page:
    """The first rows that are not blank, and what the later of them say about each column."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.rows = [record.cells for record in records]
        self.lines = [record.line for record in records]
        later = self.rows[max(len(self.rows) // 3, 1) :] or self.rows
        self.fields = max(Counter(map(len, later)).items(), key=lambda entry: entry[::-1])[0]
        self.body = [row for row in later if _filled(row) > 1] or later
        columns = list(zip_longest(*(row[: min(self.fields, _JUDGED_COLUMNS)] for row in self.body), fillvalue=""))
        self.used = [index for index, cells in enumerate(columns) if not is_blank(cells)]
        self.sorts: dict[int, str] = {}
        for index in self.used:
            sorts = Counter(map(_sort, columns[index][-40:]))
            if sorts["number"] + sorts["date"] > sorts["word"]:
                self.sorts[index] = "date" if sorts["date"] > sorts["number"] else "number"
        self.columns = columns

    def tally(self, row: Sequence[str], columns: Collection[int] | None = None) -> tuple[int, int]:
        """How many values, and how many words, the row has in the columns of numbers and dates."""
        sorts = Counter(_sort(row[index]) for index in columns or self.sorts if index < len(row))
        return sorts["number"] + sorts["date"], sorts["word"]

    def is_wide(self, row: Sequence[str]) -> bool:
        """Whether it fills more of the table's width than a title would."""
        filled = _filled(row[:_JUDGED_COLUMNS])
        is_corner_blank = len(row) == self.fields and filled == len(self.used) - 1 and not row[self.used[0]].strip()
        return filled * 2 > len(self.used) or is_corner_blank

    def find_header(self) -> tuple[int, bool]:
        """The position of the table's first row, and whether that row holds names."""
        if not self.sorts:
            wide = [index for index, row in enumerate(self.rows[:50]) if self.is_wide(row)] or [0]
            first = max(wide[:5], key=lambda index: self._rank(index)[:3])
            cells = [(cell, self.columns[i]) for i, cell in enumerate(self.rows[first][: len(self.columns)])]
            recurs = len(cells) > 1 and all(column.count(cell) > 1 for cell, column in cells)
            return first, not recurs or self.rows[first] in self.rows[first + 1 :] and len(
                set(self.rows[first])
            ) == len(cells) and self.rows.count(self.rows[first]) < 4
        start = next((index for index in range(len(self.rows)) if self._is_data(index)), len(self.rows))
        labels = [index for index in range(start) if self.is_wide(self.rows[index])]
        labels = [index for index in labels if self.tally(self.rows[index])[1] or index == 0]
        best = max(labels, key=self._rank, default=None)
        if start < len(self.rows) and self._names_in_digits(start):
            outdone = best is not None and _filled(self.rows[best]) >= _filled(self.rows[start])
            best = best if outdone else start
        if best is None:
            while (
                start
                and (start == len(self.rows) or len(self.rows[start - 1]) == self.fields > 1)
                and self._is_sparse_data(start - 1)
            ):
                start -= 1
            return min(start, len(self.rows) - 1), False
        return best, True

    def _is_sparse_data(self, index: int) -> bool:
        values, words = self.tally(self.rows[index])
        return values > 0 and not words

    def _rank(self, index: int) -> tuple[Any, ...]:
        """Among rows that might be the header: the best fitting, then the nearest group, then its first row."""
        row = self.rows[index]
        is_caption = row[0].rstrip().endswith(":") or (row[0].startswith("#") and row[0][1:2] in " ")
        fits = len(row) == self.fields or self.fields - 1 <= _extent(row) <= self.fields
        gaps = sum(after - before > 1 for before, after in pairwise(self.lines[: index + 1]))
        is_units = all(_UNIT.fullmatch(cell.strip()) for cell in row if cell.strip())
        values = sum(_sort(cell) in ("number", "date") for cell in row[:_JUDGED_COLUMNS])
        above_data = self.fields == 1 and index
        return fits and not is_units, _filled(row[: self.fields]), not is_caption, values == 0, gaps, above_data

    def _is_data(self, index: int) -> bool:
        row = self.rows[index]
        values, words = self.tally(row)
        if not values or values <= words or len(row) * 2 <= self.fields:
            return False
        if _filled(row[:_JUDGED_COLUMNS]) * 2 <= min(len(self.used), _filled(self.body[-1][:_JUDGED_COLUMNS])):
            return False
        # A caption such as "Year:,2024" can pass for data in a narrow table.
        return not row[0].rstrip().endswith(":")

    def _names_in_digits(self, index: int) -> bool:
        """Whether a row that looks like data is a header, such as region,2021,2022."""
        row, below = self.rows[index], self.rows[index + 1 : index + 6]
        judged = [column for column in self.sorts if column < len(row)]
        if self.tally(row)[1] and not any(self.tally(other)[1] for other in below):
            return True
        if any(_sort(row[column]) == "date" and self.sorts[column] == "number" for column in judged):
            return True
        years = [column for column in judged if _YEAR.fullmatch(row[column].strip())]
        if len(years) * 2 > len(judged) and not all(
            _YEAR.fullmatch(other[column].strip()) for other in below for column in years if column < len(other)
        ):
            return True
        return _counts_up(row, judged) and len(below) > 1 and not any(_counts_up(other, judged) for other in below)

    def is_units(self, row: Sequence[str]) -> bool:
        """A row under the header that describes the columns. One with a stray word or two is still data."""
        cells = [cell.strip() for cell in row if cell.strip()]
        if all(map(_UNIT.fullmatch, cells)) and any(len(cell) > 2 for cell in cells):
            return True
        values, words = self.tally(row)
        texts = [index for index in self.used if index not in self.sorts and index < len(row) and row[index].strip()]
        has_own_text = any(row[index] in self.columns[index] for index in texts)
        return not values and words >= 2 and words * 2 > len(self.sorts) and words > len(texts) and not has_own_text


def _counts_up(row: Sequence[str], columns: Sequence[int]) -> bool:
    texts = [row[column].strip() for column in columns if column < len(row)]
    return len(texts) > 2 and any(texts == [str(first + step) for step in range(len(texts))] for first in (0, 1))


def find_layout(records: Sequence[Record], options: ReadOptions, place: str, expected: Collection[str] = ()) -> Layout:
    """`records` are the first rows after any that `skip_lines` names. `expected` are names that the header has."""
    records = [record for record in records if not is_blank(record.cells)]
    if not records:
        remedy = "Lower skip_lines." if options.skip_lines else "Choose a file with a table in it."
        raise DataError(f"There is nothing to read: no {place} has any text. {remedy}")
    page = _Page(records)
    check_columns(page.fields)
    first, has_header = page.find_header() if len(records) > 1 else (0, True)
    wanted = set(expected)
    named = (index for index, row in enumerate(page.rows) if wanted and wanted <= set(map(str.strip, row)))
    if (known := next(named, None)) is not None:
        first, has_header = known, True
    if options.skip_lines is not None and first:
        first, has_header = 0, not page._is_data(0) or page._names_in_digits(0)
    header_rows = int(has_header) if options.header_rows is None else options.header_rows
    if options.skip_lines is None and header_rows > 1:
        first = max(first + 1 - header_rows, 0) if first else 0
    start = first + header_rows
    skipped = options.skip_after_header
    if skipped is None:
        skipped = int(header_rows > 0 and start + 1 < len(records) and page.is_units(page.rows[start]))

    header, data = page.rows[first:start], page.rows[start + skipped :]
    names = _joined(header) if header else [""] * max(page.fields, len(data[0]) if data else 0)
    filled_below = (i + 1 for i in range(_extent(names), len(names)) if _is_used(data, i, always=place == "row"))
    names = names[: max([_extent(names), *filled_below])] if header else names
    guesses = {"skip_lines": page.lines[first] - 1, "header_rows": header_rows, "skip_after_header": skipped or None}
    guesses = {name: value for name, value in guesses.items() if getattr(options, name) is None and value is not None}
    first_line = page.lines[start + skipped] if data else page.lines[-1] + 1 + sum(c.count("\n") for c in page.rows[-1])
    messages = _messages(page, first, guesses, place)
    fields = max(len(names), page.fields if header and _extent(page.body[-1]) <= len(names) else 0)
    return Layout(names, fields, first_line, header[-1] if header else [], frozenset(page.sorts), guesses, messages)


def _is_used(data: Sequence[Sequence[str]], column: int, *, always: bool) -> bool:
    """Under a header that ends in a delimiter, a rare value in the last column is an extra field."""
    filled = sum(column < len(row) and bool(row[column].strip()) for row in data)
    return always or filled > 0.1 * len(data)


def _joined(header: Sequence[Sequence[str]]) -> list[str]:
    """One name from several rows. A name in an upper row spans the blanks to its right, as a merged cell does."""
    width = max(map(len, header))
    *upper, lowest = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in header]
    for row in upper:
        for index in range(1, width):
            row[index] = row[index] or (row[index - 1] if lowest[index] else "")
    return [" ".join(filter(None, parts)) for parts in zip(*upper, lowest, strict=True)]


def _messages(page: _Page, first: int, guesses: dict[str, Any], place: str) -> list[Message]:
    messages, line = [], page.lines[first]
    if first:
        # Titles are narrow. Skipping anything as wide as the table deserves a look.
        level = "warning" if any(map(page.is_wide, page.rows[:first])) else "note"
        text = f"The table starts on {place} {line}; what stands above was skipped. Set skip_lines if that is wrong."
        messages.append(Message(level, "titles_skipped", text))  # type: ignore[arg-type]
    if guesses.get("header_rows") == 0:
        text = f"The first row, on {place} {line}, looks like data, so the columns were numbered. "
        messages.append(Message("warning", "no_header", text + "If it holds their names, set header_rows = 1."))
    if guesses.get("skip_after_header"):
        text = (
            f"The row under the header on {place} {line} holds no values, and was left out as units or descriptions. "
        )
        messages.append(Message("warning", "units_skipped", text + "Set skip_after_header = 0 to keep it."))
    return messages


def footer_rows(tail: Sequence[Record], layout: Layout) -> int:
    """How many of the last rows, none of them blank, are totals or notes. The first of `tail` is taken for data."""
    labels = Counter(next(filter(None, map(str.strip, record.cells))) for record in tail)
    count = 0
    for index in range(len(tail) - 1, 0, -1):
        spanned = sum(cell.count("\n") for cell in tail[index - 1].cells)
        after_gap = tail[index].line - tail[index - 1].line - spanned > 1
        if _is_footer(tail[index].cells, layout, labels, after_gap=after_gap):
            count = len(tail) - index
        elif not _is_misfit(tail[index].cells, layout):
            break
        elif after_gap:
            count = len(tail) - index
    return count


def _is_footer(cells: Sequence[str], layout: Layout, labels: Counter[str], *, after_gap: bool) -> bool:
    label = next(filter(None, map(str.strip, cells)))
    if _TOTAL.fullmatch(label.rstrip(": ")):
        words = sum(_sort(cell) == "word" for cell in cells)
        return labels[label] == 1 and words == 1 and bool(layout.value_columns)
    if len(layout.names) < 2 or _sort(label) != "word":
        return False
    if _NOTE.match(label) and labels[label] == 1:
        return _filled(cells) == 1 or _is_misfit(cells, layout)
    is_alone = _filled(cells) == 1 and bool(cells[0].strip())
    is_sentence = len(label.split()) > 2
    return is_alone and (0 in layout.value_columns or (len(cells) == 1 and (is_sentence or after_gap)))


def _is_misfit(cells: Sequence[str], layout: Layout) -> bool:
    """A row with words where numbers or dates belong, and no data of its own."""
    sorts = {index: _sort(cells[index]) for index in layout.value_columns if index < len(cells)}
    tally = Counter(sorts.values())
    if sorts.get(0) == "word" and len(layout.names) > 1:
        return len(cells) != layout.fields or tally["word"] * 2 > len(sorts) or _filled(cells) < len(layout.names)
    has_values = tally["number"] + tally["date"] > 0
    return not has_values and bool(layout.value_columns) and (tally["word"] > 0 or len(cells) < len(layout.names))
