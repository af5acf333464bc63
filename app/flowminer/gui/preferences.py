"""What the editor remembers between starts."""

from pathlib import Path

import platformdirs
from PySide6.QtCore import QByteArray, QSettings

from flowminer.gui.theme import THEMES

_MOST_RECENT = 8


def _settings() -> QSettings:
    path = platformdirs.user_config_path("flowminer", appauthor=False) / "editor.ini"
    return QSettings(str(path), QSettings.Format.IniFormat)


def remember(name: str, value: str | list[str] | QByteArray) -> None:
    _settings().setValue(name, value)


def theme() -> str:
    chosen = str(_settings().value("theme"))
    return chosen if chosen in THEMES else THEMES[0]


def geometry() -> QByteArray:
    saved = _settings().value("geometry")
    return saved if isinstance(saved, QByteArray) else QByteArray()


def last_folder() -> Path:
    folder = Path(str(_settings().value("folder", "")))
    return folder.absolute() if folder.is_dir() else Path.cwd()


def recent_files() -> list[Path]:
    """Newest first, without those that are gone."""
    saved = _settings().value("recent", [], list)
    return [path for path in map(Path, saved if isinstance(saved, list) else []) if path.is_file()]


def add_recent_file(path: Path) -> None:
    paths = dict.fromkeys([path, *recent_files()])
    remember("folder", str(path.parent))
    remember("recent", [str(each) for each in paths][:_MOST_RECENT])
