"""From a diagram's file to nodes of ours, with an account of each."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import networkx as nx

from flowminer.core.errors import FlowMinerError, WorkflowError, listed
from flowminer.core.imported import Account, Conversion, Fidelity, ImportedNode
from flowminer.core.model_node import ModelNode
from flowminer.core.palette import Capability
from flowminer_nodes.enterprise_miner.components import component_named
from flowminer_nodes.enterprise_miner.diagram import DiagramNode, damaged, read_diagram
from flowminer_nodes.enterprise_miner.draft import Draft, NoCounterpartError, Part, problems
from flowminer_nodes.enterprise_miner.links import in_order, usable_inputs
from flowminer_nodes.enterprise_miner.modeling import choose_variables
from flowminer_nodes.enterprise_miner.upstream import Upstream
from flowminer_nodes.explore.cluster.node import Cluster
from flowminer_nodes.modify.control_point import ControlPoint
from flowminer_nodes.modify.placeholder import Placeholder
from flowminer_nodes.sample.append import Append
from flowminer_nodes.sample.data_source import DataSource
from flowminer_nodes.sample.partition import Partition

_SCALE = (1.45, 1.5)
"""Our nodes are that much wider and taller."""
_USER_CODE = re.compile(r"(EDITOR|USER\w*)CODE|\w*FORMULA\w*")


def convert(path: Path, bindings: Mapping[str, Path], default_file: Path | None = None) -> Conversion:
    """`bindings` gives sources their files, by id or label; `default_file` serves the other sources."""
    converter = _Converter(path)
    files = {converter.source_named(name): file for name, file in bindings.items()}
    for name in converter.order:
        converter.add(converter.diagram.nodes[name], files.get(name, default_file))
    return converter.result


class _Converter:
    def __init__(self, path: Path) -> None:
        self.diagram = diagram = read_diagram(path)
        self._graph = nx.DiGraph(diagram.links)
        self._graph.add_nodes_from(diagram.nodes)
        if not nx.is_directed_acyclic_graph(self._graph):
            raise damaged(path, "its links form a loop")
        self.order = list(nx.lexicographical_topological_sort(self._graph, lambda name: diagram.nodes[name].position))
        self.result = Conversion(notes=[diagram.note] if diagram.note else [], title=path.stem)
        self._components = {name: component_named(node.component) for name, node in diagram.nodes.items()}
        self._taken: set[str] = set()
        self._ids = {name: self._unused_id(_readable_id(node)) for name, node in diagram.nodes.items()}
        self._outputs: dict[str, Upstream] = {}
        """By our id."""
        self._ends: dict[str, list[str]] = {}
        """By the diagram's id: the nodes of ours that its followers are linked to."""

    def source_named(self, wanted: str) -> str:
        sources = [name for name, component in self._components.items() if component and component.node is DataSource]
        for naming in (self._ids.__getitem__, str, lambda name: self.diagram.nodes[name].label):
            if len(found := [name for name in sources if naming(name).casefold() == wanted.casefold()]) == 1:
                return found[0]
        choices = f"Choose from {listed(map(self._ids.get, sources), 30)}." if sources else "It has none."
        raise WorkflowError(f"The diagram has no source '{wanted}'. {choices}")

    def add(self, original: DiagramNode, file: Path | None) -> None:
        node_id, ends = self._ids[original.id], (self._ends[name] for name in self._graph.predecessors(original.id))
        inputs = in_order(list(dict.fromkeys(name for names in ends for name in names)), self._outputs)
        upstream = self._outputs[inputs[0]] if inputs else Upstream(source=node_id)
        try:
            draft, inputs = self._translated(original, inputs, upstream, file)
        except NoCounterpartError as reason:
            draft = Draft(original, Placeholder, "", upstream)
            draft.settings.update(stands_for=original.component, text=_kept_text(original))
            draft.unsupported(f"{reason} What follows it will not run until you replace or bypass it.")
        last = self._add_parts(draft, node_id, inputs)
        is_junction = draft.main.node is ControlPoint and len(inputs) > 1
        self._ends[original.id] = inputs if is_junction else [last]
        if is_junction and self._graph.out_degree(original.id):
            draft.exact("The nodes after it are linked straight to its inputs, so that each gets them all.")
        if draft.main.node is DataSource and "path" not in draft.settings:
            self.result.unbound.append(node_id)
        if original.note:
            self.result.notes.append(f"{original.label or node_id}: {original.note}")
        self.result.accounts.append(_account(draft, node_id))

    def _translated(
        self, original: DiagramNode, inputs: list[str], upstream: Upstream, file: Path | None
    ) -> tuple[Draft, list[str]]:
        if not (component := self._components[original.id]):
            raise NoCounterpartError(f"{original.component} has no counterpart.")
        if component.node.max_inputs is None and len(inputs) > 1:
            upstream = _joined([self._outputs[name] for name in inputs])
        draft = Draft(original, component.node, component.defaults, upstream)
        later = nx.descendants(self._graph, original.id)
        draft.followers = [self.diagram.nodes[name] for name in self.order if name in later]
        inputs = usable_inputs(draft, inputs, self._outputs)
        if component.node is DataSource and file:
            draft.settings["path"] = str(file.expanduser().absolute())
        if issubclass(component.node, ModelNode):
            choose_variables(draft)
            self._mention_selection(draft)
        component.translate(draft)
        _hold_code(draft)
        for part in draft.parts:
            for fault in problems(part.node, part.settings).values():
                raise NoCounterpartError(f"Its settings do not suit {part.node.title}: {fault.rstrip('.')}.")
        draft.report_the_rest()
        return draft, inputs

    def _mention_selection(self, draft: Draft) -> None:
        selects = any(map(draft.is_on, ("VarSelection", "VarSelect"))) or draft.word("ModelSelection") not in (
            "",
            "NONE",
        )
        later = (self._components[node.id] for node in draft.followers)
        if selects and any(component and issubclass(component.node, ModelNode) for component in later):
            draft.unsupported("It passed only the inputs that it used to later models; here they get every input.")

    def _add_parts(self, draft: Draft, node_id: str, inputs: list[str]) -> str:
        """Chain the draft's nodes, and give the last one's id."""
        original, upstream = draft.original, draft.upstream
        x, y = original.position
        # Our flows run from left to right.
        position = (
            (y * _SCALE[0] * 2, x * _SCALE[1] / 2) if self.diagram.is_vertical else (x * _SCALE[0], y * _SCALE[1])
        )
        for part in draft.parts:
            part_id, label = node_id, original.label
            if part is not draft.main:
                part_id = self._unused_id(f"{node_id}_{part.purpose.replace(' ', '_')}")
                label = f"{part.purpose.capitalize()}: {label or node_id}"
            self.result.nodes[part_id] = ImportedNode(part.node.type, tuple(inputs), part.settings, label, position)
            upstream = self._outputs[part_id] = _after(part, upstream)
            inputs = [part_id]
        return inputs[0]

    def _unused_id(self, wanted: str) -> str:
        stem = node_id = re.sub(r"\W", "_", wanted)[:80]
        copy = 1
        while node_id.casefold() in self._taken:
            copy += 1
            node_id = f"{stem}_{copy}"
        self._taken.add(node_id.casefold())
        return node_id


def _readable_id(node: DiagramNode) -> str:
    """Version 6 numbers its nodes: $1, $2."""
    return node.component + node.id[1:] if node.id.startswith("$") else node.id


def _joined(inputs: list[Upstream]) -> Upstream:
    variables = dict(inputs[0].variables)
    for other in inputs[1:]:
        variables |= {name: variable for name, variable in other.variables.items() if name not in variables}
    return replace(inputs[0], variables=variables, is_complete=all(each.is_complete for each in inputs))


def _after(part: Part, upstream: Upstream) -> Upstream:
    node = part.node
    makes_model = Capability.PREDICTS in node.capabilities or node in (Placeholder, Cluster)
    upstream = replace(
        upstream,
        is_partitioned=upstream.is_partitioned or node is Partition or (node is Append and bool(part.settings)),
        may_have_model=upstream.may_have_model or makes_model,
    )
    if "variables" in part.settings:
        return upstream.changed(part.settings["variables"])
    if Capability.PREDICTS in node.capabilities:  # Its columns depend on the target's classes.
        return replace(upstream, is_complete=False)
    if not upstream.is_complete or node.min_inputs > 1:
        return upstream
    try:
        variables = node("", node.Settings.model_validate(part.settings)).describe([upstream.variables])
    except FlowMinerError:
        variables = None
    return replace(upstream, variables=variables or upstream.variables, is_complete=variables is not None)


def _hold_code(draft: Draft) -> None:
    """Code that the user typed into a node stops the flow, just as a SAS Code node does."""
    code = [f"{name}\n{draft.texts.pop(name)}" for name in list(draft.texts) if _USER_CODE.fullmatch(name)]
    code += [_table_text(name, draft.tables.pop(name)) for name in list(draft.tables) if _USER_CODE.fullmatch(name)]
    if code:
        settings = {"stands_for": f"SAS code in {draft.original.component}", "text": "\n\n".join(code)}
        draft.after.append(Part(Placeholder, settings, "code"))
        draft.unsupported(
            "Its SAS code is kept in a placeholder, and what follows waits until you replace or bypass it."
        )


def _kept_text(node: DiagramNode) -> str:
    properties = [f"{node.spellings[name]} = {value}" for name, value in node.properties.items() if value]
    edits = [f"{name}: {key} = {value}" for name, edit in node.edits.by_name.items() for key, value in edit.items()]
    sections = [*node.texts.items(), ("Properties", "\n".join(properties)), ("Variables", "\n".join(edits))]
    tables = node.tables | {f"Decisions for {name}": profile.data for name, profile in node.profiles.items()}
    texts = [f"{title}\n{text}" for title, text in sections if text]
    return "\n\n".join([*texts, *(_table_text(name, rows) for name, rows in tables.items())])


def _table_text(name: str, rows: list[dict[str, str]]) -> str:
    return "\n".join([name, *(", ".join(f"{key} = {value}" for key, value in row.items() if value) for row in rows)])


def _account(draft: Draft, node_id: str) -> Account:
    is_exact = all(finding.fidelity == Fidelity.EXACT for finding in draft.findings)
    fidelity = Fidelity.EXACT if is_exact else Fidelity.APPROXIMATE
    if any(part.node is Placeholder for part in draft.parts):
        fidelity = Fidelity.UNSUPPORTED
    original, titles = draft.original, " + ".join(part.node.title for part in draft.parts)
    return Account(node_id, fidelity, f"{original.label or original.component} becomes {titles}", draft.findings)
