import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from tests.models.rule_support import (
    TARGETS,
    correct,
    explanation,
    fitted,
    on_textbook,
    reference_correct,
    reference_section,
    sample_table,
)
from tests.support import mixed_table

COOL_DAY = {"outlook": "sunny", "temperature": "cool", "humidity": "high", "wind": "strong"}


def reference_posteriors(file):
    listing = reference_section(file).split("declared order): ")[1].splitlines()[0]
    return np.array([entry.split(": ")[1].split(",") for entry in listing.split("; ")], float)


@pytest.mark.parametrize("file", TARGETS)
def test_it_gets_as_many_right_as_the_reference(file):
    assert correct(on_textbook(file, "naive_bayes")) == reference_correct(file, "NaiveBayes")


@pytest.mark.parametrize(
    ("file", "classes"),
    [("weather.nominal.arff", "yes no"), ("buys_computer.csv", "yes no"), ("contact-lenses.arff", "soft hard none")],
)
def test_class_inputs_give_the_references_posteriors(file, classes):
    ours = on_textbook(file, "naive_bayes").data[[f"P_{TARGETS[file]}{level}" for level in classes.split()]]
    np.testing.assert_allclose(ours, reference_posteriors(file), atol=0.00051)


def test_interval_inputs_differ_from_weka_only_by_its_rounding_and_its_divisor():
    """Weka rounds values to the mean step between them and divides by n. We keep them, and divide by n - 1.

    With its curves in place of ours, our other tables give its posteriors.
    """
    node = on_textbook("weather.numeric.arff", "naive_bayes")
    table, curves = node.data, node.tables["gaussians"].set_index(["input", "class"])
    likelihoods = node.tables["likelihoods"].set_index(["input", "class", "level"])["probability"].sort_index()
    products = {}
    for level, prior in node.tables["priors"][["class", "probability"]].itertuples(index=False):
        products[level], own = np.full(14, prior), table["play"] == level
        for name in ("outlook", "windy"):
            products[level] *= likelihoods[name, level][table[name]].to_numpy()
        for name in ("temperature", "humidity"):
            values, step = table[name], np.diff(np.unique(table[name])).mean()
            ours = curves.loc[(name, level), ["mean", "deviation"]].tolist()
            assert ours == pytest.approx([values[own].mean(), values[own].std()])
            rounded = (values / step).round() * step
            curve = norm(rounded[own].mean(), rounded[own].std(ddof=0))
            products[level] *= curve.cdf(rounded + step / 2) - curve.cdf(rounded - step / 2)
    chances = products["yes"] / (products["yes"] + products["no"])
    np.testing.assert_allclose(chances, reference_posteriors("weather.numeric.arff")[:, 0], atol=0.00051)


@pytest.mark.parametrize(
    ("name", "case", "chance"),
    [
        ("weather", COOL_DAY, 0.204583),
        ("buys_computer", {"age": "youth", "income": "medium", "student": "yes", "credit_rating": "fair"}, 0.804505),
    ],
)
def test_without_smoothing_it_gives_the_textbooks_answers(name, case, chance, tmp_path):
    table = sample_table(name)
    scored = fitted(tmp_path, table, table.columns[-1], "naive_bayes", smoothing=0).model.score(pd.DataFrame([case]))
    assert scored[f"P_{table.columns[-1]}yes"].item() == pytest.approx(chance, abs=1e-6)


def test_it_explains_a_case_by_the_product(tmp_path):
    text = explanation(tmp_path, sample_table("weather"), "play", "naive_bayes", COOL_DAY, smoothing=0)
    no, yes, verdict = text.splitlines()
    assert no.startswith("no: 0.3571 (prior) × 0.6 (outlook = sunny) × 0.2 (temperature = cool)")
    assert (no[-9:], yes[-10:], verdict[-14:]) == ("= 0.02057", "= 0.005291", "no has 0.7954.")
    assert "Skipped" in explanation(tmp_path, sample_table("weather"), "play", "naive_bayes", {"outlook": "foggy"})


def test_without_smoothing_a_zero_count_rules_a_class_out_unless_it_rules_out_all(tmp_path):
    table = pd.DataFrame({"u": list("aaab"), "v": list("cccd"), "y": list("pppq")})
    model = fitted(tmp_path, table, "y", "naive_bayes", smoothing=0).model
    assert model.score(pd.DataFrame({"u": ["a", "a"], "v": ["c", "d"]}))["P_yp"].tolist() == pytest.approx([1, 0.75])


@pytest.mark.parametrize("missing", ["skip", "evidence"])
def test_mixed_inputs_with_gaps_equal_the_product_written_out(missing, tmp_path):
    table, products = mixed_table(), {}
    for grade, own in table.groupby("grade"):
        product = np.full(len(table), (len(own) + 1) / (len(table) + 3))
        for name in ("age", "income", "region", "member"):
            column, counts_gaps = table[name], missing == "evidence" and table[name].isna().any()
            if name in ("age", "income"):
                gap = (own[name].isna().sum() + 1) / (len(own) + 2)
                factor = norm.pdf(column, own[name].mean(), own[name].std()) * (1 - gap * counts_gaps)
                product *= np.nan_to_num(factor, nan=gap if counts_gaps else 1)
            else:
                column = column.fillna("gap") if counts_gaps else column
                counts = column[own.index].value_counts() + 1
                product *= column.map(
                    counts.reindex(column.dropna().unique(), fill_value=1).pipe(lambda c: c / c.sum())
                ).fillna(1)
        products[f"P_grade{grade}"] = product
    expected = pd.DataFrame(products)
    ours = fitted(tmp_path, table, "grade", "naive_bayes", missing=missing).data[expected.columns]
    np.testing.assert_allclose(ours, expected.div(expected.sum(axis=1), axis=0), atol=1e-10)


def test_a_class_with_no_spread_or_no_values_still_gets_a_curve(tmp_path):
    table = pd.DataFrame({"x": [0, 0, 0, 2, 4, 6, 8, None], "y": list("aaabbbcd")})
    curves = fitted(tmp_path, table, "y", "naive_bayes").tables["gaussians"].set_index("class")
    overall = table["x"].std()
    assert curves["deviation"].to_dict() == pytest.approx({"a": 2 / 12**0.5, "b": 2, "c": overall, "d": overall})
    assert curves.loc["d", "mean"] == pytest.approx(table["x"].mean())
