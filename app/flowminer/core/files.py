"""Finding, identifying and safely writing files."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import platformdirs


def bundled(folder: str) -> Path:
    """The shipped `workflows` or `resources` folder. A checkout uses its own, so that edits show at once."""
    checkout = Path(__file__).parents[3]
    root = (
        checkout if (checkout / "app" / "flowminer").is_dir() else Path(str(files("flowminer_bundle") / folder)).parent
    )
    return root / folder


def cache_folder() -> Path:
    return Path(os.environ.get("FLOWMINER_CACHE") or platformdirs.user_cache_dir("flowminer", appauthor=False))


def file_identity(path: Path) -> str:
    """Text that changes whenever the file does, even by a copy that keeps its modification time."""
    try:
        status = path.stat()
    except OSError:
        return f"{path}: absent"
    return f"{path}: {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` only once the block has written it whole."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.partial{path.suffix}")
    try:
        yield scratch
        if path.exists():
            scratch.chmod(path.stat().st_mode)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
