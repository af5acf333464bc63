import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_score

from flowminer_nodes.explore.cluster import kmeans
from tests.prepare.flows import input_names, node_run
from tests.support import message_codes, mixed_table, source_flow


def blobs(sizes):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    points = np.random.default_rng(0).normal(size=(len(truth), 4)) + 9 * np.eye(4)[truth]
    return pd.DataFrame(points * [1, 1000, 1, 0.01], columns=list("abcd")), truth


def test_lloyds_rounds_and_the_silhouette_match_scikit_learn():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(300, 3)), rng.integers(1, 4, 300) * 1.0
    ours = kmeans.refine(points, weights, points[:5], 300)
    theirs = KMeans(5, init=points[:5], n_init=1, tol=0).fit(points, sample_weight=weights)
    np.testing.assert_allclose(ours.centers, theirs.cluster_centers_)
    assert ours.inertia == pytest.approx(theirs.inertia_)
    repeated = np.repeat(np.arange(300), weights.astype(int))
    expected = silhouette_score(points[repeated], theirs.labels_[repeated])
    assert kmeans.silhouette(kmeans.distances(points), theirs.labels_, weights) == pytest.approx(expected)


@pytest.mark.parametrize("sizes", [(150, 100, 50), (90, 80, 70, 60)])
def test_natural_groups_are_counted_found_and_described(tmp_path, sizes):
    table, truth = blobs(sizes)
    table = table.iloc[:, : len(sizes)]
    node = node_run(tmp_path, table, "cluster")
    assert node.data["_SEGMENT_"].tolist() == (truth + 1).tolist()
    assert node.tables["segments"]["rows"].tolist() == list(sizes)
    assert "high b" in node.tables["segments"]["traits"][1]
    means = node.tables["profiles"].query("variable == 'b'")["value"]
    np.testing.assert_allclose(means, table["b"].groupby(truth).mean())


def test_centers_from_a_sample_say_so_and_place_every_row(tmp_path):
    table, truth = blobs((200, 200, 200, 200))
    node = node_run(tmp_path, table, "cluster", clusters=4, max_rows=100)
    assert "sampled" in message_codes(node)
    assert adjusted_rand_score(truth, node.data["_SEGMENT_"]) == 1


def test_fewer_distinct_rows_than_segments_give_a_warning(tmp_path):
    node = node_run(tmp_path, pd.DataFrame({"a": [1, 2, 3] * 9}), "cluster", clusters=5)
    assert node.data["_SEGMENT_"].nunique() == 3
    assert "fewer_clusters" in message_codes(node)


@pytest.mark.parametrize("matrix", ["correlation", "covariance"])
def test_components_match_scikit_learn(tmp_path, matrix):
    table = mixed_table()[["age", "income", "spend", "region"]].rename(columns={"spend": "cost"})
    node = node_run(tmp_path, table, "principal_components", components=2, matrix=matrix)
    numbers = table.iloc[:, :3].fillna({"age": table["age"].mean()})
    scaled = numbers / numbers.std() if matrix == "correlation" else numbers
    reference = PCA(svd_solver="full").fit(scaled)
    np.testing.assert_allclose(node.tables["eigenvalues"]["eigenvalue"], reference.explained_variance_, rtol=1e-7)
    np.testing.assert_allclose(node.data[["PC_1", "PC_2"]], reference.transform(scaled)[:, :2], atol=1e-6)
    assert input_names(node) == ["region", "PC_1", "PC_2"]


def test_a_column_that_adds_nothing_gives_no_component(tmp_path):
    table = blobs((50, 50))[0][["a", "b"]].assign(both=lambda rows: rows["a"] + rows["b"])
    assert input_names(node_run(tmp_path, table, "principal_components", components=3)) == ["PC_1", "PC_2"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_components_refuse_values_too_large_to_square(tmp_path):
    table = pd.DataFrame({"x": np.arange(20) * 1e300, "y": [0, 1] * 10})
    (error,) = source_flow(tmp_path, table, "y").add("pc", "principal_components", "data").run(cache=False).errors
    assert "'x' has values too large" in error
