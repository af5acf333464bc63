"""A node's results and its answers to queries, for the results window."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from flowminer.core.errors import DataError
from flowminer.core.results import Results
from flowminer.engine.runner import Runner
from flowminer.engine.services.plain import plain
from flowminer.engine.services.views import Origin, Overview, TableSource
from flowminer.engine.worker import Session
from flowminer.engine.workflow import Workflow

# An answer is asked for once for its overview, and again for each of its tables.
_recent_answers: deque[tuple[tuple[str, str], Results]] = deque(maxlen=16)


def overview(session: Session, origin: Origin, query: Mapping[str, Any] | None = None) -> Overview:
    """The results of a run, or the node's answer to `query`."""
    results = results_of(session, origin, query)
    return Overview(
        {str(name): TableSource(origin, str(name), query) for name in results.tables},
        *map(plain, (results.charts, results.texts, results.messages, results.headline)),
        *map(plain, (results.actions, results.sliders, results.forms)),
    )


def results_of(session: Session, origin: Origin, query: Mapping[str, Any] | None = None) -> Results:
    if query is None:
        return session.cache.results(origin.key) or runner_of(session, origin).results(origin.node)
    asked = (origin.key, repr(query))
    if answer := next((answer for question, answer in list(_recent_answers) if question == asked), None):
        return answer
    runner = runner_of(session, origin)
    answer = runner.nodes[origin.node].query(runner.inputs(origin.node), runner.dataset(origin.node), query)
    _recent_answers.append((asked, answer))
    return answer


def runner_of(session: Session, origin: Origin) -> Runner:
    """A runner that gives that very run. Looking at results never starts a new one."""
    runner = path_runner(session, origin.workflow, origin.node)
    if runner.keys.get(origin.node) != origin.key or not session.cache.summary(origin.key):
        raise DataError("These results are out of date. Run the node to see this.")
    return runner


def path_runner(session: Session, workflow: Workflow, node_id: str) -> Runner:
    """A runner for a node and those before it."""
    path = replace(workflow, nodes={name: workflow.nodes[name] for name in workflow.order([node_id])})
    return Runner(path, session.cache)
