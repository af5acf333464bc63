"""Finished nodes by cache key, in memory and optionally on disk."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from zipfile import ZipFile

from flowminer.core.dataset import Dataset
from flowminer.core.files import atomic_path, cache_folder
from flowminer.core.results import Results
from flowminer.engine import cache_format
from flowminer.engine.states import Summary

MAX_BYTES = 4 * 2**30
Part = TypeVar("Part")


class Cache:
    """A damaged or absent entry reads as None, and a full disk only means that nothing is kept."""

    def __init__(self, folder: Path | None = None, max_bytes: int = MAX_BYTES) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._memory: dict[tuple[str, str], Any] = {}

    @classmethod
    def on_disk(cls) -> Cache:
        return cls(cache_folder() / "results")

    def summary(self, key: str) -> Summary | None:
        return self._get(key, "summary", cache_format.read_summary)

    def results(self, key: str) -> Results | None:
        return self._get(key, "results", cache_format.read_results)

    def dataset(self, key: str, input_at: Callable[[int], Dataset]) -> Dataset | None:
        """`input_at` gives the node's inputs, whose columns the entry shares instead of repeating."""
        return self._get(key, "dataset", lambda archive: cache_format.read_dataset(archive, input_at))

    def store(self, key: str, summary: Summary, results: Results, data: Dataset, inputs: Sequence[Dataset]) -> None:
        self._memory |= {(key, "summary"): summary, (key, "results"): results, (key, "dataset"): data}
        if self._folder is None:
            return
        try:
            with atomic_path(self._folder / f"{key}.zip") as scratch, ZipFile(scratch, "w") as archive:
                cache_format.write_entry(archive, summary, results, data, inputs)
        except Exception:  # The results stand, whether or not they can be kept.
            logging.debug("Could not cache %s", key, exc_info=True)

    def tidy(self, keys_in_use: Collection[str]) -> None:
        """Free the memory of other entries' rows, and delete the least recently used files past the size limit."""
        for key, part in list(self._memory):
            if key not in keys_in_use and (part == "dataset" or self._folder):
                self._memory.pop((key, part), None)
        if self._folder is None:
            return
        with suppress(OSError):
            entries = sorted(
                ((path.stat(), path) for path in self._folder.iterdir()), key=lambda entry: -entry[0].st_mtime
            )
            total = 0
            for status, path in entries:
                total += status.st_size
                if total > self._max_bytes:
                    path.unlink(missing_ok=True)

    def _get(self, key: str, part: str, read: Callable[[ZipFile], Part]) -> Part | None:
        if (key, part) not in self._memory and self._folder:
            path = self._folder / f"{key}.zip"
            # Damage shows up as anything from a failed checksum to a bad index, and the cure is the same.
            with suppress(Exception), ZipFile(path) as archive:
                self._memory[key, part] = read(archive)
                path.touch()
        return self._memory.get((key, part))
