"""FlowMiner: visual data mining. `flowminer.load(path).run()` runs a workflow from Python.

Each name here loads its libraries on first use, so that the window and the command line start quickly.
"""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from flowminer.core.charts import Chart
    from flowminer.core.errors import DataError, FlowMinerError, WorkflowError
    from flowminer.core.model import Model
    from flowminer.core.results import Results
    from flowminer.engine.run import NodeRun, Run
    from flowminer.engine.workflow import Workflow
    from flowminer.export.score_code.python import python_code
    from flowminer.export.score_code.sql import sql_code

__all__ = [
    "DataError",
    "FlowMinerError",
    "Model",
    "NodeRun",
    "Run",
    "Workflow",
    "WorkflowError",
    "load",
    "load_model",
    "python_code",
    "save_chart",
    "score_file",
    "sql_code",
]

_HOMES = {
    **dict.fromkeys(("DataError", "FlowMinerError", "WorkflowError"), "core.errors"),
    **dict.fromkeys(("NodeRun", "Run"), "engine.run"),
    "Model": "core.model",
    "Workflow": "engine.workflow",
    "python_code": "export.score_code.python",
    "sql_code": "export.score_code.sql",
}


def load(flow: str | PathLike[str]) -> Workflow:
    """Open a workflow file, or a bundled workflow such as `ifj`. Nothing runs until `.run()`."""
    from flowminer.engine.workflow_file import read_workflow

    return read_workflow(flow)


def load_model(path: str | PathLike[str]) -> Model:
    """Open a model file. It holds only data, so opening it executes nothing."""
    from flowminer.core.model_file import read_model

    return read_model(Path(path))


def score_file(
    model: Model,
    data: str | PathLike[str] | Iterable[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    cluster: str | None = None,
) -> Results:
    """Score files of any size as `flowminer score` does. The results hold the drift, the fit and any warnings."""
    from flowminer.engine.batch_scoring import score_files
    from flowminer.engine.cluster import stream_map_at

    sources = [data] if isinstance(data, str | PathLike) else data
    with stream_map_at(cluster) as stream_map:
        return score_files(model, list(map(Path, sources)), out, stream_map=stream_map)


def save_chart(chart: Chart, path: str | PathLike[str]) -> None:
    """Draw one of a node's `charts` in a .png, .svg or .pdf file."""
    from flowminer.export import charts
    from flowminer.export.style import Style

    charts.save_chart(chart, [Path(path)], Style())


if not TYPE_CHECKING:  # Hidden from type checkers, which would otherwise accept any name.

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'flowminer' has no attribute '{name}'")
        return getattr(importlib.import_module(f"flowminer.{_HOMES[name]}"), name)
