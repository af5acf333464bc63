import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowminer.core.expressions.evaluator import evaluate
from flowminer_nodes.model.rules.fuzzy_terms import fuzzy_peaks, fuzzy_sets
from tests.models.rule_support import explanation, figures, fitted, halved, meets
from tests.support import mixed_table


def firing(rule, table, peaks):
    strength = np.ones(len(table))
    for term in rule.split(" and "):
        if fuzzy := re.fullmatch(r"(\w+) is (low|medium|high)", term):
            at = peaks.loc[fuzzy[1]]
            strength *= np.nan_to_num(np.interp(table[fuzzy[1]], at, at.index == fuzzy[2]))
        else:
            strength *= meets(term, table)
    return strength


def test_the_tables_are_the_model_and_its_weights_those_of_a_logistic_fit(tmp_path):
    from sklearn.linear_model import LogisticRegression

    table = mixed_table(2000)
    node = fitted(tmp_path, table, "buy", "fuzzy_rules")
    rules, peaks = node.tables["rules"].head(-1), node.tables["memberships"].set_index("input")
    strengths = np.column_stack([firing(rule, table, peaks) for rule in rules["rule"]])
    signed = np.where(rules["prediction"] == "yes", 1, -1) * rules["weight"]
    assert np.ptp(np.log(node.data["P_buyyes"] / node.data["P_buyno"]) - strengths @ signed) < 1e-9
    assert rules["rows"].tolist() == (strengths > 0).sum(axis=0).tolist()
    np.testing.assert_allclose(rules["support"], strengths.sum(axis=0))
    reference = LogisticRegression(C=1 / 0.3, tol=1e-8).fit(strengths, table["buy"])
    np.testing.assert_allclose(node.data["P_buyyes"], reference.predict_proba(strengths)[:, 1], atol=0.003)


@pytest.mark.parametrize("target", ["buy", "grade"])
def test_it_beats_one_rule_on_held_out_rows(target, tmp_path):
    table = halved(mixed_table(3000))
    fuzzy, baseline = (figures(fitted(tmp_path, table, target, kind), "test") for kind in ("fuzzy_rules", "one_rule"))
    assert fuzzy["misclassification"] < baseline["misclassification"] - 0.02
    assert fuzzy["log_loss"] < baseline["log_loss"] - 0.04


@given(
    st.lists(
        st.sampled_from([0, 0, 0, np.nan]) | st.integers(-1000, 1000).map(lambda n: n / 7), min_size=1, max_size=40
    )
)
def test_the_sets_of_a_varying_input_add_up_to_one(values):
    numbers = np.array(values, float)
    sets = fuzzy_sets("x", fuzzy_peaks(numbers))
    assert bool(sets) == (pd.Series(numbers).nunique() > 1)
    if sets:
        degrees = np.array([evaluate(degree, {"x": numbers}, len(numbers)) for degree in sets.values()])
        assert degrees.min() >= 0
        np.testing.assert_allclose(degrees.sum(axis=0), ~np.isnan(numbers))


def test_it_draws_the_sets_and_keeps_to_its_limits(tmp_path):
    node = fitted(tmp_path, mixed_table(1000), "grade", "fuzzy_rules", max_rules=4, max_conditions=1)
    assert len(node.tables["rules"]) == 5
    assert not node.tables["rules"]["rule"].str.contains(" and ").any()
    assert [line.name for line in node.charts["memberships"].series if line.panel == "age"] == ["low", "medium", "high"]


def test_it_explains_a_case_by_the_votes_that_add_up_to_each_score(tmp_path):
    case = {"age": "52", "income": "30000", "region": "north", "member": "0"}
    text = explanation(tmp_path, mixed_table(), "buy", "fuzzy_rules", case)
    votes = [float(vote) for vote in re.findall(r"then yes: .* = (.*)", text)]
    score, base = map(float, re.search(r"Score of yes: (.*), from a base of (.*)", text).groups())
    assert votes
    assert "age is high (0." in text
    assert score == pytest.approx(base + sum(votes), abs=0.03)
