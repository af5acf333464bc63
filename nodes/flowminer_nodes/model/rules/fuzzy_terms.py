"""The statements that fuzzy rules are made of, each true to a degree from 0 to 1."""

from dataclasses import dataclass

import numpy as np

from flowminer.core.columns import Column, Floats, quantiles
from flowminer.core.expressions.tree import Expression, Name, call
from flowminer.core.variables import Variable
from flowminer_nodes.model.rules.conditions import crisp_conditions


@dataclass(frozen=True)
class Term:
    input: str
    text: str
    degree: Expression
    """Never missing."""


def fuzzy_peaks(numbers: Floats) -> tuple[float, ...]:
    """Where low, medium and high are wholly true: the 5th, 50th and 95th percentiles.

    Where one value fills half the rows, such as the zero of an amount, it takes one peak and the other values
    place the rest. Two values give no medium, and one gives nothing.
    """
    peaks = np.unique(quantiles(numbers, [0.05, 0.5, 0.95])) if not np.isnan(numbers).all() else np.array([])
    if 0 < len(peaks) < 3:
        common = quantiles(numbers, [0.5])[0]
        below, above = numbers[numbers < common], numbers[numbers > common]
        if len(below) and len(above):
            peaks = np.array([np.median(below), common, np.median(above)])
        elif len(below) or len(above):
            others = quantiles(above, [0.25, 0.9]) if len(above) else quantiles(below, [0.1, 0.75])
            peaks = np.unique([common, *others])
    short = np.array([float(f"{peak:.4g}") for peak in peaks])
    close_enough = len(peaks) > 1 and np.abs(short - peaks).max() < np.diff(peaks).min() / 20
    return tuple((short if close_enough else peaks).tolist()) if len(peaks) > 1 else ()


def fuzzy_sets(name: str, peaks: tuple[float, ...]) -> dict[str, Expression]:
    """Triangles between the peaks, level beyond the outer two. They add up to 1, or to 0 for a missing value."""

    def ramp(zero: float, one: float) -> Expression:
        return (Name(name) - zero) / (one - zero)

    if not peaks:
        return {}
    sides = {"low": [ramp(peaks[1], peaks[0])]}
    if len(peaks) == 3:
        sides["medium"] = [ramp(peaks[0], peaks[1]), ramp(peaks[2], peaks[1])]
    sides["high"] = [ramp(peaks[-2], peaks[-1])]
    return {word: call("coalesce", call("max", call("min", *ramps, 1.0), 0.0), 0.0) for word, ramps in sides.items()}


def terms_of(variable: Variable, column: Column, peaks: tuple[float, ...]) -> list[Term]:
    """An interval input's fuzzy sets. A level, or being missing, is simply true or false."""
    name = variable.name
    terms = [Term(name, f"{name} is {word}", degree) for word, degree in fuzzy_sets(name, peaks).items()]
    crisp = crisp_conditions(variable, column, negations=True)
    return terms + [Term(name, str(condition), call("coalesce", condition.expression, 0.0)) for condition in crisp]
