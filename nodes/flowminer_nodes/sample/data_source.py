from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from flowminer.core.files import file_identity
from flowminer.core.reading.formats import open_file
from flowminer.core.reading.node import TableReader
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.table import Table, read_table
from flowminer.core.roles import VariableChange, variables_setting
from flowminer.core.settings import NodeSettings, setting


class _File(NodeSettings):
    path: Path = setting(..., "The file to read.", editor="open_file")
    variables: dict[str, VariableChange] = variables_setting()


class DataSource(TableReader):
    """Read a table from a file, and give each variable its role and level.

    It reads delimited text (also gzipped), Excel, OpenDocument, SAS, SPSS, Stata, Parquet and ARFF. How the file is
    laid out and how it writes numbers and dates is guessed; the results list each guess, and a setting overrides it.
    Ids, free text, dates, constants and empty columns are not inputs unless you make them so.
    """

    icon = "mdi6.file-table-outline"
    keywords = ("file import", "input data", "open", "read", "load", "csv", "excel", "sas", "spss", "stata", "parquet")

    # The last base's settings come first.
    class Settings(ReadOptions, _File):
        pass

    settings: Settings

    def files_read(self) -> list[Path]:
        return [self.settings.path]

    def table_identity(self) -> str:
        return repr((self.settings.path.resolve(), self.settings.sheet))

    def read(self, *, whole: bool, progress: Callable[[float], None]) -> Table:
        path = self.settings.path
        if whole:
            return read_table(open_file(path, self.settings), self.settings, progress=progress)
        return _head(path, self.settings.model_dump_json(exclude=set(_File.model_fields)), file_identity(path))


@lru_cache(maxsize=8)
def _head(path: Path, options_json: str, identity: str) -> Table:
    """The editor asks for the variables after every edit."""
    options = ReadOptions.model_validate_json(options_json)
    return read_table(open_file(path, options), options, whole=False)
