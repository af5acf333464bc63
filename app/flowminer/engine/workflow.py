"""A workflow as plain data: its nodes, their links and settings, and where they sit on the canvas."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flowminer.core.errors import WorkflowError, counted, listed, suggestion
from flowminer.core.palette import Capability
from flowminer.engine.catalog import NodeSpec, node_spec

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from flowminer.core.node import Node
    from flowminer.engine.fed_source import Feed
    from flowminer.engine.run import Run

# An id names a folder of results and comes before the dot in --set.
_NODE_ID = re.compile(r"\w(?:[\w\- ]{0,98}\w)?")


def is_same_setting(one: Any, other: Any) -> bool:
    """Unlike `==`, it minds a table's order, in which formulas are computed."""
    return bool(one == other) and (not isinstance(one, Mapping) or list(one) == list(other))


@dataclass(frozen=True)
class NodeEntry:
    type: str
    inputs: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Those that were given, as TOML values. Paths are absolute."""
    label: str = ""

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, NodeEntry)
            and vars(self) == vars(other)
            and all(is_same_setting(value, other.settings[name]) for name, value in self.settings.items())
        )

    @property
    def spec(self) -> NodeSpec:
        return node_spec(self.type)


@dataclass(frozen=True)
class Note:
    text: str
    x: float = 0
    y: float = 0
    width: float = 260


@dataclass
class Workflow:
    nodes: dict[str, NodeEntry] = field(default_factory=dict)
    layout: dict[str, tuple[float, float]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    title: str = ""
    description: str = ""
    feeds: dict[str, Feed] = field(default_factory=dict)
    """The frames that stand in for source nodes' own tables. They are not saved."""

    def add(self, node_id: str, node_type: str, /, *inputs: str, **settings: Any) -> Workflow:
        """Add a node after `inputs`. Relative paths are taken from the current folder."""
        if node_id in self.nodes:
            raise WorkflowError(f"There already is a node '{node_id}'. Choose another id.")
        self.nodes[node_id] = NodeEntry(node_type, inputs)
        return self.set(node_id, **settings)

    def set(self, node_id: str, /, **settings: Any) -> Workflow:
        """Change a node's settings; None restores a default. Relative paths are taken from the current folder."""
        entry = self.entry(node_id)
        _check_setting_names(node_id, entry.spec, settings)
        for name in entry.spec.path_settings:
            if isinstance(settings.get(name), str | PathLike) and settings[name] != "":
                settings[name] = str(Path(settings[name]).expanduser().absolute())
                self.feeds.pop(node_id, None)
        merged = {name: value for name, value in {**entry.settings, **settings}.items() if value is not None}
        self.nodes[node_id] = replace(entry, settings=merged)
        return self

    def feed(self, node_id: str, frame: pd.DataFrame | None) -> Workflow:
        """Give a source node a copy of `frame` in place of its file or query, until it is fed None or given a path."""
        from flowminer.engine.fed_source import Feed

        if self.entry(node_id).spec.max_inputs != 0:
            sources = [name for name, entry in self.nodes.items() if entry.spec.max_inputs == 0]
            raise WorkflowError(
                f"Node '{node_id}' is not a source, so it cannot be fed. Feed one of {listed(sources)}."
            )
        if frame is None:
            self.feeds.pop(node_id, None)
        else:
            self.feeds[node_id] = Feed(frame)
        return self

    def run(self, *targets: str, cache: bool = True, cluster: str | None = None) -> Run:
        """Run what is stale among the targets and what they need; by default, everything.

        `cluster` is the address of a Dask scheduler, for folds and tuning trials.
        """
        from flowminer.engine.cache import Cache
        from flowminer.engine.cluster import task_map_at
        from flowminer.engine.runner import Runner

        self.check_runnable()
        with task_map_at(cluster) as task_map:
            return Runner(self, Cache.on_disk() if cache else Cache(), task_map=task_map).run(targets)

    def save(self, path: str | PathLike[str]) -> None:
        from flowminer.engine.workflow_file import write_workflow

        write_workflow(self, Path(path))

    def copy(self) -> Workflow:
        return replace(
            self, nodes=dict(self.nodes), layout=dict(self.layout), notes=list(self.notes), feeds=dict(self.feeds)
        )

    def entry(self, node_id: str) -> NodeEntry:
        if node_id not in self.nodes:
            raise WorkflowError(f"There is no node '{node_id}'. {suggestion(node_id, self.nodes)}")
        return self.nodes[node_id]

    def graph(self) -> nx.DiGraph:
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from((source, node_id) for node_id, entry in self.nodes.items() for source in entry.inputs)
        return graph

    def order(self, targets: Iterable[str] = ()) -> list[str]:
        """The targets and all they need, or else every node, each after its inputs."""
        import networkx as nx

        graph, position = self.graph(), {node_id: index for index, node_id in enumerate(self.nodes)}
        wanted = {node for target in targets if self.entry(target) for node in (target, *nx.ancestors(graph, target))}
        return list(nx.lexicographical_topological_sort(graph.subgraph(wanted) if wanted else graph, position.get))

    def models(self) -> list[str]:
        """The model nodes, in the order that gives each its color."""
        return [node_id for node_id, entry in self.nodes.items() if Capability.PREDICTS in entry.spec.capabilities]

    def create_node(self, node_id: str) -> Node:
        entry = self.nodes[node_id]
        if len(entry.inputs) < entry.spec.min_inputs:
            raise WorkflowError(
                f"Node '{node_id}' needs {counted(entry.spec.min_inputs, 'input')} "
                f"and has {len(entry.inputs) or 'none'}. Link another node to it."
            )
        if node_id in self.feeds:
            from flowminer.engine.fed_source import FedSource

            return FedSource.in_place_of(node_id, entry, self.feeds[node_id])
        return entry.spec.create(node_id, entry.settings)

    def check_structure(self) -> None:
        """Refuse what no edit in the window could produce. A half-built workflow passes."""
        folded: dict[str, str] = {}
        for node_id, entry in self.nodes.items():
            if not _NODE_ID.fullmatch(node_id):
                raise WorkflowError(f"'{node_id}' cannot be a node's id. Use letters, digits, spaces, _ and -.")
            if (twin := folded.setdefault(node_id.casefold(), node_id)) != node_id:
                raise WorkflowError(f"The ids '{twin}' and '{node_id}' differ only in letter case. Rename one.")
            _check_setting_names(node_id, entry.spec, entry.settings)
            self._check_links(node_id, entry)
        # The window opens files through here, and networkx takes longer to import than the window to appear.
        try:
            TopologicalSorter({node_id: entry.inputs for node_id, entry in self.nodes.items()}).prepare()
        except CycleError as error:
            raise WorkflowError(f"The links {' -> '.join(error.args[1])} form a cycle. Remove one of them.") from None

    def check_runnable(self) -> None:
        self.check_structure()
        for node_id in self.nodes:
            self.create_node(node_id)

    def _check_links(self, node_id: str, entry: NodeEntry) -> None:
        for source in entry.inputs:
            if source not in self.nodes:
                others = suggestion(source, self.nodes.keys() - {node_id})
                raise WorkflowError(f"Node '{node_id}' has the input '{source}', but there is no such node. {others}")
            if entry.inputs.count(source) > 1:
                raise WorkflowError(f"Node '{node_id}' lists the input '{source}' twice. Remove one.")
        most = entry.spec.max_inputs
        if most is not None and len(entry.inputs) > most:
            raise WorkflowError(
                f"Node '{node_id}' takes {counted(most, 'input')} and has {len(entry.inputs)}. Remove a link."
            )


def _check_setting_names(node_id: str, spec: NodeSpec, names: Iterable[str]) -> None:
    for name in names:
        if name not in spec.settings:
            raise WorkflowError(f"Node '{node_id}' has no setting '{name}'. {suggestion(name, spec.settings)}")
