from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, listed
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.parallel import parallel_map
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.statistics import HIGHER_IS_BETTER, TITLES, fit_statistics, headline, outcomes_by_partition
from flowminer.core.variables import Partition, level_text
from flowminer_nodes.assess.assessment.class_views import add_class_views
from flowminer_nodes.assess.assessment.entrant import Entrant
from flowminer_nodes.assess.assessment.interval_views import add_interval_views

Statistic = Literal[
    "auto", "ase", "misclassification", "log_loss", "roc_index", "gini", "ks", "rmse", "mae", "r_squared"
]


class Assessment(Node):
    """Compare models, name a champion and pass it on.

    The champion is chosen on the validation rows. Test rows are reported and never used to choose.
    """

    tab = Tab.ASSESS
    icon = "mdi6.trophy-outline"
    keywords = ("model comparison", "compare", "roc", "lift", "gains", "confusion", "evaluate", "champion")
    max_inputs = None
    capabilities = frozenset({Capability.NEEDS_MODELS, Capability.SCORES_ROWS, Capability.EXPORTS_SQL})

    class Settings(NodeSettings):
        statistic: Statistic = setting("auto", "What picks the champion. Auto is the average squared error.")

    settings: Settings

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        entrants = parallel_map(
            lambda pair: Entrant(*pair, outcomes_by_partition(pair[1])),
            zip(_model_names(inputs, context.input_ids), inputs, strict=True),
            worthwhile=len(inputs[0]) > 50_000,
        )
        _check_comparable(entrants)
        statistics = pd.concat(
            [fit_statistics(entrant.name, entrant.outcomes) for entrant in entrants], ignore_index=True
        )
        champion = self._champion(statistics, context)
        results = context.results
        results.champion = champion
        if context.reporting:
            results.tables["fit_statistics"] = statistics.assign(champion=statistics["model"] == champion)
            results.headline = f"{champion}: {headline(statistics[statistics['model'] == champion])}"
            (add_class_views if entrants[0].prediction.classes else add_interval_views)(entrants, results)
        return next(entrant.data for entrant in entrants if entrant.name == champion)

    def _champion(self, statistics: pd.DataFrame, context: Context) -> str:
        name = "ase" if self.settings.statistic == "auto" else self.settings.statistic
        if name not in statistics:
            offered = listed(column for column in statistics if column in TITLES)
            raise DataError(f"The statistic {name} does not apply to this target. Choose from {offered}.")
        judged = statistics[statistics["partition"] == Partition.VALIDATE]
        if judged.empty:
            judged = statistics[statistics["partition"] == Partition.TRAIN]
            context.warn(
                "champion_on_training_rows",
                "There are no validation rows, so the champion is only the closest fit to the training rows, which "
                "favors overfitting. Give a Partition node a validation share.",
            )
        figures = judged[name].to_numpy() * (-1 if name in HIGHER_IS_BETTER else 1)
        if np.isnan(figures).all():
            raise DataError(
                f"The {TITLES[name]} is undefined on rows with a single target value. Use more rows, or ase."
            )
        return judged["model"].iloc[np.nanargmin(figures)]


def _model_names(inputs: Sequence[Dataset], input_ids: Sequence[str]) -> list[str]:
    """Each model's node id, or the input's own where one model arrives by two ways."""
    if bare := [name for name, data in zip(input_ids, inputs, strict=True) if data.prediction is None]:
        raise DataError(f"The input {listed(bare)} carries no model. Link model nodes to the assessment.")
    models = [data.require_prediction().model for data in inputs]
    return [model if models.count(model) == 1 else name for model, name in zip(models, input_ids, strict=True)]


def _check_comparable(entrants: Sequence[Entrant]) -> None:
    first, *others = entrants
    for other in others:
        pair = f"'{first.name}' and '{other.name}'"
        if _aim(first) != _aim(other):
            raise DataError(
                f"{pair} predict different things: {_aim(first)}, and {_aim(other)}. Assess them separately."
            )
        for partition in (Partition.VALIDATE, Partition.TEST):
            a, b = first.outcomes.get(partition), other.outcomes.get(partition)
            if (a or b) and not (a and b and np.array_equal(a.row_ids, b.row_ids)):
                raise DataError(f"{pair} hold out different {partition} rows. Feed both from one Partition node.")


def _aim(entrant: Entrant) -> str:
    target, classes = entrant.prediction.target.name, entrant.prediction.classes
    return f"{target} ({listed(map(level_text, classes), len(classes))})" if classes else f"{target} (interval)"
