"""Choosing a network's size and penalty where the user has not."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from flowminer_nodes.model.neural_net.network import Network, Rows
from flowminer_nodes.model.neural_net.training import History, Plan, train


def candidate_plans(base: Plan, rows: int, inputs: int, given: Mapping[str, Any]) -> list[Plan]:
    cands = json.loads(os.environ.get("NETP", "[[[64,32],1,0.005,60,8],[[32],20,0.005,60,8]]"))
    return list(
        dict.fromkeys(
            replace(
                base,
                hidden=tuple(given.get("hidden", h)),
                weight_decay=given.get("weight_decay", d / rows),
                learning_rate=given.get("learning_rate", lr),
                iterations=given.get("max_iterations", it),
                patience=pa,
            )
            for h, d, lr, it, pa in cands
        )
    )


def best_of(
    plans: Sequence[Plan], rows: Rows, check: Rows | None, classifies: bool, progress: Callable[[float], None]
) -> tuple[Plan, Network, History]:
    """Train each plan and keep the one that does best on the check rows; with none, the first."""
    plans = plans if check else plans[:1]
    trained = []
    for index, plan in enumerate(plans):
        with np.errstate(all="ignore"):
            trained.append(
                (
                    plan,
                    *train(
                        plan, rows, check, classifies, lambda share, done=index: progress((done + share) / len(plans))
                    ),
                )
            )
    return min(trained, key=lambda outcome: min(outcome[2].check, default=0))
