from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from flowminer.core.columns import Floats, Ints
from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError, counted
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.problem import Problem
from flowminer.core.sampling import lots, lowest, random_rows
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.variables import Partition, Role, Variable, Variables, chosen_variables, level_text, with_role
from flowminer_nodes.sample.row_reports import report_kept_rows
from flowminer_nodes.sample.tables import group_codes

_SIZED = {"method": ["stratified", "random", "first"]}
_BALANCED = {"method": ["balance"]}


class Sample(Node):
    """Take a sample of the rows, or balance a rare event.

    A random or stratified sample stands for the whole table, so it takes rows from every partition.
    Balancing drops training rows of the commoner classes and leaves held-out rows at the true rate;
    later models correct their probabilities back to that rate. No row is dropped when new data is scored.
    """

    tab = Tab.SAMPLE
    icon = "mdi6.dice-multiple-outline"
    keywords = ("random", "stratified", "balance", "oversample", "undersample", "rare event", "imbalance", "subset")
    capabilities = frozenset({Capability.LEARNS, Capability.SUPERVISED, Capability.THINS_TRAINING})

    class Settings(NodeSettings):
        method: Literal["stratified", "random", "first", "balance"] = setting(
            "stratified", "At random keeping each class's share, purely at random, the first rows, or balanced classes."
        )
        percent: float = setting(10, "The percent of rows to keep.", shown_when=_SIZED, gt=0, le=100)
        rows: int | None = setting(None, "Instead, how many rows to keep. In balancing, the most training rows.", ge=1)
        strata: list[str] = setting(
            [],
            "The columns whose shares are kept. Empty means a class target.",
            editor="columns",
            shown_when={"method": ["stratified"]},
        )
        event_percent: float | None = setting(
            None,
            "The event's percent of the training rows. Unset, classes are equal.",
            shown_when=_BALANCED,
            gt=0,
            lt=100,
        )
        correct_probabilities: bool = setting(
            True, "Have later models predict probabilities at the true rate.", shown_when=_BALANCED
        )
        seed: int = seed_setting()

    settings: Settings

    def can(self, capability: Capability) -> bool:
        return self.settings.method == "balance" and super().can(capability)

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        self._strata(inputs[0])
        return inputs[0]

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        sample = self._balanced(data, context) if self.settings.method == "balance" else self._drawn(data, context)
        report_kept_rows(data, sample, context)
        return sample

    def _strata(self, variables: Variables) -> list[Variable]:
        if self.settings.method != "stratified":
            return []
        targets = [target for target in with_role(variables, Role.TARGET) if target.is_class]
        return chosen_variables(variables, self.settings.strata) or targets

    def _drawn(self, data: Dataset, context: Context) -> Dataset:
        settings = self.settings
        size = settings.rows or max(int(len(data) * settings.percent / 100 + 0.5), 1)
        if size >= len(data):
            context.note("all_rows", f"There are only {counted(len(data), 'row')}, so all are kept.")
            return data
        if with_role(data.variables, Role.FREQUENCY):
            context.note("frequency", "The sample counts lines, not frequencies. Each line keeps its whole frequency.")
        if settings.method == "first":
            return data.take(np.arange(size))
        if not (variables := self._strata(data.variables)):
            return random_rows(data, size, "sample", settings.seed)
        strata, count = group_codes((data[variable.name] for variable in variables), len(data))
        # Ties between remainders go by lot, or many small strata would favor the top of the file.
        ties = lots(np.arange(count), settings.seed, "strata")
        quotas = _apportioned(np.bincount(strata) * size / len(data), size, ties)
        return data.take(lowest(lots(data.row_ids, settings.seed, "sample"), strata, quotas))

    def _balanced(self, data: Dataset, context: Context) -> Dataset:
        target = data.target
        if not target.is_class:
            raise DataError(
                f"The target '{target.name}' is interval, so it has no classes to balance. Sample at random."
            )
        problem = Problem.of(self.id, data.train, Context(context.replay))
        examples, true_shares = problem.train, problem.class_shares(problem.train)
        sizes = np.bincount(examples.y, examples.weights)
        shares = self._wanted_shares(true_shares)
        wanted = shares * min((sizes / shares).min(), self.settings.rows or np.inf)
        usable = np.isin(data.row_ids, examples.data.row_ids, kind="table")
        if examples.weights is None:
            kept, quotas = data.partition != Partition.TRAIN.code, np.maximum(np.round(wanted), 1).astype(np.intp)
            kept[usable] = lowest(lots(examples.data.row_ids, self.settings.seed, "balance"), examples.y, quotas)
            data = data.take(kept)
        else:
            (frequency,) = with_role(data.variables, Role.FREQUENCY)
            scaled = data[frequency.name].copy()
            scaled[usable] *= (wanted / sizes)[examples.y]
            data = replace(data, columns={**data.columns, frequency.name: scaled})
            context.note("frequency", f"No row is dropped: '{frequency.name}' is scaled down in the commoner classes.")
        if not self.settings.correct_probabilities:
            context.warn(
                "uncorrected", "Later models will predict probabilities at the balanced rate, not the true one."
            )
            return data.with_variables([replace(target, priors={}, priors_stated=False)])
        priors = target.priors or dict(zip(map(level_text, problem.classes), true_shares.tolist(), strict=True))
        event = level_text(problem.classes[0])
        context.note(
            "priors", f"Later models correct their probabilities to the true rate: {priors[event]:.2%} for '{event}'."
        )
        return data.with_variables([replace(target, priors=priors)])

    def _wanted_shares(self, shares: Floats) -> Floats:
        if self.settings.event_percent is None:
            return np.full(len(shares), 1 / len(shares))
        event = self.settings.event_percent / 100
        return np.append(event, (1 - event) * shares[1:] / shares[1:].sum())


def _apportioned(exact: Floats, total: int, ties: Floats) -> Ints:
    """Whole numbers that add up to `total`, with the largest remainders rounded up."""
    quotas = np.floor(exact).astype(np.intp)
    quotas[np.lexsort((ties, quotas - exact))[: total - quotas.sum()]] += 1
    return quotas
