"""What each node's card says, worked out from the document."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from flowminer.core.errors import counted
from flowminer.engine.editing import lost_files, node_title
from flowminer.engine.states import Outlook, Summary
from flowminer.gui.document import Document


class State(Enum):
    IDLE = auto()
    INCOMPLETE = auto()
    WAITING = auto()
    RUNNING = auto()
    DONE = auto()
    WARNED = auto()
    STALE = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Face:
    title: str
    icon: str
    tab: str
    state: State = State.IDLE
    caption: str = ""
    progress: float | None = None
    champion: bool = False
    takes_input: bool = True
    tooltip: str = ""


def current_summary(document: Document, node_id: str) -> Summary | None:
    return document.outlooks.get(node_id, Outlook()).summary


def champions(document: Document) -> set[str]:
    """Where several nodes judge the same models, the first has the say, so that a contest has one winner."""
    winners: dict[frozenset[str], str] = {}
    for node_id, entry in document.workflow.nodes.items():
        if (summary := current_summary(document, node_id)) and summary.champion:
            winners.setdefault(frozenset(entry.inputs), summary.champion)
    return set(winners.values())


def face_of(document: Document, node_id: str, is_champion: bool) -> Face:
    spec, title = document.workflow.nodes[node_id].spec, node_title(document.workflow, node_id)
    state, caption, details = _standing(document, node_id)
    lines = "".join(f"<p>{html.escape(line)}</p>" for line in details or [spec.help.partition("\n")[0]])
    return Face(
        title,
        spec.icon,
        spec.tab,
        state,
        caption or ("Not run yet" if title.startswith(spec.title) else spec.title),
        document.progress.get(node_id),
        is_champion,
        spec.max_inputs != 0,
        f"<b>{html.escape(title)}</b><br>{html.escape(spec.title)}, id {html.escape(node_id)}{lines}",
    )


def _standing(document: Document, node_id: str) -> tuple[State, str, list[str]]:
    outlook = document.outlooks.get(node_id, Outlook())
    if node_id in document.progress:
        share = document.progress[node_id]
        return State.RUNNING, "Running…" if share is None else f"Running, {share:.0%}", []
    if node_id in document.errors:
        return State.FAILED, "Failed", [document.errors[node_id]]
    if summary := outlook.summary:
        warnings = [message.text for message in summary.messages if message.level != "note"]
        caption = summary.headline or counted(summary.rows, "row")
        details = [caption, *warnings[:4], "Double-click for its results."]
        return State.WARNED if warnings else State.DONE, caption, details
    if node_id in document.waiting:
        return State.WAITING, "Waiting", []
    if outlook.problems:
        return State.INCOMPLETE, _lack(document, node_id, outlook.problems), list(outlook.problems.values())
    if node_id in document.result_keys:
        return State.STALE, "Changed: run again", ["It, or a node before it, has changed since it ran."]
    return State.IDLE, "", []


def _lack(document: Document, node_id: str, problems: Mapping[str, str]) -> str:
    entry = document.workflow.nodes[node_id]
    if len(entry.inputs) < entry.spec.min_inputs:
        return "Needs another input" if entry.inputs else "Needs an input"
    if lost_files(entry):
        return "Its file is missing"
    if problems.keys() & entry.spec.path_settings:
        return "Needs a file"
    return "Check its settings"
