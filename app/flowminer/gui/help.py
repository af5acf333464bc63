"""The Help menu's two windows."""

import html
from collections.abc import Mapping
from importlib.metadata import version

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QLabel, QMessageBox, QWidget

from flowminer.gui.panel_parts import Dialog, Scroller, column, holding, row

_GESTURES = {
    "Link two nodes": "Drag from the dot on a node's right",
    "Add the next node": "Drag from that dot into empty space",
    "Insert a node": "Drop it on a link",
    "See a node's results": "Double-click it",
    "Select several": "Drag around them, or Shift+click",
    "Select by keyboard": "Arrows; with Shift, to add",
    "Move the selection": "Drag, or Ctrl+arrows",
    "Zoom": "Wheel, or pinch",
    "Pan": "Middle button, Alt+drag or two fingers",
    "Cancel a drag": "Esc",
    "Start from data": "Drop a file on the window",
    "Change a source's file": "Drop the file on the node",
}


def show_keys(parent: QWidget, actions: Mapping[str, QAction]) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    keys = {name: action.shortcut().toString(native) for name, action in actions.items() if action.shortcuts()}
    dialog = Dialog(parent, "Keys and gestures", 900, 640)
    tables = [column(_table("Gestures", _GESTURES), None), column(_table("Keys", keys), None)]
    dialog.setLayout(column(Scroller(holding(row(*tables, spacing=24))), row(None, dialog.confirm), margin=16))
    dialog.open()


def show_about(parent: QWidget) -> None:
    text = f"FlowMiner {version('flowminer')}\n\nVisual data mining: draw a workflow, run it, compare the models."
    QMessageBox.about(parent, "About FlowMiner", f"{text}\n\nIcons: Material Design Icons, by Pictogrammers.")


def _table(title: str, lines: Mapping[str, str]) -> QLabel:
    cells = "".join(
        f"<tr><td>{html.escape(what)}&emsp;</td><td><b>{html.escape(how)}</b></td></tr>" for what, how in lines.items()
    )
    return QLabel(f"<h3>{title}</h3><table cellspacing='4'>{cells}</table>")
