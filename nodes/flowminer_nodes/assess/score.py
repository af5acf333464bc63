from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from flowminer.core.columns import Column, kind_of
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.lineage import Lineage
from flowminer.core.model import MISSING_FLAG, UNSEEN_FLAG, Model
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.scoring import Tally, deployed_model, model_first, variables_to_read
from flowminer.core.variables import Role, Variable, Variables

_FLAGS = [
    Variable(MISSING_FLAG, role=Role.REJECTED, note="How many of the model's inputs are missing."),
    Variable(UNSEEN_FLAG, role=Role.REJECTED, note="How many of the model's inputs have a level new to it."),
]


class Score(Node):
    """Add a model's predictions to every row of another table.

    Link a model and a table of raw rows: the model brings its own transforms. Columns are matched by name,
    and no row is dropped. `_MISSING_` and `_UNSEEN_` count each row's missing inputs and new levels. The results
    show which inputs have drifted from training and, if the table has the target, how well the model fits.
    """

    tab = Tab.ASSESS
    icon = "mdi6.bullseye-arrow"
    keywords = ("predict", "apply", "deploy", "new data", "drift", "stability", "psi", "score code")
    min_inputs = max_inputs = 2
    capabilities = frozenset({Capability.NEEDS_MODELS, Capability.STARTS_PATH})

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        predicted = [[v for v in variables.values() if v.note.startswith("Predicted by")] for variables in inputs]
        model, table = (1, 0) if predicted[1] and not predicted[0] else (0, 1)
        return {**inputs[table], **{variable.name: variable for variable in (*predicted[model], *_FLAGS)}}

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        first, second = model_first(inputs)
        fitted, table, rows = inputs[first].traced(), inputs[second].traced(), len(inputs[second])
        model = deployed_model(fitted, _raw_table(context.input_ids[first], context))
        if not model.outputs:
            raise DataError("Neither of its inputs carries a model. Link a model node, and a table to score.")
        model.check_columns(list(table.variables))
        _check_not_transformed_twice(model, table)
        columns = {
            v.name: _in_training_kind(model, table[v.name], v) for v in variables_to_read(model, table.variables)
        }
        added = model.with_flags().apply(columns, rows)
        report, results = Tally.of(model, columns, added, rows).report(model), context.results
        results.tables, results.charts, results.headline = report.tables, report.charts, report.headline
        results.messages += report.messages
        return _scored(model, fitted, table, added)


def _raw_table(node: str, context: Context) -> Dataset | None:
    try:
        origin = context.replay.origin(node)
    except DataError:
        origin = None
    if origin is None or origin.lineage.steps:
        context.note("no_baseline", "The model's raw training rows cannot be traced, so drift is not measured.")
        return None
    return origin


def _check_not_transformed_twice(model: Model, table: Dataset) -> None:
    own = {bound.node for bound in model.steps}
    for variable in model.inputs:
        if shared := [bound.node for bound in table.lineage.needed_for([variable.name])[1] if bound.node in own]:
            raise DataError(
                f"'{shared[0]}' has already changed '{variable.name}' in the table to score, and the model would "
                "change it again. Link the raw table instead."
            )


def _in_training_kind(model: Model, column: Column, variable: Variable) -> Column:
    """The table's own reading stands where it has the right kind, but for training's words and codes for missing."""
    is_ready = kind_of(column) == variable.kind and not variable.spelling.missing
    return column if is_ready else model.as_in_training(pd.Series(column), variable)


def _scored(model: Model, fitted: Dataset, table: Dataset, added: dict[str, Column]) -> Dataset:
    renamed = model.displaced(list(table.variables))
    kept = [replace(v, name=renamed.get(name, name)) for name, v in table.variables.items()]
    flags = [flag for flag in _FLAGS if flag.name in added]
    variables = {v.name: v for v in (*kept, *(fitted.variables[name] for name in model.outputs), *flags)}
    columns = {renamed.get(name, name): table[name] for name in table.variables} | added
    # Later nodes may judge the model only if the table's target means what it did in training.
    prediction = model.prediction
    if prediction and (target := prediction.target).name in table.variables:
        if fitted.lineage.slots.get(target.name) == target.name and table.variable(target.name).kind == target.kind:
            variables[target.name] = target
        else:
            prediction = None
    raw = Lineage.start(variables | {variable.name: variable for variable in model.inputs})
    lineage = replace(raw, steps=model.steps, slots={**raw.slots, **model.outputs})
    return Dataset(columns, variables, np.arange(len(table)), table.partition, lineage, prediction)
