from dataclasses import replace

from flowminer.core.columns import quantiles
from flowminer.core.dataset import Dataset
from flowminer.core.expressions.tree import Name, call
from flowminer.core.node import Context, Fit, StepNode, Tab
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.steps.derive import Derive
from flowminer.core.variables import Level


class Cap(StepNode):
    """Hold each interval input at or below one of its training percentiles."""

    tab = Tab.MODIFY
    icon = "mdi6.arrow-collapse-up"
    keywords = ("winsorize", "outlier", "limit")

    class Settings(NodeSettings):
        percentile: float = setting(99, "Higher values are lowered to this percentile.", gt=0, le=100)

    def fit(self, data: Dataset, context: Context) -> Fit:
        train, steps, variables = data.train, [], []
        for variable in data.inputs(Level.INTERVAL):
            (limit,) = quantiles(train[variable.name], [self.settings.percentile / 100], train.weights)
            steps.append(Derive(variable.name, call("min", Name(variable.name), limit)))
            variables.append(replace(variable, note=f"Capped at {limit:g}."))
        context.results.headline = f"{len(steps)} capped"
        return Fit(steps, variables)
