"""Typing in one case to see what a model makes of it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from flowminer.core.columns import Column, count_levels, is_missing, quantiles, relabeled
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.tree import Name, call
from flowminer.core.model import Model
from flowminer.core.results import Form, Question, Results
from flowminer.core.statistics import readable
from flowminer.core.variables import Kind, Variable, level_text

_MOST_QUESTIONS = 100
_MOST_CHOICES = 50
_ROWS_FOR_DEFAULTS = 1000


def case_form(scored: Dataset, train: Dataset) -> list[Form]:
    """A form that asks for the raw columns that the model needs, unless they are too many to type."""
    needed, _ = scored.lineage.needed_for(scored.require_prediction().names)
    if not 0 < len(needed) <= _MOST_QUESTIONS:
        return []
    head = train.take(np.arange(0, len(train), len(train) // _ROWS_FOR_DEFAULTS + 1))
    return [Form("Score one case", "Predict", [_question(variable, head) for variable in needed])]


def _question(variable: Variable, rows: Dataset) -> Question:
    name = variable.name
    if rows.lineage.slots.get(name) != name or name not in rows.columns or variable.kind == Kind.DATE:
        return Question(name, name)
    if not variable.is_class:
        (median,) = quantiles(rows[name], [0.5])
        return Question(name, name, "" if np.isnan(median) else level_text(float(f"{median:.6g}")))
    counts = {level_text(level): count for level, count in count_levels(rows[name]).items()}
    commonest = max(counts, key=counts.__getitem__, default="")
    return Question(name, name, commonest, (*counts, "") if len(counts) <= _MOST_CHOICES else ())


def typed_case(data: Dataset, answers: Mapping[str, str]) -> dict[str, Column]:
    """One raw row. A blank or absent answer is a missing value."""
    row = {}
    for name, variable in data.lineage.raw.items():
        text = answers.get(name, "").strip()
        column = relabeled(np.zeros(1, np.intp), [text or None])
        row[name] = (
            column if variable.kind == Kind.TEXT else evaluate(call(variable.kind, Name(name)), {name: column}, 1)
        )
        if text and is_missing(row[name])[0]:
            example = "12.5" if variable.kind == Kind.NUMBER else "2024-01-31"
            raise DataError(f"'{text}' is not a {variable.kind}. Write {name} like {example}, or leave it blank.")
    return row


def columns_for_case(data: Dataset, names: Sequence[str], raw: Mapping[str, Column]) -> dict[str, Column]:
    return Model.of(data.lineage, names, None).apply(raw, 1)


def case_results(scored: Dataset, raw: Mapping[str, Column]) -> Results:
    prediction = scored.require_prediction()
    values = {name: column[0] for name, column in columns_for_case(scored, prediction.names, raw).items()}
    if prediction.classes:
        chance = max(values[name] for name in prediction.value_names)
        outcome = f"{level_text(values[prediction.class_name])} (probability {chance:.3f})"
    else:
        outcome = readable(values[prediction.value_names[0]], 6)
    return Results({"prediction": pd.DataFrame([values])}, headline=f"{prediction.target.name} = {outcome}")
