"""The outcome of running a workflow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from flowminer.core.charts import Chart
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, WorkflowError, suggestion
from flowminer.core.model import Model
from flowminer.core.results import Message, Results
from flowminer.engine.deployment import model_at
from flowminer.engine.states import Status, Summary
from flowminer.engine.workflow import Workflow

if TYPE_CHECKING:
    from flowminer.engine.runner import Runner


@dataclass(frozen=True)
class NodeRun:
    """One node's outcome. Asking a node that failed or was skipped for its results raises its error."""

    id: str
    status: Status
    seconds: float
    summary: Summary | None
    error: str
    _runner: Runner

    @property
    def messages(self) -> list[Message]:
        return self.summary.messages if self.summary else [Message("error", self.status.value, self.error)]

    @property
    def results(self) -> Results:
        return self._finished().results(self.id)

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        return self.results.tables

    @property
    def charts(self) -> Mapping[str, Chart]:
        return self.results.charts

    @property
    def dataset(self) -> Dataset:
        return self._finished().dataset(self.id)

    @property
    def data(self) -> pd.DataFrame:
        """A copy of the node's rows, with their partition and any predictions."""
        return self.dataset.frame_with_partition().copy()

    @property
    def model(self) -> Model:
        """The fitted path up to this node; for an assessment, its champion's."""
        return model_at(self._finished(), self.id)

    def _finished(self) -> Runner:
        if self.summary is None:
            raise DataError(self.error)
        return self._runner


@dataclass(frozen=True)
class Run(Mapping[str, NodeRun]):
    """Each node's outcome by id, in the order they ran."""

    workflow: Workflow
    nodes: Mapping[str, NodeRun]

    def __getitem__(self, node_id: str) -> NodeRun:
        if node_id not in self.nodes:
            raise WorkflowError(f"The run has no node '{node_id}'. {suggestion(node_id, self.nodes)}")
        return self.nodes[node_id]

    def __contains__(self, node_id: object) -> bool:
        return node_id in self.nodes

    def __iter__(self) -> Iterator[str]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def errors(self) -> list[str]:
        """A sentence for each node that failed."""
        return [node.error for node in self.nodes.values() if node.status == Status.FAILED]
