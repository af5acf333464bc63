"""Some values to show while a node is being set up, found without running anything."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from flowminer.core.columns import DATE_TYPE, Columns, to_column
from flowminer.core.errors import FlowMinerError, counted
from flowminer.core.variables import Kind
from flowminer.engine.editing import node_title
from flowminer.engine.inspection import preview
from flowminer.engine.runner import Runner
from flowminer.engine.worker import Session

_MOST_CELLS = 5_000_000
_MOST_ROWS = 100_000
_HEAD_ROWS = 1000
_TYPES = {Kind.NUMBER: "float64", Kind.TEXT: "str", Kind.DATE: DATE_TYPE}


class Sample(NamedTuple):
    columns: Columns
    rows: int
    basis: str
    """Which rows they are, in words."""


def sample_of(session: Session, runner: Runner, node_id: str) -> Sample:
    """From the node if it has run, else from the nearest before it that has, else from the head of its file."""
    entry = runner.workflow.nodes[node_id]
    name = f"'{node_title(runner.workflow, node_id)}'"
    if runner.current_summary(node_id):
        data = runner.dataset(node_id)
        most = min(_MOST_ROWS, _MOST_CELLS // max(len(data.variables), 1))
        if len(data) <= most:
            return Sample(data.columns, len(data), f"all {counted(len(data), 'row')} of {name}")
        rows = np.sort(np.random.default_rng(0).choice(len(data), most, replace=False))
        return Sample(data.take(rows).columns, most, f"a sample of {most:,} rows of {name}")
    if entry.inputs:
        return sample_of(session, runner, entry.inputs[0])
    try:
        head = preview(session, entry.type, dict(entry.settings), _HEAD_ROWS)
    except FlowMinerError:  # The node's own panel says what is wrong.
        return Sample({}, 0, "")
    cells, rows = pd.DataFrame(head["data"], columns=range(len(head["columns"])), dtype=object), len(head["data"])
    columns = {
        one["name"]: to_column(cells[place].astype(_TYPES[one["type"]])) for place, one in enumerate(head["columns"])
    }
    which = "all" if head["complete"] and rows == head["rows"] else "the first"
    return Sample(columns, rows, f"{which} {counted(rows, 'row')} of {name}")
