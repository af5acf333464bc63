"""Choosing a network's size and penalty where the user has not."""

from collections.abc import Callable, Sequence
from itertools import starmap

from flowminer_nodes.model.neural_net.network import Network, Rows
from flowminer_nodes.model.neural_net.options import NetSettings
from flowminer_nodes.model.neural_net.training import History, Plan, train

# Hidden layers, each with a weight decay for a single row: the more rows, the less it counts.
_DEEP, _WIDE, _CAUTIOUS = ((128, 32), 1.0), ((128,), 1.5), ((32,), 15.0)
_FEW_ROWS, _MANY_ROWS = 2_000, 50_000


def candidate_plans(settings: NetSettings, rows: int) -> list[Plan]:
    """What is worth trying on this many rows, the likeliest first."""
    shapes = [_DEEP] if rows >= _MANY_ROWS else [_WIDE, _DEEP] if rows >= _FEW_ROWS else [_WIDE, _CAUTIOUS]
    adam = settings.optimizer == "adam"
    plans = (
        Plan(
            hidden=hidden if settings.hidden is None else tuple(settings.hidden),
            activation=settings.activation,
            optimizer=settings.optimizer,
            learning_rate=settings.learning_rate or (0.01 if adam else 0.3),
            weight_decay=adam * decay / rows if settings.weight_decay is None else settings.weight_decay,
            momentum=settings.momentum,
            iterations=settings.max_iterations or (1000 if not adam else 30 if rows >= _MANY_ROWS else 80),
            patience=12 if adam else 100,
            seed=settings.seed,
        )
        for hidden, decay in shapes
    )
    return list(dict.fromkeys(plans))


def best_of(
    plans: Sequence[Plan], rows: Rows, check: Rows | None, classifies: bool, progress: Callable[[float], None]
) -> tuple[Plan, Network, History]:
    """Train each plan and keep the one that does best on the check rows; with none, the first."""
    plans = plans if check else plans[:1]

    def trained(done: int, plan: Plan) -> tuple[Plan, Network, History]:
        return plan, *train(plan, rows, check, classifies, lambda share: progress((done + share) / len(plans)))

    return min(starmap(trained, enumerate(plans)), key=lambda outcome: min(outcome[2].check, default=0))
