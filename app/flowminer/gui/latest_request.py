"""Asking the worker the same thing again and again, as while typing or dragging."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject
from shiboken6 import isValid

from flowminer.gui.worker_link import STOPPED, WorkerLink


class LatestRequest:
    """Keeps one question in the worker and only the newest waiting. Answers stop when `owner` is deleted.

    An answer that a newer question has overtaken is dropped, unless `every_answer` is set.
    """

    def __init__(
        self,
        link: WorkerLink,
        owner: QObject,
        service: str,
        on_result: Callable[[Any], None],
        on_error: Callable[[str], None],
        *,
        every_answer: bool = False,
    ) -> None:
        self._link, self._owner, self._service = link, owner, service
        self._on_result, self._on_error, self._every_answer = on_result, on_error, every_answer
        self._wanted: dict[str, Any] | None = None
        self._sent: dict[str, Any] | None = None

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def ask(self, **arguments: Any) -> None:
        self._wanted = arguments
        self._send()

    def cancel(self) -> None:
        self._wanted = None

    def _send(self) -> None:
        if self._sent is None and self._wanted is not None:
            self._sent = self._wanted
            self._link.request(self._service, self._answered, self._failed, **self._sent)

    def _answered(self, value: Any) -> None:
        self._finish(self._on_result, value)

    def _failed(self, reason: str) -> None:
        # Stop is meant for the run; whatever else the worker was doing is asked again.
        self._finish(None if reason == STOPPED else self._on_error, reason)

    def _finish(self, deliver: Callable[[Any], None] | None, value: Any) -> None:
        sent, self._sent = self._sent, None
        if not isValid(self._owner) or self._wanted is None:
            return
        is_latest = self._wanted is sent
        if deliver and is_latest:
            self._wanted = None
        self._send()
        if deliver and (is_latest or self._every_answer):
            deliver(value)
