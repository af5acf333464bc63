"""One column of text cells, and the evidence in it. All work is done once for each distinct text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flowminer.core.columns import MISSING, Bools, Column, Ints, text_column
from flowminer.core.reading.dates import Dates, look_like_dates, parse_dates
from flowminer.core.reading.numbers import MARK_NAMES, Numbers, parse_numbers
from flowminer.core.reading.words import bytes_of, is_missing_word, matches, to_mask, without
from flowminer.core.writing import in_one_piece

_SAMPLE = 300
_SHOWN_CHARACTERS = 40


@dataclass(frozen=True)
class Strays:
    """Cells that do not fit their column."""

    count: int
    examples: tuple[tuple[str, int], ...]
    """The first few distinct texts, each with its line."""

    def describe(self, place: str) -> str:
        shown = ", ".join(f"'{text}' on {place} {line}" for text, line in self.examples)
        return shown if self.count == len(self.examples) else f"{shown}; {self.count:,} cells in all"


class Cells:
    def __init__(self, array: pa.Array | pa.ChunkedArray, missing_words: Sequence[str] = ()) -> None:
        encoded = in_one_piece(array if pa.types.is_dictionary(array.type) else array.dictionary_encode())
        texts = _unwrapped(pc.utf8_trim_whitespace(encoded.dictionary))
        self._are_distinct = texts.equals(encoded.dictionary)
        self.codes: Ints = (encoded.indices.fill_null(MISSING) if encoded.null_count else encoded.indices).to_numpy()
        self.texts = without(texts, to_mask(pc.is_in(texts, pa.array(["", *missing_words], texts.type))))
        """The distinct texts, trimmed; null where missing."""
        self.written = to_mask(self.texts.is_valid())

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def rows(self, chosen: Bools) -> int:
        """How many rows hold one of the chosen texts."""
        return int(self.counts[chosen].sum()) if chosen.any() else 0

    @cached_property
    def meant(self) -> Bools:
        """The texts that would not be missing in a column of numbers or dates."""
        return self.written & ~is_missing_word(self.texts)

    @cached_property
    def _values(self) -> pa.Array:
        return without(self.texts, ~self.meant)

    @cached_property
    def numbers(self) -> Numbers:
        return parse_numbers(self._values)

    @cached_property
    def dates(self) -> Dates:
        return parse_dates(self._values, compact=True)

    @cached_property
    def _sample(self) -> pa.Array:
        chosen = np.flatnonzero(self.meant)
        return self.texts.take(chosen[:: max(len(chosen) // _SAMPLE, 1)])

    @cached_property
    def may_be_numbers(self) -> bool:
        """A quick look, which spares a million names a full parse."""
        return bool(self.meant.any() and (len(self.texts) < 4 * _SAMPLE or parse_numbers(self._sample).valid.any()))

    @cached_property
    def may_be_dates(self) -> bool:
        return bool(self.meant.any() and look_like_dates(self._sample).mean() >= 0.5)

    def shown_mark(self) -> str:
        """The decimal mark that most telling values have, if any has."""
        votes = {mark: self.rows(self.numbers.only_under(mark)) for mark in MARK_NAMES}
        return max(votes, key=votes.__getitem__) if any(votes.values()) else ""

    def shown_order(self) -> str:
        """The order that the telling dates have, a typing error apart; 'mixed' if they disagree."""
        day_first, month_first = (self.rows(self.dates.only_under(order)) for order in ("dmy", "mdy"))
        if min(day_first, month_first) * 20 > max(day_first, month_first):
            return "mixed"
        return "dmy" if day_first > month_first else "mdy" if month_first else ""

    def matching(self, pattern: str) -> Bools:
        return matches(self.texts, pattern)

    def spread(self, values: np.ndarray) -> Column:
        """A value for each row, from a number or date for each distinct text."""
        return np.append(values, np.array("NaT" if values.dtype.kind == "M" else "nan", values.dtype)).take(self.codes)

    def as_text(self, missing_words: Sequence[str] = ()) -> Column:
        texts = without(self.texts, to_mask(pc.is_in(self.texts, pa.array(missing_words, self.texts.type))))
        narrow = np.min_scalar_type(-len(texts) - 2)
        if self._are_distinct and not texts.null_count:
            return text_column(self.codes.astype(narrow), pd.array(texts, dtype="str"))
        if self._are_distinct:
            kept, levels = to_mask(texts.is_valid()), texts.drop_null()
            codes = np.where(kept, np.cumsum(kept) - 1, MISSING)
        else:
            merged = texts.dictionary_encode()
            codes, levels = merged.indices.fill_null(MISSING).to_numpy(), merged.dictionary
        return text_column(np.append(codes, MISSING).astype(narrow).take(self.codes), pd.array(levels, dtype="str"))

    def strays(self, chosen: Bools, lines: Ints) -> Strays | None:
        if not chosen.any():
            return None
        rows = np.flatnonzero(np.append(chosen, False).take(self.codes))
        firsts = rows[np.sort(np.unique(self.codes[rows], return_index=True)[1])[:3]]
        texts = [" ".join(text.split())[:_SHOWN_CHARACTERS] for text in self.texts.take(self.codes[firsts]).to_pylist()]
        return Strays(len(rows), tuple(zip(texts, lines[firsts].tolist(), strict=True))) if len(rows) else None


def _unwrapped(texts: pa.Array) -> pa.Array:
    """Some programs write ="007" so that a spreadsheet keeps the zeros."""
    return pc.replace_substring_regex(texts, r'^="(\d*)"$', r"\1") if (bytes_of(texts)[1] == ord("=")).any() else texts
