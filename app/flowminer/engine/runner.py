"""Running a workflow: each node after its inputs, and only if it is stale."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from threadpoolctl import threadpool_limits

from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, FlowMinerError, WorkflowError, cause_and_remedy
from flowminer.core.files import file_identity
from flowminer.core.node import Context, Node
from flowminer.core.results import Results
from flowminer.engine.cache import Cache
from flowminer.engine.replay import Replayer, TaskMap, run_locally
from flowminer.engine.run import NodeRun, Run
from flowminer.engine.states import Status, Summary, Update
from flowminer.engine.workflow import Workflow


class Runner:
    def __init__(
        self,
        workflow: Workflow,
        cache: Cache,
        report: Callable[[Update], None] = lambda update: None,
        task_map: TaskMap = run_locally,
    ) -> None:
        self.workflow = workflow.copy()
        self.nodes: dict[str, Node] = {}
        self.invalid: dict[str, FlowMinerError] = {}
        self.keys: dict[str, str] = {}
        """The cache key of each node that is valid, along with all before it."""
        self._cache = cache
        self._writers: dict[Path, str] = {}
        self._report = report
        self._task_map = task_map
        for node_id in self.workflow.order():
            self._prepare(node_id)

    def run(self, targets: Iterable[str] = ()) -> Run:
        outcomes: dict[str, NodeRun] = {}
        # Nodes spread their own work over the cores, in pieces that make results the same on any machine.
        with threadpool_limits(1, "blas"):
            for node_id in self.workflow.order(targets):
                outcome = outcomes[node_id] = self._run_node(node_id, outcomes)
                key = self.keys.get(node_id, "")
                self._report(Update(node_id, outcome.status, key, summary=outcome.summary, error=outcome.error))
        self._cache.tidy(set(self.keys.values()))
        return Run(self.workflow, outcomes)

    def current_summary(self, node_id: str) -> Summary | None:
        """The node's cached summary, unless a file it wrote has since changed or gone."""
        summary = self._cache.summary(self.keys[node_id]) if node_id in self.keys else None
        return summary if summary and summary.written == self._written(node_id) else None

    def results(self, node_id: str) -> Results:
        return self._cache.results(self.keys[node_id]) or self._execute(node_id)[1]

    def dataset(self, node_id: str) -> Dataset:
        inputs = self.workflow.nodes[node_id].inputs
        data = self._cache.dataset(self.keys[node_id], lambda index: self.dataset(inputs[index]))
        return self._execute(node_id)[2] if data is None else data

    def inputs(self, node_id: str) -> list[Dataset]:
        return [self.dataset(source) for source in self.workflow.nodes[node_id].inputs]

    def _prepare(self, node_id: str) -> None:
        try:
            node = self.workflow.create_node(node_id)
            self._claim_files(node)
            self.nodes[node_id] = node
            self._assign_key(node_id)
        except FlowMinerError as error:
            self.invalid[node_id] = error

    def _claim_files(self, node: Node) -> None:
        for path in node.files_written():
            if (writer := self._writers.setdefault(path.resolve(), node.id)) != node.id:
                raise DataError(
                    f"'{writer}' also writes {path.name}, and one would replace the other. Choose another path."
                )

    def _assign_key(self, node_id: str) -> None:
        entry, node = self.workflow.nodes[node_id], self.nodes[node_id]
        if all(source in self.keys for source in entry.inputs):
            inputs, settings = [self.keys[source] for source in entry.inputs], node.settings.model_dump_json()
            parts = [node_id, entry.type, entry.spec.version, settings, inputs, node.fingerprint()]
            self.keys[node_id] = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]

    def _run_node(self, node_id: str, earlier: dict[str, NodeRun]) -> NodeRun:
        started = time.perf_counter()

        def outcome(status: Status, summary: Summary | None = None, error: str = "") -> NodeRun:
            return NodeRun(node_id, status, time.perf_counter() - started, summary, error, self)

        if node_id in self.invalid:
            return outcome(Status.FAILED, error=explain(node_id, self.invalid[node_id]))
        for source in self.workflow.nodes[node_id].inputs:
            if earlier[source].summary is None:
                return outcome(Status.SKIPPED, error=f"Node '{node_id}' was skipped, since '{source}' did not finish.")
        try:
            self.nodes[node_id].refresh()
            self._assign_key(node_id)
            if summary := self.current_summary(node_id):
                return outcome(Status.CACHED, summary)
            self._report(Update(node_id, Status.RUNNING, self.keys[node_id]))
            return outcome(Status.RAN, self._execute(node_id)[0])
        except Exception as error:  # A failed node stops only what depends on it.
            logging.debug("Node %s failed", node_id, exc_info=True)
            return outcome(Status.FAILED, error=explain(node_id, error))

    def _execute(self, node_id: str) -> tuple[Summary, Results, Dataset]:
        key, inputs = self.keys[node_id], self.inputs(node_id)

        def progress(share: float) -> None:
            self._report(Update(node_id, Status.RUNNING, key, share))

        links = {name: entry.inputs for name, entry in self.workflow.nodes.items()}
        context = Context(
            Replayer(self.nodes, links, self.dataset, self._task_map, progress),
            links[node_id],
            progress=progress,
            files_read=frozenset(path.resolve() for node in self.nodes.values() for path in node.files_read()),
        )
        started = time.perf_counter()
        data = self.nodes[node_id].run(inputs, context).gathered()
        results, seconds = context.results, time.perf_counter() - started
        written = self._written(node_id)
        summary = Summary(
            len(data), data.variables, results.messages, results.headline, results.champion, seconds, written
        )
        self._cache.store(key, summary, results, data, inputs)
        return summary, results, data

    def _written(self, node_id: str) -> list[str]:
        return [file_identity(path) for path in self.nodes[node_id].files_written()]


def explain(node_id: str, error: Exception) -> str:
    """A sentence that names the node, the cause and the remedy."""
    if isinstance(error, WorkflowError) and str(error).startswith(f"Node '{node_id}'"):
        return str(error)
    return f"Node '{node_id}': {cause_and_remedy(error)}"
