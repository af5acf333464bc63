"""Numbers as people write them: either decimal mark, thousands marks, currency, percent and brackets."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from flowminer.core.columns import Bools, Floats, finite
from flowminer.core.reading.words import bytes_of, is_missing_word, matches, to_mask, without

MARK_NAMES = {".": "dot", ",": "comma"}
OTHER_MARK = {".": ",", ",": "."}
LONG = 1e15
"""From here on a whole number has more digits than float64 is sure to keep."""

_SPACE = "[ \u00a0\u202f\u2009]"
_GAP = "[ \u00a0\u202f\u2009'’]"
_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[ACR])?\$|[€£¥￥₽₹₩₴₺₪]|Kč|zł|Ft|kr\.?|руб\.?|р\.|грн|"
    "USD|EUR|GBP|CHF|CZK|PLN|RUB|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|HUF"
)
_EXPONENT = r"[eE][-+]?\d+"
_DECORATED = (
    rf"^(?P<lead>[-+−–(]?){_SPACE}*(?P<before>{_CURRENCY})?{_SPACE}*(?P<sign>[-+−–(]?)"
    rf"(?P<digits>[.,]?\d(?:(?:[\d.,]|{_GAP})*\d)?)(?P<exponent>{_EXPONENT})?(?:[,.]-)?"
    rf"{_SPACE}*(?P<after>%|{_CURRENCY})?(?P<end>[-)]?)$"
)


def _pattern(mark: str) -> str:
    group = f"[{OTHER_MARK[mark]} ]"
    # The last form is the Indian one, 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+" + (r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else "")
    return rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:{_EXPONENT})?"


@dataclass(frozen=True)
class Numbers:
    by_mark: dict[str, Floats]
    """Each text's value under either decimal mark; NaN where it is then no number."""
    units: tuple[str, ...] = ()
    """The currency and percent signs that were taken off."""
    percent: Bools | None = None

    @property
    def valid(self) -> Bools:
        return ~np.isnan(self.by_mark["."]) | ~np.isnan(self.by_mark[","])

    @property
    def open(self) -> Bools:
        """Those like 1.250, whose value depends on the mark."""
        return np.abs(self.by_mark["."] - self.by_mark[","]) > 0

    def only_under(self, mark: str) -> Bools:
        return ~np.isnan(self.by_mark[mark]) & np.isnan(self.by_mark[OTHER_MARK[mark]])


def parse_numbers(texts: pa.Array) -> Numbers:
    """Exactly: each value is the float64 nearest to its text."""
    if (numbers := _cast(texts)) is not None:
        numbers = finite(numbers)
        dotted = to_mask(pc.match_substring(texts, "."))
        grouped = matches(texts, r"[-+]?[1-9]\d{0,2}\.\d{3}") if dotted.any() else dotted
        under_comma = np.where(dotted, np.nan, numbers)
        under_comma[grouped] = np.round(numbers[grouped] * 1000)
        return Numbers({".": numbers, ",": under_comma})
    units: tuple[str, ...] = ()
    percent = np.zeros(len(texts), bool)
    decorated = ~matches(texts, rf"[-+]?[\d.,]*[\d.](?:{_EXPONENT})?") & to_mask(texts.is_valid())
    if decorated.any():
        bare, units, percent[decorated] = _undecorated(texts.filter(decorated))
        texts = pc.replace_with_mask(texts, pa.array(decorated), bare.cast(texts.type))
    return Numbers({mark: _under(texts, mark) for mark in MARK_NAMES}, units, percent)


def _undecorated(texts: pa.Array) -> tuple[pa.Array, tuple[str, ...], Bools]:
    found = pc.extract_regex(texts.cast(pa.string()), _DECORATED)
    lead, before, sign, digits, exponent, after, end = found.flatten()
    signs = pc.binary_join_element_wise(lead, sign, end, "")
    negative, percent = matches(signs, r"[-−–]|\(\)"), to_mask(pc.equal(after, "%"))
    # As an exponent, a percent sign costs no rounding.
    exponent = pc.if_else(percent, pc.binary_join_element_wise(exponent, "e-2", ""), exponent)
    digits = pc.replace_substring_regex(digits, _GAP, " ")
    bare = pc.binary_join_element_wise(pc.if_else(negative, "-", ""), digits, exponent, "")
    units = {unit for side in (before, after) for unit in side.unique().to_pylist() if unit}
    return without(bare, ~negative & ~matches(signs, r"\+?")), tuple(sorted(units)), percent


def _under(texts: pa.Array, mark: str) -> Floats:
    texts = without(texts, ~matches(texts, _pattern(mark)))
    for old, new in ((OTHER_MARK[mark], ""), (" ", ""), (",", ".")):
        texts = pc.replace_substring(texts, old, new)
    return finite(texts.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _cast(texts: pa.Array) -> Floats | None:
    try:
        # Arrow goes on to the end after a failure, slowly, so look at a few first.
        texts[:64].cast(pa.float64())
        return texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def plain_numbers(texts: pa.Array, mark: str) -> Floats | None:
    """The fast way: None unless every text is missing or a bare number that leaves nothing to decide or report.

    With an empty `mark`, only whole numbers pass.
    """
    if texts.null_count == len(texts):
        return np.full(len(texts), np.nan)
    if pa.types.is_floating(texts.type):
        return _if_short(texts.to_numpy(zero_copy_only=False))
    if pa.types.is_dictionary(texts.type):
        texts = texts.dictionary_decode()
    if (numbers := _bare_numbers(texts, mark)) is None:
        texts = pc.utf8_trim_whitespace(texts)
        numbers = _bare_numbers(without(texts, is_missing_word(texts)), mark)
    return numbers


def _if_short(numbers: Floats) -> Floats | None:
    return None if np.fmax.reduce(numbers) >= LONG or np.fmin.reduce(numbers) <= -LONG else numbers


def _bare_numbers(texts: pa.Array, mark: str) -> Floats | None:
    starts, data = bytes_of(texts)
    if mark != "." and (data[starts[0] :] == ord(".")).any():
        return None
    if mark == ",":
        dotted = pa.py_buffer(data + (data == ord(",")).view(np.uint8) * np.uint8(ord(".") - ord(",")))
        texts = pa.Array.from_buffers(texts.type, len(texts), [*texts.buffers()[:2], dotted], offset=texts.offset)
    numbers = _cast(texts)
    if numbers is None or not len(data):
        return numbers
    if _if_short(numbers) is None:
        return None
    zeros = np.flatnonzero((data.take(starts[:-1], mode="clip") == ord("0")) & ~((numbers > 0) & (numbers < 1)))
    padded = (starts[zeros + 1] - starts[zeros] > 1) & (data.take(starts[zeros] + 1, mode="clip") >= ord("0"))
    return None if padded.any() else numbers
