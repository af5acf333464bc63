import lightgbm
import numpy as np
import pandas as pd
import pytest

from flowminer.core.columns import to_column
from flowminer.core.steps.trees import Router, Split, Tree, TreeEnsemble, TreeNode
from tests.models.library_support import figure, fitted, numeric_table, predicted
from tests.support import message_codes, mixed_table

INTERVAL = {"spend": {"role": "target", "level": "interval"}}


@pytest.mark.parametrize("target", ["buy", "grade", "spend"])
def test_its_predictions_are_lightgbms(tmp_path, target):
    table = mixed_table(400)
    rng = np.random.default_rng(0)
    table["town"] = np.where(rng.random(400) < 0.2, None, [f"t{n:02}" for n in rng.integers(0, 40, 400)])
    table["size"] = np.where(rng.random(400) < 0.2, None, rng.choice(["S", "M", "L"], 400))
    ordinal = {"size": {"level": "ordinal", "order": ["S", "M", "L"]}}
    node = fitted(tmp_path, table, target, "boosting", ordinal, rounds=25, stop_early=False, min_leaf=3, seed=7)

    x = table[["age", "income", "region", "member", "town", "size"]].assign(
        region=pd.factorize(table["region"].fillna("~"), sort=True)[0],
        town=pd.factorize(table["town"].fillna("~"), sort=True)[0],
        size=table["size"].map({"S": 0, "M": 1, "L": 2}),
    )
    classes, y = node.model.prediction.classes, table[target]
    label, objective = {
        "buy": lambda: (y == "yes", {"objective": "binary"}),
        "grade": lambda: (y.map(classes.index), {"objective": "multiclass", "num_class": 3}),
        "spend": lambda: ((y - y.mean()) / y.std(), {"objective": "l2"}),
    }[target]()
    options = {"min_data_in_leaf": 3, "min_data_per_group": 6, "cat_smooth": 3, "lambda_l2": 1, "seed": 7}
    options |= {"feature_fraction_bynode": 0.5, "verbosity": -1, "num_threads": 1}
    peer = lightgbm.train(objective | options, lightgbm.Dataset(x, label, categorical_feature=[2, 4]), 25)
    expected = peer.predict(x, num_threads=1)
    if target == "spend":
        np.testing.assert_allclose(predicted(node), expected * y.std() + y.mean(), rtol=1e-12)
    else:
        np.testing.assert_allclose(
            predicted(node, classes if target == "grade" else ["yes"]).squeeze(), expected, 1e-12
        )
    gains = pd.Series(peer.feature_importance("gain"), x.columns)
    importance = node.tables["importance"].set_index("variable")["importance"]
    np.testing.assert_allclose(importance[x.columns], gains / gains.max(), rtol=1e-4)


def test_it_keeps_the_round_and_shape_that_are_best_on_the_validation_rows(tmp_path):
    node = fitted(tmp_path, numeric_table().replace({"test": "validate"}), "buy", "boosting")
    rounds = node.tables["rounds"]
    assert rounds["trees"].nunique() == 3
    assert figure(node, "log_loss", "validate") == pytest.approx(rounds["log_loss"].min(), abs=1e-4)


def test_with_no_validation_rows_it_does_not_learn_noise(tmp_path):
    table = numeric_table(600).assign(buy=np.random.default_rng(1).choice(["yes", "no"], 600))
    assert figure(fitted(tmp_path, table, "buy", "boosting"), "log_loss") < 0.72


def test_a_value_never_missing_in_training_is_not_read_as_zero(tmp_path):
    table = pd.DataFrame({"x": np.arange(100.0), "spend": [0.0] * 20 + [10.0] * 80})
    model = fitted(tmp_path, table, "spend", "boosting", INTERVAL, leaves=2, rounds=60, stop_early=False).model
    np.testing.assert_allclose(model.score(pd.DataFrame({"x": [0, np.nan]}))["P_spend"], [0, 10], atol=0.5)


@pytest.mark.parametrize("model", ["boosting", "forest"])
def test_being_missing_can_be_the_whole_signal(tmp_path, model):
    gap = np.arange(120) % 3 == 0
    forced = {"x": {"role": "input"}}
    for x in (np.where(gap, np.nan, np.arange(120)), np.where(gap, None, np.resize(["p", "q"], 120))):
        node = fitted(tmp_path, pd.DataFrame({"x": x, "buy": np.where(gap, "yes", "no")}), "buy", model, forced)
        assert figure(node, "ase", "train") < 0.01


@pytest.mark.parametrize("model", ["boosting", "forest"])
def test_a_large_target_keeps_its_small_differences(tmp_path, model):
    table = pd.DataFrame({"x": np.arange(100) % 2, "spend": 1e12 + np.arange(100) % 2})
    assert figure(fitted(tmp_path, table, "spend", model, INTERVAL), "rmse", "train") < 0.05


@pytest.mark.parametrize("model", ["boosting", "forest"])
def test_with_nothing_to_split_on_it_predicts_the_weighted_mean_and_says_so(tmp_path, model):
    table = pd.DataFrame({"x": 1, "n": [3, 1] * 20, "spend": [10, 30] * 20})
    node = fitted(tmp_path, table, "spend", model, INTERVAL | {"x": {"role": "input"}, "n": {"role": "frequency"}})
    # Each of a forest's trees holds the mean of its own sample.
    np.testing.assert_allclose(predicted(node), 15, rtol=0.02 if model == "forest" else 1e-6)
    assert "no_splits" in message_codes(node)


@pytest.mark.parametrize("model", ["boosting", "forest", "nearest_neighbors"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_a_table_of_counts_gives_its_cells_rates(tmp_path, model, scale):
    counts = np.array([30, 300, 10, 600, 200, 10, 100, 100])
    table = pd.DataFrame({"s": list("mmmmffff"), "c": list("aabbaabb"), "buy": ["yes", "no"] * 4, "n": counts * scale})
    node = fitted(tmp_path, table, "buy", model, {"n": {"role": "frequency"}})
    np.testing.assert_allclose(predicted(node, ["yes"])[::2, 0], counts[::2] / (counts[::2] + counts[1::2]), atol=0.05)


def random_tree(rng, splits):
    nodes, leaves = [TreeNode((0.0,))], [0]
    for _ in range(splits):
        ways = int(rng.integers(2, 4))
        missing, unseen = int(rng.integers(ways + 1)), int(rng.integers(ways))
        if rng.random() < 0.7:
            cuts = tuple(np.sort(rng.choice(20, ways - 1, replace=False)).tolist())
            split = Split(rng.choice(["x", "y"]), cuts, rng.random() < 0.5, missing=missing)
        else:
            groups = tuple((level,) for level in rng.permutation(list("pqrs"))[:ways].tolist())
            split = Split("level", groups=groups, missing=missing, unseen=unseen)
        children = tuple(range(len(nodes), len(nodes) + max(ways, missing + 1)))
        nodes[leaves.pop(rng.integers(len(leaves)))] = TreeNode((), split, children)
        nodes += [TreeNode((float(child),)) for child in children]
        leaves += children
    return Tree(tuple(nodes))


def walk(tree, row):
    position = 0
    while split := tree.nodes[position].split:
        value = row[split.variable]
        if pd.isna(value):
            branch = split.missing
        elif split.groups:
            branch = next((index for index, group in enumerate(split.groups) if value in group), split.unseen)
        else:
            branch = sum(value > cut if split.inclusive else value >= cut for cut in split.cuts)
        position = tree.nodes[position].children[branch]
    return position


@pytest.mark.parametrize("splits", [0, 1, 10, 85, 95, 300])
def test_trees_of_any_size_route_rows_as_a_plain_walk_does(splits):
    rng = np.random.default_rng(splits)
    numbers = [*range(20), np.nan]
    levels = np.array([*"pqrst", None])
    table = pd.DataFrame(
        {"x": rng.choice(numbers, 300), "y": rng.choice(numbers, 300), "level": rng.choice(levels, 300)}
    )
    columns = {name: to_column(table[name]) for name in table}
    ensemble = TreeEnsemble(tuple(random_tree(rng, splits) for _ in range(4)), ("sum",))
    expected = [[walk(tree, row) for row in table.to_dict("records")] for tree in ensemble.trees]
    assert Router(ensemble, columns).leaves(ensemble.trees[0], slice(100, 300)).tolist() == expected[0][100:]
    assert ensemble.apply(columns, 300)["sum"].tolist() == np.sum(expected, axis=0).tolist()
