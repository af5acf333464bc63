"""Fitting support vector machines to arrays, exactly or approximately, and calibrating them."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from flowminer.core.columns import Floats, Ints
from flowminer.core.errors import DataError
from flowminer.core.steps.reference import Kernel, pieces
from flowminer_nodes.model.geometry import even_sample, strata_of

REST = -1
"""In place of a class: all the others."""
_LIBSVM_KERNELS = {"linear": "linear", "polynomial": "poly", "radial": "rbf", "sigmoid": "sigmoid"}
_STEPS_PER_ROW = 100
_MOST_PASSES = 100


@dataclass(frozen=True, eq=False)
class Machines:
    """Decision functions that share their reference rows. An interval target has one, and no sides."""

    kernel: Kernel
    references: Floats
    coefficients: Floats
    """One line for each reference row and one column for each machine."""
    intercepts: Floats
    sides: list[tuple[int, int]]
    """Each machine's positive and negative class."""
    support: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    """The support vectors' positions among the training rows; none for an approximation."""
    converged: bool = True

    def decide(self, x: Floats) -> Floats:
        kernel = self.kernel.against(self.references)
        parts = [kernel(x[piece]) @ self.coefficients for piece in pieces(len(x), len(self.references))]
        return np.vstack(parts) + self.intercepts

    @property
    def slopes(self) -> Floats:
        """Of a linear kernel: one line for each machine and one column for each feature."""
        return self.coefficients.T @ self.references


@dataclass(frozen=True)
class Trainer:
    """`y` holds class positions, each of which occurs, or standardized numbers."""

    kernel: Kernel
    cost: float
    epsilon: float
    landmarks: int
    seed: int

    def exact(self, x: Floats, y: np.ndarray, weights: Floats) -> Machines:
        """By LIBSVM, with a machine for each pair of classes."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import SVC, SVR

        kernel, is_class = self.kernel, y.dtype.kind == "i"
        options = {
            "kernel": _LIBSVM_KERNELS[kernel.shape],
            "C": self.cost,
            "max_iter": 100_000 + _STEPS_PER_ROW * len(x),
        }
        options |= {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.offset}
        model = SVC(**options) if is_class else SVR(epsilon=self.epsilon, **options)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            try:
                model.fit(x, y, weights)
            except ValueError as error:
                raise _overflow() from error
        sides = list(combinations(range(y.max() + 1), 2)) if is_class else []
        # For two classes scikit-learn turns LIBSVM's signs around.
        sign = -1 if len(sides) == 1 else 1
        coefficients = _by_pair(model.dual_coef_, y[model.support_], sides) if sides else model.dual_coef_.T
        references = model.support_vectors_
        if not len(references):  # Every row lies inside the tube.
            references, coefficients = np.zeros((1, x.shape[1])), np.zeros((1, 1))
        intercepts, converged = sign * model.intercept_, model.fit_status_ == 0
        return Machines(kernel, references, sign * coefficients, intercepts, sides, model.support_, converged)

    def approximate(self, x: Floats, y: np.ndarray, weights: Floats) -> Machines:
        """A linear machine on Nystroem features, with squared slack and each class against the rest."""
        if self.kernel.shape == "linear":
            references = np.eye(x.shape[1])
        else:
            references = x[even_sample(strata_of(y), self.landmarks, self.seed)]
        kernel = self.kernel.against(references)
        values, vectors = np.linalg.eigh(kernel(references))
        # The sigmoid kernel has negative eigenvalues; their size serves as the penalty.
        strong = np.abs(values) >= max(np.abs(values).max(), 1e-300) * 1e-9
        basis = vectors[:, strong] / np.sqrt(np.abs(values[strong]))
        features = np.ones((len(x), basis.shape[1] + 1), np.float32)
        with np.errstate(over="ignore"):
            for piece in pieces(len(x), len(references)):
                features[piece, :-1] = kernel(x[piece]) @ basis

        classes = y.max() + 1 if y.dtype.kind == "i" else 0
        sides = [(0, 1)] if classes == 2 else [(positive, REST) for positive in range(classes)]
        if sides:
            signs = np.where(y[:, None] == np.arange(len(sides)), 1.0, -1.0)
            solution = _least_squared_slack(features, signs, self.cost * weights, _hinge(signs))
        else:
            solution = _least_squared_slack(features, y[:, None], self.cost * weights, _tube(y[:, None], self.epsilon))
        return Machines(self.kernel, references, basis @ solution[:-1], solution[-1], sides)


def platt(decisions: Floats, positive: np.ndarray, weights: Floats) -> tuple[float, float]:
    """The slope and shift that turn a machine's decision values into log odds, by Platt's method."""
    from scipy.optimize import minimize
    from scipy.special import expit

    weights = weights / min(weights.mean(), 1)
    positives, negatives = weights[positive].sum(), weights[~positive].sum()
    truth = np.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    center, scale = decisions.mean(), decisions.std() or 1.0
    standard, shares = (decisions - center) / scale, weights / weights.sum()

    def loss(line: Floats) -> tuple[float, Floats]:
        logits = line[0] * standard + line[1]
        errors = shares * (expit(logits) - truth)
        return shares @ (np.logaddexp(0, logits) - truth * logits), np.array([errors @ standard, errors.sum()])

    # A slope below zero could only be noise, and would turn the machine's ranking around.
    start, bounds = [1.0, np.log((positives + 1) / (negatives + 1))], [(1e-3, None), (None, None)]
    slope, shift = minimize(loss, start, jac=True, bounds=bounds, options={"gtol": 1e-8, "ftol": 1e-12}).x
    return slope / scale, shift - slope * center / scale


def _by_pair(duals: Floats, classes: Ints, sides: list[tuple[int, int]]) -> Floats:
    """LIBSVM keeps each support vector's coefficients against the other classes in order, skipping its own."""
    return np.column_stack([duals[b - 1] * (classes == a) + duals[a] * (classes == b) for a, b in sides])


def _hinge(signs: Floats) -> Callable[[Floats], Floats]:
    return lambda decisions: np.minimum(decisions * signs - 1, 0) * signs


def _tube(y: Floats, epsilon: float) -> Callable[[Floats], Floats]:
    return lambda decisions: decisions - y - (decisions - y).clip(-epsilon, epsilon)


def _least_squared_slack(
    features: np.ndarray, wanted: Floats, costs: Floats, slack: Callable[[Floats], Floats]
) -> Floats:
    """Minimize |w|^2 / 2 + sum(costs * slack(features @ w)^2) for all machines at once.

    LIBLINEAR would copy the features at four times their size and take one machine at a time. Here the
    search starts from least squares, in coordinates where that problem is round, so it needs few passes.
    """
    from scipy.optimize import minimize

    penalty = np.append(np.ones(features.shape[1] - 1), 1e-6)[:, None]
    curvature = np.diag(penalty[:, 0])
    with np.errstate(over="ignore", invalid="ignore"):
        for piece in pieces(len(features), features.shape[1] // 4 + 1):
            weighted = features[piece] * np.sqrt(2 * costs[piece, None])
            curvature += weighted.T @ weighted
    if not np.isfinite(curvature).all():
        raise _overflow()
    values, vectors = np.linalg.eigh(curvature)
    rounding = vectors / np.sqrt(values.clip(min=values.max() * 1e-12))

    def pulled(errors: Floats) -> Floats:
        return features.T @ (2 * costs[:, None] * errors).astype(np.float32)

    def loss(flat: Floats) -> tuple[float, Floats]:
        solution = rounding @ flat.reshape(len(rounding), -1)
        errors = slack(features @ solution.astype(np.float32))
        value = (penalty * solution**2).sum() / 2 + (costs @ errors**2).sum()
        return value, (rounding.T @ (penalty * solution + pulled(errors))).ravel()

    start = (rounding.T @ pulled(wanted)).ravel()
    fit = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxfun": _MOST_PASSES, "ftol": 1e-6})
    return rounding @ fit.x.reshape(len(rounding), -1)


def _overflow() -> DataError:
    return DataError("The kernel's values are too large to compute with. Lower gamma, the degree or the cost.")
