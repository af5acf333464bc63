import lightgbm
import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from tests.models.library_support import NUMBERS, figure, fitted, numeric_table, predicted


def test_its_predictions_are_lightgbms(tmp_path):
    table = numeric_table().drop(columns="part")
    x, y = table[NUMBERS], table["spend"]
    options = {"boosting": "rf", "boost_from_average": False, "num_leaves": 20, "min_data_in_leaf": 3, "seed": 7}
    options |= {"bagging_freq": 1, "bagging_fraction": 0.632, "feature_fraction_bynode": 0.5}
    peer = lightgbm.train(
        options | {"verbosity": -1, "num_threads": 1}, lightgbm.Dataset(x, (y - y.mean()) / y.std()), 15
    )
    node = fitted(tmp_path, table, "spend", "forest", trees=15, leaves=20, input_share=0.5, seed=7)
    np.testing.assert_allclose(predicted(node), peer.predict(x, num_threads=1) * y.std() + y.mean(), rtol=1e-12)


@pytest.mark.parametrize("target", ["buy", "grade"])
def test_its_probabilities_are_close_to_a_classic_forests_and_never_zero(tmp_path, target):
    table = numeric_table(600)
    train = table["part"] == "train"
    peer = RandomForestClassifier(60, min_samples_leaf=3, random_state=0).fit(
        table[NUMBERS][train], table[target][train]
    )
    ours = predicted(fitted(tmp_path, table, target, "forest", trees=60, input_share=1 / 3), peer.classes_)
    assert np.abs(ours - peer.predict_proba(table[NUMBERS])).mean() < 0.05
    assert ours.min() > 1e-3


def test_it_stops_once_the_validation_error_levels_off(tmp_path):
    node = fitted(tmp_path, numeric_table().replace({"test": "validate"}), "spend", "forest", trees=2000)
    errors = node.tables["trees"]["ase"]
    assert 20 < len(errors) == len(node.model.steps[0].step.trees) < 200
    assert errors.iloc[-1] == pytest.approx(figure(node, "ase", "validate"), rel=1e-5)
    assert node.tables["importance"]["variable"].iloc[-1] == "c"
