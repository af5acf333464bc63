"""What every format provides: column names, and batches of cells."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from itertools import chain, islice
from typing import Any, TypeVar

import pyarrow as pa

from flowminer.core.columns import Ints
from flowminer.core.errors import counted
from flowminer.core.parallel import CORES, THREAD_NAME
from flowminer.core.reading.limits import check_columns
from flowminer.core.results import Message
from flowminer.core.variables import unused_name

Result = TypeVar("Result")


class Oddity(Enum):
    """Something about a row that the user should hear of."""

    SHORT_ROWS = "Too few fields on {}: the last columns are missing there. Check that the file is whole."
    EMPTY_EXTRA_FIELDS = "An empty extra field on {} was ignored. Check that no value there holds the delimiter."
    ROWS_SKIPPED = "Left out for having extra fields: {}."
    ROWS_CUT = "Extra fields were cut off on {}."
    REPEATED_HEADER = "Left out for repeating the header: {}."
    FOOTER = "Left out as totals or notes under the table: {}. Set skip_footer = 0 to keep every row."


@dataclass(frozen=True)
class Batch:
    cells: pa.Table
    lines: Ints
    """Where each row stands in the file, counting from 1."""
    share: float
    """How much of the file has been read with it; 1 for the last batch alone."""
    oddities: Mapping[Oddity, Sequence[int]] = field(default_factory=dict)


Piece = Callable[[], Batch]
"""The work of making one batch, which any thread may do."""


class Source(ABC):
    """An opened table. Its first batch is small, so that a preview is quick."""

    declares_types = True
    """False where text cells may stand for numbers and dates."""
    usual_decimal = "."
    """The decimal mark where no value shows which it is."""
    place = "row"
    """What `Batch.lines` counts."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.unnamed: set[str] = set()
        """The names that were made up."""
        self.details: dict[str, dict[str, Any]] = {}
        """Fields of each column's `Variable` that the file states, such as its label."""
        self.guesses: dict[str, Any] = {}
        self.choices: dict[str, list[str]] = {}
        self.messages: list[Message] = []

    @abstractmethod
    def pieces(self) -> Iterator[Piece]:
        """At least one, even for no rows. Each call starts again from the top."""

    def pieces_with_numbers(self, marks: Mapping[str, str]) -> Iterator[Piece]:
        """As `pieces`, but a column given a decimal mark here may come as float64 where its cells are bare numbers."""
        return self.pieces()

    def name_columns(self, written: Sequence[str]) -> None:
        """Trim the names, and make them distinct without taking a name that another column has."""
        check_columns(len(written))
        trimmed = [" ".join(filter(None, map(str.strip, name.strip("\ufeff").splitlines()))) for name in written]
        taken, seen, renamed = dict.fromkeys(trimmed), set(), []
        for number, name in enumerate(trimmed, 1):
            final = name if name and name not in seen else unused_name(name or f"column_{number}", taken)
            if not name:
                self.unnamed.add(final)
            elif final != name:
                renamed.append(final)
                self.details[final] = {"note": f"Renamed, since an earlier column is named {name}."}
            seen.add(name)
            taken[final] = None
            self.names.append(final)
        if renamed:
            text = f"{counted(len(renamed), 'column')} with a repeated name got a number, as in '{renamed[0]}'."
            self.messages.append(Message("note", "repeated_names", text))

    def map(
        self, work: Callable[[Batch], Result], skip: int = 0, numbers: Mapping[str, str] | None = None
    ) -> Iterator[Result]:
        """`work` on each batch but the first `skip`, in order, with a few done ahead in other threads."""
        pieces = islice(self.pieces_with_numbers(numbers or {}), skip, None)
        first = list(islice(pieces, 2))
        if len(first) < 2:
            yield from (work(piece()) for piece in first)
            return
        threads = min(CORES, 8)
        pending: deque[Future[Result]] = deque()
        with ThreadPoolExecutor(threads, THREAD_NAME) as pool:
            for piece in chain((first.pop(0) for _ in range(2)), pieces):
                pending.append(pool.submit(lambda make: work(make()), piece))
                if len(pending) > threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def oddity_messages(self, batches: Iterable[Mapping[Oddity, Sequence[int]]]) -> list[Message]:
        merged: dict[Oddity, list[int]] = {}
        for oddities in batches:
            for oddity, lines in oddities.items():
                merged.setdefault(oddity, []).extend(lines)
        return [
            Message("warning", oddity.name.lower(), oddity.value.format(self._places(sorted(lines))))
            for oddity, lines in merged.items()
            if lines
        ]

    def _places(self, lines: Sequence[int]) -> str:
        rest = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
        return f"{self.place}{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{rest}"
