"""Replacing one run's files by the next one's, in a folder that may also hold the user's own."""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from flowminer.core.errors import WorkflowError, listed
from flowminer.core.files import atomic_path

LEDGER = ".flowminer-files"
"""The digest of each file that the last run wrote, by its name within the folder."""
RECORD = "run.json"


def publish(staged: Path, folder: Path, in_use: Collection[Path]) -> list[Path]:
    """Move the staged files into `folder` and take the last run's away, or refuse and change nothing.

    `in_use` are the workflow's own data files. Gives the new names of results that had been edited, and so were kept.
    """
    new = {file.relative_to(staged).as_posix(): _digest(file) for file in sorted(staged.rglob("*")) if file.is_file()}
    old = {name: digest for name, digest in _read_ledger(folder).items() if (folder / name).resolve() not in in_use}
    if taken := [name for name in new if name not in old and _is_taken(folder / name, new[name], in_use)]:
        raise WorkflowError(
            f"The results would overwrite {listed(taken)} in {folder}, which the workflow uses or no earlier run "
            "wrote. Choose another folder for the results, or move what is in the way."
        )
    kept = []
    # The record goes first and comes back last, so a folder that has one is whole.
    for name in sorted(old, key=lambda name: name != RECORD):
        file = folder / name
        if _digest(file) == old[name]:
            file.unlink()
        else:
            kept.append(file.rename(_edited_name(file)))
        if file.parent != folder:
            with suppress(OSError):
                file.parent.rmdir()
    with atomic_path(folder / LEDGER) as scratch:
        scratch.write_text(json.dumps(new, indent=0), encoding="utf-8")
    for name in sorted(new, key=lambda name: name == RECORD):
        (folder / name).parent.mkdir(exist_ok=True)
        (staged / name).replace(folder / name)
    return kept


def _read_ledger(folder: Path) -> dict[str, str]:
    """Only files that are still there, and inside the folder."""
    try:
        entries = dict(json.loads((folder / LEDGER).read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}
    inside = folder.resolve()
    return {
        name: digest
        for name, digest in entries.items()
        if (folder / name).is_file() and (folder / name).resolve().is_relative_to(inside)
    }


def _is_taken(file: Path, digest: str, in_use: Collection[Path]) -> bool:
    if file.resolve() in in_use or file.parent.is_file() or file.is_dir():
        return True
    return file.exists() and (file.name == RECORD or _digest(file) != digest)


def _digest(file: Path) -> str:
    # The record's times always differ, and equal runs should leave equal ledgers.
    if file.name == RECORD:
        return ""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _edited_name(file: Path) -> Path:
    names = (file.with_name(f"{file.stem}.edited-{number}{file.suffix}") for number in count(1))
    return next(name for name in names if not name.exists())
