"""The words that people write for a missing value, and small helpers for arrays of text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from flowminer.core.columns import Bools

MISSING_IN_TEXT = ("?", "NULL", "\\N", "#N/A", "<NA>", "NaN")
"""Missing even among text. NA, None and N/A are not: they may be Namibia, or an answer."""

MISSING_IN_NUMBERS = frozenset(
    word.lower()
    for word in (
        *MISSING_IN_TEXT,
        *("", "NA", "N/A", "n.a.", "n.a", "n/d", "n.d.", "nil", "none", "NaT", "-nan", "missing", "unknown", "(null)"),
        *("(blank)", "no data", "not available", ".", "..", "...", "…", "-", "--", "---", "–", "—", "*", "**", "***"),
        *("****", ":", "??", "#NA", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NV", "k.A."),
        *("#Н/Д", "н/д", "нет данных", "#NENÍ_K_DISPOZICI", "chybí", "neuvedeno"),
    )
)
"""Missing among numbers and dates, in any letter case."""
_MISSING_IN_NUMBERS = pa.array(sorted(MISSING_IN_NUMBERS))


def to_mask(flags: pa.Array) -> Bools:
    return (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Which texts match as a whole."""
    return to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def is_missing_word(texts: pa.Array) -> Bools:
    """None of the words ends in a digit, which rules out most cells at a glance."""
    starts, data = bytes_of(texts)
    found = data.take(starts[1:] - 1, mode="clip") - np.uint8(ord("0")) > 9 if len(data) else np.ones(len(texts), bool)
    found |= starts[1:] == starts[:-1]
    found[found] = to_mask(pc.is_in(pc.utf8_lower(texts.filter(found)), _MISSING_IN_NUMBERS))
    return found


def without(texts: pa.Array, dropped: Bools) -> pa.Array:
    """The texts, with null where `dropped`."""
    return pc.if_else(dropped, pa.scalar(None, texts.type), texts) if dropped.any() else texts


def bytes_of(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each text starts, and the bytes of all, without a copy."""
    _, offsets, data = texts.buffers()
    width = np.int64 if pa.types.is_large_string(texts.type) else np.int32
    starts = np.frombuffer(offsets, width)[texts.offset : texts.offset + len(texts) + 1]
    return starts, np.frombuffer(data or b"", np.uint8)[: starts[-1]]
