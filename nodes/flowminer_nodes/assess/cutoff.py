from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from flowminer.core.charts import Guide, Plot, Series
from flowminer.core.columns import Floats
from flowminer.core.dataset import Dataset
from flowminer.core.decisions import break_even, decision_step, profit_matrix, rule_text
from flowminer.core.errors import DataError
from flowminer.core.model_node import prediction_variables
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.prediction import Prediction
from flowminer.core.ranking import decision_rates
from flowminer.core.results import Action, Results, Slider
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.statistics import Outcomes, fit_statistics, outcomes_by_partition, readable
from flowminer.core.variables import Level, Partition, Role, Variables, with_role
from flowminer_nodes.assess.assessment.class_views import confusion_chart, priors_note
from flowminer_nodes.assess.assessment.entrant import Entrant

Aim = Literal[
    "auto",
    "expected_profit",
    "profit",
    "youden",
    "f1",
    "misclassification",
    "sensitivity",
    "specificity",
    "precision",
    "share",
]
_AIMS = {
    "expected_profit": "where both decisions have the same expected profit",
    "profit": "for the highest profit",
    "youden": "for the highest sum of sensitivity and specificity",
    "f1": "for the highest F1",
    "misclassification": "for the fewest wrong decisions",
    "sensitivity": "as the highest with a sensitivity of at least {:g}%",
    "specificity": "as the lowest with a specificity of at least {:g}%",
    "precision": "as the lowest with a precision of at least {:g}%",
    "share": "as the lowest that flags at most {:g}% of the rows",
}
_CHARTED_CUTOFFS = np.linspace(0, 1, 201)


class Cutoff(Node):
    """Set the probability from which a row is decided to be the event.

    Drag the cutoff in the results, type it, or state an aim, which is pursued on the validation rows. The rule
    replaces that of any profit matrix, makes the column `D_target`, and goes into scoring and score code.
    """

    tab = Tab.ASSESS
    icon = "mdi6.tune-vertical-variant"
    keywords = ("threshold", "decision", "decisions", "profit", "cost", "sensitivity", "precision", "operating point")
    capabilities = frozenset(
        {Capability.NEEDS_MODELS, Capability.LEARNS, Capability.SCORES_ROWS, Capability.EXPORTS_SQL}
    )

    class Settings(NodeSettings):
        cutoff: float | None = setting(None, "The event's probability. Unset, the aim picks it.", ge=0, le=1)
        aim: Aim = setting(
            "auto",
            "What the cutoff is picked for. Expected profit derives it from the matrix; the others search the rows. "
            "Auto is expected profit if there is a matrix, else Youden's sum of sensitivity and specificity.",
            shown_when={"cutoff": [None]},
        )
        percent: float = setting(
            80,
            "The sensitivity, specificity or precision to reach, or the share of rows to flag.",
            shown_when={"cutoff": [None], "aim": ["sensitivity", "specificity", "precision", "share"]},
            gt=0,
            le=100,
        )

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        described = dict(inputs[0])
        for target in with_role(described, Role.TARGET)[:1]:
            name = Prediction(self.id, target).decision_name
            described[name] = replace(target, name=name, role=Role.REJECTED, level=Level.NOMINAL, provisional=True)
        return described

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        prediction = data.require_prediction()
        if len(prediction.classes) != 2:
            has = f"has {len(prediction.classes)} classes" if prediction.classes else "is interval"
            remedy = "Give it a profit matrix instead" if prediction.classes else "Remove the node"
            raise DataError(f"A cutoff decides between two classes, and '{prediction.target.name}' {has}. {remedy}.")
        context.replay.check_unseen(self.id)
        cutoff, reason = self._pick(data, context)
        decided = self._decide(data, cutoff)
        if context.reporting:
            self._report(decided, cutoff, reason, context.results)
        return decided

    def query(self, inputs: Sequence[Dataset], output: Dataset, arguments: Mapping[str, Any]) -> Results:
        """What a cutoff would do. Dragging is choosing, so it never shows test rows."""
        part, rows = _choosing_rows(output)
        cutoff = float(arguments["value"])
        decided = self._decide(rows, cutoff)
        outcomes, prediction = Outcomes.of(decided), decided.require_prediction()
        line = _rates(outcomes)
        chart = confusion_chart([Entrant(f"cutoff {cutoff:.4g}", "", prediction, {part.value: outcomes})])
        profit = f", profit {readable(line['profit'])} per row" if "profit" in line else ""
        headline = f"Flags {line['share']:.1%} of the rows and {line['sensitivity']:.1%} of the events{profit} ({part})"
        return Results({"decisions": pd.DataFrame([line])}, {"confusion": chart}, headline=headline)

    def _decide(self, data: Dataset, cutoff: float) -> Dataset:
        prediction = replace(data.require_prediction(), decides=True, cutoff=cutoff)
        decided = data.apply(self.id, [decision_step(prediction)], prediction_variables(prediction)[-1:])
        return replace(decided, prediction=prediction)

    def _pick(self, data: Dataset, context: Context) -> tuple[float, str]:
        """The cutoff, and how it came about."""
        settings, matrix = self.settings, profit_matrix(data.require_prediction())
        if settings.cutoff is not None:
            return settings.cutoff, "The cutoff was set by hand."
        aim = settings.aim if settings.aim != "auto" else "youden" if matrix is None else "expected_profit"
        reason = f"The cutoff was picked {_AIMS[aim].format(settings.percent)}"
        if "profit" in aim and matrix is None:
            raise DataError(f"The aim {aim} needs a profit or cost matrix. Give the target one, or choose another aim.")
        if aim == "expected_profit" and matrix is not None:
            return break_even(matrix), f"{reason}."
        part, rows = _choosing_rows(data)
        ranking = Outcomes.of(rows).at_priors().ranking
        if not ranking.has_both_classes:
            raise DataError(f"The {part} rows lack one of the classes, so no cutoff can be picked. Use more rows.")
        if part == Partition.TRAIN:
            context.warn(
                "cutoff_on_training_rows",
                "There are no validation rows, so the cutoff is picked on training rows, where the model looks "
                "better than it is. Give a Partition node a validation share.",
            )
        best = _best(decision_rates(ranking.cells(), matrix), aim, settings.percent / 100)
        # Halfway between two scores, so that rounding in score code cannot move a row across it.
        edges = np.concatenate([[np.nextafter(1, 2)], ranking.scores, [0]])
        middle = float(edges[best] + edges[best + 1]) / 2
        cutoff = 0.0 if best == len(ranking.scores) else middle if middle > edges[best + 1] else float(edges[best])
        return cutoff, f"{reason}, on the {'validation' if part == Partition.VALIDATE else 'training'} rows."

    def _report(self, data: Dataset, cutoff: float, reason: str, results: Results) -> None:
        prediction, outcomes, (part, _) = data.require_prediction(), outcomes_by_partition(data), _choosing_rows(data)
        lines = [{"partition": name.value, "cutoff": cutoff} | _rates(rows) for name, rows in outcomes.items()]
        results.tables["decisions"] = pd.DataFrame(lines)
        results.tables["fit_statistics"] = fit_statistics(prediction.model, outcomes)
        results.texts["summary"] = f"{rule_text(prediction)} {reason}"
        results.headline = f"cutoff {cutoff:.4g}"
        results.sliders.append(Slider("Cutoff", "cutoff", 0, 1, min(cutoff, 1)))
        if self.settings.cutoff is not None:
            results.actions.append(Action("Let the aim pick the cutoff", {self.id: {"cutoff": None}}))
        if part not in outcomes:
            return
        ranking = outcomes[part].at_priors().ranking
        flagged = np.searchsorted(-ranking.scores, -_CHARTED_CUTOFFS, "right")
        rates = decision_rates([cell[flagged] for cell in ranking.cells()], outcomes[part].profit)
        results.tables["cutoffs"] = pd.DataFrame({"partition": part.value, "cutoff": _CHARTED_CUTOFFS} | rates)
        charts = {"rates": ("sensitivity", "specificity", "precision", "share"), "profit": ("profit",)}
        for name, columns in charts.items():
            if series := [Series(c, _CHARTED_CUTOFFS.tolist(), rates[c].tolist()) for c in columns if c in rates]:
                title, label = f"{name.capitalize()} at each cutoff ({part})", "rate" if name == "rates" else "per row"
                guides, note = [Guide(results.headline, x=cutoff)], priors_note([outcomes[part]])
                results.charts[name] = Plot(title, "cutoff", label, series, guides, note=note)
        entrant = Entrant(prediction.model, self.id, prediction, {part.value: outcomes[part]})
        results.charts["confusion"] = confusion_chart([entrant])


def _choosing_rows(data: Dataset) -> tuple[Partition, Dataset]:
    return (Partition.VALIDATE, data.validate) if len(data.validate) else (Partition.TRAIN, data.train)


def _rates(outcomes: Outcomes) -> dict[str, float]:
    confusion = outcomes.at_priors().confusion()
    cells = np.array([confusion[0], confusion[1:].sum(axis=0)]).reshape(4, 1)
    return {name: float(value[0]) for name, value in decision_rates(list(cells), outcomes.profit).items()}


def _best(rates: Mapping[str, Floats], aim: str, goal: float) -> int:
    """How many of the distinct scores, from the highest down, to decide for the event."""
    if aim in ("profit", "f1"):
        return int(np.nanargmax(rates[aim]))
    if aim == "youden":
        return int(np.argmax(rates["sensitivity"] + rates["specificity"]))
    if aim == "misclassification":
        return int(np.argmin(rates["wrong_decisions"]))
    met = np.flatnonzero(rates[aim] <= goal + 1e-12 if aim == "share" else rates[aim] >= goal - 1e-12)
    if not len(met):
        raise DataError(
            f"No cutoff gives a {aim} of {goal:.0%}; the best is {np.nanmax(rates[aim]):.1%}. Ask for less."
        )
    return int(met[0] if aim == "sensitivity" else met[-1])
