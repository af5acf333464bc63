from collections.abc import Sequence
from dataclasses import replace

from flowminer.core.dataset import Dataset
from flowminer.core.node import Context, Node, Tab
from flowminer.core.roles import VariableChange, change_variables, variables_setting, variables_table
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Role, Variables


class Metadata(Node):
    """Change variables' roles, levels and events for this branch."""

    tab = Tab.MODIFY
    icon = "mdi6.tag-edit-outline"
    keywords = ("role", "target", "level", "drop", "reject", "select columns")

    class Settings(NodeSettings):
        variables: dict[str, VariableChange] = variables_setting()
        reject_others: bool = setting(False, "Reject every input that is not given a role here, now or later.")

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        return change_variables(self._before_changes(inputs[0]), self.settings.variables, None)

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        variables = change_variables(self._before_changes(data.variables), self.settings.variables, data.columns)
        context.results.tables["variables"] = variables_table(variables)
        return data.with_variables(variables.values())

    def _before_changes(self, variables: Variables) -> Variables:
        if not self.settings.reject_others:
            return variables
        return {name: replace(v, role=Role.REJECTED) if v.role == Role.INPUT else v for name, v in variables.items()}
