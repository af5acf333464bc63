import numpy as np
import pandas as pd
import pytest

from flowminer_nodes.model.neural_net.network import Network, Rows
from tests.support import mixed_table, run, source_flow


def fit(folder, table, target, **settings):
    return run(source_flow(folder, table, target).add("net", "neural_net", "data", **settings))["net"]


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
@pytest.mark.parametrize(("outputs", "classifies"), [(1, False), (1, True), (3, True)])
def test_backpropagation_gives_the_slope_of_the_loss(activation, outputs, classifies):
    rng = np.random.default_rng(0)
    network = Network([4, 5, 3, outputs], activation, classifies)
    network.values[:] = rng.normal(0, 0.7, network.values.shape)
    y = np.eye(max(outputs, 2))[rng.integers(0, max(outputs, 2), 30), :outputs]
    exact = Rows(rng.normal(size=(30, 4)), y, rng.uniform(0.5, 1.5, (30, 1)))
    gradient = network.blank_copy()
    network.backpropagate(Rows(*(part.astype(np.float32) for part in exact)), gradient)
    for index, value in enumerate(network.values.copy()):
        losses, places = [], []
        for nudge in (1e-5, -1e-5, 0):
            network.values[index] = value + nudge
            losses.append(network.loss(exact))
            places.append(float(network.values[index]))
        slope = (losses[0] - losses[1]) / (places[0] - places[1]) * (1 if classifies else 0.5)
        assert gradient.values[index] == pytest.approx(slope, abs=1e-4)


def test_textbook_backpropagation_learns_exclusive_or(tmp_path):
    table = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    node = fit(tmp_path, table, "y", hidden=[4], activation="logistic", optimizer="backpropagation", max_iterations=300)
    assert node.data["I_y"].tolist() == [0, 1, 1, 0]


def test_it_fits_a_curve_in_any_units(tmp_path):
    x = np.random.default_rng(0).uniform(-3, 3, 600)
    node = fit(tmp_path, pd.DataFrame({"x": 1e6 + 1e-3 * x, "y": 5e8 + 1e7 * np.sin(x)}), "y")
    assert node.tables["fit_statistics"]["r_squared"][0] > 0.98


def test_it_keeps_the_best_iteration_on_the_validation_rows(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("split", "partition", "data")
    node = run(flow.add("net", "neural_net", "split", hidden=[40, 20], weight_decay=0, max_iterations=500))["net"]
    losses = node.tables["iterations"]["validate"]
    assert len(losses) < 500
    assert node.tables["fit_statistics"]["log_loss"][1] == pytest.approx(losses.min(), rel=1e-4)


def test_with_no_hidden_layer_it_is_a_logistic_regression(tmp_path):
    flow = source_flow(tmp_path, mixed_table(1000), "buy").add("line", "regression", "data")
    outcome = run(flow.add("net", "neural_net", "data", hidden=[], weight_decay=0, early_stopping=False))
    np.testing.assert_allclose(outcome["net"].data["P_buyyes"], outcome["line"].data["P_buyyes"], atol=0.02)
