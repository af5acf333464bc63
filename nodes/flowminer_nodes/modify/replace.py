from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from flowminer.core.columns import Column, count_levels, encode
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, listed
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.tree import Expression, Name, call, indicator, lookup
from flowminer.core.node import Capability, Context, Fit, StepNode, Tab
from flowminer.core.outliers import OutlierSettings
from flowminer.core.parallel import parallel_map
from flowminer.core.roles import LevelText, count_distinct
from flowminer.core.settings import setting
from flowminer.core.steps.derive import Derive
from flowminer.core.variables import Kind, Level, Value, Variable, Variables, chosen_variables, level_text
from flowminer_nodes.modify.successors import is_owed, retired, successor_name, with_owed

_PREFIX = "REP"


@dataclass
class _Draft:
    """One variable's replacement, built up change by change. Each step rewrites the new column."""

    source: Variable
    variable: Variable
    values: Column
    """The training rows as the steps so far leave them."""
    steps: list[Derive] = field(default_factory=list)
    lines: list[dict[str, Any]] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """Values to recode that no training row has."""

    @property
    def current(self) -> Name:
        return Name(self.variable.name if self.steps else self.source.name)

    def add(self, expression: Expression) -> None:
        self.values = evaluate(expression, {self.current.name: self.values}, len(self.values))
        self.steps.append(Derive(self.variable.name, expression))

    def record(self, old: str, new: Value | None, rows: int) -> None:
        names = {"variable": self.source.name, "replaced": self.variable.name}
        self.lines.append(names | {"old": old, "new": "(missing)" if new is None else level_text(new), "rows": rows})


class Replace(StepNode):
    """Cap outliers, recode values and merge rare levels.

    A changed variable `x` is replaced by `REP_x`. Recoding comes first, so that a code such as -999
    can be made missing before limits are learned from the training rows. No row is dropped.
    """

    tab = Tab.MODIFY
    icon = "mdi6.find-replace"
    keywords = ("replacement", "recode", "cap", "winsorize", "clip", "outliers", "merge levels", "rare", "map values")

    class Settings(OutlierSettings):
        outliers_become: Literal["limit", "missing"] = setting("limit", "Hold an outlier at its limit, or blank it.")
        recode: dict[str, dict[str, LevelText]] = setting(
            {}, 'New values by column and old value, as in job = { Mgr = "Office", "?" = "" }. Empty text is missing.'
        )
        rare_percent: float = setting(
            0, "Merge the levels that have under this percent of the training rows, and unseen ones.", ge=0, lt=100
        )
        rare_name: str = setting("Other", "The name of the merged level.", advanced=True, min_length=1)
        unseen: Literal["keep", "missing", "mode"] = setting(
            "keep", "What becomes of a level that no training row has, where none are merged.", advanced=True
        )

    settings: Settings

    def can(self, capability: Capability) -> bool:
        if capability == Capability.LEARNS:
            return self.settings.outliers != "none" or self._treats_levels
        return super().can(capability)

    @property
    def _treats_levels(self) -> bool:
        return self.settings.rare_percent > 0 or self.settings.unseen != "keep"

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        described = dict(inputs[0])
        for source in self._candidates(inputs[0]):
            new = replace(self._successor(source, inputs[0]), provisional=True)
            described |= {source.name: retired(source, new.name), new.name: new}
        return described

    def fit(self, data: Dataset, context: Context) -> Fit:
        train = data.train
        chosen = self._candidates(data.variables)
        candidates = with_owed(chosen, _PREFIX, data.variables, context)
        owed = candidates[len(chosen) :]
        limited = {v.name for v in (*self.settings.limited(data.variables), *filter(self.settings.has_rule_for, owed))}
        searched = {variable.name for variable in (*self.settings.searched(data.variables), *owed)}

        stand_ins = {}

        def drafted(source: Variable) -> _Draft:
            draft = _Draft(source, self._successor(source, data.variables), train[source.name])
            self._recode(draft)
            if source.name in limited:
                self._limit(draft, train)
            if source.name in searched and source.is_class and self._treats_levels:
                self._treat_levels(draft, train, context)
            if not draft.steps and (source.name in limited or is_owed(draft.variable.name, context)):
                draft.add(draft.current)
                if source.name not in limited:
                    stand_ins[draft.variable.name] = source.name
            _settle_level(draft, context)
            return replace(draft, values=draft.values[:0].copy())

        drafts = [draft for draft in parallel_map(drafted, candidates, worthwhile=len(train) > 50_000) if draft.steps]
        self._report(drafts, context)
        variables = [new for draft in drafts for new in (retired(draft.source, draft.variable.name), draft.variable)]
        return Fit([step for draft in drafts for step in draft.steps], variables, stand_ins)

    def _candidates(self, variables: Variables) -> list[Variable]:
        settings = self.settings
        classes = [
            v for v in settings.searched(variables) if v.is_class and v.kind != Kind.DATE and self._treats_levels
        ]
        chosen = [*settings.limited(variables), *classes, *chosen_variables(variables, settings.recode)]
        return list({variable.name: variable for variable in chosen}.values())

    def _successor(self, source: Variable, variables: Variables) -> Variable:
        new = replace(source, name=successor_name(_PREFIX, source, variables), note=f"{source.name}, replaced.")
        table = {level_text(old): value for old, value in self._recoding(source).items()}
        kind = Kind.TEXT if any(isinstance(value, str) for value in table.values()) else source.kind
        return _relabeled(
            replace(new, kind=kind), {old: "" if v is None else level_text(v) for old, v in table.items()}
        )

    def _recoding(self, source: Variable) -> dict[Value, Value | None]:
        """The user's table, with numbers as numbers where the column holds them."""
        given = self.settings.recode.get(source.name, {})
        if source.kind == Kind.TEXT or not given:
            return {old: new or None for old, new in given.items()}
        if source.kind == Kind.DATE:
            raise DataError(f"'{source.name}' holds dates, which cannot be recoded. Use if() in a Transform node.")
        if words := [old for old in given if _number(old) is None]:
            raise DataError(f"'{source.name}' holds numbers, so it has no value {listed(words)} to recode. Remove it.")
        if all(_number(new) is not None for new in given.values() if new):
            return {float(old): _number(new) for old, new in given.items()}
        if not source.is_class or source.name in self.settings.limits:
            raise DataError(
                f"'{source.name}' is treated as a quantity, so it can only be recoded to numbers. "
                "Make it nominal, or name its ranges with a Binning node."
            )
        return {float(old): new or None for old, new in given.items()}

    def _recode(self, draft: _Draft) -> None:
        if not (table := self._recoding(draft.source)):
            return
        found = encode(draft.values, list(table))
        for (old, new), rows in zip(table.items(), np.bincount(found[found >= 0], minlength=len(table)), strict=True):
            draft.record(level_text(old), new, rows)
            draft.absent += [level_text(old)] * (not rows)
        old_value = draft.current
        others = old_value if draft.variable.kind == draft.source.kind else call("text", old_value)
        draft.add(call("if", indicator(old_value.name, *table), lookup(old_value, table), others))

    def _limit(self, draft: _Draft, train: Dataset) -> None:
        low, high = self.settings.limits_of(draft.source.name, draft.values, train.weights)
        blanks = self.settings.outliers_become == "missing"
        held: Expression = draft.current
        for limit, sign, function, beyond in ((low, "<", "max", "less"), (high, ">", "min", "greater")):
            if np.isfinite(limit):
                rows = np.count_nonzero(draft.values < limit if sign == "<" else draft.values > limit)
                draft.record(f"{sign} {level_text(limit)}", None if blanks else limit, int(rows))
                held = (
                    call("if", call(beyond, draft.current, limit), None, held)
                    if blanks
                    else call(function, held, limit)
                )
        draft.add(held)

    def _treat_levels(self, draft: _Draft, train: Dataset, context: Context) -> None:
        settings, counts = self.settings, count_levels(draft.values, train.weights)
        least = sum(counts.values()) * settings.rare_percent / 100
        rare = [level for level, count in counts.items() if count < least]
        # A replay must give the kind of column that the full run gave, whatever is rare in its own rows.
        earlier = (context.full_run or {}).get(draft.variable.name)
        if earlier and earlier.kind == Kind.NUMBER:
            rare = []
        if rare or (earlier and earlier.kind != draft.variable.kind):
            kept = {level: level_text(level) for level, count in counts.items() if count >= least}
            rows = np.count_nonzero(encode(draft.values, rare) >= 0)
            draft.record(listed(map(level_text, rare), 20), settings.rare_name, int(rows))
            draft.add(lookup(draft.current, kept, default=settings.rare_name))
            draft.variable = replace(draft.variable, kind=Kind.TEXT, level=Level.NOMINAL, order=())
        elif settings.unseen != "keep" and counts:
            default = max(counts, key=counts.__getitem__) if settings.unseen == "mode" else None
            draft.record("(unseen levels)", default, 0)
            draft.add(lookup(draft.current, {level: level for level in counts}, default))

    def _report(self, drafts: Sequence[_Draft], context: Context) -> None:
        for draft in drafts:
            if draft.absent:
                context.warn(
                    "nothing_to_recode",
                    f"No training row has {listed(draft.absent)} in '{draft.source.name}'. Check the spelling.",
                )
            if draft.source.profit and not draft.variable.profit:
                context.warn(
                    "profit_dropped",
                    f"Merged classes have no one profit. Give those of '{draft.variable.name}' in a Metadata node.",
                )
        if not drafts:
            context.note("nothing_to_do", "Nothing is replaced. Choose a rule for outliers, or values to recode.")
        lines = [line for draft in drafts for line in draft.lines]
        table = pd.DataFrame(lines, columns=["variable", "replaced", "old", "new", "rows"])
        context.results.tables["replacements"] = table
        context.results.headline = f"{counted(table['rows'].sum(), 'training value')} replaced"


def _relabeled(variable: Variable, table: dict[str, str]) -> Variable:
    """What the variable says of its levels, under their new names. Empty text is a level that is gone."""

    def new(level: str) -> str:
        return table.get(level, level)

    priors: dict[str, float] = {}
    for level, share in variable.priors.items():
        priors[new(level)] = priors.get(new(level), 0) + share
    priced = {level for actual, line in variable.profit.items() for level in (actual, *line)}
    keeps_profit = len(set(filter(None, map(new, priced)))) == len(priced)
    profit = {new(actual): {new(d): amount for d, amount in line.items()} for actual, line in variable.profit.items()}
    return replace(
        variable,
        event=new(variable.event) or None if variable.event else None,
        order=tuple(dict.fromkeys(filter(None, map(new, variable.order)))),
        priors={level: share / (1 - priors.get("", 0) or 1) for level, share in priors.items() if level},
        profit=profit if keeps_profit else {},
        value_labels={level: label for level, label in variable.value_labels.items() if level not in table},
    )


def _settle_level(draft: _Draft, context: Context) -> None:
    """Merging can leave a binary variable."""
    if earlier := (context.full_run or {}).get(draft.variable.name):
        draft.variable = replace(draft.variable, level=earlier.level)
    elif draft.variable.level == Level.NOMINAL and count_distinct(draft.values, 3) == 2:
        draft.variable = replace(draft.variable, level=Level.BINARY)


def _number(text: str) -> float | None:
    number = float(pd.to_numeric(text, errors="coerce"))
    return number if np.isfinite(number) else None
