"""The canvas with its panes around it: the palette, the properties and the results."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from flowminer.engine.editing import read_settings
from flowminer.gui.canvas.view import Canvas
from flowminer.gui.dialogs import file_to_open
from flowminer.gui.document import Document
from flowminer.gui.node_palette import NodePalette
from flowminer.gui.properties import PropertyPanel
from flowminer.gui.results_docks import ResultsDocks


class Editor(QMainWindow):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.canvas, self.node_palette, self.properties = Canvas(document), NodePalette(), PropertyPanel(document)
        self.results = ResultsDocks(self, document)
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockNestingEnabled(True)
        self.setAnimated(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setCentralWidget(self.canvas)
        self.palette_dock = self._dock("Nodes", self.node_palette, Qt.DockWidgetArea.LeftDockWidgetArea)
        self.properties_dock = self._dock("Properties", self.properties, Qt.DockWidgetArea.RightDockWidgetArea)
        self._was_shown = False
        canvas, nodes = self.canvas, self.node_palette.list
        nodes.dragged.connect(canvas.hover_new_node)
        nodes.dropped.connect(canvas.drop_new_node)
        nodes.chosen.connect(lambda node_type: canvas.add_node(node_type, *canvas.next_place()))
        canvas.diagram.chosen.connect(lambda: self.properties.show_node(canvas.diagram.only_selected_node()))
        canvas.activated.connect(self.activate)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._was_shown:  # Until now the editor had no size to divide.
            self.resizeDocks([self.palette_dock, self.properties_dock], [226, 320], Qt.Orientation.Horizontal)
        self._was_shown = True

    def run(self, *targets: str) -> None:
        self.properties.commit()
        if self._document.workflow.nodes and not self._document.running:
            self.results.show_after_run(targets)
            self._document.run(targets)

    def activate(self, node_id: str) -> None:
        """Show a node's results, running it first if they are not current. One that cannot run gets set up."""
        entry, outlook = self._document.workflow.nodes[node_id], self._document.outlooks.get(node_id)
        if outlook and outlook.problems:
            unset = [name for name in read_settings(entry) if name in outlook.problems and not entry.settings.get(name)]
            if not unset:
                self.focus_on(self.properties_dock)
            elif path := file_to_open(self, "Choose the data file"):
                self.set_file(node_id, path)
        elif (outlook and outlook.summary) or self._document.running:
            self.results.show(node_id)
        else:
            self.run(node_id)

    def set_file(self, node_id: str, path: Path) -> None:
        self._document.patch("Change file", {node_id: {read_settings(self._document.workflow.nodes[node_id])[0]: path}})

    def focus_on(self, dock: QDockWidget) -> None:
        dock.show()
        dock.raise_()
        if content := dock.widget():
            reachable = (child for child in content.findChildren(QWidget) if child.isVisible())
            first = next(
                (
                    child
                    for child in reachable
                    if child.focusPolicy() & Qt.FocusPolicy.TabFocus and not child.inherits("QScrollArea")
                ),
                content,
            )
            first.setFocus()

    def focus_next_pane(self) -> None:
        docks = [
            dock for dock in (self.properties_dock, *self.results.docks.values(), self.palette_dock) if dock.isVisible()
        ]
        focused = self.window().focusWidget()
        holding = [index for index, dock in enumerate(docks) if focused and dock.isAncestorOf(focused)]
        following = holding[0] + 1 if holding else 0
        if following < len(docks):
            self.focus_on(docks[following])
        else:
            self.canvas.setFocus()

    def _dock(self, title: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setWidget(content)
        dock.setTitleBarWidget(QWidget())  # They explain themselves, and height is scarce. The View menu hides them.
        self.addDockWidget(area, dock)
        return dock
