"""Tables that nobody tuned for: wild values, counts, huge offsets, and columns that give the target away."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from flowminer_nodes.model.neural_net.training import some_rows
from tests.support import message_codes, mixed_table, run, source_flow

FREQUENCY = {"w": {"role": "frequency"}}


def fit(folder, table, kind, variables=None, target="y", **settings):
    return run(source_flow(folder, table, target, **variables or {}).add("m", kind, "data", **settings))["m"]


def statistic(node, name):
    return node.tables["fit_statistics"][name][0]


def one_input(rows=400):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": (2 * x + rng.logistic(size=rows) > 0) * 1})


def with_wild_value(table, value=999_999):
    return table.assign(x=table["x"].mask(table.index == table["y"].idxmax(), value))


@pytest.mark.parametrize("value", [999_999, 1e9])
def test_a_wild_value_is_not_taken_for_separation(tmp_path, value):
    table = with_wild_value(one_input(), value)
    node, rest = fit(tmp_path, table, "regression"), table[table["x"] != value]
    expected = sm.Logit(rest["y"], sm.add_constant(rest["x"])).fit(disp=False).params
    assert node.tables["coefficients"]["estimate"].tolist() == pytest.approx(expected.tolist(), rel=1e-6)
    assert message_codes(node) == {"wild_values"}


@pytest.mark.parametrize("kind", ["neural_net", "svm", "nearest_neighbors"])
def test_a_wild_value_does_not_flatten_its_input(tmp_path, kind):
    clean = one_input().assign(noise=np.random.default_rng(1).normal(size=400))
    nodes = [fit(tmp_path, table, kind) for table in (clean, with_wild_value(clean))]
    assert statistic(nodes[1], "ase") == pytest.approx(statistic(nodes[0], "ase"), abs=0.01)
    assert ["wild_values" in message_codes(node) for node in nodes] == [False, True]


@pytest.mark.parametrize("kind", ["tree", "neural_net"])
@pytest.mark.parametrize("times", [1, 1001])
def test_a_table_of_counts_is_learned_as_its_rows_are(tmp_path, kind, times):
    table = pd.DataFrame([(a, b, y) for a in "pqr" for b in "st" for y in (0, 1)], columns=["a", "b", "y"])
    table["w"] = times * np.array([118, 62, 4, 141, 154, 25, 13, 93, 422, 88, 106, 90])
    shares = table["w"] / table.groupby(["a", "b"])["w"].transform("sum")
    node = fit(tmp_path, table, kind, FREQUENCY)
    assert statistic(node, "log_loss") == pytest.approx(-np.average(np.log(shares), weights=table["w"]), abs=0.005)
    assert kind != "tree" or node.tables["rules"]["rows"].sum() == table["w"].sum()


def test_huge_frequencies_do_not_derail_the_svm(tmp_path):
    node = fit(tmp_path, mixed_table(200).assign(w=1e7), "svm", FREQUENCY, "spend")
    assert statistic(node, "r_squared") > 0.8
    assert "not_converged" not in message_codes(node)


def test_frequencies_that_are_shares_are_pointed_out(tmp_path):
    assert "small_frequencies" in message_codes(fit(tmp_path, one_input().assign(w=1 / 400), "tree", FREQUENCY))


@pytest.mark.parametrize(("first", "degree"), [(1990, 6), (1990, 8), (1e12, 2)])
def test_powers_of_an_input_far_from_zero(tmp_path, first, degree):
    table = pd.DataFrame({"x": first + np.arange(31.0), "y": np.cos(degree * np.arccos(np.linspace(-1, 1, 31)))})
    node = fit(tmp_path, table, "regression", {"x": {"role": "input"}}, degree=degree)
    assert node.data["P_y"].tolist() == pytest.approx(table["y"].tolist(), abs=1e-4)
    assert node.tables["coefficients"]["term"].iloc[-1] == f"(x - {first + 15:.0f})^{degree}"


def test_an_input_named_like_the_intercept_is_charted(tmp_path):
    node = fit(tmp_path, one_input().rename(columns={"x": "Interceptions"}), "regression")
    assert list(node.charts["effects"].series[0].x) == ["Interceptions"]


def test_an_ordinal_level_that_a_node_lacks_keeps_its_place(tmp_path):
    cells = [("u", "s", 0, 20), ("u", "m", 10, 40), ("u", "l", 20, 60), ("v", "xs", 100, 60)]
    table = pd.DataFrame([cell[:3] for cell in cells for _ in range(cell[3])], columns=["kind", "size", "y"])
    variables = {"size": {"level": "ordinal", "order": ["xs", "s", "m", "l"]}}
    variables["y"] = {"role": "target", "level": "interval"}
    node = fit(tmp_path, table, "tree", variables, preset="cart")
    assert node.model.score(pd.DataFrame({"kind": ["u"], "size": ["xs"]}))["P_y"].tolist() == pytest.approx([0])
    rules = {"kind = u and size in (xs, s)", "kind = u and size = m", "kind = u and size = l", "kind = v"}
    assert set(node.tables["rules"]["rule"]) == rules


def test_a_class_that_training_lacks_is_named(tmp_path):
    table = mixed_table(90).assign(part=["train", "train", "validate"] * 30)
    table.loc[2, "grade"] = "top"
    flow = source_flow(tmp_path, table, "grade").add("p", "partition", "data", column="part").add("m", "tree", "p")
    assert any("'top'" in message.text for message in run(flow)["m"].messages)


def test_the_nets_check_rows_do_not_follow_a_files_rhythm():
    assert np.mean(some_rows(39_999, 20_000) % 2) == pytest.approx(0.5, abs=0.02)


def test_a_column_computed_from_the_target_stays_out_through_two_transforms(tmp_path):
    flow = source_flow(tmp_path, one_input(), "y").add("a", "transform", "data", formulas={"twice": "2 * y"})
    flow.add("b", "transform", "a", formulas={"leak": "twice + x"}).add("m", "regression", "b")
    assert run(flow)["m"].tables["coefficients"]["term"].tolist() == ["Intercept", "x"]


@pytest.mark.parametrize("insists", [False, True])
def test_a_column_computed_from_a_later_target_stays_out_unless_asked_for(tmp_path, insists):
    variables = {"y": {"role": "target"}} | ({"leak": {"role": "input"}} if insists else {})
    flow = source_flow(tmp_path, one_input()).add("a", "transform", "data", formulas={"leak": "x + 9 * y"})
    node = run(flow.add("roles", "metadata", "a", variables=variables).add("m", "tree", "roles"))["m"]
    assert ("leak" in node.tables["importance"]["variable"].tolist()) == insists
    assert ("inputs_from_target" in message_codes(node)) == insists


def test_a_target_computed_from_a_derived_input_is_pointed_out(tmp_path):
    formulas = {"total": "age + income", "top": "total > 22000"}
    flow = source_flow(tmp_path, mixed_table()).add("a", "transform", "data", formulas=formulas)
    flow.add("roles", "metadata", "a", variables={"top": {"role": "target"}, "age": {"role": "rejected"}})
    assert "target_from_inputs" in message_codes(run(flow.add("m", "tree", "roles"))["m"])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_net_takes_inputs_in_any_unit(tmp_path, unit):
    table = one_input()
    plain, scaled = (fit(tmp_path, table.assign(x=table["x"] * factor), "neural_net") for factor in (1, unit))
    assert statistic(scaled, "ase") == pytest.approx(statistic(plain, "ase"), abs=1e-3)


def test_a_target_too_large_to_square_is_refused(tmp_path):
    table = one_input().assign(y=np.arange(400) * 1e200)
    (error,) = source_flow(tmp_path, table, "y").add("m", "tree", "data").run(cache=False).errors
    assert "past the limit of 1e+100" in str(error)


def test_an_overwritten_class_keeps_what_still_holds(tmp_path):
    table = one_input().assign(code=np.arange(400) % 4)
    variables = {"y": {"role": "target", "priors": {"1": 0.05, "0": 0.95}}, "code": {"level": "nominal"}}
    flow = source_flow(tmp_path, table, **variables).add("t", "transform", "data").add("m", "regression", "t")
    plain = run(flow)["m"].data["P_y1"].tolist()
    same = run(flow.set("t", formulas={"y": "coalesce(y, 0)", "code": "coalesce(code, 1)"}))
    assert same["m"].data["P_y1"].tolist() == pytest.approx(plain)
    assert "classes_changed" in message_codes(run(flow.set("t", formulas={"y": "1 - y"}))["t"])
