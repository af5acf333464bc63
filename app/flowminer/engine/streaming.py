"""Running a function on a stream of tasks, a few at a time, so that memory does not grow with the stream."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from flowminer.core.parallel import CORES, THREAD_NAME

Item = TypeVar("Item")
StreamMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like `replay.TaskMap`, but takes each task only shortly before it runs."""


def staying_ahead(started: Iterable[Item], ahead: int) -> Iterator[Item]:
    """The same items, each given only once `ahead` later ones have been started."""
    waiting: deque[Item] = deque()
    for item in started:
        waiting.append(item)
        if len(waiting) > ahead:
            yield waiting.popleft()
    yield from waiting


def stream_locally(function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
    pool = ThreadPoolExecutor(CORES, THREAD_NAME)
    try:
        for future in staying_ahead((pool.submit(function, task) for task in tasks), CORES):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
