"""What every editor of a value has in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from flowminer.core.palette import Capability
from flowminer.core.variables import Variables
from flowminer.engine.workflow import is_same_setting
from flowminer.gui.document import Document
from flowminer.gui.properties.fields import Field


@dataclass(frozen=True)
class Subject:
    """The node that is being set up."""

    document: Document
    node_id: str
    levels: Sequence[str] | None = None
    """When it is one variable that is being set up, its levels."""
    is_raw: bool = False
    """The setting names columns of the table where the node's path starts."""

    def variables(self) -> Variables | None:
        """Those that reach the node, or for a source its own. None while they are not known."""
        nodes = self.document.workflow.nodes
        entry = nodes.get(self.node_id)
        sources = (entry and entry.inputs) or (self.node_id,)
        while self.is_raw and (entry := nodes.get(sources[0])) and entry.inputs:
            if Capability.STARTS_PATH in entry.spec.capabilities:
                break
            sources = entry.inputs[:1]
        outlooks = [self.document.outlooks.get(source) for source in sources]
        known = [outlook.variables for outlook in outlooks if outlook and outlook.variables is not None]
        if not known:
            return None
        found = dict(known[0])
        for later in known[1:]:
            found |= {name: variable for name, variable in later.items() if name not in found}
        return found

    def names(self) -> list[str]:
        """What a table's keys are likely to be."""
        return list(self.variables() or ()) if self.levels is None else list(self.levels)

    def earlier_settings(self) -> list[str]:
        """`node.setting` for each node before this one, the nearest first."""
        workflow, found = self.document.workflow, []
        waiting = list(workflow.nodes[self.node_id].inputs)
        for node_id in waiting:
            entry = workflow.nodes[node_id]
            found += [
                f"{node_id}.{name}" for name, one in entry.spec.settings.items() if entry.inputs and "editor" not in one
            ]
            waiting += [source for source in entry.inputs if source not in waiting]
        return found

    def suggestions(self, setting: str) -> Sequence[str]:
        """Values to offer for a setting that takes any text."""
        return ()


class Editor(QWidget):
    """Shows one value. None stands for unset."""

    edited = Signal(object)
    refused = Signal(str)
    """Why what was typed cannot be used; empty once that is put right."""

    wide = False
    """It needs a line of its own."""

    def __init__(self, field: Field, subject: Subject) -> None:
        super().__init__()
        self.field, self.subject = field, subject
        self.value: Any = None
        self._is_shown = False

    def set_value(self, value: Any) -> None:
        """The same value again leaves alone whatever is being typed."""
        if not is_same_setting(value, self.value) or not self._is_shown:
            self.value, self._is_shown = value, True
            self.show_value()
            self.refused.emit("")

    def show_value(self) -> None:
        raise NotImplementedError

    def show_guess(self, guess: Any) -> None:
        """Say what leaving the value unset comes to."""

    def refresh(self) -> None:
        """The subject's variables may have changed."""

    def commit(self) -> None:
        """Take what is typed but not yet confirmed."""

    def choose(self, value: Any) -> None:
        self.refused.emit("")
        if not is_same_setting(value, self.value):
            self.value = value
            self.edited.emit(value)

    def choose_and_show(self, value: Any) -> None:
        self.choose(value)
        self.show_value()


EditorMaker = Callable[[Field, Subject], Editor]


def commit_all(parent: QWidget) -> None:
    for editor in parent.findChildren(Editor):
        if editor.isVisibleTo(parent):
            editor.commit()
