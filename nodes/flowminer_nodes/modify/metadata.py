from collections.abc import Sequence
from dataclasses import replace

from flowminer.core.dataset import FROM_TARGET, Dataset
from flowminer.core.errors import listed
from flowminer.core.node import Context, Node, Tab
from flowminer.core.roles import VariableChange, change_variables, variables_setting, variables_table
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.variables import Role, Variables, with_role


class Metadata(Node):
    """Change variables' roles, levels and events for this branch.

    Inputs that were computed from a new target are rejected, unless you give them a role here.
    """

    tab = Tab.MODIFY
    icon = "mdi6.tag-edit-outline"
    keywords = ("role", "target", "level", "drop", "reject", "select columns", "decisions")

    class Settings(NodeSettings):
        variables: dict[str, VariableChange] = variables_setting()
        reject_others: bool = setting(False, "Reject every input that is not given a role here, now or later.")

    settings: Settings

    def describe(self, inputs: Sequence[Variables]) -> Variables:
        return change_variables(self._before_changes(inputs[0]), self.settings.variables, None)

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        variables = change_variables(self._before_changes(data.variables), self.settings.variables, data.columns)
        if leaks := self._leaks(data, variables):
            variables = {**variables, **{n: replace(variables[n], role=Role.REJECTED, note=FROM_TARGET) for n in leaks}}
            context.note("rejected", f"Rejected, being computed from the target: {listed(leaks)}.")
        context.results.tables["variables"] = variables_table(variables)
        return data.with_variables(variables.values())

    def _leaks(self, data: Dataset, variables: Variables) -> list[str]:
        """The inputs computed from a column that becomes the target here, unless they are given their role here."""
        targets = [v.name for v in with_role(variables, Role.TARGET) if data.variable(v.name).role != Role.TARGET]
        chosen = {name for name, change in self.settings.variables.items() if change.role}
        made = dict.fromkeys(name for target in targets for name in data.computed_from(target))
        # A group mean of a score also gives away a target that was later cut from that score.
        hidden = {raw.name for raw in data.lineage.needed_for(targets)[0]} & variables.keys()
        hidden -= {variable.name for variable in with_role(variables, Role.INPUT)}
        made |= dict.fromkeys(name for name, variable in variables.items() if not hidden.isdisjoint(variable.made_from))
        return [name for name in made if variables[name].role == Role.INPUT and name not in chosen]

    def _before_changes(self, variables: Variables) -> Variables:
        if not self.settings.reject_others:
            return variables
        return {name: replace(v, role=Role.REJECTED) if v.role == Role.INPUT else v for name, v in variables.items()}
