"""Splits and leaves that the user chose. Each is keyed by the conditions on the path to its node."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from flowminer.core.errors import DataError, suggestion
from flowminer.core.settings import NodeSettings, setting
from flowminer.core.steps.trees import Split
from flowminer.core.variables import Value
from flowminer_nodes.model.tree.conditions import Condition
from flowminer_nodes.model.tree.search import Candidates

Path = tuple[str, ...]


class TreeEdit(NodeSettings):
    path: Path = setting((), "The conditions that lead to the node; empty for the root.")
    variable: str | None = setting(None, "The input to split on. Unset, the node is a leaf.")
    cuts: tuple[float, ...] = setting(
        (), "Where to cut a number. With no cuts or groups, the best split is taken.", max_length=50
    )
    inclusive: bool = setting(False, "A value on a cut takes the lower branch.")
    groups: tuple[tuple[Value, ...], ...] = setting((), "The levels of each branch.")
    missing: int | None = setting(None, "The branch of missing values, from 0.", ge=0)
    unseen: int = setting(0, "The branch of other levels, from 0.", ge=0)

    @model_validator(mode="after")
    def _branches_exist(self) -> Self:
        branches = len(self.groups) or len(self.cuts) + 1
        if list(self.cuts) != sorted(set(self.cuts)) or (self.cuts and self.groups) or not all(self.groups):
            raise ValueError("An edit needs either rising cuts or groups that each hold a level.")
        if (self.missing or 0) > branches or self.unseen >= branches:
            raise ValueError(f"An edit names a branch that its split lacks. Use 0 to {branches - 1}.")
        return self

    @classmethod
    def of(cls, path: Path, split: Split) -> Self:
        return cls(path=path, **vars(split))

    def split(self) -> Split | None:
        """The split, if the edit spells one out."""
        if self.variable is None or not (self.cuts or self.groups or self.missing):
            return None
        return Split(self.variable, self.cuts, self.inclusive, self.groups, self.missing or 0, self.unseen)


class EditPlan:
    """The edits as the grower consults them. `by_cuts` says of each input, in order, whether it is cut or grouped."""

    def __init__(self, edits: Sequence[TreeEdit], by_cuts: dict[str, bool]) -> None:
        self._edits = {edit.path: edit for edit in edits}
        self._paths = {edit.path[:length] for edit in edits for length in range(len(edit.path) + 1)}
        self._inputs = list(by_cuts)
        for edit in edits:
            name = edit.variable
            if name is not None and name not in by_cuts:
                raise DataError(f"An edit splits on '{name}', which is not an input. {suggestion(name, by_cuts)}")
            if name is not None and (edit.groups if by_cuts[name] else edit.cuts):
                raise DataError(f"An edit's split no longer suits the level of '{name}'. Remove it from the edits.")

    def cuts_on(self, name: str) -> list[float]:
        return [cut for edit in self._edits.values() if edit.variable == name for cut in edit.cuts]

    def at(self, path: Path, candidates: Candidates) -> Split | Literal["leaf"] | None:
        edit = self._edits.get(path)
        if edit is None or edit.variable is None:
            return "leaf" if edit else None
        index = self._inputs.index(edit.variable)
        return edit.split() or (candidates.split(index) if np.isfinite(candidates.worth[index]) else "leaf")

    def below(self, path: Path, split: Split, branch: int) -> Path | None:
        longer = branch_path(path, split, branch)
        return longer if longer in self._paths else None


def branch_path(path: Path, split: Split, branch: int) -> Path:
    return (*path, Condition.of(split, branch).words())
