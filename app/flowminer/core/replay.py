"""Refitting a path on chosen rows. The engine provides it; nodes ask for it through their context."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypeVar, runtime_checkable

from flowminer.core.columns import Ints
from flowminer.core.dataset import Dataset
from flowminer.core.results import Results
from flowminer.core.variables import Partition, Variable

Measure = TypeVar("Measure")
Partitioning = Literal["usual", "fold", "keep"]
"""What a Partition on the path does: as usual, split a fold's training rows with no test share, or nothing."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One refit of the paths that end at `nodes`."""

    nodes: Sequence[str]
    row_ids: Ints | None = None
    partition: Ints | None = None
    """With `row_ids`: where those rows start out. Rows not listed are kept from every fit and from the outputs."""
    overrides: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Other settings, by node id."""
    reporting: bool = False
    """Also make the nodes' tables and charts."""
    partitioning: Partitioning = "usual"
    judged: Partition | None = None
    """Only these rows' predictions will be read, so the last models on the paths may leave the others out."""
    number: int = 0
    """For `measure` to tell trials apart."""
    may_fail: bool = False
    """A node's refusal goes to `Refit.error` instead of being raised."""


class Refit(NamedTuple):
    """The outcome of a trial, for every node on its paths."""

    data: Mapping[str, Dataset]
    results: Mapping[str, Results]
    seconds: Mapping[str, float]
    error: str = ""

    def size(self, node: str) -> int:
        """How much there is to read in the model that `node` gives, with an ensemble's members."""
        data = self.data[node]
        model = data.require_prediction().model
        owners = {bound.node for bound in data.lineage.needed_for(data.require_prediction().names)[1]}
        # A node that passes a refitted model on as its own has no steps, and reports the whole size.
        return sum(self.results[name].size for name in (owners if model in owners else [model]) if name in self.results)


@runtime_checkable
class PartlyThinning(Protocol):
    """A node that thins the training rows, and may also drop rows of every partition."""

    def unthinned(self, data: Dataset) -> Dataset: ...


@runtime_checkable
class LookingUp(Protocol):
    """A node that takes rows from only some of its inputs, and columns from the others."""

    def row_suppliers(self, input_ids: Sequence[str]) -> Sequence[str]: ...


@runtime_checkable
class ChoosingRows(Protocol):
    """A node that keeps or drops rows by their values."""

    def columns_read(self) -> Sequence[str]: ...


@runtime_checkable
class ReadingTable(Protocol):
    """A source that can tell when another reads the same rows."""

    def table_identity(self) -> str: ...


class Replay(Protocol):
    def path(self, node: str) -> list[str]:
        """The nodes that a replay up to `node` runs again, in order."""

    def learners(self, node: str) -> list[str]:
        """Those on the path whose outcome depends on which rows are for training."""

    def settings(self, node: str) -> Mapping[str, Any]:
        """A node's settings, as a workflow file holds them."""

    def node_type(self, node: str) -> str: ...

    def check(self, node: str, overrides: Mapping[str, Any]) -> None:
        """Refuse settings that the node does not have or would not accept."""

    def check_unseen(self, node: str) -> None:
        """Refuse rows that pass for held out though a fit that was applied to them by scoring had learned from them."""

    def check_held_out(self, table: str, row_ids: Ints, branches: Sequence[str]) -> None:
        """Refuse if a fit that reaches the end of these branches has learned from those rows of the node `table`."""

    def shares_rows(self, branch: str, table: str) -> bool:
        """Whether the branch reads a source that supplies the rows of `table`."""

    def chosen_by(self, branch: str, table: str) -> list[Variable]:
        """The variables by which, since it forked from `table`, the branch has chosen among the table's rows."""

    def table(self, node: str) -> str:
        """Like `start`, but the same for two sources that read one table. Row ids compare only within one."""

    def start(self, node: str) -> str:
        """The id of the node's `origin`."""

    def rows_to_score(self, model: str, data: Dataset) -> Dataset:
        """All of them, unless this is a replay that will read only some."""

    def origin(self, node: str) -> Dataset:
        """The raw table where the path starts: the last source, merge or append."""

    def population(self, node: str) -> Dataset:
        """The node's output had no training rows been thinned out: the rows to divide into parts or folds.

        It may lack the predictions of models at the end of the path. Refused if a node has learned from these rows
        before the origin, where it cannot be refitted.
        """

    def run(self, trial: Trial) -> Refit: ...

    def map(
        self, measure: Callable[[Trial, Refit], Measure], trials: Sequence[Trial], span: tuple[float, float] = (0, 1)
    ) -> list[Measure]:
        """Run independent trials, perhaps elsewhere, keeping only what `measure` makes of each.

        `span` is the part of the node's progress that they make up.
        """
