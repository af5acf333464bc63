"""Changes to a workflow's shape. The window asks on every mouse move, so these do without networkx."""

from collections.abc import Callable, Iterable

from flowminer.engine.workflow import Workflow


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


def _reach(starts: Iterable[str], neighbors: Callable[[str], Iterable[str]]) -> set[str]:
    reached, frontier = set[str](), set(starts)
    while frontier:
        reached |= frontier
        frontier = {neighbor for node_id in frontier for neighbor in neighbors(node_id)} - reached
    return reached
