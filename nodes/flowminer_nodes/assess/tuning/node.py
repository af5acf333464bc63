import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import ValidationError, field_validator

from flowminer.core.charts import Guide, Mark, Plot, Series
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, suggestion
from flowminer.core.folds import fold_trials, rows_to_fold
from flowminer.core.model_node import ModelNode
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.replay import Trial
from flowminer.core.results import Action
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.statistics import TITLES, fit_statistics, headline, outcomes_by_partition
from flowminer.core.variables import Partition
from flowminer_nodes.assess.assessment.verdict import (
    Statistic,
    best_first,
    direction,
    figure,
    resolve,
    statistic_setting,
)
from flowminer_nodes.assess.tuning.search import Score, search
from flowminer_nodes.assess.tuning.space import SUGGESTED, Candidate, Space, Span, at_random, by_node, grid, grid_size

MOST_TRIALS = 5000
_MOST_PANELS = 6
_AS_IS = "(as it is)"


class Tuning(Node):
    """Search for better settings of a model or of any node on its path, and pass the best model on.

    Trials are judged on the validation rows or on folds, never on test rows. The first trial is the workflow as it
    stands, so the result is never judged worse than that. A button in the results writes the best settings back.
    """

    tab = Tab.ASSESS
    icon = "mdi6.tune"
    keywords = ("hyperparameter", "grid search", "random search", "optimize", "autotune", "autoneural")
    capabilities = ModelNode.capabilities | {Capability.NEEDS_MODELS}

    class Settings(NodeSettings):
        search: dict[str, list[Any] | Span] = setting(
            {},
            "What to try for each setting, named as max_depth or node.max_depth: a list such as [2, 4, 8], or a "
            "range such as {low = 0.01, high = 10.0, log = true}. Empty searches the model's usual settings.",
            editor="node_settings",
        )
        method: Literal["grid", "random"] = setting("grid", "Try every combination, or draw combinations at random.")
        trials: int = setting(30, "How many to draw.", shown_when={"method": ["random"]}, ge=1, le=MOST_TRIALS)
        seconds: float = setting(300, "The time budget. No trial is started that is likely to overrun it.", gt=0)
        judge_on: Literal["auto", "validation", "folds"] = setting(
            "auto", "What trials are judged on. Auto is the validation rows if there are any."
        )
        folds: int = setting(5, "How many folds.", shown_when={"judge_on": ["auto", "folds"]}, ge=2, le=100)
        statistic: Statistic = statistic_setting("best trial")
        seed: int = seed_setting()

        @field_validator("search", mode="before")
        @classmethod
        def _has_values_to_try(cls, given: Any) -> Any:
            flat: dict[str, Any] = {}
            for key, value in given.items() if isinstance(given, dict) else ():
                # TOML reads an unquoted node.setting as a table within a table.
                nested = isinstance(value, dict) and not value.keys() <= Span.model_fields.keys()
                flat |= {f"{key}.{name}": inner for name, inner in value.items()} if nested else {key: value}
            for key, value in flat.items():
                if isinstance(value, dict):
                    flat[key] = _span(key, value)
                elif not (value and isinstance(value, list | Span)):
                    raise ValueError(f"'{key}' has nothing to try. Give it a list such as [2, 4, 8], or a range.")
            return flat or given

    settings: Settings

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,), (source,) = inputs, context.input_ids
        prediction, splits = data.require_prediction(), self._splits(data, source, context)
        candidates = [{}, *self._candidates(self._space(prediction.model, source, context))]
        for candidate in candidates:
            for node, overrides in by_node(candidate).items():
                context.replay.check(node, overrides)
        scores = search(candidates, splits, prediction, self.settings.seconds, context)
        statistic = resolve(self.settings.statistic, scores[0].figures)
        order = best_first(dict(enumerate(score.figures.get(statistic, np.nan) for score in scores)), statistic)
        # Naming the model, even with its own settings, has it fitted again and so gives its size.
        best = {prediction.model: dict[str, Any]()} | by_node(candidates[order[0]])
        refit = context.replay.run(Trial([source], overrides=best, partitioning=context.partitioning))
        tuned = refit.data[source]
        if np.isin(data.part(Partition.TEST).row_ids, tuned.without_test().row_ids).any():
            raise DataError("The best settings change which rows are for the test. Search no setting of a partition.")
        context.results.size = refit.size(source)
        tuned = replace(tuned, prediction=replace(tuned.require_prediction(), model=self.id))
        if context.reporting:
            _report_trials(candidates, scores, order, statistic, context)
            context.results.texts["summary"] = _summary(candidates, scores, order[0], statistic, len(splits))
            statistics = context.results.tables["fit_statistics"] = fit_statistics(
                self.id, outcomes_by_partition(tuned)
            )
            context.results.headline = headline(statistics)
        return tuned

    def _splits(self, data: Dataset, source: str, context: Context) -> list[Trial]:
        settings = self.settings
        if settings.judge_on == "validation" and not len(data.validate):
            raise DataError(
                "There are no validation rows. Give a Partition node a validation share, or judge on folds."
            )
        if settings.judge_on != "folds" and len(data.validate):
            return [Trial([source], partitioning=context.partitioning, judged=Partition.VALIDATE)]
        return fold_trials([source], rows_to_fold([source], context), context, settings.folds, settings.seed)

    def _space(self, model: str, source: str, context: Context) -> Space:
        path, space = context.replay.path(source), {}
        wanted = self.settings.search or SUGGESTED.get(context.replay.node_type(model))
        if not wanted:
            raise DataError(f"There are no usual settings to search for '{model}'. Name some under search.")
        for key, choices in wanted.items():
            node, _, name = key.rpartition(".")
            if (node := node or model) not in path:
                raise DataError(f"'{node}' is not among the nodes that are refitted. {suggestion(node, path)}")
            space[node, name] = choices
        return space

    def _candidates(self, space: Space) -> list[Candidate]:
        if self.settings.method == "random":
            return at_random(space, self.settings.trials, self.settings.seed)
        if (size := grid_size(space)) > MOST_TRIALS:
            raise DataError(f"The grid has {size:,} trials, past the limit of {MOST_TRIALS:,}. Search at random.")
        return list(grid(space))


def _span(key: str, given: dict[str, Any]) -> Span:
    try:
        return Span(**given)
    except ValidationError:
        raise ValueError(
            f"The range for '{key}' needs the numbers low and high, rising and with log above 0, and 2 to 100 steps."
        ) from None


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _report_trials(
    candidates: Sequence[Candidate], scores: Sequence[Score], order: Sequence[int], statistic: str, context: Context
) -> None:
    results, keys = context.results, {".".join(key): key for key in candidates[-1]}
    table = results.tables["trials"] = pd.DataFrame(
        {"trial": index + 1}
        | {name: _written(candidates[index].get(key, _AS_IS)) for name, key in keys.items()}
        | {statistic: np.nan}
        | {name: value for name, value in scores[index].figures.items() if name in TITLES}
        | {"seconds": scores[index].seconds, "best": index == order[0], "problem": scores[index].error}
        for index in order
    )
    if order[0]:
        results.actions.append(Action("Use the best settings", by_node(candidates[order[0]])))
    usable = [(row, index) for row, index in enumerate(order) if index and not scores[index].error]
    results.actions += [Action("Use this trial's settings", by_node(candidates[i]), row=row) for row, i in usable]
    if failed := [score.error for score in scores if score.error]:
        context.warn("failed_trials", f"{counted(len(failed), 'trial')} of {len(scores)} failed. {failed[0]}")
    if len(scores) < len(candidates):
        context.warn(
            "out_of_time",
            f"The time ran out after {len(scores):,} of {len(candidates):,} trials; another run may get further. "
            "Allow more seconds, or search less.",
        )
    label, as_is = f"{TITLES[statistic]} ({direction(statistic)})", [Guide("as it is", y=scores[0].figures[statistic])]
    in_turn = table.dropna(subset=statistic).sort_values("trial")
    points = Series("trial", in_turn["trial"].tolist(), in_turn[statistic].tolist(), Mark.POINTS)
    results.charts["trials"] = Plot("The trials", "trial", label, [points], as_is, x_scale="whole")
    tried, panels = sorted(index for _, index in usable), []
    for name, key in list(keys.items())[:_MOST_PANELS]:
        values = [candidates[index][key] for index in tried]
        spread = all(isinstance(value, int | float) for value in values) and len(set(values)) > 8
        figures = [scores[index].figures[statistic] for index in tried]
        panels.append(Series("trial", values if spread else list(map(_written, values)), figures, Mark.POINTS, name))
    results.charts["settings"] = Plot("The effect of each setting", "", label, panels, as_is, shared_axes=False)


def _summary(candidates: Sequence[Candidate], scores: Sequence[Score], best: int, statistic: str, splits: int) -> str:
    judged = f"{splits} folds" if splits > 1 else "the validation rows"
    before, after = (figure(scores[index].figures[statistic], statistic) for index in (0, best))
    tried = f"Of {counted(len(scores), 'trial')} judged on {judged}"
    if not best:
        return f"{tried}, none beats the present settings ({TITLES[statistic]} {before})."
    chosen = ", ".join(f"{'.'.join(key)} = {_written(value)}" for key, value in candidates[best].items())
    return (
        f"{tried}, the best has {chosen}. Its {TITLES[statistic]} is {after}, against {before} with the present "
        "settings. The best of many trials is partly lucky: for a fair figure, read the test rows or put a "
        "cross-validation after this node."
    )
