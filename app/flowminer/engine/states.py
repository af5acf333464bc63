"""What the engine reports about a node. Free of heavy imports, so that the window can use it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from flowminer.core.results import Message
from flowminer.core.variables import Variable


class Status(StrEnum):
    RUNNING = "running"
    RAN = "ran"
    CACHED = "cached"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Summary:
    """A finished node, in brief."""

    rows: int
    variables: Mapping[str, Variable]
    messages: list[Message]
    headline: str
    champion: str
    seconds: float
    written: list[str]
    """The identity of each file it wrote."""


@dataclass(frozen=True)
class Update:
    """News of one node during a run."""

    node: str
    status: Status
    key: str = ""
    progress: float | None = None
    summary: Summary | None = None
    error: str = ""


@dataclass(frozen=True)
class Outlook:
    """What is known of a node without running anything."""

    key: str = ""
    """Its cache key; empty while it or a node before it is invalid."""
    summary: Summary | None = None
    """Present when its results are current."""
    variables: Mapping[str, Variable] | None = None
    """Its output's variables, where they can be worked out."""
    problems: Mapping[str, str] = field(default_factory=dict)
    """Why it cannot run, by setting; under "" if no one setting is at fault."""
