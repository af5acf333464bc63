"""What a node has to show for its run. All plain data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from flowminer.core.charts import Chart

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Message:
    level: Literal["note", "warning", "error"]
    code: str
    """A stable name for tests and scripts."""
    text: str


@dataclass(frozen=True)
class Action:
    """A button beside the results that changes settings, as one undoable edit."""

    label: str
    patch: Mapping[str, Mapping[str, Any]]
    """New values by node id and setting."""
    immediate: bool = False
    """In the answer to a form: apply it without another click."""
    row: int | None = None
    """It belongs to this row of the first table beside it, and is offered when that row is selected."""


@dataclass(frozen=True)
class Question:
    name: str
    label: str
    default: str = ""
    choices: tuple[str, ...] = ()
    """Empty for free text."""


@dataclass(frozen=True)
class Form:
    """Fields beside the results. Submitting asks the node's `query`, with `arguments` and the texts under `answers`."""

    title: str
    button: str
    questions: list[Question]
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Slider:
    """A number to drag. The node's `query` answers each position, given as `value`; letting go sets `setting`."""

    label: str
    setting: str
    low: float
    high: float
    value: float
    patch: Mapping[str, Any] = field(default_factory=dict)
    """Other settings of the node that letting go also sets."""


@dataclass
class Results:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    charts: dict[str, Chart] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)
    headline: str = ""
    """A few words for the canvas."""
    champion: str = ""
    """The node id of the best model, where the node compares models."""
    size: int = 0
    """How many rules, terms or weights a person must read to know the model. Set in replays too."""
    actions: list[Action] = field(default_factory=list)
    sliders: list[Slider] = field(default_factory=list)
    forms: list[Form] = field(default_factory=list)
