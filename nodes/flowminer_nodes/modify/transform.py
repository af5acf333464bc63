from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import field_validator

from flowminer.core.columns import MISSING, UNSEEN, Column, Floats, count_levels, encode, is_missing, mean_and_deviation
from flowminer.core.dataset import FROM_TARGET, Dataset
from flowminer.core.errors import DataError, FormulaError, counted
from flowminer.core.expressions.functions import FUNCTIONS
from flowminer.core.expressions.kinds import result_kind
from flowminer.core.expressions.parser import parse, written_name
from flowminer.core.expressions.tree import Call, Expression, names_in
from flowminer.core.node import Capability, Context, Node, StepNode, Tab
from flowminer.core.roles import default_level
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.steps.derive import Derive
from flowminer.core.variables import (
    Kind,
    Level,
    Role,
    Variable,
    Variables,
    chosen_variables,
    level_text,
    unused_name,
    with_role,
)

Method = Literal["log", "sqrt", "standardize", "range"]
_PREFIXES: dict[Method, str] = {"log": "LOG", "sqrt": "SQRT", "standardize": "STD", "range": "RANGE"}


class Transform(Node):
    """Derive columns with formulas, and rescale interval variables.

    Formulas run in order, so one may use those before it. A column computed from the target starts
    out rejected. A rescaled `x` is replaced by `LOG_x`, `SQRT_x`, `STD_x` or `RANGE_x`. The log is
    ln(x + 1); before a log or square root, a column with negative training values is shifted to start at 0.
    """

    tab = Tab.MODIFY
    icon = "mdi6.function-variant"
    keywords = (
        "formula",
        "derive",
        "compute",
        "log",
        "normalize",
        "standardize",
        "scale",
        "transform variables",
        "hp transform",
    )
    capabilities = StepNode.capabilities

    class Settings(NodeSettings):
        formulas: dict[str, str] = setting({}, "New columns by name, as in total = midterm + final.", editor="formulas")
        method: Literal["none"] | Method = setting(
            "none", "Rescale: log, square root, mean 0 and deviation 1, or 0 to 1."
        )
        columns: list[str] = setting(
            [],
            "What to rescale. Empty means every interval input.",
            editor="columns",
            shown_when={"method": list(_PREFIXES)},
        )

        @field_validator("formulas")
        @classmethod
        def _formulas_can_be_read(cls, formulas: dict[str, str]) -> dict[str, str]:
            for name, formula in formulas.items():
                if not name.strip():
                    raise ValueError(f"The formula {formula} has no name. Give it one.")
                try:
                    parse(formula)
                except FormulaError as error:
                    raise ValueError(f"In the formula for '{name}': {error}") from None
            return formulas

    settings: Settings

    def can(self, capability: Capability) -> bool:
        return self.settings.method != "none" if capability == Capability.LEARNS else super().can(capability)

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        variables = dict(inputs[0])
        for _, variable in self._formulas(inputs[0]):
            variables[variable.name] = replace(variable, provisional=True)
        return variables | {variable.name: variable for pair in self._rescaled(variables) for variable in pair}

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        lines = []
        for expression, variable in self._formulas(data.variables):
            data = self._derive(data, expression, variable, context)
            lines.append((variable.name, self.settings.formulas[variable.name]))
        pairs, train, steps = self._rescaled(data.variables), data.train, []
        for old, new in pairs:
            formula = self._rescaling(written_name(old.name), train[old.name], train.weights)
            steps.append(Derive(new.name, parse(formula)))
            lines.append((new.name, formula))
        context.results.tables["formulas"] = pd.DataFrame(lines, columns=["variable", "formula"])
        context.results.headline = f"{counted(len(lines), 'column')} derived"
        return data.apply(self.id, steps, [variable for pair in pairs for variable in pair])

    def _formulas(self, given: Variables) -> Iterator[tuple[Expression, Variable]]:
        variables = dict(given)
        tainted = {target.name for target in with_role(given, Role.TARGET)}
        tainted |= {variable.name for variable in given.values() if variable.note == FROM_TARGET}
        for name, formula in self.settings.formulas.items():
            expression = parse(formula)
            try:
                kind = result_kind(expression, {v.name: v.kind for v in variables.values()}) or Kind.NUMBER
            except FormulaError as error:
                raise FormulaError(f"In the formula for '{name}': {error}") from None
            level = Level.BINARY if _is_test(expression) else Level.NOMINAL if kind == Kind.TEXT else Level.INTERVAL
            variable = Variable(name, kind, variables[name].role if name in variables else Role.INPUT, level)
            if name in variables and variables[name].kind == kind:
                variable = replace(variable, event=variables[name].event, label=variables[name].label)
            if variable.role in (Role.INPUT, Role.REJECTED) and tainted.intersection(names_in(expression)):
                variable = replace(variable, role=Role.REJECTED, note=FROM_TARGET)
                tainted.add(name)
            elif variable.role == Role.INPUT and kind == Kind.DATE:
                variable = replace(variable, role=Role.REJECTED, note="A date.")
            variables[name] = variable
            yield expression, variable

    def _derive(self, data: Dataset, expression: Expression, variable: Variable, context: Context) -> Dataset:
        name = variable.name
        derived = data.apply(self.id, [Derive(name, expression)], [variable])
        lost = is_missing(derived[name])
        for source in names_in(expression):
            lost = lost & ~is_missing(data[source])
        if lost.any() and "missing" not in self.settings.formulas[name].lower():
            context.warn(
                "undefined_values",
                f"'{name}' is missing in {counted(lost.sum(), 'row')} where its formula has no value, "
                "as with a division by zero or the log of zero. Cover those rows with if().",
            )
        if variable.role == Role.REJECTED and variable.note:
            context.note("rejected", f"'{name}' is not an input. {variable.note}")
        if not _is_test(expression):
            variable = replace(variable, level=default_level(derived.train[name]))
        if (old := data.variables.get(name)) and old.is_class and old.kind == variable.kind:
            variable = _rewritten(old, variable, data.train[name], derived.train[name], context)
        if context.full_run and name in context.full_run:
            variable = replace(variable, level=context.full_run[name].level)
        return derived.with_variables([variable])

    def _rescaled(self, variables: Variables) -> list[tuple[Variable, Variable]]:
        """Each variable to rescale, now rejected, and the one that takes its place."""
        if (method := self.settings.method) == "none":
            return []
        chosen = chosen_variables(variables, self.settings.columns)
        for variable in chosen:
            if variable.kind != Kind.NUMBER:
                raise DataError(f"'{variable.name}' does not hold numbers, so it cannot be rescaled. Leave it out.")
        pairs = []
        for old in chosen or [variable for variable in with_role(variables, Role.INPUT) if not variable.is_class]:
            new = Variable(unused_name(f"{_PREFIXES[method]}_{old.name}", variables), role=old.role, label=old.label)
            pairs.append((replace(old, role=Role.REJECTED, note=f"Replaced by {new.name}."), new))
        return pairs

    def _rescaling(self, name: str, values: Floats, weights: Floats | None) -> str:
        known = values[~np.isnan(values)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        if self.settings.method in ("log", "sqrt"):
            # A new value below the training range is held at its edge instead of turning missing.
            shifted = f"max({_less(name, min(low, 0))}, 0)"
            return f"log({shifted} + 1)" if self.settings.method == "log" else f"sqrt({shifted})"
        center, scale = (
            mean_and_deviation(values, weights) if self.settings.method == "standardize" else (low, high - low)
        )
        return f"({_less(name, np.nan_to_num(center))}) / {level_text(scale or 1)}"


def _rewritten(old: Variable, new: Variable, before: Column, after: Column, context: Context) -> Variable:
    """A class variable that a formula overwrites keeps what the user said of it, as far as that still holds."""
    levels = list(count_levels(before))
    was, now = encode(before, levels), encode(after, levels)
    if not (now == UNSEEN).any():
        new = replace(new, level=old.level, order=old.order)
        if ((was == now) | (was == MISSING) | (now == MISSING)).all():
            return replace(old, role=new.role, note=new.note)
    if old.priors or old.profit or old.order != new.order:
        context.warn(
            "classes_changed",
            f"The formula changes the classes of '{old.name}', so its priors, profits or order of levels no longer "
            "apply. Set them after this node, and balance after it too.",
        )
    return new


def _is_test(expression: Expression) -> bool:
    return isinstance(expression, Call) and FUNCTIONS[expression.function].is_test


def _less(name: str, amount: float) -> str:
    return f"{name} {'-' if amount > 0 else '+'} {level_text(abs(amount))}" if amount else name
