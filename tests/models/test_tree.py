import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import flowminer
from flowminer.core.errors import DataError
from flowminer.engine.workflow import Workflow
from flowminer_nodes.model.tree.bins import bin_numbers
from tests.support import message_codes, mixed_table, run, shared, source_flow

WEATHER = {
    "outlook = overcast: yes",
    "outlook = rainy and windy = FALSE: yes",
    "outlook = rainy and windy = TRUE: no",
}
NOMINAL_WEATHER = WEATHER | {"outlook = sunny and humidity = high: no", "outlook = sunny and humidity = normal: yes"}
COMPUTER = {
    "age = youth and student = no: no",
    "age = youth and student = yes: yes",
    "age = middle_aged: yes",
    "age = senior and credit_rating = fair: yes",
    "age = senior and credit_rating = excellent: no",
}
TEARS, PLAIN, ASTIGMATIC = (
    "tear-prod-rate = reduced: none",
    *(f"tear-prod-rate = normal and astigmatism = {v}" for v in ("no", "yes")),
)
FAR = "spectacle-prescrip = hypermetrope"
NEAR = "spectacle-prescrip = myope"


def fit(folder, table, target, variables=None, **settings):
    return run(source_flow(folder, table, target, **variables or {}).add("t", "tree", "data", **settings))["t"]


def textbook(name, target, preset):
    flow = Workflow().add(
        "data", "data_source", path=shared(f"data/textbook/{name}"), variables={target: {"role": "target"}}
    )
    return run(flow.add("t", "tree", "data", preset=preset))["t"]


@pytest.mark.parametrize(
    ("name", "target", "preset", "expected"),
    [
        ("weather.nominal.arff", "play", "id3", NOMINAL_WEATHER),
        ("weather.nominal.arff", "play", "c45", NOMINAL_WEATHER),
        ("buys_computer.csv", "buys_computer", "id3", COMPUTER),
        ("buys_computer.csv", "buys_computer", "c45", COMPUTER),
        (
            "weather.numeric.arff",
            "play",
            "c45",
            WEATHER | {"outlook = sunny and humidity <= 75: yes", "outlook = sunny and humidity > 75: no"},
        ),
        (
            "contact-lenses.arff",
            "contact-lenses",
            "c45",
            {TEARS, f"{PLAIN}: soft", f"{ASTIGMATIC} and {NEAR}: hard", f"{ASTIGMATIC} and {FAR}: none"},
        ),
        (
            "contact-lenses.arff",
            "contact-lenses",
            "id3",
            {
                TEARS,
                f"{PLAIN} and age = young: soft",
                f"{PLAIN} and age = pre-presbyopic: soft",
                f"{PLAIN} and age = presbyopic and {NEAR}: none",
                f"{PLAIN} and age = presbyopic and {FAR}: soft",
                f"{ASTIGMATIC} and {NEAR}: hard",
                f"{ASTIGMATIC} and {FAR} and age = young: hard",
                f"{ASTIGMATIC} and {FAR} and age = pre-presbyopic: none",
                f"{ASTIGMATIC} and {FAR} and age = presbyopic: none",
            },
        ),
        (
            "iris.arff",
            "class",
            "c45",
            {
                "petalwidth <= 0.6: Iris-setosa",
                "0.6 < petalwidth <= 1.7 and petallength <= 4.9: Iris-versicolor",
                "0.6 < petalwidth <= 1.5 and petallength > 4.9: Iris-virginica",
                "1.5 < petalwidth <= 1.7 and petallength > 4.9: Iris-versicolor",
                "petalwidth > 1.7: Iris-virginica",
            },
        ),
    ],
    ids=range(8),
)
def test_textbook_trees(name, target, preset, expected):
    rules = textbook(name, target, preset).tables["rules"]
    assert set(rules["rule"] + ": " + rules["prediction"]) == expected


def test_the_candidates_show_the_textbook_gains():
    root = textbook("weather.nominal.arff", "play", "c45").tables["candidates"].query("node == 1").set_index("variable")
    inputs = ["outlook", "temperature", "humidity", "windy"]
    assert root["information_gain"][inputs].tolist() == pytest.approx(
        [0.246750, 0.029223, 0.151836, 0.048127], abs=5e-7
    )
    assert root["gain_ratio"][inputs].tolist() == pytest.approx([0.156428, 0.018773, 0.151836, 0.048849], abs=5e-7)


@pytest.mark.parametrize("rows", [500, 40_000])
@pytest.mark.parametrize(("target", "criterion"), [("buy", "gini"), ("grade", "entropy"), ("spend", "variance")])
def test_it_agrees_with_scikit_learn(tmp_path, target, criterion, rows):
    table = mixed_table(rows)[["age", "income", "member", target]]
    x, limits = table.drop(columns=target), {"max_depth": 3, "min_samples_leaf": 20}
    ours = fit(tmp_path, table, target, preset="cart", criterion=criterion, pruning="none", max_depth=3, min_leaf=20)
    if target == "spend":
        theirs = DecisionTreeRegressor(**limits).fit(x, table[target]).predict(x)
    else:
        theirs = DecisionTreeClassifier(criterion=criterion, **limits).fit(x, table[target]).predict_proba(x)[:, -1]
    np.testing.assert_allclose(ours.data[ours.model.prediction.value_names[0]], theirs)


def test_the_pruning_sequence_agrees_with_scikit_learn(tmp_path):
    table = mixed_table(400).dropna()[["age", "income", "spend"]]
    ours = fit(tmp_path, table, "spend", preset="cart", min_leaf=15).tables["pruning"]
    path = DecisionTreeRegressor(min_samples_leaf=15).cost_complexity_pruning_path(
        table[["age", "income"]], table["spend"]
    )
    np.testing.assert_allclose(ours["train"], path.impurities[::-1])


def test_logworth_is_the_adjusted_chi_square_test(tmp_path):
    table = mixed_table().dropna()[["region", "buy"]]
    node = fit(tmp_path, table, "buy", preset="enterprise_miner", max_depth=1, pruning="none")
    test = chi2_contingency(pd.crosstab(node.data["P_buyyes"], node.data["buy"]), correction=False)
    assert node.tables["candidates"].iloc[0][["chi_square", "logworth"]].tolist() == pytest.approx(
        [test.statistic, -np.log10(test.pvalue * 7)]
    )


@given(st.integers(0, 10_000), st.sampled_from([None, 16, 255]), st.sampled_from([50, 20_000]))
def test_every_number_lies_inside_its_bin(seed, most, rows):
    rng = np.random.default_rng(seed)
    numbers = rng.lognormal(0, rng.uniform(0, 6), rows).round(seed % 4) * rng.choice([0, 1, -1, np.nan], rows)
    binned, known = bin_numbers("x", numbers, most), ~np.isnan(numbers)
    assert (binned.codes[~known] == binned.missing_bin).all()
    assert (binned.lows[binned.codes[known]] <= numbers[known]).all()
    assert (numbers[known] <= binned.highs[binned.codes[known]]).all()


@pytest.mark.parametrize(
    "settings",
    [{}, {"preset": "id3", "max_depth": 3}, {"preset": "c45"}, {"preset": "enterprise_miner", "max_branches": 4}],
)
def test_each_box_selects_the_rows_it_counts(tmp_path, settings):
    node = fit(tmp_path, mixed_table(600), "grade", **settings)
    boxes = node.charts["tree"].boxes
    assert len(boxes) > 3
    for box in boxes:
        assert box.lines[2] == f"rows: {node.dataset.where(box.selection.condition).sum():,}"
    assert node.tables["rules"]["rows"].sum() == 600


def test_a_multiway_split_finds_three_ranges_and_gives_missing_values_their_own(tmp_path):
    x = np.append(np.arange(90.0), [np.nan] * 30)
    table = pd.DataFrame({"x": x, "y": np.repeat(["a", "b", "c", "d"], 30)})
    rules = fit(tmp_path, table, "y", preset="enterprise_miner", max_branches=4, max_depth=1).tables["rules"]
    assert rules["rule"].tolist() == ["x < 29.5", "29.5 <= x < 59.5", "x >= 59.5", "x is missing"]


def test_noise_with_many_levels_does_not_beat_a_real_input(tmp_path):
    table = mixed_table(1500).assign(noise=np.random.default_rng(0).integers(0, 300, 1500))
    importance = fit(tmp_path, table, "buy", {"noise": {"level": "nominal", "role": "input"}}).tables["importance"]
    assert importance.set_index("variable")["importance"].sort_values().index[[0, -1]].tolist() == ["noise", "age"]


def test_a_frequency_counts_as_repeated_rows(tmp_path):
    table = mixed_table(200).assign(n=np.resize([1, 3, 0, 2], 200))
    weighted = fit(tmp_path, table, "buy", {"n": {"role": "frequency"}}, preset="c45")
    repeated = fit(tmp_path, table.loc[table.index.repeat(table["n"])].drop(columns="n"), "buy", preset="c45")
    pd.testing.assert_frame_equal(weighted.tables["rules"], repeated.tables["rules"])


class Editor:
    """Does to a tree what the window does."""

    def __init__(self, folder):
        self.flow = (
            source_flow(folder, mixed_table(800), "buy").add("split", "partition", "data").add("t", "tree", "split")
        )

    def ask(self, **arguments):
        outcome = run(self.flow)
        return self.flow.create_node("t").query([outcome["split"].dataset], outcome["t"].dataset, arguments)

    def apply(self, action):
        node = run(self.flow.set("t", **action.patch["t"]))["t"]
        assert "unused_edits" not in message_codes(node)
        return node.tables["rules"]["rule"].tolist()

    def press(self, label, branches):
        return self.apply(next(action for action in self.ask(branches=branches).actions if action.label == label))


def test_a_tree_can_be_edited_by_hand_and_the_edits_are_saved(tmp_path):
    editor = Editor(tmp_path)
    automatic = run(editor.flow)["t"].tables["rules"]["rule"].tolist()
    assert editor.ask(branches=[]).tables["candidates"]["variable"][0] == "age"
    assert editor.press("Prune here", []) == ["otherwise"]
    assert editor.press("Split on member", []) == ["member = 0", "member = 1"]
    typed = editor.ask(branches=[1], answers={"variable": "income", "cuts": "20000"})
    by_hand = ["member = 0", "member = 1 and income < 20000", "member = 1 and income >= 20000"]
    assert editor.apply(typed.actions[0]) == by_hand
    grown = editor.press("Grow the rest", [0])
    assert len(grown) > 3
    assert grown[-2:] == by_hand[1:]
    editor.flow.save(tmp_path / "edited.toml")
    assert run(flowminer.load(tmp_path / "edited.toml"))["t"].tables["rules"]["rule"].tolist() == grown
    assert editor.press("Grow the rest", []) == automatic
    with pytest.raises(DataError, match="no training rows"):
        editor.ask(branches=[], answers={"variable": "income", "cuts": "-5"})


def test_a_typed_case_gets_its_prediction_and_its_path(tmp_path):
    editor = Editor(tmp_path)
    case = {"age": "61", "income": "30000", "region": "north", "member": "0"}
    answer, node = editor.ask(answers=case), run(editor.flow)["t"]
    assert {question.name for question in node.results.forms[0].questions} <= case.keys()
    assert answer.tables["prediction"]["P_buyyes"][0] == node.model.score(pd.DataFrame([case]))["P_buyyes"][0]
    assert answer.headline.startswith("buy = yes")
    assert "age >= " in answer.texts["explanation"]
    with pytest.raises(DataError, match="'old' is not a number"):
        editor.ask(answers={"age": "old"})
