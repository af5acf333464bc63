"""A network's weights, its forward pass and backpropagation, in float32."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowminer.core.steps.dense import ACTIVATIONS, Activation

Matrix = NDArray[np.float32]

_SLOPES: dict[Activation, Callable[[Matrix], NDArray[np.generic]]] = {
    "relu": lambda output: output > 0,
    "tanh": lambda output: 1 - output * output,
    "logistic": lambda output: output * (1 - output),
}


class Rows(NamedTuple):
    x: Matrix
    y: Matrix
    """A column for each output: 0 or 1 for classes, or the standardized target."""
    weights: Matrix | None
    """A single column that averages 1."""

    def take(self, rows: NDArray[np.intp]) -> "Rows":
        return Rows(self.x.take(rows, 0), self.y.take(rows, 0), None if self.weights is None else self.weights[rows])


class Network:
    """All weights lie in one vector, so that an update is a few array operations whatever the depth."""

    def __init__(self, sizes: Sequence[int], activation: Activation, classifies: bool) -> None:
        self.sizes, self.activation, self.classifies = sizes, activation, classifies
        shapes = list(itertools.pairwise(sizes))
        self.values = np.zeros(sum((inputs + 1) * units for inputs, units in shapes), np.float32)
        self.layers: list[tuple[Matrix, Matrix]] = []
        """Views of each layer's weights, with a column for each unit, and of its biases."""
        start = 0
        for inputs, units in shapes:
            block = self.values[start : start + (inputs + 1) * units].reshape(inputs + 1, units)
            self.layers.append((block[:-1], block[-1]))
            start += block.size

    def blank_copy(self) -> "Network":
        return Network(self.sizes, self.activation, self.classifies)

    def signals(self, x: Matrix) -> list[Matrix]:
        """The inputs, each hidden layer's outputs, and last the output layer's sums."""
        signals = [x]
        for weights, biases in self.layers:
            sums = signals[-1] @ weights
            sums += biases
            signals.append(sums if len(signals) == len(self.layers) else ACTIVATIONS[self.activation](sums))
        return signals

    def loss(self, rows: Rows) -> float:
        """Log loss, or mean squared error."""
        sums = self.signals(rows.x)[-1]
        if not self.classifies:
            losses = (sums - rows.y) ** 2
        elif sums.shape[1] == 1:
            losses = np.log1p(np.exp(-np.abs(sums))) + np.maximum(sums, 0) - sums * rows.y
        else:
            sums -= sums.max(axis=1, keepdims=True)
            losses = np.log(np.exp(sums).sum(axis=1, keepdims=True)) - (sums * rows.y).sum(axis=1, keepdims=True)
        return float(np.mean(losses if rows.weights is None else losses * rows.weights, dtype=np.float64))

    def backpropagate(self, rows: Rows, gradient: "Network") -> None:
        """Fill `gradient` with the slope of the log loss, or of half the squared error."""
        *signals, sums = self.signals(rows.x)
        error = self._outputs(sums) - rows.y
        error *= 1 / len(error) if rows.weights is None else rows.weights / len(error)
        ones = np.ones(len(error), np.float32)
        for depth in reversed(range(len(self.layers))):
            np.dot(signals[depth].T, error, out=gradient.layers[depth][0])
            np.dot(ones, error, out=gradient.layers[depth][1])
            if depth:
                error = np.dot(error, self.layers[depth][0].T)
                error *= _SLOPES[self.activation](signals[depth])

    def _outputs(self, sums: Matrix) -> Matrix:
        if not self.classifies:
            return sums
        if sums.shape[1] == 1:
            return 0.5 + 0.5 * np.tanh(0.5 * sums)
        # The floor keeps float32 clear of subnormal numbers, which are many times slower.
        odds = np.exp(np.maximum(sums - sums.max(axis=1, keepdims=True), -30))
        return odds / odds.sum(axis=1, keepdims=True)
