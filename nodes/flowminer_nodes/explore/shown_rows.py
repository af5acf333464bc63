"""Which rows a node that only looks at the data shows."""

from typing import Any, Literal

from flowminer.core.dataset import Dataset
from flowminer.core.node import Context
from flowminer.core.sampling import counted_rows
from flowminer.core.settings import setting
from flowminer.core.variables import Partition

Rows = Literal["train", "validate", "test", "all"]


def rows_setting() -> Any:
    return setting("train", "The rows to show. Before a Partition, every row is a training row.")


def shown_rows(data: Dataset, partition: Rows, context: Context) -> Dataset:
    """Those in the partition, less any with no frequency."""
    rows = data if partition == "all" else data.part(Partition(partition))
    if len(rows) < len(data):
        context.note("one_partition", f"This shows the {partition} partition: {len(rows):,} of {len(data):,} rows.")
    return counted_rows(rows)
