"""The step that passes features through fully connected layers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from flowminer.core.columns import Column, Columns
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.functions import logistic
from flowminer.core.expressions.tree import Expression, names_in
from flowminer.core.parallel import parallel_map, row_blocks

Activation = Literal["identity", "relu", "tanh", "logistic"]
ACTIVATIONS: dict[Activation, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0, out=x),
    "tanh": lambda x: np.tanh(x, out=x),
    "logistic": logistic,
}


@dataclass(frozen=True)
class Layer:
    weights: list[list[float]]
    """One list for each unit, with one weight for each of the layer's inputs."""
    biases: list[float]
    activation: Activation


@dataclass(frozen=True)
class DenseLayers:
    features: tuple[Expression, ...]
    layers: tuple[Layer, ...]
    outputs: tuple[str, ...]
    kind: Literal["dense_layers"] = "dense_layers"

    @property
    def reads(self) -> tuple[str, ...]:
        return names_in(*self.features)

    def apply(self, columns: Columns, rows: int) -> dict[str, Column]:
        needed = {name: columns[name] for name in self.reads}
        arrays = [(np.array(layer.weights), np.array(layer.biases)[:, None]) for layer in self.layers]
        result = np.empty((len(self.outputs), rows))

        def fill(block: slice) -> None:
            signal = feature_block(self.features, needed, block)
            for layer, (weights, biases) in zip(self.layers, arrays, strict=True):
                signal = weights @ signal
                signal += biases
                signal = ACTIVATIONS[layer.activation](signal)
            result[:, block] = signal

        parallel_map(fill, row_blocks(rows, len(self.features) // 4))
        return dict(zip(self.outputs, result, strict=True))


def feature_block(
    features: Sequence[Expression], columns: Columns, block: slice, dtype: Any = np.float64
) -> NDArray[Any]:
    """The features' values on a range of rows: one line for each feature."""
    part = {name: column[block] for name, column in columns.items()}
    matrix = np.empty((len(features), block.stop - block.start), dtype)
    for line, feature in zip(matrix, features, strict=True):
        line[:] = evaluate(feature, part, len(line))
    return matrix
