"""The window's end of the worker process."""

import itertools
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QProcess, QTimer, Signal

from flowminer.engine.wire import Reply, Request, pack, unpack

STOPPED = "Stopped."
CRASHED = "The computation ended abruptly, most likely for lack of memory. Take a sample of the rows and run again."


def _ignore(value: Any) -> None:
    pass


class _Callbacks(NamedTuple):
    result: Callable[[Any], None]
    error: Callable[[str], None]
    event: Callable[[Any], None]


class WorkerLink(QObject):
    """Starts the worker on the first request, and again after it is stopped or dies. Never waits."""

    failed = Signal(str)
    """A request with no `on_error` of its own failed."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._process: QProcess | None = None
        self._buffer = bytearray()
        self._waiting: dict[int, _Callbacks] = {}
        self._ids = itertools.count()
        self._closed = False

    def request(
        self,
        service: str,
        on_result: Callable[[Any], None] = _ignore,
        on_error: Callable[[str], None] | None = None,
        on_event: Callable[[Any], None] = _ignore,
        /,
        **arguments: Any,
    ) -> None:
        """Call `module:function` in the worker. Exactly one of `on_result` and `on_error` follows."""
        if self._closed:
            return
        request = Request(next(self._ids), service, arguments)
        self._waiting[request.id] = _Callbacks(on_result, on_error or self.failed.emit, on_event)
        self.start().write(pack(request))

    def start(self) -> QProcess:
        if self._process is None:
            process = self._process = QProcess(self)
            process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
            process.readyReadStandardOutput.connect(self._receive)
            process.finished.connect(self._crashed)
            process.errorOccurred.connect(self._check_start)
            # -P keeps a user's own pandas.py, say, in the current folder from being imported.
            process.start(sys.executable, ["-P", "-c", "from flowminer.engine.worker import main; main()"])
        return self._process

    def stop(self) -> None:
        """Kill the worker. Every waiting request fails with STOPPED."""
        self._end(STOPPED)

    def close(self) -> None:
        """End the worker for good. No callback follows, since its widget may be gone."""
        self._closed = True
        self._waiting.clear()
        self._end(STOPPED)
        for process in self.findChildren(QProcess):
            process.waitForFinished(1000)

    def _check_start(self, error: QProcess.ProcessError) -> None:
        """A process that never started never finishes."""
        if error == QProcess.ProcessError.FailedToStart:
            self._crashed()

    def _crashed(self) -> None:
        process = self._process
        # Replies that arrived before the crash are still in the queue, and go first.
        QTimer.singleShot(0, self, lambda: self._end(CRASHED) if self._process is process else None)

    def _end(self, reason: str) -> None:
        if process := self._process:
            self._process = None
            process.readyReadStandardOutput.disconnect(self._receive)
            process.finished.disconnect(self._crashed)
            process.errorOccurred.disconnect(self._check_start)
            process.finished.connect(process.deleteLater)
            process.kill()
        self._buffer.clear()
        waiting, self._waiting = self._waiting, {}
        for callbacks in waiting.values():
            callbacks.error(reason)

    def _receive(self) -> None:
        assert self._process
        self._buffer += self._process.readAllStandardOutput().data()
        for reply in unpack(self._buffer):
            # Each gets its own turn of the event loop, so a callback that opens a dialog holds up no other.
            QTimer.singleShot(0, self, partial(self._deliver, reply))

    def _deliver(self, reply: Reply) -> None:
        callbacks = self._waiting.get(reply.id) if reply.kind == "event" else self._waiting.pop(reply.id, None)
        if callbacks:
            getattr(callbacks, reply.kind)(reply.value)
