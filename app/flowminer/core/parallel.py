"""Spreading numpy work over the cores. Pieces are cut by size alone, so results do not depend on the machine."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREAD_NAME = "flowminer-parallel"
_CELLS_PER_BLOCK = 1 << 20


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item], *, worthwhile: bool = True) -> list[Result]:
    """`function` on each item, in order. Pass `worthwhile=False` for pieces too small to repay a thread."""
    items = list(items)
    nested = threading.current_thread().name.startswith(THREAD_NAME)
    if nested or not worthwhile or len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(CORES, THREAD_NAME) as pool:
        return list(pool.map(function, items))


def row_blocks(rows: int, width: int = 1) -> list[slice]:
    """Ranges of rows such that a block `width` columns wide stays in the processor's cache."""
    size = max(2048, _CELLS_PER_BLOCK // max(width, 1))
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]
