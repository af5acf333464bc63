"""What a node is. A subclass in any module of a registered package appears in the palette."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from flowminer.core.dataset import Dataset
from flowminer.core.errors import DataError
from flowminer.core.files import file_identity
from flowminer.core.palette import Capability, Tab
from flowminer.core.replay import Partitioning, Replay
from flowminer.core.results import Message, Results
from flowminer.core.settings import NodeSettings
from flowminer.core.steps import Step
from flowminer.core.variables import Variable, Variables

__all__ = ["Capability", "Context", "Fit", "Node", "StepNode", "Tab"]


@dataclass
class Context:
    """A node's link to the engine during one run."""

    replay: Replay
    input_ids: Sequence[str] = ()
    results: Results = field(default_factory=Results)
    progress: Callable[[float], None] = lambda share: None
    """Call with the share of the work that is done."""
    reporting: bool = True
    """False inside most replays, where nobody will see tables or charts."""
    partitioning: Partitioning = "usual"
    full_run: Variables | None = None
    """In a replay, the variables this node gave in the full run. Later nodes may name any of them."""
    files_read: frozenset[Path] = frozenset()
    """Every file that the workflow reads."""

    def note(self, code: str, text: str) -> None:
        self.results.messages.append(Message("note", code, text))

    def warn(self, code: str, text: str) -> None:
        self.results.messages.append(Message("warning", code, text))


class Node(ABC):
    """The class's name gives the node's type and title, and its docstring the help."""

    type: ClassVar[str]
    title: ClassVar[str]
    tab: ClassVar[Tab]
    icon: ClassVar[str] = "mdi6.puzzle-outline"
    """A qtawesome name."""
    keywords: ClassVar[tuple[str, ...]] = ()
    min_inputs: ClassVar[int] = 1
    max_inputs: ClassVar[int | None] = 1
    capabilities: ClassVar[frozenset[Capability]] = frozenset()

    Settings: ClassVar[Any] = NodeSettings

    def __init_subclass__(cls) -> None:
        words = re.findall("[A-Z][a-z0-9]*", cls.__name__)
        cls.type = vars(cls).get("type", "_".join(words).lower())
        cls.title = vars(cls).get("title", " ".join(words))

    def __init__(self, node_id: str, settings: Any) -> None:
        self.id = node_id
        self.settings = settings

    @abstractmethod
    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        """Give the output, and put anything to show in `context.results`."""

    def describe(self, inputs: Sequence[Variables]) -> Variables | None:
        """The output's variables, worked out without running, for the editor's pickers; None if unknown."""
        return inputs[0]

    def can(self, capability: Capability) -> bool:
        """Override where the settings decide, as when a transform only learns if it standardizes."""
        return capability in self.capabilities

    def files_read(self) -> list[Path]:
        return []

    def files_written(self) -> list[Path]:
        return []

    def refresh(self) -> None:  # noqa: B027 - most nodes have nothing to look at
        """Called before each run: look at whatever is too costly for `fingerprint`, such as a server's table."""

    def fingerprint(self) -> str:
        """Text that changes when anything outside the workflow would change the output."""
        return "\n".join(map(file_identity, self.files_read()))

    def query(self, inputs: Sequence[Dataset], output: Dataset, arguments: Mapping[str, Any]) -> Results:
        """Answer a read-only question from the window, such as a slider's position."""
        raise DataError(f"{self.title} has no interactive results.")


class Fit(NamedTuple):
    steps: Sequence[Step]
    variables: Sequence[Variable]
    """Those the steps make, and any others whose role changes."""
    stand_ins: Mapping[str, str] = {}
    """Columns that a replay makes only because the full run did, each with the one it repeats in training.

    They take its place in the order, or held-out rows would decide how a model's random draws fall.
    """


class StepNode(Node):
    """Learns from training rows, then adds the same columns to any table."""

    capabilities = frozenset({Capability.LEARNS, Capability.SCORES_ROWS, Capability.EXPORTS_SQL})

    @abstractmethod
    def fit(self, data: Dataset, context: Context) -> Fit:
        """`data` holds no test rows."""

    def run(self, inputs: Sequence[Dataset], context: Context) -> Dataset:
        (data,) = inputs
        fit = self.fit(data.without_test(), context)
        return data.apply(self.id, fit.steps, fit.variables).with_stand_ins(fit.stand_ins)
