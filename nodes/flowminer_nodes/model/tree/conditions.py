"""A branch's condition, in words for people and as a formula for finding its rows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from flowminer.core.expressions.parser import written_name, written_value
from flowminer.core.steps.trees import Split
from flowminer.core.variables import Value, level_text


@dataclass(frozen=True)
class Condition:
    variable: str
    known: bool
    """Some values that are not missing meet it."""
    missing: bool
    low: float | None = None
    high: float | None = None
    inclusive: bool = False
    levels: tuple[Value, ...] = ()
    unless: tuple[Value, ...] | None = None
    """Where unseen levels meet it too: the levels that do not."""

    @classmethod
    def of(cls, split: Split, branch: int) -> Condition:
        own = cls(split.variable, branch < (len(split.groups) or len(split.cuts) + 1), split.missing == branch)
        if not own.known:
            return own
        if split.groups:
            others = (level for index, group in enumerate(split.groups) if index != branch for level in group)
            return replace(own, levels=split.groups[branch], unless=tuple(others) if split.unseen == branch else None)
        bounds = (None, *split.cuts, None)
        return replace(own, low=bounds[branch], high=bounds[branch + 1], inclusive=split.inclusive)

    def narrowed(self, later: Condition) -> Condition:
        """For wording: this condition together with a later one on the same variable."""
        low, high = (old if new is None else new for old, new in ((self.low, later.low), (self.high, later.high)))
        known, missing = self.known and later.known, self.missing and later.missing
        return replace(later, known=known, missing=missing, low=low, high=high, levels=self.passing(later.levels))

    def passing(self, levels: tuple[Value, ...]) -> tuple[Value, ...]:
        """Those of a later split's levels that get past this condition or, if none do, all of them."""
        named = set(self.levels if self.unless is None else self.unless)
        return tuple(level for level in levels if (level in named) == (self.unless is None)) or levels

    def words(self, mention_missing: bool = True) -> str:
        name = self.variable
        if not self.known:
            return f"{name} is missing"
        below, above = ("<=", ">") if self.inclusive else ("<", ">=")
        if self.levels:
            texts = ", ".join(map(level_text, self.levels))
            text = f"{name} = {texts}" if len(self.levels) == 1 else f"{name} in ({texts})"
        elif self.low is not None and self.high is not None:
            text = f"{level_text(self.low)} {'<' if self.inclusive else '<='} {name} {below} {level_text(self.high)}"
        elif (bound := self.high if self.low is None else self.low) is not None:
            text = f"{name} {below if self.low is None else above} {level_text(bound)}"
        else:
            text = f"{name} is not missing"
        return f"{text} or missing" if self.missing and mention_missing else text

    def formula(self) -> str:
        name, tests = written_name(self.variable), []
        if levels := self.levels if self.unless is None else self.unless:
            tests.append(
                f"{name} {'in' if self.unless is None else 'not in'} ({', '.join(map(written_value, levels))})"
            )
        if self.low is not None:
            tests.append(f"{name} {'>' if self.inclusive else '>='} {written_value(self.low)}")
        if self.high is not None:
            tests.append(f"{name} {'<=' if self.inclusive else '<'} {written_value(self.high)}")
        return f"if(is_missing({name}), {int(self.missing)}, {' and '.join(tests) or int(self.known)})"


def branch_words(path: Sequence[Condition], with_missing: Collection[str]) -> str:
    """The last condition on a path, without the levels that went another way above it."""
    last = path[-1]
    for condition in path[:-1]:
        if condition.variable == last.variable:
            last = replace(last, levels=condition.passing(last.levels))
    return last.words(last.variable in with_missing)


def rule_words(path: Iterable[Condition], with_missing: Collection[str]) -> str:
    """The conditions on a path, one for each variable. Missing values are mentioned for `with_missing`."""
    merged: dict[str, Condition] = {}
    for condition in path:
        merged[condition.variable] = merged.get(condition.variable, condition).narrowed(condition)
    texts = [
        (condition.words(name in with_missing), condition.missing and condition.known and name in with_missing)
        for name, condition in merged.items()
    ]
    return " and ".join(f"({text})" if has_or and len(texts) > 1 else text for text, has_or in texts) or "otherwise"


def path_formula(path: Iterable[Condition]) -> str:
    return " and ".join(condition.formula() for condition in path) or "1"
