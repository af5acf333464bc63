"""What sets each segment apart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flowminer.core.charts import Chart, Grid, Heatmap, Mark, Plot, Selection, Series
from flowminer.core.columns import mean_and_deviation
from flowminer.core.dataset import Dataset
from flowminer.core.expressions.parser import written_name
from flowminer.core.grouping import Groups, by_level
from flowminer.core.node import Context
from flowminer.core.parallel import parallel_map
from flowminer.core.variables import Kind, Role, Variable, with_role

_LEVELS = 20
_TRAITS = 3
_NOTABLE = 0.3
"""In standard deviations."""
_SHOWN = 20


def report_profiles(train: Dataset, name: str, count: int, inputs: Sequence[Variable], context: Context) -> None:
    """Profile the inputs and the target over every training row."""
    segments = Groups(train[name].astype(np.intp) - 1, [str(number) for number in range(1, count + 1)])
    variables = [*inputs, *(v for v in with_role(train.variables, Role.TARGET) if v.kind != Kind.DATE)]
    parts = parallel_map(lambda v: _profile(train, v, segments), variables, worthwhile=len(train) > 50_000)
    profiles, sizes = pd.concat(parts, ignore_index=True), segments.totals(train.weights)
    of_inputs = profiles[profiles["variable"].isin([variable.name for variable in inputs])]
    table = pd.DataFrame({"segment": np.arange(1, count + 1), "rows": sizes, "percent": 100 * sizes / sizes.sum()})
    table["traits"] = [_traits(rows) for _, rows in of_inputs.groupby("segment")]
    context.results.tables = {
        "segments": table,
        "profiles": profiles.sort_values("segment", kind="stable", ignore_index=True),
    } | context.results.tables
    bars = Series("percent of rows", segments.labels, table["percent"].tolist(), Mark.BARS)
    charts: dict[str, Chart] = {
        "profiles": _heatmap(profiles, name, segments.labels),
        "sizes": Plot("Size of the segments", "segment", "percent of training rows", [bars]),
    }
    context.results.charts = charts | context.results.charts


def _profile(train: Dataset, variable: Variable, segments: Groups) -> pd.DataFrame:
    """Each segment's mean, or its percent of each level, and how many deviations that lies from the whole's."""
    column, weights = train[variable.name], train.weights
    with np.errstate(divide="ignore", invalid="ignore"):
        if variable.is_class:
            groups = by_level(column, variable, weights, _LEVELS)
            counts = groups.crossed(segments.codes, len(segments), weights)
            present = counts.any(axis=1)
            levels, counts = np.array(groups.labels, object)[present], counts[present]
            values, overall = 100 * counts / counts.sum(axis=0), 100 * counts.sum(axis=1) / counts.sum()
            deviations = np.sqrt(overall * (100 - overall))
        else:
            known = ~np.isnan(column) * (1.0 if weights is None else weights)
            mean, deviation = mean_and_deviation(column, weights)
            values = (segments.totals(np.where(known > 0, column, 0) * known) / segments.totals(known))[None]
            levels, overall, deviations = np.array([""], object), np.array([mean]), np.array([deviation])
        differences = (values - overall[:, None]) / deviations[:, None]
    return pd.DataFrame(
        {
            "segment": np.tile(np.arange(1, len(segments) + 1), len(levels)),
            "variable": variable.name,
            "level": levels.repeat(len(segments)),
            "statistic": "percent" if variable.is_class else "mean",
            "value": values.ravel(),
            "overall": overall.repeat(len(segments)),
            "difference": np.nan_to_num(differences.ravel(), posinf=0, neginf=0),
        }
    )


def _traits(profile: pd.DataFrame) -> str:
    strength = profile["difference"].where(profile["statistic"] == "percent", profile["difference"].abs())
    notable = profile.loc[strength[strength >= _NOTABLE].sort_values(ascending=False, kind="stable").index]
    traits = [
        f"{'high' if line.difference > 0 else 'low'} {line.variable}"
        if line.statistic == "mean"
        else f"{line.variable} often {line.level}"
        for line in notable.drop_duplicates("variable").head(_TRAITS).itertuples()
    ]
    return "; ".join(traits) or "near the average"


def _heatmap(profiles: pd.DataFrame, name: str, segments: list[str]) -> Heatmap:
    differences = profiles["difference"].to_numpy().reshape(-1, len(segments))
    labels = [
        f"{v}={level}" if level else v for v, level in profiles[["variable", "level"]].to_numpy()[:: len(segments)]
    ]
    shown = np.argsort(-np.abs(differences).max(axis=1), kind="stable")[:_SHOWN]
    selections = [Selection(f"{written_name(name)} = {segment}", "train") for segment in segments]
    note = "In standard deviations from the mean of all training rows."
    return Heatmap(
        "Segment profiles",
        "segment",
        "",
        segments,
        [labels[index] for index in shown],
        [Grid("", differences[shown].tolist(), [selections] * len(shown))],
        signed=True,
        note=note + f" The largest {_SHOWN} of {len(labels):,}." * (len(labels) > _SHOWN),
    )
