"""What an input looked like in training, in brief: enough to spot unseen levels and drift in new rows."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from flowminer.core.columns import Column, Floats, count_levels, encode, is_missing, quantiles
from flowminer.core.variables import Kind, Value, Variable, level_text

MAX_LEVELS = 20_000
"""A column with more is free text or an id, where a new value is no news."""
MODERATE_DRIFT, LARGE_DRIFT = 0.1, 0.25

_TRUTHS = {"true": ("True", "true", "1"), "false": ("False", "false", "0")}
_NUMBER = re.compile(r"[-+]?[0-9]{1,15}(\.[0-9]+)?")
_COMPARED_LEVELS = 20
_ROWS_FOR_CUTS = 20_000
_CHANCE_DEVIATIONS = 3.09
"""One input in a thousand that has not drifted passes for drifted."""


@dataclass(frozen=True)
class Baseline:
    name: str
    levels: tuple[Value, ...] = ()
    """A class input's levels, commonest first."""
    has_all_levels: bool = False
    cuts: tuple[float, ...] = ()
    """An interval input's deciles."""
    counts: tuple[float, ...] = ()
    """The training rows in each of the bins that `count` uses."""

    @classmethod
    def of(cls, variable: Variable, column: Column, weights: Floats | None) -> Baseline:
        levels, cuts, complete = tuple[Value, ...](), tuple[float, ...](), False
        if variable.kind != Kind.DATE and variable.is_class:
            found = count_levels(column, weights)
            complete = len(found) <= MAX_LEVELS
            levels = tuple(sorted(found, key=lambda level: -found[level]))[: None if complete else _COMPARED_LEVELS]
        elif variable.kind == Kind.NUMBER:
            spread = slice(None, None, 1 + len(column) // _ROWS_FOR_CUTS)
            deciles = quantiles(column[spread], [tenth / 10 for tenth in range(1, 10)])
            deciles = deciles[np.isfinite(deciles)]
            # A value that fills several deciles gets a bin of its own, or a column of mostly 0 would be all one bin.
            common = deciles[1:][deciles[1:] == deciles[:-1]]
            cuts = tuple(np.union1d(deciles, np.nextafter(common, np.inf)).tolist())
        counts = cls(variable.name, levels, complete, cuts).count(column, weights).round(3)
        return cls(variable.name, levels, complete, cuts, tuple(counts.tolist()))

    @property
    def bins(self) -> int:
        return 3 + (min(len(self.levels), _COMPARED_LEVELS) if self.levels else len(self.cuts))

    def aliases(self) -> dict[str, str]:
        """What text levels turn into where another program reads them, as 007 does into 7 and TRUE into True."""
        texts = [level for level in self.levels if isinstance(level, str)] if self.has_all_levels else []
        found: dict[str, list[str]] = {}
        for level in texts:
            forms = _TRUTHS.get(level.lower(), ())
            for form in [level_text(float(level))] if _NUMBER.fullmatch(level) else forms:
                found.setdefault(form, []).append(level)
        taken = set(texts)
        return {form: levels[0] for form, levels in found.items() if len(levels) == 1 and form not in taken}

    def count(self, column: Column, weights: Floats | None = None) -> Floats:
        """The rows in each bin. The last two bins are for unseen levels and for missing values."""
        if self.levels:
            # UNSEEN and MISSING are -2 and -1, so they come first here.
            counts = np.bincount(encode(column, self.levels) + 2, weights, len(self.levels) + 2).astype(np.float64)
            (unseen, missing), common, rare = counts[:2], counts[2:][:_COMPARED_LEVELS], counts[2:][_COMPARED_LEVELS:]
            others = [rare.sum(), unseen] if self.has_all_levels else [unseen, 0]
            return np.array([*common, *others, missing])

        def total(rows: np.ndarray) -> float:
            return float(np.count_nonzero(rows) if weights is None else weights @ rows)

        absent = is_missing(column)
        reached = [total(column >= cut) for cut in self.cuts]
        counts = -np.diff([total(~absent), *reached, 0]).clip(max=0)
        return np.array([0, *counts, total(absent)] if self.has_all_levels else [*counts, 0, total(absent)]) + 0.0

    def stability_index(self, counts: Floats) -> float:
        """The population stability index of new rows' bins: 0 when their shares are those of training."""
        if not (sum(self.counts) and counts.sum()):
            return np.nan
        before, after = self._shares(counts)
        # Half a row of the larger table keeps the log of an empty bin finite.
        before, after = np.maximum([before, after], 0.5 / max(sum(self.counts), counts.sum()))
        return float((after - before) @ np.log(after / before))

    def drift(self, counts: Floats) -> str:
        """'large', 'moderate', or 'none' where the index is small or chance explains it in so few rows."""
        index = self.stability_index(counts)
        if not index >= MODERATE_DRIFT:
            return "none"
        (before, after), old, new = self._shares(counts), sum(self.counts), counts.sum()
        # Pearson's test. A bin that should hold under one row counts as one, so a lone odd row proves nothing.
        pooled, rows = (old * before + new * after) / (old + new), old * new / (old + new)
        chi_square = rows * ((after - before) ** 2 / np.maximum(pooled, 1 / rows)).sum()
        freedom = max(int(np.count_nonzero(pooled * rows >= 0.25)) - 1, 1)
        spread = 2 / (9 * freedom)
        if chi_square <= freedom * (1 - spread + _CHANCE_DEVIATIONS * spread**0.5) ** 3:  # Wilson and Hilferty
            return "none"
        return "large" if index >= LARGE_DRIFT else "moderate"

    def _shares(self, counts: Floats) -> tuple[Floats, Floats]:
        return np.array(self.counts) / sum(self.counts), counts / counts.sum()
