"""Reading a whole table, or just its head, into columns with their default variables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from flowminer.core.columns import Column, Floats, Ints, is_missing, kind_of
from flowminer.core.default_roles import default_variables
from flowminer.core.errors import missing_column
from flowminer.core.parallel import parallel_map
from flowminer.core.reading.cells import Cells
from flowminer.core.reading.interpret import Interpreter, ReadColumn, agreed, missing_words, without_codes
from flowminer.core.reading.limits import check_size
from flowminer.core.reading.numbers import plain_numbers
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.source import Batch, Oddity, Source
from flowminer.core.reading.typed import Array, declared_column, from_series, in_kind, is_text
from flowminer.core.results import Message
from flowminer.core.variables import Kind, Role, Spelling, Variable
from flowminer.core.writing import in_one_piece

_MOST_ALIKE_MESSAGES = 10


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]
    variables: dict[str, Variable]
    rows: int
    complete: bool
    """False if only the head was read."""
    guesses: dict[str, Any]
    """The value used for each setting that was left open."""
    choices: dict[str, list[str]]
    messages: list[Message]
    unsettled: dict[str, str]
    """Columns that cannot be used until a setting says how to read them, each with that sentence."""


def read_table(
    source: Source,
    options: ReadOptions,
    *,
    whole: bool = True,
    progress: Callable[[float], None] = lambda share: None,
) -> Table:
    for name in options.types.keys() - source.names:
        raise missing_column(name, source.names)
    head = next(source.pieces())()
    interpreter = Interpreter(options, head.lines, source.place, source.usual_decimal)
    read = _interpret(source, interpreter, dict(zip(source.names, head.cells.columns, strict=True)))
    if head.share >= 1 or not whole:
        return _table(source, options, read, [head.oddities], len(head.lines), complete=head.share >= 1)

    # Columns that the head shows to be plain numbers never lie in memory as text. Should a later cell be
    # anything else, that column is read again the general way, so the result is the same either way.
    plain = {name: column.plain_mark for name, column in read.items() if column.plain_mark is not None}
    body = _Body(source, source.names, plain, progress, head)
    if again := [name for name in plain if name not in body.numbers]:
        body.chunks |= _Body(source, again, {}, progress, head).chunks
    settled = {read[name].spelling.decimal for name in body.numbers} & interpreter.marks
    interpreter = Interpreter(options, np.concatenate(body.lines), source.place, source.usual_decimal, settled)
    full = _interpret(source, interpreter, {name: _chunked(parts) for name, parts in body.chunks.items()})
    for name, column in full.items():
        _compare_with_head(name, read[name], column, len(head.lines))
    for name, numbers in body.numbers.items():
        full[name] = replace(read[name], values=without_codes(numbers[: body.rows], missing_words(options)))
    table = _table(source, options, {name: full[name] for name in read}, body.oddities, body.rows, complete=True)
    del body
    pa.default_memory_pool().release_unused()
    return table


def frame_table(frame: pd.DataFrame) -> tuple[dict[str, Column], dict[str, Variable]]:
    """A DataFrame's columns and their default variables, just as if it had been read from Parquet."""
    columns = {str(name): declared_column(from_series(series)) for name, series in frame.items()}
    return columns, default_variables(columns)


class _Body:
    """The named columns of every batch: those in `plain` as numbers while they stay so, and the rest as chunks."""

    def __init__(
        self,
        source: Source,
        names: Sequence[str],
        plain: Mapping[str, str],
        progress: Callable[[float], None],
        head: Batch,
    ) -> None:
        self.numbers: dict[str, Floats] = {name: np.empty(0) for name in plain}
        self.chunks: dict[str, list[pa.Array]] = {name: [] for name in names if name not in plain}
        self.lines: list[Ints] = []
        self.oddities: list[Mapping[Oddity, Sequence[int]]] = []
        self.rows = self._bytes = 0
        self._plain, self._width = plain, len(names)
        self._add(*self._compact(head))
        for batch, parts in source.map(self._compact, skip=1, numbers=plain):
            self._add(batch, parts)
            progress(batch.share)

    def _compact(self, batch: Batch) -> tuple[Batch, dict[str, Any]]:
        parts = {}
        for name, column in zip(batch.cells.column_names, batch.cells.columns, strict=True):
            array = in_one_piece(column)
            if name in self.numbers:
                parts[name] = plain_numbers(array, self._plain[name])
            elif name in self.chunks:
                parts[name] = _encoded(array) if is_text(array) else array
        return replace(batch, cells=None), parts

    def _add(self, batch: Batch, parts: Mapping[str, Any]) -> None:
        start, self.rows = self.rows, self.rows + len(batch.lines)
        self._bytes += batch.lines.nbytes + sum(part.nbytes for part in parts.values() if part is not None)
        # The first batches say too little about a compressed file to refuse it by.
        share = batch.share if batch.share and len(self.lines) > 1 else 1
        check_size(self.rows / share, self._width, self._bytes / share)
        self.lines.append(batch.lines)
        self.oddities.append(batch.oddities)
        for name, chunks in self.chunks.items():
            chunks.append(parts[name])
        for name, numbers in list(self.numbers.items()):
            if parts[name] is None:
                del self.numbers[name]
                continue
            if len(numbers) < self.rows:
                room = np.empty(int(max(self.rows / share * 1.05, len(numbers) * 1.3)))
                room[:start] = numbers[:start]
                numbers = self.numbers[name] = room
            numbers[start : self.rows] = parts[name]


def _chunked(parts: Sequence[pa.Array]) -> pa.ChunkedArray:
    """A batch in which a column is empty may not know its type."""
    stored = next((part.type for part in parts if part.type != pa.null()), pa.null())
    return pa.chunked_array([pa.nulls(len(part), stored) if part.type == pa.null() else part for part in parts])


def _encoded(texts: pa.Array) -> pa.Array:
    """With 64-bit offsets, since a whole column's distinct texts may pass 2 GB."""
    encoded = texts if pa.types.is_dictionary(texts.type) else texts.dictionary_encode()
    return pa.DictionaryArray.from_arrays(encoded.indices, encoded.dictionary.cast(pa.large_string()), safe=False)


def _interpret(source: Source, interpreter: Interpreter, arrays: Mapping[str, Array]) -> dict[str, ReadColumn]:
    words, types = missing_words(interpreter.options), interpreter.options.types

    def prepare(name: str) -> Column | Cells:
        if source.declares_types or not is_text(arrays[name]):
            return in_kind(arrays[name], types.get(name), words)
        return Cells(arrays[name], words)

    large = len(interpreter.lines) > 50_000
    prepared = dict(zip(arrays, parallel_map(prepare, arrays, worthwhile=large), strict=True))
    read = interpreter.read({name: cells for name, cells in prepared.items() if isinstance(cells, Cells)})
    for name, column in read.items():
        if source.declares_types or not is_text(arrays[name]):
            column.plain_mark = None
    return {name: read.get(name) or ReadColumn(prepared[name], Spelling(missing=words)) for name in arrays}


def _compare_with_head(name: str, head: ReadColumn, full: ReadColumn, rows: int) -> None:
    """A preview shows the head, so say where the rest of the file changed how those rows are read."""
    before, after = kind_of(head.values), kind_of(full.values)
    if head.unsettled or is_missing(head.values).all():
        return
    if before == after and (after == Kind.TEXT or head.spelling.zone != full.spelling.zone):
        return
    if before != after:
        change = f"as {after}, though its first {rows:,} rows alone are read as {before}"
    elif not np.array_equal(head.values, full.values[:rows], equal_nan=True):
        change = f"with another {'decimal mark' if after == Kind.NUMBER else 'order'} than its first rows suggest"
    else:
        return
    remedy = "To choose for yourself, set types, decimal or date_order."
    full.warn("differs_from_preview", " ".join([f"'{name}' is read {change}.", *full.notes, remedy]))


def _table(
    source: Source,
    options: ReadOptions,
    read: dict[str, ReadColumn],
    oddities: Sequence[Mapping[Oddity, Sequence[int]]],
    rows: int,
    *,
    complete: bool,
) -> Table:
    read = {n: column for n, column in read.items() if n not in source.unnamed or not is_missing(column.values).all()}
    columns = {name: column.values for name, column in read.items()}
    variables = {}
    for name, variable in default_variables(columns, source.unnamed).items():
        column, details = read[name], source.details.get(name, {})
        if column.unsettled:
            variable = replace(variable, role=Role.REJECTED, note="")
        notes = filter(None, [variable.note, *column.notes, details.get("note")])
        variables[name] = replace(replace(variable, **details), note=" ".join(notes), spelling=column.spelling)
    guesses = dict(source.guesses)
    for name in ("decimal", "date_order"):
        if getattr(options, name) == "auto" and (used := agreed(getattr(c.spelling, name) for c in read.values())):
            guesses[name] = used
    if footer := sum(len(found.get(Oddity.FOOTER, ())) for found in oddities):
        guesses["skip_footer"] = footer
    messages = [*source.messages, *source.oddity_messages(oddities)]
    messages += _fewer([message for column in read.values() for message in column.messages])
    unsettled = {name: column.messages[0].text for name, column in read.items() if column.unsettled}
    return Table(columns, variables, rows, complete, guesses, source.choices, messages, unsettled)


def _fewer(messages: Sequence[Message]) -> list[Message]:
    by_code: dict[str, list[Message]] = {}
    for message in messages:
        by_code.setdefault(message.code, []).append(message)
    for alike in by_code.values():
        if (more := len(alike) - _MOST_ALIKE_MESSAGES) > 1:
            alike[_MOST_ALIKE_MESSAGES:] = [replace(alike[0], text=f"The same holds for {more:,} more columns.")]
    return [message for alike in by_code.values() for message in alike]
