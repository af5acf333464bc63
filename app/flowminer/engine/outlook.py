"""What can be said of each node without running it: its problems, its variables and whether it is current."""

from flowminer.core.errors import cause_and_remedy
from flowminer.engine.catalog import SettingsError
from flowminer.engine.runner import Runner
from flowminer.engine.states import Outlook


def outlooks(runner: Runner) -> dict[str, Outlook]:
    found: dict[str, Outlook] = {}
    for node_id in runner.workflow.order():
        found[node_id] = _outlook(runner, node_id, found)
    return found


def _outlook(runner: Runner, node_id: str, earlier: dict[str, Outlook]) -> Outlook:
    if error := runner.invalid.get(node_id):
        return Outlook(problems=error.problems if isinstance(error, SettingsError) else {"": str(error)})
    key = runner.keys.get(node_id, "")
    if summary := runner.current_summary(node_id):
        return Outlook(key, summary, summary.variables)
    inputs = [earlier[source].variables for source in runner.workflow.nodes[node_id].inputs]
    known = [variables for variables in inputs if variables is not None]
    if len(known) < len(inputs):
        return Outlook(key)
    try:
        return Outlook(key, variables=runner.nodes[node_id].describe(known))
    except Exception as problem:  # One node's trouble must not hide the others' variables.
        return Outlook(key, problems={"": cause_and_remedy(problem)})
