import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from flowminer.core.steps.reference import Kernel
from flowminer_nodes.model.svm.machines import Trainer, platt
from tests.models.library_support import (
    NUMBERS,
    figure,
    first_step_outputs,
    fitted,
    numeric_table,
    predicted,
    split_flow,
    standardized,
)
from tests.support import message_codes

KERNELS = {"linear": "linear", "polynomial": "poly", "radial": "rbf", "sigmoid": "sigmoid"}
OURS, THEIRS = {"cost": 2, "gamma": 0.2, "offset": 0.5}, {"C": 2, "gamma": 0.2, "coef0": 0.5}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("target", ["buy", "grade"])
def test_its_decision_values_and_support_vectors_are_scikit_learns(tmp_path, target, kernel):
    table = numeric_table()
    x, train = standardized(table)
    node = fitted(tmp_path, table, target, "svm", kernel=kernel, **OURS)
    y = table[target].map(node.model.prediction.classes.index)
    peer = SVC(kernel=KERNELS[kernel], decision_function_shape="ovo", **THEIRS).fit(x[train], y[train])
    expected = (peer.decision_function(x).reshape(len(x), -1) - peer.intercept_) * (-1 if target == "buy" else 1)
    np.testing.assert_allclose(first_step_outputs(node, table), expected, atol=1e-6)
    assert set(node.tables["support_vectors"]["row"]) == set(np.flatnonzero(train)[peer.support_] + 1)


@pytest.mark.parametrize("kernel", KERNELS)
def test_its_regression_is_scikit_learns(tmp_path, kernel):
    table = numeric_table()
    x, train = standardized(table)
    y = table["spend"][train]
    peer = SVR(kernel=KERNELS[kernel], epsilon=0.2, **THEIRS).fit(x[train], (y - y.mean()) / y.std())
    node = fitted(tmp_path, table, "spend", "svm", kernel=kernel, epsilon=0.2, **OURS)
    np.testing.assert_allclose(predicted(node), peer.predict(x) * y.std() + y.mean(), atol=1e-5)


def test_the_textbook_hard_margin_has_its_equation_and_support_vectors(tmp_path):
    table = pd.DataFrame({"x": [-4, 0, 1, 3, 6, 9], "buy": ["no"] * 3 + ["yes"] * 3})
    node = fitted(tmp_path, table, "buy", "svm", kernel="linear", cost=1e6)
    np.testing.assert_allclose(node.tables["equation"]["estimate"], [-2, 1], atol=1e-3)
    assert list(node.tables["support_vectors"]["x"]) == [1, 3]
    assert list(node.data["I_buy"]) == list(table["buy"])


def test_a_linear_regressions_equation_gives_its_predictions(tmp_path):
    table = numeric_table()
    node = fitted(tmp_path, table, "spend", "svm", kernel="linear")
    intercept, *slopes = node.tables["equation"]["estimate"]
    np.testing.assert_allclose(table[NUMBERS] @ slopes + intercept, predicted(node))


def test_the_drawn_margin_is_the_machines(tmp_path):
    table = numeric_table().drop(columns="c")
    node = fitted(tmp_path, table, "buy", "svm", kernel="linear", margin_inputs=["b", "a"])
    (surface,), (intercept, a, b) = node.charts["margin"].surfaces, node.tables["equation"]["estimate"]
    across, up = np.meshgrid(surface.x, surface.y)
    np.testing.assert_allclose(surface.values, intercept + b * across + a * up, atol=1e-9)


def test_the_margin_is_not_drawn_over_a_target(tmp_path):
    flow = split_flow(tmp_path, numeric_table(), "buy").add("model", "svm", "split", margin_inputs=["buy"])
    assert "not an interval input" in flow.run(cache=False).errors[0]


def test_platts_line_is_a_logistic_regression_on_softened_classes():
    rng = np.random.default_rng(0)
    decisions = rng.normal(size=200)
    positive = decisions + rng.logistic(size=200) > 1
    truth = np.where(positive, (positive.sum() + 1) / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    peer = LogisticRegression(C=1e9, tol=1e-10)
    peer.fit(np.tile(decisions, 2)[:, None], [1] * 200 + [0] * 200, np.append(truth, 1 - truth))
    assert platt(decisions, positive, np.ones(200)) == pytest.approx((peer.coef_.item(), peer.intercept_.item()), 1e-4)


def test_a_machine_that_has_memorized_noise_is_not_confident_on_new_rows(tmp_path):
    table = numeric_table(450).assign(buy=np.random.default_rng(1).choice(["yes", "no"], 450))
    assert figure(fitted(tmp_path, table, "buy", "svm", gamma=5, cost=100), "log_loss") < 0.75


def test_a_class_with_a_single_row_is_fitted(tmp_path):
    table = numeric_table()
    table.loc[0, "grade"] = "lone"
    assert 0 < predicted(fitted(tmp_path, table, "grade", "svm"), ["lone"]).mean() < 0.05


@pytest.mark.parametrize("target", ["buy", "grade", "spend"])
def test_the_approximation_is_announced_and_nearly_as_good(tmp_path, target):
    table = numeric_table(900)
    exact, quick = (fitted(tmp_path, table, target, "svm", exact_rows=rows, landmarks=100) for rows in (600, 599))
    assert "approximated" in message_codes(quick) - message_codes(exact)
    assert figure(quick, "ase") < 1.15 * figure(exact, "ase")


@pytest.mark.parametrize("target", ["grade", "spend"])
def test_the_quick_linear_fit_is_liblinears(target):
    table = numeric_table()
    x, _ = standardized(table)
    options = {"C": 0.5, "intercept_scaling": 1000, "dual": False, "tol": 1e-10}
    if target == "grade":
        y, peer = pd.factorize(table[target])[0], LinearSVC(**options)
    else:
        y, peer = (
            table[target].to_numpy() / 10 - 5,
            LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.3, **options),
        )
    machines = Trainer(Kernel("linear"), 0.5, 0.3, 10, 1).approximate(x, y, np.ones(len(x)))
    np.testing.assert_allclose(machines.slopes.ravel(), peer.fit(x, y).coef_.ravel(), atol=5e-3)


def test_a_kernel_that_overflows_is_refused_plainly(tmp_path):
    flow = split_flow(tmp_path, numeric_table(60), "buy")
    flow.add("model", "svm", "split", kernel="polynomial", degree=10, gamma=1e6)
    assert "Lower gamma" in flow.run(cache=False).errors[0]
