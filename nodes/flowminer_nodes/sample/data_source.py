from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from flowminer.core.columns import kind_of, to_column
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.roles import VariableChange, change_variables, default_level, variables_setting
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Variable, Variables


class DataSource(Node):
    """Read a table from a file, and give each variable its role and level."""

    tab = Tab.SAMPLE
    icon = "mdi6.file-table-outline"
    keywords = ("csv", "file", "import", "open", "read")
    min_inputs = max_inputs = 0
    capabilities = frozenset({Capability.STARTS_PATH})

    class Settings(NodeSettings):
        path: Path = setting(..., "The file to read.", editor="open_file")
        variables: dict[str, VariableChange] = variables_setting()

    settings: Settings

    def files_read(self) -> list[Path]:
        return [self.settings.path]

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        return self._read(1000).variables

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        data = self._read(None)
        context.results.headline = f"{len(data):,} rows"
        return data

    def _read(self, rows: int | None) -> Dataset:
        if not self.settings.path.is_file():
            raise DataError(f"There is no file {self.settings.path}. Set the path to where the file is now.")
        frame = pd.read_csv(self.settings.path, nrows=rows)
        columns = {name: to_column(series) for name, series in frame.items()}
        found = {name: Variable(name, kind_of(column), level=default_level(column)) for name, column in columns.items()}
        variables = change_variables(found, self.settings.variables, None if rows else columns)
        return Dataset.start(columns, variables.values(), len(frame))
