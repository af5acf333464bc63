"""Drawing many charts at once. matplotlib keeps to one thread, so they are shared among processes."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from flowminer.core.parallel import CORES

Result = TypeVar("Result")

# Starting a process costs about as much as drawing this many.
_CHARTS_PER_PROCESS = 8


def draw_each(function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]) -> list[Result]:
    """`function(*job)` for each job, in order."""
    processes = min(CORES, len(jobs) // _CHARTS_PER_PROCESS)
    if processes < 2:
        return [function(*job) for job in jobs]
    from joblib import Parallel, delayed

    return Parallel(processes, batch_size=1, idle_worker_timeout=3)(delayed(function)(*job) for job in jobs)
