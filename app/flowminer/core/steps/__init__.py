"""Fitted steps: plain data that adds columns to any table. Each has one evaluator, its `apply`."""

from collections import ChainMap
from collections.abc import Iterable
from typing import Annotated

from pydantic import Discriminator

from flowminer.core.columns import Column, Columns
from flowminer.core.steps.dense import DenseLayers
from flowminer.core.steps.derive import Derive
from flowminer.core.steps.reference import ReferenceSet
from flowminer.core.steps.trees import TreeEnsemble

Step = Annotated[Derive | TreeEnsemble | DenseLayers | ReferenceSet, Discriminator("kind")]


def apply_steps(steps: Iterable[Step], columns: Columns, rows: int) -> dict[str, Column]:
    """The columns that the steps make. Each step sees those made before it."""
    made: dict[str, Column] = {}
    for step in steps:
        made |= step.apply(ChainMap(made, columns), rows)  # type: ignore[arg-type]
    return made
