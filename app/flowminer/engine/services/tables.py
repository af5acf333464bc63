"""Tables for the window: a page at a time, sorted, copied as text or saved."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from flowminer.core.columns import Ints
from flowminer.core.errors import DataError
from flowminer.core.variables import Partition, level_text
from flowminer.core.writing import as_spreadsheet_text, write_table
from flowminer.engine.services.plain import plain_rows
from flowminer.engine.services.results import results_of, runner_of
from flowminer.engine.services.views import Cell, Order, Page, TableShape, TableSource
from flowminer.engine.worker import Session
from flowminer.engine.workflow import Workflow

MOST_COPIED_CELLS = 1_000_000
_TABLES_AT_HAND = 8

_at_hand: dict[tuple[str, Order | None], tuple[pd.DataFrame, Ints]] = {}
_opening = threading.Lock()


def page(session: Session, source: TableSource, order: Order | None, rows: range, columns: range) -> Page:
    frame, positions = _open(session, source, order)
    shown = positions[rows.start : rows.stop]
    part = frame.iloc[:, columns.start : columns.stop].take(shown)
    shape = TableShape(len(positions), list(map(str, frame.columns)), [kind.kind in "fiu" for kind in frame.dtypes])
    return Page(shape, (shown if source.name else part.index).tolist(), plain_rows(part))


def copied(
    session: Session, source: TableSource, order: Order | None, rows: Sequence[range], columns: Sequence[int]
) -> str:
    """Text for a spreadsheet, at full precision. All but a single cell come with their headings."""
    count = sum(map(len, rows)) * len(columns)
    if count > MOST_COPIED_CELLS:
        raise DataError(f"That is over {MOST_COPIED_CELLS:,} cells, too many to copy. Save the table instead.")
    frame, positions = _open(session, source, order)
    part = frame.iloc[:, list(columns)].take(np.concatenate([positions[run.start : run.stop] for run in rows]))
    lines = [list(map(str, part.columns))] * (count > 1) + plain_rows(part)
    return "\n".join("\t".join(map(_copied_cell, line)) for line in lines)


def save(session: Session, source: TableSource, order: Order | None, path: Path, workflow: Workflow) -> int:
    """Gives the number of rows written."""
    if path.resolve() in {
        read.resolve() for node in session.runner(workflow).nodes.values() for read in node.files_read()
    }:
        raise DataError(f"The workflow reads {path.name}, so it will not be overwritten. Choose another name.")
    frame, positions = _open(session, source, order)
    write_table(frame.take(positions), path)
    return len(positions)


def _copied_cell(cell: Cell) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else level_text(cell)
    text = str(as_spreadsheet_text(cell))
    return '"' + text.replace('"', '""') + '"' if any(sign in text for sign in '\t\r\n"') else text


def _open(session: Session, source: TableSource, order: Order | None) -> tuple[pd.DataFrame, Ints]:
    """The whole table, and the positions of the rows to show, in order."""
    with _opening:
        for wanted in (None, order):
            opened = _at_hand.pop((source.token, wanted), None)
            if opened is None:
                opened = _read(session, source) if wanted is None else _sorted(*_at_hand[source.token, None], wanted)
            _at_hand[source.token, wanted] = opened
        for oldest in list(_at_hand)[:-_TABLES_AT_HAND]:
            del _at_hand[oldest]
        return _at_hand[source.token, order]


def _read(session: Session, source: TableSource) -> tuple[pd.DataFrame, Ints]:
    if source.name:
        frame = results_of(session, source.origin, source.query).tables[source.name]
        return frame, np.arange(len(frame))
    selection = source.selection
    data = runner_of(session, source.origin).dataset(selection.node or source.origin.node)
    chosen = data.where(selection.condition)
    if selection.partition:
        chosen = chosen & (data.partition == Partition(selection.partition).code)
    if source.row_ids:
        chosen = chosen & np.isin(data.row_ids, source.row_ids)
    return data.frame_with_partition(), np.flatnonzero(chosen)


def _sorted(frame: pd.DataFrame, positions: Ints, order: Order) -> tuple[pd.DataFrame, Ints]:
    """Missing values go last either way, and ties keep their order."""
    values = frame.iloc[positions, order.column].reset_index(drop=True)
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = values.cat.categories
        values = values.cat.reorder_categories(levels[np.argsort(levels.astype("str").str.lower())])
    elif values.dtype.kind == "O":
        values = values.astype("str").str.lower()
    return frame, positions[values.sort_values(ascending=not order.descending, kind="stable").index]
