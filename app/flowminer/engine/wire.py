"""Messages between the window and its own worker process, over the worker's standard streams."""

import pickle
import struct
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

HEADER = struct.Struct("!Q")


class Request(NamedTuple):
    id: int
    service: str
    """`module:function`. The worker calls it with a `Session` and the arguments."""
    arguments: Mapping[str, Any]


class Reply(NamedTuple):
    id: int
    kind: Literal["event", "result", "error"]
    value: Any
    """Plain data only: anything from numpy or pandas would make the window import them."""


def pack(message: Request | Reply) -> bytes:
    body = pickle.dumps(message)
    return HEADER.pack(len(body)) + body


def unpack(buffer: bytearray) -> list[Any]:
    """Take every whole message off the front of the buffer."""
    messages = []
    while len(buffer) >= HEADER.size and len(buffer) >= (end := HEADER.size + HEADER.unpack_from(buffer)[0]):
        messages.append(pickle.loads(buffer[HEADER.size : end]))  # noqa: S301 - a private pipe, never a file
        del buffer[:end]
    return messages
