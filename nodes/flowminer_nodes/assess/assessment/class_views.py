"""Tables and charts for a class target. With more than two classes, the curves set the event against the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.charts import Grid, Guide, Heatmap, Mark, Plot, Selection, Series
from flowminer.core.expressions.parser import written_name, written_value
from flowminer.core.results import Results
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import level_text
from flowminer_nodes.assess.assessment.entrant import Entrant, each_part, showcase

_MOST_CURVE_POINTS = 400
_SCORE_BINS = 20
_LIFT_CHARTS = {
    "cumulative_lift": ("cumulative_lift", "Cumulative lift", "cumulative lift", Guide("no model", y=1)),
    "lift": ("lift", "Lift", "lift", Guide("no model", y=1)),
    "response": ("response", "Response", "% of rows that are events", None),
    "captured_response": ("cumulative_captured", "Cumulative captured response", "% of all events", Guide()),
}


def add_class_views(entrants: Sequence[Entrant], results: Results) -> None:
    prediction = entrants[0].prediction
    event = f"{prediction.target.name} = {level_text(prediction.classes[0])}"
    parts = list(each_part(entrants))
    lift = pd.concat(_labeled(outcomes.ranking.lift(), model, part) for model, part, outcomes in parts)
    results.tables["lift"] = lift.reset_index(drop=True)
    results.tables["confusion"] = _confusion_table(entrants)
    curves = [_roc_curve(model, part, outcomes) for model, part, outcomes in parts if outcomes.ranking.has_both_classes]
    results.charts["roc"] = Plot(f"ROC curve for {event}", "1 − specificity", "sensitivity", curves, [Guide()])
    for name, (column, title, y_label, guide) in _LIFT_CHARTS.items():
        series = [
            Series(model, table["depth"].tolist(), table[column].tolist(), panel=part, model=model)
            for (model, part), table in lift.dropna(subset=column).groupby(["model", "partition"], sort=False)
        ]
        results.charts[name] = Plot(
            f"{title} for {event}", "depth (% of rows)", y_label, series, [guide] if guide else []
        )
    results.charts["confusion"] = _confusion_chart(entrants)
    results.charts["score_distribution"] = _score_distribution(entrants, event)


def _labeled(table: pd.DataFrame, model: str, partition: str) -> pd.DataFrame:
    return table.assign(model=model, partition=partition)[["model", "partition", *table]]


def _roc_curve(model: str, partition: str, outcomes: Outcomes) -> Series:
    x, y = outcomes.ranking.roc()
    if len(x) > _MOST_CURVE_POINTS:
        kept = np.unique(np.searchsorted(x + y, np.linspace(0, 2, _MOST_CURVE_POINTS)).clip(max=len(x) - 1))
        x, y = x[kept], y[kept]
    return Series(model, x.tolist(), y.tolist(), panel=partition, model=model)


def _confusion_table(entrants: Sequence[Entrant]) -> pd.DataFrame:
    classes = [*map(level_text, entrants[0].prediction.classes), "(not in training)"]
    lines = [
        (model, part, classes[actual], classes[predicted], rows)
        for model, part, outcomes in each_part(entrants)
        for (actual, predicted), rows in np.ndenumerate(outcomes.confusion())
        if rows or actual < len(classes) - 1
    ]
    return pd.DataFrame(lines, columns=["model", "partition", "actual", "predicted", "rows"])


def _confusion_chart(entrants: Sequence[Entrant]) -> Heatmap:
    prediction, partition = entrants[0].prediction, showcase(entrants)
    actual, predicted = written_name(prediction.target.name), written_name(prediction.class_name)
    values, names = list(map(written_value, prediction.classes)), list(map(level_text, prediction.classes))
    grids = [
        Grid(
            entrant.name,
            entrant.outcomes[partition].confusion()[:-1].tolist(),
            [
                [Selection(f"{actual} = {a} and {predicted} = {p}", partition, entrant.name) for p in values]
                for a in values
            ],
        )
        for entrant in entrants
    ]
    return Heatmap(
        f"Confusion matrix ({partition})", "predicted", f"actual {prediction.target.name}", names, names, grids
    )


def _score_distribution(entrants: Sequence[Entrant], event: str) -> Plot:
    partition, series = showcase(entrants), []
    centers = ((np.arange(_SCORE_BINS) + 0.5) / _SCORE_BINS).tolist()
    for entrant in entrants:
        outcomes = entrant.outcomes[partition]
        bins = (outcomes.predicted[0] * _SCORE_BINS).astype(np.intp).clip(0, _SCORE_BINS - 1)
        counts = np.bincount(2 * bins + (outcomes.actual != 0), outcomes.weights, 2 * _SCORE_BINS).reshape(-1, 2).T
        for name, rows in zip((event, "other rows"), counts, strict=True):
            series.append(Series(name, centers, (100 * rows / (rows.sum() or 1)).tolist(), Mark.BARS, entrant.name))
    return Plot(f"Score distribution ({partition})", "predicted probability", "% of the class's rows", series)
