"""Models put together by hand, for what no small fit would reach."""

from flowminer.core.columns import kind_of, to_column
from flowminer.core.expressions.parser import parse
from flowminer.core.lineage import Lineage
from flowminer.core.model import Model
from flowminer.core.steps.derive import Derive
from flowminer.core.variables import Variable


def model_of(frame, *steps):
    variables = {name: Variable(name, kind_of(to_column(series))) for name, series in frame.items()}
    outputs = [name for step in steps for name in step.outputs]
    return Model.of(Lineage.start(variables).extended("test", steps), outputs, None)


def formula_model(frame, formulas):
    return model_of(frame, *(Derive(f"f{index}", parse(formula)) for index, formula in enumerate(formulas)))
