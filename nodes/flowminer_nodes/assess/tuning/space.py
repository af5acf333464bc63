"""The settings to search, and the candidates drawn from them."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from flowminer.core.settings import NodeSettings, setting

Key = tuple[str, str]
"""A node's id and one of its settings."""
Candidate = dict[Key, Any]

SUGGESTED: dict[str, dict[str, list[Any]]] = {
    "tree": {"max_depth": [3, 6, 12], "min_leaf": [2, 10, 40]},
    "regression": {"ridge": [0.3, 3, 30, 300]},
    "neural_net": {"hidden": [[4], [16], [64], [32, 16]], "weight_decay": [0.001, 0.1]},
    "boosting": {"leaves": [4, 16, 64], "min_leaf": [5, 40]},
    "forest": {"min_leaf": [1, 5, 20], "input_share": [0.2, 0.6]},
    "svm": {"cost": [0.1, 0.3, 3, 10, 30]},
    "nearest_neighbors": {"neighbors": [1, 5, 15, 45], "weighting": ["equal", "distance"]},
    "nearest_prototype": {"prototypes": [1, 2, 4, 8]},
    "naive_bayes": {"smoothing": [0.1, 0.5, 3, 10]},
    "one_rule": {"min_bucket": [3, 6, 20, 60]},
    "covering_rules": {"max_conditions": [1, 2, 4], "min_rows": [2, 10]},
    "fuzzy_rules": {"max_conditions": [1, 2, 4]},
    "genetic_rules": {"max_conditions": [1, 2, 4]},
    "ensemble": {"method": ["average", "vote", "stack"]},
}
"""What is searched, by the model's type, when the user names nothing."""


class Span(NodeSettings):
    """Numbers from `low` to `high`. They are whole if both ends are written as whole numbers."""

    low: int | float = setting(..., "The smallest value.")
    high: int | float = setting(..., "The largest value.")
    log: bool = setting(False, "Spread the values evenly by ratio instead of by difference.")
    steps: int = setting(5, "How many values a grid takes.", ge=2, le=100)

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("The ends are out of order.")
        return self

    def at(self, share: float) -> float:
        low, high = self.low, self.high
        value = low * (high / low) ** share if self.log else low + (high - low) * share
        return (
            round(value)
            if isinstance(low, int) and isinstance(high, int)
            else min(max(float(f"{value:.4g}"), low), high)
        )


Space = Mapping[Key, list[Any] | Span]


def grid_values(choices: list[Any] | Span) -> list[Any]:
    if isinstance(choices, list):
        return choices
    return list(dict.fromkeys(choices.at(step / (choices.steps - 1)) for step in range(choices.steps)))


def grid_size(space: Space) -> int:
    return math.prod(len(grid_values(choices)) for choices in space.values())


def grid(space: Space) -> Iterator[Candidate]:
    return (dict(zip(space, values, strict=True)) for values in itertools.product(*map(grid_values, space.values())))


def at_random(space: Space, count: int, seed: int) -> list[Candidate]:
    """Up to `count` candidates, no two alike."""
    generator, drawn = np.random.default_rng(seed), {}
    for _ in range(20 * count):
        candidate = {
            key: choices[generator.integers(len(choices))]
            if isinstance(choices, list)
            else choices.at(generator.random())
            for key, choices in space.items()
        }
        drawn[repr(candidate)] = candidate
        if len(drawn) == count:
            break
    return list(drawn.values())


def by_node(candidate: Candidate) -> dict[str, dict[str, Any]]:
    overrides: dict[str, dict[str, Any]] = {}
    for (node, name), value in candidate.items():
        overrides.setdefault(node, {})[name] = value
    return overrides
