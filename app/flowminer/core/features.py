"""Turning mixed inputs into numbers, for the models that need a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowminer.core.columns import count_levels, in_level_order, is_missing, mean_and_deviation, without_wild
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, listed
from flowminer.core.expressions.tree import Expression, Name, call, indicator, names_in
from flowminer.core.memory import check_memory
from flowminer.core.node import Context
from flowminer.core.parallel import parallel_map, row_blocks
from flowminer.core.steps.dense import feature_block
from flowminer.core.variables import Value, Variable, level_text

MAX_LEVELS = 100
"""A class input's rarer levels, beyond this many, are pooled."""
_STRIP = 1024
MAX_CELLS = 2_000_000_000


@dataclass(frozen=True)
class InputProfile:
    """What the training rows say about one input."""

    variable: Variable
    has_missing: bool
    mean: float = 0.0
    deviation: float = 0.0
    levels: tuple[Value, ...] = ()
    counts: tuple[float, ...] = ()
    pooled: float = 0.0
    """Rows whose level is too rare to be in `levels`."""
    has_wild: bool = False
    """A few values lie so far out that `mean` and `deviation` leave them out."""

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def varies(self) -> bool:
        return self.deviation > 0 or len(self.levels) > 1

    @property
    def filled(self) -> Expression:
        """An interval input, with its mean in place of a missing value."""
        return call("coalesce", Name(self.name), self.mean)


@dataclass(frozen=True)
class Feature:
    label: str
    variable: str
    expression: Expression


def profile_inputs(
    train: Dataset, inputs: Sequence[Variable], context: Context, resistant: bool = False
) -> list[InputProfile]:
    """Profile the inputs that carry any information, and tell the user what is filled, pooled or left out.

    If `resistant`, a few wild values do not set an input's scale, which would flatten all its other values.
    """
    profiles = parallel_map(
        lambda variable: _profile(train, variable, resistant), inputs, worthwhile=len(train) > 50_000
    )
    useful = [p for p in profiles if p.varies or (p.has_missing and (p.levels or not np.isnan(p.mean)))]
    if len(useful) < len(profiles):
        kept = {profile.name for profile in useful}
        unused = listed(profile.name for profile in profiles if profile.name not in kept)
        context.note("constant_inputs", f"Left out, having one value or none in the training rows: {unused}.")
    if gaps := [profile.name for profile in useful if profile.has_missing]:
        context.note(
            "filled_missing",
            f"No row is dropped for missing values in {listed(gaps)}: "
            "a number is filled with its training mean and flagged, and a missing class is a level of its own.",
        )
    if pooled := [profile.name for profile in useful if profile.pooled]:
        context.note("pooled_levels", f"Levels beyond the {MAX_LEVELS} commonest are pooled in {listed(pooled)}.")
    if wild := [profile.name for profile in useful if profile.has_wild]:
        context.warn(
            "wild_values",
            f"A few values of {listed(wild)} lie far outside the rest. They are left out of the scaling but not of "
            "the fit. If they are errors or codes for missing, put a Replace node first; if real, take the log.",
        )
    return useful


def _profile(train: Dataset, variable: Variable, resistant: bool) -> InputProfile:
    column = train[variable.name]
    has_missing = bool(is_missing(column).any())
    if not variable.is_class:
        mean, deviation = mean_and_deviation(column, train.weights)
        if resistant and (tame := without_wild(column, deviation, train.weights)) is not None:
            return InputProfile(variable, has_missing, *mean_and_deviation(tame, train.weights), has_wild=True)
        return InputProfile(variable, has_missing, mean, deviation)
    counts = count_levels(column, train.weights)
    commonest = sorted(sorted(counts, key=lambda level: -counts[level])[:MAX_LEVELS])
    levels = in_level_order(commonest, variable)
    kept = tuple(counts[level] for level in levels)
    pooled = sum(counts.values()) - sum(kept) if len(counts) > MAX_LEVELS else 0.0
    return InputProfile(variable, has_missing, np.nan, 0.0, tuple(levels), kept, pooled)


def standard_features(profiles: Sequence[InputProfile], limit: float | None = None) -> list[Feature]:
    """Standardized numbers, held within `limit` deviations, and 0/1 columns for levels and for missing values."""
    features = []
    for profile in profiles:
        name = profile.name
        if profile.deviation > 0:
            scaled: Expression = (profile.filled - profile.mean) / profile.deviation
            features.append(Feature(name, name, call("max", call("min", scaled, limit), -limit) if limit else scaled))
        if len(profile.levels) > 1:
            features += [Feature(f"{name}={level_text(v)}", name, indicator(name, v)) for v in profile.levels]
        if profile.has_missing:
            features.append(Feature(f"{name} missing", name, call("is_missing", Name(name))))
    return features


def feature_matrix(features: Sequence[Feature], data: Dataset, dtype: Any = np.float64) -> NDArray[Any]:
    """One line for each row of `data` and one column for each feature."""
    check_matrix_size(len(data), len(features), np.dtype(dtype).itemsize)
    expressions = [feature.expression for feature in features]
    names = names_in(*expressions)
    matrix = np.empty((len(data), len(features)), dtype)

    def fill(block: slice) -> None:
        part = data.take(np.arange(block.start, block.stop))
        lines = feature_block(expressions, {name: part[name] for name in names}, slice(0, len(part)), dtype)
        # Turning the block in strips that fit the fastest cache is several times quicker than all at once.
        for start in range(0, len(part), _STRIP):
            matrix[block][start : start + _STRIP] = lines[:, start : start + _STRIP].T

    parallel_map(fill, row_blocks(len(data), len(features) // 2))
    return matrix


def check_matrix_size(rows: int, width: int, cell_bytes: int = 4) -> None:
    size = f"The coded inputs come to {rows:,} rows of {width:,} columns"
    remedy = "Take a sample, reject some inputs, or use a tree, which needs no such matrix."
    if rows * width > MAX_CELLS:
        raise DataError(f"{size}, past the limit of {MAX_CELLS:,} values. {remedy}")
    check_memory(rows * width * cell_bytes, size, remedy)
