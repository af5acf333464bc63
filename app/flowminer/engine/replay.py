"""Refitting a path from its source on chosen rows: the one mechanism behind every held-out figure."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from flowminer.core.columns import Ints
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, FlowMinerError, counted, listed, suggestion
from flowminer.core.node import Capability, Context, Node
from flowminer.core.parallel import CORES, THREAD_NAME
from flowminer.core.replay import Measure, PartlyThinning, Refit, Trial
from flowminer.core.variables import Partition, Variable, Variables
from flowminer.engine.ancestry import Ancestry
from flowminer.engine.catalog import SettingsError, node_spec

TaskMap = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Runs a function on each of several independent tasks, giving the results in order."""


def run_locally(function: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterable[Any]:
    pool = ThreadPoolExecutor(CORES, THREAD_NAME if len(tasks) > 1 else "")
    try:
        yield from pool.map(function, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True, eq=False)
class Task:
    """A trial with all that it needs, so that it can run anywhere."""

    trial: Trial
    nodes: Mapping[str, Node]
    links: Mapping[str, Sequence[str]]
    given: Mapping[str, Dataset]
    """The origin, and any outputs that the trial leaves as they were."""
    full_run: Mapping[str, Variables]
    """The nodes to run again, in order, with the variables each gave in the full run."""
    bypassed: frozenset[str] = frozenset()

    def run(self) -> Refit:
        try:
            return self._refit()
        except FlowMinerError as error:
            if self.trial.may_fail:
                return Refit({}, {}, {}, str(error))
            raise

    def _refit(self) -> Refit:
        trial, outputs, results, seconds = self.trial, dict(self.given), {}, {}
        listed_rows = None
        if trial.row_ids is not None:
            ((origin, table),) = outputs.items()
            by_row_id = np.full(table.row_ids.max(initial=0) + 1, -1, np.int8)
            by_row_id[trial.row_ids] = trial.partition
            listed_rows = by_row_id >= 0
            outputs[origin] = replace(
                table, partition=np.where(listed_rows, by_row_id, Partition.TEST.code)[table.row_ids]
            )
        ends = set(trial.nodes).difference(*self.links.values())
        judged = dict.fromkeys(ends, trial.judged) if trial.judged else {}
        nested = Replayer(
            self.nodes, self.links, outputs.__getitem__, full_run=self.full_run, bypassed=self.bypassed, judged=judged
        )
        closing = _closing_models(self.nodes, self.links)
        for node_id, variables in self.full_run.items():
            context = Context(
                nested,
                self.links[node_id],
                reporting=trial.reporting,
                partitioning=trial.partitioning,
                full_run=variables,
            )
            inputs = [outputs[source] for source in self.links[node_id]]
            # Unlisted rows come this far only so that a sample on the way draws the same rows as in the full run.
            if listed_rows is not None and node_id in closing:
                inputs = [data.take(listed_rows[data.row_ids]).gathered() for data in inputs]
            started = time.perf_counter()
            outputs[node_id] = self._run_node(node_id, inputs, context)
            results[node_id], seconds[node_id] = context.results, time.perf_counter() - started
        if listed_rows is not None:
            outputs = {node_id: data.take(listed_rows[data.row_ids]) for node_id, data in outputs.items()}
        return Refit(outputs, results, seconds)

    def _run_node(self, node_id: str, inputs: list[Dataset], context: Context) -> Dataset:
        node = self.nodes[node_id]
        if node_id in self.bypassed and isinstance(node, PartlyThinning):
            return node.unthinned(inputs[0]).gathered()
        if node_id in self.bypassed or node.files_written():
            return inputs[0]
        try:
            return node.run(inputs, context).gathered()
        except FlowMinerError as error:
            raise DataError(f"Refitting '{node_id}' on part of the rows failed. {error}") from None


def _closing_models(nodes: Mapping[str, Node], links: Mapping[str, Sequence[str]]) -> set[str]:
    """The nodes that make or pass on models, and are followed by no other sort. `nodes` is in order."""
    closing: set[str] = set()
    for node_id, node in reversed(list(nodes.items())):
        followers = {name for name, sources in links.items() if node_id in sources}
        if (node.can(Capability.PREDICTS) or node.can(Capability.NEEDS_MODELS)) and followers <= closing:
            closing.add(node_id)
    return closing


def _check_not_learned_from(scorer: str, fitted: Dataset, table: Dataset) -> None:
    """Both come from one raw table. No row may be held further out in `table` than it was for the fit."""
    _, in_fit, in_table = np.intersect1d(fitted.row_ids, table.row_ids, assume_unique=True, return_indices=True)
    if seen := int(np.count_nonzero(fitted.partition[in_fit] < table.partition[in_table])):
        raise DataError(
            f"What '{scorer}' applies was fitted or chosen on {counted(seen, 'row')} that its table holds out, so no "
            "figure would be a held-out one. Put the Partition before the fit."
        )


def _measured(measure: Callable[[Trial, Refit], Measure], task: Task) -> Measure:
    return measure(task.trial, task.run())


@dataclass(frozen=True)
class Replayer:
    """The engine's side of `core.replay.Replay`."""

    nodes: Mapping[str, Node]
    links: Mapping[str, Sequence[str]]
    output_of: Callable[[str], Dataset]
    task_map: TaskMap = map
    progress: Callable[[float], None] = lambda share: None
    full_run: Mapping[str, Variables] = field(default_factory=dict)
    bypassed: frozenset[str] = frozenset()
    """Nodes that the enclosing replay leaves out, as must any replay within it."""
    judged: Mapping[str, Partition] = field(default_factory=dict)
    """The only rows that the enclosing replay reads of these nodes."""

    def path(self, node: str) -> list[str]:
        return self._trace([node])[1]

    def learners(self, node: str) -> list[str]:
        return [node_id for node_id in self.path(node) if self.nodes[node_id].can(Capability.LEARNS)]

    def settings(self, node: str) -> Mapping[str, Any]:
        return self.nodes[node].settings.model_dump(mode="json", by_alias=True, exclude_none=True)

    def node_type(self, node: str) -> str:
        return self.nodes[node].type

    def check(self, node: str, overrides: Mapping[str, Any]) -> None:
        known = node_spec(self.node_type(node)).settings
        try:
            for name in overrides.keys() - known.keys():
                raise DataError(f"'{node}' has no setting '{name}'. {suggestion(name, known)}")
            self._overridden(node, overrides)
        except SettingsError as error:
            raise DataError(f"For '{node}': {' '.join(error.problems.values())}") from None

    def check_unseen(self, node: str) -> None:
        graph, ancestry = self._graph(), self._ancestry()
        for name in filter(ancestry.is_scorer, sorted({node, *nx.ancestors(graph, node)})):
            fitted, table = ancestry.fit_and_table(name)
            rows = self.output_of(table)
            if self.table(fitted) == self.table(table):
                _check_not_learned_from(name, self.output_of(fitted), rows)
            else:
                ancestry.check_held_out(table, rows.row_ids[rows.partition != Partition.TRAIN.code], [fitted])

    def check_held_out(self, table: str, row_ids: Ints, branches: Sequence[str]) -> None:
        self._ancestry().check_held_out(table, row_ids, branches)

    def shares_rows(self, branch: str, table: str) -> bool:
        return bool(self._ancestry().fed_like(table, [branch]))

    def chosen_by(self, branch: str, table: str) -> list[Variable]:
        return self._ancestry().chosen_by(branch, table)

    def table(self, node: str) -> str:
        return self._ancestry().table(node)

    def start(self, node: str) -> str:
        return self._ancestry().start(node)

    def rows_to_score(self, model: str, data: Dataset) -> Dataset:
        return data.part(self.judged[model]) if model in self.judged else data

    def origin(self, node: str) -> Dataset:
        return self.output_of(self._trace([node])[0])

    def population(self, node: str) -> Dataset:
        path = {name: self.nodes[name] for name in self.path(node)}
        self._ancestry().check_divisible(self.start(node))
        thinning = {name for name, step in path.items() if step.can(Capability.THINS_TRAINING)} - self.bypassed
        if not thinning:
            return self.output_of(node)
        closing = _closing_models(path, {name: self.links[name] for name in path})
        return self._task(Trial([node]), frozenset(thinning | closing)).run().data[node]

    def run(self, trial: Trial) -> Refit:
        return self._task(trial).run()

    def map(
        self, measure: Callable[[Trial, Refit], Measure], trials: Sequence[Trial], span: tuple[float, float] = (0, 1)
    ) -> list[Measure]:
        measures = []
        for result in self.task_map(partial(_measured, measure), [self._task(trial) for trial in trials]):
            measures.append(result)
            self.progress(span[0] + (span[1] - span[0]) * len(measures) / len(trials))
        return measures

    def _task(self, trial: Trial, bypassed: frozenset[str] = frozenset()) -> Task:
        origin, path = self._trace(trial.nodes)
        changed = {origin} if trial.row_ids is not None else set()
        for node_id in path:
            if node_id in trial.overrides or node_id in bypassed or changed.intersection(self.links[node_id]):
                changed.add(node_id)
        nodes = {node_id: self._overridden(node_id, trial.overrides.get(node_id)) for node_id in (origin, *path)}
        links = {origin: ()} | {node_id: tuple(self.links[node_id]) for node_id in path}
        given = {node_id: self.output_of(node_id) for node_id in nodes if node_id == origin or node_id not in changed}
        full_run = {name: self.full_run.get(name) or self.output_of(name).variables for name in path if name in changed}
        return Task(trial, nodes, links, given, full_run, bypassed | self.bypassed)

    def _overridden(self, node_id: str, overrides: Mapping[str, Any] | None) -> Node:
        node = self.nodes[node_id]
        return node_spec(node.type).create(node_id, {**self.settings(node_id), **overrides}) if overrides else node

    def _ancestry(self) -> Ancestry:
        return Ancestry(self.nodes, self.links, self.output_of)

    def _graph(self) -> nx.DiGraph:
        graph = nx.DiGraph([(source, node_id) for node_id, sources in self.links.items() for source in sources])
        graph.add_nodes_from(self.links)
        return graph

    def _trace(self, ends: Sequence[str]) -> tuple[str, list[str]]:
        """The one table where the paths to `ends` start, and the nodes after it, in order."""
        graph = self._graph()
        starts = {node_id for node_id, node in self.nodes.items() if node.can(Capability.STARTS_PATH)}
        paths = nx.restricted_view(graph, [], list(graph.in_edges(starts)))
        reached = set(ends).union(*(nx.ancestors(paths, end) for end in ends))
        origin, *others = sorted(reached & starts)
        if others:
            raise DataError(f"Its inputs start from different tables: {listed([origin, *others])}. Feed them from one.")
        return origin, [name for name in nx.topological_sort(graph) if name in reached and name != origin]
