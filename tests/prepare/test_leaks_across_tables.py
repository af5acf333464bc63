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
