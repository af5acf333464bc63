"""Writing tables to CSV, Excel and Parquet. A file appears whole or not at all."""

import datetime
import gzip
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flowminer.core.columns import Column
from flowminer.core.errors import DataError
from flowminer.core.files import atomic_path
from flowminer.core.parallel import CORES, parallel_map, row_blocks

FORMULA = r"'*\s*(?:=|[-+@].*(?:[|!]|[A-Za-z][\w.]*\s*\())"
"""Text that a spreadsheet would run. -5 and +44 (20) 79 are not: after a sign it takes a call or a link to do harm.

Apostrophes before it count as well, so that the one added in a CSV file can always be taken off again.
"""
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767

Write = Callable[[pa.Table], None]
_DELIMITERS = {".csv": ",", ".txt": "\t", ".tsv": "\t"}


def as_spreadsheet_text(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value, re.DOTALL) else value


def unguarded(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The texts of a CSV file, without the apostrophes that `as_spreadsheet_text` added."""
    return pc.replace_substring_regex(texts, f"(?s)^'({FORMULA})", r"\1")


def in_one_piece(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(array, pa.Array):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def to_arrow(column: Column | pd.Series) -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Python objects of several types
        array = pa.array([None if pd.isna(value) is True else str(value) for value in column], pa.string())
    array = in_one_piece(array)
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def as_texts(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Numbers in full, whole ones without a decimal point, and dates in ISO 8601, with a time only if it has one."""
    array, types = in_one_piece(array), pa.types
    if types.is_dictionary(array.type):
        return as_texts(array.dictionary_decode())
    if types.is_floating(array.type):
        numbers = array.cast(pa.float64()).to_numpy(zero_copy_only=False)
        # Arrow gives an exponent to anything from 1e10, and ids are that long.
        long = (np.abs(numbers) >= 1e10) & (np.abs(numbers) < 1e16) & (numbers == np.trunc(numbers))
        texts = pa.array(numbers, from_pandas=True).cast(pa.string())
        return pc.replace_with_mask(texts, pa.array(long), as_texts(pa.array(numbers[long].astype(np.int64))))
    if types.is_boolean(array.type):
        return pc.if_else(array, "True", "False")
    if types.is_timestamp(array.type) or types.is_time(array.type):
        texts = pc.replace_substring_regex(array.cast(pa.string()), r"\.0+($|[-+Z])", r"\1")
        return pc.replace_substring_regex(texts, " 00:00:00$", "")
    if types.is_nested(array.type) or types.is_duration(array.type) or "binary" in str(array.type):
        values = array.to_pylist()
        return pa.array([v.hex() if isinstance(v, bytes) else None if v is None else str(v) for v in values], "string")
    return array.cast(pa.string())


def check_writable(path: Path) -> None:
    if _suffix(path) not in _DELIMITERS and path.suffix.lower() not in (".xlsx", ".parquet"):
        raise DataError(
            f"Cannot tell how to write {path.name}. End its name in .csv, .tsv, .csv.gz, .xlsx or .parquet."
        )
    if path.is_dir():
        raise DataError(f"{path} is a folder. Give the name of a file.")


@contextmanager
def table_writer(path: Path, *, guard_formulas: bool = True) -> Iterator[Callable[[pa.Table | pd.DataFrame], None]]:
    """A function to call with each batch of rows. The file's name chooses the format."""
    check_writable(path)
    with atomic_path(path) as scratch:
        writer: AbstractContextManager[Write]
        if path.suffix.lower() == ".xlsx":
            writer = _excel_writer(scratch)
        elif path.suffix.lower() == ".parquet":
            writer = _parquet_writer(scratch)
        else:
            writer = _text_writer(scratch, _DELIMITERS[_suffix(path)], guard_formulas)
        with writer as write:
            yield lambda rows: write(_arrow_table(rows))


def write_table(frame: pd.DataFrame, path: Path, *, guard_formulas: bool = True) -> None:
    with table_writer(path, guard_formulas=guard_formulas) as write:
        write(frame)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """UTF-8 with commas, whatever the file is called."""
    with atomic_path(path) as scratch, _text_writer(scratch, ",", guard_formulas=True) as write:
        write(_arrow_table(frame))


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _arrow_table(rows: pa.Table | pd.DataFrame) -> pa.Table:
    if isinstance(rows, pa.Table):
        return rows
    return pa.table([to_arrow(column) for _, column in rows.items()], list(map(str, rows.columns)))


@contextmanager
def _text_writer(path: Path, delimiter: str, guard_formulas: bool) -> Iterator[Write]:
    def fields(column: pa.Array | pa.ChunkedArray) -> pa.Array:
        texts = as_texts(column)
        if pa.types.is_primitive(column.type):
            return texts
        # Few columns have anything to guard or quote, and a search of their bytes shows it quickly.
        _, offsets, data = texts.buffers()
        start, end = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]]
        content = data[start:end].to_pybytes() if data else b""
        if guard_formulas and any(sign in content for sign in b"=(|!"):
            texts = pc.replace_substring_regex(texts, f"(?s)^({FORMULA})", r"'\1")
        if any(special in content for special in b',;\t"\r\n'):
            quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
            # A spreadsheet may split at another delimiter than ours, and so find a formula in mid-text.
            texts = pc.if_else(pc.match_substring_regex(texts, '[,;\t"\r\n]'), quoted, texts)
        return texts

    def text_of(table: pa.Table) -> pa.Buffer:
        columns = [fields(column) for column in table.columns]
        absent = '""' if len(columns) == 1 else ""
        rows = pc.binary_join_element_wise(*columns, delimiter, null_handling="replace", null_replacement=absent)
        return pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0].as_buffer()

    with gzip.open(path, "wb", compresslevel=3) if path.suffix.lower() == ".gz" else path.open("wb") as file:

        def write(table: pa.Table) -> None:
            if not file.tell():
                file.write(delimiter.join(fields(pa.array(table.column_names, "string")).to_pylist()).encode() + b"\n")
            blocks = [table[rows] for rows in row_blocks(len(table), table.num_columns)]
            for start in range(0, len(blocks), 2 * CORES):
                for text in parallel_map(text_of, blocks[start : start + 2 * CORES]):
                    file.writelines([text, b"\n"])

        yield write


@contextmanager
def _parquet_writer(path: Path) -> Iterator[Write]:
    import pyarrow.parquet as pq

    writers: list[pq.ParquetWriter] = []

    def write(table: pa.Table) -> None:
        if not writers:
            texts = [field.name for field in table.schema if not pa.types.is_primitive(field.type)]
            others = [field.name for field in table.schema if pa.types.is_primitive(field.type)]
            options = {"use_dictionary": texts, "write_statistics": others, "write_batch_size": 2**14}
            writers.append(pq.ParquetWriter(path, table.schema, **options))
        writers[0].write_table(table.cast(writers[0].schema))

    try:
        yield write
    finally:
        for writer in writers:
            writer.close()


@contextmanager
def _excel_writer(path: Path) -> Iterator[Write]:
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        yield _Sheet(book).write


class _Sheet:
    """Text is only ever written as text, so nothing in it can become a formula or a link."""

    def __init__(self, book: Any) -> None:
        self._sheet, self._rows = book.add_worksheet("Data"), 0
        self._bold = book.add_format({"bold": True})
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write(self, table: pa.Table) -> None:
        if self._rows + len(table) > EXCEL_ROWS or table.num_columns > EXCEL_COLUMNS:
            raise DataError(
                f"An Excel sheet holds {EXCEL_ROWS:,} rows of {EXCEL_COLUMNS:,} columns, and this table is larger. "
                "Save as .csv or .parquet."
            )
        if not self._rows:
            self._write_header(table.schema)
        for rows in row_blocks(len(table), 8 * table.num_columns):
            for cells in zip(*map(_excel_values, table[rows].columns), strict=True):
                self._rows += 1
                for column, value in enumerate(cells):
                    if value is not None:
                        self._write_cell(self._rows, column, value)

    def _write_header(self, schema: pa.Schema) -> None:
        self._sheet.freeze_panes(1, 0)
        for column, field in enumerate(schema):
            least = 19 if pa.types.is_temporal(field.type) else 11
            self._sheet.set_column(column, column, min(max(len(field.name) + 2, least), 40))
            self._sheet.write_string(0, column, field.name, self._bold)

    def _write_cell(self, row: int, column: int, value: object) -> None:
        sheet = self._sheet
        if isinstance(value, float):
            sheet.write_number(row, column, value)
        elif isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, datetime.datetime) and value.year > 1900:
            sheet.write_datetime(row, column, value, self._day if value.time() == datetime.time() else self._moment)
        elif len(text := str(value)) > EXCEL_CHARACTERS:
            raise DataError(
                f"Row {row:,} has text of over {EXCEL_CHARACTERS:,} characters, more than an Excel cell holds. "
                "Save as .csv or .parquet."
            )
        elif text.startswith("<r>") and text.endswith("</r>"):
            # The library would take this for its own markup, and copy it into the file unescaped.
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, column, text)


def _excel_values(column: pa.ChunkedArray) -> list[object]:
    """Excel keeps 15 digits of a whole number, so longer ones are written as text."""
    types, stored = pa.types, column.type
    if types.is_timestamp(stored) or types.is_date(stored):
        clock = pc.local_timestamp(column) if types.is_timestamp(stored) else column
        return clock.cast(pa.timestamp("us"), safe=False).to_pylist()
    if types.is_integer(stored) or types.is_floating(stored) or types.is_decimal(stored):
        return [_excel_number(number) for number in column.to_pylist()]
    return (column if types.is_boolean(stored) else as_texts(column)).to_pylist()


def _excel_number(number: float | None) -> float | str | None:
    if number is None or number != number:
        return None
    is_long = abs(number) >= 1e15 and (not isinstance(number, float) or abs(number) == np.inf)
    return str(number) if is_long else float(number)
