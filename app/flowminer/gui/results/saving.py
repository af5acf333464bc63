"""Asking where a file should go."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from flowminer.gui.document import Document

_last_folder: list[Path] = []


def start_folder(document: Document) -> Path:
    return _last_folder[0] if _last_folder else document.path.parent if document.path else Path.cwd()


def ask_where(parent: QWidget, document: Document, name: str, suffix: str) -> Path | None:
    proposed = start_folder(document) / f"{name}.{suffix}"
    chosen, _ = QFileDialog.getSaveFileName(parent, "Save as", str(proposed), f"{suffix.upper()} (*.{suffix})")
    if not chosen:
        return None
    path = Path(chosen)
    if path.suffix.lower() != f".{suffix}":
        path = path.with_name(f"{path.name}.{suffix}")
        # The file dialog asked about the name without its suffix.
        if path.exists() and not _may_replace(parent, path):
            return None
    _last_folder[:] = [path.parent]
    return path


def _may_replace(parent: QWidget, path: Path) -> bool:
    answer = QMessageBox.question(parent, "Save as", f"There already is a file {path.name}. Replace it?")
    return answer == QMessageBox.StandardButton.Yes
