"""Questions from the panels and the worker's answers. Free of heavy imports, so that the window can use it."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from flowminer.core.charts import Chart, Selection
from flowminer.core.results import Action, Form, Message, Slider
from flowminer.core.variables import Variable
from flowminer.engine.workflow import Workflow

Cell = float | int | str | None


@dataclass(frozen=True)
class Origin:
    """One run of one node."""

    workflow: Workflow
    node: str
    key: str


@dataclass(frozen=True)
class TableSource:
    """A table that stays in the worker: the result table `name`, or with no name the node's rows."""

    origin: Origin
    name: str = ""
    query: Mapping[str, Any] | None = None
    """Look for `name` in the node's answer to this."""
    selection: Selection = field(default_factory=Selection)
    row_ids: tuple[int, ...] = ()
    """Only these rows."""
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Lets the worker keep the table at hand from one page to the next."""


class Order(NamedTuple):
    column: int
    descending: bool


@dataclass(frozen=True)
class TableShape:
    rows: int
    columns: list[str]
    numeric: list[bool]


@dataclass(frozen=True)
class Page:
    shape: TableShape
    positions: list[int]
    """Where each row stands in the unsorted table; for a node's rows, in the table where its path starts."""
    cells: list[list[Cell]]
    """One list for each row."""


@dataclass(frozen=True)
class Overview:
    """`Results` with the tables left in the worker."""

    tables: dict[str, TableSource]
    charts: dict[str, Chart]
    texts: dict[str, str]
    messages: list[Message]
    headline: str
    actions: list[Action]
    sliders: list[Slider]
    forms: list[Form]


@dataclass(frozen=True)
class Distribution:
    heights: list[float]
    """A histogram, or the commonest levels' counts."""
    missing: float
    """The share of rows."""
    summary: str
    levels: list[str]
    """Empty when there are too many to choose from."""


@dataclass(frozen=True)
class VariablesOverview:
    variables: Mapping[str, Variable]
    """As they are without the user's changes."""
    distributions: Mapping[str, Distribution]
    basis: str
    """Which rows the distributions show."""


@dataclass(frozen=True)
class FormulaCheck:
    problem: str = ""
    position: int | None = None
    """The character at fault."""
    length: int = 1
    columns: list[str] = field(default_factory=list)
    """The columns that the formula uses, then its result."""
    cells: list[list[Cell]] = field(default_factory=list)
    caption: str = ""


class FormulaWord(NamedTuple):
    spelling: str
    usage: str
    description: str
