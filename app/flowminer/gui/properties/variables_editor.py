"""The variables setting in the panel: a quick choice of the target, and the way to the whole table."""

from collections import Counter
from collections.abc import Sequence

from PySide6.QtCore import Signal

from flowminer.core.errors import counted
from flowminer.core.variables import Role, with_role
from flowminer.gui import theme
from flowminer.gui.panel_parts import Combo, button, column, hint, label, row
from flowminer.gui.properties.editor import Editor, EditorMaker, Subject
from flowminer.gui.properties.fields import Field
from flowminer.gui.properties.variable_changes import readable, targets_in, with_target
from flowminer.gui.properties.variables_dialog import VariablesDialog


class TargetPicker(Combo):
    picked = Signal(object)
    """A variable's name, or None."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Target")
        self._names: list[str | None] = []
        self.activated.connect(lambda index: self.picked.emit(self._names[index]))

    def offer(self, names: Sequence[str], targets: Sequence[str]) -> None:
        offered: list[str | None] = [None, *dict.fromkeys([*names, *targets])]
        if offered != self._names:
            self._names = offered
            self.clear()
            self.addItems([name or "None chosen" for name in offered])
        self.setPlaceholderText(", ".join(targets))
        self.setCurrentIndex(-1 if len(targets) > 1 else offered.index(targets[0] if targets else None))
        self.setEnabled(len(offered) > 1)


class VariablesEditor(Editor):
    wide = True

    def __init__(self, field: Field, subject: Subject, make: EditorMaker) -> None:
        super().__init__(field, subject)
        self._make = make
        self.target = TargetPicker()
        self.target.picked.connect(self._pick_target)
        self._summary = hint()
        self.opener = button("Edit variables…", self._open)
        self.opener.setIcon(theme.icon("mdi6.table-edit"))
        self.setLayout(column(row(label("Target", wrap=False), self.target), self.opener, self._summary, spacing=5))

    def show_value(self) -> None:
        self.refresh()

    def refresh(self) -> None:
        self.target.offer(list(self.subject.variables() or ()), self._targets())
        outlook = self.subject.document.outlooks.get(self.subject.node_id)
        roles = Counter(variable.role for variable in ((outlook and outlook.variables) or {}).values())
        others = [f"{roles[role]:,} {role}" for role in Role if roles[role] and role != Role.INPUT]
        self._summary.setText(" · ".join([counted(roles[Role.INPUT], "input"), *others]))
        self._summary.setVisible(bool(roles))

    def _inherited_targets(self) -> list[str]:
        entry = self.subject.document.workflow.nodes.get(self.subject.node_id)
        upstream = (self.subject.variables() if entry and entry.inputs else None) or {}
        return [variable.name for variable in with_role(upstream, Role.TARGET)]

    def _targets(self) -> list[str]:
        return targets_in(readable(self.value), dict.fromkeys(self._inherited_targets(), Role.TARGET))

    def _pick_target(self, name: str | None) -> None:
        self.choose_and_show(with_target(readable(self.value), name, self._targets(), self._inherited_targets()))

    def _open(self) -> None:
        dialog = VariablesDialog(self.field, self.subject, self._make, readable(self.value), self)
        dialog.accepted.connect(lambda: self.choose_and_show(dialog.model.changes))
        dialog.open()
