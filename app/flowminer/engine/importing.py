"""A workflow from another program's diagram. The `flowminer.importers` entry point reads it and picks the nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from flowminer.core.errors import WorkflowError, counted
from flowminer.core.imported import Conversion, Fidelity
from flowminer.engine.layout import NODE_WIDTH, ROW_STEP, Position, free_position, tidy_layout
from flowminer.engine.workflow import NodeEntry, Note, Workflow

if TYPE_CHECKING:
    from flowminer.engine.worker import Session

ENTRY_POINTS = "flowminer.importers"
_MARGIN = 24
_LEAST_STEP = NODE_WIDTH + 40
_NOTE_WIDTH = 360


@dataclass(frozen=True)
class Imported:
    workflow: Workflow
    summary: list[str]
    """Lines that say, for each node and changed setting, whether it is exact, approximate or unsupported."""
    sources: list[str]
    """The nodes that still need a file."""


def import_diagram(path: Path, bindings: Mapping[str, Path], default_file: Path | None = None) -> Imported:
    """`bindings` gives sources their files, by id; `default_file` serves the others."""
    for entry in entry_points(group=ENTRY_POINTS):
        conversion: Conversion = entry.load()(path, bindings, default_file)
        return Imported(_workflow(conversion), _summary(conversion), conversion.unbound)
    raise WorkflowError("No importer of diagrams is installed. Reinstall FlowMiner.")


def import_service(session: Session, path: Path, bindings: Mapping[str, Path]) -> Imported:
    """A worker service."""
    return import_diagram(path, bindings)


def _workflow(conversion: Conversion) -> Workflow:
    nodes = {name: NodeEntry(n.type, n.inputs, n.settings, n.label) for name, n in conversion.nodes.items()}
    workflow = Workflow(nodes, title=conversion.title)
    workflow.check_structure()
    is_placed = len({node.position for node in conversion.nodes.values()}) > 1
    workflow.layout = _layout(conversion) if is_placed else tidy_layout(workflow)
    below = max(y for _, y in workflow.layout.values()) + ROW_STEP + _MARGIN
    for index, text in enumerate(conversion.notes):
        workflow.notes.append(Note(text, index * (_NOTE_WIDTH + _MARGIN), below, _NOTE_WIDTH))
    return workflow


def _layout(conversion: Conversion) -> dict[str, Position]:
    """The diagram's own arrangement, with nodes moved right or down where they would crowd."""
    wanted = {name: node.position for name, node in conversion.nodes.items()}
    left, top = map(min, zip(*wanted.values(), strict=True))
    placed: dict[str, Position] = {}
    for name, node in conversion.nodes.items():
        x, y = wanted[name]
        # A node that was stacked above or below its input, or wrapped to a new row, stays there.
        leading = [s for s in node.inputs if wanted[s] == (x, y) or wanted[s][0] < x - NODE_WIDTH / 2]
        column = max([round(x - left), *(placed[source][0] + _LEAST_STEP for source in leading)])
        placed[name] = free_position(placed, (column, round(y - top)))
    return placed


def _summary(conversion: Conversion) -> list[str]:
    counts = Counter(account.fidelity for account in conversion.accounts)
    tally = ", ".join(f"{counts[fidelity]} {fidelity}" for fidelity in Fidelity)
    lines = [f"The diagram has {counted(len(conversion.accounts), 'node')}: {tally}."]
    for account in conversion.accounts:
        lines += ["", f"{account.node} ({account.fidelity}): {account.text}."]
        lines += [f"    {finding.fidelity}: {finding.text}" for finding in account.findings]
    return lines
