"""Gradient descent with early stopping."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from flowminer.core.steps.dense import Activation
from flowminer_nodes.model.neural_net.network import Network, Rows

Optimizer = Literal["adam", "backpropagation"]

_MOST_PLOT_ROWS = 4_000


@dataclass(frozen=True)
class Plan:
    hidden: tuple[int, ...]
    activation: Activation
    optimizer: Optimizer
    learning_rate: float
    weight_decay: float
    momentum: float
    iterations: int
    """At most. An iteration is a pass over the rows or, on a large table, a hundred batches."""
    patience: int
    seed: int


@dataclass
class History:
    train: list[float] = field(default_factory=list)
    check: list[float] = field(default_factory=list)

    @property
    def best(self) -> int:
        """How many iterations gave the lowest error on the check rows; all of them if there are none."""
        return 1 + int(np.argmin(self.check)) if self.check else len(self.train)


@np.errstate(all="ignore")
def train(
    plan: Plan,
    rows: Rows,
    check: Rows | None,
    classifies: bool,
    progress: Callable[[float], None],
    stop_after: int | None = None,
) -> tuple[Network, History]:
    """The weights of the best iteration on the check rows, or of the last."""
    rng = np.random.default_rng(plan.seed)
    network = _initial_network(plan, rows, classifies, rng)
    gradient, smoothed, best = network.blank_copy(), network.blank_copy(), network.blank_copy()
    smoothed.values[:] = network.values
    batch = int(np.clip(2 ** round(math.log2(len(rows.x) ** 0.6)), 16, 1024))
    steps = int(np.clip(len(rows.x) // batch, 8, 100))
    batches = _batches(len(rows.x), batch, rng)
    update = _adam(plan, network) if plan.optimizer == "adam" else _momentum(plan, network)
    # A running average of the weights removes the noise of the batches.
    blend = 1 / steps if plan.optimizer == "adam" else 1.0
    plotted, history = rows.take(some_rows(len(rows.x), _MOST_PLOT_ROWS)), History()
    for iteration in range(stop_after or plan.iterations):
        progress(iteration / plan.iterations)
        rate = plan.learning_rate * (min(1, 2 * (1 - iteration / plan.iterations)) if plan.optimizer == "adam" else 1)
        for _ in range(steps):
            network.backpropagate(rows.take(next(batches)), gradient)
            update(gradient.values, rate)
            smoothed.values += blend * (network.values - smoothed.values)
        history.train.append(smoothed.loss(plotted))
        if check:
            history.check.append(np.nan_to_num(smoothed.loss(check), nan=np.inf))
        if history.best == iteration + 1:
            best.values[:] = smoothed.values
        if check and _has_stalled(history.check, plan.patience):
            break
    return best, history


def _has_stalled(losses: list[float], patience: int) -> bool:
    return len(losses) > patience and min(losses[-patience:]) > min(losses[:-patience]) * (1 - 1e-3) - 1e-4


def _initial_network(plan: Plan, rows: Rows, classifies: bool, rng: np.random.Generator) -> Network:
    network = Network([rows.x.shape[1], *plan.hidden, rows.y.shape[1]], plan.activation, classifies)
    for weights, biases in network.layers:
        reach = np.sqrt(6 / sum(weights.shape)) * (4 if plan.activation == "logistic" else 1)
        weights[:] = rng.uniform(-reach, reach, weights.shape)
        biases[:] = rng.uniform(-reach, reach, biases.shape)
    # Start close to predicting the average for every row.
    weights *= 0.1
    average = rows.y.mean(axis=0, dtype=np.float64).clip(1e-6, 1 - 1e-6)
    biases[:] = np.log(average / (1 - average) if len(average) == 1 else average) if classifies else 0
    return network


def _batches(rows: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        order = rng.permutation(rows)
        yield from (order[start : start + size] for start in range(0, max(rows - size + 1, 1), size))


def some_rows(rows: int, most: int) -> np.ndarray:
    """Rising positions, drawn at random: every nth row of a file with a rhythm could all be of one class."""
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False)) if rows > most else np.arange(rows)


def _decay_rates(plan: Plan, network: Network) -> np.ndarray:
    """Weights decay and biases do not."""
    rates = network.blank_copy()
    for weights, _ in rates.layers:
        weights[:] = plan.weight_decay
    return rates.values


def _adam(plan: Plan, network: Network) -> Callable[[np.ndarray, float], None]:
    mean, square, decay = np.zeros_like(network.values), np.zeros_like(network.values), _decay_rates(plan, network)
    step = 0

    def update(gradient: np.ndarray, rate: float) -> None:
        nonlocal mean, square, step
        step += 1
        # The tiny constant keeps an unused weight's averages from fading into subnormal numbers.
        gradient += decay * network.values + 1e-12
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient * gradient - square)
        network.values -= rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step) * mean / (np.sqrt(square) + 1e-7)

    return update


def _momentum(plan: Plan, network: Network) -> Callable[[np.ndarray, float], None]:
    velocity, decay = np.zeros_like(network.values), _decay_rates(plan, network)

    def update(gradient: np.ndarray, rate: float) -> None:
        velocity[:] = plan.momentum * velocity - rate * (gradient + decay * network.values)
        network.values += velocity

    return update
