"""Figures from real Enterprise Miner runs on the HMEQ table."""

import pytest

import flowminer
from tests.support import run, shared


@pytest.fixture(scope="module")
def hmeq():
    return run(flowminer.load(shared("flows/hmeq.toml")).add("theirs", "tree", "split", preset="enterprise_miner"))


def figures(node, model, partition):
    return node.tables["fit_statistics"].set_index(["model", "partition"]).loc[model, partition]


def test_partition(hmeq):
    loans = hmeq["split"].data.groupby("_PARTITION_")["LOAN"]
    assert loans.size().tolist() == [2382, 1788, 1790]
    assert loans.sum()["train"] == 44_681_200


def test_logistic_regression(hmeq):
    validation, summary = (
        figures(hmeq["compare"], "regression", "validate"),
        hmeq["regression"].tables["summary"].iloc[0],
    )
    assert validation[["misclassification", "ase"]].tolist() == pytest.approx([0.119687, 0.085200], abs=5e-7)
    assert validation["roc_index"] == pytest.approx(0.903, abs=5e-4)
    assert figures(hmeq["compare"], "regression", "test")["roc_index"] == pytest.approx(0.899, abs=5e-4)
    assert summary[["minus_2_log_likelihood", "aic", "sbc"]].tolist() == pytest.approx(
        [1266.5261, 1322.5261, 1484.2456], abs=5e-5
    )
    estimates = hmeq["regression"].tables["coefficients"].set_index("term")["estimate"]
    assert estimates[["Intercept", "IMP_DEBTINC", "IMP_DELINQ"]].tolist() == pytest.approx(
        [-0.942707, 0.0794036, 0.861735], abs=5e-7
    )


def test_lift(hmeq):
    lift = hmeq["compare"].tables["lift"].query("model == 'regression' and partition == 'validate'")
    columns = ["depth", "rows", "events", "lift", "cumulative_lift", "cumulative_captured", "gain"]
    assert lift[columns].iloc[0].tolist() == pytest.approx(
        [5, 90, 87, 4.841457, 4.841457, 24.369748, 384.145658], abs=5e-7
    )
    assert lift[columns].iloc[1].tolist() == pytest.approx(
        [10, 89, 66, 3.714097, 4.280926, 42.857143, 328.092578], abs=5e-7
    )


def test_our_defaults_beat_theirs(hmeq):
    assert figures(hmeq["compare"], "tree", "test")["roc_index"] > 0.842
    assert figures(hmeq["compare"], "neural_net", "test")["roc_index"] > 0.882


def test_the_preset_grows_their_tree(hmeq):
    rules = hmeq["theirs"].tables["rules"]
    left = rules["rule"].str.startswith("DEBTINC < 44.7337")
    assert rules["rule"][~left].str.startswith("(DEBTINC >= 44.7337 or missing)").all()
    assert (rules["rows"][left].sum(), rules["rows"][~left].sum(), len(rules)) == (1863, 519, 10)
    validation = figures(hmeq["theirs"], "theirs", "validate")
    assert validation[["misclassification", "ase"]].tolist() == pytest.approx([0.117450, 0.091763], abs=5e-7)
