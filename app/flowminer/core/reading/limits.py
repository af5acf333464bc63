"""How much can be read. Past a limit the user gets a refusal at once, not a machine that swaps."""

from flowminer.core.errors import DataError
from flowminer.core.memory import check_memory

MAX_COLUMNS = 20_000
MAX_CELLS = 2_000_000_000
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
    check_memory(held_bytes, size, remedy)
