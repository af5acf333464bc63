import numpy as np
import pandas as pd
import pytest

from tests.models.rule_support import figures, fitted, halved
from tests.support import mixed_table


def test_it_finds_an_interaction_that_one_rule_cannot(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).integers(10, size=(1000, 5)), columns=list("abcde"))
    table = halved(table.assign(y=((table["a"] > 4) ^ (table["b"] > 4)) * 1))
    node = fitted(tmp_path, table, "y", "genetic_rules")
    assert figures(node, "test")["misclassification"] == 0
    assert node.results.size <= 5
    assert figures(fitted(tmp_path, table, "y", "one_rule"), "test")["misclassification"] > 0.4


def test_the_best_fitness_never_falls_and_is_the_likelihood_gained_less_a_cost(tmp_path):
    table = mixed_table(3000)
    node = fitted(tmp_path, table, "grade", "genetic_rules", generations=60)
    curve, shares = node.tables["fitness"], table["grade"].value_counts(normalize=True)
    gained = 1 - figures(node)["log_loss"] / -(shares @ np.log(shares))
    assert curve["best"].is_monotonic_increasing
    assert curve["best"].iloc[-1] > curve["best"].iloc[0] + 0.05
    assert (curve["mean"] <= curve["best"] + 1e-12).all()
    assert gained - 0.07 < curve["best"].iloc[-1] < gained


@pytest.mark.parametrize(("crossover", "mutation", "improves"), [(0, 0, False), (1, 0, True), (0, 1, True)])
def test_crossover_and_mutation_each_improve_on_selection_alone(crossover, mutation, improves, tmp_path):
    node = fitted(
        tmp_path, mixed_table(), "buy", "genetic_rules", crossover=crossover, mutation=mutation, generations=20
    )
    best = node.tables["fitness"]["best"]
    assert (best.iloc[-1] > best.iloc[0] + 1e-9) == improves


def test_the_limits_hold_and_the_seed_matters(tmp_path):
    settings = {"max_rules": 4, "max_conditions": 2, "generations": 10}
    first, second = (
        fitted(tmp_path, mixed_table(1000), "grade", "genetic_rules", seed=seed, **settings).tables["rules"]["rule"]
        for seed in (1, 2)
    )
    assert 2 <= len(first) <= 5
    assert first.str.count(" and ").max() <= 1
    assert first.tolist() != second.tolist()
