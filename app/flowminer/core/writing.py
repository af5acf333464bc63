"""Writing tables to files."""

import re
from pathlib import Path

import pandas as pd

from flowminer.core.files import atomic_path

# A sign alone, as in "-5" or "+44 20", is harmless; a spreadsheet needs a call or a link to do damage.
_FORMULA = re.compile(r"\s*(=|[-+@].*[(|!])", re.DOTALL)


def as_spreadsheet_text(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """UTF-8, full precision, and whole numbers without a decimal point."""
    table = pd.DataFrame({as_spreadsheet_text(name): _for_csv(column) for name, column in frame.items()})
    with atomic_path(path) as scratch:
        table.to_csv(scratch, index=False, lineterminator="\n")


def _for_csv(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "f":
        known = column.dropna()
        return column.astype("Int64") if ((known % 1 == 0) & (known.abs() < 1e15)).all() else column
    return column.map(as_spreadsheet_text) if column.dtype.kind == "O" else column
