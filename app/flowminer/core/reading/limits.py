"""How much can be read. Past a limit the user gets a refusal at once, not a machine that swaps."""

import os
from contextlib import suppress
from pathlib import Path

from flowminer.core.errors import DataError

MAX_COLUMNS = 20_000
MAX_CELLS = 2_000_000_000
MAX_LEVELS = 100_000
MAX_ROW_BYTES = 16 * 2**20
MAX_WORKBOOK_BYTES = 2 * 2**30
"""Unzipped."""
MAX_SHEET_CELLS = 100_000_000


def check_columns(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Check the delimiter, or save only the columns that you need."
        )


def check_size(rows: float, columns: int, held_bytes: float) -> None:
    """Refuse a table expected to have this shape and to take this much memory."""
    remedy = "Save a sample of its rows, or fewer columns; flowminer score takes CSV and Parquet of any length."
    size = f"The table has about {rows:,.0f} rows of {columns:,} columns"
    if rows * columns > MAX_CELLS:
        raise DataError(f"{size}, and the limit is {MAX_CELLS:,} cells. {remedy}")
    if held_bytes > 2**26 and held_bytes > (limit := _memory_bytes() / 2):
        raise DataError(
            f"{size} and would take {held_bytes / 2**30:,.1f} GB. "
            f"The limit is half of the memory, here {limit / 2**30:,.1f} GB. {remedy}"
        )


def _memory_bytes() -> float:
    """The machine's memory, or less where a container or a ulimit says so."""
    caps = [float("inf")]
    with suppress(AttributeError, ImportError, ValueError):  # Windows has neither.
        import resource

        caps.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with suppress(OSError, ValueError):
        caps.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(cap for cap in caps if cap > 0)
