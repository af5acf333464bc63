"""A model's outcomes on a set of rows, and the fit statistics that judge it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from flowminer.core.columns import MISSING, Floats, Ints, encode
from flowminer.core.dataset import Dataset
from flowminer.core.decisions import profit_matrix
from flowminer.core.parallel import parallel_map
from flowminer.core.prediction import Prediction
from flowminer.core.ranking import Ranking, decision_rates
from flowminer.core.variables import Partition, level_text

SMALLEST_PROBABILITY = 1e-15
HIGHER_IS_BETTER = frozenset({"roc_index", "gini", "ks", "r_squared", "profit"})
AT_PRIORS = {"ase_at_priors": "ase", "profit": "profit"}
"""The statistics that weight the classes by their priors, and the row losses behind them."""
_BY_ROW = ("actual", "predicted", "weights", "row_ids", "decided")
TITLES = {
    "ase": "average squared error",
    "misclassification": "misclassification",
    "log_loss": "log loss",
    "roc_index": "ROC index",
    "gini": "Gini",
    "ks": "KS",
    "rmse": "RMSE",
    "mae": "mean absolute error",
    "r_squared": "R-square",
    "profit": "profit per row",
    "wrong_decisions": "share of wrong decisions",
    "ase_at_priors": "average squared error at the priors",
}


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Predictions beside the truth, for rows whose target is known."""

    actual: np.ndarray
    """A number, or a class's position among the predictions: UNSEEN for a class that training lacked."""
    predicted: Floats
    """One line for each class, the event first; a single line for an interval target."""
    weights: Floats | None
    row_ids: Ints
    decided: Ints | None = None
    """The class that a cutoff or a profit matrix decides on."""
    profit: Floats | None = None
    """See `profit_matrix`."""
    priors: Floats | None = None
    """The classes' true shares, where these rows may not reflect them."""
    # Not `cached_property`, whose lock in Python 3.11 would make the threads take turns.
    _known: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, data: Dataset, like: Prediction | None = None) -> Outcomes:
        """`like` gives the classes, where a refit may have met only some: the others have probability 0."""
        own = data.require_prediction()
        prediction = replace(own, classes=like.classes) if like else own
        actual = data[prediction.target.name]
        if prediction.classes:
            actual = encode(actual, prediction.classes)
        known = actual != MISSING if prediction.classes else ~np.isnan(actual)
        if data.weights is not None:
            known &= data.weights > 0
        rows = data.take(known)
        lines = [rows[name] if name in own.value_names else np.zeros(len(rows)) for name in prediction.value_names]
        outcomes = cls(actual if rows is data else actual[known], np.stack(lines), rows.weights, rows.row_ids)
        target = prediction.target
        if prediction.decides:
            decided = encode(rows[prediction.decision_name], prediction.classes)
            outcomes = replace(outcomes, decided=decided, profit=profit_matrix(prediction))
        if prediction.classes and target.priors and (target.priors_stated or not data.partition.any()):
            shares = [target.priors.get(level_text(level), 0.0) for level in prediction.classes]
            outcomes = replace(outcomes, priors=np.array(shares))
        return outcomes

    @classmethod
    def pooled(cls, parts: Sequence[Outcomes]) -> Outcomes:
        """Several sets of rows as one."""
        arrays = {name: [getattr(part, name) for part in parts] for name in _BY_ROW}
        joined: dict[str, Any] = {name: np.concatenate(a, axis=-1) for name, a in arrays.items() if a[0] is not None}
        return replace(parts[0], **joined)

    def take(self, rows: np.ndarray) -> Outcomes:
        arrays = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{name: array[..., rows] for name, array in arrays.items() if array is not None})

    def at_priors(self) -> Outcomes:
        """The same rows, weighted so that each class has its true share."""
        if self.priors is None:
            return self
        if "at_priors" not in self._known:
            rows = self.take(np.flatnonzero((self.actual >= 0) & (self.priors[self.actual.clip(min=0)] > 0)))
            weights = rows.prior_factors() * (1 if rows.weights is None else rows.weights)
            self._known["at_priors"] = replace(rows, weights=weights, priors=None)
        return self._known["at_priors"]

    def prior_factors(self) -> Floats:
        """How much more than its own weight each row counts at the priors."""
        if self.priors is None:
            return np.ones(len(self.actual))
        classes = np.where(self.actual < 0, len(self.priors), self.actual)
        counts = np.bincount(classes, self.weights, len(self.priors) + 1)
        shares = np.append(self.priors, 0) * (counts > 0)
        return shares[classes] / (shares.sum() or 1) * self.rows / counts[classes]

    @property
    def is_class(self) -> bool:
        return self.actual.dtype.kind == "i"

    @property
    def rows(self) -> float:
        return len(self.actual) if self.weights is None else float(self.weights.sum())

    @property
    def ranking(self) -> Ranking:
        """By the probability of the event."""
        return self.class_ranking(0)

    def class_ranking(self, position: int) -> Ranking:
        """One class against the rest."""
        if (key := f"ranking {position}") not in self._known:
            self._known[key] = Ranking.of(self.predicted[position], self.actual == position, self.weights)
        return self._known[key]

    @property
    def answers(self) -> Ints:
        """The decision where there is a rule, else the most probable class."""
        return self.chosen if self.decided is None else self.decided

    @property
    def chosen(self) -> Ints:
        """The most probable class; the event wins a tie."""
        if len(self.predicted) == 2:
            return (self.predicted[1] > self.predicted[0]).astype(np.intp)
        return self.predicted.argmax(axis=0)

    def row_losses(self) -> dict[str, Floats]:
        """Each row's share in the statistics that are means over rows."""
        if "losses" not in self._known:
            self._known["losses"] = self._errors() | self._decision_outcomes()
        return self._known["losses"]

    def _decision_outcomes(self) -> dict[str, Floats]:
        if self.decided is None:
            return {}
        earned = {} if self.profit is None else {"profit": self.profit[self.actual.clip(min=-1), self.decided]}
        return {"wrong_decisions": (self.decided != self.actual) * 1.0} | earned

    def _errors(self) -> dict[str, Floats]:
        if not self.is_class:
            errors = self.actual - self.predicted[0]
            return {"ase": errors**2, "mae": np.abs(errors)}
        own = np.take_along_axis(self.predicted, self.actual.clip(min=0)[None], axis=0)[0] * (self.actual >= 0)
        squares = np.einsum("kr,kr->r", self.predicted, self.predicted) - own**2
        return {
            "ase": (np.maximum(squares, 0) + (1 - own) ** 2) / len(self.predicted),
            "misclassification": (self.chosen != self.actual) * 1.0,
            "log_loss": -np.log(np.maximum(own, SMALLEST_PROBABILITY)),
        }

    def statistics(self) -> dict[str, float]:
        if "statistics" not in self._known:
            self._known["statistics"] = self._statistics()
        return dict(self._known["statistics"])

    def _statistics(self) -> dict[str, float]:
        losses = self.row_losses()
        figures = {"rows": self.rows} | {name: self.mean(values) for name, values in losses.items()}
        if self.priors is not None:
            factors = self.prior_factors()
            figures |= {name: self.mean(losses[of] * factors) for name, of in AT_PRIORS.items() if of in losses}
        if self.is_class:
            return figures | (self.ranking.statistics() if len(self.predicted) == 2 else {})
        variance = self.mean((self.actual - self.mean(self.actual)) ** 2)
        r_squared = 1 - figures["ase"] / variance if variance > 0 else np.nan
        return figures | {"rmse": figures["ase"] ** 0.5, "r_squared": r_squared}

    def confusion(self) -> Floats:
        """Rows by actual class (down) and answer (across). The last line is for classes training lacked."""
        classes = len(self.predicted)
        cells = np.where(self.actual < 0, classes, self.actual) * classes + self.answers
        return np.bincount(cells, self.weights, (classes + 1) * classes).reshape(-1, classes).astype(np.float64)

    def per_class(self, names: Sequence[str]) -> pd.DataFrame:
        """Each class against the rest."""
        confusion = self.confusion()
        hits, actual, answered = np.diag(confusion), confusion[:-1].sum(axis=1), confusion.sum(axis=0)
        rates = decision_rates((hits, actual - hits, answered - hits, self.rows - actual - answered + hits))
        if len(names) == 2 and not confusion[-1].any():
            rankings = [self.ranking, self.ranking.mirrored()]
        else:
            rankings = parallel_map(self.class_ranking, range(len(names)), worthwhile=len(self.actual) > 50_000)
        return pd.DataFrame(
            {
                "class": names,
                "rows": actual,
                "recall": rates["sensitivity"],
                "precision": rates["precision"],
                "f1": rates["f1"],
                "roc_index": [ranking.statistics()["roc_index"] for ranking in rankings],
                "average_precision": [ranking.average_precision() for ranking in rankings],
            }
        )

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights)) if len(values) else np.nan


def outcomes_by_partition(data: Dataset) -> dict[Partition, Outcomes]:
    """The outcomes in each partition that has any."""
    found = {partition: Outcomes.of(part) for partition, part in data.parts().items()}
    return {partition: outcomes for partition, outcomes in found.items() if len(outcomes.actual)}


def fit_statistics(model: str, outcomes: dict[Partition, Outcomes]) -> pd.DataFrame:
    large = any(len(part.actual) > 50_000 for part in outcomes.values())
    figures = parallel_map(Outcomes.statistics, outcomes.values(), worthwhile=large)
    return pd.DataFrame(
        {"model": model, "partition": partition.value} | line for partition, line in zip(outcomes, figures, strict=True)
    )


def headline(statistics: pd.DataFrame) -> str:
    """One model's chief figure, on its validation rows if it has any."""
    lines = statistics.set_index("partition")
    partition = next(part for part in (Partition.VALIDATE, Partition.TEST, Partition.TRAIN) if part in lines.index)
    line = lines.loc[partition].dropna()
    return f"{_chief_figure(line)} ({partition})"


def _chief_figure(line: pd.Series) -> str:
    if "profit" in line:
        return f"profit {readable(line['profit'], 3)}"
    if "roc_index" in line:
        return f"ROC {line['roc_index']:.3f}"
    if "misclassification" in line:
        return f"{1 - line['misclassification']:.1%} right"
    return f"RMSE {readable(line['rmse'])}"


def readable(number: float, digits: int = 4) -> str:
    """A number to a few significant digits, with large ones written out."""
    return f"{number:,.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number:.{digits}g}"
