"""The settings that override what the reader would guess."""

import io
from typing import Literal

from pydantic import field_validator

from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Kind

DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_LAST_LINE = 100_000


class CellOptions(NodeSettings):
    """What the cells mean."""

    decimal: Literal["auto", ".", ","] = setting("auto", "The decimal mark. The other one then marks thousands.")
    date_order: Literal["auto", "dmy", "mdy", "ymd"] = setting(
        "auto", "The order of day, month and year in a date such as 01/02/03."
    )
    missing_values: list[str | int | float] = setting([], "Further words or codes that mean missing, such as -999.")
    types: dict[str, Kind] = setting({}, "Read these columns as number, text or date, whatever they look like.")


class _LayoutOptions(NodeSettings):
    """Where in a file the cells are."""

    sheet: str | None = setting(None, "A workbook's sheet, by name or by number from 1. Unset, the first with data.")
    delimiter: str | None = setting(None, "What separates fields: one character, tab or space. Unset, it is guessed.")
    encoding: str | None = setting(None, "The text's encoding, such as utf-8 or cp1250. Unset, it is guessed.")
    skip_lines: int | None = setting(
        None, "How many lines, such as titles, stand above the header. Unset, it is guessed.", ge=0, le=_LAST_LINE
    )
    header_rows: int | None = setting(
        None, "How many rows hold the column names; 0 for none. Unset, it is guessed.", ge=0, le=10
    )
    skip_after_header: int | None = setting(
        None, "How many rows under the header, such as units, are not data. Unset, it is guessed.", advanced=True, ge=0
    )
    skip_footer: int | None = setting(
        None, "How many last rows, such as totals, are not data. Unset, it is guessed.", advanced=True, ge=0, le=1000
    )
    extra_fields: Literal["refuse", "skip_row", "cut"] = setting(
        "refuse",
        "What to do with a row that has more fields than the header: stop, leave it out, or cut it short.",
        advanced=True,
    )
    quote: Literal["auto", "double", "single", "backslash", "none"] = setting(
        "auto", 'What encloses a field. With backslash, double quotes do, and one inside is written \\".', advanced=True
    )

    @field_validator("sheet", mode="before")
    @classmethod
    def _sheet_as_text(cls, sheet: object) -> object:
        return str(sheet) if isinstance(sheet, int) else sheet or None

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        character = DELIMITER_NAMES.get(delimiter or "", delimiter)
        if character and (len(character) > 1 or not character.isascii() or character in '"\r\n\0'):
            raise ValueError("Give one plain character other than a quote, or the word tab or space.")
        return character or None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
        except LookupError:
            raise ValueError(f"There is no encoding '{encoding}'. Try utf-8, utf-16, cp1250 or cp1252.") from None
        return encoding or None


class ReadOptions(CellOptions, _LayoutOptions):
    pass
