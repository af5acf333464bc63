"""Learning weighted fuzzy rules by boosting.

A rule fires as strongly as the product of its terms, and adds that times its weight to one class's score.
The probabilities are in proportion to the exponentials of the scores.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from flowminer.core.columns import Floats, Ints

_BEAM = 4
_RIDGE = 0.3
"""Holds back the weight of a rule that makes no error, which would otherwise grow without end."""
_SMALLEST_WEIGHT = 0.01


class Vote(NamedTuple):
    terms: tuple[int, ...]
    label: int
    weight: float


@dataclass(frozen=True)
class Budget:
    rules: int
    terms: int
    cost: float
    """The log likelihood that each term must gain."""


class Booster:
    def __init__(self, memberships: NDArray[np.float32], inputs: Ints, y: Ints, budget: Budget) -> None:
        """`memberships` has a line for each term, and `inputs` says which input each term is about."""
        self._memberships, self._squares, self._inputs, self._budget = memberships, memberships**2, inputs, budget
        self._truth = y == np.arange(y.max() + 1)[:, None]
        self.votes: list[Vote] = []
        self.base: Floats = np.log(self._truth.mean(axis=1))
        """Each class's score where no rule fires."""
        self._scores = self.base[:, None] + np.zeros(len(y))

    def run(self, progress: Callable[[float], None]) -> None:
        """Each round offers every class a rule for what the others get wrong, then refits all the weights."""
        most = self._budget.rules
        for _ in range(most if len(self._inputs) else 0):
            before = len(self.votes)
            for label in range(len(self.base)):
                if len(self.votes) < most and (vote := self._best_vote(label)):
                    self.votes.append(vote)
                    self._scores[label] += vote.weight * self._firing(vote.terms)
            if len(self.votes) == before:
                break
            self._refit(iterations=10)
            progress(len(self.votes) / most)
        if self.votes:
            self._refit(iterations=100)

    def _firing(self, terms: tuple[int, ...]) -> NDArray[np.float32]:
        return self._memberships[list(terms)].prod(axis=0)

    def _best_vote(self, label: int) -> Vote | None:
        """A beam search for the rule whose Newton step gains most."""
        probability = _softmax(self._scores)[0][label]
        curvature = probability * (1 - probability) + 1e-9
        residual = self._truth[label] - probability
        residual -= curvature * residual.sum() / curvature.sum()
        residual, curvature = residual.astype(np.float32), curvature.astype(np.float32)
        taken = {vote.terms for vote in self.votes if vote.label == label}
        best, best_worth, beam = None, 0.0, [tuple[int, ...]()]
        for length in range(1, self._budget.terms + 1):
            firing = np.array([self._firing(terms) for terms in beam])
            slope, overlap = np.split(np.vstack([firing * residual, firing * curvature]) @ self._memberships.T, 2)
            second = (firing**2 * curvature) @ self._squares.T
            # The base score moves too, so only the part of the firing that varies counts.
            gain = np.maximum(slope, 0) ** 2 / (2 * (np.maximum(second - overlap**2 / curvature.sum(), 0) + _RIDGE))
            for line, terms in enumerate(beam):
                gain[line, np.isin(self._inputs, self._inputs[list(terms)])] = -1
            longer: dict[tuple[int, ...], tuple[float, float]] = {}
            for line, term in zip(
                *np.unravel_index(np.argsort(-gain, None, "stable")[: 2 * _BEAM], gain.shape), strict=True
            ):
                if gain[line, term] >= 0:
                    step = slope[line, term] / (second[line, term] + _RIDGE)
                    longer.setdefault(tuple(sorted((*beam[line], int(term)))), (gain[line, term], step))
            for terms, (gained, step) in longer.items():
                if (worth := gained - length * self._budget.cost) > best_worth and terms not in taken:
                    best, best_worth = Vote(terms, label, min(float(step), 3.0)), worth
            if not (beam := list(longer)[:_BEAM]):
                break
        return best

    def _refit(self, iterations: int) -> None:
        """Maximize the likelihood over weights, which stay positive, and base scores. Weightless rules go."""
        from scipy.optimize import minimize

        firing = np.array([self._firing(vote.terms) for vote in self.votes], np.float64)
        labels, classes = np.array([vote.label for vote in self.votes]), len(self.base)
        # Centered and scaled, a rare rule's weight is found as fast as a common one's.
        centers, spreads = firing.mean(axis=1), np.sqrt(firing.var(axis=1) + 4 * _RIDGE / firing.shape[1])
        scaled = (firing - centers[:, None]) / spreads[:, None]
        owned = [(own := np.flatnonzero(labels == label), scaled[own]) for label in range(classes)]

        def scores_of(point: Floats) -> Floats:
            return np.array([point[classes + own] @ lines for own, lines in owned]) + point[:classes, None]

        def loss(point: Floats) -> tuple[float, Floats]:
            scores, weights = scores_of(point), point[classes:] / spreads
            probabilities, log_totals = _softmax(scores)
            errors, slopes = probabilities - self._truth, _RIDGE * weights / spreads
            for (own, lines), error in zip(owned, errors, strict=True):
                slopes[own] += lines @ error
            value = log_totals.sum() - scores.sum(where=self._truth) + _RIDGE * weights @ weights / 2
            return value / len(log_totals), np.append(errors.sum(axis=1), slopes) / len(log_totals)

        weights = np.array([vote.weight for vote in self.votes])
        start = np.append(self.base + np.bincount(labels, weights * centers, classes), weights * spreads)
        bounds = [(None, None)] * classes + [(0, None)] * len(labels)
        # scipy's linear algebra is loaded too late for the engine's limit, and its threads only slow this down.
        with threadpool_limits(1, "blas"):
            point = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": iterations}).x
        weights = point[classes:] / spreads
        self.base = point[:classes] - np.bincount(labels, weights * centers, classes)
        self._scores = scores_of(point)
        refitted = [vote._replace(weight=float(weight)) for vote, weight in zip(self.votes, weights, strict=True)]
        self.votes = [vote for vote in refitted if vote.weight >= _SMALLEST_WEIGHT]


def _softmax(scores: Floats) -> tuple[Floats, Floats]:
    """Probabilities by class (down), and the log of what each row's exponentials add up to."""
    highest = scores.max(axis=0)
    weights = np.exp(scores - highest)
    totals = weights.sum(axis=0)
    return weights / totals, np.log(totals) + highest
