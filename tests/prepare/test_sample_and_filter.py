import numpy as np
import pandas as pd
import pytest

from tests.prepare.flows import node_error, node_run, partitioned
from tests.support import message_codes, mixed_table, run, source_flow


def rare_table(rows=2000):
    table = mixed_table(rows)
    return table.assign(buy=np.where(table["spend"] > table["spend"].quantile(0.95), "yes", "no"))


def held_out(node):
    return node.data.query("_PARTITION_ != 'train'").index.tolist()


def test_a_stratified_sample_has_the_exact_size_and_shares_and_follows_its_seed(tmp_path):
    table = rare_table()
    first, other = (node_run(tmp_path, table, "sample", "buy", seed=seed).data for seed in (1, 2))
    assert first["buy"].value_counts().to_dict() == {"no": 190, "yes": 10}
    assert first.index.is_monotonic_increasing
    assert len(first.index.intersection(other.index)) < 50
    assert len(node_run(tmp_path, table, "sample", "buy", rows=37, strata=["region", "age"]).data) == 37
    assert node_run(tmp_path, table, "sample", method="first", rows=3).data.index.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("node_type", "settings"),
    [("sample", {}), ("sample", {"method": "random"}), ("filter", {"condition": "income > 20000"})],
)
def test_a_population_is_the_same_rows_whatever_their_partition(tmp_path, node_type, settings):
    flow = partitioned(tmp_path, mixed_table()).add("before", node_type, "data", **settings)
    outcome = run(flow.add("after", node_type, "split", **settings))
    assert outcome["before"].data.index.tolist() == outcome["after"].data.index.tolist()
    assert 0 < len(held_out(outcome["after"])) < len(held_out(outcome["split"]))


@pytest.mark.parametrize(("event_percent", "others"), [(None, 1), (20, 4)])
def test_balancing_thins_training_rows_only_and_keeps_the_true_rate(tmp_path, event_percent, others):
    flow = partitioned(tmp_path, rare_table())
    outcome = run(flow.add("even", "sample", "split", method="balance", event_percent=event_percent))
    before, after = (outcome[name].data.query("_PARTITION_ == 'train'")["buy"] for name in ("split", "even"))
    events = (before == "yes").sum()
    assert after.value_counts().to_dict() == {"yes": events, "no": others * events}
    assert held_out(outcome["even"]) == held_out(outcome["split"])
    assert outcome["even"].dataset.target.priors["yes"] == pytest.approx(events / len(before))


def test_a_model_after_balancing_predicts_the_true_rate_unless_told_not_to(tmp_path):
    flow = partitioned(tmp_path, rare_table(4000)).add("even", "sample", "split", method="balance")
    flow.add("model", "regression", "even")

    def mean_probability():
        return run(flow)["model"].data.query("_PARTITION_ != 'train'")["P_buyyes"].mean()

    assert mean_probability() == pytest.approx(0.05, abs=0.015)
    flow.set("even", correct_probabilities=False)
    assert mean_probability() > 0.1


def test_balancing_scales_frequencies_instead_of_dropping_lines(tmp_path):
    table = pd.DataFrame({"x": list("aabb"), "y": [0, 1, 0, 1], "n": [600, 10, 300, 90]})
    node = node_run(tmp_path, table, "sample", "y", {"n": {"role": "frequency"}}, method="balance")
    assert node.data["n"].tolist() == pytest.approx([200 / 3, 10, 100 / 3, 90])
    assert node.dataset.target.priors == pytest.approx({"1": 0.1, "0": 0.9})


def test_a_random_sample_of_a_balanced_one_stays_balanced(tmp_path):
    flow = source_flow(tmp_path, rare_table(4000), "buy").add("even", "sample", "data", method="balance")
    half = run(flow.add("half", "sample", "even", method="random", percent=50))["half"].data
    assert (half["buy"] == "yes").mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("rule", ["deviations", "median_deviations", "quartiles", "percentiles"])
def test_outliers_are_found_in_and_dropped_from_training_rows_only(tmp_path, rule):
    flow = partitioned(tmp_path, mixed_table(500))
    outcome = run(flow.add("clean", "filter", "split", outliers=rule, cutoff=2, columns=["income"]))
    x = outcome["split"].data.query("_PARTITION_ == 'train'")["income"]
    q1, q3, p2, p98 = np.quantile(x, [0.25, 0.75, 0.02, 0.98], method="averaged_inverted_cdf")
    mad = (x - x.median()).abs().median()
    low, high = {
        "deviations": (x.mean() - 2 * x.std(), x.mean() + 2 * x.std()),
        "median_deviations": (x.median() - 2 * mad, x.median() + 2 * mad),
        "quartiles": (q1 - 2 * (q3 - q1), q3 + 2 * (q3 - q1)),
        "percentiles": (p2, p98),
    }[rule]
    assert not x.between(low, high).all()
    assert (
        outcome["clean"].data.query("_PARTITION_ == 'train'").index.tolist() == x[x.between(low, high)].index.tolist()
    )
    assert held_out(outcome["clean"]) == held_out(outcome["split"])


def test_rare_levels_and_own_limits_drop_rows_but_missing_values_stay(tmp_path):
    table = pd.DataFrame({"job": ["a"] * 10 + ["b"] * 8 + ["c", None], "age": [200, None, *range(18)]})
    node = node_run(tmp_path, table, "filter", rare_percent=10, limits={"age": {"high": 110}})
    assert set(table.index) - set(node.data.index) == {0, 18}


def test_a_condition_reports_undecided_rows_and_refuses_to_drop_everything(tmp_path):
    table = mixed_table()
    node = node_run(tmp_path, table, "filter", condition="age >= 40")
    assert node.data.index.tolist() == table.query("age >= 40").index.tolist()
    assert "undecided_rows" in message_codes(node)
    assert "None of the 300 rows" in node_error(tmp_path, table, "filter", condition="age > 1000")


def test_a_condition_can_remove_invalid_frequencies(tmp_path):
    table = mixed_table(20).assign(n=[-1, 2] * 10)
    assert len(node_run(tmp_path, table, "filter", "buy", {"n": {"role": "frequency"}}, condition="n > 0").data) == 10


def test_scoring_drops_no_row(tmp_path):
    table = mixed_table()
    flow = source_flow(tmp_path, table, "buy").add("few", "filter", "data", condition="age > 40", outliers="quartiles")
    model = run(flow.add("some", "sample", "few", percent=50).add("coded", "encode", "some"))["coded"].model
    assert len(model.score(table)) == len(table)
