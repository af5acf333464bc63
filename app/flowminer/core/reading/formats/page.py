"""Telling names from data among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple

from flowminer.core.reading.words import MISSING_IN_NUMBERS

Row = Sequence[str]
Sort = Literal["missing", "number", "date", "word"]

_JUDGED_COLUMNS = 100
_NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?[-+]?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)? ?(?:[%€$£₽)-]|Kč|zł|руб\.?)?")
_DATE = re.compile(r"(?!\d+\.\d+$)\d{1,4}[-/.] ?\d\d?(?:[-/.] ?\d{1,4})?(?:[T ][\d:.+\-Z APM]*)?|\d\d?:\d\d[\d:.]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(r"[(\[].*[)\]]|[-=]+")
_UNIT_SIGN = re.compile(r"[(\[%/=°$€£]")


class Record(NamedTuple):
    line: int
    cells: list[str]


def sort_of(cell: str) -> Sort:
    """A rough look at one cell, enough to tell a name from a value."""
    text = cell.strip()
    if text.lower() in MISSING_IN_NUMBERS:
        return "missing"
    return "date" if _DATE.fullmatch(text) else "number" if _NUMBER.fullmatch(text) else "word"


def texts_in(row: Row) -> list[str]:
    return list(filter(None, map(str.strip, row)))


def is_blank(row: Row) -> bool:
    return not any(map(str.strip, row))


def extent(row: Row) -> int:
    """How many cells there are up to the last that is filled."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def _filled(row: Row) -> int:
    return len(texts_in(row[:_JUDGED_COLUMNS]))


class Page:
    """The first rows that are not blank. The later of them show what each column holds."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.rows = [record.cells for record in records]
        self.lines = [record.line for record in records]
        later = self.rows[max(len(self.rows) // 3, 1) :] or self.rows
        self.fields = max(Counter(map(len, later)).items(), key=lambda entry: entry[::-1])[0]
        """How many fields most rows have."""
        self.body = [row for row in later if _filled(row) > 1] or later
        judged = min(self.fields, _JUDGED_COLUMNS)
        self._columns = list(zip_longest(*(row[:judged] for row in self.body), fillvalue=""))
        self._used = [index for index, cells in enumerate(self._columns) if not is_blank(cells)]
        self.value_columns: dict[int, Sort] = {}
        for index in self._used:
            sorts = Counter(map(sort_of, self._columns[index][-40:]))
            if sorts["number"] + sorts["date"] > sorts["word"]:
                self.value_columns[index] = "date" if sorts["date"] > sorts["number"] else "number"

    def table_start(self) -> int:
        """The position of the header, or of the first data row where there is none."""
        rows = self.rows
        if not self.value_columns:
            wide = [index for index, row in enumerate(rows[:50]) if self.is_wide(row)] or [0]
            return max(wide[:5], key=lambda index: self._rank(index)[:2])
        start = next((index for index, row in enumerate(rows) if self._is_data(row)), len(rows))
        if (header := self._header_after_gap(start)) is not None:
            return header
        labels = [index for index, row in enumerate(rows[:start]) if self._may_be_header(row, index)]
        best = max(labels, key=self._rank, default=None)
        if start < len(rows) and self.holds_names(start):
            return best if best is not None and _filled(rows[best]) >= _filled(rows[start]) else start
        if best is None:
            # With no header above it, a row of few values is data too.
            return next((index for index in range(start) if self._is_sparse_data(rows[index])), start % len(rows))
        return best + 1 if best + 1 < start and self._is_lower_header(best + 1) else best

    def holds_names(self, index: int) -> bool:
        row = self.rows[index]
        if len(self.rows) == 1:
            return True
        if self.value_columns:
            values, words = self._tally(row)
            return words >= values or self._names_in_digits(index)
        # Among words alone, a row is data if each of its words comes again in its column.
        below = [other for other in self.rows[index + 1 :] if other != row]
        columns = zip(row, zip_longest(*below), strict=False)
        return len(row) < 2 or not below or not all(cell in column for cell, column in columns)

    def is_wide(self, row: Row) -> bool:
        """Whether it fills more of the table's width than a title would."""
        used = self._used
        is_corner_blank = len(row) == self.fields and _filled(row) == len(used) - 1 and not row[used[0]].strip()
        return _filled(row) * 2 > len(used) or is_corner_blank

    def describes_columns(self, row: Row) -> bool:
        """Whether a row under the header holds units or the like. One with a stray word or two is still data."""
        if all(map(_UNIT.fullmatch, texts_in(row))):
            return True
        values, words = self._tally(row)
        texts = [i for i in self._used if i not in self.value_columns and i < len(row) and row[i].strip()]
        is_all_words = not values and words >= 2 and words * 2 > len(self.value_columns)
        return is_all_words and words > len(texts) and not any(row[i] in self._columns[i] for i in texts)

    def _tally(self, row: Row) -> tuple[int, int]:
        """How many values, and how many words, the row has in the columns of numbers and dates."""
        sorts = Counter(sort_of(row[index]) for index in self.value_columns if index < len(row))
        return sorts["number"] + sorts["date"], sorts["word"]

    def _rank(self, index: int) -> tuple[int, ...]:
        """Among rows that might be the header: the best fitting, then the one after the most blank lines."""
        row = self.rows[index]
        fits = len(row) == self.fields or self.fields - 1 <= extent(row) <= self.fields
        is_units = all(map(_UNIT.fullmatch, texts_in(row)))
        has_values = any(sort_of(cell) in ("number", "date") for cell in row[:_JUDGED_COLUMNS])
        gaps = sum(after - before > 1 for before, after in pairwise(self.lines[: index + 1]))
        # In a single column nothing but its place tells a title from the name.
        place = index if self.fields == 1 else 0
        is_candidate = fits and not is_units and not _is_caption(row)
        return is_candidate, len(texts_in(row[: self.fields])), not has_values, gaps, place

    def _may_be_header(self, row: Row, index: int) -> bool:
        words = self._tally(row)[1]
        return (self.is_wide(row) and (words > 0 or index == 0)) or (words > 1 and len(row) == self.fields)

    def _header_after_gap(self, start: int) -> int | None:
        """A short block such as "Year,2024" may stand above the table, set off by a blank line."""
        for index in range(start + 1, min(start + 15, len(self.rows) // 3 + 1)):
            row = self.rows[index]
            if self.lines[index] - self.lines[index - 1] > 1:
                is_names = len(texts_in(row)) >= len(self._used) and all(sort_of(c) == "word" for c in texts_in(row))
                return index if is_names and row not in self.rows[:index] else None
        return None

    def _is_lower_header(self, index: int) -> bool:
        """Whether this row has the names, and the one above only groups them."""
        texts = texts_in(row := self.rows[index])
        is_full = len(set(texts)) >= len(texts_in(self.rows[index - 1]))
        like_units = any(map(_UNIT_SIGN.search, texts)) or sum(len(text) < 4 for text in texts) * 2 > len(texts)
        return is_full and self.describes_columns(row) and not like_units

    def _is_data(self, row: Row) -> bool:
        values, words = self._tally(row)
        is_wide = len(row) * 2 > self.fields and _filled(row) * 2 > min(len(self._used), _filled(self.body[-1]))
        return values > words and is_wide and not _is_caption(row)

    def _is_sparse_data(self, row: Row) -> bool:
        values, words = self._tally(row)
        return values > 0 and not words and len(row) == self.fields and not _is_caption(row)

    def _names_in_digits(self, index: int) -> bool:
        """Whether a row with values in it is a header all the same, such as region,2021,2022."""
        row, below = self.rows[index], self.rows[index + 1 : index + 6]
        judged = [column for column in self.value_columns if column < len(row)]
        if self._tally(row)[1] and not any(self._tally(other)[1] for other in below):
            return True
        if any(sort_of(row[column]) == "date" and self.value_columns[column] == "number" for column in judged):
            return True
        years = [column for column in judged if _YEAR.fullmatch(row[column].strip())]
        under_years = [other[column].strip() for other in below for column in years if column < len(other)]
        if len(years) * 2 > len(judged) and not all(map(_YEAR.fullmatch, under_years)):
            return True
        return _counts_up(row, judged) and len(below) > 1 and not any(_counts_up(other, judged) for other in below)


def _is_caption(row: Row) -> bool:
    """Such as "Year:,2024" or "# a comment, in two parts", which can pass for a row of a narrow table."""
    return (row[0].rstrip().endswith(":") and not row[-1].rstrip().endswith(":")) or row[0].startswith("# ")


def _counts_up(row: Row, columns: Sequence[int]) -> bool:
    texts = [row[column].strip() for column in columns if column < len(row)]
    return len(texts) > 2 and any(texts == [str(first + step) for step in range(len(texts))] for first in (0, 1))
