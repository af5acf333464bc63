"""What the tests of the rule learners and naive Bayes share."""

import operator
import re

import numpy as np
import pandas as pd

from flowminer.engine.workflow import Workflow
from tests.support import ROOT, run, shared, source_flow

TARGETS = {
    "weather.nominal.arff": "play",
    "weather.numeric.arff": "play",
    "contact-lenses.arff": "contact-lenses",
    "buys_computer.csv": "buys_computer",
    "iris.arff": "class",
}
COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


def sample_table(name):
    return pd.read_csv(ROOT / "resources/data" / f"{name}.csv")


def fitted(folder, table, target, node_type, variables=None, **settings):
    """The node's run on the table, which is split by its column `part` if it has one."""
    flow, source = source_flow(folder, table, target, **(variables or {})), "data"
    if "part" in table:
        flow, source = flow.add("split", "partition", "data", column="part"), "split"
    return run(flow.add("model", node_type, source, **settings))["model"]


def on_textbook(file, node_type, **settings):
    variables = {TARGETS[file]: {"role": "target"}}
    flow = Workflow().add("data", "data_source", path=shared(f"data/textbook/{file}"), variables=variables)
    return run(flow.add("model", node_type, "data", **settings))["model"]


def reference_section(file):
    """The part of the reference answers that is about this file."""
    text = shared("data/textbook/expected.md").read_text()
    return text.split(f"\n## {file.rpartition('.')[0]} (")[1].split("\n## ")[0]


def reference_correct(file, learner):
    return int(re.search(rf"### {learner}: (\d+) correct", reference_section(file))[1])


def figures(node, partition="train"):
    return node.tables["fit_statistics"].set_index("partition").loc[partition]


def correct(node):
    return round(figures(node)["rows"] * (1 - figures(node)["misclassification"]))


def halved(table):
    return table.assign(part=np.resize(["train", "test"], len(table)))


def explanation(folder, table, target, node_type, answers, **settings):
    flow = source_flow(folder, table, target).add("model", node_type, "data", **settings)
    outcome = run(flow)
    results = flow.create_node("model").query([outcome["data"].dataset], outcome["model"].dataset, {"answers": answers})
    return results.texts["explanation"]


def meets(rule, table):
    """A rule's wording, read without the product's code."""
    met = pd.Series(True, table.index)
    for condition in [] if rule == "otherwise" else rule.split(" and "):
        name, sign, value = condition.split(" ", 2)
        column = table[name]
        if sign == "is":
            met &= column.isna()
        else:
            met &= column.notna() & COMPARISONS[sign](column, value if column.dtype == "str" else float(value))
    return met.to_numpy()
