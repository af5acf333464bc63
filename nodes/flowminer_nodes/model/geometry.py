"""What the models that measure distances share: scaled features, and a sample that keeps rare classes."""

from collections.abc import Sequence

import numpy as np

from flowminer.core.columns import Floats, Ints
from flowminer.core.errors import DataError
from flowminer.core.features import Feature, InputProfile, profile_inputs, standard_features
from flowminer.core.node import Context
from flowminer.core.problem import Examples, Problem
from flowminer.core.sampling import lowest

FARTHEST = 1000
"""Deviations from the mean at which a wild value is held, so that distances keep their digits."""


def scaled_inputs(problem: Problem, context: Context) -> tuple[list[InputProfile], list[Feature]]:
    profiles = profile_inputs(problem.train.data, problem.inputs, context, resistant=True)
    if not profiles:
        raise DataError("No input varies in the training rows, so rows cannot be told apart. Use more rows or inputs.")
    return profiles, standard_features(profiles, FARTHEST)


def even_sample(strata: Ints, size: int, seed: int) -> Ints:
    """About `size` positions, rising. Small strata are kept whole, and the others are cut to one size."""
    if len(strata) <= size:
        return np.arange(len(strata))
    counts = np.sort(np.bincount(strata))
    room = (size - np.cumsum(counts) + counts) // np.arange(len(counts), 0, -1)
    most = max(1, room[np.argmax(room < counts)])
    drawn = np.random.default_rng(seed).random(len(strata))
    return np.flatnonzero(lowest(drawn, strata, np.bincount(strata).clip(max=most)))


def strata_of(y: np.ndarray) -> Ints:
    """The classes, or one stratum for an interval target."""
    return y if y.dtype.kind == "i" else np.zeros(len(y), np.intp)


def thinned(examples: Examples, size: int, seed: int) -> Examples:
    """At most about `size` rows, weighted so that each class has the share it had."""
    if len(examples) <= size:
        return examples
    strata = strata_of(examples.y)
    rows = even_sample(strata, size, seed)
    kept = examples.take(rows)
    before, after = (np.bincount(strata_of(part.y), part.weights) for part in (examples, kept))
    factors = before[strata[rows]] / after[strata[rows]] * len(kept) / len(examples)
    return Examples(kept.data, kept.y, weights_of(kept) * factors)


def weights_of(examples: Examples) -> Floats:
    return np.ones(len(examples)) if examples.weights is None else examples.weights


def target_values(problem: Problem, examples: Examples) -> Floats:
    """One line for each row: its value, or a 0/1 indicator of each class."""
    return np.eye(len(problem.classes))[examples.y] if problem.classes else examples.y[:, None]


def original_units(profiles: Sequence[InputProfile], features: Sequence[Feature]) -> tuple[Floats, Floats]:
    """For each feature, the mean and deviation that undo its scaling."""
    scaled = {profile.name: (profile.mean, profile.deviation) for profile in profiles if profile.deviation > 0}
    pairs = [scaled[f.variable] if f.label == f.variable else (0.0, 1.0) for f in features]
    means, deviations = np.array(pairs).T
    return means, deviations
