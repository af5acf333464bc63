"""Delimited text. It is cut into blocks of whole rows, which Arrow parses on all cores.

A block with anything irregular in it goes through Python's slower, lenient parser, which also knows its line numbers.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from flowminer.core.columns import Ints
from flowminer.core.errors import DataError
from flowminer.core.reading.formats.dialect import Dialect, guess_delimiter, guess_quoting
from flowminer.core.reading.formats.footer import FOOTER_ROWS, footer_start
from flowminer.core.reading.formats.layout import SAMPLE_ROWS, find_layout
from flowminer.core.reading.formats.page import Record, is_blank
from flowminer.core.reading.formats.ragged import fitted
from flowminer.core.reading.formats.regular import Block, parse_regular
from flowminer.core.reading.formats.text import HEAD_BYTES, TextFile
from flowminer.core.reading.limits import MAX_ROW_BYTES, check_columns
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.source import Batch, Oddity, Piece, Source
from flowminer.core.reading.words import to_mask
from flowminer.core.writing import unguarded

_BLOCK_BYTES = 8 * 2**20
_BYTES_PER_COLUMN = 2**15
"""A wide table gets larger blocks, since each column of each block costs a few calls."""
_SAMPLE_BYTES = 2**15
_DECLARED_DELIMITER = re.compile(rb'"?sep=([\t -~])"?[,;\t]*\r?\n', re.IGNORECASE)
_ESCAPE = re.compile(rb'\\(["\\])')
_LEADING_APOSTROPHE = re.compile(rb"""'(?<![^\n\t,;|"]')""")
_NOT_TABLES = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:|\s*<(?:\?xml|!doctype|html|table)', re.IGNORECASE)


class DelimitedFile(Source):
    declares_types = False
    place = "line"

    def __init__(self, path: Path, options: ReadOptions, expected: Collection[str], keep_blank: bool) -> None:
        super().__init__()
        self._text, self._options, self._keep_blank = (
            TextFile(path, options.encoding, self.messages),
            options,
            keep_blank,
        )
        head = next(self._text.chunks(HEAD_BYTES))[0]
        self._only_returns = bool(re.match(rb"[^\r\n]*\r+(?![\r\n])", head))
        head = _with_newlines(head) if self._only_returns else head
        declared = _DECLARED_DELIMITER.match(head)
        skipped = max(options.skip_lines or 0, bool(declared))
        self._dialect = self._find_dialect(
            _after_lines(head, skipped) or head, declared[1].decode() if declared else ""
        )
        self.usual_decimal = "," if self._dialect.delimiter == ";" else "."

        records: list[Record] = []
        for block in self._blocks(skipped + 1, HEAD_BYTES):
            found = self._dialect.records(block.data.decode(), block.first_line)
            records += islice((record for record in found if not is_blank(record.cells)), SAMPLE_ROWS)
            check_columns(min((len(record.cells) for record in records), default=0))
            if len(records) > 5:
                break
        self._layout = layout = find_layout(records, options, self.place, expected)
        self.name_columns(unguarded(pa.array(layout.names, pa.string())).to_pylist())
        self.guesses |= layout.guesses
        self.messages += layout.messages

    def _find_dialect(self, head: bytes, declared: str) -> Dialect:
        options = self._options
        end = max(head.rfind(b"\n", 0, _SAMPLE_BYTES) + 1, len(head) - len(_after_lines(head, 8)))
        sample = head[: end if len(head) > _SAMPLE_BYTES else None].decode(errors="ignore").replace("\r", "")
        if _NOT_TABLES.match(sample):
            raise DataError(f"{self._text.path.name} holds JSON, XML or a web page, not a table. Save it as CSV.")
        quoting = guess_quoting(sample) if options.quote == "auto" else options.quote
        delimiter = options.delimiter or declared or guess_delimiter(sample, quoting)
        if not options.encoding:
            self.guesses["encoding"] = self._text.encoding or "utf-8"
        if not options.delimiter:
            self.guesses["delimiter"] = {"\t": "tab", " ": "space"}.get(delimiter, delimiter)
        if options.quote == "auto" and quoting != "double":
            self.guesses["quote"] = quoting
        return Dialect(delimiter, quoting)

    def pieces(self) -> Iterator[Piece]:
        return self.pieces_with_numbers({})

    def pieces_with_numbers(self, marks: Mapping[str, str]) -> Iterator[Piece]:
        mark = "," if "," in marks.values() else "."
        numbers = {index for index, name in enumerate(self.names) if marks.get(name) == mark}
        size = min(max(_BLOCK_BYTES, _BYTES_PER_COLUMN * len(self.names)), 4 * _BLOCK_BYTES)
        for block in self._blocks(self._layout.first_line, size):
            if "encoding" in self.guesses and self._text.encoding:
                self.guesses["encoding"] = self._text.encoding
            yield partial(self._batch, block, numbers, mark)

    def _chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        """The text, with its line breaks and quotes in the usual form."""
        held = b""
        for chunk, share in self._text.chunks(size):
            if self._only_returns:
                chunk = _with_newlines(chunk)
            if self._dialect.quoting == "backslash":
                text = held + chunk
                end = len(text.rstrip(b"\\")) if chunk else len(text)
                chunk, held = _ESCAPE.sub(lambda match: match[1].replace(b'"', b'""'), text[:end]), text[end:]
            yield chunk, share

    def _blocks(self, first_line: int, size: int) -> Iterator[Block]:
        """Whole rows from that line on. A short end joins the block before it, so that a footer is in one piece."""
        line, left, chunks = 1, b"", self._chunks(size)
        ahead: tuple[bytes, float] | None = next(chunks)
        while ahead:
            (chunk, share), ahead = ahead, next(chunks, None)
            while ahead and len(ahead[0]) < HEAD_BYTES // 4:
                chunk, ahead = chunk + ahead[0], next(chunks, None)
            data = left + chunk
            if not ahead:
                data = data.removesuffix(b"\x1a")  # The end-of-file mark of DOS
                data += b"" if data.endswith(b"\n") else b"\n"
            if line < first_line:
                rest = _after_lines(data, first_line - line)
                line, data = line + data.count(b"\n", 0, len(data) - len(rest)), rest
            end = self._dialect.whole_rows(data, line, last=not ahead)
            block, left = data[:end], data[end:]
            lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            if block or not ahead:
                yield Block(block, line, lines, min(share, 0.999) if ahead else 1)
            line += lines
            if len(left) > MAX_ROW_BYTES:
                raise DataError(
                    f"The row on line {line} is longer than {MAX_ROW_BYTES >> 20} MB, the limit. "
                    "Look there for a quote that is not closed, and check that the file is a table."
                )

    def _batch(self, block: Block, numbers: Collection[int], mark: str) -> Batch:
        oddities = {}
        if block.share == 1:
            block, oddities[Oddity.FOOTER] = self._without_footer(block)
        parse = partial(parse_regular, block, self._dialect, self.names, self._layout.fields)
        is_guarded = b"'" in block.data and _LEADING_APOSTROPHE.search(block.data)
        if numbers and not is_guarded and (parsed := parse(numbers, mark)):
            return Batch(*parsed, block.share, oddities)
        if parsed := parse():
            cells, lines = parsed
        else:
            found = list(self._dialect.records(block.data.decode(), block.first_line))
            records, odd = fitted(found, self._layout, self._options)
            oddities |= odd
            columns = zip(*(record.cells for record in records), strict=True) if records else [()] * len(self.names)
            cells = pa.table([pa.array([cell or None for cell in c], pa.string()) for c in columns], self.names)
            lines = np.array([record.line for record in records], np.int64)
        blank = lines[:0] if self._keep_blank else _rows_equal_to(cells, [""] * len(self.names))
        header = [cell.strip() for cell in self._layout.header[: len(self.names)]]
        # In a table of words alone, a row can equal the header by chance.
        repeated = _rows_equal_to(cells, header) if header and self._layout.value_columns else blank[:0]
        oddities |= {Oddity.REPEATED_HEADER: lines[repeated].tolist()} if len(repeated) else {}
        if len(blank) or len(repeated):
            kept = np.delete(np.arange(len(lines)), np.concatenate([blank, repeated]))
            cells, lines = cells.take(kept), lines[kept]
        if is_guarded:
            cells = pa.table(list(map(unguarded, cells.columns)), self.names)
        return Batch(cells, lines, block.share, oddities)

    def _without_footer(self, block: Block) -> tuple[Block, list[int]]:
        data, line = block.data, block.first_line
        if self._dialect.is_well_quoted(data):
            newlines, ends = self._dialect.row_ends(data)
            filled = np.searchsorted(newlines[ends], len(data.rstrip(b' \t\r\n"' + self._dialect.delimiter.encode())))
            if (before := filled - 3 * (FOOTER_ROWS + (self._options.skip_footer or 0))) > 0:
                data, line = data[newlines[ends[before]] + 1 :], line + int(ends[before]) + 1
        start, lines = footer_start(list(self._dialect.records(data.decode(), line)), self._layout, self._options)
        if start:
            kept = block.data[: len(block.data) - len(_after_lines(data, start - line))]
            block = block._replace(data=kept, lines=start - block.first_line)
        return block, lines


def _with_newlines(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _after_lines(data: bytes, count: int) -> bytes:
    """What follows that many lines, or the last whole line if there are fewer."""
    start = 0
    for _ in range(count):
        if not (found := data.find(b"\n", start) + 1):
            break
        start = found
    return data[start:]


def _rows_equal_to(cells: pa.Table, texts: list[str]) -> Ints:
    rows = np.arange(len(cells))
    for column, text in zip(cells.columns, texts, strict=False):
        left = column if len(rows) == len(cells) else column.take(rows)
        same = pc.equal(pc.utf8_trim(left, " \t\ufeff\u00a0"), text).fill_null(not text)
        rows = rows[to_mask(same.combine_chunks())]
        if not len(rows):
            break
    return rows
