"""A complete workflow from a table and its target. The `flowminer.templates` entry point picks the nodes."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flowminer.core.errors import DataError, WorkflowError, missing_column
from flowminer.core.variables import Kind, Level, Role, level_text
from flowminer.engine.inspection import file_reader
from flowminer.engine.layout import tidy_layout
from flowminer.engine.workflow import NodeEntry, Workflow

if TYPE_CHECKING:
    from flowminer.core.dataset import Dataset
    from flowminer.engine.worker import Session

ENTRY_POINTS = "flowminer.templates"
SOURCE = "data"


@dataclass(frozen=True)
class Candidate:
    """A column, as a possible target."""

    name: str
    kind: Kind
    level: Level | None
    """How it would be predicted; None if it cannot be."""
    refusal: str
    examples: list[str]
    is_input: bool


def source_workflow(path: Path) -> Workflow:
    reader = file_reader()
    workflow = Workflow({SOURCE: NodeEntry(reader.type, label=path.name)})
    return workflow.set(SOURCE, **{reader.path_settings[0]: path})


def starter_workflow(
    source: Workflow, data: Dataset, target: str, level: Level | None = None, event: str | None = None
) -> Workflow:
    """Add to `source`, which reads `data`."""
    from flowminer.core.roles import VariableChange, change_variables

    if target not in data.variables:
        raise missing_column(target, data.variables)
    workflow, nodes = source.copy(), _template().starter_nodes(data, target, level, event)
    changes = nodes.pop(SOURCE)["variables"]
    change_variables(data.variables, {name: VariableChange(**change) for name, change in changes.items()}, data.columns)
    given = workflow.nodes[SOURCE].settings.get("variables", {})
    workflow.set(SOURCE, variables=given | {name: given.get(name, {}) | change for name, change in changes.items()})
    for node_id, table in nodes.items():
        node_type, inputs, label = table.pop("type"), tuple(table.pop("inputs")), table.pop("label", "")
        workflow.nodes[node_id] = NodeEntry(node_type, inputs, table, label)
    workflow.title, workflow.layout = f"Predict {target}", tidy_layout(workflow)
    return workflow


def candidates(session: Session, source: Workflow) -> tuple[int, list[Candidate]]:
    """A worker service: the table's count of rows, and its columns."""
    data, template = _read(session, source), _template()
    return len(data), [_candidate(data, name, template) for name in data.variables]


def starter(session: Session, source: Workflow, target: str, level: Level) -> Workflow:
    """A worker service. The table is still in the cache from `candidates`."""
    return starter_workflow(source, _read(session, source), target, level)


def _read(session: Session, source: Workflow) -> Dataset:
    runner = session.runner(source)
    if SOURCE in runner.invalid:
        raise runner.invalid[SOURCE]
    return runner.dataset(SOURCE)


def _candidate(data: Dataset, name: str, template: Any) -> Candidate:
    import pandas as pd

    variable, values = data.variable(name), pd.Series(data[name][:: len(data) // 200 + 1]).dropna().unique()[:6]
    examples = [
        str(value).removesuffix(" 00:00:00") if variable.kind == Kind.DATE else level_text(value) for value in values
    ]
    try:
        level, refusal = template.target_level(data, name), ""
    except DataError as error:
        level, refusal = None, str(error)
    return Candidate(name, variable.kind, level, refusal, examples, variable.role == Role.INPUT)


def _template() -> Any:
    for entry in entry_points(group=ENTRY_POINTS):
        return entry.load()
    raise WorkflowError("No starter workflow is installed. Reinstall FlowMiner.")
