"""Producers take readings one at a time, and send what has gathered as one call."""

import asyncio
import atexit
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Self, TypeAlias, TypedDict

from .errors import DamagedMapError, InvalidInputError, NotFoundError, ProducerError
from .limits import MAX_NAMES
from .observations import Observations
from .transport import finish
from .types import Label

Reading: TypeAlias = tuple[str, Any, Any, Label | None]
"""A map's name, a value, a timestamp and a label."""

OnResults: TypeAlias = Callable[[Sequence[str], Observations], object]


class ProducerOptions(TypedDict, total=False):
    delay: float
    """Seconds to gather for: 0.005."""
    capacity: int
    """Readings that may wait; past that, `send` waits: 16,384."""
    on_results: OnResults
    """Called with the names and the answers of each call."""


class _Gathering:
    """What both producers share. One call is under way at a time, which keeps each map's order."""

    def __init__(
        self,
        observe_many: Callable[..., Awaitable[Observations]],
        delay: float = 0.005,
        capacity: int = 16_384,
        on_results: OnResults | None = None,
    ) -> None:
        self._observe_many, self._on_results = observe_many, on_results
        self._delay, self._capacity = delay, capacity
        self._waiting: list[Reading] = []
        self._failed: list[Reading] = []
        self._failure: Exception | None = None
        self._closed = False

    def _add(self, reading: Reading) -> int:
        if self._closed:
            raise InvalidInputError("the producer is closed")
        self._waiting.append(reading)
        return len(self._waiting)

    async def _drain(self) -> None:
        count = len(self._waiting)
        readings = self._waiting[:count]
        del self._waiting[:count]  # other threads only append
        for start in range(0, count, MAX_NAMES):  # a larger call could be refused after a part was applied
            await self._deliver(readings[start : start + MAX_NAMES])

    async def _deliver(self, readings: list[Reading]) -> None:
        names, values, *optional = zip(*readings, strict=True)
        columns = (None if all(item is None for item in column) else column for column in optional)
        try:
            out = await self._observe_many(names, values, *columns)
        except (InvalidInputError, NotFoundError, DamagedMapError) as error:
            # A refused call changed nothing. Halve it, so that a bad reading does not take others along.
            maps = list(dict.fromkeys(map(str, names)))
            if len(maps) > 1:
                first = set(maps[: len(maps) // 2])
                halves = [[r for r in readings if (str(r[0]) in first) == side] for side in (True, False)]
            elif len(readings) > 1 and isinstance(error, InvalidInputError):
                halves = [readings[: len(readings) // 2], readings[len(readings) // 2 :]]
            else:
                return self._fail(readings, error)
            for half in halves:
                await self._deliver(half)
        except Exception as error:
            self._fail(readings, error)
        else:
            try:
                if self._on_results:
                    self._on_results(names, out)
            except Exception as error:
                self._fail([], error)

    def _fail(self, readings: list[Reading], error: Exception) -> None:
        self._failed += readings
        self._failure = self._failure or error

    def _report(self) -> None:
        if self._failure:
            cause, self._failure = self._failure, None
            error = ProducerError(f"{len(self._failed)} reading(s) were not acknowledged: {cause}")
            error.readings, self._failed = self._failed, []
            raise error from cause


class Producer(_Gathering):
    """Threads may share it. A later `send`, `flush` or `close` raises a failure, as `ProducerError`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._sending, self._arrived = threading.RLock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="phasetrack-producer", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def send(self, name: str, value: Any, timestamp: Any = None, label: Label | None = None) -> None:
        """Queue a reading. It is queued even if an earlier reading's failure is raised."""
        waiting = self._add((name, value, timestamp, label))
        if not self._arrived.is_set():
            self._arrived.set()
        if waiting >= self._capacity or self._failure:
            self.flush()

    def _run(self) -> None:
        while self._arrived.wait() and not self._closed:
            time.sleep(self._delay)
            with self._sending:
                self._arrived.clear()
                finish(self._drain())
            if self._closed:
                return

    def flush(self) -> None:
        """Wait until every reading so far is stored."""
        with self._sending:
            finish(self._drain())
            self._report()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._closed = True
        self._arrived.set()
        self._thread.join()
        self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncProducer(_Gathering):
    """As `Producer`, for asyncio."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._sending = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None

    async def send(self, name: str, value: Any, timestamp: Any = None, label: Label | None = None) -> None:
        waiting = self._add((name, value, timestamp, label))
        if self._task is None:
            self._task = asyncio.create_task(self._run())
        if waiting >= self._capacity or self._failure:
            await self.flush()

    async def _run(self) -> None:
        while self._waiting:
            await asyncio.sleep(self._delay)
            await self._drain()
        self._task = None

    async def _drain(self) -> None:
        async with self._sending:
            await super()._drain()

    async def flush(self) -> None:
        await asyncio.shield(self._drain())
        self._report()

    async def close(self) -> None:
        self._closed = True
        await asyncio.shield(self._drain())
        if self._task:
            self._task.cancel()
        self._report()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
