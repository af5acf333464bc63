"""Refusing beforehand what would not fit in memory."""

import os
from contextlib import suppress
from pathlib import Path

from flowminer.core.errors import DataError


def check_memory(needed_bytes: float, subject: str, remedy: str) -> None:
    """`subject` is a clause that gives the size, such as "The table has 9 rows"."""
    if needed_bytes > 2**26 and needed_bytes > (limit := _memory_bytes() / 2):
        raise DataError(
            f"{subject} and would take {needed_bytes / 2**30:,.1f} GB. "
            f"The limit is half of the memory, here {limit / 2**30:,.1f} GB. {remedy}"
        )


def _memory_bytes() -> float:
    """The machine's memory, or less where a container or a ulimit says so."""
    caps = [float("inf")]
    with suppress(AttributeError, ImportError, ValueError):  # Windows has neither.
        import resource

        caps.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with suppress(OSError, ValueError):
        caps.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(cap for cap in caps if cap > 0)
