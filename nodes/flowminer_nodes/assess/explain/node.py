from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from flowminer.core.charts import Mark, Plot, Series
from flowminer.core.columns import is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, suggestion
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.statistics import Outcomes
from flowminer.core.variables import Kind, Variable, level_text
from flowminer_nodes.assess.explain.importance import importances
from flowminer_nodes.assess.explain.pictures import curves, regions
from flowminer_nodes.assess.explain.probe import Probe

_MOST_ROWS = 3000
_ENOUGH_OF_A_CLASS = 300
_MOST_BARS = 15
_DEPENDENCE_PANELS = 6


class Explain(Node):
    """Show what models have learned: their decision regions or fitted curves, and which inputs matter and how.

    It works on the raw columns, through every step on each model's path. Importance is how much the
    average squared error grows when one input is shuffled, on validation rows if there are any.
    """

    tab = Tab.ASSESS
    icon = "mdi6.lightbulb-on-outline"
    keywords = ("decision regions", "boundary", "fitted curve", "permutation importance", "partial dependence")
    max_inputs = None
    capabilities = frozenset({Capability.NEEDS_MODELS})

    class Settings(NodeSettings):
        x: str | None = setting(
            None, "The input across. Unset, the two most important numbers are drawn.", editor="raw_column"
        )
        y: str | None = setting(
            None, "The input up the side. Unset, with x given, the fitted curve is drawn.", editor="raw_column"
        )
        dependence: list[str] = setting(
            [], "Inputs for partial dependence. Empty means the top six.", editor="raw_columns"
        )
        seed: int = seed_setting()

    settings: Settings

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        if len({(data.require_prediction().target.name, data.require_prediction().classes) for data in inputs}) > 1:
            raise DataError("The models predict different targets. Give each target its own Explain node.")
        if not context.reporting:
            return inputs[0]
        sources = zip(inputs, context.input_ids, strict=True)
        probes, judges = zip(*(self._probes(data, source, context) for data, source in sources), strict=True)
        note = f"From {counted(len(probes[0].raw), 'validation row' if len(inputs[0].validate) else 'training row')}."
        ranked = self._add_importance(probes, judges, note, context)
        raw = probes[0].raw
        usable = [v for v in map(raw.variable, ranked) if v.kind != Kind.DATE and not is_missing(raw[v.name]).all()]
        chosen = [_raw_variable(raw, name) for name in self.settings.dependence]
        self._add_dependence(probes, chosen or usable[:_DEPENDENCE_PANELS], note, context)
        self._add_picture(probes, [variable.name for variable in usable if not variable.is_class], note, context)
        context.results.headline = f"{ranked[0]} matters most" if ranked else "no input is used"
        return inputs[0]

    def _probes(self, data: Dataset, source: str, context: Context) -> tuple[Probe, Probe]:
        """The model on a random sample, and on that sample with more of its rare classes, to judge errors by."""
        whole = Outcomes.of(data.validate if len(data.validate) else data.train)
        if not len(whole.actual):
            raise DataError("No row to explain on has a target. Give the validation rows some.")
        origin, prediction = context.replay.origin(source), data.require_prediction()

        def probe(outcomes: Outcomes) -> Probe:
            raw = origin.take(pd.Index(origin.row_ids).get_indexer(outcomes.row_ids))
            return Probe(prediction.model, data.model, raw, outcomes)

        order = np.random.default_rng(self.settings.seed).permutation(len(whole.actual))
        sample = probe(whole.take(order[:_MOST_ROWS]))
        if not prediction.classes or len(order) <= _MOST_ROWS:
            return sample, sample
        return sample, probe(_with_rare_classes(whole.take(order)))

    def _add_importance(
        self, probes: Sequence[Probe], judges: Sequence[Probe], note: str, context: Context
    ) -> list[str]:
        """Also gives the inputs, the most important first."""
        lines = []
        for done, (probe, judge) in enumerate(zip(probes, judges, strict=True)):
            context.progress(done / len(probes))
            found = importances(probe, judge, self.settings.seed)
            lines += [(probe.name, name, importance) for name, importance in found.items()]
            if len(found) < len(probe.model.inputs):
                text = f"'{probe.name}' has {len(probe.model.inputs):,} inputs. They were shuffled in groups, "
                context.note("screened", text + f"and only the {len(found)} in the leading groups are listed.")
        table = pd.DataFrame(lines, columns=["model", "variable", "importance"])
        ranked = (
            table.groupby("variable")["importance"].mean().sort_values(ascending=False, kind="stable").index.tolist()
        )
        context.results.tables["importance"] = table.sort_values("importance", ascending=False, ignore_index=True)
        shown = ranked[:_MOST_BARS]
        bars = [
            Series(
                model, shown, own.set_index("variable")["importance"].reindex(shown).tolist(), Mark.BARS, model=model
            )
            for model, own in table.groupby("model", sort=False)
        ]
        label = "growth in average squared error when shuffled"
        context.results.charts["importance"] = Plot(
            "Permutation importance", "", label, bars, horizontal=True, note=note
        )
        return ranked

    def _add_dependence(
        self, probes: Sequence[Probe], variables: Sequence[Variable], note: str, context: Context
    ) -> None:
        series, lines = [], []
        for variable in variables:
            for probe in probes:
                values, means = probe.dependence(variable)
                texts = list(map(level_text, values))
                x, mark = (texts, Mark.POINTS) if variable.is_class else (np.array(values).tolist(), Mark.LINE)
                series.append(Series(probe.name, x, means.tolist(), mark, variable.name, probe.name))
                lines += [(probe.name, variable.name, *pair) for pair in zip(texts, means, strict=True)]
        assert probes[0].model.prediction
        label = f"mean {probes[0].model.prediction.value_names[0]}"
        context.results.tables["dependence"] = pd.DataFrame(lines, columns=["model", "variable", "value", "prediction"])
        context.results.charts["dependence"] = Plot(
            "Partial dependence", "", label, series, shared_axes=False, note=note
        )

    def _add_picture(self, probes: Sequence[Probe], numbers: Sequence[str], note: str, context: Context) -> None:
        given = [name for name in (self.settings.x, self.settings.y) if name]
        for name in given:
            if _raw_variable(probes[0].raw, name).kind != Kind.NUMBER:
                raise DataError(f"'{name}' does not hold numbers, so it cannot be an axis. List it under dependence.")
        axes, prediction = given or numbers[:2], probes[0].model.prediction
        assert prediction
        if any({variable.name for variable in probe.model.inputs} - set(axes) for probe in probes):
            note += " The other inputs are held at their median or commonest level."
        charts = context.results.charts
        if len(axes) == 2:
            context.results.charts = {"regions": regions(probes, prediction, axes[0], axes[1], note)} | charts
        elif axes:
            context.results.charts = {"curve": curves(probes, prediction, axes[0], note)} | charts


def _raw_variable(raw: Dataset, name: str) -> Variable:
    if name not in raw.variables:
        raise DataError(f"'{name}' is not a column of the raw table. {suggestion(name, raw.variables)}")
    if raw.variables[name].kind == Kind.DATE or is_missing(raw[name]).all():
        raise DataError(f"'{name}' holds dates or nothing in these rows, so it cannot be drawn. Choose another input.")
    return raw.variables[name]


def _with_rare_classes(shuffled: Outcomes) -> Outcomes:
    """The first rows and later ones of the classes that are few there, weighted back to the true shares."""
    classes = pd.factorize(shuffled.actual)[0]
    weights = pd.Series(np.ones(len(classes)) if shuffled.weights is None else shuffled.weights)
    enough = min(_ENOUGH_OF_A_CLASS, _MOST_ROWS // (classes.max() + 1))
    rows = np.flatnonzero((weights.index < _MOST_ROWS) | (weights.groupby(classes).cumcount() < enough))
    factors = np.bincount(classes, weights) / np.bincount(classes[rows], weights[rows])
    return replace(shuffled.take(rows), weights=weights.to_numpy()[rows] * factors[classes[rows]])
