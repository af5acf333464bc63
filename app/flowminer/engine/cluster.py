"""Running tasks on a Dask cluster. Only this module uses the network, and only when given an address."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from flowminer.core.errors import DataError, WorkflowError
from flowminer.engine.streaming import StreamMap, staying_ahead, stream_locally

if TYPE_CHECKING:
    from flowminer.engine.replay import TaskMap

CONNECT_SECONDS = 10.0
WORKER_SECONDS = 60.0
"""How long a cluster may be without any worker."""


class _Parcel:
    """Hides a value from Dask, which would search lists and tuples for tasks of its own."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _held(parcel: _Parcel) -> _Parcel:
    return parcel


def _call(function: _Parcel, tasks: _Parcel, index: int) -> Any:
    with threadpool_limits(1, "blas"):
        return function.content(tasks.content[index])


class Cluster:
    """A task gives the same result however often it runs, so Dask may repeat those of a lost worker."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def map(self, function: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
        """A `TaskMap`. The tasks travel together, so a table that they share is sent once."""
        shared = self._submit(_held, _Parcel(function)), self._submit(_held, _Parcel(tasks))
        return map(self._result, [self._submit(_call, *shared, index) for index in range(len(tasks))])

    def stream(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
        """A `StreamMap`."""
        shared = self._submit(_held, _Parcel(function))
        started = (self._submit(_call, shared, _Parcel([task]), 0) for task in tasks)
        return map(self._result, staying_ahead(started, 2 * sum(self._client.nthreads().values()) + 1))

    def check_workers(self) -> None:
        deadline = time.monotonic() + WORKER_SECONDS
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                raise DataError(f"The cluster at {self._address} has no workers. Start some with: dask worker ADDRESS")
            time.sleep(0.1)

    def check_versions(self) -> None:
        wanted = version("flowminer")
        for worker, found in self._client.run(version, "flowminer", on_error="return").items():
            if found != wanted and not isinstance(found, OSError):
                has = f"FlowMiner {found}" if isinstance(found, str) else "no FlowMiner"
                raise DataError(f"The cluster's worker {worker} has {has}. Install version {wanted} on every worker.")

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # Data goes inside tasks, and not by `scatter`, since only then can the scheduler replace a lost copy.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False)

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        while True:
            try:
                return future.result(timeout=5)
            except TimeoutError:
                if future.status == "error":
                    raise
                self.check_workers()
            except KilledWorker:
                raise DataError(
                    "Every worker that tried one of the tasks died, most likely for lack of memory. "
                    "Give the workers more, or run without --cluster."
                ) from None
            except CancelledError:
                raise DataError(f"The cluster at {self._address} has gone. Restart it, then run again.") from None


@contextmanager
def task_map_at(address: str | None) -> Iterator[TaskMap]:
    """Runs trials on the cluster whose scheduler is at `address`, such as tcp://host:8786; with None, here."""
    from flowminer.engine.replay import run_locally

    with _connected(address) as cluster:
        yield cluster.map if cluster else run_locally


@contextmanager
def stream_map_at(address: str | None) -> Iterator[StreamMap]:
    """The same for a stream of tasks."""
    with _connected(address) as cluster:
        yield cluster.stream if cluster else stream_locally


@contextmanager
def _connected(address: str | None) -> Iterator[Cluster | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise WorkflowError("A cluster needs Dask. In FlowMiner's folder, run: pip install '.[cluster]'") from None
    remedy = "Give the address that `dask scheduler` prints, such as tcp://host:8786."
    if not address.strip():  # Dask would start a cluster of its own.
        raise WorkflowError(f"The cluster's address is empty. {remedy}")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise DataError(f"No Dask scheduler answers at {address}. {remedy}") from None
    except (ValueError, TypeError, RuntimeError) as error:
        raise WorkflowError(f"'{address}' cannot be used as a cluster's address: {error}. {remedy}") from None
    with closing(client):
        cluster = Cluster(client, address)
        cluster.check_workers()
        cluster.check_versions()
        yield cluster
