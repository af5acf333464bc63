"""Giving columns their roles and levels: the defaults, and the user's changes to them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, model_validator

from flowminer.core.columns import Column, Columns, count_levels, is_missing, kind_of
from flowminer.core.errors import DataError, listed, missing_column
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Kind, Level, Role, Variable, Variables, level_text

MAX_LEVELS = 100_000

LevelText = Annotated[
    str, BeforeValidator(lambda value: level_text(value) if isinstance(value, int | float) else value)
]
"""A level in a setting, which may be written as 1 or as "1"."""


class VariableChange(NodeSettings):
    role: Role | None = setting(None, "What the variable is used for.")
    level: Level | None = setting(None, "How its values are treated.")
    event: LevelText | None = setting(None, "The class of interest. Unset, it is the class that sorts last.")
    label: str | None = setting(None, "A longer name for people to read.")
    order: tuple[LevelText, ...] | None = setting(None, "An ordinal variable's levels, lowest first.")
    priors: dict[str, float] | None = setting(
        None, "A class target's true shares, by class, where the rows over- or understate them."
    )
    profit: dict[str, dict[str, float]] | None = setting(
        None, "What a row earns, by its actual class and then the class decided. Cells left out are 0."
    )
    cost: dict[str, dict[str, float]] | None = setting(
        None, "Instead of a profit: what a row costs, by its actual class and then the class decided."
    )

    @model_validator(mode="after")
    def _decisions_make_sense(self) -> Self:
        if self.profit and self.cost:
            raise ValueError("There is both a profit and a cost matrix. Keep one; a cost is a negative profit.")
        if self.priors and min(self.priors.values()) <= 0:
            raise ValueError("A prior is 0 or less. Give every class a positive share.")
        total = sum((self.priors or {"": 1}).values())
        if min(abs(total - 1), abs(total / 100 - 1)) > 0.011:
            raise ValueError(f"The priors add up to {total:g}. Give every class a share, adding up to 1 or to 100.")
        return self

    def fields(self) -> dict[str, Any]:
        """The new values of a `Variable`'s fields."""
        given = {key: value for key, value in self if value is not None}
        if self.priors is not None:
            shares = {level: share / sum(self.priors.values()) for level, share in self.priors.items()}
            given |= {"priors": shares, "priors_stated": bool(shares)}
        if (cost := given.pop("cost", None)) is not None and not self.profit:
            given["profit"] = {actual: {k: 0.0 - v for k, v in line.items()} for actual, line in cost.items()}
        return given


def variables_setting() -> Any:
    return setting({}, "Each variable's role, level and event, where the default will not do.", editor="variables")


def count_distinct(column: Column, limit: int) -> int:
    """How many different values there are, counting no further than `limit`."""
    for rows in (column[: limit * 50], column):
        distinct = len(pd.unique(rows[~is_missing(rows)]))
        if distinct >= limit:
            return limit
    return distinct


def default_level(column: Column) -> Level:
    kind = kind_of(column)
    if kind != Kind.DATE and count_distinct(column, 3) == 2:
        return Level.BINARY
    return Level.NOMINAL if kind == Kind.TEXT else Level.INTERVAL


def in_any_case(name: str, known: Collection[str]) -> str:
    """The name itself if it is known, or else the only known one that differs from it just in letter case."""
    twins = [] if name in known else [other for other in known if other.casefold() == name.casefold()]
    return twins[0] if len(twins) == 1 else name


def by_own_names(changes: Mapping[str, VariableChange], variables: Variables) -> dict[str, VariableChange]:
    """The changes under the table's spelling of each name. Where two meet, the exact spelling has the last word."""
    named: dict[str, VariableChange] = {}
    for name in sorted(changes, key=variables.__contains__):
        own, change = in_any_case(name, variables), changes[name]
        named[own] = named[own].model_copy(update=change.model_dump(exclude_none=True)) if own in named else change
    return named


def change_variables(variables: Variables, changes: Mapping[str, VariableChange], columns: Columns | None) -> Variables:
    """Apply the user's changes, checking them against the values if there are any yet."""
    changed = dict(variables)
    for name, change in by_own_names(changes, variables).items():
        if name not in variables:
            raise missing_column(name, variables)
        if columns is not None and variables[name].kind == Kind.TEXT:
            change = _with_own_classes(change, columns[name])
        variable = replace(variables[name], **change.fields())
        if change.order and not change.level:
            variable = replace(variable, level=Level.ORDINAL)
        _check_kind(variable)
        changed[name] = variable if columns is None else _checked_values(variable, change, columns[name])
    return changed


def _with_own_classes(change: VariableChange, column: Column) -> VariableChange:
    """Classes written in capitals, as Enterprise Miner writes them all, take the column's spelling."""
    if not (change.event or change.priors or change.profit or change.cost):
        return change
    levels = dict.fromkeys(map(level_text, count_levels(column)))

    def respelled(value: Any) -> Any:
        if isinstance(value, dict):
            return {respelled(level): respelled(inner) for level, inner in value.items()}
        return in_any_case(value, levels) if isinstance(value, str) and value.isupper() else value

    return change.model_copy(
        update={key: respelled(getattr(change, key)) for key in ("event", "priors", "profit", "cost")}
    )


def _check_kind(variable: Variable) -> None:
    name = variable.name
    if variable.kind == Kind.TEXT and variable.level == Level.INTERVAL:
        raise DataError(f"'{name}' holds text, so it cannot be interval. Make it nominal, or convert it with number().")
    if variable.role == Role.FREQUENCY and variable.kind != Kind.NUMBER:
        raise DataError(f"'{name}' does not hold numbers, so it cannot be a frequency. Give it another role.")
    if variable.kind == Kind.DATE and variable.role in (Role.INPUT, Role.TARGET):
        raise DataError(
            f"'{name}' holds dates, which models cannot use as they are. Give it the role time or rejected, "
            "and derive numbers from it in a Transform node, with year(), weekday() or days_between()."
        )


def _checked_values(variable: Variable, change: VariableChange, column: Column) -> Variable:
    name = variable.name
    if change.level == Level.BINARY and count_distinct(column, 3) > 2:
        raise DataError(f"'{name}' has more than two values, so it cannot be binary. Make it nominal.")
    is_modeled = variable.is_class and variable.role in (Role.INPUT, Role.TARGET)
    if is_modeled and len(column) > MAX_LEVELS and count_distinct(column, MAX_LEVELS + 1) > MAX_LEVELS:
        raise DataError(
            f"'{name}' has over {MAX_LEVELS:,} levels, the limit for a class {variable.role}. "
            "Give it the role id or rejected, or make it interval if it holds numbers."
        )
    if change.priors or change.profit or change.cost:
        variable = _checked_decisions(variable, change, column)
    if change.event is None:
        return variable
    if not variable.is_class:
        raise DataError(f"'{name}' is interval, so it has no event. Make it nominal, or remove the event.")
    event = change.event
    if variable.kind == Kind.NUMBER and not np.isnan(number := pd.to_numeric(event, errors="coerce")):
        event = level_text(number)
    levels = [level_text(level) for level in count_levels(column)]
    if levels and event not in levels:
        raise DataError(f"The event '{event}' is not a value of '{name}'. Choose from {listed(levels)}.")
    return replace(variable, event=event)


def _checked_decisions(variable: Variable, change: VariableChange, column: Column) -> Variable:
    name = variable.name
    if not variable.is_class:
        raise DataError(f"'{name}' is interval, so it has no priors or profit matrix. Make it nominal, or remove them.")
    levels = [level_text(level) for level in count_levels(column)]
    named = [*(change.priors or ())]
    for actual, line in (change.profit or change.cost or {}).items():
        named += [actual, *line]
    if levels and (strays := [level for level in dict.fromkeys(named) if level not in levels]):
        raise DataError(f"The priors or matrix of '{name}' name {listed(strays)}. Its classes are {listed(levels)}.")
    if change.priors and (absent := [level for level in levels if level not in change.priors]):
        raise DataError(f"The priors of '{name}' leave out {listed(absent)}. Give every class a share.")
    if levels and (change.profit or change.cost):
        lines = {actual: dict.fromkeys(levels, 0.0) | dict(line) for actual, line in variable.profit.items()}
        perverse = [actual for actual, line in lines.items() if line[actual] < max(line.values())]
        if perverse or all(len(set(line.values())) == 1 for line in lines.values()):
            raise DataError(
                f"The matrix of '{name}' does not reward the right decision for {listed(perverse or levels)}. "
                "Give what mistakes cost under cost, or what decisions earn under profit."
            )
    return variable


def variables_table(variables: Variables) -> pd.DataFrame:
    lines = [
        (v.name, v.kind.value, v.role.value, v.level.value, v.event or "", v.label, v.note) for v in variables.values()
    ]
    return pd.DataFrame(lines, columns=["variable", "type", "role", "level", "event", "label", "note"])
