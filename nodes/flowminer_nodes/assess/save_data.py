from collections.abc import Sequence
from pathlib import Path

from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.node import Context, Node, Tab
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.writing import write_csv


class SaveData(Node):
    """Write the rows to a file, with their partition and any predictions."""

    tab = Tab.ASSESS
    icon = "mdi6.content-save-outline"
    keywords = ("export", "write", "csv")

    class Settings(NodeSettings):
        path: Path = setting(..., "The file to write.", editor="save_file")

    settings: Settings

    def files_written(self) -> list[Path]:
        return [self.settings.path]

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,), path = inputs, self.settings.path
        if path.resolve() in context.files_read:
            raise DataError(f"The workflow reads {path.name}, so it will not be overwritten. Choose another path.")
        write_csv(data.frame_with_partition(), path)
        context.results.headline = f"{len(data):,} rows saved"
        return data
