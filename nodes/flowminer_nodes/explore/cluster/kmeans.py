"""Weighted k-means and the silhouette, on a matrix with a line for each row."""

from typing import NamedTuple

import numpy as np

from flowminer.core.columns import Floats, Ints


class Solution(NamedTuple):
    centers: Floats
    inertia: float
    """The weighted sum of squared distances to the nearest center."""


def nearest(points: Floats, centers: Floats) -> Ints:
    return (points @ centers.T - (centers**2).sum(axis=1) / 2).argmax(axis=1)


def best_of(
    points: Floats, weights: Floats, count: int, starts: int, rounds: int, rng: np.random.Generator
) -> Solution:
    """The tightest of several runs. It has fewer centers than `count` if there are fewer distinct points."""
    runs = [refine(points, weights, _spread_out(points, weights, count, rng), rounds) for _ in range(starts)]
    return min(runs, key=lambda run: run.inertia)


def refine(points: Floats, weights: Floats, centers: Floats, rounds: int) -> Solution:
    """Lloyd's rounds, until no row moves. Only the rows that move are added up again."""
    labels, identity, centers = nearest(points, centers), np.eye(len(centers)), centers.copy()
    sums = (identity[labels].T * weights) @ points
    for _ in range(rounds):
        sizes = np.bincount(labels, weights, len(centers))
        centers[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
        earlier, labels = labels, nearest(points, centers)
        moved = np.flatnonzero(labels != earlier)
        if not len(moved):
            break
        sums += ((identity[labels[moved]] - identity[earlier[moved]]).T * weights[moved]) @ points[moved]
    sizes = np.bincount(labels, weights, len(centers))
    centers = sums[sizes > 0] / sizes[sizes > 0, None]
    squares = np.einsum("rf,rf->r", points, points) @ weights - sizes[sizes > 0] @ (centers**2).sum(axis=1)
    return Solution(centers, max(float(squares), 0.0))


def distances(points: Floats) -> Floats:
    norms = np.einsum("rf,rf->r", points, points)
    squares = norms[:, None] + norms - 2 * points @ points.T
    np.fill_diagonal(squares, 0)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def silhouette(apart: Floats, labels: Ints, weights: Floats) -> float:
    """From -1 to 1: how much nearer rows are, on average, to their own cluster than to the next."""
    found, labels = np.unique(labels, return_inverse=True)
    if len(found) < 2:
        return np.nan
    members, rows = np.eye(len(found))[labels] * weights[:, None], np.arange(len(labels))
    totals, sizes = apart @ members, members.sum(axis=0)
    # A row is not its own neighbor, though the other rows that it stands for are.
    companions = sizes[labels] - np.minimum(weights, 1)
    own = totals[rows, labels] / np.maximum(companions, 1e-12)
    totals[rows, labels] = np.inf
    other = (totals / sizes).min(axis=1)
    scores = np.where(companions > 1e-12, (other - own) / np.maximum(np.maximum(own, other), 1e-300), 0.0)
    return float(np.average(scores, weights=weights))


def _spread_out(points: Floats, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++: each center is the best of a few rows drawn in proportion to their squared distance."""
    norms = np.einsum("rf,rf->r", points, points)
    chosen: list[int] = []
    squares, odds = np.full(len(points), np.inf), weights
    while not chosen or (len(chosen) < count and odds.sum() > 1e-12 * (norms @ weights)):
        tries = 2 + int(np.log(count)) if chosen else 1
        drawn = np.searchsorted(odds.cumsum(), rng.random(tries) * odds.sum()).clip(max=len(points) - 1)
        options = np.minimum(squares, (norms[drawn, None] + norms - 2 * points[drawn] @ points.T).clip(min=0))
        best = int((options @ weights).argmin())
        chosen.append(int(drawn[best]))
        squares, odds = options[best], options[best] * weights
    return points[chosen]
