"""Asking for a file or a decision."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from flowminer.gui import preferences


def file_to_open(parent: QWidget, title: str, kinds: Sequence[str] = ()) -> Path | None:
    dialog = QFileDialog(parent, title, str(preferences.last_folder()), ";;".join([*kinds, "All files (*)"]))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _chosen_file(dialog)


def file_to_save(parent: QWidget, title: str, name: str, kinds: Sequence[str]) -> Path | None:
    """Each kind is like 'Web page (*.html)'. A name typed with no ending gets the chosen kind's."""
    dialog = QFileDialog(parent, title, str(preferences.last_folder()), ";;".join(kinds))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

    def follow(kind: str) -> None:
        dialog.setDefaultSuffix(kind.rpartition("*.")[2].rstrip(")"))

    follow(kinds[0])
    dialog.filterSelected.connect(follow)
    dialog.selectFile(re.sub(r'[\\/:*?"<>|]+', " ", name).strip() + "." + dialog.defaultSuffix())
    path = _chosen_file(dialog)
    if path is None or any(f"*{path.suffix.lower()})" in kind for kind in kinds):
        return path
    path = path.with_name(f"{path.name}.{dialog.defaultSuffix()}")  # Qt takes the .2 of "study 1.2" for an ending.
    return (
        None if path.exists() and not decide(parent, f"{path.name} already exists.", "Replace it?", "Replace") else path
    )


def _chosen_file(dialog: QFileDialog) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        preferences.remember("folder", str(path.parent))
    return path


def decide(parent: QWidget, question: str, details: str, *answers: str) -> str | None:
    """The answer that was clicked, or None for Cancel. The first is the default."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "FlowMiner", f"{question}\n\n{details}", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole)
    buttons[0].setProperty("primary", True)
    box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    return next((answer for answer, made in zip(answers, buttons, strict=True) if made is box.clickedButton()), None)
