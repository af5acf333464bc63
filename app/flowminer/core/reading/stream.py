"""Reading new rows a batch at a time, with each of a model's columns read as it was in training."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flowminer.core.columns import Column, Ints
from flowminer.core.errors import DataError, listed
from flowminer.core.reading.cells import Cells, Strays
from flowminer.core.reading.dates import in_one_zone
from flowminer.core.reading.formats import open_file
from flowminer.core.reading.interpret import (
    agreed,
    dotted_order,
    missing_words,
    numbers_under,
    stray_message,
    without_codes,
)
from flowminer.core.reading.numbers import MARK_NAMES, plain_numbers
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.source import Batch
from flowminer.core.reading.typed import Array, from_series, in_kind, is_text
from flowminer.core.reading.words import matches, to_mask, without
from flowminer.core.results import Message
from flowminer.core.variables import Kind, Variable
from flowminer.core.writing import in_one_piece

_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Rows:
    """One batch. Plain data, so it can be sent to another process."""

    cells: pa.Table
    """Every column as the file has it."""
    columns: dict[str, Column]
    share: float
    """How much of the file has been read."""

    @property
    def rows(self) -> int:
        return self.cells.num_rows


class TableStream:
    """Every row of a file, even one whose cells are all empty.

    A decimal mark or date order is the one that `options` gives, else the one that this file shows, else training's.
    """

    def __init__(self, path: Path, variables: Sequence[Variable], options: ReadOptions | None = None) -> None:
        self._options = options or ReadOptions()
        self._source = source = open_file(path, self._options, [v.name for v in variables], for_scoring=True)
        self.names = source.names
        self.messages: list[Message] = source.messages
        """Complete once every batch has been taken."""
        if absent := [variable.name for variable in variables if variable.name not in self.names]:
            raise DataError(f"{path.name} lacks {listed(absent)}, which the model needs. Add or rename the column.")
        self._variables = self._settled(variables)

    def __iter__(self) -> Iterator[Rows]:
        return self.batches()

    def head(self) -> Rows:
        return self._convert(next(self._source.pieces())())[0]

    def batches(self, as_numbers: Collection[str] = ()) -> Iterator[Rows]:
        """A text file's cells of the number variables in `as_numbers` may come as float64, which is quicker."""
        strays: dict[str, Strays] = {}
        oddities = []
        marks = {name: self._variables[name].spelling.decimal for name in as_numbers}
        for rows, batch, found in self._source.map(self._convert, numbers=marks):
            oddities += [batch.oddities] * bool(batch.oddities)
            for name, more in found.items():
                known = strays.get(name)
                strays[name] = replace(known, count=known.count + more.count) if known else more
            yield rows
        self.messages += self._source.oddity_messages(oddities)
        self.messages += [
            stray_message(name, variable.kind, strays[name], self._source.place)
            for name, variable in self._variables.items()
            if name in strays
        ]

    def _convert(self, batch: Batch) -> tuple[Rows, Batch, dict[str, Strays]]:
        columns = {}
        strays: dict[str, Strays] = {}
        for name, variable in self._variables.items():
            columns[name], found = _read(batch.cells[name], variable, batch.lines)
            strays |= {name: found} if found else {}
        cells = batch.cells
        if not self._source.declares_types:
            cells = pa.table(list(map(_decoded, cells.columns)), cells.column_names)
        return Rows(cells, columns, batch.share), batch, strays

    def _settled(self, variables: Sequence[Variable]) -> dict[str, Variable]:
        """Each variable with the spelling to use for all of this file."""
        options, source = self._options, self._source
        given = {Kind.NUMBER: options.decimal, Kind.DATE: options.date_order, Kind.TEXT: ""}
        shown, open_names = self._evidence([variable for variable in variables if given[variable.kind] == "auto"])
        in_file = {kind: agreed(shown.get(v.name, "") for v in variables if v.kind == kind) for kind in Kind}
        settled = {}
        for variable in variables:
            name, kind, spelling = variable.name, variable.kind, variable.spelling
            found = given[kind] if given[kind] != "auto" else shown.get(name) or in_file[kind]
            spelling = replace(spelling, missing=(*spelling.missing, *missing_words(options)))
            if kind == Kind.DATE:
                spelling = replace(spelling, date_order=found or spelling.date_order)
            elif kind == Kind.NUMBER:
                mark = found or spelling.decimal or source.usual_decimal
                spelling = replace(spelling, decimal=mark)
                if not found and name in open_names and "," in (mark, source.usual_decimal):
                    text = f"'{name}' fits either decimal mark and was read with the {MARK_NAMES[mark]}. "
                    self.messages.append(Message("warning", "decimal_guessed", text + "Set decimal if that is wrong."))
            settled[name] = replace(variable, spelling=spelling)
        return settled

    def _evidence(self, variables: Sequence[Variable]) -> tuple[dict[str, str], set[str]]:
        """What each column shows, and which have values that fit both ways. Reads only as far as it must."""
        shown: dict[str, str] = {}
        open_names: set[str] = set()
        pending = {variable.name: variable for variable in variables}
        for piece in self._source.pieces() if pending else ():
            cells = piece().cells
            for name, variable in list(pending.items()):
                array = in_one_piece(cells[name])
                if not is_text(array) or self._is_beyond_doubt(array, variable):
                    del pending[name]
                elif variable.kind == Kind.DATE or plain_numbers(array, "") is None:
                    shown[name], is_open = _shown(Cells(array), variable)
                    open_names |= {name} if is_open else set()
            # One column that shows the decimal mark, or the order, speaks for those that have shown nothing.
            known = {variable.kind for variable in variables if shown.get(variable.name)}
            pending = {
                name: variable
                for name, variable in pending.items()
                if not shown.get(name) and (name in open_names or variable.kind not in known)
            }
            if not pending:
                break
        return shown, open_names

    def _is_beyond_doubt(self, texts: pa.Array, variable: Variable) -> bool:
        """ISO dates, and bare numbers where nothing hints at a decimal comma, as in nearly every file."""
        if texts.null_count == len(texts):
            return False
        if variable.kind == Kind.DATE:
            return bool(matches(texts.drop_null().cast(pa.string()), r"\d{4}-.*").all())
        has_commas = "," in (self._source.usual_decimal, variable.spelling.decimal)
        return not has_commas and plain_numbers(texts, ".") is not None


def as_in_training(series: pd.Series, variable: Variable) -> Column:
    """A DataFrame's column, in the kind that the model was fitted with."""
    array, spelling = from_series(series), variable.spelling
    if is_text(array) and variable.kind != Kind.TEXT:
        shown, _ = _shown(Cells(array), variable)
        field = "decimal" if variable.kind == Kind.NUMBER else "date_order"
        spelling = replace(spelling, **{field: shown} if shown else {})  # type: ignore[arg-type]
    return _read(array, replace(variable, spelling=spelling), np.arange(1, len(array) + 1))[0]


def _decoded(cells: pa.ChunkedArray) -> Array:
    """Beside columns that were parsed as numbers, text comes as a dictionary that holds the empty text."""
    if not pa.types.is_dictionary(cells.type):
        return cells
    encoded = in_one_piece(cells)
    return without(encoded.dictionary, to_mask(pc.equal(encoded.dictionary, ""))).take(encoded.indices)


def _shown(cells: Cells, variable: Variable) -> tuple[str, bool]:
    if variable.kind == Kind.NUMBER:
        return cells.shown_mark(), bool(cells.numbers.open.any())
    return cells.shown_order().replace("mixed", ""), bool(cells.dates.open.any())


def _read(array: Array, variable: Variable, lines: Ints) -> tuple[Column, Strays | None]:
    spelling = variable.spelling
    mark = spelling.decimal or "."
    if variable.kind == Kind.NUMBER and is_text(array):
        plain = plain_numbers(in_one_piece(array), mark)
        if plain is not None:
            return without_codes(plain, spelling.missing), None
    cells = in_kind(array, variable.kind, spelling.missing)
    if not isinstance(cells, Cells):
        return cells, None
    if variable.kind == Kind.TEXT:
        return cells.as_text(), None
    values = _numbers(cells, mark) if variable.kind == Kind.NUMBER else _dates(cells, variable)
    strays = cells.strays(cells.meant & np.isnan(values), lines)
    return cells.spread(without_codes(values, spelling.missing) if variable.kind == Kind.NUMBER else values), strays


def _numbers(cells: Cells, mark: str) -> np.ndarray:
    """A column that was Boolean in training holds 1 and 0."""
    numbers = numbers_under(cells, mark, strict=False)
    for word, number in _TRUTH.items():
        numbers[cells.matching(f"(?i){word}")] = number
    return numbers


def _dates(cells: Cells, variable: Variable) -> np.ndarray:
    order = variable.spelling.date_order or dotted_order(cells)
    if not order:
        raise DataError(
            f'The dates in \'{variable.name}\' fit both orders. Set date_order = "dmy" (day first) or "mdy".'
        )
    return in_one_zone(cells.dates.by_order[order], cells.dates.offsets, variable.spelling.zone)[0]
