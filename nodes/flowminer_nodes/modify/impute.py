from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.columns import count_levels, is_missing, mean_and_deviation, quantiles
from flowminer.core.dataset import Dataset
from flowminer.core.errors import counted, listed
from flowminer.core.expressions.tree import Name, call
from flowminer.core.node import Context, Fit, StepNode, Tab
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.steps.derive import Derive
from flowminer.core.variables import (
    Kind,
    Level,
    Partition,
    Role,
    Value,
    Variable,
    Variables,
    chosen_variables,
    level_text,
    unused_name,
    with_role,
)
from flowminer_nodes.modify.successors import is_owed


class Impute(StepNode):
    """Fill the inputs' missing values with figures from the training rows.

    An input `x` with missing training values is replaced by `IMP_x`, and `M_x` can flag the filled rows.
    Models cope with missing values on their own; use this node to choose how they are filled.
    """

    tab = Tab.MODIFY
    icon = "mdi6.format-color-fill"
    keywords = ("missing", "fill", "null", "blank", "hp impute")

    class Settings(NodeSettings):
        interval_method: Literal["mean", "median", "constant", "none"] = setting("mean", "What fills a missing number.")
        constant: float = setting(0, "The number to fill in.", shown_when={"interval_method": ["constant"]})
        class_method: Literal["mode", "level", "none"] = setting(
            "mode", "What fills a missing class: the commonest level, or for text a new level named Unknown."
        )
        indicators: bool = setting(False, "Add an input M_x that is 1 where x was missing.")
        columns: list[str] = setting([], "Fill only these. Empty means every input.", editor="columns", advanced=True)

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        variables = inputs[0]
        # What an earlier Impute may make has no gaps, and filling it again would double the list at each node.
        gappy = [v for v in self._candidates(variables) if not (v.provisional and v.name.startswith(("IMP_", "M_")))]
        made = [new for old in gappy for new in self._new_variables(old, variables)]
        return {**variables, **{variable.name: replace(variable, provisional=True) for variable in made}}

    def fit(self, data: Dataset, context: Context) -> Fit:
        train, steps, variables, lines, empty = data.train, [], [], [], []
        stand_ins = {}
        in_training = data.partition == Partition.TRAIN.code
        for variable in self._candidates(data.variables):
            missing = int(np.count_nonzero(is_missing(data[variable.name]) & in_training))
            filled, *flags = self._new_variables(variable, data.variables)
            if not missing:
                if not is_owed(filled.name, context):
                    continue
                stand_ins[filled.name] = variable.name
                flags = [replace(flag, role=Role.REJECTED, note="No training row is missing.") for flag in flags]
            value = self._fill_value(train, variable)
            empty += [variable.name] * (value is None)
            steps.append(Derive(filled.name, call("coalesce", Name(variable.name), value)))
            steps += [Derive(flag.name, call("is_missing", Name(variable.name))) for flag in flags]
            variables += [replace(variable, role=Role.REJECTED, note=f"Replaced by {filled.name}."), filled, *flags]
            lines.append((variable.name, filled.name, "" if value is None else level_text(value), missing))
        if empty:
            context.warn(
                "nothing_to_fill_with", f"No training row has a value of {listed(empty)}, so it stays missing."
            )
        context.results.tables["imputation"] = pd.DataFrame(lines, columns=["variable", "imputed", "value", "missing"])
        context.results.headline = f"{counted(len(lines), 'input')} filled"
        return Fit(steps, variables, stand_ins)

    def _candidates(self, variables: Variables) -> list[Variable]:
        settings = self.settings
        chosen = chosen_variables(variables, settings.columns) or with_role(variables, Role.INPUT)
        methods = {True: settings.class_method, False: settings.interval_method}
        return [variable for variable in chosen if variable.kind != Kind.DATE and methods[variable.is_class] != "none"]

    def _new_variables(self, variable: Variable, taken: Variables) -> list[Variable]:
        name = variable.name
        level = Level.NOMINAL if self._adds_level(variable) else variable.level
        filled = replace(variable, name=unused_name(f"IMP_{name}", taken), level=level, note=f"{name}, filled.")
        role = Role.INPUT if variable.role == Role.INPUT else Role.REJECTED
        flag = Variable(
            unused_name(f"M_{name}", taken), role=role, level=Level.BINARY, note=f"1 where {name} is missing."
        )
        return [filled, flag] if self.settings.indicators else [filled]

    def _adds_level(self, variable: Variable) -> bool:
        return self.settings.class_method == "level" and variable.kind == Kind.TEXT

    def _fill_value(self, train: Dataset, variable: Variable) -> Value | None:
        column, method = train[variable.name], self.settings.interval_method
        if self._adds_level(variable):
            return "Unknown"
        if variable.is_class:
            counts = count_levels(column, train.weights)
            return max(counts, key=counts.__getitem__, default=None)
        if method == "constant":
            return self.settings.constant
        value = (
            mean_and_deviation(column, train.weights) if method == "mean" else quantiles(column, [0.5], train.weights)
        )[0]
        return None if np.isnan(value) else float(value)
