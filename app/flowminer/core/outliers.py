"""Limits beyond which a value is an outlier, for the nodes that drop or cap such values."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from flowminer.core.columns import Floats, mean_and_deviation, quantiles
from flowminer.core.errors import DataError
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Kind, Role, Variable, Variables, chosen_variables, with_role

Rule = Literal["deviations", "median_deviations", "quartiles", "percentiles"]
CUTOFFS: dict[Rule, float] = {"deviations": 3, "median_deviations": 9, "quartiles": 1.5, "percentiles": 0.5}


class Limits(NodeSettings):
    low: float | None = setting(None, "The least value that is not an outlier.")
    high: float | None = setting(None, "The greatest value that is not an outlier.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError(f"The low limit {self.low:g} is above the high limit {self.high:g}. Swap them.")
        return self


class OutlierSettings(NodeSettings):
    outliers: Literal["none"] | Rule = setting(
        "none",
        "How to find outliers: by standard deviations from the mean, median absolute deviations from the median, "
        "interquartile ranges beyond the quartiles, or a percent at each end.",
    )
    cutoff: float | None = setting(
        None,
        "How far out an outlier lies. Unset: 3 deviations, 9 median deviations, 1.5 ranges or 0.5 percent.",
        shown_when={"outliers": list(CUTOFFS)},
        gt=0,
    )
    limits: dict[str, Limits] = setting({}, "Your own limits by column, as in age = { low = 0, high = 110 }.")
    columns: list[str] = setting(
        [], "Where to look for outliers and rare levels. Empty means every input.", editor="columns"
    )

    @model_validator(mode="after")
    def _percent_leaves_rows(self) -> Self:
        if self.outliers == "percentiles" and (self.cutoff or 0) >= 50:
            raise ValueError("A cutoff of 50 percent or more at each end leaves nothing. Make it smaller.")
        return self

    def searched(self, variables: Variables) -> list[Variable]:
        """The variables in which to look for outliers and rare levels."""
        return chosen_variables(variables, self.columns) or with_role(variables, Role.INPUT)

    def limited(self, variables: Variables) -> list[Variable]:
        """The variables that get limits, by hand or by rule."""
        by_hand = chosen_variables(variables, self.limits)
        for variable in by_hand:
            if variable.kind != Kind.NUMBER:
                raise DataError(f"'{variable.name}' does not hold numbers, so it cannot have limits. Remove them.")
        by_rule = [v for v in self.searched(variables) if self.has_rule_for(v)]
        return list({variable.name: variable for variable in (*by_rule, *by_hand)}.values())

    def has_rule_for(self, variable: Variable) -> bool:
        return self.outliers != "none" and variable.kind == Kind.NUMBER and not variable.is_class

    def limits_of(self, name: str, numbers: Floats, weights: Floats | None) -> tuple[float, float]:
        """Infinite where there is no limit. A rule that measures no spread sets none: it would leave one value."""
        if given := self.limits.get(name):
            return -np.inf if given.low is None else given.low, np.inf if given.high is None else given.high
        if self.outliers != "none":
            low, high = _by_rule(self.outliers, self.cutoff or CUTOFFS[self.outliers], numbers, weights)
            if low < high:
                return float(low), float(high)
        return -np.inf, np.inf


def _by_rule(rule: Rule, cutoff: float, numbers: Floats, weights: Floats | None) -> tuple[float, float]:
    if rule == "percentiles":
        low, high = quantiles(numbers, [cutoff / 100, 1 - cutoff / 100], weights)
        return low, high
    if rule == "quartiles":
        low, high = quantiles(numbers, [0.25, 0.75], weights)
        return low - cutoff * (high - low), high + cutoff * (high - low)
    if rule == "deviations":
        center, spread = mean_and_deviation(numbers, weights)
    else:
        center = quantiles(numbers, [0.5], weights)[0]
        spread = quantiles(np.abs(numbers - center), [0.5], weights)[0]
    return center - cutoff * spread, center + cutoff * spread
