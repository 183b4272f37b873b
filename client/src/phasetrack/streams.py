"""Streaming calls that outlive a broken connection."""

from collections.abc import Callable
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from .columns import read_observations, read_readings
from .connection import FAILURES, Connection
from .errors import UnavailableError
from .limits import MAX_BATCH
from .observations import Observations
from .transport import Duplex
from .v1 import service_pb2 as pb


class Reopening:
    """A stream that is opened on use, and again after any failure."""

    def __init__(self, open_stream: Callable[[], Duplex]) -> None:
        self._open = open_stream
        self._duplex: Duplex | None = None

    @property
    def is_open(self) -> bool:
        return self._duplex is not None

    async def exchange(self, request: bytes | None, timeout: float | None) -> bytes:
        duplex = self._duplex = self._duplex or self._open()
        try:
            if (response := await duplex.exchange(request, timeout)) is None:
                raise ConnectionError("the stream ended")
        except BaseException:
            self.close()  # a late response must not be taken for the next request's
            raise
        return response

    def close(self) -> None:
        duplex, self._duplex = self._duplex, None
        if duplex:
            duplex.cancel()


class Update(msgspec.Struct, frozen=True):
    """Readings that a watched map took, and what it made of them."""

    step: int
    """Of the first, counted from 0."""
    missed: int
    """Readings before these that the watcher was too slow for."""
    values: NDArray[np.float64]
    timestamps: NDArray[np.datetime64] | None
    """In UTC or, if `local_time`, as the clock times that were sent."""
    local_time: bool
    observations: Observations


class AsyncWatch:
    """An endless iterator of updates, which resumes by itself after a break."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self._request = pb.WatchMapRequest(name=name)
        self._stream = Reopening(lambda: connection.open("WatchMap", self._request.SerializeToString()))
        self._closed = False

    async def start(self) -> Self:
        opening = await self._connection.retry(lambda _, left: self._next(left), None)
        if not self._request.HasField("from_step"):
            self._request.from_step = pb.WatchMapResponse.FromString(opening).step
        return self

    async def _next(self, timeout: float | None) -> bytes:
        if self._closed:
            self._stream.close()  # it may have been opening at the time
            raise StopAsyncIteration
        return await self._stream.exchange(None, timeout)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Update:
        while True:
            if not (self._stream.is_open or self._closed):
                await self.start()
            try:
                return self._update(await self._next(None))
            except FAILURES as failure:
                error = self._connection.typed(failure)
                if not isinstance(error, UnavailableError):
                    raise error from None

    def _update(self, response: bytes) -> Update:
        message = pb.WatchMapResponse.FromString(response)
        batch = read_readings(message.readings, MAX_BATCH)
        missed = max(message.step - self._request.from_step, 0)
        self._request.from_step = message.step + len(batch)
        values = batch.values[:, 0] if batch.values.shape[1] == 1 else batch.values
        times = batch.times.view("M8[us]") if len(batch.times) else None
        return Update(
            message.step, missed, values, times, batch.local, read_observations(message.observations)
        )

    async def close(self) -> None:
        self._closed = True
        self._stream.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
