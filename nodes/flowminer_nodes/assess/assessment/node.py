from collections.abc import Sequence

import pandas as pd

from flowminer.core.dataset import Dataset
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.parallel import parallel_map
from flowminer.core.results import Results
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.statistics import Outcomes, fit_statistics, outcomes_by_partition
from flowminer_nodes.assess.assessment.class_views import add_class_views
from flowminer_nodes.assess.assessment.comparison import add_comparison
from flowminer_nodes.assess.assessment.criteria import add_criteria
from flowminer_nodes.assess.assessment.entrant import HELD_OUT, Entrant, check_same_rows, model_names
from flowminer_nodes.assess.assessment.grounds import grounds
from flowminer_nodes.assess.assessment.interval_views import add_interval_views
from flowminer_nodes.assess.assessment.verdict import Statistic, best_first, in_brief, resolve, statistic_setting

_LARGE = 50_000


class Assessment(Node):
    """Compare models, name a champion and pass it on.

    The champion is chosen on the validation rows or, with none, on folds of the training rows. The summary says
    whether its lead is more than chance. Test rows are reported and never used to choose.
    The models must share their target and held-out rows.
    """

    tab = Tab.ASSESS
    icon = "mdi6.trophy-outline"
    keywords = ("model comparison", "compare", "roc", "lift", "gains", "confusion", "calibration", "champion", "profit")
    max_inputs = None
    capabilities = frozenset({Capability.NEEDS_MODELS, Capability.SCORES_ROWS, Capability.EXPORTS_SQL})

    class Settings(NodeSettings):
        statistic: Statistic = statistic_setting("champion")
        criteria: bool = setting(
            False, "Refit the models to measure accuracy, speed, robustness, scalability and interpretability."
        )

    settings: Settings

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        names, large = model_names(inputs, context.input_ids), len(inputs[0]) > _LARGE
        context.replay.check_unseen(self.id)
        judged = inputs if context.reporting else [data.without_test() for data in inputs]
        outcomes = parallel_map(outcomes_by_partition, judged, worthwhile=large)
        for part in HELD_OUT:
            check_same_rows(names, [by_part.get(part) for by_part in outcomes], part)
        if context.reporting:
            parallel_map(Outcomes.statistics, [o for by_part in outcomes for o in by_part.values()], worthwhile=large)
        basis, figures = grounds(inputs, outcomes, context)
        statistic = resolve(self.settings.statistic, [name for name in figures[0] if all(name in f for f in figures)])
        order = best_first({index: line[statistic] for index, line in enumerate(figures)}, statistic)
        results = context.results
        results.champion = champion = names[order[0]]
        if context.reporting:
            entrants = [
                Entrant(name, node, data.require_prediction(), {part.value: o for part, o in by_part.items()})
                for name, node, data, by_part in zip(names, context.input_ids, inputs, outcomes, strict=True)
            ]
            table = pd.concat(map(fit_statistics, names, outcomes), ignore_index=True)
            results.tables["fit_statistics"] = table.assign(champion=table["model"] == champion)
            results.headline = in_brief(champion, statistic, figures[order[0]][statistic], basis)
            add_views(entrants, results)
            add_comparison(
                [entrants[index] for index in order], statistic, basis, figures[order[0]][statistic], results
            )
            if self.settings.criteria:
                add_criteria(entrants, context)
        return inputs[order[0]]


def add_views(entrants: Sequence[Entrant], results: Results) -> None:
    (add_class_views if entrants[0].prediction.classes else add_interval_views)(entrants, results)
