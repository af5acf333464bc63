"""The process that computes for the window. Each request gets a thread, so a run never blocks a question."""

import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from flowminer.core.errors import cause_and_remedy
from flowminer.engine.cache import Cache
from flowminer.engine.outlook import outlooks
from flowminer.engine.runner import Runner
from flowminer.engine.states import Outlook
from flowminer.engine.wire import Reply, Request, pack, unpack
from flowminer.engine.workflow import Workflow

_loading = threading.Lock()


@dataclass(frozen=True)
class Session:
    cache: Cache
    emit: Callable[[Any], None]
    """Send an event to whoever made the request."""

    def runner(self, workflow: Workflow) -> Runner:
        return Runner(workflow, self.cache, self.emit)


def describe(session: Session, workflow: Workflow) -> dict[str, Outlook]:
    return outlooks(session.runner(workflow))


def run(session: Session, workflow: Workflow, targets: Sequence[str] = ()) -> None:
    """Emits an `Update` whenever a node starts, advances or ends."""
    session.runner(workflow).run(targets)


def _service(name: str) -> Callable[..., Any]:
    """New modules load one at a time: two threads entering one package can each meet the other's half of it."""
    with nullcontext() if name.partition(":")[0] in sys.modules else _loading:
        return pkgutil.resolve_name(name)


def main() -> None:
    # Replies get their own copy of standard output, so that a library's print cannot corrupt them.
    replies, sending, cache = os.fdopen(os.dup(1), "wb"), threading.Lock(), Cache.on_disk()
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is for the window, whose end is ours too.
    if sys.platform != "win32":
        os.nice(5)  # With every core busy, the window still comes first.

    def send(reply: Reply) -> None:
        packed = pack(reply)
        with sending:
            replies.write(packed)
            replies.flush()

    def serve(request: Request) -> None:
        session = Session(cache, lambda event: send(Reply(request.id, "event", event)))
        try:
            send(Reply(request.id, "result", _service(request.service)(session, **request.arguments)))
        except Exception as error:
            send(Reply(request.id, "error", cause_and_remedy(error)))

    buffer = bytearray()
    while chunk := os.read(sys.stdin.fileno(), 1 << 16):
        buffer += chunk
        for request in unpack(buffer):
            threading.Thread(target=serve, args=[request], daemon=True).start()
    os._exit(0)  # The window is gone; do not wait for a fit to end.
