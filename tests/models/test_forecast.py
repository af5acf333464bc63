import warnings

import numpy as np
import pandas as pd
import pytest

from flowminer.core.errors import DataError, WorkflowError
from flowminer.engine.workflow import Workflow
from flowminer.engine.workflow_file import read_workflow
from flowminer_nodes.model.forecast.patterns import find_season, prefers_logs, seasonal_shape
from flowminer_nodes.model.forecast.timeline import Timeline
from tests.support import message_codes, run, shared, source_flow

NAIVE = {"method": "seasonal_naive"}


def months(count):
    return pd.date_range("2010-01-01", periods=count, freq="MS")


def seasonal(count, season=12, noise=1.0, seed=0):
    time = np.arange(count)
    return (
        100 + 0.3 * time + 8 * np.sin(2 * np.pi * time / season) + np.random.default_rng(seed).normal(0, noise, count)
    )


def flow(folder, times, values, **settings):
    source = source_flow(folder, pd.DataFrame({"t": times, "y": values}), "y", t={"role": "time"})
    return source.add("forecast", "forecast", "data", **settings)


def forecast(folder, times, values, **settings):
    return run(flow(folder, times, values, **settings))["forecast"]


def part(node, name):
    return node.tables["forecast"].query("part == @name")


def test_the_airline_model_gives_box_and_jenkins_coefficients():
    variables = {"Month": {"role": "time"}, "Passengers": {"role": "target"}}
    workflow = Workflow().add("data", "data_source", path=shared("data/tables/air_passengers.csv"), variables=variables)
    workflow.add("air", "forecast", "data", method="arima", order=[0, 1, 1], seasonal_order=[0, 1, 1], transform="log")
    node = run(workflow)["air"]
    coefficients = node.tables["coefficients"].set_index("term").loc[["ma.L1", "ma.S.L12"]]
    assert coefficients["estimate"].round(3).tolist() == [-0.402, -0.557]
    assert coefficients["standard_error"].round(3).tolist() == [0.090, 0.073]
    assert part(node, "future")["time"].iloc[0] == pd.Timestamp("1961-01-01")


def test_arima_agrees_with_the_library_on_the_unscaled_series(tmp_path):
    from statsmodels.tsa.arima.model import ARIMA

    values = 500 + np.convolve(np.random.default_rng(0).normal(0, 20, 300), 0.6 ** np.arange(20))[:300]
    node = forecast(tmp_path, np.arange(300), values, method="arima", order=[1, 0, 0], confidence=80, transform="none")
    with warnings.catch_warnings(action="ignore"):
        reference = ARIMA(values, order=(1, 0, 0)).fit()
    limits = reference.get_forecast(12).conf_int(alpha=0.2)
    np.testing.assert_allclose(part(node, "future")[["lower", "upper"]], limits, atol=0.3)
    estimates = node.tables["coefficients"].set_index("term")["estimate"]
    np.testing.assert_allclose(estimates[["mean", "ar.L1", "variance"]], reference.params, rtol=0.01)


def test_simple_smoothing_equals_its_recursion(tmp_path):
    random = np.random.default_rng(0)
    values = 100 + random.normal(size=200).cumsum() + random.normal(size=200)
    node = forecast(tmp_path, np.arange(200), values, method="exponential_smoothing", trend="none", transform="none")
    (alpha,) = node.tables["coefficients"]["estimate"]
    future = part(node, "future")
    np.testing.assert_allclose(future["forecast"], pd.Series(values).ewm(alpha=alpha, adjust=False).mean().iloc[-1])
    widths = (future["upper"] - future["lower"]).to_numpy()
    np.testing.assert_allclose(widths / widths[0], np.sqrt(1 + np.arange(12) * alpha**2))


def test_the_baseline_and_its_figures_by_hand(tmp_path):
    values = np.array([10, 20, 12, 23, 13, 24, 16, 28, 15, 30.0])
    node = forecast(tmp_path, np.arange(10), values, season=2, holdout=2, horizon=3, transform="none", **NAIVE)
    assert part(node, "holdout")["forecast"].tolist() == pytest.approx([16, 28])
    future, spread = part(node, "future"), np.sqrt(np.mean((values[2:] - values[:-2]) ** 2))
    assert future[["time", "forecast"]].to_numpy() == pytest.approx(np.array([[10, 15], [11, 30], [12, 15]]))
    np.testing.assert_allclose(future["upper"] - future["forecast"], 1.959964 * spread * np.sqrt([1, 1, 2]), rtol=1e-6)
    assert future["actual"].isna().all()
    line = node.tables["fit_statistics"].iloc[0]
    assert line[["rows", "mae", "rmse", "mase"]].tolist() == pytest.approx([2, 1.5, 2.5**0.5, 1.5 / (14 / 6)])


def test_held_out_values_change_no_choice_and_no_forecast_of_them_even_across_a_gap(tmp_path):
    values = seasonal(48, season=4)
    values[38:41] = np.nan
    altered = np.append(values[:40], values[40:] * -3)
    first, second = (forecast(tmp_path, np.arange(48), series, holdout=8) for series in (values, altered))
    columns = ["model", "chosen", "backtest_rmse"]
    pd.testing.assert_frame_equal(first.tables["methods"][columns], second.tables["methods"][columns])
    pd.testing.assert_frame_equal(*(part(node, "holdout").drop(columns="actual") for node in (first, second)))
    assert part(first, "future")["forecast"].mean() > part(second, "future")["forecast"].mean() + 50


@pytest.mark.parametrize(("frequency", "season", "count"), [("MS", 12, 84), ("W", 52, 260)])
def test_by_default_it_follows_trend_and_season_within_its_intervals(frequency, season, count, tmp_path):
    truth = seasonal(count + 12, season, noise=0)[-12:]
    node = forecast(tmp_path, pd.date_range("2010", periods=count, freq=frequency), seasonal(count, season))
    future = part(node, "future")
    assert np.abs(future["forecast"] - truth).max() < 2
    assert ((future["lower"] < truth) & (truth < future["upper"])).all()
    assert (future["upper"] - future["lower"]).mean() < 8


@pytest.mark.parametrize(
    ("values", "following"),
    [(np.full(20, 5.0), [5, 5]), (3.0 + 2 * np.arange(20), [43, 45]), (np.resize([1.0, 5, 3, 9], 24), [1, 5])],
)
def test_a_series_with_no_noise_is_continued(values, following, tmp_path):
    source = flow(tmp_path, np.arange(len(values)), values, horizon=2)
    source.set("data", variables={"t": {"role": "time"}, "y": {"role": "target", "level": "interval"}})
    assert part(run(source)["forecast"], "future")["forecast"].tolist() == pytest.approx(following, abs=1e-3)


@pytest.mark.parametrize(
    ("frequency", "name", "seasons"),
    [
        ("MS", "one month", [12]),
        ("ME", "one month", [12]),
        ("QE", "one quarter", [4]),
        ("YS", "one year", []),
        ("W-FRI", "one week", [52]),
        ("28D", "4 weeks", [13]),
        ("D", "one day", [7, 365]),
        ("B", "one weekday", [5]),
        ("15min", "15 minutes", [4, 96, 672, 35040]),
    ],
)
def test_the_frequency_is_found_despite_gaps_and_disorder_and_is_continued(frequency, name, seasons):
    calendar = pd.date_range("1965-01-01", periods=50, freq=frequency).to_numpy("datetime64[us]")
    present = np.random.default_rng(0).permutation(np.delete(np.arange(40), [5, 17, 18]))
    timeline, periods = Timeline.found_in(calendar[present])
    assert (str(timeline), timeline.seasons, periods.tolist()) == (name, seasons, present.tolist())
    assert timeline.times(np.arange(50)).tolist() == calendar.tolist()


def test_rounded_fractions_of_years_are_regular_and_random_times_are_not():
    assert Timeline.found_in((1990 + np.arange(30) / 12).round(3))[1].tolist() == list(range(30))
    with pytest.raises(DataError, match="not evenly spaced"):
        Timeline.found_in(np.random.default_rng(0).random(30))


def test_readings_taken_at_about_the_same_hour_are_daily():
    delays = pd.to_timedelta(np.random.default_rng(0).integers(3600, size=30), "s")
    timeline, periods = Timeline.found_in((pd.date_range("2024-01-01 09:00", periods=30) + delays).to_numpy())
    assert (str(timeline), periods.tolist()) == ("one day", list(range(30)))


def test_seasons_are_found_where_they_exist_and_seldom_elsewhere():
    random, lengths = np.random.default_rng(0), range(2, 61)
    assert [find_season(seasonal(150, season, noise=3), lengths) for season in (4, 7, 12, 30)] == [4, 7, 12, 30]
    plain = [make(random.normal(size=100)) for make in (np.cumsum, np.asarray) for _ in range(40)]
    assert sum(find_season(series, [12]) > 1 for series in plain) <= 1


def test_logs_are_preferred_only_where_swings_grow_with_the_level():
    assert prefers_logs(np.exp(seasonal(120) / 20), 12)
    assert not prefers_logs(seasonal(120) - 85, 12)


@pytest.mark.parametrize("season", [24, 53])
def test_the_seasonal_shape_is_in_phase(season):
    shape = seasonal_shape(seasonal(4 * season + 3, season), season)
    np.testing.assert_allclose(shape, 8 * np.sin(2 * np.pi * np.arange(season) / season), atol=0.6)


@pytest.mark.parametrize(("repeats", "used"), [("mean", 20), ("sum", 40), ("last", 30)])
def test_gaps_and_repeated_dates_are_reported(repeats, used, tmp_path):
    times = months(20)[[0, 1, 1, 2, 5, *range(6, 20)]]
    node = forecast(tmp_path, times, [5, 10, 30, *range(16)], repeats=repeats, **NAIVE)
    assert {"gaps", "repeated_times"} <= message_codes(node)
    assert node.tables["gaps"].to_numpy().tolist() == [[months(5)[3], months(5)[4], 2]]
    assert node.tables["repeats"].to_numpy().tolist() == [[times[1], 2, 10, 30, used]]
    assert node.tables["forecast"]["actual"].isna().sum() == 12


def test_rows_are_gathered_into_a_chosen_period_and_an_unfinished_one_is_flagged(tmp_path):
    days = pd.date_range("2024-01-01", periods=72)
    node = forecast(tmp_path, days, np.resize([1, 2, 3, 4, 5, 6, 7], 72), period="week", repeats="sum", **NAIVE)
    assert node.tables["forecast"]["actual"].dropna().tolist() == [28] * 10 + [3]
    assert node.tables["forecast"]["time"].dt.day_name().eq("Monday").all()
    assert "short_last_period" in message_codes(node)


def test_limits_stop_at_zero_only_for_a_series_that_was_never_negative(tmp_path):
    counts = np.random.default_rng(0).poisson(2, 30)
    assert part(forecast(tmp_path, months(30), counts, **NAIVE), "future")["lower"].min() == 0
    assert part(forecast(tmp_path, months(30), counts, allow_negative=True, **NAIVE), "future")["lower"].min() < 0
    assert part(forecast(tmp_path, months(30), counts - 1, **NAIVE), "future")["lower"].min() < -1


@pytest.mark.parametrize(
    ("times", "settings", "message"),
    [
        (months(4), {}, "at least 6 periods"),
        (months(20), {"holdout": 18}, "holdout to 14 or less"),
        (months(20), {"season": 12}, "needs at least 24 periods"),
        (months(20), {"transform": "log"}, "have no log"),
        (months(20), {"method": "arima", "order": [12, 2, 12]}, "lower orders"),
        (np.arange(20), {"seasonal_order": [0, 1, 1], "season": 1}, "needs a season above 1"),
        (np.arange(20), {"period": "month"}, "holds numbers"),
        (np.append(np.arange(19), 1e15), {}, "stray value"),
        (np.ones(20), {}, "same time"),
        (list("abcdefgh"), {}, "not a date, such as 'a'"),
    ],
)
def test_what_cannot_be_forecast_is_refused_with_the_cause(times, settings, message, tmp_path):
    (error,) = flow(tmp_path, times, np.arange(len(times)) ** 2 % 7, **settings).run(cache=False).errors
    assert message in error


def test_two_seasons_are_enough(tmp_path):
    node = forecast(tmp_path, np.arange(8), [11, 25, 13, 31, 12, 24, 13, 32], season=4, holdout=0, horizon=4)
    assert part(node, "future")["forecast"].tolist() == pytest.approx([12, 24, 13, 32], abs=2)


def test_an_order_must_be_three_numbers(tmp_path):
    with pytest.raises(WorkflowError, match="three numbers"):
        flow(tmp_path, months(20), np.arange(20), order=[1, 1]).run()


def test_the_bundled_forecast_beats_its_baseline():
    outcome = run(read_workflow("forecast"))
    best, baseline = (outcome[node].tables["fit_statistics"]["rmse"].item() for node in ("forecast", "baseline"))
    assert best < baseline
