"""SAS, SPSS and Stata files, with their labels, dates and missing codes."""

import re
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from flowminer.core.errors import DataError
from flowminer.core.reading.formats import damaged
from flowminer.core.reading.limits import check_size
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.source import Batch, Piece, Source
from flowminer.core.results import Message
from flowminer.core.variables import level_text

_PROGRAMS = {"sas7bdat": "SAS", "xport": "SAS transport", "sav": "SPSS", "por": "SPSS portable", "dta": "Stata"}
_HEAD_CELLS = 200_000
_BYTES_PER_CELL = 32
"""The library hands over each cell as a Python object."""
# The SAS formats, by their first letters, that mark a number as a date or as a date with a time.
_SAS_DATETIMES = ("DATETIME", "DATEAMPM", "MDYAMPM", "DT", "NLDATM", "E8601D[TNZX]", "B8601D[TNZX]", "IS8601D[TNZ]")
_SAS_DATES = (
    *("DATE", "DDMMYY", "MMDDYY", "YYMM", "MMYY", "MONYY", "YYMON", "YYQ", "WEEKDAT", "WORDDAT", "JULIAN"),
    *("MINGUO", "NENGO", "NLDATE", "EURDF(?!DT)", "E8601DA", "B8601DA", "IS8601DA"),
)


class StatisticalFile(Source):
    def __init__(self, path: Path, kind: str, options: ReadOptions, head_first: bool) -> None:
        super().__init__()
        self._path, self._kind, self._head_first = path, kind, head_first
        self._arguments: dict[str, Any] = {"encoding": options.encoding} if options.encoding and kind != "por" else {}
        _, meta = self._read(metadataonly=True)
        self.name_columns(meta.column_names)
        self._rows, self._head_rows = meta.number_rows, max(_HEAD_CELLS // max(len(self.names), 1), 100)
        formats = {written for written in meta.original_variable_types.values() if written}
        if kind in ("sas7bdat", "xport"):
            datetimes = _starting_with(_SAS_DATETIMES, formats)
            self._arguments["extra_datetime_formats"] = datetimes
            self._arguments["extra_date_formats"] = _starting_with(_SAS_DATES, formats - set(datetimes))
        elif kind == "dta":
            self._arguments["extra_datetime_formats"] = _starting_with(("%-?t[cC](?![Hh])",), formats)
            self._arguments["extra_date_formats"] = _starting_with(("%-?t?d",), formats)
        for name, written in zip(self.names, meta.column_names, strict=True):
            labels = meta.variable_value_labels.get(written, {})
            self.details.setdefault(name, {}).update(
                label=meta.column_names_to_labels.get(written) or "",
                value_labels={level_text(value): label for value, label in labels.items()},
            )
        if meta.file_encoding and not options.encoding:
            self.guesses["encoding"] = meta.file_encoding.lower()
            self._check_encoding()

    def _check_encoding(self) -> None:
        """Some programs write UTF-8 under a header that names another encoding."""
        if (declared := self.guesses["encoding"]) not in ("windows-1252", "iso-8859-1"):
            return
        try:
            columns = self._read(row_limit=self._head_rows, encoding="utf-8")[0].values()
            texts = "".join(value for column in columns for value in column if isinstance(value, str))
        except DataError:
            return
        if not texts.isascii():
            self.guesses["encoding"] = self._arguments["encoding"] = "utf-8"
            text = f"The file names {declared} as its encoding, but its text is UTF-8 and was read so."
            self.messages.append(Message("note", "encoding_overruled", text))

    def pieces(self) -> Iterator[Piece]:
        done = 0
        if self._head_first:
            head = self._cells(row_limit=self._head_rows)
            done, is_all = len(head), len(head) < self._head_rows or len(head) == self._rows
            yield partial(Batch, head, np.arange(done) + 1, 1 if is_all else 0)
            if is_all:
                return
        rows = self._rows or self._path.stat().st_size / 8 / len(self.names)
        check_size(rows, len(self.names), rows * len(self.names) * _BYTES_PER_CELL)
        rest = self._cells(row_offset=done)
        yield partial(Batch, rest, np.arange(len(rest)) + done + 1, 1)

    def _cells(self, **rows: int) -> pa.Table:
        columns, meta = self._read(**rows)
        arrays = []
        for name in meta.column_names:
            array = pa.array(columns.pop(name), from_pandas=True)
            arrays.append(array.cast(pa.float64(), safe=False) if pa.types.is_integer(array.type) else array)
        return pa.table(arrays, self.names)

    def _read(self, **arguments: Any) -> tuple[dict[str, Any], Any]:
        read = getattr(pyreadstat, f"read_{self._kind}")
        try:
            with warnings.catch_warnings(action="ignore"):
                return read(self._path, output_format="dict", **self._arguments | arguments)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
            if isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error):
                raise DataError(
                    f"The text in {self._path.name} is not in the encoding that was tried. "
                    "Set encoding to the one it was saved in, such as utf-8, cp1250 or cp1252."
                ) from None
            raise damaged(self._path, f"a {_PROGRAMS[self._kind]} file", error) from None


def _starting_with(beginnings: tuple[str, ...], formats: set[str]) -> list[str]:
    return [written for written in formats if re.match("|".join(beginnings), written)]
