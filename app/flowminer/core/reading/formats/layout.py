"""Where the table stands in a text file or a sheet: as the settings say, and otherwise as its first rows suggest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from flowminer.core.errors import DataError
from flowminer.core.reading.formats.page import Page, Record, Row, extent, is_blank
from flowminer.core.reading.limits import check_columns
from flowminer.core.reading.options import ReadOptions
from flowminer.core.results import Message

SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """As written, one for each column."""
    fields: int
    """How many fields a row usually has; any past the names are empty."""
    first_line: int
    """The data starts on this line, or after it."""
    header: list[str]
    value_columns: frozenset[int]
    """The columns that hold numbers or dates."""
    guesses: dict[str, Any]
    messages: list[Message]


def find_layout(records: Sequence[Record], options: ReadOptions, place: str, expected: Collection[str] = ()) -> Layout:
    """`records` are the first rows after any that `skip_lines` names. `expected` are names that the header has."""
    records = [record for record in records if not is_blank(record.cells)]
    if not records:
        remedy = "Lower skip_lines." if options.skip_lines else "Choose a file with a table in it."
        raise DataError(f"The file is empty: no {place} has any text. {remedy}")
    page = Page(records)
    check_columns(page.fields)
    first, header_rows = _header(page, options, set(expected))
    start, skipped = first + header_rows, options.skip_after_header
    if skipped is None:
        skipped = int(header_rows > 0 and start + 1 < len(records) and page.describes_columns(page.rows[start]))
    header, data = page.rows[first:start], page.rows[start + skipped :]
    names = _names(header, data, keep_all=place == "row") if header else [""] * max(page.fields, len(page.rows[first]))

    found = {"skip_lines": page.lines[first] - 1, "header_rows": header_rows, "skip_after_header": skipped or None}
    guesses = {name: value for name, value in found.items() if getattr(options, name) is None and value is not None}
    above = records[first : start + skipped]
    first_line = above[-1].line + 1 + "".join(above[-1].cells).count("\n") if above else page.lines[first]
    return Layout(
        names,
        max(len(names), page.fields if header and extent(page.body[-1]) <= len(names) else 0),
        first_line,
        header[-1] if header else [],
        frozenset(page.value_columns),
        guesses,
        _messages(page, first, guesses, place),
    )


def _header(page: Page, options: ReadOptions, expected: set[str]) -> tuple[int, int]:
    """The position of the table's first row, and how many rows hold names."""
    named = [index for index, row in enumerate(page.rows) if expected and expected <= set(map(str.strip, row))]
    first = 0 if options.skip_lines is not None else named[0] if named else page.table_start()
    if options.header_rows is None:
        return first, int(first in named or page.holds_names(first))
    return max(first - max(options.header_rows - 1, 0), 0), options.header_rows


def _names(header: Sequence[Row], data: Sequence[Row], *, keep_all: bool) -> list[str]:
    """A name in an upper row spans the blanks to its right, as a merged cell does."""
    width = max(map(len, header))
    *upper, lowest = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in header]
    for row in upper:
        for index in range(1, width):
            row[index] = row[index] or (row[index - 1] if lowest[index] else "")
    names = [" ".join(filter(None, parts)) for parts in zip(*upper, lowest, strict=True)]
    # Under a header that ends in a delimiter, a rare value in the last place is an extra field and not a column.
    while not keep_all and not names[-1] and sum(extent(row) >= len(names) for row in data) <= 0.1 * len(data):
        names.pop()
    return names


def _messages(page: Page, first: int, guesses: dict[str, Any], place: str) -> list[Message]:
    messages, line = [], page.lines[first]
    if first:
        text = f"The table starts on {place} {line}; what stands above was skipped. Set skip_lines if that is wrong."
        # Titles are narrow. Skipping anything as wide as the table deserves a look.
        is_doubtful = any(map(page.is_wide, page.rows[:first]))
        messages.append(Message("warning" if is_doubtful else "note", "titles_skipped", text))
    if guesses.get("header_rows") == 0:
        text = f"The first row, on {place} {line}, looks like data, so the columns were numbered. "
        messages.append(Message("warning", "no_header", text + "If it holds their names, set header_rows = 1."))
    if guesses.get("skip_after_header"):
        text = "The row under the header holds no values, and was left out as units or descriptions. "
        messages.append(Message("warning", "units_skipped", text + "Set skip_after_header = 0 to keep it."))
    return messages
