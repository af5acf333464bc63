"""How a text file separates and quotes its fields, and cutting its text into rows accordingly."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from flowminer.core.columns import Ints
from flowminer.core.errors import DataError
from flowminer.core.reading.formats.page import Record
from flowminer.core.reading.limits import MAX_ROW_BYTES

_DELIMITERS = "\t;|,"
"""The rarer a character is inside values, the earlier it stands, and wins a tie."""
_QUOTES = {"double": '"', "backslash": '"', "single": "'", "none": ""}
_NUMBER_WITH_COMMA = re.compile(r"\W{0,2}\d[\d. ]*,\d+\W{0,2}")
_FOREIGN = re.compile(r'[\t;|]|"|,(?![ \d])|(?<!\d),\d')
"""Left inside a field, these suggest that the fields were cut at the wrong character."""

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoting: str = "double"

    @property
    def quote(self) -> str:
        return _QUOTES[self.quoting]

    def records(self, text: str, first_line: int = 1) -> Iterator[Record]:
        """The lenient, slow way. A space before an opening quote, and a quote inside a field, are taken in stride."""
        lines: Iterator[str] = io.StringIO(text, newline="\n")
        reader = csv.reader(
            (line.strip(" \r\n") + "\n" for line in lines) if self.delimiter == " " else lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.delimiter == " " or bool(self.quote and f"{self.delimiter} {self.quote}" in text),
        )
        line = first_line
        try:
            for cells in reader:
                yield Record(line, cells)
                line = first_line + reader.line_num
        except csv.Error:
            raise DataError(f"Line {line} has a line break of another kind inside it. Save the file again.") from None

    def has_quotes(self, block: bytes) -> bool:
        return bool(self.quote) and self.quote.encode() in block

    def is_well_quoted(self, block: bytes) -> bool:
        """Whether every quote opens a field, closes one or is doubled, so that counting quotes finds the rows."""
        data, quotes = np.frombuffer(block, np.uint8), self._quotes(block)
        borders = np.zeros(256, bool)
        borders[list(f"{self.delimiter}{self.quote}\r\n".encode())] = True
        outside = (data.take(quotes[::2] - 1, mode="clip"), data.take(quotes[1::2] + 1, mode="clip"))
        return all(borders.take(side).all() for side in outside)

    def row_ends(self, block: bytes) -> tuple[Ints, Ints]:
        """In a well-quoted block: where each line ends, and which of those ends also end a row."""
        newlines = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        return newlines, np.flatnonzero(np.searchsorted(self._quotes(block), newlines) % 2 == 0)

    def _quotes(self, block: bytes) -> Ints:
        found = self.has_quotes(block)
        return np.flatnonzero(np.frombuffer(block, np.uint8) == ord(self.quote)) if found else np.arange(0)

    def whole_rows(self, block: bytes, first_line: int, *, last: bool) -> int:
        """How many bytes at the start of the block are whole rows. Refuses a quote that swallows the rows after it."""
        end = block.rfind(b"\n") + 1
        if not self.has_quotes(block):
            return end
        if self.is_well_quoted(block):
            newlines, ends = self.row_ends(block)
            whole = int(newlines[ends[-1]]) + 1 if len(ends) else 0
            if not last or whole == len(block):
                return whole
        quote, delimiter = (re.escape(text.encode()) for text in (self.quote, self.delimiter))
        field = rb"(?<![^\n%b]) *%b(?:[^%b]++|%b%b)*+(%b *(?=[\r\n%b])|%b|\Z)"
        row_start = searched = 0
        for match in re.finditer(field % (delimiter, *[quote] * 5, delimiter, quote), block[:end]):
            row_start = max(row_start, block.rfind(b"\n", searched, match.start()) + 1)
            searched = match.end()
            if not match[1] and not last:
                return row_start
            if not match[1] or (b"\n" in match[0] and block[searched] not in b"\r\n" + self.delimiter.encode()):
                line = first_line + block.count(b"\n", 0, match.start())
                raise DataError(
                    f"The quote that opens on line {line} is not closed, so the lines after it would run together. "
                    'Correct that line, or set quote = "none" if quotes mean nothing in this file.'
                )
        return end


def guess_quoting(sample: str) -> str:
    if re.search(r'(?<!\\)\\"[^,;\t|\r\n"]', sample) and not re.search(r'[^,;\t|\n\\]""[^,;\t|\r\n]', sample):
        return "backslash"
    enclosed = len(re.findall(r"(?<![^,;\t|\n])'[^'\n]*(?:''[^'\n]*)*'(?![^,;\t|\r\n])", sample))
    opened = len(re.findall(r"(?<![^,;\t|\n])'", sample))
    return "single" if enclosed >= max(2, 0.9 * opened) and not re.search(r'(?<![^,;\t|\n])"', sample) else "double"


def guess_delimiter(sample: str, quoting: str) -> str:
    """The character that cuts the most lines into the same number of clean fields."""
    scores = {mark: _score(sample, Dialect(mark, quoting)) for mark in _DELIMITERS if mark in sample}
    best = max(scores, key=scores.__getitem__, default=",")
    first, *rest = [line.strip() for line in sample.splitlines() if line.strip()] or [""]
    numbers = [line for line in rest if "," in line]
    if best == "," and "," not in first and numbers and all(map(_NUMBER_WITH_COMMA.fullmatch, numbers)):
        return ";"  # One column, with decimal commas.
    if scores.get(best, 0) < 0.3 and rest and _score(sample, spaced := Dialect(" ", quoting)) > 0.8:
        # Words have spaces too, so it takes a column of numbers to show that spaces separate fields.
        rows = [record.cells for record in islice(spaced.records(sample), 1, 50) if record.cells]
        columns = zip(*rows, strict=False)
        if len(first.split()) > 1 and any(all(re.fullmatch(r"[-+.\deE]+|NA", c) for c in cells) for cells in columns):
            return " "
    return best if scores.get(best) else ","


def _score(sample: str, dialect: Dialect) -> float:
    rows = [record.cells for record in islice(dialect.records(sample), 200) if any(map(str.strip, record.cells))]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or widths.total() * 4 < len(rows):
        return 0
    width, alike = widths.most_common(1)[0]
    fields = [field for row in rows[-10:] for field in row[:100]]
    clean = 1 - sum(bool(_FOREIGN.search(field)) for field in fields) / len(fields) / 2
    # Some programs leave off the empty fields at the end of a row.
    return (alike + 0.5 * (widths.total() - alike)) / len(rows) * clean * (1 + min(width, 10) / 1000)
