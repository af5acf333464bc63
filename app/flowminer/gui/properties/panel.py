"""The panel that sets up the selected node."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from flowminer.core.errors import listed
from flowminer.engine.catalog import NodeSpec
from flowminer.engine.editing import node_title
from flowminer.gui import theme
from flowminer.gui.document import Document
from flowminer.gui.panel_parts import Banner, Caption, IconButton, Scroller, button, column, hint, holding, label, row
from flowminer.gui.properties.editor import Subject, commit_all
from flowminer.gui.properties.factory import make_editor
from flowminer.gui.properties.fields import Field
from flowminer.gui.properties.form import SettingsForm
from flowminer.gui.properties.import_dialog import ImportDialog, is_importable
from flowminer.gui.properties.typed import PathEditor
from flowminer.gui.wording import titled


class PropertyPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._scroller = Scroller()
        self.sheet: NodeSheet | None = None
        self.setLayout(column(self._scroller))
        self.setMinimumWidth(260)
        self._show(None)
        document.loaded.connect(self._forget)
        for signal in (document.changed, document.outlooks_changed, document.run_finished):
            signal.connect(self._update)

    def sizeHint(self) -> QSize:
        return QSize(320, 500)

    def show_node(self, node_id: str | None) -> None:
        if node_id != (self.sheet and self.sheet.node_id):
            self.commit()
            self._show(node_id)

    def commit(self) -> None:
        """Apply a value that is typed but not yet confirmed."""
        if sheet := self.sheet:
            sheet.rename()
            commit_all(sheet)

    def _forget(self) -> None:
        self._show(None)

    def _show(self, node_id: str | None) -> None:
        if self.sheet:
            self.sheet.retire()
        self.sheet = NodeSheet(self._document, node_id) if node_id in self._document.workflow.nodes else None
        if self.sheet:
            self._scroller.show_content(self.sheet)
        else:
            invitation = label("Select a node to see its settings.", muted=True)
            invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._scroller.show_content(holding(column(invitation, margin=24)))

    def _update(self) -> None:
        if self.sheet and self.sheet.is_current():
            self.sheet.refresh()
        elif self.sheet:
            self._show(self.sheet.node_id)


class NodeSheet(QWidget):
    """One node's name, help, problems and settings."""

    def __init__(self, document: Document, node_id: str) -> None:
        super().__init__()
        self._document, self.node_id = document, node_id
        self._spec = spec = document.workflow.nodes[node_id].spec
        self._is_retired = False
        icon = QLabel()
        icon.setPixmap(theme.icon(spec.icon, theme.tab_color(spec.tab)).pixmap(30, 30))
        self.name = QLineEdit(frame=False)
        self.name.setToolTip("The node's name on the canvas")
        self.name.setFont(label(bold=True, scale=1.15).font())
        self.name.setStyleSheet("QLineEdit:!focus:!hover { background: transparent; border-color: transparent }")
        self.name.editingFinished.connect(self.rename)
        self.problem = Banner()
        self.relink = Banner(button("Locate…", self._locate))
        fields = Field.root(spec.schema).members
        self.form = SettingsForm(fields, Subject(document, node_id), make_editor)
        self.form.edited.connect(self._apply)
        kind = Caption()
        kind.say(f"{spec.title} · id {node_id}")
        kind.setContentsMargins(7, 0, 0, 0)
        summary, details = _help_texts(spec)
        self._details = hint(details)
        self._details.hide()
        heading = row(icon, column(self.name, kind, spacing=0), spacing=8)
        if details:
            heading.addWidget(IconButton("mdi6.help-circle-outline", "More about this node", self._toggle_details))
        layout = column(heading, label(summary), self._details, self.problem, self.relink, spacing=10, margin=12)
        if is_importable(spec):
            layout.addWidget(button("Preview and import options…", self._open_import))
        layout.addWidget(self.form if fields else hint("This node has no settings."))
        layout.addStretch(1)
        self.setLayout(layout)
        self.refresh()

    def is_current(self) -> bool:
        entry = self._document.workflow.nodes.get(self.node_id)
        return not self._is_retired and entry is not None and entry.type == self._spec.type

    def retire(self) -> None:
        """Losing the focus as it goes must not write to a node of the same id in another workflow."""
        self._is_retired = True

    def refresh(self) -> None:
        document, entry = self._document, self._document.workflow.nodes[self.node_id]
        if not self.name.isModified():
            self.name.setText(node_title(document.workflow, self.node_id))
            self.name.setCursorPosition(0)
        outlook = document.outlooks.get(self.node_id)
        problems = dict(outlook.problems) if outlook else {}
        self.form.show_values(self._spec.complete(entry.settings))
        self.form.show_problems(problems)
        self.form.refresh()
        lost = self._lost_file()
        moved = f"{Path(lost.value).name} is no longer there. Locate it; roles and settings are kept." if lost else ""
        self.relink.say(moved, "warning")
        general = [text for name, text in problems.items() if name not in self._spec.settings]
        failure = "" if problems else document.errors.get(self.node_id, "").removeprefix(f"Node '{self.node_id}': ")
        self.problem.say("" if lost else " ".join(general) or failure)

    def rename(self) -> None:
        if self.name.isModified() and self.is_current():
            self.name.setModified(False)
            self._document.set_label(self.node_id, self.name.text().strip())
            self.refresh()

    def _toggle_details(self) -> None:
        self._details.setVisible(self._details.isHidden())

    def _apply(self, values: Mapping[str, Any]) -> None:
        if self.is_current():
            what = titled(next(iter(values))).lower() if len(values) == 1 else listed(values).replace("'", "")
            self._document.patch(f"Change {what}", {self.node_id: values})

    def _lost_file(self) -> PathEditor | None:
        for editor in self.findChildren(PathEditor):
            is_read = editor.field.editor == "open_file" and isinstance(editor.value, str) and editor.value
            if is_read and not Path(editor.value).exists():
                return editor
        return None

    def _locate(self) -> None:
        if lost := self._lost_file():
            lost.browse()

    def _open_import(self) -> None:
        commit_all(self)
        ImportDialog(self._document, self.node_id, self.window()).open()


def _help_texts(spec: NodeSpec) -> tuple[str, str]:
    """The docstring's first paragraph and the rest, with its line breaks undone."""
    first, *rest = (" ".join(paragraph.replace("`", "").split()) for paragraph in spec.help.split("\n\n"))
    return first, "\n\n".join(rest)
