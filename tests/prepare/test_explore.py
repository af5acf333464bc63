import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.cbook import boxplot_stats
from matplotlib.figure import Figure

from flowminer.export.charts import draw
from flowminer.export.style import Style
from flowminer_nodes.explore.histograms import Histogram
from tests.prepare.flows import node_error, node_run, partitioned
from tests.support import message_codes, mixed_table, run


def test_statistics_match_pandas(tmp_path):
    table = mixed_table().assign(far=lambda rows: rows["age"] + 1e9)
    tables = node_run(tmp_path, table, "explore", "buy").tables
    found = tables["interval_variables"].set_index("variable")
    for name in ("age", "income", "far"):
        x = table[name]
        figures = found.loc[name, ["missing", "mean", "deviation", "median", "maximum", "skewness", "kurtosis"]]
        expected = [x.isna().sum(), x.mean(), x.std(), x.median(), x.max(), x.skew(), x.kurt()]
        assert figures.tolist() == pytest.approx(expected, rel=1e-5)
    region = tables["class_variables"].set_index("variable").loc["region"]
    assert (region["levels"], region["mode"]) == (4, table["region"].mode()[0])
    by_class = tables["means_by_target"].query("variable == 'age'")[["mean", "deviation"]]
    np.testing.assert_allclose(by_class, table.groupby("buy")["age"].agg(["mean", "std"]))


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_correlations_match_pandas(tmp_path, method):
    table = mixed_table() if method == "pearson" else mixed_table().dropna()
    pairs = node_run(tmp_path, table, "explore", "spend", correlation=method).tables["correlations"]
    expected = table[["age", "income", "spend"]].corr(method)
    assert len(pairs) == 3
    assert pairs["correlation"].tolist() == pytest.approx([expected.loc[p.first, p.second] for p in pairs.itertuples()])


@pytest.mark.parametrize(("rows", "rate"), [(300, 0.4), (25_000, 0.002)])
def test_inputs_that_give_a_class_away_are_flagged_and_honest_ones_are_not(tmp_path, rows, rate):
    rng = np.random.default_rng(0)
    score = rng.normal(size=rows).round(4)
    event = score > np.quantile(score, 1 - rate)
    leaks = {"score": score, "closed": np.where(event, score, np.nan), "status": np.where(event, "gone", "here")}
    honest = {"noisy": score + rng.normal(size=rows), "code": [f"k{n}" for n in rng.integers(0, rows // 2, rows)]}
    roles = {name: {"role": "input"} for name in ("code", "closed")}
    node = node_run(tmp_path, pd.DataFrame(leaks | honest | {"y": event * 1}), "explore", "y", roles)
    assert set(node.tables["worth"].query("gives_target_away")["variable"]) == set(leaks)
    (warning,) = [message.text for message in node.messages if message.code == "gives_target_away"]
    assert ("sample" in warning) == (rows > 20_000)


def test_a_curve_of_an_interval_target_is_flagged(tmp_path):
    table = mixed_table().assign(logged=lambda rows: np.log(rows["income"]))
    worth = node_run(tmp_path, table, "explore", "income").tables["worth"]
    assert worth.query("gives_target_away")["variable"].tolist() == ["logged"]


def test_only_training_rows_are_described_unless_asked(tmp_path):
    flow = partitioned(tmp_path, mixed_table(100)).add("train", "explore", "split")
    outcome = run(flow.add("all", "explore", "split", partition="all"))
    assert [outcome[name].tables["class_variables"]["rows"].max() for name in ("train", "all")] == [60, 100]
    assert [outcome[name].tables["worth"]["missing_percent"].max() for name in ("train", "all")] == pytest.approx(
        [100 * outcome["split"].data.query(rows)["age"].isna().mean() for rows in ("part == 'train'", "part == part")]
    )
    assert "one_partition" in message_codes(outcome["train"])


@given(st.lists(st.floats(-1e9, 1e9).map(lambda x: round(x, 3)), min_size=1), st.none() | st.integers(2, 20))
def test_a_histogram_accounts_for_every_row(values, bins):
    histogram = Histogram.of(np.array([*values, np.nan]), bins)
    assert histogram.crossed(np.zeros(len(values) + 1, int), 1, None).sum() + histogram.beyond == len(values)
    assert histogram.beyond <= (0 if bins else 0.02 * len(values) + 2)


def test_charts_hold_the_figures_of_their_rows(tmp_path):
    table = mixed_table(301)

    def values(**settings):
        node = node_run(tmp_path, table, "plot", **settings)
        (chart,) = node.charts.values()
        draw(chart, Figure(), Style())
        return node.tables["values"]

    assert values(x="spend", bins=7)["y"].tolist() == np.histogram(table["spend"], 7)[0].tolist()
    for statistic in ("mean", "sum", "median"):
        bars = values(chart="bar", x="grade", y="age", color="buy", statistic=statistic)
        assert bars["y"].tolist() == pytest.approx(table.groupby(["buy", "grade"])["age"].agg(statistic).tolist())
    assert values(x="grade", color="income", percent=True).groupby("x")["y"].sum().tolist() == pytest.approx([100] * 3)
    line = values(chart="line", x="age", y="spend")
    np.testing.assert_allclose(line[["x", "y"]], table.groupby("age")["spend"].mean().reset_index())
    (expected,) = boxplot_stats(table["income"])
    box = values(chart="box", x="income").iloc[0]
    found = box[["low", "lower_quartile", "y", "upper_quartile", "high"]].tolist()
    assert found == pytest.approx([expected[name] for name in ("whislo", "q1", "med", "q3", "whishi")])


def test_a_large_scatter_plot_is_a_sample_that_says_so_and_knows_its_rows(tmp_path):
    table = mixed_table()
    chart = node_run(tmp_path, table, "plot", "buy", x="income", y="age", max_points=50).charts["scatter"]
    assert "sample of 50" in chart.note
    assert sum(len(series.x) for series in chart.series) == 50
    for series in chart.series:
        assert series.y == table["age"][series.row_ids].tolist()
        assert {f"buy: {level}" for level in table["buy"][series.row_ids]} == {series.name}


def test_a_chart_that_cannot_be_drawn_names_the_remedy(tmp_path):
    assert "bar chart" in node_error(tmp_path, mixed_table(), "plot", chart="histogram", x="region")
    assert "Did you mean 'income'" in node_error(tmp_path, mixed_table(), "plot", x="incom")
