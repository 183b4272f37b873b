"""What every call passes through: credentials, room in the queue, error codes and metrics."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any, NoReturn, TypeAlias, TypeVar

import grpc
import structlog
from google.protobuf.message import DecodeError

from phasetrack.errors import InvalidInputError, OverloadedError, PhasetrackError, UnavailableError
from phasetrack.messages import REASON_KEY

from ..access import Access, bearer_token
from ..monitoring.metrics import Metrics, Timings

T = TypeVar("T")
Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"

_CLIENT_SHARE = 8
"""One connection may fill an eighth of the queue, and hold a half of the streams."""

_log = structlog.get_logger()


def weight_of(request: bytes) -> int:
    """Roughly the bytes that a call holds while it waits and runs. An answer is larger than its reading."""
    return 16_384 + 16 * len(request)


class _Room:
    """A limit on all clients together, and a lower one on each. The last one in may overshoot."""

    def __init__(self, limit: int, each: int, what: str) -> None:
        self._limit, self._each, self._what = limit, max(each, 1), what
        self.total = 0
        self._held: dict[str, int] = {}

    def take(self, client: str, amount: int) -> None:
        held = self._held.get(client, 0)
        if held >= self._each:
            raise OverloadedError(f"this client has too many {self._what}")
        if self.total >= self._limit:
            raise OverloadedError(f"the server has too many {self._what}")
        self.total += amount
        self._held[client] = held + amount

    def release(self, client: str, amount: int) -> None:
        self.total -= amount
        if held := self._held.pop(client) - amount:
            self._held[client] = held


class _Uninterrupted:
    """Puts off cancelling this task, as gRPC does when a client leaves, until the block ends.

    `asyncio.shield` would cost every call a second task and two more turns of the loop. `asyncio.timeout`
    is put off too, so whatever needs a time limit in the block needs a task of its own.
    """

    _cancelled = False

    def __init__(self, task: Any) -> None:
        self._task = task

    def __enter__(self) -> None:
        self._task.cancel = self._note

    def _note(self, *_: object, **__: object) -> bool:
        self._cancelled = True
        return True

    def __exit__(self, *_: object) -> None:
        del self._task.cancel
        if self._cancelled:
            raise asyncio.CancelledError


class Gate:
    def __init__(self, access: Access, metrics: Metrics, queue_bytes: int, max_streams: int) -> None:
        self._access, self._metrics, self._loop = access, metrics, asyncio.get_running_loop()
        self._queue = _Room(queue_bytes, queue_bytes // _CLIENT_SHARE, "calls waiting")
        self._streams = _Room(max_streams, max_streams // 2, "open streams")
        self._drained: asyncio.Event | None = None
        """Made when draining begins."""
        self._ready = asyncio.Event()
        """Calls that come while the maps are being loaded wait for this."""
        self.open = False
        """From then until draining begins."""

    def start(self) -> None:
        self.open = True
        self._ready.set()

    def unary(
        self,
        method: str,
        handler: Callable[[bytes], Coroutine[Any, Any, bytes]],
        writing: bool,
        extra: int,
        at_once: Callable[[bytes], bytes | None] | None = None,
    ) -> Callable[[bytes, Context], Coroutine[Any, Any, bytes]]:
        """`extra` is the weight of a large answer to a small request.

        `at_once` is tried first. What it answers has waited for nothing, and so took no room in the queue.
        """
        timings = self._metrics.timings(method)
        succeeded = timings["OK"]

        async def handle(request: bytes, context: Context) -> bytes:
            start = time.perf_counter()
            try:
                self._authorise(context, writing)
                response = at_once(request) if at_once and self.open else None
                response = response or await self.run(context, weight_of(request) + extra, handler, request)
            except Exception as error:
                await self._refuse(context, error, timings, start)
            succeeded.add(time.perf_counter() - start)
            return response

        return handle

    def streaming(
        self, method: str, handler: Callable[[Any, Context], AsyncIterator[bytes]], writing: bool
    ) -> Callable[[Any, Context], Coroutine[Any, Any, None]]:
        timings = self._metrics.timings(method)
        succeeded = timings["OK"]

        async def handle(request: Any, context: Context) -> None:
            start, client = time.perf_counter(), context.peer()
            try:
                self._authorise(context, writing)
                self._streams.take(client, 1)
                try:
                    await self._ready.wait()
                    async for response in handler(request, context):
                        await context.write(response)
                finally:
                    self._streams.release(client, 1)
            except (asyncio.CancelledError, grpc.aio.InternalError):  # the client has gone
                timings["CANCELLED"].add(time.perf_counter() - start)
                return
            except Exception as error:
                await self._refuse(context, error, timings, start)
            succeeded.add(time.perf_counter() - start)

        return handle

    def _authorise(self, context: Context, writing: bool) -> None:
        if self._access.uses_tokens:
            metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
            self._access.check(bearer_token(metadata.get("authorization", "")), writing)

    async def run(
        self, context: Context, weight: int, work: Callable[..., Awaitable[T]], *arguments: Any
    ) -> T:
        """Run work to its end even if the caller leaves, and count it against the caller until then."""
        if self._drained:
            raise UnavailableError("the server is shutting down")
        client = context.peer()
        self._queue.take(client, weight)
        try:
            if not self.open:  # this wait can be cancelled, or a server that fails to load could not end
                await self._ready.wait()
            with _Uninterrupted(asyncio.current_task(self._loop)):
                return await work(*arguments)
        finally:
            self._queue.release(client, weight)
            if self._drained and not self._queue.total:
                self._drained.set()

    async def _refuse(self, context: Context, error: Exception, timings: Timings, start: float) -> NoReturn:
        if isinstance(error, DecodeError):
            error = InvalidInputError("the request is not a valid message")
        elif not isinstance(error, PhasetrackError):
            _log.error("a call failed", exc_info=error)
            error = PhasetrackError("the server failed; its log has the cause")
        timings[error.code].add(time.perf_counter() - start)
        self._metrics.refused(error.reason)
        await context.abort(grpc.StatusCode[error.code], str(error)[:600], ((REASON_KEY, error.reason),))

    async def drain(self) -> None:
        """Refuse new work, and finish what was let in."""
        self.open, self._drained = False, asyncio.Event()
        if self._queue.total:
            await self._drained.wait()
