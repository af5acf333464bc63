"""What the tests of the models that wrap a library share."""

import numpy as np
import pandas as pd

from flowminer.core.columns import to_column
from flowminer.core.steps import apply_steps
from tests.support import run, source_flow

NUMBERS = ["a", "b", "c"]


def numeric_table(rows=240, seed=0):
    """Synthetic inputs on very different scales, the three usual targets, and a column `part`."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(3, rows))
    signal = x[0] + x[1] ** 2 - 1 + rng.normal(0, 0.4, rows)
    return pd.DataFrame(
        {
            "a": x[0] * 1000 + 5000,
            "b": x[1] / 100,
            "c": x[2],
            "buy": np.where(signal > 0, "yes", "no"),
            "grade": np.array(list("wxyz"))[np.digitize(signal, [-1, 0, 1])],
            "spend": 50 + 10 * signal,
            "part": np.resize(["train", "train", "test"], rows),
        }
    )


def standardized(table):
    """The inputs scaled by the training rows, and a mask of those rows."""
    train = (table["part"] == "train").to_numpy()
    x = table[NUMBERS]
    return ((x - x[train].mean()) / x[train].std()).to_numpy(), train


def split_flow(folder, table, target, **variables):
    flow = source_flow(folder, table, target, **variables)
    return (
        flow.add("split", "partition", "data", column="part")
        if "part" in table
        else flow.add("split", "metadata", "data")
    )


def fitted(folder, table, target, model, variables=None, **settings):
    return run(split_flow(folder, table, target, **variables or {}).add("model", model, "split", **settings))["model"]


def predicted(node, classes=None):
    """The probabilities of these classes, or the one predicted value."""
    target = node.model.prediction.target.name
    return node.data[f"P_{target}" if classes is None else [f"P_{target}{level}" for level in classes]].to_numpy()


def figure(node, name, partition="test"):
    return node.tables["fit_statistics"].set_index("partition").loc[partition, name]


def first_step_outputs(node, table):
    """What the extracted model gives before any link or calibration: one column for each output."""
    columns = {name: to_column(table[name]) for name in table}
    return np.column_stack(list(apply_steps([node.model.steps[0].step], columns, len(table)).values()))


def explanation(folder, table, target, model, **settings):
    """How the model explains its prediction for the table's first row."""
    flow = split_flow(folder, table, target).add("model", model, "split", **settings)
    fit = run(flow)["model"].model
    case = {name: to_column(table[name].head(1)) for name in table}
    return flow.create_node("model").explain([bound.step for bound in fit.steps], case, fit.prediction)
