"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from flowminer.core.errors import DataError
from flowminer.core.reading.cells import Cells
from flowminer.core.reading.formats.text import HEAD_BYTES, TextFile
from flowminer.core.reading.limits import MAX_ROW_BYTES
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.source import Batch, Piece, Source

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_FIELD = re.compile(rf"(?:^|[,\t])\s*((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*) *")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_CELLS_PER_BATCH = 200_000


class ArffFile(Source):
    place = "line"

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__()
        self._text = TextFile(path, options.encoding, self.messages)
        names = []
        self._types: list[str] = []
        self._zeros: list[str] = []
        for number, line, _ in self._lines():
            self._data_line = number
            if line.lower().startswith("@data"):
                break
            if attribute := _ATTRIBUTE.match(line):
                names.append(_unquoted(attribute[1]) or "")
                self._declare(attribute[2])
        else:
            raise DataError(f"{path.name} has no @data line, so it is not ARFF. If it is CSV, rename it.")
        self.name_columns(names)

    def _declare(self, declared: str) -> None:
        kind = "nominal" if declared.startswith("{") else re.split(r"[\s\[(%]", declared.lower())[0]
        if kind not in ("nominal", "numeric", "real", "integer", "string", "date"):
            raise DataError(f"The attribute on line {self._data_line} is '{kind}', which cannot be read. Remove it.")
        self._types.append(declared if kind == "date" else kind)
        # A sparse row leaves out zeros, and a nominal attribute's first value.
        self._zeros.append(_fields(declared[1 : declared.rfind("}")])[0] if kind == "nominal" else "0")

    def _lines(self) -> Iterator[tuple[int, str, float]]:
        number, left = 0, b""
        for chunk, share in self._text.chunks(HEAD_BYTES):
            *lines, left = (left + (chunk or b"\n")).split(b"\n")
            if len(left) > MAX_ROW_BYTES:
                raise DataError(
                    f"Line {number + 1} is longer than {MAX_ROW_BYTES >> 20} MB, the limit. Check the file."
                )
            for line in lines:
                number += 1
                if (text := line.decode().strip()) and not text.startswith("%"):
                    yield number, text, share

    def pieces(self) -> Iterator[Piece]:
        rows: dict[int, list[str]] = {}
        for number, line, share in self._lines():
            if len(rows) * len(self.names) > _CELLS_PER_BATCH:
                yield partial(self._batch, rows, min(share, 0.999))
                rows = {}
            if number > self._data_line:
                rows[number] = self._row(number, line)
        yield partial(self._batch, rows, 1)

    def _row(self, number: int, line: str) -> list[str]:
        if not line.startswith("{"):
            row = _fields(line)
            if len(row) == len(self.names) or (len(row) == len(self.names) + 1 and not row[-1]):
                return row[: len(self.names)]
        else:
            row, entries = list(self._zeros), [field.split(None, 1) for field in _fields(line[1:-1]) if field]
            if all(len(entry) == 2 and entry[0].isdecimal() and int(entry[0]) < len(row) for entry in entries):
                for index, value in entries:
                    row[int(index)] = value
                return row
        raise DataError(f"The row on line {number} does not fit the {len(self.names)} attributes. Correct that line.")

    def _batch(self, rows: dict[int, list[str]], share: float) -> Batch:
        lines, arrays = np.array(list(rows), np.int64), []
        for index, (name, kind) in enumerate(zip(self.names, self._types, strict=True)):
            array = pa.array([_unquoted(row[index]) for row in rows.values()], pa.string())
            arrays.append(array if kind in ("nominal", "string") else _values(name, kind, Cells(array), lines))
        return Batch(pa.table(arrays, self.names), lines, share)


def _values(name: str, declared: str, cells: Cells, lines: np.ndarray) -> pa.Array:
    if is_date := declared.lower().startswith("date"):
        values = cells.dates.by_order["mdy" if re.match(r"\W*M", declared[4:]) else "dmy"]
    else:
        values = cells.numbers.by_mark["."]
    if strays := cells.strays(cells.meant & np.isnan(values), lines):
        wanted = "dates" if is_date else "numbers"
        raise DataError(f"'{name}' is declared to hold {wanted}, but has {strays.describe('line')}. Write ? instead.")
    return pa.array(cells.spread(values), from_pandas=True)


def _fields(line: str) -> list[str]:
    return [field.strip() for field in (_FIELD.findall(line) if re.search("['\"\t]", line) else line.split(","))]


def _unquoted(field: str) -> str | None:
    if len(field) > 1 and field[0] == field[-1] and field[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), field[1:-1])
    return None if field == "?" else field
