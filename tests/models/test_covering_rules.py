import itertools
import re

import numpy as np
import pandas as pd
import pytest

from tests.models.rule_support import (
    correct,
    explanation,
    figures,
    fitted,
    halved,
    meets,
    on_textbook,
    reference_correct,
    reference_section,
    sample_table,
)
from tests.support import message_codes, mixed_table


@pytest.mark.parametrize("file", ["weather.nominal.arff", "contact-lenses.arff", "buys_computer.csv"])
def test_by_default_it_gives_the_references_rules(file):
    """Ties fall alike because both take the first column, then the first level. Only the order of classes differs."""
    node = on_textbook(file, "covering_rules")
    rules = node.tables["rules"][["rule", "prediction"]].head(-1)
    assert sorted(rules.itertuples(index=False)) == sorted(re.findall(r"If (.*) then (.*)", reference_section(file)))
    assert correct(node) == reference_correct(file, "Prism")


def test_the_growth_table_shows_the_textbooks_steps(tmp_path):
    growth = fitted(tmp_path, sample_table("contact_lenses"), "lenses", "covering_rules").tables["growth"]
    first = growth[growth["class"] == "hard"].head(3)
    assert first[["right", "rows"]].to_numpy().tolist() == [[4, 12], [4, 6], [3, 3]]
    assert first["rule"].iloc[-1] == "astigmatic = yes and tear_rate = normal and prescription = myope"


def test_a_large_table_without_noise_is_learned_exactly_though_no_input_tells_alone(tmp_path):
    table = pd.DataFrame(list(itertools.product("ab", "cd", "efg")) * 50, columns=["p", "q", "r"])
    table["y"] = ((table["p"] == "a") ^ (table["q"] == "c")) * 1
    node = fitted(tmp_path, table, "y", "covering_rules")
    assert correct(node) == len(table)
    assert len(node.tables["rules"]) == 5


def test_on_noisy_data_the_default_is_shorter_and_better_than_exact_rules(tmp_path):
    table = halved(mixed_table(1200))
    default = fitted(tmp_path, table, "buy", "covering_rules")
    exact = fitted(tmp_path, table, "buy", "covering_rules", method="exact", max_rules=500)
    assert figures(exact)["misclassification"] < figures(default)["misclassification"]
    assert figures(default, "test")["ase"] < figures(exact, "test")["ase"] - 0.02
    assert default.results.size < exact.results.size / 4


def test_the_limits_hold(tmp_path):
    limits = {"min_rows": 15, "min_accuracy": 0.8, "max_conditions": 2, "max_rules": 3}
    node = fitted(tmp_path, mixed_table(600), "buy", "covering_rules", method="exact", **limits)
    rules = node.tables["rules"].head(-1)
    assert 2 <= len(rules) <= 6
    assert rules["rows"].min() >= 15
    assert rules["rule"].str.count(" and ").max() <= 1
    assert node.tables["growth"].query("step == 2")["accuracy"].min() >= 0.8
    assert "rule_limit" in message_codes(node)


def test_the_more_accurate_of_two_conflicting_rules_decides(tmp_path):
    table = mixed_table(600)
    node = fitted(tmp_path, table, "buy", "covering_rules", method="exact", min_rows=40, max_rules=2)
    rules = node.tables["rules"].head(-1)
    accuracies = [(table["buy"][meets(line.rule, table)] == line.prediction).mean() for line in rules.itertuples()]
    assert rules["prediction"].nunique() == 2
    assert accuracies == sorted(accuracies, reverse=True)


def test_rows_that_contradict_each_other_end_the_search(tmp_path):
    table = pd.DataFrame({"x": list("aaabbb"), "n": [1.5, 1.5, 1.5, 2, 3, 4], "y": list("ppqqqq")})
    node = fitted(tmp_path, table, "y", "covering_rules")
    assert node.data["I_y"].tolist() == list("pppqqq")
    np.testing.assert_allclose(node.data["P_yp"].iloc[0], (2 + 1 / 3) / 4)


def test_it_explains_which_rule_fired_and_which_were_overruled(tmp_path):
    case = {"outlook": "overcast", "temperature": "hot", "humidity": "normal", "wind": "weak"}
    first, second = explanation(tmp_path, sample_table("weather"), "play", "covering_rules", case).splitlines()
    assert first.startswith("Rule 1 fires: if outlook = overcast then play = yes")
    assert second == "Rule 2 also fits, but comes later: humidity = normal and wind = weak."
