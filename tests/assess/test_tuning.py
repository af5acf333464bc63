import pytest

from flowminer.core.errors import WorkflowError
from flowminer.engine.catalog import catalog
from flowminer_nodes.assess.tuning.space import SUGGESTED, Span, at_random, grid_values
from tests.support import message_codes, mixed_table, run, source_flow


def tuned(folder, **settings):
    flow = source_flow(folder, mixed_table(), "buy").add("select", "variable_selection", "data", keep=1)
    flow.add("split", "partition", "select", train=50, validate=30, test=20).add("model", "regression", "split")
    return flow.add("tune", "tuning", "model", **settings)


def test_the_best_model_is_passed_on_and_its_settings_can_be_written_back(tmp_path):
    flow = tuned(tmp_path, search={"select": {"keep": [2, 4]}, "ridge": [1, 1000]})
    tune = run(flow)["tune"]
    trials = tune.tables["trials"]
    assert len(trials) == 5
    assert trials["ase"].is_monotonic_increasing
    assert tune.tables["fit_statistics"]["ase"][1] == trials["ase"][0]
    for node, settings in tune.results.actions[0].patch.items():
        flow.set(node, **settings)
    again = run(flow)
    assert again["model"].data["P_buyyes"].equals(tune.data["P_buyyes"])
    assert "none beats the present settings" in again["tune"].results.texts["summary"]


def test_a_trial_on_folds_is_a_cross_validation(tmp_path):
    flow = tuned(tmp_path, search={"ridge": [50]}, judge_on="folds", folds=3)
    flow.add("ridged", "regression", "split", ridge=50).add("folds", "cross_validation", "ridged", folds=3)
    outcome = run(flow)
    trial = outcome["tune"].tables["trials"].set_index("trial").loc[2]
    assert trial["ase"] == pytest.approx(outcome["folds"].tables["folds"]["ase"].mean())


def test_the_search_stops_when_its_time_is_spent(tmp_path):
    search = {"ridge": {"low": 0.1, "high": 100.0, "log": True}}
    tune = run(tuned(tmp_path, search=search, method="random", trials=500, seconds=1e-9))["tune"]
    assert "out_of_time" in message_codes(tune)
    assert 2 <= len(tune.tables["trials"]) < 500


def test_a_failing_trial_does_not_end_the_search(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("split", "partition", "data").add("tree", "tree", "split")
    tune = run(flow.add("tune", "tuning", "tree", search={"criterion": ["variance", "gini"]}))["tune"]
    assert "failed_trials" in message_codes(tune)
    assert "does not suit" in tune.tables["trials"]["problem"].iloc[-1]


@pytest.mark.parametrize(
    ("search", "complaint"),
    [
        ({"split.seed": [1, 2]}, "the easiest test"),
        ({"rigde": [1]}, "Did you mean 'ridge'"),
        ({"modle.ridge": [1]}, "Did you mean 'model'"),
        ({"ridge": [-1]}, "cannot be -1"),
        ({"ridge": list(range(100)), "select.keep": list(range(1, 100))}, "past the limit"),
    ],
)
def test_a_search_that_cannot_be_fair_or_done_is_refused(search, complaint, tmp_path):
    assert complaint in tuned(tmp_path, search=search).run(cache=False)["tune"].error


@pytest.mark.parametrize("choices", [[], 3, {"low": 1}, {"low": 3, "high": 1}])
def test_nothing_to_try_is_an_invalid_setting(choices, tmp_path):
    with pytest.raises(WorkflowError, match=r"nothing to try|needs"):
        tuned(tmp_path, search={"ridge": choices}).run(cache=False)


def test_ranges_give_whole_or_geometric_values():
    assert grid_values(Span(low=1, high=3)) == [1, 2, 3]
    assert grid_values(Span(low=0.01, high=1.0, log=True, steps=3)) == [0.01, 0.1, 1]
    drawn = at_random({("a", "b"): Span(low=1, high=4)}, 30, seed=1)
    assert sorted(candidate["a", "b"] for candidate in drawn) == [1, 2, 3, 4]


@pytest.mark.parametrize("kind", SUGGESTED)
def test_every_suggested_value_is_a_valid_setting(kind):
    for name, values in SUGGESTED[kind].items():
        for value in values:
            assert getattr(catalog()[kind].create("model", {name: value}).settings, name) == value
