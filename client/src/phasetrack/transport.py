"""The only code that differs between the two clients: how to wait.

Everything above this is written once, as coroutines. `Blocking` waits without ever suspending, so the
blocking client runs those same coroutines to their end with no event loop.
"""

import asyncio
import queue
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, suppress
from functools import cache
from typing import Any, Protocol, TypeAlias, TypeVar

import grpc

from .messages import SERVICE

T = TypeVar("T")
Metadata: TypeAlias = tuple[tuple[str, str], ...] | None
ChannelOptions: TypeAlias = Sequence[tuple[str, int]]


class Duplex(Protocol):
    async def exchange(self, request: bytes | None, timeout: float | None) -> bytes | None:
        """Send the request, if any, and wait for a response. None at the end; TimeoutError if late."""

    def cancel(self) -> None: ...


class Transport(Protocol):
    def call(self, method: str, metadata: Metadata, request: bytes, timeout: float) -> Awaitable[bytes]: ...
    def open(self, method: str, metadata: Metadata, only_request: bytes | None) -> Duplex: ...
    def lock(self) -> AbstractAsyncContextManager[Any]: ...
    async def sleep(self, seconds: float) -> None: ...
    async def close(self) -> None: ...


Connect: TypeAlias = Callable[[str, grpc.ChannelCredentials | None, ChannelOptions], Transport]


def _channel(
    library: Any, address: str, credentials: grpc.ChannelCredentials | None, options: ChannelOptions
) -> Any:
    if credentials:
        return library.secure_channel(address, credentials, options)
    return library.insecure_channel(address, options)


def _raise_if_closed() -> None:
    """gRPC reports a call that another task closed as if the task that waits had been cancelled."""
    task = asyncio.current_task()
    if task and not task.cancelling():
        raise ConnectionError("the call was closed")


class Awaiting:
    def __init__(
        self, address: str, credentials: grpc.ChannelCredentials | None, options: ChannelOptions
    ) -> None:
        # The channel binds to the running loop, so it is made on first use.
        self._channel = cache(lambda: _channel(grpc.aio, address, credentials, options))
        self._unary = cache(lambda method: self._channel().unary_unary(f"/{SERVICE}/{method}"))

    async def call(self, method: str, metadata: Metadata, request: bytes, timeout: float) -> bytes:
        try:
            response: bytes = await self._unary(method)(request, timeout=timeout, metadata=metadata)
        except asyncio.CancelledError:
            _raise_if_closed()
            raise
        return response

    def open(self, method: str, metadata: Metadata, only_request: bytes | None) -> Duplex:
        channel, path = self._channel(), f"/{SERVICE}/{method}"
        if only_request is None:
            return _AwaitingDuplex(channel.stream_stream(path)(metadata=metadata))
        return _AwaitingDuplex(channel.unary_stream(path)(only_request, metadata=metadata))

    def lock(self) -> asyncio.Lock:
        return asyncio.Lock()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await self._channel().close()


class _AwaitingDuplex:
    def __init__(self, call: Any) -> None:
        self._call = call

    async def exchange(self, request: bytes | None, timeout: float | None) -> bytes | None:
        try:
            async with asyncio.timeout(timeout):
                if request is not None:
                    # A write to a broken call says only that it failed. The read below says why.
                    with suppress(asyncio.InvalidStateError, grpc.RpcError):
                        await self._call.write(request)
                response = await self._call.read()
        except asyncio.CancelledError:
            _raise_if_closed()
            raise
        return response if isinstance(response, bytes) else None

    def cancel(self) -> None:
        self._call.cancel()


class Blocking:
    def __init__(
        self, address: str, credentials: grpc.ChannelCredentials | None, options: ChannelOptions
    ) -> None:
        self._channel = _channel(grpc, address, credentials, options)
        self._unary = cache(
            lambda method: self._channel.unary_unary(f"/{SERVICE}/{method}", _registered_method=True)
        )

    async def call(self, method: str, metadata: Metadata, request: bytes, timeout: float) -> bytes:
        response: bytes = self._unary(method)(request, timeout=timeout, metadata=metadata)
        return response

    def open(self, method: str, metadata: Metadata, only_request: bytes | None) -> Duplex:
        path = f"/{SERVICE}/{method}"
        if only_request is None:
            return _BlockingDuplex(
                lambda requests: self._channel.stream_stream(path)(requests, metadata=metadata)
            )
        return _BlockingDuplex(lambda _: self._channel.unary_stream(path)(only_request, metadata=metadata))

    def lock(self) -> "_BlockingLock":
        return _BlockingLock()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self._channel.close()


class _BlockingDuplex:
    """gRPC's blocking reads have no timeout, so a thread makes them."""

    def __init__(self, start: Callable[[Iterator[bytes]], Any]) -> None:
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._call = start(iter(self._requests.get, None))
        self._reader = ThreadPoolExecutor(1, "phasetrack-stream")

    async def exchange(self, request: bytes | None, timeout: float | None) -> bytes | None:
        if request is not None:
            self._requests.put(request)
        if timeout is None:
            return next(self._call, None)
        return self._reader.submit(next, self._call, None).result(timeout)

    def cancel(self) -> None:
        self._call.cancel()
        self._requests.put(None)
        self._reader.shutdown(wait=False)


class _BlockingLock:
    def __init__(self) -> None:
        self._lock = threading.Lock()

    async def __aenter__(self) -> None:
        self._lock.acquire()

    async def __aexit__(self, _kind: object, _error: object, _traceback: object) -> None:
        self._lock.release()


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that waits only through `Blocking`."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise RuntimeError("a blocking call tried to suspend")
