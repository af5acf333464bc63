"""Some values to show while a node is being set up, found without running anything."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from flowminer.core.columns import Columns
from flowminer.core.errors import FlowMinerError, counted
from flowminer.core.reading.node import TableReader
from flowminer.engine.editing import node_title
from flowminer.engine.runner import Runner
from flowminer.engine.worker import Session

_MOST_CELLS = 5_000_000
_MOST_ROWS = 100_000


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
    # Why a table cannot be read is for the node's own panel to say.
    with suppress(FlowMinerError):
        if isinstance(node := runner.nodes.get(node_id), TableReader):
            head = node.table(whole=False)
            which = "all" if head.complete else "the first"
            return Sample(head.columns, head.rows, f"{which} {counted(head.rows, 'row')} of {name}")
    return Sample({}, 0, "")
