import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowminer_nodes.model.rules.buckets import bucket_cuts
from tests.models.rule_support import (
    TARGETS,
    correct,
    explanation,
    figures,
    fitted,
    halved,
    on_textbook,
    reference_correct,
    reference_section,
    sample_table,
)


def rules_of(node):
    return dict(node.tables["rules"][["rule", "prediction"]].head(-1).itertuples(index=False))


@pytest.mark.parametrize("file", TARGETS)
def test_it_gets_as_many_right_as_the_reference_and_every_input_its_errors(file):
    node = on_textbook(file, "one_rule")
    errors = {name: int(n) for name, n in re.findall(r"\| (\S+) \|.*\| (\d+) \|\n", reference_section(file))}
    assert correct(node) == reference_correct(file, "OneR")
    assert errors.items() <= node.tables["inputs"].set_index("input")["errors"].to_dict().items()
    assert len(errors) == (0 if file in ("iris.arff", "weather.numeric.arff") else 4)


def test_the_weather_tie_goes_to_outlook_whose_rules_are_purer_in_any_column_order(tmp_path):
    table = sample_table("weather")
    for columns in (table.columns, table.columns[::-1]):
        rules = rules_of(fitted(tmp_path, table[columns], "play", "one_rule"))
        assert rules == {"outlook = sunny": "no", "outlook = overcast": "yes", "outlook = rainy": "yes"}


def test_interval_inputs_get_the_references_cuts():
    assert rules_of(on_textbook("iris.arff", "one_rule")) == {
        "petalwidth < 0.8": "Iris-setosa",
        "petalwidth >= 0.8 and petalwidth < 1.75": "Iris-versicolor",
        "petalwidth >= 1.75": "Iris-virginica",
    }
    assert rules_of(on_textbook("weather.numeric.arff", "one_rule", min_bucket=3)) == {
        "humidity < 82.5": "yes",
        "humidity >= 82.5 and humidity < 95.5": "no",
        "humidity >= 95.5": "yes",
    }


def cuts_value_by_value(numbers, y, min_bucket):
    counts = pd.crosstab(numbers, y)
    values, lines = counts.index.tolist(), counts.to_numpy()
    cuts, position, previous = [], 0, None
    while position < len(values):
        start, held = position, np.zeros(lines.shape[1])
        while position < len(values) and held.max() < min_bucket:
            held, position = held + lines[position], position + 1
        majority = previous if previous is not None and held[previous] == held.max() else held.argmax()
        while position < len(values) and lines[position, majority] == lines[position].max():
            position += 1
        if previous not in (None, majority):
            cuts.append((values[start - 1] + values[start]) / 2)
        previous = majority
    return cuts


@given(st.lists(st.tuples(st.integers(0, 25), st.integers(0, 2)), min_size=1, max_size=80), st.integers(1, 6))
def test_the_buckets_equal_a_plain_walk_along_the_values(rows, min_bucket):
    numbers, y = np.array(rows).T
    assert bucket_cuts(numbers * 1.0, y, None, min_bucket) == cuts_value_by_value(numbers, y, min_bucket)


def test_on_a_large_table_noise_does_not_beat_a_real_input(tmp_path):
    random = np.random.default_rng(0)
    real = random.choice(["a", "b"], 8000)
    y = (random.random(8000) < np.where(real == "a", 0.56, 0.44)) * 1
    node = fitted(tmp_path, halved(pd.DataFrame({"noise": random.random(8000), "real": real, "y": y})), "y", "one_rule")
    assert rules_of(node) == {"real = a": "1", "real = b": "0"}
    assert figures(node, "test")["misclassification"] < 0.46


def test_it_explains_a_case_by_its_rule_or_the_fallback(tmp_path):
    table = sample_table("weather")
    fired = explanation(tmp_path, table, "play", "one_rule", {"outlook": "rainy"})
    assert fired.startswith("Rule 3 fires: if outlook = rainy then play = yes")
    assert "fallback decides: play = yes" in explanation(tmp_path, table, "play", "one_rule", {"outlook": "foggy"})
