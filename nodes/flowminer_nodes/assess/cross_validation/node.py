from collections.abc import Sequence
from functools import partial

import pandas as pd

from flowminer.core.dataset import Dataset
from flowminer.core.errors import counted
from flowminer.core.folds import Method, fold_trials, rows_to_fold
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.statistics import TITLES, Outcomes
from flowminer.core.variables import Partition, Variables, chosen_variables
from flowminer_nodes.assess.assessment.entrant import OUT_OF_FOLD, Entrant, model_names
from flowminer_nodes.assess.assessment.node import add_views
from flowminer_nodes.assess.assessment.verdict import Statistic, best_first, resolve, statistic_setting
from flowminer_nodes.assess.cross_validation.report import Findings, mistakes
from flowminer_nodes.assess.cross_validation.scores import held_per_fitted, score_fold


class CrossValidation(Node):
    """Judge models on every row in turn, name a champion and pass it on.

    In each fold, every model's whole path is refitted without the fold's rows: imputation, binning and selection
    too. A Partition on the path divides only the fold's training rows, and its test rows are left out altogether.
    The champion is passed on as it was fitted in the workflow.
    """

    title = "Cross-validation"
    tab = Tab.ASSESS
    icon = "mdi6.view-week-outline"
    keywords = ("k-fold", "cross validation", "resampling", "leave one out", "backtest", "start groups", "compare")
    max_inputs = None
    capabilities = frozenset({Capability.NEEDS_MODELS, Capability.SCORES_ROWS, Capability.EXPORTS_SQL})

    class Settings(NodeSettings):
        folds: int = setting(10, "How many parts the rows are cut into.", ge=2, le=1000)
        repeats: int = setting(
            1,
            "How many times the rows are dealt afresh. More steadies the figures for a small table.",
            shown_when={"method": ["auto", "stratified", "grouped"]},
            ge=1,
            le=100,
        )
        method: Method = setting(
            "auto",
            "Deal rows keeping each class's share, keep groups together, or predict each span of time from the "
            "earlier ones. Auto groups by an id that repeats, and otherwise stratifies.",
        )
        column: str | None = setting(
            None,
            "What gives the groups or the time. Unset, it is the variable with the role id or time.",
            editor="column",
            shown_when={"method": ["auto", "grouped", "time"]},
        )
        statistic: Statistic = statistic_setting("champion")
        seed: int = seed_setting()

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        chosen_variables(inputs[0], [self.settings.column] if self.settings.column else [])
        return inputs[0]

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        settings, nodes, names = self.settings, context.input_ids, model_names(inputs, context.input_ids)
        if len(inputs) == 1 and not context.reporting:
            return inputs[0]
        rows, predictions = rows_to_fold(nodes, context), [data.require_prediction() for data in inputs]
        repeats = 1 if settings.method == "time" else settings.repeats
        trials = fold_trials(
            nodes, rows, context, settings.folds, settings.seed, repeats, settings.method, settings.column
        )
        scores = context.replay.map(partial(score_fold, predictions, settings.folds * context.reporting), trials)
        folds = pd.DataFrame(
            {"model": name, "repeat": number // settings.folds + 1, "fold": number % settings.folds + 1}
            | fold[index].figures
            for index, name in enumerate(names)
            for number, fold in enumerate(scores)
        )
        statistic = resolve(settings.statistic, [name for name in folds if all(name in s.figures for s in scores[0])])
        order = best_first(dict(enumerate(folds.groupby("model", sort=False)[statistic].mean())), statistic)
        context.results.champion = names[order[0]]
        if context.reporting:
            pooled = [[fold[index].outcomes for fold in scores] for index in range(len(nodes))]
            entrants = [
                Entrant(name, node, prediction, {OUT_OF_FOLD: Outcomes.pooled(list(filter(None, outcomes)))})
                for name, node, prediction, outcomes in zip(names, nodes, predictions, pooled, strict=True)
            ]
            ranked, design = [entrants[index] for index in order], self._design(len(rows), repeats)
            Findings(folds, ranked, statistic, held_per_fitted(trials), design).add_to(context.results)
            add_views(entrants, context.results)
            context.results.tables["mistakes"] = mistakes(entrants, scores, rows, repeats)
            _explain(inputs[0], folds, repeats, context)
        return inputs[order[0]]

    def _design(self, rows: int, repeats: int) -> str:
        manner = {"time": " in time order", "grouped": " in groups"}.get(self.settings.method, "")
        again = f", repeated {repeats} times" * (repeats > 1)
        return f"cross-validation of {counted(rows, 'row')} in {self.settings.folds} folds{manner}{again}"


def _explain(data: Dataset, folds: pd.DataFrame, repeats: int, context: Context) -> None:
    if tested := len(data.part(Partition.TEST)):
        context.note("test_rows_left_out", f"The folds leave out the {counted(tested, 'test row')}, which stay unseen.")
    if repeats > 1:
        context.note("first_repeat", "The out-of-fold charts and pooled figures are those of the first repeat.")
    for statistic in ("roc_index", "r_squared"):
        if statistic in folds and folds[statistic].isna().any():
            context.note(
                "undefined_in_folds",
                f"The {TITLES[statistic]} is undefined in folds with a single target value, and its mean skips them.",
            )
