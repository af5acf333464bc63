"""Exporting a node's fitted path: for the command line, the window and Python alike."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from flowminer.core.errors import DataError, WorkflowError, suggestion
from flowminer.core.files import atomic_path
from flowminer.core.model import Model
from flowminer.core.model_file import model_json
from flowminer.engine.deployment import path_start
from flowminer.engine.runner import Runner
from flowminer.engine.workflow import Workflow
from flowminer.export.score_code import DEFAULT_DIALECT, DEFAULT_TABLE, EXPORT_KINDS
from flowminer.export.score_code.python import python_code
from flowminer.export.score_code.sql import sql_code

if TYPE_CHECKING:
    from flowminer.engine.worker import Session


def fitted_model(runner: Runner, node: str) -> Model:
    """The node's model, after running whatever is stale on the way to it."""
    run = runner.run([node])
    if run.errors:
        raise DataError(run.errors[0])
    model = run[node].model
    if not model.outputs:
        raise DataError(
            f"Node '{node}' has nothing to export: no node on its path predicts or derives a column. "
            "Choose a model, or a node after one."
        )
    return model


def warnings_for(runner: Runner, node: str, model: Model) -> list[str]:
    """What to tell the user before the model is written anywhere."""
    warnings = [model.disclosure] if model.disclosure else []
    start = path_start(runner, model.steps[-1].node if model.steps else node)
    if runner.workflow.nodes[start].inputs:
        warnings.append(
            f"The model starts from the columns that '{start}' gives. "
            "The rows to score must already have been through it, and through the nodes before it."
        )
    return warnings


def exported_text(model: Model, kind: str, dialect: str | None = None, table: str | None = None) -> str:
    if kind not in EXPORT_KINDS:
        raise WorkflowError(f"A model cannot be exported as '{kind}'. {suggestion(kind, EXPORT_KINDS)}")
    if kind == "sql":
        return sql_code(model, dialect or DEFAULT_DIALECT, table or DEFAULT_TABLE)
    return python_code(model) if kind == "python" else model_json(model)


def write_export(runner: Runner, text: str, path: Path) -> None:
    if path.resolve() in {read.resolve() for node in runner.nodes.values() for read in node.files_read()}:
        raise WorkflowError(f"The workflow reads {path.name}, so it will not be overwritten. Choose another path.")
    with atomic_path(path) as scratch:
        # As bytes, so that a line break inside a level stays as it is on every system.
        scratch.write_bytes(text.encode())


def export_warnings(session: Session, workflow: Workflow, node: str) -> list[str]:
    """A worker service. It fits the path if it must, and emits an `Update` as each node runs."""
    runner = session.runner(workflow)
    return warnings_for(runner, node, fitted_model(runner, node))


def export_service(
    session: Session,
    workflow: Workflow,
    node: str,
    kind: str,
    path: str | PathLike[str],
    dialect: str | None = None,
    table: str | None = None,
) -> None:
    """A worker service that writes the model as one of `EXPORT_KINDS`."""
    runner = session.runner(workflow)
    write_export(runner, exported_text(fitted_model(runner, node), kind, dialect, table), Path(path))
