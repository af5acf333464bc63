"""What the rule learners and naive Bayes all promise."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowminer.engine.workflow_file import read_workflow
from flowminer_nodes.model.rules.conditions import Condition, cut_between, simplified
from flowminer_nodes.model.rules.row_sets import RowSets
from tests.models.rule_support import correct, figures, fitted, halved, meets, sample_table
from tests.support import message_codes, mixed_table, run, source_flow

QUICK = {"genetic_rules": {"population": 30, "generations": 40}, "fuzzy_rules": {"max_rules": 8}}
LISTS = ["one_rule", "covering_rules", "genetic_rules"]
every_learner = pytest.mark.parametrize("learner", [*LISTS, "fuzzy_rules", "naive_bayes"])


def quickly(folder, table, target, learner, variables=None):
    return fitted(folder, table, target, learner, variables, **QUICK.get(learner, {}))


@every_learner
def test_an_interval_target_is_refused_with_a_remedy(learner, tmp_path):
    (error,) = source_flow(tmp_path, mixed_table(40), "spend").add("model", learner, "data").run(cache=False).errors
    assert "'spend' is interval" in error
    assert "Make it nominal" in error


@every_learner
def test_no_probability_is_0_or_1_even_for_classes_far_apart(learner, tmp_path):
    x = np.append(np.arange(60), 1e6 + np.arange(60))
    node = quickly(tmp_path, pd.DataFrame({"x": x, "y": np.where(x > 100, "far", "near")}), "y", learner)
    assert correct(node) == 120
    assert node.data[["P_yfar", "P_ynear"]].stack().between(0, 1, inclusive="neither").all()
    assert node.results.size > 1


@every_learner
def test_a_frequency_counts_as_that_many_rows(learner, tmp_path):
    table = sample_table("contact_lenses").assign(n=np.resize([1, 5, 2, 3, 4], 24))
    weighted = quickly(tmp_path, table, "lenses", learner, {"n": {"role": "frequency"}})
    repeated = quickly(tmp_path, table.loc[table.index.repeat(table["n"])].drop(columns="n"), "lenses", learner)
    scores = [node.model.score(table).filter(like="P_") for node in (weighted, repeated)]
    pd.testing.assert_frame_equal(*scores)


@every_learner
def test_useless_inputs_give_the_overall_shares(learner, tmp_path):
    table = pd.DataFrame({"same": 1, "blank": np.nan, "y": np.resize(["a", "a", "a", "b"], 400)})
    node = quickly(tmp_path, table, "y", learner, {name: {"role": "input"} for name in ("same", "blank")})
    np.testing.assert_allclose(node.data["P_yb"], 0.25, atol=0.002)


@pytest.mark.parametrize("learner", LISTS)
@pytest.mark.parametrize("target", ["buy", "grade"])
def test_the_rules_table_read_in_order_is_the_model(learner, target, tmp_path):
    table = mixed_table(1500)
    node = quickly(tmp_path, table, target, learner)
    rules = node.tables["rules"]
    met = np.array([meets(rule, table) for rule in rules["rule"]])
    deciding = met.argmax(axis=0)
    assert rules["rule"].tolist().index("otherwise") == len(rules) - 1
    assert rules["rows"].tolist() == np.bincount(deciding, minlength=len(rules)).tolist()
    assert rules["coverage"].tolist()[:-1] == met.sum(axis=1).tolist()[:-1]
    assert rules["prediction"].take(deciding).tolist() == node.data[f"I_{target}"].tolist()
    np.testing.assert_allclose(rules.filter(like="P_").take(deciding), node.data.filter(like="P_"))
    assert (rules["rows"] * rules["accuracy"]).sum() == pytest.approx(correct(node))


@pytest.mark.parametrize("learner", ["covering_rules", "genetic_rules", "fuzzy_rules"])
def test_a_rare_event_in_a_sampled_table_keeps_its_true_rate(learner, tmp_path):
    random = np.random.default_rng(0)
    x = random.random(60_000).round(2)
    table = pd.DataFrame({"x": x, "y": (random.random(len(x)) < np.where(x > 0.9, 0.08, 0.002)) * 1})
    node = quickly(tmp_path, table, "y", learner)
    assert "searched_a_sample" in message_codes(node)
    assert node.data["P_y1"].mean() == pytest.approx(table["y"].mean(), rel=0.05)
    assert figures(node)["roc_index"] > 0.84


def test_a_wide_table_is_searched_by_its_strongest_inputs(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 120)).round(1)).add_prefix("x")
    node = quickly(tmp_path, halved(table.assign(y=(table["x119"] > 0) * 1)), "y", "covering_rules")
    assert "strongest_inputs" in message_codes(node)
    assert figures(node, "test")["misclassification"] < 0.03


@given(st.lists(st.floats(-1e300, 1e300), min_size=2, max_size=2, unique=True))
def test_a_cut_always_separates_its_neighbors(pair):
    below, above = sorted(pair)
    assert below < cut_between(below, above) <= above
    assert below < cut_between(below, np.nextafter(below, np.inf))


@given(st.integers(0, 10_000), st.integers(3, 300))
def test_counting_bits_equals_counting_rows(seed, rows):
    random = np.random.default_rng(seed)
    y, masks = np.append([0, 1, 2], random.integers(3, size=rows - 3)), random.random((4, rows)) < 0.4
    sets = RowSets(masks, y)
    assert sets.count(sets.meeting).tolist() == [np.bincount(y[mask], minlength=3).tolist() for mask in masks]


def test_implied_conditions_are_dropped():
    tight = [Condition("x", "less", 3.0), Condition("x", "at_least", 1.0), Condition("c", "equal", "a")]
    loose = [Condition("x", "less", 5.0), Condition("x", "at_least", 0.0), Condition("c", "unequal", "b")]
    assert simplified([*loose, *tight, *tight]) == tuple(tight)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("weather", {"one_rule": 10, "id3": 14, "bayes": 13}),
        ("buys_computer", {"tree": 14, "covering": 14}),
        ("contact_lenses", {"covering": 24, "id3": 24}),
    ],
)
def test_the_bundled_examples_give_what_their_notes_say(name, expected):
    outcome = run(read_workflow(name))
    assert {node: correct(outcome[node]) for node in expected} == expected
