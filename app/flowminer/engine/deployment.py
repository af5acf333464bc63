"""The model that a node of a run hands out, with its baselines and its provenance."""

from __future__ import annotations

from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING

from flowminer.core.errors import DataError
from flowminer.core.model import Model, Provenance
from flowminer.core.palette import Capability, Tab
from flowminer.core.scoring import deployed_model, model_first

if TYPE_CHECKING:
    from flowminer.engine.runner import Runner


def model_at(runner: Runner, node_id: str) -> Model:
    workflow, node = runner.workflow, runner.nodes[node_id]
    if _applies_model(runner, node_id):
        return model_at(runner, workflow.nodes[node_id].inputs[model_first(runner.inputs(node_id))[0]])
    if node.tab == Tab.MODEL and not node.can(Capability.SCORES_ROWS):
        raise DataError(f"Node '{node_id}' does not score row by row, so it has no model to export. Use its tables.")
    data, start = runner.dataset(node_id), path_start(runner, node_id)
    model = deployed_model(data, None if _applies_model(runner, start) else runner.dataset(start))
    used = {start, *(bound.node for bound in model.steps)}
    source = next((path.name for path in runner.nodes[start].files_read()), start)
    nodes = {name: workflow.nodes[name].type for name in workflow.order(used)}
    return replace(model, provenance=Provenance(version("flowminer"), workflow.title, source, len(data.train), nodes))


def path_start(runner: Runner, node_id: str) -> str:
    """The node whose raw table the model at `node_id` starts from."""
    workflow, prediction = runner.workflow, runner.dataset(node_id).prediction
    while not runner.nodes[node_id].can(Capability.STARTS_PATH) and (inputs := workflow.nodes[node_id].inputs):
        # An assessment passes on its champion, which need not be its first input.
        toward_model = (name for name in inputs if prediction and prediction.model in workflow.order([name]))
        node_id = next(toward_model, inputs[0])
    return node_id


def _applies_model(runner: Runner, node_id: str) -> bool:
    """The node makes a new table by applying a model from one of its inputs."""
    return all(map(runner.nodes[node_id].can, (Capability.STARTS_PATH, Capability.NEEDS_MODELS)))
