"""The effects of a regression: how each input becomes design columns, and coefficients become a formula."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowminer.core.columns import MISSING, UNSEEN, Floats, encode
from flowminer.core.dataset import Dataset
from flowminer.core.expressions.parser import written_name, written_value
from flowminer.core.expressions.tree import Expression, Name, call, lookup
from flowminer.core.features import InputProfile
from flowminer.core.variables import level_text

# A power whose new part is a smaller share of it than this loses most of its digits to rounding.
_FAINTEST_POWER = 1e-8


@dataclass(frozen=True)
class Term:
    label: str
    expression: Expression
    written: str
    """As the equation spells it."""


@dataclass(frozen=True)
class NumberEffect:
    """An interval input with its missing flag, a power of one, or a product of two."""

    name: str
    terms: tuple[Term, ...]
    needs: tuple[str, ...] = ()

    @property
    def labels(self) -> list[str]:
        return [term.label for term in self.terms]

    def columns(self, data: Dataset) -> list[NDArray[Any]]:
        return [data.evaluate(term.expression) for term in self.terms]

    def contrasts(self) -> Floats:
        return np.eye(len(self.terms))

    def contributions(self, coefficients: Floats) -> list[Expression]:
        return [term.expression * value for term, value in zip(self.terms, coefficients, strict=True) if value]

    def written(self, coefficients: Floats) -> list[tuple[float, str]]:
        return [(value, term.written) for term, value in zip(self.terms, coefficients, strict=True)]


@dataclass(frozen=True)
class ClassEffect:
    """A class input. Missing values and pooled levels, where training has them, come before the levels."""

    profile: InputProfile
    deviation: bool
    needs: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def labels(self) -> list[str]:
        special = {MISSING: "(missing)", UNSEEN: "(other)"}
        return [
            f"{self.name}={special.get(code) or level_text(self.profile.levels[code])}" for code in self._codes[:-1]
        ]

    def columns(self, data: Dataset) -> list[NDArray[Any]]:
        codes = encode(data[self.name], self.profile.levels).astype(np.int8)
        last = (codes == self._codes[-1]).view(np.int8) * np.int8(self.deviation)
        return [(codes == code).view(np.int8) - last for code in self._codes[:-1]]

    def contrasts(self) -> Floats:
        """Turns coefficients into each level's difference from the last level."""
        return np.eye(len(self._codes) - 1) + self.deviation

    def contributions(self, coefficients: Floats) -> list[Expression]:
        """A level that training lacked gets the average row's contribution."""
        by_code = self._by_code(coefficients)
        known = [by_code[code] for code in range(len(self.profile.levels))]
        average = float(np.average(known, weights=self.profile.counts))
        table = dict(zip(self.profile.levels, known, strict=True))
        return [lookup(Name(self.name), table, by_code.get(UNSEEN, average), by_code.get(MISSING, average))]

    def written(self, coefficients: Floats) -> list[tuple[float, str]]:
        name = written_name(self.name)
        special = {MISSING: f"is_missing({name})", UNSEEN: f"({name} is a pooled level)"}
        return [
            (value, special.get(code) or f"({name} = {written_value(self.profile.levels[code])})")
            for code, value in self._by_code(coefficients).items()
        ]

    @property
    def _codes(self) -> list[int]:
        profile = self.profile
        return [MISSING] * profile.has_missing + [UNSEEN] * bool(profile.pooled) + list(range(len(profile.levels)))

    def _by_code(self, coefficients: Floats) -> dict[int, float]:
        last = -float(coefficients.sum()) if self.deviation else 0.0
        return dict(zip(self._codes, [*coefficients.tolist(), last], strict=True))


Effect = NumberEffect | ClassEffect


def build_effects(profiles: Sequence[InputProfile], degree: int, interactions: bool, deviation: bool) -> list[Effect]:
    effects: list[Effect] = []
    for profile in profiles:
        effects += [ClassEffect(profile, deviation)] if profile.variable.is_class else _powers(profile, degree)
    varying = [profile for profile in profiles if profile.deviation > 0] if interactions else []
    for a, b in itertools.combinations(varying, 2):
        x, y = _base(a, 2), _base(b, 2)
        product = Term(f"{x.label}*{y.label}", x.expression * y.expression, f"{x.written} * {y.written}")
        effects.append(NumberEffect(product.label, (product,), (a.name, b.name)))
    return effects


def _powers(profile: InputProfile, degree: int) -> list[NumberEffect]:
    name = profile.name
    value = Term(name, profile.filled, _written(profile))
    flag = Term(f"{name}=(missing)", call("is_missing", Name(name)), f"is_missing({written_name(name)})")
    effects = [NumberEffect(name, (value,) * profile.varies + (flag,) * profile.has_missing)]
    for power in range(2, degree + 1) if profile.varies else ():
        base = _base(profile, degree)
        term = Term(f"{base.label}^{power}", call("power", base.expression, power), f"{base.written}^{power}")
        effects.append(NumberEffect(term.label, (term,), (effects[-1].name,)))
    return effects


def _base(profile: InputProfile, degree: int) -> Term:
    """What is raised to powers: the input or, where it lies far from zero as years do, its distance from a middle."""
    if (profile.deviation / (abs(profile.mean) + profile.deviation)) ** degree > _FAINTEST_POWER:
        return Term(profile.name, profile.filled, _written(profile))
    middle = round(profile.mean, -math.floor(math.log10(profile.deviation)))
    less = f"{'-' if middle > 0 else '+'} {level_text(abs(middle))}"
    return Term(f"({profile.name} {less})", profile.filled - middle, f"({_written(profile)} {less})")


def _written(profile: InputProfile) -> str:
    name = written_name(profile.name)
    return f"coalesce({name}, {profile.mean:.10g})" if profile.has_missing else name
