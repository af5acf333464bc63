"""Partition, Impute, Transform and Metadata, alone and replayed."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowminer_nodes.sample.dealing import deal
from tests.support import message_codes, mixed_table, run, source_flow


def dealt_one_by_one(strata, shares, seed):
    """Enterprise Miner's rule, word for word."""
    state, dealt, parts = seed, {}, []
    sizes = np.bincount(strata)
    for stratum in strata:
        state = state * 397204094 % (2**31 - 1)
        train, validate = ((int(sizes[stratum]) * share + 50) // 100 for share in shares[:2])
        counts = dealt.setdefault(stratum, [0, 0, 0])
        z = (sizes[stratum] + 1 - sum(counts)) * (state / (2**31 - 1))
        if z <= train - counts[0]:
            part = 0
        else:
            part = 1 if not shares[2] or z <= train - counts[0] + validate - counts[1] else 2
        counts[part] += 1
        parts.append(part)
    return parts


@given(st.integers(1, 2**31 - 2), st.sampled_from([1, 9, 200, 10_000]), st.integers(1, 100), st.integers(0, 100))
def test_rows_are_dealt_as_enterprise_miner_deals_them(seed, rows, train, validate):
    validate = min(validate, 100 - train)
    shares, strata = (
        (train, validate, 100 - train - validate),
        np.random.default_rng(seed).choice(3, rows, p=[0.8, 0.15, 0.05]),
    )
    assert deal(strata, shares, seed).tolist() == dealt_one_by_one(strata, shares, seed)


def test_a_partition_column_is_followed_and_is_never_an_input(tmp_path):
    table = mixed_table(90).assign(part=["Train", "validate", " test"] * 30)
    flow = source_flow(tmp_path, table, "buy").add("split", "partition", "data", column="part")
    split = run(flow)["split"]
    assert split.data["_PARTITION_"].tolist() == ["train", "validate", "test"] * 30
    assert "part" not in [variable.name for variable in split.dataset.inputs()]
    assert "holds 'high', 'low', 'mid'" in flow.set("split", column="grade").run().errors[0]


@pytest.mark.parametrize(
    ("node", "settings", "made"), [("impute", {}, "IMP_age"), ("transform", {"method": "standardize"}, "STD_age")]
)
def test_a_learner_before_the_partition_is_refitted_on_training_rows(tmp_path, node, settings, made):
    flow = source_flow(tmp_path, mixed_table(), "buy")
    flow.add("early", node, "data", **settings).add("late_split", "partition", "early")
    flow.add("split", "partition", "data").add("late", node, "split", **settings)
    outcome = run(flow)
    pd.testing.assert_frame_equal(outcome["late_split"].data, outcome["late"].data)
    assert not outcome["early"].data[made].equals(outcome["late"].data[made])
    assert "refitted" in message_codes(outcome["late_split"])


def test_impute_fills_with_training_figures(tmp_path):
    table = pd.DataFrame({"x": [1, 2, 9, None, 100, None], "c": ["a", "b", "b", None, "a", "a"], "IMP_x": range(6)})
    flow = source_flow(tmp_path, table.assign(part=["train"] * 4 + ["test"] * 2)).add(
        "split", "partition", "data", column="part"
    )
    flow.add("mean", "impute", "split", indicators=True).add("median", "impute", "split", interval_method="median")
    outcome = run(flow)
    assert outcome["mean"].data["IMP_x_2"].tolist() == [1, 2, 9, 4, 100, 4]
    assert outcome["mean"].data["IMP_x"].tolist() == list(range(6))
    assert outcome["mean"].data["M_x"].tolist() == [0, 0, 0, 1, 0, 1]
    assert outcome["mean"].data["IMP_c"][3] == "b"
    assert outcome["median"].data["IMP_x_2"][5] == 2


@pytest.mark.parametrize(
    ("method", "name", "expected"),
    [
        ("log", "LOG_x", [0, math.log(2), math.log(6)]),
        ("sqrt", "SQRT_x", [0, 1, 5**0.5]),
        ("range", "RANGE_x", [0, 0.2, 1]),
        ("standardize", "STD_x", np.array([-2, -1, 3]) / 7**0.5),
    ],
)
def test_rescaling(tmp_path, method, name, expected):
    node = run(source_flow(tmp_path, pd.DataFrame({"x": [-1, 0, 4]})).add("t", "transform", "data", method=method))["t"]
    assert node.data[name].tolist() == pytest.approx(expected)
    assert [variable.name for variable in node.dataset.inputs()] == [name]


def test_formulas_cannot_hand_the_target_to_a_model_unnoticed(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "spend")
    flow.add(
        "t",
        "transform",
        "data",
        formulas={"half": "spend / 2", "again": "half + age", "old": "age > 50", "no": "1 / member"},
    )
    flow.add("roles", "metadata", "t", variables={"spend": {"role": "rejected"}, "old": {"role": "target"}})
    outcome = run(flow.add("tree", "tree", "roles"))
    assert [outcome["t"].dataset.variables[name].role for name in ("half", "again", "old")] == [
        "rejected",
        "rejected",
        "input",
    ]
    assert "undefined_values" in message_codes(outcome["t"])
    assert "target_from_inputs" in message_codes(outcome["tree"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"regio": {"role": "id"}}, "Did you mean 'region'"),
        ({"region": {"level": "interval"}}, "holds text"),
        ({"region": {"level": "binary"}}, "more than two"),
        ({"buy": {"event": "Yes"}}, "Choose from 'no', 'yes'"),
        ({"age": {"role": "target"}}, "Several variables have the role target"),
        ({"buy": {"role": "rejected"}}, "There is no target"),
    ],
)
def test_impossible_roles_are_explained(tmp_path, change, words):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("roles", "metadata", "data", variables=change)
    assert words in flow.add("tree", "tree", "roles").run(cache=False).errors[0]
