"""Tidy positions for a workflow's nodes: columns from left to right, with few crossings."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

from flowminer.engine.editing import connected_parts, followers
from flowminer.engine.workflow import Workflow

NODE_WIDTH, NODE_HEIGHT = 168, 56
"""A node's size on the canvas. Its position is its top left corner."""
COLUMN_STEP, ROW_STEP = 240, 88

Position = tuple[float, float]
_Slot = str | tuple[str, int]
"""A node, or the room that a node's long links need in a column that they pass."""
_SWEEPS = 6
"""Even, so that the last runs leftward and centers each node on those that it feeds."""


def tidy_layout(workflow: Workflow) -> dict[str, Position]:
    """A position for every node. Parts that no link joins are stacked, in the order of the file."""
    positions: dict[str, Position] = {}
    columns, top = _columns(workflow), 0.0
    for part in connected_parts(workflow):
        rows = _rows({node_id: workflow.nodes[node_id].inputs for node_id in part}, columns)
        first = min(rows.values())
        for node_id in part:
            positions[node_id] = (columns[node_id] * COLUMN_STEP, round((top + rows[node_id] - first) * ROW_STEP))
        top += max(rows.values()) - first + 1.5
    return {node_id: positions[node_id] for node_id in workflow.nodes}


def complete_layout(workflow: Workflow) -> dict[str, Position]:
    """The workflow's own positions, with any node that lacks one placed after its inputs."""
    if not workflow.layout:
        return tidy_layout(workflow)
    positions = dict(workflow.layout)
    for node_id in _in_order(workflow):
        if node_id not in positions:
            x, y = max((positions[source] for source in workflow.nodes[node_id].inputs), default=(-COLUMN_STEP, 0))
            positions[node_id] = free_position(positions, (x + COLUMN_STEP, y))
    return positions


def free_position(taken: Mapping[str, Position], wanted: Position) -> Position:
    """`wanted`, or the first place below it where a node covers no other."""
    x, y = wanted
    for other in sorted(other_y for other_x, other_y in taken.values() if abs(other_x - x) < NODE_WIDTH + 8):
        if abs(other - y) < NODE_HEIGHT + 8:
            y = other + ROW_STEP
    return x, y


def _in_order(workflow: Workflow) -> list[str]:
    return list(TopologicalSorter({node_id: entry.inputs for node_id, entry in workflow.nodes.items()}).static_order())


def _columns(workflow: Workflow) -> dict[str, int]:
    columns: dict[str, int] = {}
    for node_id in _in_order(workflow):
        columns[node_id] = max((columns[source] + 1 for source in workflow.nodes[node_id].inputs), default=0)
    for node_id, after in followers(workflow).items():
        if after and not workflow.nodes[node_id].inputs:  # A source stands right before its first use.
            columns[node_id] = min(columns[follower] for follower in after) - 1
    return columns


def _rows(inputs: Mapping[str, Sequence[str]], columns: Mapping[str, int]) -> dict[_Slot, float]:
    """Sweep left and right, moving each slot toward the mean row of its neighbors."""
    layers: list[dict[_Slot, None]] = [{} for _ in range(max(columns[node_id] for node_id in inputs) + 1)]
    before: dict[_Slot, list[_Slot]] = {}
    after: dict[_Slot, list[_Slot]] = {}
    for node_id, sources in inputs.items():
        layers[columns[node_id]][node_id] = None
        for source in sources:
            passed = [(source, column) for column in range(columns[source] + 1, columns[node_id])]
            for slot in passed:
                layers[slot[1]][slot] = None
            chain: list[_Slot] = [source, *passed, node_id]
            for left, right in pairwise(chain):
                before.setdefault(right, []).append(left)
                after.setdefault(left, []).append(right)
    rows = {slot: float(index) for layer in layers for index, slot in enumerate(layer)}
    for sweep in range(_SWEEPS):
        neighbors = after if sweep % 2 else before
        for layer in layers[::-1] if sweep % 2 else layers:
            rows |= _spread({slot: fmean(rows[other] for other in neighbors.get(slot, [slot])) for slot in layer})
    return rows


def _spread(wanted: Mapping[_Slot, float]) -> dict[_Slot, float]:
    """The rows nearest to those wanted that are a whole row apart. Slots that would collide move as a block."""

    def top(block: list[_Slot]) -> float:
        return fmean(wanted[slot] - index for index, slot in enumerate(block))

    blocks: list[list[_Slot]] = []
    for slot in sorted(wanted, key=wanted.__getitem__):
        blocks.append([slot])
        while len(blocks) > 1 and top(blocks[-2]) + len(blocks[-2]) > top(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    return {slot: first + index for block in blocks for first in [top(block)] for index, slot in enumerate(block)}
