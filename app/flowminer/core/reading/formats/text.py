"""A text file, plain or gzipped and in any encoding, as a stream of UTF-8."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import BinaryIO

from flowminer.core.errors import DataError, listed
from flowminer.core.reading.formats import damaged
from flowminer.core.results import Message

HEAD_BYTES = 2**20
_LIKELY_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "iso8859-2", "koi8-r", "cp866"),
)
_SURE = 0.1
"""chardet's confidence in a code page is low even when it is right."""
_WORD = re.compile(rb"[A-Za-z\x80-\xff]{2,}|[\xc0-\xff]")
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")


def _is_wide(chunk: bytes) -> bool:
    """Many zero bytes mean UTF-16, or no text at all. A few are padding that some exports leave in."""
    return chunk.count(0, 0, 4096) * 20 > min(len(chunk), 4096) + 20


def _to_line_end(file: BinaryIO, size: int) -> int:
    """A size, a little over this one, that ends a line. Such a chunk needs no copying to be cut into rows."""
    start = file.tell()
    file.seek(start + size)
    rest = len(file.readline(size // 8))
    file.seek(start)
    return size + rest


class TextFile:
    def __init__(self, path: Path, encoding: str | None, messages: list[Message]) -> None:
        self.path, self.messages = path, messages
        self.encoding = encoding
        """None while all that was read is ASCII, which every likely encoding shares."""

    def chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        """Runs of UTF-8, the first one short, each with the share of the file read so far."""
        decoder, started = None, False
        for chunk, share in self._bytes(size):
            if decoder is None and (self.encoding or not chunk.isascii() or (not started and _is_wide(chunk))):
                self.encoding = self.encoding or self._detect(chunk)
                decoder = codecs.getincrementaldecoder(self.encoding)()
            if decoder:
                chunk = self._decode(decoder, chunk, final=not chunk)
            if not started and _is_wide(chunk):
                raise self._not_text()
            chunk = chunk.replace(b"\0", b"") if b"\0" in chunk else chunk
            yield (chunk if started else chunk.removeprefix(codecs.BOM_UTF8)), share
            started = True

    def _bytes(self, size: int) -> Iterator[tuple[bytes, float]]:
        """Ends with an empty chunk."""
        with self.path.open("rb") as stored:
            zipped, total = stored.peek(2).startswith(b"\x1f\x8b"), max(self.path.stat().st_size, 1)
            file = gzip.GzipFile(fileobj=stored) if zipped else stored
            for wanted in chain([HEAD_BYTES], repeat(size)):
                try:
                    chunk = file.read(wanted if zipped else _to_line_end(stored, wanted))
                    # A character cut in two would mislead the detector.
                    chunk += file.read(8) if chunk[-1:] > b"\x7f" else b""
                except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                    raise damaged(self.path, "gzip", error) from None
                yield chunk, stored.tell() / total
                if not chunk:
                    return

    def _detect(self, chunk: bytes) -> str:
        import chardet

        # Only words tell code pages apart. Among digits, a lone £ would pass for the Ł of another.
        words = [word for word in dict.fromkeys(_WORD.findall(chunk)) if not word.isascii()]
        is_wide = _is_wide(chunk) or chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        found = chardet.detect(
            chunk if is_wide else b" ".join(words),
            include_encodings=_LIKELY_ENCODINGS,
            empty_input_encoding="cp1252",
            compat_names=False,
        )
        if not found["encoding"] or (not is_wide and len(_CONTROL.findall(chunk, 0, 4096)) > 100):
            raise self._not_text()
        encoding = codecs.lookup(found["encoding"]).name
        if words and not encoding.startswith("utf"):
            shown = listed((word[:30].decode(encoding, "replace") for word in words[:3]), 3)
            text = f"The text was read as {encoding}, giving {shown}. If those letters are wrong, set encoding."
            self.messages.append(
                Message("note" if found["confidence"] > _SURE else "warning", "encoding_guessed", text)
            )
        return encoding

    def _decode(self, decoder: codecs.IncrementalDecoder, chunk: bytes, *, final: bool) -> bytes:
        try:
            return decoder.decode(chunk, final).encode()
        except UnicodeError as error:
            near = ""
            if isinstance(error, UnicodeDecodeError):
                around = error.object[max(error.start - 20, 0) : error.end + 10].decode(error.encoding, "replace")
                near = f" near {around!r}"
            raise DataError(
                f"{self.path.name} is not valid {self.encoding}{near}. Set encoding to the one it was saved in, "
                "such as cp1250, cp1251 or cp1252, or save it again as UTF-8."
            ) from None

    def _not_text(self) -> DataError:
        return DataError(
            f"{self.path.name} is not a kind of table that can be read. Save it as CSV, Excel or Parquet; "
            "if it is text, set its encoding."
        )
