"""Deciding what each column of text cells holds, reading it so, and saying what was decided."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from flowminer.core.columns import Bools, Column, Floats, Ints
from flowminer.core.default_roles import LEADING_ZEROS, LONG_NUMBER, is_code_name
from flowminer.core.errors import listed
from flowminer.core.reading.cells import Cells, Strays
from flowminer.core.reading.dates import LAST_SHORT_YEAR, ORDER_NAMES, in_one_zone
from flowminer.core.reading.numbers import LONG, MARK_NAMES, OTHER_MARK
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.words import MISSING_IN_TEXT
from flowminer.core.results import Message
from flowminer.core.variables import Kind, Spelling, level_text

_STRAY_SHARE = 0.05
_FEW = 12
"""Up to this many different values are a scale or a set of classes, such as 0, 1, 2, 3+."""
_DOTTED_DATE = r"\D*\d+\..*"


@dataclass
class ReadColumn:
    values: Column
    spelling: Spelling = field(default_factory=Spelling)
    notes: list[str] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    plain_mark: str | None = None
    """If further rows can go through `plain_numbers`, the mark to give it."""
    unsettled: bool = False
    """Dates that stay text until the user gives their order."""

    def warn(self, code: str, text: str) -> None:
        self.messages.append(Message("warning", code, text))


def missing_words(options: ReadOptions) -> tuple[str, ...]:
    return tuple(level_text(word).strip() for word in options.missing_values)


def without_codes(numbers: Floats, words: Iterable[str]) -> Floats:
    """Missing codes also match by value, so that -999 takes -999.0."""
    codes = [float(word) for word in words if word.removeprefix("-").replace(".", "", 1).isdecimal()]
    return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers


def agreed(shown: Iterable[str]) -> str:
    """What all the columns that show anything show."""
    distinct = set(shown) - {""}
    return distinct.pop() if len(distinct) == 1 else ""


def stray_message(name: str, kind: Kind, strays: Strays, place: str) -> Message:
    return Message(
        "warning",
        "stray_values",
        f"In '{name}', what is not a {kind} was read as missing: {strays.describe(place)}. "
        "Correct the file, list the word in missing_values, or make the column text in types.",
    )


def numbers_under(cells: Cells, mark: str, *, strict: bool) -> Floats:
    """A number for each distinct text. Unless `strict`, one that only fits the other mark is read with that."""
    numbers = cells.numbers.by_mark[mark]
    return numbers if strict else np.where(np.isnan(numbers), cells.numbers.by_mark[OTHER_MARK[mark]], numbers)


def dotted_order(cells: Cells) -> str:
    """Dates with dots come from countries that put the day first."""
    return "dmy" if cells.matching(_DOTTED_DATE)[cells.dates.open].all() else ""


@dataclass
class Interpreter:
    options: ReadOptions
    lines: Ints
    place: str = "line"
    usual_decimal: str = "."
    marks: set[str] = field(default_factory=set)
    """The decimal marks that the file's columns show."""
    orders: set[str] = field(default_factory=set)

    def read(self, columns: Mapping[str, Cells]) -> dict[str, ReadColumn]:
        """A column that leaves its decimal mark or date order open follows the others."""
        kinds = {name: self.options.types.get(name) or self._kind(name, cells) for name, cells in columns.items()}
        self.marks |= {columns[name].shown_mark() for name, kind in kinds.items() if kind == Kind.NUMBER}
        self.orders |= {columns[name].shown_order() for name, kind in kinds.items() if kind == Kind.DATE}
        readers = {Kind.NUMBER: self._numbers, Kind.DATE: self._dates, Kind.TEXT: self._text}
        return {name: readers[kind](name, columns[name]) for name, kind in kinds.items()}

    def _kind(self, name: str, cells: Cells) -> Kind:
        if not cells.meant.any():
            words = cells.texts.filter(cells.written).to_pylist()
            return Kind.NUMBER if set(words) <= {*MISSING_IN_TEXT, ".", "-", "nan", "null"} else Kind.TEXT
        if cells.may_be_numbers and _fits(cells, self._valid_numbers(cells)):
            return Kind.TEXT if _code_note(name, cells) else Kind.NUMBER
        if cells.may_be_dates:
            valid = ~np.isnat(cells.dates.by_order["ymd"]) if self.options.date_order == "ymd" else cells.dates.valid
            return Kind.DATE if _fits(cells, valid) else Kind.TEXT
        return Kind.TEXT

    def _valid_numbers(self, cells: Cells) -> Bools:
        mark = self.options.decimal
        return cells.numbers.valid if mark == "auto" else ~np.isnan(cells.numbers.by_mark[mark])

    def _numbers(self, name: str, cells: Cells) -> ReadColumn:
        given = "" if self.options.decimal == "auto" else self.options.decimal
        shown, is_open = cells.shown_mark(), cells.numbers.open
        known = given or shown or agreed(self.marks)
        mark, words = known or self.usual_decimal, missing_words(self.options)
        numbers = numbers_under(cells, mark, strict=bool(given))
        spelling = Spelling(mark if shown or is_open.any() else "", missing=words)
        column = ReadColumn(cells.spread(without_codes(numbers, words)), spelling)
        other, grouped = OTHER_MARK[mark], np.zeros_like(is_open)
        if is_open.any() or (shown and cells.numbers.percent is not None):
            grouped = cells.matching(f".*[{other}].*") & ~np.isnan(cells.numbers.by_mark[mark])
        column.notes += ["Decimal comma."] * (spelling.decimal == ",")
        column.notes += [f"The {MARK_NAMES[other]} marks thousands."] * bool(grouped.any())
        if not known and (guessed := cells.strays(grouped, self.lines)):
            text, line = guessed.examples[0]
            column.warn(
                "thousands_guessed",
                f"In '{name}' every {MARK_NAMES[other]} has three digits after it, so it was taken to mark thousands, "
                f"as in '{text}' on {self.place} {line}. If it is the decimal mark, set decimal = \"{other}\".",
            )
        if not given and (mixed := cells.strays(cells.numbers.only_under(other), self.lines)):
            column.warn(
                "mixed_decimal_marks",
                f"'{name}' mostly has a decimal {MARK_NAMES[mark]}, but a decimal {MARK_NAMES[other]} was read in "
                f"{mixed.describe(self.place)}. Check those values, or set decimal.",
            )
        self._report_units(name, cells, column)
        self._report_strays(name, Kind.NUMBER, cells, np.isnan(numbers), column)
        if cells.meant.any() and not (column.messages or grouped.any() or cells.numbers.units):
            column.plain_mark = mark if known or mark == "." else None if is_open.any() else ""
        return column

    def _report_units(self, name: str, cells: Cells, column: ReadColumn) -> None:
        units, percent = cells.numbers.units, cells.numbers.percent
        if currencies := [unit for unit in units if unit != "%"]:
            column.notes.append(f"Amounts in {', '.join(currencies)}.")
        if len(units) > 1:
            text = f"'{name}' mixes {', '.join(units)}. The numbers were not converted; check that they are comparable."
            column.warn("mixed_units", text)
        if percent is not None and percent.any():
            column.notes.append("Percentages are read as in a spreadsheet: 0.5% is 0.005.")
            if bare := cells.strays(~percent & (np.abs(numbers_under(cells, ".", strict=False)) > 0), self.lines):
                column.warn(
                    "mixed_units",
                    f"In '{name}' a value with % was divided by 100, but not {bare.describe(self.place)}. "
                    "Write them all alike.",
                )

    def _report_strays(self, name: str, kind: Kind, cells: Cells, unread: Bools, column: ReadColumn) -> None:
        if strays := cells.strays(cells.meant & unread, self.lines):
            column.messages.append(stray_message(name, kind, strays, self.place))
        if words := sorted(set(cells.texts.filter(cells.written & ~cells.meant).to_pylist())):
            column.notes.append(f"Missing is written {', '.join(words[:5])}.")

    def _dates(self, name: str, cells: Cells) -> ReadColumn:
        given = "" if self.options.date_order == "auto" else self.options.date_order
        dates, shown = cells.dates, cells.shown_order()
        known = given or shown or (agreed(self.orders - {"mixed"}) if dates.open.any() else "")
        order = known or (dotted_order(cells) if dates.open.any() else "")
        if order == "mixed" or (not order and dates.open.any()):
            return self._unsettled_dates(name, cells)
        times, zone = in_one_zone(dates.by_order[order or "dmy"], dates.offsets)
        column = ReadColumn(cells.spread(times), Spelling("", order, zone, missing_words(self.options)))
        column.notes += [f"Dates, {ORDER_NAMES[order]}."] if order and (shown or dates.open.any()) else []
        column.notes += [f"Times are in UTC{zone}."] * bool(zone)
        if dates.short_years:
            column.notes.append(f"Two-digit years run from {1901 + LAST_SHORT_YEAR} to {2000 + LAST_SHORT_YEAR}.")
        if order and not known:
            column.warn(
                "date_order_guessed",
                f"Every date in '{name}' fits both orders. Having dots, they were read day first; "
                'set date_order = "dmy" to confirm it, or "mdy".',
            )
        self._report_strays(name, Kind.DATE, cells, np.isnat(times), column)
        return column

    def _unsettled_dates(self, name: str, cells: Cells) -> ReadColumn:
        dates, column = cells.dates, self._as_text(cells)
        groups = [dates.only_under("dmy"), dates.only_under("mdy")] if cells.shown_order() else [dates.open]
        found = [strays.examples[0] for group in groups if (strays := cells.strays(group, self.lines))]
        examples = " and ".join(f"'{text}' on {self.place} {line}" for text, line in found)
        cause = f"'{name}' has dates in both orders" if len(found) > 1 else f"Every date in '{name}' fits both orders"
        column.warn(
            "ambiguous_dates",
            f'{cause}, as with {examples}, so it is kept as text. Set date_order = "dmy" (day first) or "mdy".',
        )
        return replace(column, unsettled=True, notes=["Ambiguous dates: set date_order."])

    def _text(self, name: str, cells: Cells) -> ReadColumn:
        if name in self.options.types:
            return self._as_text(cells)
        markers = sorted(set(cells.texts.filter(cells.written & ~cells.meant).to_pylist()))
        valid = self._valid_numbers(cells) if cells.may_be_numbers else np.zeros_like(cells.meant)
        if _fits(cells, valid):
            return replace(self._as_text(cells, markers), notes=[_code_note(name, cells)])
        column = self._as_text(cells)
        if kept := [word for word in markers if word.upper() in ("NA", "N/A", "NULL") and word not in MISSING_IN_TEXT]:
            column.notes.append(f"{kept[0]} is a value here; list it in missing_values if it means missing.")
        if twins := _look_alikes(column.values):
            column.warn(
                "levels_look_alike",
                f"'{name}' has {listed(twins)}, which count as different levels. "
                "If they mean the same, merge them with a Replace node, or with lower() in a Transform node.",
            )
        kind, valid = (Kind.DATE, cells.dates.valid) if cells.may_be_dates else (Kind.NUMBER, valid)
        mostly = valid.sum() > _FEW and cells.rows(valid) > cells.rows(cells.meant) / 2
        if mostly and not is_code_name(name) and (strays := cells.strays(cells.meant & ~valid, self.lines)):
            column.warn(
                "mixed_column",
                f"'{name}' is read as text, since it mixes {kind}s with {strays.describe(self.place)}. "
                f"To make those missing, make the column a {kind} in types.",
            )
        return column

    def _as_text(self, cells: Cells, markers: Iterable[str] = ()) -> ReadColumn:
        words = tuple(dict.fromkeys([*MISSING_IN_TEXT, *missing_words(self.options), *markers]))
        return ReadColumn(cells.as_text(words), Spelling(missing=words))


def _look_alikes(column: Column) -> list[str]:
    """Two levels that differ only in letter case, a final period, or how their characters are encoded."""
    levels: dict[str, str] = {}
    for level in column.categories if isinstance(column, pd.Categorical) and len(column.categories) <= 100 else ():
        plain = unicodedata.normalize("NFKC", level).casefold().removesuffix(".")
        if len(level) > 2 and levels.setdefault(plain, level) != level:
            return [levels[plain], level]
    return []


def _fits(cells: Cells, valid: Bools) -> bool:
    """Whether the texts that are not `valid` are strays, and not classes or codes in their own right."""
    others = cells.meant & ~valid
    if not valid.any() or not others.any():
        return bool(valid.any())
    good, bad = cells.rows(valid), cells.rows(others)
    if valid.sum() <= _FEW:
        is_class = (others & cells.matching(r".*\d.*")).any()
        return (bad == 1 and good >= 3) or bad < good * _STRAY_SHARE / (10 if is_class else 1)
    if others.sum() <= 3 and (good > bad or valid.sum() > 4 * _FEW):
        return True
    # Many different texts with digits in them are codes, such as invoice C5363 among invoices 5364.
    codes = others.sum() > _FEW and (others & cells.matching(r"[\pL\d]*\d[-/\pL\d]*")).sum() > _FEW
    return bad <= max(_STRAY_SHARE * (good + bad), 2) and not (codes and bad * 1000 > good)


def _code_note(name: str, cells: Cells) -> str:
    """Why these digits would be spoiled as numbers, if they would."""
    sizes = np.abs(cells.numbers.by_mark["."])
    candidates = cells.matching(r"0\d+|\+\d{9,}|-?\d{16,}")
    if not candidates.any():
        return ""
    digits = cells.matching(r"[-+]?\d+")
    if cells.rows(cells.numbers.valid & ~digits) > _STRAY_SHARE * cells.rows(digits):
        return ""
    if (sizes[digits] >= 2**53).any() or cells.rows(candidates & ~(sizes < LONG)) * 2 > cells.rows(digits):
        return LONG_NUMBER
    padded = cells.matching(r"0\d+|\+\d{9,}")
    if not padded.any():
        return ""
    one_width = len({len(text) for text in cells.texts.filter(digits)[:5000].to_pylist()}) == 1
    return LEADING_ZEROS if one_width or is_code_name(name) or cells.rows(padded) * 100 > cells.rows(digits) else ""
