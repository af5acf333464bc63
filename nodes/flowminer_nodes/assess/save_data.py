from collections.abc import Sequence
from pathlib import Path

from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted
from flowminer.core.node import Context, Node, Tab
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Variables
from flowminer.core.writing import check_writable, write_table


class SaveData(Node):
    """Write the rows to a CSV, Excel or Parquet file, with their partition and any predictions.

    The file is replaced only once the new one is whole, and never if the workflow reads it.
    """

    tab = Tab.ASSESS
    icon = "mdi6.content-save-outline"
    keywords = ("save data", "export", "write", "csv", "excel", "xlsx", "parquet")

    class Settings(NodeSettings):
        path: Path = setting(..., "The file to write: .csv, .tsv, .csv.gz, .xlsx or .parquet.", editor="save_file")
        guard_formulas: bool = setting(
            True,
            "In a CSV file, put an apostrophe before text that a spreadsheet would run as a formula, such as =A1. "
            "FlowMiner takes it off again when reading.",
            advanced=True,
        )

    settings: Settings

    def files_written(self) -> list[Path]:
        return [self.settings.path]

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        check_writable(self.settings.path)
        return inputs[0]

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,), path = inputs, self.settings.path
        if any(_is_same_file(path, read) for read in context.files_read):
            raise DataError(f"The workflow reads {path.name}, so it will not be overwritten. Choose another path.")
        write_table(data.frame_with_partition(), path, guard_formulas=self.settings.guard_formulas)
        context.results.headline = f"{counted(len(data), 'row')} saved"
        return data


def _is_same_file(path: Path, other: Path) -> bool:
    """Through links, and in another letter case where the disk ignores it."""
    return path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve()
