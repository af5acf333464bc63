from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self

import pandas as pd
from pydantic import model_validator

from flowminer.core.columns import Column, Floats
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted, listed
from flowminer.core.grouping import quantile_cuts
from flowminer.core.node import Capability, Context, Fit, StepNode, Tab
from flowminer.core.parallel import parallel_map
from flowminer.core.problem import Problem
from flowminer.core.roles import LevelText
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.steps.derive import Derive
from flowminer.core.variables import Kind, Level, Role, Variable, Variables, chosen_variables, with_role
from flowminer.core.worth import Response, optional_problem
from flowminer_nodes.modify.binning.bins import LevelSets, Ranges, Search, equal_width_cuts, level_sets
from flowminer_nodes.modify.binning.report import bin_table, report_bins
from flowminer_nodes.modify.successors import retired, successor_name, with_owed

MAX_BINS = 100
_SUPERVISED = {"method": ["supervised"]}


class Binning(StepNode):
    """Group numbers into ranges, and report each bin's weight of evidence.

    `x` is replaced by the ordinal `BIN_x`, or by its weight of evidence `WOE_x`. A value equal to a cut goes
    in the bin above it. Missing values stay missing in `BIN_x`, and have a weight of evidence of their own.
    """

    tab = Tab.MODIFY
    icon = "mdi6.chart-histogram"
    keywords = (
        "interactive binning",
        "discretize",
        "bucket",
        "quantile",
        "woe",
        "information value",
        "scorecard",
        "interactive grouping",
    )

    class Settings(NodeSettings):
        method: Literal["quantile", "equal_width", "supervised"] = setting(
            "quantile", "Bins with equal rows, of equal width, or that tell most about the target."
        )
        bins: int = setting(4, "How many bins; ties or a supervised search may give fewer.", ge=2, le=MAX_BINS)
        columns: list[str] = setting(
            [], "What to bin. Empty means the columns with cuts below or else every interval input.", editor="columns"
        )
        cuts: dict[str, list[float]] = setting({}, "Your own cuts by column, as in age = [18, 65].")
        names: dict[str, list[LevelText]] = setting(
            {}, 'Names for the bins of your cuts, lowest first, as in age = ["child", "adult", "senior"].'
        )
        output: Literal["bins", "weight_of_evidence"] = setting(
            "bins", "The new input: the bin, or its weight of evidence for a binary target."
        )
        class_inputs: bool = setting(False, "Also group the class inputs' levels, when no columns are named.")
        min_percent: float = setting(5, "The least percent of rows in a bin.", shown_when=_SUPERVISED, ge=0, le=50)
        monotonic: bool = setting(False, "The target must only rise, or only fall, over bins.", shown_when=_SUPERVISED)
        rare_percent: float = setting(
            1, "Levels with under this percent of rows are pooled.", advanced=True, ge=0, lt=100
        )
        min_information_value: float = setting(
            0, "Reject variables whose information value is less.", advanced=True, ge=0
        )

        @model_validator(mode="after")
        def _cuts_rise_and_names_fit(self) -> Self:
            for column, cuts in self.cuts.items():
                if not 0 < len(cuts) < MAX_BINS or cuts != sorted(set(cuts)):
                    raise ValueError(f"Give '{column}' from 1 to {MAX_BINS - 1} different cuts, in rising order.")
            for column, names in self.names.items():
                if column not in self.cuts:
                    raise ValueError(f"'{column}' has names for its bins, but no cuts. Give it cuts.")
                if not len(names) == len(set(filter(None, names))) == len(self.cuts[column]) + 1:
                    raise ValueError(f"Give '{column}' {len(self.cuts[column]) + 1} different names, one for each bin.")
            return self

    settings: Settings

    def can(self, capability: Capability) -> bool:
        settings = self.settings
        by_hand = bool(settings.cuts) and settings.cuts.keys() >= set(settings.columns)
        if capability == Capability.SUPERVISED:
            return self._needs_evidence or (settings.method == "supervised" and not by_hand)
        return (self._needs_evidence or not by_hand) if capability == Capability.LEARNS else super().can(capability)

    @property
    def _needs_evidence(self) -> bool:
        return self.settings.output == "weight_of_evidence" or self.settings.min_information_value > 0

    @property
    def _prefix(self) -> str:
        return "BIN" if self.settings.output == "bins" else "WOE"

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        described = dict(inputs[0])
        for source in self._sources(inputs[0]):
            new = self._successor(source, inputs[0], self.settings.names.get(source.name, []))
            described |= {source.name: retired(source, new.name), new.name: new}
        return described

    def fit(self, data: Dataset, context: Context) -> Fit:
        settings, train = self.settings, data.train
        sources = with_owed(self._sources(data.variables), self._prefix, data.variables, context)
        if not sources:
            context.note("nothing_to_do", "There is no interval input to bin.")
            return Fit([], [])
        problem = self._problem(train, sources, context)
        examples = problem.train if problem else None
        response = Response.of(examples) if examples else None
        labeled = examples.data if examples else train
        search = response and Search(response, settings.bins, settings.min_percent / 100, settings.monotonic)

        def binned(source: Variable) -> tuple[Ranges | LevelSets, pd.DataFrame]:
            column = labeled[source.name]
            if search and settings.method == "supervised":
                bins = self._bins(source, column, labeled.weights, search)
            else:
                bins = self._bins(source, column if labeled is train else train[source.name], train.weights, None)
            wanted = context.reporting or self._needs_evidence
            return bins, bin_table(
                bins.groups(column), labeled.weights, examples, response
            ) if wanted else pd.DataFrame()

        found = parallel_map(binned, sources, worthwhile=len(train) > 50_000)
        steps, variables, kept = [], [], []
        for source, (bins, table) in zip(sources, found, strict=True):
            new = self._successor(source, data.variables, bins.labels)
            if settings.output == "bins":
                steps.append(Derive(new.name, bins.giving(source.name, list(bins.labels), None, None)))
            else:
                *evidence, of_missing = table["weight_of_evidence"].tolist()
                steps.append(Derive(new.name, bins.giving(source.name, evidence, of_missing, 0.0)))
            least = settings.min_information_value
            kept.append(not least or table["information_value"].sum() >= least)
            new = (
                new if kept[-1] else replace(new, role=Role.REJECTED, note=f"Its information value is under {least:g}.")
            )
            variables += [retired(source, new.name), new]
        if single := [source.name for source, (bins, _) in zip(sources, found, strict=True) if len(bins.labels) < 2]:
            context.note("one_bin", f"No cut was found that is worth making in {listed(single)}.")
        if context.reporting:
            report_bins({source.name: table for source, (_, table) in zip(sources, found, strict=True)}, kept, context)
        context.results.headline = f"{counted(len(sources), 'variable')} binned"
        return Fit(steps, variables)

    def _sources(self, variables: Variables) -> list[Variable]:
        settings = self.settings
        chosen = chosen_variables(variables, dict.fromkeys([*settings.columns, *settings.cuts]))
        for variable in chosen:
            if variable.kind == Kind.DATE or (variable.kind == Kind.TEXT and variable.name in settings.cuts):
                raise DataError(
                    f"'{variable.name}' does not hold numbers, so it has no ranges. Derive a number from it."
                )
            if variable.role == Role.FREQUENCY or (variable.role == Role.TARGET and self.can(Capability.SUPERVISED)):
                raise DataError(
                    f"'{variable.name}' is the {variable.role}, so it cannot be binned this way. Leave it out."
                )
        return chosen or [v for v in with_role(variables, Role.INPUT) if settings.class_inputs or not v.is_class]

    def _successor(self, source: Variable, variables: Variables, labels: list[str]) -> Variable:
        name = successor_name(self._prefix, source, variables)
        new = Variable(name, role=source.role, label=source.label, note=f"{source.name}, binned.")
        if self.settings.output == "weight_of_evidence":
            return new
        if source.is_class and source.level != Level.ORDINAL and source.name not in self.settings.cuts:
            return replace(new, kind=Kind.TEXT, level=Level.NOMINAL)
        return replace(new, kind=Kind.TEXT, level=Level.ORDINAL, order=tuple(labels))

    def _problem(self, train: Dataset, sources: list[Variable], context: Context) -> Problem | None:
        """The target, which unsupervised bins need only for their report."""
        if self.can(Capability.SUPERVISED):
            problem = Problem.of(self.id, train, context)
            if self._needs_evidence and len(problem.classes) != 2:
                raise DataError(
                    f"Weight of evidence needs a target with two classes, unlike '{problem.target.name}'. "
                    "Set the output to bins, with no least information value."
                )
            if self.settings.monotonic and len(problem.classes) > 2:
                raise DataError("Monotonic bins need a binary or interval target. Turn monotonic off.")
            return problem
        if not context.reporting or any(source.role == Role.TARGET for source in sources):
            return None
        return optional_problem(train, context)

    def _bins(
        self, source: Variable, column: Column, weights: Floats | None, search: Search | None
    ) -> Ranges | LevelSets:
        settings = self.settings
        if source.name in settings.cuts:
            return Ranges.at(settings.cuts[source.name], settings.names.get(source.name))
        if source.is_class:
            sets = level_sets(column, source, weights, settings.rare_percent / 100)
            return search.merged(sets, column, source.level == Level.ORDINAL) if search else sets
        if search:
            return search.ranges(column)
        if settings.method == "equal_width":
            return Ranges.at(equal_width_cuts(column if weights is None else column[weights > 0], settings.bins))
        return Ranges.at(quantile_cuts(column, settings.bins, weights))
