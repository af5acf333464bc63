"""Fitting a diagram's links to ours. There, a link may carry several tables or models; here it carries one."""

from collections.abc import Mapping

from flowminer.core.errors import counted, listed
from flowminer.core.palette import Capability
from flowminer_nodes.assess.score import Score
from flowminer_nodes.enterprise_miner.draft import Draft, NoCounterpartError, Part
from flowminer_nodes.enterprise_miner.upstream import Upstream
from flowminer_nodes.sample.append import Append

_PARTITIONS = ("TRAIN", "VALIDATE", "TEST")


def in_order(inputs: list[str], outputs: Mapping[str, Upstream]) -> list[str]:
    """Models and training tables first, since a node takes its variables from its first input."""
    ranks = {"VALIDATE": 1, "TEST": 2, "SCORE": 3}
    return sorted(inputs, key=lambda name: ranks.get(outputs[name].table_role, 0))


def usable_inputs(draft: Draft, inputs: list[str], outputs: Mapping[str, Upstream]) -> list[str]:
    node, kept = draft.main.node, inputs
    models = [name for name in inputs if outputs[name].may_have_model]
    roles = tuple(outputs[name].table_role.replace("RAW", "TRAIN") for name in inputs)
    if node is Score and inputs:
        kept = _model_and_table(draft, inputs, outputs)
    elif Capability.NEEDS_MODELS in node.capabilities and models:
        kept = models[: node.max_inputs]
    elif node.max_inputs == 1 and len(inputs) > 1 and roles == _PARTITIONS[: len(inputs)]:
        draft.before.insert(0, Part(Append, {"partitions": "by_input"}, "partitions"))
        draft.exact(f"{listed(inputs)} are stacked as its partitions.")
    else:
        kept = inputs[: node.max_inputs]
    if dropped := [name for name in inputs if name not in kept]:
        draft.unsupported(f"The link from {listed(dropped)} is left out, since {node.title} cannot take it.")
    if 0 < len(kept) < node.min_inputs:
        raise NoCounterpartError(f"{node.title} needs {counted(node.min_inputs, 'input')}, and this has {len(kept)}.")
    if node.min_inputs and not kept:
        draft.unsupported("Nothing is linked to it, so it cannot run. Link it or delete it.")
    return kept


def _model_and_table(draft: Draft, inputs: list[str], outputs: Mapping[str, Upstream]) -> list[str]:
    model = next((name for name in inputs if outputs[name].may_have_model), inputs[0])
    if tables := [name for name in reversed(inputs) if name != model and not outputs[name].may_have_model]:
        return [model, tables[0]]
    if (source := outputs[model].source) in ("", model):
        return [model]
    draft.exact(f"It has no table to score, so it scores the rows of '{source}'.")
    return [model, source]
