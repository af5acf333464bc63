from collections.abc import Sequence
from itertools import count, islice, takewhile
from typing import Literal

import numpy as np
import pandas as pd

from flowminer.core.charts import Grid, Guide, Heatmap, Mark, Plot, Series
from flowminer.core.columns import Floats
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted
from flowminer.core.expressions.tree import Name, call, indicator, names_in
from flowminer.core.features import Feature, profile_inputs
from flowminer.core.node import Context, Fit, StepNode, Tab
from flowminer.core.parallel import parallel_map, row_blocks
from flowminer.core.point_charts import points_by_target
from flowminer.core.sampling import counted_rows
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.steps.dense import DenseLayers, Layer, feature_block
from flowminer.core.variables import (
    Kind,
    Role,
    Variable,
    Variables,
    chosen_variables,
    level_text,
    unused_name,
    with_role,
)
from flowminer_nodes.modify.successors import is_owed, retired

MAX_FEATURES = 3000
_BLOCKS_AT_ONCE = 8
_SHOWN_COMPONENTS, _SHOWN_LOADINGS, _SHOWN_EIGENVALUES = 8, 25, 40
_BY_VARIANCE = {"components": [None]}


class PrincipalComponents(StepNode):
    """Replace interval inputs with a few uncorrelated components that keep most of their variance.

    The components `PC_1`, `PC_2` and so on are learned from the training rows. A missing number counts as
    the training mean. Class inputs pass through, unless you name them: then each level counts as a 0/1 column.
    """

    tab = Tab.MODIFY
    icon = "mdi6.axis-arrow"
    keywords = ("pca", "princomp", "dimension reduction", "eigenvalues", "factors", "hp principal components")

    class Settings(NodeSettings):
        components: int | None = setting(None, "How many to keep. Unset, enough to explain the variance below.", ge=1)
        variance_percent: float = setting(
            95, "The percent of the variance to explain.", shown_when=_BY_VARIANCE, gt=0, le=100
        )
        max_components: int = setting(20, "The most to keep.", shown_when=_BY_VARIANCE, ge=1)
        matrix: Literal["correlation", "covariance"] = setting(
            "correlation", "Give each input equal weight, or let those with larger units weigh more."
        )
        columns: list[str] = setting([], "What to combine. Empty means every interval input.", editor="columns")
        keep_inputs: bool = setting(False, "Keep the original columns as inputs too.", advanced=True)

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        variables, sources = inputs[0], self._sources(inputs[0])
        most = self.settings.components or min(self.settings.max_components, len(sources))
        made = [
            Variable(_name(number, variables), provisional=True) for number in range(1, min(most, MAX_FEATURES) + 1)
        ]
        return {**variables, **{variable.name: variable for variable in (*self._retired(sources), *made)}}

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        output = super().run(inputs, context)
        first, second = (_name(number, inputs[0].variables) for number in (1, 2))
        if context.reporting and second in output.variables:
            context.results.charts["scores"] = points_by_target(output.train, first, second, "The first two components")
        return output

    def fit(self, data: Dataset, context: Context) -> Fit:
        train, sources = counted_rows(data.train), self._sources(data.variables)
        features = _centered_features(train, sources, context)
        means, covariance = _moments(features, train, context)
        deviations = np.sqrt(np.diag(covariance))
        scales = deviations if self.settings.matrix == "correlation" else np.ones(len(features))
        eigenvalues, vectors = _eigen(covariance / np.outer(scales, scales))
        kept = self._how_many(eigenvalues, context)
        # A replay that needs fewer components than the full run still makes the rest, as rejected columns.
        all_names = (_name(number, data.variables) for number in count(1))
        names = [*islice(all_names, kept), *takewhile(lambda name: is_owed(name, context), all_names)]
        weights = np.zeros((len(names), len(features)))
        weights[: len(features)] = (vectors / scales)[: len(names)]
        layer = Layer(weights.tolist(), (-weights @ means).tolist(), "identity")
        made = [
            Variable(name, role=Role.INPUT if index < kept else Role.REJECTED, note="A principal component.")
            for index, name in enumerate(names)
        ]
        if context.reporting:
            correlations = vectors[:kept] * np.sqrt(eigenvalues[:kept, None]) * scales / deviations
            _report_variance(eigenvalues, kept, context)
            _report_loadings(features, names[:kept], vectors[:kept], correlations, context)
        step = DenseLayers(tuple(feature.expression for feature in features), (layer,), tuple(names))
        return Fit([step], [*self._retired(sources), *made])

    def _sources(self, variables: Variables) -> list[Variable]:
        chosen = chosen_variables(variables, dict.fromkeys(self.settings.columns))
        for variable in chosen:
            if variable.kind == Kind.DATE or variable.role == Role.TARGET:
                raise DataError(
                    f"'{variable.name}' is a date or the target, so it cannot be in a component. Leave it out."
                )
        return chosen or [variable for variable in with_role(variables, Role.INPUT) if not variable.is_class]

    def _retired(self, sources: list[Variable]) -> list[Variable]:
        return [] if self.settings.keep_inputs else [retired(v, "components") for v in sources if v.role == Role.INPUT]

    def _how_many(self, eigenvalues: Floats, context: Context) -> int:
        settings = self.settings
        available = int(np.count_nonzero(eigenvalues))
        if settings.components:
            if settings.components > available:
                context.note("fewer_components", f"The inputs span only {counted(available, 'component')}.")
            return min(settings.components, available)
        reached = 100 * np.cumsum(eigenvalues) / eigenvalues.sum()
        needed = min(int(np.searchsorted(reached, settings.variance_percent - 1e-9)) + 1, available)
        if needed > settings.max_components:
            context.note(
                "component_limit",
                f"{settings.max_components} components explain {reached[settings.max_components - 1]:.1f}% of the "
                f"variance. Raise max_components to {needed} to explain {settings.variance_percent:g}%.",
            )
        return min(needed, settings.max_components)


def _name(number: int, variables: Variables) -> str:
    return unused_name(f"PC_{number}", variables)


def _centered_features(train: Dataset, sources: list[Variable], context: Context) -> list[Feature]:
    features = []
    # The profiles' own notes speak of flags for missing values, which components do not use.
    profiles = profile_inputs(train, sources, Context(context.replay))
    for profile in profiles:
        name = profile.name
        if profile.deviation > 0:
            features.append(Feature(name, name, call("coalesce", Name(name) - profile.mean, 0)))
        if len(profile.levels) > 1:
            features += [Feature(f"{name}={level_text(v)}", name, indicator(name, v)) for v in profile.levels]
    if not features:
        raise DataError("No interval input varies in the training rows. Name the columns to combine, or use more rows.")
    if len(features) > MAX_FEATURES:
        raise DataError(f"{len(features):,} columns are past the limit of {MAX_FEATURES:,}. Select variables first.")
    if gaps := sum(profile.has_missing for profile in profiles):
        context.note("filled_missing", f"Missing values in {counted(gaps, 'input')} count as the mean, or as no level.")
    return features


def _moments(features: list[Feature], train: Dataset, context: Context) -> tuple[Floats, Floats]:
    """The features' means and covariance matrix, over every training row."""
    expressions, weights = [feature.expression for feature in features], train.weights
    columns = {name: train[name] for name in names_in(*expressions)}

    def measure(block: slice) -> tuple[Floats, Floats]:
        values = feature_block(expressions, columns, block)
        weighted = values if weights is None else values * weights[block]
        return weighted.sum(axis=1), weighted @ values.T

    sums, products = np.zeros(len(features)), np.zeros((len(features), len(features)))
    blocks = row_blocks(len(train), len(features))
    for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
        context.progress(start / len(blocks))
        for block_sums, block_products in parallel_map(measure, blocks[start : start + _BLOCKS_AT_ONCE]):
            sums += block_sums
            products += block_products
    for index in np.flatnonzero(~np.isfinite(products.diagonal())):
        raise DataError(f"'{features[index].variable}' has values too large to square. Rescale it in a Transform node.")
    rows = len(train) if weights is None else weights.sum()
    return sums / rows, (products - np.outer(sums, sums) / rows) / (rows - 1 if rows > 1 else rows)


def _eigen(matrix: Floats) -> tuple[Floats, Floats]:
    """Falling eigenvalues, with rounding noise as 0, and a line for each vector whose largest entry is positive."""
    values, columns = np.linalg.eigh(matrix)
    values, vectors = values[::-1], columns.T[::-1]
    # Rounded, so that noise does not pick between entries of equal size.
    largest = vectors[np.arange(len(vectors)), np.abs(vectors).round(9).argmax(axis=1)]
    noise = values[0] * len(values) * np.finfo(float).eps * 4
    return np.where(values > noise, values, 0.0), vectors * np.sign(largest)[:, None]


def _report_variance(eigenvalues: Floats, kept: int, context: Context) -> None:
    numbers, percent = np.arange(1, len(eigenvalues) + 1), 100 * eigenvalues / eigenvalues.sum()
    table = pd.DataFrame({"component": numbers, "eigenvalue": eigenvalues, "percent": percent})
    table = context.results.tables["eigenvalues"] = table.assign(
        cumulative_percent=percent.cumsum(), kept=numbers <= kept
    )
    shown = table.head(max(_SHOWN_EIGENVALUES, kept))
    x = shown["component"].astype(float).tolist()
    series = [
        Series("each", x, shown["percent"].tolist(), Mark.BARS),
        Series("cumulative", x, shown["cumulative_percent"].tolist()),
    ]
    context.results.charts["variance"] = Plot(
        "Variance explained", "component", "percent", series, [Guide(f"{kept} kept", x=kept + 0.5)], x_scale="whole"
    )
    context.results.headline = f"{counted(kept, 'component')}, {percent[:kept].sum():.0f}%"


def _report_loadings(
    features: list[Feature], names: list[str], vectors: Floats, correlations: Floats, context: Context
) -> None:
    labels = [feature.label for feature in features]
    context.results.tables["loadings"] = pd.DataFrame({"variable": labels} | dict(zip(names, vectors, strict=True)))
    shown = correlations[:_SHOWN_COMPONENTS]
    strongest = np.sort(np.argsort(-np.abs(shown).max(axis=0), kind="stable")[:_SHOWN_LOADINGS])
    context.results.charts["loadings"] = Heatmap(
        "Correlation of inputs with components",
        "",
        "",
        names[:_SHOWN_COMPONENTS],
        [labels[index] for index in strongest],
        [Grid("", shown.T[strongest].tolist())],
        signed=True,
        note=f"The strongest {len(strongest)} of {len(labels):,} inputs." * (len(strongest) < len(labels)),
    )
