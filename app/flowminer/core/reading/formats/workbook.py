"""Excel and OpenDocument workbooks. Cells keep the type that the sheet gives them; text is read as in a CSV file."""

import datetime
import re
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from flowminer.core.errors import DataError, listed, suggestion
from flowminer.core.reading.formats import damaged
from flowminer.core.reading.formats.footer import FOOTER_ROWS, footer_start
from flowminer.core.reading.formats.layout import SAMPLE_ROWS, find_layout
from flowminer.core.reading.formats.page import Record
from flowminer.core.reading.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, check_size
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.source import Batch, Oddity, Piece, Source
from flowminer.core.results import Message
from flowminer.core.variables import level_text

Row = tuple[int, list[Any]]
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*><[^/]')
_BYTES_PER_CELL = 64
"""While the library holds a sheet."""


class Workbook(Source):
    declares_types = False

    def __init__(self, path: Path, options: ReadOptions, expected: Collection[str], keep_blank: bool) -> None:
        super().__init__()
        try:
            _check_archive(path)
            with CalamineWorkbook.from_path(path) as book:
                rows = self._choose_sheet(book, options.sheet)
        except PasswordError:
            raise DataError(f"{path.name} is protected by a password. Save a copy without one.") from None
        except (CalamineError, zipfile.BadZipFile) as error:
            if path.suffix.lower() == ".zip":
                raise DataError(f"{path.name} is a zip archive. Unpack it, and read the file inside.") from None
            if "limit exceeded" in str(error):
                raise _too_many_cells(path) from None
            raise damaged(path, "a workbook", error) from None
        rows = [row for row in rows if row[0] > (options.skip_lines or 0)]
        layout = find_layout(_records(rows[:SAMPLE_ROWS]), options, self.place, expected)
        self.name_columns(layout.names)
        self.guesses |= layout.guesses
        self.messages += layout.messages
        rows = [row for row in rows if row[0] >= layout.first_line]
        end, footer = footer_start(_records(rows[-FOOTER_ROWS - (options.skip_footer or 0) :]), layout, options)
        rows = [row for row in rows if not end or row[0] < end]
        header = [cell or None for cell in layout.header]
        repeated = {line for line, cells in rows if cells == header} if layout.value_columns else set()
        rows = [row for row in rows if row[0] not in repeated]
        if keep_blank and rows:
            filled, blank = dict(rows), [None] * len(rows[0][1])
            lines = range(layout.first_line, rows[-1][0] + 1)
            rows = [(line, filled.get(line, blank)) for line in lines if line not in repeated]
        columns = zip(*(cells for _, cells in rows), strict=True) if rows else [()] * len(self.names)
        mark = "," if options.decimal == "," else "."
        cells = pa.table([cell_array(column, mark) for column in islice(columns, len(self.names))], self.names)
        oddities = {Oddity.FOOTER: footer, Oddity.REPEATED_HEADER: sorted(repeated)}
        self._batch = partial(Batch, cells, np.array([line for line, _ in rows], np.int64), 1, oddities)

    def pieces(self) -> Iterator[Piece]:
        yield self._batch

    def _choose_sheet(self, book: CalamineWorkbook, wanted: str | None) -> list[Row]:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = self.choices["sheet"] = [sheet.name for sheet in sheets]
        if wanted:
            numbered = {str(number): name for number, name in enumerate(names, 1)}
            if wanted not in names and wanted not in numbered:
                raise DataError(f"The workbook has no sheet '{wanted}'. {suggestion(wanted, names)}")
            return _rows(book, wanted if wanted in names else numbered[wanted])
        # A cover sheet has a few lines of text, and no table.
        best: list[Row] = []
        for sheet in sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible):
            rows = _rows(book, sheet.name)
            is_table = len(rows) > 10 or any(len(cells) - cells.count(None) > 1 for _, cells in rows)
            if is_table or len(rows) > len(best):
                best, self.guesses["sheet"] = rows, sheet.name
            if is_table:
                break
        if best and (others := [name for name in names if name != self.guesses["sheet"]]):
            text = f"The sheet '{self.guesses['sheet']}' was read. Set sheet to read another: {listed(others)}."
            self.messages.append(Message("note", "other_sheets", text))
        return best


def _check_archive(path: Path) -> None:
    """The library unpacks a whole sheet, empty cells and all, and cannot be stopped."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > MAX_WORKBOOK_BYTES:
            raise DataError(
                f"{path.name} unpacks to {size / 2**30:.1f} GB, and the limit for a workbook is "
                f"{MAX_WORKBOOK_BYTES >> 30} GB. Save the sheet as CSV."
            )
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    _check_sheet(path, sheet)


def _check_sheet(path: Path, sheet: IO[bytes]) -> None:
    start = sheet.read(4096)
    stated = _DIMENSION.search(start)
    rows, columns = _reach([(stated[1], stated[2])] if stated else [])
    if rows * columns > MAX_SHEET_CELLS / 10:
        # The stated size also counts cells that are only formatted, which take no memory.
        chunks = chain([start], iter(partial(sheet.read, 2**22), b""))
        rows, columns = map(max, zip(*(_reach(_FILLED_CELL.findall(chunk)) for chunk in chunks), strict=True))
    if rows * columns > MAX_SHEET_CELLS:
        raise _too_many_cells(path)
    check_size(rows, columns, rows * columns * _BYTES_PER_CELL)


def _too_many_cells(path: Path) -> DataError:
    return DataError(
        f"A sheet of {path.name} reaches past the limit of {MAX_SHEET_CELLS:,} cells. "
        "Delete what lies outside the table, or save the sheet as CSV."
    )


def _reach(cells: Sequence[tuple[bytes, bytes]]) -> tuple[int, int]:
    """The last row and column among cells named as in (b"AB", b"12"), which come in the order of their rows."""
    letters = max({column for column, _ in cells}, key=lambda column: (len(column), column), default=b"")
    return int(cells[-1][1]) if cells else 0, sum((c - 64) * 26**power for power, c in enumerate(letters[::-1]))


def _rows(book: CalamineWorkbook, name: str) -> list[Row]:
    """The rows that are not blank, with their numbers on the sheet."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = enumerate(sheet.to_python(empty_as_none=True), sheet.start[0] + 1 if sheet.start else 1)
    return [row for row in rows if any(cell is not None and str(cell).strip() for cell in row[1])]


def _records(rows: Sequence[Row]) -> list[Record]:
    return [Record(line, [_text(cell) or "" for cell in cells]) for line, cells in rows]


def _text(cell: object) -> str | None:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return level_text(cell)
    return None if cell is None else str(cell)


def cell_array(cells: Sequence[Any], mark: str = ".") -> pa.Array:
    """A column in which each cell has a type of its own: numbers or dates if all are, and otherwise text."""
    types = set(map(type, cells)) - {type(None)}
    with suppress(pa.ArrowInvalid):
        if types <= {int, float}:
            return pa.array(cells, pa.int64() if types == {int} else pa.float64())
    if types <= {datetime.date, datetime.datetime}:
        return pa.array(np.array(cells, "datetime64[us]"), from_pandas=True)
    texts = list(map(_text, cells))
    floats = [row for row, cell in enumerate(cells) if isinstance(cell, float)]
    if 2 * sum(cell[:1].isalpha() for cell in cells if isinstance(cell, str)) < len(cells):
        # The number 1.234 among text cells must not be mistaken for 1234 with a thousands mark.
        for row in floats:
            texts[row] = re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", level_text(cells[row])).replace(".", mark)
    return pa.array(texts, pa.string())
