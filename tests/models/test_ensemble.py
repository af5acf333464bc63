import numpy as np
import pytest

from flowminer.core.problem import stratified_folds
from tests.models.library_support import NUMBERS, figure, numeric_table, predicted, split_flow
from tests.support import message_codes, run, source_flow

MEMBERS = ("line", "near", "means")


def three_models(folder, table, target, **settings):
    flow = split_flow(folder, table, target).add("line", "regression", "split")
    flow.add("near", "nearest_neighbors", "split", neighbors=1).add("means", "nearest_prototype", "split", prototypes=2)
    return flow.add("model", "ensemble", *MEMBERS, **settings)


@pytest.mark.parametrize(("target", "classes"), [("grade", "wxyz"), ("spend", None)])
def test_an_average_is_the_mean_of_its_members(tmp_path, target, classes):
    outcome = run(three_models(tmp_path, numeric_table(), target))
    members = [predicted(outcome[member], classes) for member in MEMBERS]
    np.testing.assert_allclose(predicted(outcome["model"], classes), np.mean(members, axis=0))


def test_a_vote_goes_to_the_majority_and_a_tie_to_the_higher_average(tmp_path):
    outcome = run(three_models(tmp_path, numeric_table(), "grade", method="vote"))
    classes = np.array(list("wxyz"))
    votes = sum(np.asarray(outcome[member].data["I_grade"])[:, None] == classes for member in MEMBERS)
    average = np.mean([predicted(outcome[member], classes) for member in MEMBERS], axis=0)
    assert (votes.max(axis=1) == 1).any()
    leaders = votes == votes.max(axis=1, keepdims=True)
    assert list(outcome["model"].data["I_grade"]) == list(classes[(average * leaders).argmax(axis=1)])


def test_stacking_is_least_squares_on_out_of_fold_predictions(tmp_path):
    table = numeric_table()
    flow = split_flow(tmp_path, table, "spend").add("line", "regression", "split")
    flow.add("near", "nearest_neighbors", "split", neighbors=1)
    flow.add("model", "ensemble", "line", "near", method="stack", folds=3, seed=5)

    x, y = (table[table["part"] == "train"][names].to_numpy() for names in (NUMBERS, "spend"))
    folds, line, near = stratified_folds(np.zeros(len(y)), 3, 5), np.empty(len(y)), np.empty(len(y))
    for held in (folds == fold for fold in range(3)):
        z = np.column_stack([np.ones(len(y)), x / x[~held].std(axis=0)])
        line[held] = z[held] @ np.linalg.lstsq(z[~held], y[~held])[0]
        near[held] = y[~held][((z[held, None] - z[~held]) ** 2).sum(axis=2).argmin(axis=1)]
    share = (y - near) @ (line - near) / ((line - near) ** 2).sum()
    np.testing.assert_allclose(run(flow)["model"].tables["members"]["weight"], [share, 1 - share], rtol=1e-6)


def test_stacking_is_not_fooled_by_a_member_that_memorizes(tmp_path):
    table = numeric_table(450).assign(buy=np.random.default_rng(1).choice(["yes", "no"], 450))
    outcome = run(three_models(tmp_path, table, "buy", method="stack"))
    assert figure(outcome["near"], "misclassification", "train") == 0
    assert outcome["model"].tables["members"].set_index("model")["weight"]["near"] < 0.3


def test_validation_rows_do_not_set_the_stacks_weights(tmp_path):
    table = numeric_table().replace({"test": "validate"})
    altered = table.assign(spend=table["spend"].where(table["part"] == "train", -table["spend"]))
    first, second = (run(three_models(tmp_path, rows, "spend", method="stack"))["model"] for rows in (table, altered))
    assert first.tables["members"].equals(second.tables["members"])


def test_stacking_survives_a_fold_that_lacks_a_class(tmp_path):
    table = numeric_table()
    table.loc[0, "grade"] = "lone"
    node = run(three_models(tmp_path, table, "grade", method="stack", folds=2))["model"]
    np.testing.assert_allclose(predicted(node, [*"wxyz", "lone"]).sum(axis=1), 1)


def test_members_that_prepare_one_column_differently_score_raw_rows(tmp_path):
    table = numeric_table()
    flow = split_flow(tmp_path, table, "spend")
    for name, formula in (("first", "b * b"), ("second", "abs(b)")):
        flow.add(f"{name}_input", "transform", "split", formulas={"bent": formula})
        flow.add(name, "regression", f"{name}_input")
    outcome = run(flow.add("model", "ensemble", "first", "second"))
    expected = (predicted(outcome["first"]) + predicted(outcome["second"])) / 2
    np.testing.assert_allclose(outcome["model"].model.score(table[NUMBERS])["P_spend"], expected)


def test_voting_on_an_interval_target_averages_and_says_so(tmp_path):
    assert "averaged" in message_codes(run(three_models(tmp_path, numeric_table(), "spend", method="vote"))["model"])


OTHER_TARGET = {"spend": {"role": "rejected"}, "buy": {"role": "target"}}


@pytest.mark.parametrize(
    ("branch", "reason"),
    [
        (lambda flow: flow.add("branch", "partition", "data", seed=2), "different partitions"),
        (lambda flow: flow.add("branch", "metadata", "data"), "different partitions"),
        (lambda flow: flow.add("branch", "metadata", "split", variables=OTHER_TARGET), "different targets"),
        (lambda flow: flow.add("branch", "transform", "split", formulas={"spend": "spend / 2"}), "different targets"),
        (lambda flow: flow.add("branch", "data_source", **flow.nodes["data"].settings), "different tables"),
    ],
)
def test_members_that_cannot_be_combined_are_refused(tmp_path, branch, reason):
    flow = source_flow(tmp_path, numeric_table(), "spend").add("split", "partition", "data")
    branch(flow).add("first", "regression", "split").add("second", "regression", "branch")
    (error,) = flow.add("model", "ensemble", "first", "second").run(cache=False).errors
    assert reason in error
