"""One module for each family of files. A file is known by its first bytes, whatever its name says."""

from collections.abc import Collection
from pathlib import Path

from flowminer.core.errors import DataError
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.source import Source

_SAS = b"\0" * 12 + b"\xc2\xea\x81\x60"
_STATISTICAL = {_SAS: "sas7bdat", b"HEADER RECORD***": "xport", b"$FL2": "sav", b"$FL3": "sav", b"<stata_dta>": "dta"}
_BY_SUFFIX = {".sas7bdat": "sas7bdat", ".xpt": "xport", ".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta"}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_file(path: Path, options: ReadOptions, expected: Collection[str] = (), *, for_scoring: bool = False) -> Source:
    """`expected` are names that the header is known to have.

    `for_scoring` keeps rows of empty cells, and gives a column the same Arrow type in every batch.
    """
    if not path.is_file():
        cause = f"{path} is a folder" if path.is_dir() else f"There is no file {path}"
        raise DataError(f"{cause}. Set the path to where the file is now.")
    with path.open("rb") as file:
        start = file.read(32)
    if start.startswith(b"SQLite format 3"):
        raise DataError(f"{path.name} is an SQLite database. Read it with a Database node.")
    if start.startswith(b"PAR1"):
        from flowminer.core.reading.formats.parquet import ParquetFile

        return ParquetFile(path)
    if start.startswith(_WORKBOOKS):
        from flowminer.core.reading.formats.workbook import Workbook

        return Workbook(path, options, expected, keep_blank=for_scoring)
    by_content = (kind for mark, kind in _STATISTICAL.items() if start.startswith(mark))
    if kind := next(by_content, _BY_SUFFIX.get(path.suffix.lower())):
        from flowminer.core.reading.formats.statistical import StatisticalFile

        return StatisticalFile(path, kind, options, head_first=not for_scoring)
    if ".arff" in (suffix.lower() for suffix in path.suffixes[-2:]):
        from flowminer.core.reading.formats.arff import ArffFile

        return ArffFile(path, options)
    from flowminer.core.reading.formats.delimited import DelimitedFile

    return DelimitedFile(path, options, expected, keep_blank=for_scoring)


def damaged(path: Path, kind: str, error: Exception) -> DataError:
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return DataError(f"{path.name} cannot be read as {kind}: {cause}. It may be damaged or cut short; save it again.")
