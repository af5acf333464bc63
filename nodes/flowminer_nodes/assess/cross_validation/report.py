"""The tables, charts and summary of a cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from flowminer.core.charts import Guide, Mark, Plot, Series
from flowminer.core.columns import Floats
from flowminer.core.dataset import Dataset
from flowminer.core.errors import counted
from flowminer.core.results import Results
from flowminer.core.statistics import TITLES
from flowminer.core.uncertainty import Difference, across_folds, fold_mean
from flowminer.core.variables import Role, unused_name, with_role
from flowminer_nodes.assess.assessment.comparison import interval_chart
from flowminer_nodes.assess.assessment.entrant import OUT_OF_FOLD, Entrant
from flowminer_nodes.assess.assessment.verdict import (
    as_loss,
    bottom_line,
    direction,
    in_brief,
    in_everyday_terms,
    lead_in_words,
    with_interval,
)
from flowminer_nodes.assess.cross_validation.scores import FoldScore

_MOST_MISTAKES = 500
_MOST_INPUTS_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Findings:
    folds: pd.DataFrame
    ranked: Sequence[Entrant]
    statistic: str
    held_per_fitted: float
    design: str
    """Such as '10-fold cross-validation of 383 rows'."""

    def values(self, model: str, statistic: str) -> Floats:
        return self.folds.loc[self.folds["model"] == model, statistic].to_numpy(np.float64)

    def add_to(self, results: Results) -> None:
        means, differences, champion = self._means(), self._differences(), self.ranked[0].name
        results.tables |= {"means": means, "folds": self.folds}
        results.headline = in_brief(
            champion, self.statistic, float(np.nanmean(self.values(champion, self.statistic))), "folds"
        )
        results.texts["summary"] = self._summary()
        decisive = means[means["statistic"] == self.statistic].rename(columns={"mean": "value"})
        results.charts["intervals"] = interval_chart(decisive.assign(partition="mean of the folds"), self.statistic)
        results.charts["folds"] = self._fold_chart()
        if len(differences):
            results.tables["differences"] = differences
            results.charts["differences"] = self._difference_chart(differences)

    def _means(self) -> pd.DataFrame:
        lines = []
        for entrant in self.ranked:
            for statistic, pooled in entrant.outcomes[OUT_OF_FOLD].statistics().items():
                if statistic in TITLES:
                    values = self.values(entrant.name, statistic)
                    mean, lower, upper = fold_mean(values, self.held_per_fitted, statistic)
                    deviation, best = pd.Series(values).std(), entrant is self.ranked[0]
                    lines.append((entrant.name, statistic, mean, deviation, lower, upper, pooled, best))
        columns = ["model", "statistic", "mean", "standard_deviation", "lower", "upper", "pooled", "champion"]
        return pd.DataFrame(lines, columns=columns)

    def _gaps(self, model: str, rival: str) -> Floats:
        return self.values(model, self.statistic) - self.values(rival, self.statistic)

    def _differences(self) -> pd.DataFrame:
        lines, names = [], [entrant.name for entrant in self.ranked]
        for place, model in enumerate(names):
            for rival in names[place + 1 :]:
                gaps = self._gaps(model, rival)
                losses = as_loss(self.statistic) * gaps
                counts = (int((losses < 0).sum()), int((losses > 0).sum()))
                lines.append((model, rival, self.statistic, *across_folds(gaps, self.held_per_fitted), *counts))
        return pd.DataFrame(lines, columns=["model", "rival", "statistic", *Difference._fields, "wins", "losses"])

    def _summary(self) -> str:
        (champion, *rivals), statistic = self.ranked, self.statistic
        name, outcomes = champion.name, champion.outcomes[OUT_OF_FOLD]
        value = with_interval(fold_mean(self.values(name, statistic), self.held_per_fitted, statistic), statistic)
        stands = f"is the champion of {len(self.ranked)} models" if rivals else "is the only model"
        sentences = [
            f"'{name}' {stands} for {champion.prediction.target.name} in a {self.design}.",
            f"Over the held-out folds, its {TITLES[statistic]} is {value}; {direction(statistic)}.",
            in_everyday_terms(outcomes),
        ]
        gap = None
        for rival in rivals[:1]:
            gaps = self._gaps(name, rival.name)
            gap, wins = across_folds(gaps, self.held_per_fitted), (as_loss(statistic) * gaps < 0).sum()
            sentences.append(lead_in_words(name, rival.name, gap, statistic, outcomes.rows))
            sentences.append(f"It did better in {wins} of {counted(len(gaps), 'fold')}.")
        opening = bottom_line([entrant.name for entrant in self.ranked], gap, outcomes.rows)
        return "\n\n".join([*opening, " ".join(sentences)])

    def _fold_chart(self) -> Plot:
        series = [
            Series(
                model, np.arange(1.0, len(lines) + 1).tolist(), lines[self.statistic].tolist(), Mark.LINE, model=model
            )
            for model, lines in self.folds.groupby("model", sort=False)
        ]
        label = f"{TITLES[self.statistic]} ({direction(self.statistic)})"
        return Plot("Each held-out fold", "fold", label, series, x_scale="whole")

    def _difference_chart(self, differences: pd.DataFrame) -> Plot:
        shown = differences[differences["model"] == self.ranked[0].name]
        names, (gaps, low, high) = shown["rival"].tolist(), (shown[c].tolist() for c in Difference._fields[:3])
        points = Series("difference", names, gaps, Mark.POINTS, low=low, high=high)
        title, label = f"{self.ranked[0].name} less each rival, fold by fold", TITLES[self.statistic]
        note = "A 95% interval that crosses 0 means that the two are too close to call."
        return Plot(title, "", f"difference in {label}", [points], [Guide(y=0)], horizontal=True, note=note)


def mistakes(
    entrants: Sequence[Entrant], scores: Sequence[Sequence[FoldScore]], rows: Dataset, repeats: int
) -> pd.DataFrame:
    """The rows predicted worst out of fold, with each model's share of wrong answers or its error."""
    place, errors = pd.Index(rows.row_ids), np.zeros((len(entrants), len(rows)))
    for index, entrant in enumerate(entrants):
        outcomes = entrant.outcomes[OUT_OF_FOLD]
        if outcomes.is_class:
            wrong = place.get_indexer(np.concatenate([fold[index].wrong for fold in scores]))
            errors[index] = np.bincount(wrong, minlength=len(rows)) / repeats
        else:
            errors[index, place.get_indexer(outcomes.row_ids)] = outcomes.actual - outcomes.predicted[0]
    badness = np.abs(errors).sum(axis=0)
    worst = np.argsort(-badness, kind="stable")[: min(_MOST_MISTAKES, np.count_nonzero(badness))]
    shown = [*with_role(rows.variables, Role.ID), rows.target, *rows.inputs()[:_MOST_INPUTS_SHOWN]]
    table = rows.take(worst).frame(variable.name for variable in shown).reset_index(drop=True)
    table.insert(0, unused_name("row", table), rows.row_ids[worst] + 1)
    for entrant, line in zip(entrants, errors, strict=True):
        table[unused_name(f"{entrant.name}_{'wrong' if entrant.prediction.classes else 'error'}", table)] = line[worst]
    return table
