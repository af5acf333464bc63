"""Changes to a workflow's shape. The window asks on every mouse move, so these do without networkx."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path

from flowminer.core.errors import counted
from flowminer.core.palette import Capability
from flowminer.engine.workflow import NodeEntry, Workflow

Link = tuple[str, str]
"""The ids of its source and its target."""


def node_title(workflow: Workflow, node_id: str) -> str:
    """Its label; else its type's title, if its id was made from the type; else its id."""
    entry = workflow.nodes[node_id]
    generated = re.fullmatch(rf"{re.escape(entry.type)}_?(\d*)", node_id)
    return entry.label or (f"{entry.spec.title} {generated[1]}".strip() if generated else node_id)


def add_node(workflow: Workflow, entry: NodeEntry, wanted_id: str = "") -> str:
    """Add a node under an id that is not taken, and give that id."""
    node_id, taken, copy = wanted_id or entry.type, {other.casefold() for other in workflow.nodes}, 1
    stem = re.sub(r"_\d+$", "", node_id)[:90]
    while node_id.casefold() in taken:
        copy += 1
        node_id = f"{stem}_{copy}"
    workflow.nodes[node_id] = entry
    return node_id


def remove_nodes(workflow: Workflow, node_ids: Collection[str]) -> None:
    kept = extract(workflow, workflow.nodes.keys() - node_ids)
    workflow.nodes, workflow.layout = kept.nodes, kept.layout


def extract(workflow: Workflow, node_ids: Collection[str]) -> Workflow:
    """These nodes alone, with the links among them."""
    nodes = {
        node_id: replace(entry, inputs=tuple(source for source in entry.inputs if source in node_ids))
        for node_id, entry in workflow.nodes.items()
        if node_id in node_ids
    }
    return Workflow(nodes, {node_id: position for node_id, position in workflow.layout.items() if node_id in nodes})


def merge(workflow: Workflow, part: Workflow, right: float = 0, down: float = 0) -> list[str]:
    """Add a copy of `part`, shifted, and give its new ids. An input from outside it keeps naming the original."""
    ids = {node_id: add_node(workflow, entry, node_id) for node_id, entry in part.nodes.items()}
    for node_id, entry in part.nodes.items():
        _set_inputs(workflow, ids[node_id], [ids.get(source, source) for source in entry.inputs])
    workflow.layout |= {ids[node_id]: (x + right, y + down) for node_id, (x, y) in part.layout.items()}
    workflow.notes += [replace(note, x=note.x + right, y=note.y + down) for note in part.notes]
    return list(ids.values())


def link_refusal(workflow: Workflow, source: str, target: str) -> str:
    """Why the link cannot be made, or nothing if it can. A node that takes one input swaps it for the new one."""
    entry = workflow.nodes[target]
    most, origin, name = entry.spec.max_inputs, node_title(workflow, source), node_title(workflow, target)
    if source == target:
        return "A node cannot feed itself."
    if most == 0:
        return f"{name} takes no input: it starts a flow."
    if source in entry.inputs:
        return f"{origin} already feeds {name}."
    if target in upstream(workflow, [source]):
        return f"That would make a loop, since {name} comes before {origin}."
    if most is not None and 1 < most <= len(entry.inputs):
        return f"{name} already has its {counted(most, 'input')}. Remove one first."
    if Capability.NEEDS_MODELS in entry.spec.capabilities and not carries_model(workflow, source):
        # A node with a set number of inputs may take plain tables too, so long as one place is left for a model.
        takes_tables = most is not None and most > 1
        has_room = most is not None and len(entry.inputs) + 1 < most
        if not (takes_tables and (has_room or any(carries_model(workflow, other) for other in entry.inputs))):
            return f"{name} needs a model, and none comes out of {origin}."
    return ""


def connect(workflow: Workflow, source: str, target: str) -> None:
    entry = workflow.nodes[target]
    _set_inputs(workflow, target, [source] if entry.spec.max_inputs == 1 else [*entry.inputs, source])


def disconnect(workflow: Workflow, source: str, target: str) -> None:
    _set_inputs(workflow, target, [other for other in workflow.nodes[target].inputs if other != source])


def insert(workflow: Workflow, node_id: str, link: Link) -> None:
    """Put a node into a link. It takes the source's place among the target's inputs."""
    source, target = link
    _set_inputs(workflow, node_id, [source])
    _set_inputs(workflow, target, [node_id if other == source else other for other in workflow.nodes[target].inputs])


def read_settings(entry: NodeEntry) -> list[str]:
    """The settings that name a file to read."""
    return [name for name, field in entry.spec.settings.items() if field.get("editor") == "open_file"]


def lost_files(entry: NodeEntry) -> dict[str, Path]:
    """The files it reads that are not there, by setting."""
    paths = {name: Path(str(entry.settings[name])) for name in read_settings(entry) if entry.settings.get(name)}
    return {name: path for name, path in paths.items() if not os.path.exists(path)}  # noqa: PTH110 - never raises


def relink(workflow: Workflow, old: Path, new: Path) -> None:
    """Point every reader of a lost file at its new place, and find other lost files that moved along with it."""
    for node_id, entry in list(workflow.nodes.items()):
        for name, path in lost_files(entry).items():
            found = new if path == old else new.with_name(path.name)
            if found.exists():
                workflow.set(node_id, **{name: found})


def carries_model(workflow: Workflow, node_id: str) -> bool:
    return any(Capability.PREDICTS in workflow.nodes[each].spec.capabilities for each in upstream(workflow, [node_id]))


def upstream(workflow: Workflow, node_ids: Iterable[str]) -> set[str]:
    """These nodes and all they need."""
    return _reach(node_ids, lambda node_id: workflow.nodes[node_id].inputs)


def downstream(workflow: Workflow, node_ids: Iterable[str]) -> set[str]:
    """These nodes and all that need them."""
    return _reach(node_ids, followers(workflow).__getitem__)


def followers(workflow: Workflow) -> dict[str, list[str]]:
    """For each node, those that take it as an input."""
    found: dict[str, list[str]] = {node_id: [] for node_id in workflow.nodes}
    for node_id, entry in workflow.nodes.items():
        for source in entry.inputs:
            found[source].append(node_id)
    return found


def connected_parts(workflow: Workflow) -> list[list[str]]:
    """The groups of nodes that links join, in the order of the file."""
    after, remaining, parts = followers(workflow), list(workflow.nodes), []
    while remaining:
        part = _reach(remaining[:1], lambda node_id: [*workflow.nodes[node_id].inputs, *after[node_id]])
        parts.append([node_id for node_id in remaining if node_id in part])
        remaining = [node_id for node_id in remaining if node_id not in part]
    return parts


def _set_inputs(workflow: Workflow, node_id: str, inputs: Iterable[str]) -> None:
    workflow.nodes[node_id] = replace(workflow.nodes[node_id], inputs=tuple(inputs))


def _reach(starts: Iterable[str], neighbors: Callable[[str], Iterable[str]]) -> set[str]:
    reached, frontier = set[str](), set(starts)
    while frontier:
        reached |= frontier
        frontier = {neighbor for node_id in frontier for neighbor in neighbors(node_id)} - reached
    return reached
