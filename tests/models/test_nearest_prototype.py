import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from tests.models.library_support import NUMBERS, explanation, figure, fitted, numeric_table, predicted, standardized


@pytest.mark.parametrize("target", ["buy", "grade"])
def test_one_prototype_for_each_class_is_the_nearest_centroid_rule(tmp_path, target):
    table = numeric_table()
    x, train = standardized(table)
    node = fitted(tmp_path, table, target, "nearest_prototype", prototypes=1)
    assert list(node.data[f"I_{target}"]) == list(NearestCentroid().fit(x[train], table[target][train]).predict(x))
    centers = node.tables["prototypes"].set_index("prediction").sort_index()[NUMBERS]
    np.testing.assert_allclose(centers, table[train].groupby(target)[NUMBERS].mean())


@pytest.mark.parametrize("target", ["grade", "spend"])
def test_each_row_takes_the_nearest_of_the_listed_prototypes(tmp_path, target):
    table = numeric_table()
    x, train = standardized(table)
    node = fitted(tmp_path, table, target, "nearest_prototype", prototypes=4)
    listed, inputs = node.tables["prototypes"], table[train][NUMBERS]
    centers = ((listed[NUMBERS] - inputs.mean()) / inputs.std()).to_numpy()
    nearest = KNeighborsClassifier(1).fit(centers, ["any"] * len(centers)).kneighbors(x)[1][:, 0]
    assert list(node.data["I_grade" if target == "grade" else "P_spend"]) == list(listed["prediction"][nearest])
    assert listed["rows"].sum() == train.sum()


def test_by_default_it_finds_enough_prototypes_for_a_checkerboard(tmp_path):
    rng = np.random.default_rng(0)
    corners = rng.integers(0, 2, (2, 300))
    a, b = corners + rng.normal(0, 0.12, corners.shape)
    table = pd.DataFrame({"a": a, "b": b, "buy": corners[0] ^ corners[1], "part": ["train", "test"] * 150})
    node = fitted(tmp_path, table, "buy", "nearest_prototype")
    assert len(node.tables["prototypes"]) == 4
    assert figure(node, "log_loss") < 0.05


def test_a_rare_class_is_less_probable_than_usual_where_it_is_not_the_nearest(tmp_path):
    table = numeric_table(1500)
    table["buy"] = np.where(table["c"] > 2, "yes", "no")
    node = fitted(tmp_path, table, "buy", "nearest_prototype", prototypes=1)
    assert predicted(node, ["yes"])[node.data["I_buy"] == "no"].mean() < (table["buy"] == "yes").mean()


def test_it_explains_a_case_by_its_distances(tmp_path):
    table = numeric_table()
    x, train = standardized(table)
    distance = np.linalg.norm(x[0] - x[train & (table["buy"] == "no")].mean(axis=0))
    assert f"buy = no: {distance:.3f}" in explanation(tmp_path, table, "buy", "nearest_prototype", prototypes=1)
