"""FlowMiner: visual data mining. `flowminer.load(path).run()` runs a workflow from Python."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flowminer.engine.workflow import Workflow


def load(flow: str | PathLike[str]) -> Workflow:
    """Open a workflow file, or a bundled workflow such as `ifj`. Nothing runs until `.run()`."""
    from flowminer.engine.workflow_file import read_workflow

    return read_workflow(flow)
