"""One case for each registered node, variant of its settings and kind of target."""

import importlib
import importlib.util
from dataclasses import dataclass
from typing import Any

import numpy as np

from flowminer.core.palette import Capability
from flowminer.engine.catalog import NodeSpec, catalog
from tests.support import mixed_table, source_flow


@dataclass(frozen=True)
class Case:
    spec: NodeSpec
    variant: int
    settings: dict
    target: str
    add: Any

    def __str__(self):
        return f"{self.spec.type}-{self.variant}-{self.target}"

    def can(self, capability):
        return capability in self.spec.capabilities

    def flow(self, folder, table):
        """data -> split -> subject, with two regressions in between for a node that needs models."""
        flow = source_flow(folder, table, self.target, part={"role": "rejected"})
        flow.add("split", "partition", "data", column="part")
        if self.add:
            self.add(flow, folder, self.settings)
        elif self.can(Capability.NEEDS_MODELS):
            flow.add("first", "regression", "split").add("second", "regression", "split", ridge=20)
            flow.add("subject", self.spec.type, *["first", "second"][: self.spec.max_inputs], **self.settings)
        else:
            flow.add("subject", self.spec.type, "split", **self.settings)
        return flow


def contract_table(rows=200):
    return mixed_table(rows).assign(part=np.resize(["train", "validate", "train", "test", "train"], rows))


def all_cases():
    for spec in catalog().values():
        name = f"tests.contract.examples.{spec.type}"
        example = vars(importlib.import_module(name)) if importlib.util.find_spec(name) else {}
        for variant, settings in enumerate(example.get("VARIANTS", [{}])):
            for target in example.get("TARGETS", ["buy", "grade", "spend"]):
                yield Case(spec, variant, settings, target, example.get("add"))


CASES = list(all_cases())
