"""What the nodes that bring in a table share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from flowminer.core.columns import is_missing
from flowminer.core.dataset import Dataset
from flowminer.core.default_roles import with_chosen_roles
from flowminer.core.errors import DataError, counted
from flowminer.core.node import Capability, Context, Node, Tab
from flowminer.core.reading.table import Table
from flowminer.core.roles import by_own_names, variables_table
from flowminer.core.variables import Role, Variables


class TableReader(Node):
    """Its settings include `variables`."""

    tab = Tab.SAMPLE
    min_inputs = max_inputs = 0
    capabilities = frozenset({Capability.STARTS_PATH})

    settings: Any

    @abstractmethod
    def read(self, *, whole: bool, progress: Callable[[float], None]) -> Table:
        """The table with its default variables; unless `whole`, only as much as can be read at once."""

    def table(self, *, whole: bool, progress: Callable[[float], None] = lambda share: None) -> Table:
        """The table with the user's roles and levels."""
        table = self.read(whole=whole, progress=progress)
        changes = by_own_names(self.settings.variables, table.variables)
        for name, problem in table.unsettled.items():
            if table.complete and name in changes and changes[name].role == Role.TIME:
                raise DataError(problem)
        variables = with_chosen_roles(table.variables, changes, table.columns if table.complete else None)
        return replace(table, variables=dict(variables))

    def describe(self, inputs: Sequence[Variables]) -> Variables | None:
        return self.table(whole=False).variables

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        table, results = self.table(whole=True, progress=context.progress), context.results
        results.messages += table.messages
        results.headline = f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}"
        if not table.rows:
            context.warn("no_rows", "The table has no rows.")
        if context.reporting:
            variables = results.tables["variables"] = variables_table(table.variables)
            variables.insert(4, "missing", [np.count_nonzero(is_missing(column)) for column in table.columns.values()])
            if table.guesses:
                guesses = [(name, str(value)) for name, value in table.guesses.items()]
                results.tables["guesses"] = pd.DataFrame(guesses, columns=["setting", "value"])
        return Dataset.start(table.columns, table.variables.values(), table.rows)
