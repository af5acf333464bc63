"""No refit reaches past a merge, append, aggregate or score, so whatever would need one is refused."""

import pandas as pd
import pytest

from tests.support import mixed_table, run, source_flow

LEARNERS = [("impute", {}), ("filter", {"outliers": "quartiles"}), ("binning", {"method": "supervised"})]


@pytest.fixture
def flow(tmp_path):
    return source_flow(tmp_path, mixed_table(200), "buy")


def only_error(flow):
    (error,) = flow.run(cache=False).errors
    return error


@pytest.mark.parametrize(("learner", "settings"), LEARNERS)
@pytest.mark.parametrize("judge", ["partition", "cross_validation"])
def test_rows_that_were_learned_from_before_a_new_table_cannot_be_held_out(flow, learner, settings, judge):
    flow.add("early", learner, "data", **settings).add("new", "aggregate", "early", method="remove_duplicates")
    flow.add("model", "naive_bayes", "new").add("judge", judge, "model")
    assert "before 'new', where it cannot be refitted" in only_error(flow)


@pytest.mark.parametrize(("learner", "settings"), LEARNERS)
def test_a_test_file_cannot_be_learned_from_on_its_way_to_an_append(flow, tmp_path, learner, settings):
    mixed_table(90).to_csv(tmp_path / "later.csv", index=False)
    flow.add("later", "data_source", path=tmp_path / "later.csv", variables={"buy": {"role": "target"}})
    flow.add("early", learner, "later", **settings).add("both", "append", "data", "early", partitions="by_input")
    assert "'early' learned from rows of 'early' that are held out" in only_error(flow)


def test_a_fit_on_held_out_rows_cannot_come_back_through_an_aggregate(flow):
    flow.add("split", "partition", "data").add("bins", "binning", "data", method="supervised")
    flow.add("groups", "aggregate", "bins", by=["age"]).add("both", "merge", "split", "groups", keys=["age"])
    assert "'bins' learned from rows of 'split' that are held out" in only_error(flow)


def test_a_fit_on_held_out_rows_cannot_come_back_through_a_score(flow):
    flow.add("split", "partition", "data").add("unique", "aggregate", "data", method="remove_duplicates")
    flow.add("model", "naive_bayes", "unique").add("scored", "score", "model", "split")
    assert "'model' learned from rows of 'split'" in only_error(flow.add("judge", "assessment", "scored"))


def test_fits_that_saw_no_held_out_row_may_be_merged(flow):
    flow.add("filled", "impute", "data").add("split", "partition", "filled")
    flow.add("bins", "binning", "split", method="supervised").add("both", "merge", "split", "bins", match="position")
    flow.add("model", "naive_bayes", "both").add("judge", "assessment", "model")
    assert set(run(flow)["judge"].tables["fit_statistics"]["partition"]) == {"train", "validate"}


def test_a_lookup_table_may_be_prepared_before_the_merge(flow, tmp_path):
    regions = mixed_table(200)["region"].dropna().unique()
    table = pd.DataFrame({"region": regions, "shops": [None, *range(1, len(regions))]})
    table.to_csv(tmp_path / "regions.csv", index=False)
    flow.add("regions", "data_source", path=tmp_path / "regions.csv").add("filled", "impute", "regions")
    flow.add("both", "merge", "data", "filled", keys=["region"]).add("split", "partition", "both")
    assert len(run(flow)["split"].dataset.validate) > 50


@pytest.mark.parametrize(("joiner", "settings"), [("append", {}), ("merge", {"keys": ["number"]})])
def test_copies_of_a_row_stay_in_one_partition(tmp_path, joiner, settings):
    table = pd.DataFrame({"number": range(100), "y": [0, 1] * 50})
    flow = source_flow(tmp_path, table, "y").add("plain", "metadata", "data", variables={"number": {"role": "input"}})
    flow.add("events", "filter", "plain", condition="y == 1").add("more", "append", "events", "plain")
    flow.add("both", joiner, "plain", "more" if joiner == "merge" else "events", **settings)
    rows = run(flow.add("split", "partition", "both"))["split"].data
    assert len(rows) == 150
    assert (rows.groupby("number")["_PARTITION_"].nunique() == 1).all()


def test_a_row_cannot_be_appended_into_two_partitions(flow):
    flow.add("split", "partition", "data").add("both", "append", "split", "data")
    assert "would be in two partitions at once" in only_error(flow)


@pytest.mark.parametrize(
    ("table", "counted", "keys", "role"),
    [
        ("data", "data", ["region", "buy"], "rejected"),
        ("data", "buyers", ["region"], "rejected"),
        ("data", "data", ["region"], "input"),
        ("buyers", "buyers", ["region"], "input"),
    ],
)
def test_counts_that_depend_on_a_row_s_own_target_are_not_inputs(flow, table, counted, keys, role):
    flow.add("buyers", "filter", "data", condition="buy == 'yes'").add("counts", "aggregate", counted, by=keys)
    assert run(flow.add("both", "merge", table, "counts", keys=keys))["both"].dataset.variables["rows"].role == role


def role_of(flow, name):
    return run(flow)["roles"].dataset.variable(name).role


@pytest.mark.parametrize("lookup", ["data", "twin"])
@pytest.mark.parametrize(
    ("steps", "column", "role"),
    [
        ([("aggregate", {"by": ["region"], "columns": ["spend"]})], "mean_spend", "rejected"),
        ([("aggregate", {"by": ["region"], "columns": ["age"]})], "mean_age", "input"),
        ([("aggregate", {"by": ["region"], "columns": ["spend"]})], "rows", "input"),
        ([("filter", {"condition": "spend > 100"}), ("aggregate", {"by": ["region"]})], "rows", "rejected"),
        (
            [
                ("transform", {"formulas": {"big": "spend > 100"}}),
                ("aggregate", {"by": ["region"], "columns": ["big"]}),
                ("transform", {"formulas": {"rate": "100 * mean_big"}}),
            ],
            "rate",
            "rejected",
        ),
    ],
)
@pytest.mark.parametrize("named", ["data", "roles"])
def test_summaries_of_the_target_stay_out_wherever_it_is_named(tmp_path, lookup, steps, column, role, named):
    flow = source_flow(tmp_path, mixed_table(200)).set("data", variables={})
    flow.add("twin", "data_source", path=flow.nodes["data"].settings["path"])
    for number, (node_type, settings) in enumerate(steps):
        flow.add(f"step{number}", node_type, lookup, **settings)
        lookup = f"step{number}"
    flow.add("both", "merge", "data", lookup, keys=["region"]).add("roles", "metadata", "both")
    assert role_of(flow.set(named, variables={"spend": {"role": "target"}}), column) == role


def test_a_group_mean_stays_out_of_a_target_that_is_derived_after_the_merge(tmp_path):
    flow = source_flow(tmp_path, mixed_table(200)).set("data", variables={})
    flow.add("means", "aggregate", "data", by=["region"])
    flow.add("both", "merge", "data", "means", keys=["region"])
    flow.add("cut", "transform", "both", formulas={"big": "spend > 100"})
    flow.add("roles", "metadata", "cut", variables={"big": {"role": "target"}, "spend": {"role": "rejected"}})
    assert (role_of(flow, "mean_spend"), role_of(flow, "mean_age")) == ("rejected", "input")


def test_a_formula_of_a_later_target_is_remembered_across_an_append(tmp_path):
    flow = source_flow(tmp_path, mixed_table(200)).add("twice", "transform", "data", formulas={"z": "2 * spend"})
    flow.add("young", "filter", "twice", condition="age < 40").add("old", "filter", "twice", condition="age >= 40")
    flow.add("both", "append", "young", "old").add("roles", "metadata", "both", variables={"spend": {"role": "target"}})
    assert role_of(flow, "z") == "rejected"


def test_another_table_s_column_of_the_target_s_name_may_be_summarized(tmp_path):
    flow = source_flow(tmp_path, mixed_table(200), "spend")
    mixed_table(90, seed=3).to_csv(tmp_path / "history.csv", index=False)
    flow.add("history", "data_source", path=tmp_path / "history.csv")
    flow.add("means", "aggregate", "history", by=["region"]).add("roles", "merge", "data", "means", keys=["region"])
    assert role_of(flow, "mean_spend") == "input"


def test_a_second_source_on_the_same_file_cannot_pass_training_rows_off_as_held_out(flow):
    flow.add("twin", "data_source", **flow.nodes["data"].settings).add("model", "naive_bayes", "twin")
    flow.add("split", "partition", "data").add("scored", "score", "model", "split")
    assert "that its table holds out" in only_error(flow.add("judge", "assessment", "scored"))


@pytest.mark.parametrize(
    ("node_type", "settings", "cell"),
    [("impute", {"indicators": True}, ("member", None)), ("replace", {"rare_percent": 5}, ("region", "moon"))],
)
def test_a_column_that_only_a_test_row_calls_for_leaves_the_fit_alone(tmp_path, node_type, settings, cell):
    table = mixed_table(300).drop(columns="spend").assign(part=["train", "train", "validate", "test"] * 75)
    table = table[["member", "region", "age", "income", "buy", "part"]].fillna({"member": 0, "region": "east"})

    def fitted():
        flow = source_flow(tmp_path, table, "buy").add("early", node_type, "data", **settings)
        flow.add("split", "partition", "early", column="part").add("model", "neural_net", "split")
        return run(flow)["model"].dataset.train["P_buyyes"].tolist()

    before = fitted()
    table.loc[3, cell[0]] = cell[1]
    assert fitted() == before
