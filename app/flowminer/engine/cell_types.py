"""Giving a text file's cells their types, for an output such as Parquet that has them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from flowminer.core.reading.numbers import plain_numbers
from flowminer.core.reading.stream import Rows
from flowminer.core.reading.typed import is_text

Types = Mapping[str, pa.DataType]
"""The columns that are numbers. The others stay text."""


class WrongTypeError(Exception):
    """A later batch has a cell that the type taken from the first cannot hold."""


def number_types(batches: Iterable[tuple[Rows, str]]) -> Types:
    """The narrowest type of each column that is numbers throughout. Each batch comes with its decimal mark."""
    types: dict[str, pa.DataType] = {}
    texts = set()
    for batch, mark in batches:
        for name in batch.cells.column_names:
            if name in texts or not is_text(batch.cells[name]) or (numbers := _numbers(batch, name, mark)) is None:
                texts.add(name)
            elif not np.isnan(numbers).all() and types.get(name) != pa.float64():
                types[name] = pa.float64()
                with suppress(pa.ArrowInvalid):
                    batch.cells[name].cast(pa.int64())
                    types[name] = pa.array(numbers, from_pandas=True).cast(pa.int64()).type
    return {name: found for name, found in types.items() if name not in texts}


def bare_numbers(batch: Rows, mark: str, types: Types) -> list[str]:
    """The model's columns that are typed as numbers, and written with no unit or thousands mark."""
    typed = [name for name in batch.columns if name in types]
    return [name for name in typed if plain_numbers(batch.cells[name].combine_chunks(), mark) is not None]


def typed_cells(batch: Rows, mark: str, types: Types) -> pa.Table:
    cells = dict(zip(batch.cells.column_names, batch.cells.columns, strict=True))
    for name, wanted in types.items():
        if (numbers := _numbers(batch, name, mark)) is None:
            raise WrongTypeError(name)
        try:
            cells[name] = pa.array(numbers, from_pandas=True).cast(wanted)
        except pa.ArrowInvalid:
            raise WrongTypeError(name) from None
    return pa.table(cells)


def _numbers(batch: Rows, name: str, mark: str) -> np.ndarray | None:
    """None if anything would be lost, such as a word, a leading zero or the last digits of a long id."""
    cells, read = batch.cells[name], batch.columns.get(name)
    if pa.types.is_floating(cells.type):
        parsed = cells.to_numpy()
        return None if np.isinf(parsed).any() else parsed
    if not is_text(cells):
        return None
    if read is not None and (isinstance(read, pd.Categorical) or read.dtype != np.float64):
        # Text in training, like a class 1, 2 or 3+, stays text.
        return None
    numbers = plain_numbers(cells.combine_chunks(), mark) if read is None else read
    if numbers is not None and np.count_nonzero(np.isnan(numbers)) == cells.null_count:
        return numbers
    # A code such as -999 is kept, and a word such as NA is an empty cell, but only in a column known to be numbers.
    return None if read is None else plain_numbers(cells.combine_chunks(), mark)
