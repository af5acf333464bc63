"""Putting a fitted path to work: completing its model, and reporting on the rows that it scores."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from flowminer.core.baseline import LARGE_DRIFT, MODERATE_DRIFT, Baseline
from flowminer.core.charts import Guide, ranked_bars
from flowminer.core.columns import UNSEEN, Column, Columns, Floats, count_levels, encode, is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.errors import counted, listed
from flowminer.core.lineage import Lineage
from flowminer.core.model import MISSING_FLAG, UNSEEN_FLAG, Model
from flowminer.core.parallel import parallel_map
from flowminer.core.results import Message, Results
from flowminer.core.running_fit import RunningFit
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Kind, Level, Role, Variable, level_text, with_role

_EXAMPLES = 5


def deployed_model(fitted: Dataset, origin: Dataset | None) -> Model:
    """`fitted.model` with what only new rows call for. `origin` is the raw table, for the inputs' baselines."""
    model, train = fitted.model, fitted.train
    if model.prediction and model.prediction.target.name in fitted.variables:
        names = [model.prediction.target.name, *(v.name for v in with_role(fitted.variables, Role.FREQUENCY))]
        model = replace(model, actuals=Model.of(fitted.lineage, names, None))
    if origin is None:
        return model
    raw, weights = origin.take(pd.Index(origin.row_ids).get_indexer(train.row_ids)), _population_weights(train)

    def baseline(variable: Variable) -> Baseline:
        # A Metadata node may have changed the level since the source.
        is_raw = fitted.lineage.slots.get(variable.name) == variable.name
        current = fitted.variables.get(variable.name, variable) if is_raw else variable
        current = replace(current, level=Level.NOMINAL) if variable.kind == Kind.TEXT else current
        return Baseline.of(current, raw[variable.name], weights)

    return replace(model, baselines=tuple(parallel_map(baseline, model.inputs, worthwhile=len(raw) > 50_000)))


def _population_weights(train: Dataset) -> Floats | None:
    """Weights that undo any balancing of the classes, which would otherwise pass for drift."""
    weights, target = train.weights, train.prediction.target if train.prediction else None
    if not (target and target.priors and target.name in train.variables):
        return weights
    counts = count_levels(train[target.name], weights)
    factors = [target.priors.get(level_text(level), 0) * sum(counts.values()) / rows for level, rows in counts.items()]
    balanced = np.array([*factors, 1, 1])[encode(train[target.name], list(counts))]
    return balanced if weights is None else balanced * weights


def variables_to_read(model: Model, names: Collection[str]) -> list[Variable]:
    """The model's inputs and, if a table with these columns has them, what gives the target and any frequency."""
    actuals = _available_actuals(model, names)
    return list({v.name: v for v in (*(actuals.inputs if actuals else ()), *model.inputs)}.values())


def _available_actuals(model: Model, names: Collection[str]) -> Model | None:
    if model.actuals is None:
        return None
    whole = model.actuals
    for outputs in (list(whole.outputs), list(whole.outputs)[:1]):
        actuals = Model.of(Lineage({v.name: v for v in whole.inputs}, whole.steps, whole.outputs), outputs, None)
        if all(variable.name in names for variable in actuals.inputs):
            return actuals
    return None


@dataclass
class Tally:
    """What scoring has met so far. Its size does not grow with the rows."""

    rows: int = 0
    flagged: dict[str, int] = field(default_factory=dict)
    """The rows that have each flag."""
    bins: dict[str, Floats] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)
    """A few unseen levels of each input."""
    unscored: int = 0
    fit: RunningFit = field(default_factory=RunningFit)
    messages: list[Message] = field(default_factory=list)

    @classmethod
    def of(cls, model: Model, columns: Columns, added: Columns, rows: int) -> Tally:
        """One batch, from its raw columns and those that `model.with_flags()` added."""
        flagged = {name: int(np.count_nonzero(added[name])) for name in (MISSING_FLAG, UNSEEN_FLAG) if name in added}
        tally = cls(rows, flagged)
        for baseline in model.baselines or ():
            column = columns[baseline.name]
            counts = tally.bins[baseline.name] = baseline.count(column)
            if counts[-2]:
                unseen = pd.unique(column[encode(column, baseline.levels) == UNSEEN])
                tally.examples[baseline.name] = [level_text(level) for level in unseen[:_EXAMPLES]]
        if model.prediction:
            predicted = ~is_missing(added[model.prediction.value_names[0]])
            tally.unscored = rows - int(np.count_nonzero(predicted))
            if actuals := _available_actuals(model, columns):
                truth = actuals.apply(columns, rows)
                tally.fit.add(Outcomes.of(_with_truth(model, added, truth, rows).take(predicted)))
        return tally

    def add(self, other: Tally) -> None:
        self.rows += other.rows
        self.unscored += other.unscored
        self.flagged = {name: rows + self.flagged.get(name, 0) for name, rows in other.flagged.items()}
        self.bins = {name: counts + self.bins.get(name, 0) for name, counts in other.bins.items()}
        for name, levels in other.examples.items():
            self.examples[name] = list(dict.fromkeys([*self.examples.get(name, []), *levels]))[:_EXAMPLES]
        self.fit.merge(other.fit)
        self.messages += other.messages

    def report(self, model: Model) -> Results:
        """The table `inputs`, the chart `drift`, `fit_statistics` if any row had a target, and the messages."""
        results = Results(messages=list(self.messages), headline=f"{counted(self.rows, 'row')} scored")
        if model.prediction and self.fit.rows:
            line = {"model": model.prediction.model, "partition": "score"} | self.fit.statistics()
            results.tables["fit_statistics"] = pd.DataFrame([line])
        if self.unscored:
            text = f"The model has no prediction for {counted(self.unscored, 'row')}. Check their inputs' values."
            results.messages.append(Message("warning", "rows_without_prediction", text))
        if model.baselines and self.rows:
            inputs = results.tables["inputs"] = pd.DataFrame(map(self._input_line, model.baselines))
            indexes = inputs.set_index("variable")["stability_index"].dropna().to_dict()
            bars = ranked_bars("Drift from the training rows", "Population stability index", indexes, most=15)
            note = (
                f"Drift is moderate from {MODERATE_DRIFT}, the dashed line, and large from {LARGE_DRIFT}. {bars.note}"
            )
            results.charts["drift"] = replace(bars, guides=[Guide(y=MODERATE_DRIFT)], note=note.strip())
            results.messages += self._messages(inputs)
        return results

    def _input_line(self, baseline: Baseline) -> dict[str, object]:
        counts, trained = self.bins[baseline.name], sum(baseline.counts)
        return {
            "variable": baseline.name,
            "missing": int(counts[-1]),
            "missing_percent": 100 * counts[-1] / self.rows,
            "training_missing_percent": 100 * baseline.counts[-1] / trained if trained else np.nan,
            "unseen": int(counts[-2]),
            "unseen_examples": ", ".join(self.examples.get(baseline.name, [])),
            "stability_index": baseline.stability_index(counts),
            "drift": baseline.drift(counts),
        }

    def _messages(self, inputs: pd.DataFrame) -> list[Message]:
        def named(chosen: pd.Series, by: str) -> str:
            return listed(inputs[chosen].sort_values(by, ascending=False, kind="stable")["variable"])

        messages = []
        if rows := self.flagged[MISSING_FLAG]:
            text = f"Missing values in {counted(rows, 'row')}, of {named(inputs['missing'] > 0, 'missing')}."
            messages.append(Message("note", "missing_values", f"{text} {MISSING_FLAG} counts them in each row."))
        if rows := self.flagged[UNSEEN_FLAG]:
            name, levels = next(iter(self.examples.items()))
            text = (
                f"Levels new to the model in {counted(rows, 'row')}, of {named(inputs['unseen'] > 0, 'unseen')}, "
                f"such as {name} = '{levels[0]}'. {UNSEEN_FLAG} counts them in each row."
            )
            messages.append(Message("warning", "unseen_levels", text))
        if (drifted := inputs["drift"] != "none").any():
            text = (
                f"Drifted from the training rows: {named(drifted, 'stability_index')}. "
                "Check that they are recorded as before, and consider refitting on recent rows."
            )
            messages.append(Message("warning", "drift", text))
        return messages


def _with_truth(model: Model, added: Columns, truth: dict[str, Column], rows: int) -> Dataset:
    frequencies = [Variable(name, role=Role.FREQUENCY) for name in list(truth)[1:]]
    weights = {v.name: np.clip(truth[v.name], 0, None) for v in frequencies}
    return replace(Dataset.start({**added, **truth, **weights}, frequencies, rows), prediction=model.prediction)


def model_first(inputs: Sequence[Dataset]) -> list[int]:
    """The positions of a model and of a table to score, whichever way round they were linked."""
    first, second = inputs
    carries = [(data.prediction is not None, bool(data.lineage.steps)) for data in (first, second)]
    return [1, 0] if carries[1] > carries[0] else [0, 1]
