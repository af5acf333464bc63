"""Tables and charts for a class target. With more than two classes, the curves set the event against the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.charts import Grid, Guide, Heatmap, Mark, Plot, Selection, Series
from flowminer.core.columns import Floats, Ints
from flowminer.core.expressions.parser import written_name, written_value
from flowminer.core.results import Results
from flowminer.core.statistics import Outcomes
from flowminer.core.uncertainty import wilson
from flowminer.core.variables import level_text
from flowminer_nodes.assess.assessment.entrant import OUT_OF_FOLD, Entrant, each_part, labeled, showcase

_MOST_CURVE_POINTS = 400
_MOST_CLASS_CURVES = 9
_MOST_SELECTABLE_CLASSES = 30
_SCORE_BINS = 20
_ROC_AXES = ("1 − specificity", "sensitivity")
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
    lift = pd.concat(labeled(outcomes.at_priors().ranking.lift(), model, part) for model, part, outcomes in parts)
    results.tables["lift"] = lift.reset_index(drop=True)
    results.tables["confusion"] = _confusion_table(entrants)
    curves = [_roc_curve(model, part, outcomes) for model, part, outcomes in parts if outcomes.ranking.has_both_classes]
    results.charts["roc"] = Plot(f"ROC curve for {event}", *_ROC_AXES, curves, [Guide()])
    note = priors_note([outcomes for _, _, outcomes in parts])
    for name, (column, title, y_label, guide) in _LIFT_CHARTS.items():
        series = [
            Series(model, table["depth"].tolist(), table[column].tolist(), panel=part, model=model)
            for (model, part), table in lift.dropna(subset=column).groupby(["model", "partition"], sort=False)
        ]
        results.charts[name] = Plot(
            f"{title} for {event}", "depth (% of rows)", y_label, series, [guide] if guide else [], note=note
        )
    results.charts["precision_recall"] = _precision_recall(entrants, event)
    results.charts["calibration"] = _calibration(entrants, event)
    _add_profit(entrants, results)
    results.charts["confusion"] = confusion_chart(entrants)
    results.charts["score_distribution"] = _score_distribution(entrants, event)
    _add_per_class(entrants, results)


def priors_note(outcomes: Sequence[Outcomes]) -> str:
    return "The classes are weighted by their priors." * any(part.priors is not None for part in outcomes)


def spaced(rising: Floats) -> Ints:
    """Enough positions, evenly spread over these values, to draw a curve by."""
    if len(rising) <= _MOST_CURVE_POINTS:
        return np.arange(len(rising))
    wanted = np.linspace(rising[0], rising[-1], _MOST_CURVE_POINTS)
    return np.unique(np.append(np.searchsorted(rising, wanted).clip(max=len(rising) - 1), len(rising) - 1))


def _roc_curve(model: str, panel: str, outcomes: Outcomes, position: int = 0) -> Series:
    x, y = outcomes.class_ranking(position).roc()
    kept = spaced(x + y)
    return Series(model, x[kept].tolist(), y[kept].tolist(), panel=panel, model=model)


def _precision_recall(entrants: Sequence[Entrant], event: str) -> Plot:
    part, series, guides = showcase(entrants), [], []
    for entrant in entrants:
        ranking = entrant.outcomes[part].at_priors().ranking
        if ranking.events[-1]:
            precision, recall = ranking.precision_recall()
            kept = spaced(recall + ranking.rows[1:] / ranking.rows[-1])
            # Each precision holds back to the recall before it, which makes the area the average precision.
            x, y = [0.0, *recall[kept].tolist()], [*precision[kept].tolist(), float(precision[-1])]
            series.append(Series(entrant.name, x, y, Mark.STEPS, model=entrant.name))
            guides = [Guide("no model", y=float(precision[-1]))]
    note = priors_note([entrants[0].outcomes[part]])
    return Plot(f"Precision and recall for {event} ({part})", "recall", "precision", series, guides, note=note)


def _calibration(entrants: Sequence[Entrant], event: str) -> Plot:
    part, series = showcase(entrants), []
    for entrant in entrants:
        outcomes, name = entrant.outcomes[part], entrant.name
        if not outcomes.at_priors().rows:
            continue
        scores, rates, rows = outcomes.at_priors().ranking.calibration(int(np.clip(outcomes.rows // 25, 4, 10)))
        # Reweighted rows are no binomial sample, so they get no interval.
        limits = list(map(wilson, rates, rows)) if outcomes.priors is None else []
        low, high = [limit.lower for limit in limits], [limit.upper for limit in limits]
        series.append(Series(name, scores.tolist(), rates.tolist(), panel=name, model=name, low=low, high=high))
    note = "On the diagonal, probabilities mean what they say. "
    note += priors_note([entrants[0].outcomes[part]]) or "Upright lines are 95% intervals."
    title = f"Calibration for {event} ({part})"
    return Plot(title, "mean predicted probability", "share that are events", series, [Guide()], note=note)


def _add_profit(entrants: Sequence[Entrant], results: Results) -> None:
    parts = [(model, part, outcomes) for model, part, outcomes in each_part(entrants) if outcomes.profit is not None]
    if not parts:
        return
    note = priors_note([outcomes for _, _, outcomes in parts])
    earned = {e.name: {part: o.statistics()["profit"] for part, o in e.outcomes.items()} for e in entrants}
    bars = [Series(name, list(by), list(by.values()), Mark.BARS, model=name) for name, by in earned.items()]
    results.charts["profit"] = Plot("Profit of each model's decisions", "", "profit per row", bars, note=note)
    prediction, curves = entrants[0].prediction, []
    if len(prediction.classes) > 2:
        return
    for model, part, outcomes in parts:
        ranking = outcomes.at_priors().ranking
        if outcomes.profit is not None and ranking.rows[-1]:
            depth = 100 * ranking.rows / ranking.rows[-1]
            kept = spaced(depth)
            profits = ranking.profits(outcomes.profit)[kept]
            curves.append(Series(model, depth[kept].tolist(), profits.tolist(), panel=part, model=model))
    title = f"Profit from deciding {level_text(prediction.classes[0])} for the highest scores"
    results.charts["cumulative_profit"] = Plot(title, "depth (% of rows)", "profit per row", curves, note=note)


def _confusion_table(entrants: Sequence[Entrant]) -> pd.DataFrame:
    classes = [*map(level_text, entrants[0].prediction.classes), "(not in training)"]
    lines = [
        (model, part, classes[actual], classes[predicted], rows)
        for model, part, outcomes in each_part(entrants)
        for (actual, predicted), rows in np.ndenumerate(outcomes.confusion())
        if rows or actual < len(classes) - 1
    ]
    return pd.DataFrame(lines, columns=["model", "partition", "actual", "predicted", "rows"])


def confusion_chart(entrants: Sequence[Entrant]) -> Heatmap:
    prediction, part = entrants[0].prediction, showcase(entrants)
    names = list(map(level_text, prediction.classes))
    grids = [
        Grid(entrant.name, entrant.outcomes[part].confusion()[:-1].tolist(), _selections(entrant, part))
        for entrant in entrants
    ]
    answer = "decided" if all(entrant.prediction.decides for entrant in entrants) else "predicted"
    return Heatmap(f"Confusion matrix ({part})", answer, f"actual {prediction.target.name}", names, names, grids)


def _selections(entrant: Entrant, part: str) -> list[list[Selection]]:
    prediction = entrant.prediction
    if part == OUT_OF_FOLD or not entrant.node or len(prediction.classes) > _MOST_SELECTABLE_CLASSES:
        return []
    actual, answer = written_name(prediction.target.name), written_name(prediction.names[-1])
    values = list(map(written_value, prediction.classes))
    return [[Selection(f"{actual} = {a} and {answer} = {p}", part, entrant.node) for p in values] for a in values]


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


def _add_per_class(entrants: Sequence[Entrant], results: Results) -> None:
    part, names = showcase(entrants), list(map(level_text, entrants[0].prediction.classes))
    tables = [labeled(entrant.outcomes[part].per_class(names), entrant.name, part) for entrant in entrants]
    results.tables["classes"] = pd.concat(tables, ignore_index=True)
    if len(names) == 2:
        return
    bars = [
        Series(entrant.name, names, table["recall"].tolist(), Mark.BARS, model=entrant.name)
        for entrant, table in zip(entrants, tables, strict=True)
    ]
    results.charts["class_recall"] = Plot(f"Share of each class that is recognized ({part})", "class", "recall", bars)
    commonest = sorted(tables[0]["rows"].nlargest(_MOST_CLASS_CURVES).index)
    curves = [
        _roc_curve(entrant.name, names[position], entrant.outcomes[part], position)
        for position in commonest
        for entrant in entrants
        if entrant.outcomes[part].class_ranking(position).has_both_classes
    ]
    note = f"The {len(commonest)} commonest of {len(names)} classes." * (len(commonest) < len(names))
    title = f"ROC curve of each class against the rest ({part})"
    results.charts["class_roc"] = Plot(title, *_ROC_AXES, curves, [Guide()], note=note)
