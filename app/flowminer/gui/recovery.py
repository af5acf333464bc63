"""A copy of each window's unsaved work, which outlives the window only if that is killed."""

import json
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import platformdirs
from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from flowminer.core.errors import cause_and_remedy
from flowminer.core.files import atomic_path
from flowminer.engine.workflow import Workflow
from flowminer.engine.workflow_file import from_toml, to_toml
from flowminer.gui.document import Document

_DELAY_MS = 200


@dataclass(frozen=True)
class UnsavedWork:
    copy: Path
    name: str
    path: Path | None
    """The file it was opened from."""
    on_disk: str
    """That file's identity at the time."""
    text: str
    written: datetime

    def workflow(self) -> Workflow:
        return from_toml(self.text, Path.cwd())

    def discard(self) -> None:
        self.copy.unlink(missing_ok=True)


def abandoned_work() -> list[UnsavedWork]:
    """The copies whose windows are gone, newest first."""
    found = []
    for copy in _folder().glob("[!.]*.json"):
        lock = _lock_for(copy)
        if lock.tryLock(0):
            with suppress(OSError, ValueError, KeyError, TypeError):
                fields, written = json.loads(copy.read_bytes()), datetime.fromtimestamp(copy.stat().st_mtime)
                path = Path(fields["path"]) if fields["path"] else None
                found.append(UnsavedWork(copy, fields["name"], path, fields["on_disk"], fields["workflow"], written))
            lock.unlock()
    return sorted(found, key=lambda work: work.written, reverse=True)


class Autosave(QObject):
    failed = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._copy = _folder() / f"{uuid.uuid4().hex}.json"
        self._lock = _lock_for(self._copy)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self.write)
        document.changed.connect(self._schedule)
        document.undo_stack.cleanChanged.connect(self._schedule)

    def write(self) -> bool:
        """Bring the copy up to date, and say whether that worked."""
        document = self._document
        try:
            if document.undo_stack.isClean():
                self.discard()
                return True
            origin = {"name": document.name, "path": str(document.path or ""), "on_disk": document.on_disk}
            text = json.dumps(origin | {"workflow": to_toml(document.workflow, None)})
            with atomic_path(self._copy) as scratch:
                if not self._lock.isLocked():
                    self._lock.tryLock(0)
                scratch.write_text(text)
        except OSError as error:
            self.failed.emit(f"No recovery copy is being kept, so save often. {cause_and_remedy(error)}")
            return False
        return True

    def discard(self) -> None:
        self._timer.stop()
        with suppress(OSError):
            self._copy.unlink()
        self._lock.unlock()

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()


def _folder() -> Path:
    return platformdirs.user_state_path("flowminer", appauthor=False) / "recovery"


def _lock_for(copy: Path) -> QLockFile:
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Stale once its process is gone, and never by age.
    return lock
