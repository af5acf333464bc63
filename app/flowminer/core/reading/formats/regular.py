"""The fast way through a block of text: Arrow's parser, for rows that all have the same number of fields."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from flowminer.core.columns import Ints
from flowminer.core.reading.formats.dialect import Dialect
from flowminer.core.reading.words import to_mask

_USUAL_MISSING_WORDS = ["", "NA", "N/A", "NULL", "null", "?", ".", "\\N", "#N/A"]
_CACHED_BYTES = 2**19


class Block(NamedTuple):
    """Whole rows of UTF-8."""

    data: bytes
    first_line: int
    lines: int
    share: float


def parse_regular(
    block: Block, dialect: Dialect, names: Sequence[str], fields: int, numbers: Collection[int] = (), mark: str = "."
) -> tuple[pa.Table, Ints] | None:
    """The cells as text, and each row's line. None if the block is irregular.

    The columns at the positions `numbers` come as float64; a block where that would hide anything is irregular.
    """
    data, is_quoted = block.data, dialect.has_quotes(block.data)
    if dialect.delimiter == " " or not data or (numbers and _has_leading_zeros(data, dialect.delimiter)):
        return None
    if is_quoted and not dialect.is_well_quoted(data):
        return None
    text = pa.dictionary(pa.int32(), pa.string()) if numbers else pa.string()
    types = {str(index): pa.float64() if index in numbers else text for index in range(len(names))}
    types |= {str(index): pa.null() for index in range(len(names), fields)}
    try:
        cells = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=list(types)),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=is_quoted and dialect.quote,
                newlines_in_values=is_quoted,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=_USUAL_MISSING_WORDS if numbers and fields == len(names) else [""],
                strings_can_be_null=not numbers,
                decimal_point=mark,
            ),
        )
    except pa.ArrowInvalid:
        return None
    lines = np.arange(block.lines)
    if len(lines) != len(cells):  # A value spans lines, or Arrow skipped empty ones.
        newlines, ends = dialect.row_ends(data)
        lengths = np.diff(newlines[ends], prepend=-1) - 1
        is_empty = lengths <= (np.frombuffer(data, np.uint8)[newlines[ends] - 1] == ord("\r"))
        lines = np.append(0, ends[:-1] + 1)[~is_empty]
    if len(lines) != len(cells) or (numbers and _may_have_blank_rows(cells, numbers)):
        return None
    return pa.table(cells.columns[: len(names)], names), lines + block.first_line


def _has_leading_zeros(block: bytes, delimiter: str) -> bool:
    """Whether any field may start with a zero and another digit, as a code does."""
    data = np.frombuffer(block, np.uint8)
    for start in range(0, len(data), _CACHED_BYTES):
        part = data[start : start + _CACHED_BYTES + 2]
        before, digit, after = part[:-2], part[1:-1], part[2:]
        # Line breaks, spaces and the quotes all come before the bracket in ASCII.
        starts_field = (before < ord("(")) | (before == ord(delimiter))
        starts_field &= digit == ord("0")
        starts_field &= after >= ord("0")
        if starts_field.any() and (after[starts_field] <= ord("9")).any():
            return True
    return block[:1] == b"0" and block[1:2].isdigit()


def _may_have_blank_rows(cells: pa.Table, numbers: Collection[int]) -> bool:
    if not all(cells.column(index).null_count for index in numbers):
        return False
    return bool(np.logical_and.reduce([to_mask(cells.column(i).combine_chunks().is_null()) for i in numbers]).any())
