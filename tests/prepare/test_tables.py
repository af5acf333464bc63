"""Merge, Append and Aggregate, against pandas."""

import numpy as np
import pandas as pd
import pytest

from flowminer_nodes.sample import tables
from tests.prepare.flows import input_names, node_error, node_run, partitioned
from tests.support import message_codes, mixed_table, run, source_flow


def two_tables(folder, first, second, node_type, target=None, **settings):
    flow = source_flow(folder, first, target)
    flow.add("other", "data_source", **source_flow(folder, second, target).nodes["data"].settings)
    return flow.add("subject", node_type, "data", "other", **settings)


def assert_same(found, expected):
    found, expected = (
        table[expected.columns].astype(object).where(table.notna(), None).reset_index(drop=True)
        for table in (found, expected)
    )
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def keyed_table(rng, rows, value):
    keys = {"k": rng.choice(["a", "b", "c", None], rows), "j": rng.choice([1, 2, 3, 4, np.nan], rows)}
    return pd.DataFrame(keys | {value: rng.normal(size=rows).round(3)})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("keep_rows", "how"), [("all", "left"), ("matched", "inner"), ("unmatched", "left_anti")])
def test_a_merge_matches_pandas_except_that_missing_keys_never_match(tmp_path, seed, keep_rows, how):
    rng = np.random.default_rng(seed)
    first, second = keyed_table(rng, 40, "x"), keyed_table(rng, 25, "z")
    node = run(two_tables(tmp_path, first, second, "merge", keys=["k", "j"], keep_rows=keep_rows))["subject"]
    expected = first.merge(second.dropna(), how, ["k", "j"])
    assert_same(node.data, expected[first.columns] if keep_rows == "unmatched" else expected)


def test_a_merge_reports_unmatched_and_multiplied_rows(tmp_path):
    first, second = pd.DataFrame({"k": list("abcc")}), pd.DataFrame({"code": list("aacx"), "z": [1, 2, 3, 4]})
    flow = two_tables(tmp_path, first, second, "merge", keys=["k"], lookup_keys=["code"])
    node = run(flow)["subject"]
    assert node.tables["matches"].loc[0, ["matched", "unmatched", "multiplied", "unused"]].tolist() == [3, 1, 1, 1]
    assert node.tables["unmatched_in_other"]["k"].tolist() == ["b"]
    assert {"unmatched_rows", "multiplied_rows"} <= message_codes(node)
    assert run(flow.set("subject", several_matches="first"))["subject"].data["z"].fillna(0).tolist() == [1, 0, 3, 3]
    assert "Several rows" in flow.set("subject", several_matches="refuse").run(cache=False).errors[0]


def test_a_merge_refuses_keys_of_two_kinds_unclear_keys_and_an_explosion(tmp_path, monkeypatch):
    first = pd.DataFrame({"k": [1, 2] * 20, "x": range(40)})

    def error(second, **settings):
        return two_tables(tmp_path, first, second, "merge", **settings).run(cache=False).errors[0]

    assert "number(), text()" in error(pd.DataFrame({"k": ["a", "b"]}))
    assert "Set keys" in error(first)
    monkeypatch.setattr(tables, "MAX_CELLS", 1000)
    assert "800 rows" in error(first, keys=["k"])


def test_branches_of_one_table_merge_row_for_row_despite_a_filter(tmp_path):
    flow = partitioned(tmp_path, mixed_table()).add("older", "filter", "split", condition="age > 40")
    flow.add("doubled", "transform", "older", formulas={"twice": "2 * age"})
    outcome = run(flow.add("subject", "merge", "split", "doubled", match="position"))
    expected = outcome["split"].data.assign(twice=lambda rows: 2 * rows["age"].where(rows["age"] > 40))
    pd.testing.assert_frame_equal(outcome["subject"].data, expected, check_like=True)


def test_a_group_mean_of_the_target_merged_back_is_not_an_input(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "spend")
    flow.add("means", "aggregate", "data", by=["region"], columns=["spend", "age"], statistics=["mean", "max"])
    node = run(flow.add("subject", "merge", "data", "means"))["subject"]
    assert node.dataset.target.name == "spend"
    assert input_names(node) == ["age", "income", "region", "member", "rows", "mean_age", "max_age"]


def test_a_fit_that_a_new_table_cuts_off_is_named(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("filled", "impute", "data")
    assert "fitted_earlier" in message_codes(run(flow.add("both", "append", "filled", "data"))["both"])


def test_append_matches_pandas_and_can_partition_by_input(tmp_path):
    first, second = mixed_table(30), mixed_table(20, 1).drop(columns="age").assign(region=np.nan, member=2)
    flow = two_tables(tmp_path, first, second, "append", "buy", source_column="from", partitions="by_input")
    node = run(flow)["subject"]
    assert_same(node.data, pd.concat([first, second]))
    assert node.data["_PARTITION_"].tolist() == ["train"] * 30 + ["validate"] * 20
    assert node.data["from"].tolist() == ["data"] * 30 + ["other"] * 20
    assert {"absent_columns", "no_longer_binary"} <= message_codes(node)
    assert "age" not in run(flow.set("subject", keep_columns="shared"))["subject"].data


def test_append_refuses_a_column_of_two_kinds(tmp_path):
    flow = two_tables(tmp_path, pd.DataFrame({"zip": [1, 2]}), pd.DataFrame({"zip": ["a", "b"]}), "append")
    assert "number in 'data', text in 'other'" in flow.run(cache=False).errors[0]


def test_group_statistics_match_pandas(tmp_path):
    table = mixed_table()
    names = {"deviation": "std", "distinct": "nunique"}
    statistics = ["mean", "sum", "median", "deviation", "min", "max", "count", "distinct", "first", "last", "mode"]
    found = node_run(
        tmp_path, table, "aggregate", by=["region", "member"], columns=["age", "grade"], statistics=statistics
    )
    groups = table.groupby(["region", "member"], dropna=False)
    expected = {f"{name}_age": groups["age"].agg(names.get(name, name)) for name in statistics[:-1]}
    expected |= {f"mode_{name}": groups[name].agg(lambda values: values.mode()[0]) for name in ("age", "grade")}
    assert_same(
        found.data, pd.DataFrame(expected | {"rows": groups.size(), "last_grade": groups["grade"].last()}).reset_index()
    )


def test_a_pivot_matches_pandas_and_has_a_limit(tmp_path):
    table = mixed_table()
    pivot = {"method": "pivot", "by": ["grade"], "pivot_column": "buy"}
    means = table.pivot_table("age", "grade", "buy").add_prefix("mean_age_").rename_axis(columns=None)
    assert_same(node_run(tmp_path, table, "aggregate", columns=["age"], **pivot).data, means.reset_index())
    counts = pd.crosstab(table["grade"], table["buy"]).add_prefix("rows_").rename_axis(columns=None)
    assert_same(node_run(tmp_path, table, "aggregate", **pivot).data, counts.reset_index())
    wide = pd.DataFrame({"x": np.arange(2001) / 2})
    assert "2,001 values" in node_error(tmp_path, wide, "aggregate", method="pivot", pivot_column="x")


@pytest.mark.parametrize(("by", "keep"), [([], "first"), (["k"], "last")])
def test_removing_duplicates_matches_pandas(tmp_path, by, keep):
    table = keyed_table(np.random.default_rng(0), 80, "x").round()
    node = node_run(tmp_path, table, "aggregate", method="remove_duplicates", by=by, keep=keep)
    assert_same(node.data, table.drop_duplicates(by or None, keep=keep))


def test_groups_keep_their_partition_only_if_none_is_mixed(tmp_path):
    flow = partitioned(tmp_path, mixed_table()).add("pure", "aggregate", "split", by=["part"])
    outcome = run(flow.add("mixed", "aggregate", "split", by=["region"]))
    assert outcome["pure"].data["_PARTITION_"].tolist() == ["test", "train", "validate"]
    assert set(outcome["mixed"].data["_PARTITION_"]) == {"train"}
    assert "partitions_mixed" in message_codes(outcome["mixed"])
