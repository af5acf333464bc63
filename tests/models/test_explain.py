import numpy as np
import pandas as pd
import pytest

from tests.support import run, source_flow


@pytest.fixture
def flow(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3)), columns=["a", "b", "noise"])
    table["y"] = 3 * table["a"] - table["b"]
    flow = source_flow(tmp_path, table, "y").add("scaled", "transform", "data", method="range")
    return flow.add("line", "regression", "scaled").add("why", "explain", "line")


def test_importance_and_dependence_recover_a_known_equation(flow):
    why = run(flow)["why"]
    # Shuffling x adds twice its variance times its coefficient squared.
    importance = why.tables["importance"].set_index("variable")["importance"].to_dict()
    assert importance == pytest.approx({"a": 18, "b": 2, "noise": 0}, rel=0.1, abs=1e-9)
    curve = why.tables["dependence"].query("variable == 'b'")
    assert np.polyfit(curve["value"].astype(float), curve["prediction"], 1)[0] == pytest.approx(-1)


def test_the_surface_and_the_curve_are_the_models_predictions(flow):
    (surface,) = run(flow)["why"].charts["regions"].surfaces
    np.testing.assert_allclose(surface.values, 3 * np.array(surface.x) - np.array(surface.y)[:, None], atol=1e-9)
    line = run(flow.set("why", x="a"))["why"].charts["curve"].series[0]
    assert np.polyfit(line.x, line.y, 1)[0] == pytest.approx(3)


def test_importance_finds_what_drives_a_rare_event(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(40_000, 2)).round(3), columns=["cause", "noise"])
    table["y"] = (table["cause"] > np.sort(table["cause"])[-9]) * 1
    flow = source_flow(tmp_path, table, "y").add("m", "tree", "data", preset="id3").add("why", "explain", "m")
    importances = [run(flow.set("why", seed=seed))["why"].tables["importance"]["importance"][0] for seed in (1, 2, 3)]
    # Shuffling makes the tree miss all 8 events. Only a sample that holds an event adds false alarms to that.
    assert min(importances) == pytest.approx(8 / 40_000)


def test_among_hundreds_of_inputs_the_true_ones_come_first(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 200)).round(2)).add_prefix("x")
    table["y"] = 3 * table["x150"] - 2 * table["x7"] + table["x199"]
    flow = source_flow(tmp_path, table, "y").add("line", "regression", "data", ridge=1)
    why = run(flow.add("why", "explain", "line"))["why"]
    assert why.tables["importance"]["variable"][:3].tolist() == ["x150", "x7", "x199"]
    assert [message.code for message in why.messages] == ["screened"]
