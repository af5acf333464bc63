from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.charts import Guide, Mark, Plot, Series
from flowminer.core.columns import Floats
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted
from flowminer.core.expressions.tree import Name, call
from flowminer.core.features import check_matrix_size, feature_matrix, profile_inputs, standard_features
from flowminer.core.node import Context, Fit, StepNode, Tab
from flowminer.core.parallel import parallel_map
from flowminer.core.sampling import counted_rows, lots, random_rows
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.steps.dense import DenseLayers, Layer
from flowminer.core.steps.derive import Derive, scratch
from flowminer.core.variables import Kind, Level, Role, Variable, Variables, chosen_variables, unused_name, with_role
from flowminer_nodes.explore.cluster import kmeans
from flowminer_nodes.explore.cluster.profiles import report_profiles

MAX_CLUSTERS = 100
_SEARCH_ROWS, _SILHOUETTE_ROWS, _MAP_ROWS = 3000, 1000, 3000
_MOST_CELLS, _MOST_SEARCH_CELLS = 100_000_000, 2_000_000
_SEARCH_CELLS = 500_000
"""Small tables get more random starts: as many as make up this many values."""
_WEAK_SILHOUETTE = 0.25


class Cluster(StepNode):
    """Find segments of similar rows by k-means, and describe each.

    Interval inputs are standardized and class inputs count as 0/1 columns; the target is never used.
    Every row, and any new one, gets its nearest segment in `_SEGMENT_`, numbered from the largest.
    """

    tab = Tab.EXPLORE
    icon = "mdi6.scatter-plot-outline"
    keywords = ("k-means", "kmeans", "segment", "segment profile", "unsupervised", "groups", "silhouette", "hp cluster")

    class Settings(NodeSettings):
        clusters: int | None = setting(
            None, "How many segments. Unset, the number with the best silhouette.", ge=2, le=MAX_CLUSTERS
        )
        max_clusters: int = setting(
            8, "The most segments to try.", shown_when={"clusters": [None]}, ge=2, le=MAX_CLUSTERS
        )
        columns: list[str] = setting([], "What makes rows similar. Empty means every input.", editor="columns")
        standardize: bool = setting(True, "Give each interval input equal weight, whatever its units.")
        segment_role: Literal["input", "rejected"] = setting("input", "Whether later models use the segment.")
        max_rows: int = setting(
            30_000, "Centers are fitted on a random sample of this many training rows.", advanced=True, ge=100
        )
        seed: int = seed_setting()

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        self._sources(inputs[0])
        segment = self._segment(inputs[0])
        return {**inputs[0], segment.name: segment}

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        fit = self.fit(data.without_test(), context)
        output = data.apply(self.id, fit.steps, fit.variables)
        if context.reporting:
            count = len(fit.steps[0].outputs)
            report_profiles(output.train, fit.variables[0].name, count, self._sources(data.variables), context)
        return output

    def fit(self, data: Dataset, context: Context) -> Fit:
        settings, train, sources = self.settings, counted_rows(data.train), self._sources(data.variables)
        sample = random_rows(train, settings.max_rows, "cluster", settings.seed)
        profiles = profile_inputs(sample, sources, context)
        if not settings.standardize:
            profiles = [replace(profile, deviation=float(profile.deviation > 0)) for profile in profiles]
        if not (features := standard_features(profiles)):
            raise DataError("No input varies in the training rows, so there is nothing to cluster. Use more rows.")
        check_matrix_size(len(data), len(features))
        sample = random_rows(sample, _MOST_CELLS // len(features), "cluster", settings.seed)
        # In random order, so that the first rows are a sample too.
        sample = sample.take(np.argsort(lots(sample.row_ids, settings.seed, "cluster")))
        points = feature_matrix(features, sample)
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        if len(sample) < len(train):
            context.note(
                "sampled",
                f"The centers are fitted on a random sample of {len(sample):,} of {len(train):,} training rows. "
                "Sizes and profiles count them all.",
            )
        searched = int(np.clip(_MOST_SEARCH_CELLS // len(features), _SEARCH_ROWS // 6, _SEARCH_ROWS))
        start = self._search(points[:searched], weights[:searched], len(train), context)
        centers = kmeans.refine(points, weights, start, 300 if len(sample) == len(train) else 30).centers
        centers = centers[
            np.argsort(-np.bincount(kmeans.nearest(points, centers), weights, len(centers)), kind="stable")
        ]
        if settings.clusters and len(centers) < settings.clusters:
            context.warn("fewer_clusters", f"The rows are too alike for more than {counted(len(centers), 'segment')}.")
        if context.reporting and len(features) > 1:
            context.results.charts["map"] = _map(points, centers, sample.row_ids.tolist(), len(train))
        context.results.headline = counted(len(centers), "segment")
        # The nearest center is the one with the highest x.c - c.c / 2, which is linear in the features.
        nearness = tuple(scratch(f"nearness {index}") for index in range(len(centers)))
        layer = Layer(centers.tolist(), (-(centers**2).sum(axis=1) / 2).tolist(), "identity")
        segment = self._segment(data.variables)
        linear = DenseLayers(tuple(feature.expression for feature in features), (layer,), nearness)
        return Fit([linear, Derive(segment.name, call("which_max", *map(Name, nearness)))], [segment])

    def _sources(self, variables: Variables) -> list[Variable]:
        chosen = chosen_variables(variables, dict.fromkeys(self.settings.columns))
        for variable in chosen:
            if variable.kind == Kind.DATE or variable.role == Role.TARGET:
                raise DataError(
                    f"'{variable.name}' is a date or the target, so it cannot define segments. Leave it out."
                )
        return chosen or with_role(variables, Role.INPUT)

    def _segment(self, variables: Variables) -> Variable:
        role, note = Role(self.settings.segment_role), f"The segment found by {self.id}."
        return Variable(unused_name("_SEGMENT_", variables), role=role, level=Level.NOMINAL, note=note)

    def _search(self, points: Floats, weights: Floats, rows: int, context: Context) -> Floats:
        """Good starting centers, as many as were asked for or as separate the rows best."""
        settings, starts = self.settings, int(np.clip(_SEARCH_CELLS // points.size, 3, 10))
        counts = (
            [settings.clusters]
            if settings.clusters
            else range(2, max(min(settings.max_clusters, len(points) - 1), 2) + 1)
        )

        def solve(count: int) -> kmeans.Solution:
            rng = np.random.default_rng([settings.seed, count])
            return kmeans.best_of(points, weights, count, 10 if settings.clusters else starts, 30, rng)

        solutions = parallel_map(solve, counts, worthwhile=points.size > 100_000)
        context.progress(0.5)
        if len(solutions) == 1 and not context.reporting:
            return solutions[0].centers
        judged = points[:_SILHOUETTE_ROWS]
        apart = kmeans.distances(judged)
        scores = [
            kmeans.silhouette(apart, kmeans.nearest(judged, s.centers), weights[: len(judged)]) for s in solutions
        ]
        best = int(np.nan_to_num(scores, nan=-1).argmax())
        if scores[best] < _WEAK_SILHOUETTE:
            context.note(
                "weak_clusters",
                f"The segments overlap (silhouette {scores[best]:.2f}): they are not natural groups.",
            )
        if context.reporting:
            total = kmeans.refine(points, weights, points[:1], 1).inertia or np.nan
            table = pd.DataFrame({"clusters": counts, "silhouette": scores})
            table["r_square"] = [1 - solution.inertia / total for solution in solutions]
            table = table.assign(chosen=table.index == best, silhouette_rows=len(judged), r_square_rows=len(points))
            _report_search(table, rows, context)
        return solutions[best].centers


def _report_search(table: pd.DataFrame, rows: int, context: Context) -> None:
    context.results.tables["cluster_counts"] = table
    if len(table) < 2:
        return
    x, chosen = table["clusters"].astype(float).tolist(), table[table["chosen"]].iloc[0]
    series = [Series("silhouette", x, table["silhouette"].tolist()), Series("R-square", x, table["r_square"].tolist())]
    note = (
        f"Of {rows:,} training rows, the silhouette is from a random sample of {chosen['silhouette_rows']:,} "
        f"and R-square from {chosen['r_square_rows']:,}."
    )
    context.results.charts["cluster_counts"] = Plot(
        "Choosing the number of segments",
        "segments",
        "",
        series,
        [Guide("suggested", x=float(chosen["clusters"]))],
        x_scale="whole",
        note=note * bool(chosen["silhouette_rows"] < rows),
    )


def _map(points: Floats, centers: Floats, row_ids: list[int], rows: int) -> Plot:
    """The rows on the plane in which the centers lie furthest apart; with two, the rows' own spread adds an axis."""
    points = points[:_MAP_ROWS]
    labels, middle = kmeans.nearest(points, centers), points.mean(axis=0)
    across = np.linalg.svd(centers - centers.mean(axis=0), full_matrices=False)[2]
    offsets = points - middle
    x = offsets @ across[0]
    if len(centers) > 2:
        y = offsets @ across[1]
    else:
        rest = offsets - np.outer(x, across[0])
        y = rest @ np.linalg.svd(rest[:200], full_matrices=False)[2][0]
    series = []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        ids = [row_ids[member] for member in members]
        series.append(
            Series(f"segment {label + 1}", x[members].tolist(), y[members].tolist(), Mark.POINTS, row_ids=ids)
        )
    note = f"A random sample of {len(points):,} of {rows:,} training rows." * (len(points) < rows)
    return Plot("The segments, seen from the side that parts them most", "first axis", "second axis", series, note=note)
