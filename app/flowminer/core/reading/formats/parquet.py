"""Parquet, one batch at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from flowminer.core.reading.formats import damaged
from flowminer.core.reading.source import Batch, Piece, Source

_CELLS_PER_BATCH = 2**20


class ParquetFile(Source):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        try:
            with pq.ParquetFile(path) as file:
                schema, self._rows = file.schema_arrow, file.metadata.num_rows
        except (pa.ArrowException, OSError) as error:
            raise damaged(path, "Parquet", error) from None
        # pandas stores an index that has no name under one of its own making.
        self.name_columns(["" if name.startswith("__index_level_") else name for name in schema.names])
        self._empty = schema.empty_table()

    def pieces(self) -> Iterator[Piece]:
        done, size = 0, max(_CELLS_PER_BATCH // max(len(self.names), 1), 1000)
        try:
            with pq.ParquetFile(self._path, buffer_size=2**16, pre_buffer=False) as file:
                for batch in file.iter_batches(size):
                    cells, lines = pa.table(batch.columns, self.names), np.arange(len(batch)) + done + 1
                    done += len(batch)
                    yield partial(Batch, cells, lines, done / self._rows)
        except MemoryError:
            raise
        except (pa.ArrowException, OSError) as error:
            raise damaged(self._path, "Parquet", error) from None
        if not done:
            yield partial(Batch, self._empty.rename_columns(self.names), np.arange(0), 1)
