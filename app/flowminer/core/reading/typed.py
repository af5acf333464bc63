"""Columns whose type is declared: by Parquet, SAS, a database or a DataFrame."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flowminer.core.columns import DATE_TYPE, Column, finite, kind_of, to_column
from flowminer.core.reading.cells import Cells
from flowminer.core.reading.interpret import without_codes
from flowminer.core.variables import Kind
from flowminer.core.writing import as_texts, to_arrow

Array: TypeAlias = pa.Array | pa.ChunkedArray


def is_text(array: Array) -> bool:
    stored = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    return bool(pa.types.is_string(stored) or pa.types.is_large_string(stored))


def from_series(series: pd.Series) -> Array:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Python objects of several types
        return to_arrow(to_column(series))


def declared_column(array: Array, missing_words: Sequence[str] = ()) -> Column:
    """Whole numbers too long for float64 become text, as do times of day. A time with a zone keeps its clock time."""
    types, stored = pa.types, array.type
    if is_text(array):
        return _without_unused_levels(Cells(array, missing_words).as_text())
    if types.is_dictionary(stored):
        return declared_column(array.cast(stored.value_type), missing_words)
    if types.is_timestamp(stored) or types.is_date(stored):
        clock = pc.local_timestamp(array) if types.is_timestamp(stored) else array
        return clock.to_numpy(zero_copy_only=False).astype(DATE_TYPE, copy=False)
    whole = types.is_integer(stored) or (types.is_decimal(stored) and stored.scale == 0)
    if whole or any(test(stored) for test in (types.is_floating, types.is_decimal, types.is_boolean, types.is_null)):
        # Arrow rounds a decimal exactly only by way of its text.
        exact = array.cast(pa.string()) if types.is_decimal(stored) else array
        numbers = finite(exact.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        if not (whole and (np.abs(numbers) >= 2**53).any()):
            return without_codes(numbers, missing_words)
    return Cells(as_texts(array), missing_words).as_text()


def _without_unused_levels(column: pd.Categorical) -> Column:
    """A dictionary may list levels that no row has."""
    counts = np.bincount(column.codes.astype(np.intp) + 1, minlength=len(column.categories) + 1)[1:]
    return column if counts.all() else column.remove_unused_categories()


def in_kind(array: Array, kind: Kind | None, missing_words: Sequence[str]) -> Column | Cells:
    """The column if its type is the `kind` that is wanted, or else its cells as text, still to be read."""
    if is_text(array) and kind not in (None, Kind.TEXT):
        return Cells(array, missing_words)
    column = declared_column(array, missing_words)
    return column if kind in (None, kind_of(column)) else Cells(as_texts(array), missing_words)
