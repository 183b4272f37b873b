"""A file or a pipe as blocks of bytes, and those as blocks of whole lines."""

import codecs
import gzip
import io
import os
import queue
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

import chardet

from phasetrack.errors import InvalidInputError

from .notes import quote

BLOCK_BYTES = 4 << 20
_PIPE_READ_BYTES = 1 << 16
_PIPE_READS_HELD = 512
_PIPE_QUIET_SECONDS = 0.2
_PIPE_OPENING_SECONDS = 1.0
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SIGNATURES = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"\x1f\x8b": "gzip",
}


class Source:
    """The input of a run.

    `live` is true for a pipe that is still open after its first burst: its blocks must be answered
    one by one. A pipe that has ended by then, as from `cat`, is read like a file.
    """

    def __init__(self, stream: BinaryIO, progress: Callable[[int], None] = lambda size: None) -> None:
        self.piped = not stream.seekable()
        self.live = False
        self._stream = stream
        self._progress = progress
        self._blocks = self._file_blocks()
        if self.piped:
            self._open_pipe()
        self._head = next(self._blocks, b"")
        if self.kind == "gzip":
            self._stream = gzip.open(self.whole())  # type: ignore[assignment]  # noqa: SIM115
            self._blocks, self.live = self._file_blocks(), False
            self._head = next(self._blocks, b"")
        self.live &= self.kind == "text"

    @property
    def kind(self) -> str:
        """The format that the first bytes announce, whatever the file is called."""
        return next((kind for start, kind in _SIGNATURES.items() if self._head.startswith(start)), "text")

    def whole(self) -> io.BytesIO:
        """Return all of the input."""
        whole = io.BytesIO()
        whole.writelines(chain([self._head], self._blocks))
        whole.seek(0)
        return whole

    def text(self, encoding: str | None) -> Iterator[str]:
        """Yield blocks of whole lines, each line ended by a line feed."""
        found = encoding or chardet.detect(self._head, include_encodings=_ENCODINGS)["encoding"]
        if found is None:
            raise InvalidInputError("the input is not CSV, JSON Lines, Parquet or an Excel workbook")
        try:
            yield from self._lines(found)
        except UnicodeError as error:
            raise InvalidInputError(f"the input is not in {found}: {error}") from error

    def _lines(self, encoding: str) -> Iterator[str]:
        # Bytes that do not decode are spelled out, so that two names never become one.
        decode = codecs.getincrementaldecoder(encoding)("backslashreplace")
        decoder = io.IncrementalNewlineDecoder(decode, translate=True)
        rest = ""
        for block in chain([self._head], self._blocks):
            lines, end, rest = (rest + decoder.decode(block)).rpartition("\n")
            if end:
                yield lines + end
            if len(rest) > 16 * BLOCK_BYTES:
                raise InvalidInputError(f"the line that begins {quote(rest)} does not end")
        if rest := rest + decoder.decode(b"", final=True):
            yield rest.removesuffix("\n") + "\n"

    def _file_blocks(self) -> Iterator[bytes]:
        try:
            while block := self._stream.read(BLOCK_BYTES):
                self._progress(len(block))
                yield block
        except (OSError, EOFError, zlib.error) as error:
            raise InvalidInputError(f"cannot read the input: {error}") from error

    def _open_pipe(self) -> None:
        pipe = _Pipe(self._stream.fileno())
        opening = pipe.burst(_PIPE_QUIET_SECONDS)
        self.live = not pipe.ended
        if self.live:
            self._blocks = chain([opening], iter(pipe.burst, b""))
        else:
            self._stream = io.BytesIO(opening)


class _Pipe:
    """Reads a pipe on a thread, which is the portable way to ask what has arrived without waiting."""

    def __init__(self, descriptor: int) -> None:
        self.ended = False
        self._reads: queue.Queue[bytes] = queue.Queue(_PIPE_READS_HELD)
        threading.Thread(target=self._fill, args=(descriptor,), daemon=True).start()

    def _fill(self, descriptor: int) -> None:
        try:
            while data := os.read(descriptor, _PIPE_READ_BYTES):
                self._reads.put(data)
        finally:
            self._reads.put(b"")

    def burst(self, patience: float = 0.0) -> bytes:
        """Wait for data, then return all that arrives until the pipe is quiet for `patience` seconds."""
        if self.ended:
            return b""
        reads: list[bytes] = []
        while not reads:  # with polars loaded, Ctrl-C does not break a wait that has no end
            with suppress(queue.Empty):
                reads.append(self._reads.get(timeout=_PIPE_QUIET_SECONDS))
        size, deadline = 0, time.monotonic() + _PIPE_OPENING_SECONDS
        with suppress(queue.Empty):
            while reads[-1] and size < 8 * BLOCK_BYTES and time.monotonic() < deadline:
                reads.append(self._reads.get(timeout=patience))
                size += len(reads[-1])
        self.ended = not reads[-1]
        return b"".join(reads)
