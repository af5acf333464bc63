"""Short ways to run one preparing node."""

import numpy as np

from tests.support import mixed_table, run, source_flow


def node_run(folder, table, node_type, target=None, variables=None, **settings):
    flow = source_flow(folder, table, target, **(variables or {}))
    return run(flow.add("subject", node_type, "data", **settings))["subject"]


def node_error(folder, table, node_type, target=None, **settings):
    (error,) = source_flow(folder, table, target).add("subject", node_type, "data", **settings).run(cache=False).errors
    return error


def partitioned(folder, table, target="buy"):
    """data -> split, with a fixed partition."""
    parts = np.resize(["train", "validate", "train", "test", "train"], len(table))
    flow = source_flow(folder, table.assign(part=parts), target, part={"role": "rejected"})
    return flow.add("split", "partition", "data", column="part")


def weighted_and_repeated(folder, node_type, target="buy", **settings):
    """The node's run on rows with a frequency, and on the same rows written out that many times."""
    table = mixed_table(150)
    counts = np.random.default_rng(1).integers(0, 4, len(table))
    weighted = node_run(folder, table.assign(n=counts), node_type, target, {"n": {"role": "frequency"}}, **settings)
    return weighted, node_run(folder, table.loc[table.index.repeat(counts)], node_type, target, **settings)


def input_names(node):
    return [variable.name for variable in node.dataset.inputs()]
