from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from flowminer.core.columns import mean_and_deviation
from flowminer.core.errors import DataError
from flowminer.core.expressions.tree import Constant, Name
from flowminer.core.features import Feature, feature_matrix, profile_inputs, standard_features
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Context
from flowminer.core.problem import Examples, Problem
from flowminer.core.steps import Step
from flowminer.core.steps.dense import DenseLayers, Layer
from flowminer.core.steps.derive import Derive, scratch
from flowminer_nodes.model.neural_net.network import Network, Rows
from flowminer_nodes.model.neural_net.options import NetSettings
from flowminer_nodes.model.neural_net.report import report
from flowminer_nodes.model.neural_net.sizing import best_of, candidate_plans
from flowminer_nodes.model.neural_net.training import some_rows, train
from flowminer_nodes.model.tallies import with_tallies_spread

# Inputs are held within this many standard deviations, so that one wild value cannot swing a prediction.
_INPUT_LIMIT = 6
_FEWEST_ROWS_TO_HOLD_OUT = 30
_MOST_CHECK_ROWS = 20_000
_ENOUGH_ROWS_WITHOUT_REFIT = 50_000


class NeuralNet(ModelNode):
    """Train a feed-forward network by backpropagation.

    It scales and encodes its own inputs, and keeps the weights that do best on the validation rows.
    With none, it finds when to stop on a fifth of the training rows, then trains that long on them all.
    """

    icon = "mdi6.graph-outline"
    keywords = ("neural network", "mlp", "perceptron", "backpropagation", "deep", "autoneural", "hp neural")

    Settings = NetSettings
    settings: NetSettings

    def fit(self, problem: Problem, context: Context) -> Sequence[Step]:
        settings, problem = self.settings, with_tallies_spread(problem)
        profiles = profile_inputs(problem.train.data, problem.inputs, context, resistant=True)
        features = standard_features(profiles, _INPUT_LIMIT) or [Feature("constant", "", Constant(0.0))]
        center, scale = (0.0, 1.0) if problem.classes else mean_and_deviation(problem.train.y, problem.train.weights)

        def coded(examples: Examples) -> Rows:
            return _coded(examples, features, len(problem.classes), center, scale or 1)

        stops_early = settings.early_stopping and (
            len(problem.validate) or len(problem.train) >= _FEWEST_ROWS_TO_HOLD_OUT
        )
        fit, check = problem.holdout(settings.seed) if stops_early else (problem.train, None)
        plans = candidate_plans(settings, len(fit))
        classifies = bool(problem.classes)
        plan, network, history = best_of(
            plans,
            coded(fit),
            coded(check.take(some_rows(len(check), _MOST_CHECK_ROWS))) if check else None,
            classifies,
            context.progress,
        )
        if len(fit) < len(problem.train) < _ENOUGH_ROWS_WITHOUT_REFIT:
            network, _ = train(plan, coded(problem.train), None, classifies, lambda share: None, history.best)
        if not (np.isfinite(network.values).all() and np.isfinite(history.train[history.best - 1])):
            raise DataError("The training diverged. Lower the learning rate.")
        context.results.size = network.values.size
        if context.reporting:
            report(plan, network, history, features, problem, scale, context.results)
        return _steps(network, features, problem, center, scale)


def _coded(examples: Examples, features: Sequence[Feature], classes: int, center: float, scale: float) -> Rows:
    y = examples.y[:, None]
    outputs = (y - center) / scale if not classes else y == np.arange(1 if classes == 2 else classes)
    weights = (
        None if examples.weights is None else (examples.weights / examples.weights.mean())[:, None].astype(np.float32)
    )
    return Rows(feature_matrix(features, examples.data, np.float32), outputs.astype(np.float32), weights)


def _steps(network: Network, features: Sequence[Feature], problem: Problem, center: float, scale: float) -> list[Step]:
    layers = [Layer(weights.T.tolist(), biases.tolist(), network.activation) for weights, biases in network.layers]
    layers[-1] = replace(layers[-1], activation="identity")
    sums = [Name(scratch(f"output {index}")) for index in range(network.sizes[-1])]
    dense = DenseLayers(
        tuple(feature.expression for feature in features), tuple(layers), tuple(name.name for name in sums)
    )
    if not problem.classes:
        return [dense, Derive(problem.outputs[0], sums[0] * scale + center)]
    return [dense, *(problem.from_logit(sums[0]) if len(sums) == 1 else problem.from_log_weights(list(sums)))]
