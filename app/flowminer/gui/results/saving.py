"""Asking where a file should go."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from flowminer.gui.document import Document

_last_folder: list[Path] = []


def start_folder(document: Document) -> Path:
    return _last_folder[0] if _last_folder else document.path.parent if document.path else Path.cwd()


def ask_where(parent: QWidget, document: Document, name: str, *suffixes: str) -> Path | None:
    """The name proposed has no suffix, so that the type chosen in the dialog can give it."""
    types = {f"{suffix.upper()} (*.{suffix})": suffix for suffix in suffixes}
    chosen, chosen_type = QFileDialog.getSaveFileName(
        parent, "Save as", str(start_folder(document) / name), ";;".join(types)
    )
    if not chosen:
        return None
    path = Path(chosen)
    if path.suffix.lower()[1:] not in suffixes:
        path = path.with_name(f"{path.name}.{types.get(chosen_type, suffixes[0])}")
        # The file dialog asked about the name without its suffix.
        if path.exists() and not _may_replace(parent, path):
            return None
    _last_folder[:] = [path.parent]
    return path


def _may_replace(parent: QWidget, path: Path) -> bool:
    answer = QMessageBox.question(parent, "Save as", f"There already is a file {path.name}. Replace it?")
    return answer == QMessageBox.StandardButton.Yes
