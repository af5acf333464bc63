"""Logistic and multinomial regression by Newton's method. The last class is the reference."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from flowminer.core.columns import Floats, Ints
from flowminer_nodes.model.regression.design import WELL_CONDITIONED, Design, independent, upper_factor
from flowminer_nodes.model.regression.estimates import Estimates, Test, quadratic_form

# Under separation the likelihood has no maximum. This ridge is a normal prior of deviation 2.5 on each term.
SEPARATION_RIDGE = 1 / 2.5**2
_MOST_ITERATIONS = 100
_PILOT_ROWS_PER_TERM = 200


class _Slope(NamedTuple):
    """Half the deviance at a point, with the log likelihood's gradient and information there."""

    loss: float
    gradient: Floats
    information: Floats


class _Climb(NamedTuple):
    coefficients: Floats
    loss: float
    information: Floats
    converged: bool
    last_step: Floats


class Logistic:
    def __init__(self, design: Design, y: Ints, classes: int, ridge: float, progress: Callable[[float], None]) -> None:
        self._design, self._y, self._ridge, self._progress = design, y, ridge, progress
        counts = np.bincount(y, design.weights, classes)
        self._base_odds = np.log(counts[:-1] / counts[-1])
        # On a large table, a sliver of the rows covers most of the way to the answer. Terms that are far from
        # collinear there are so on all the rows.
        self._stride = design.rows // (_PILOT_ROWS_PER_TERM * len(design.columns))
        self._pilot = design.every(self._stride) if self._stride > 3 else None
        is_safe = bool(ridge) or any(rows.safe_triangle() is not None for rows in (self._pilot, design) if rows)
        self._triangle = None if is_safe else design.exact_triangle()

    def fit(self, terms: Sequence[int], start: Estimates | None = None) -> Estimates:
        kept = list(terms) if self._triangle is None else independent(self._triangle, terms)
        design, basis = self._design.choose(kept), self._basis(kept)
        guess = np.zeros((len(self._base_odds), len(self._design.columns)))
        guess[:, 0] = self._base_odds
        if start and set(start.terms) <= set(kept):
            guess[:, start.terms] = start.coefficients
        guess = guess[:, kept]
        if self._pilot and not start:
            pilot, y = self._pilot.choose(kept), self._y[:: self._stride]
            guess = _climb(pilot, y, guess, SEPARATION_RIDGE, basis, rough=True).coefficients
        climb = _climb(design, self._y, guess, self._ridge, basis, self._progress)
        runaway = []
        if not climb.converged:
            pace = np.nan_to_num(np.abs(climb.last_step[:, 1:]).max(axis=0, initial=0))
            runaway = [term for term, own in zip(kept[1:], pace, strict=True) if own >= pace.max() / 20]
            climb = _climb(design, self._y, guess, max(self._ridge, SEPARATION_RIDGE), basis, self._progress)
        covariance = np.linalg.inv(climb.information).astype(np.float64)
        if basis is not None:
            spread = np.kron(np.eye(len(guess)), basis)
            covariance = spread.T @ covariance @ spread
        return Estimates(kept, climb.coefficients, covariance, 2 * climb.loss, design.total_weight, runaway=runaway)

    def entry_tests(self, current: Estimates, candidates: Sequence[Sequence[int]]) -> list[Test]:
        """Score tests, all from one pass over the rows."""
        equations, width = len(current.coefficients), len(self._design.columns)
        point = np.zeros((equations, width))
        point[:, current.terms] = current.coefficients
        _, gradient, information = _slope(self._design, self._y, point, None)
        positions = np.arange(equations * width).reshape(equations, width)
        inside = positions[:, current.terms].ravel()
        overlap = np.linalg.lstsq(information[np.ix_(inside, inside)], information[inside])[0]
        score = gradient - gradient[inside] @ overlap
        tests = []
        for terms in candidates:
            added = positions[:, terms].ravel()
            own = information[np.ix_(added, added)]
            novel = own - information[np.ix_(added, inside)] @ overlap[:, added]
            tests.append(Test.of(*quadratic_form(score[added], novel, np.diag(own)), None))
        return tests

    def _basis(self, terms: list[int]) -> Floats | None:
        """For nearly collinear terms, such as high powers, the matrix that makes them orthogonal."""
        if self._triangle is None:
            return None
        factor = upper_factor(self._triangle[:, terms])
        if np.linalg.cond(factor / np.linalg.norm(factor, axis=0)) < WELL_CONDITIONED:
            return None
        return np.linalg.inv(factor).T * self._design.total_weight**0.5


def _climb(
    design: Design,
    y: Ints,
    start: Floats,
    ridge: float,
    basis: Floats | None,
    progress: Callable[[float], None] = lambda share: None,
    rough: bool = False,
) -> _Climb:
    """Maximize the penalized likelihood. The information is given in `basis`, the coefficients are not."""
    to_terms = np.eye(start.shape[1]) if basis is None else basis
    penalty = np.kron(np.eye(len(start)), ridge * to_terms[:, 1:] @ to_terms[:, 1:].T)
    point: Floats = (start if basis is None else np.linalg.solve(basis.T, start.T).T).astype(np.float64).ravel()
    step, best, last_move, converged = np.zeros_like(point), np.inf, np.inf, False
    # The last step is taken unchecked. This bounds how far it may move the standard errors: by 1e-7 to 1e-5.
    tolerance = design.total_weight * min(max(1e-15 * design.rows, 1e-14), 1e-10)
    # Below this loss no row can be on the wrong side, which proves that the classes are separated.
    all_right = np.log(2) * (1 if design.weights is None else design.weights.min())
    for iteration in range(_MOST_ITERATIONS):
        progress(1 - 0.7**iteration)
        loss, gradient, information = _slope(design, y, point.reshape(start.shape), basis)
        objective = float(loss + point @ penalty @ point / 2)
        if not objective <= best * (1 + 1e-10):
            step /= 2
            point = point - step
            continue
        best, gradient, information = objective, gradient - penalty @ point, information + penalty
        # The added sliver keeps the step defined when separation drives the information to zero.
        step = np.linalg.solve(information + 1e-12 * np.eye(len(point)), gradient).astype(np.float64)
        point = point + step
        gain, move = float(gradient @ step), float(np.abs(step).max())
        converged = gain < 1e-3 * design.total_weight if rough else gain < tolerance and move < 1e-4
        # Near a true maximum the steps shrink fast. Under separation they go on, though nothing is gained.
        drifts = gain < 1e-3 and move > max(last_move / 2, 1e-2)
        if converged or (not ridge and (drifts or loss < all_right)):
            break
        last_move = move
    return _Climb(
        point.reshape(start.shape) @ to_terms, loss, information, converged, step.reshape(start.shape) @ to_terms
    )


def _slope(design: Design, y: Ints, point: Floats, basis: Floats | None) -> _Slope:
    equations, width = point.shape

    def on_block(x: Floats, block: slice) -> _Slope:
        x = x if basis is None else basis @ x
        weights = np.ones(x.shape[1]) if design.weights is None else design.weights[block]
        logits, actual = point @ x, y[block] == np.arange(equations)[:, None]
        top = logits.max(axis=0).clip(min=0)
        odds = np.exp(logits - top)
        total = odds.sum(axis=0) + np.exp(-top)
        chances = odds / total
        loss = (np.log(total) + top - (logits * actual).sum(axis=0)) @ weights
        gradient = (((actual - chances) * weights) @ x.T).ravel()
        information = np.zeros((point.size, point.size))
        if equations > 1:
            stacked = ((chances * np.sqrt(weights))[:, None] * x).reshape(point.size, -1)
            information -= stacked @ stacked.T
        for index, spread in enumerate(np.sqrt(chances * (1 - chances) * weights)):
            scaled = np.multiply(x, spread, out=x if equations == 1 else None)
            own = slice(index * width, (index + 1) * width)
            information[own, own] = scaled @ scaled.T
        return _Slope(float(loss), gradient, information)

    return design.fold(on_block, lambda parts: _Slope(*map(sum, zip(*parts, strict=True))), equations)  # type: ignore[arg-type]
