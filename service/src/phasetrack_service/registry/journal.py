"""The one thread that uses the store. Appends that wait together are committed together."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any, TypeAlias, TypeVar

import structlog

from phasetrack.errors import StoreError

from ..store import Commit, Store
from .census import Activity, Distribution

T = TypeVar("T")

_Job: TypeAlias = tuple[bytes | Callable[[], Any], "asyncio.Future[Any]"]
"""A record to append or a function to call, and who waits for it."""

_SMALL, _QUICK = 8192, 0.001  # bytes and seconds

_log = structlog.get_logger()


class Journal:
    """Jobs run in the order they were handed in."""

    def __init__(self, store: Store, activity: Activity) -> None:
        self.store, self._activity = store, activity
        self.position = 0
        """Of the latest record that is durable."""
        self._loop = asyncio.get_running_loop()
        self._jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self._open, self._under_way, self._quick = True, 0, False
        self._writer: str | None = None
        threading.Thread(target=self._serve, name="journal", daemon=True).start()

    def is_free_for(self, writer: str | None) -> bool:
        """Whether a small record is better appended in place than by the thread.

        It is on a quick disk, for a writer that is alone and so has no commit to share.
        """
        return writer == self._writer and self._quick and not self._under_way

    async def append(self, record: bytes, writer: str | None) -> None:
        if len(record) < _SMALL and self.is_free_for(writer):
            self.write((record,))
        else:
            self._writer = writer
            await self._submit(record)

    def commit(self, changes: Commit) -> "asyncio.Future[Any]":
        return self._submit(lambda: self._timed(self.store.commit, changes, self._activity.snapshot_seconds))

    def read(self, method: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
        return self._submit(lambda: method(*arguments))

    def close(self) -> "asyncio.Future[None]":
        def close() -> None:
            self._open = False
            self.store.close()

        return self._submit(close)

    def _submit(self, job: bytes | Callable[[], Any]) -> "asyncio.Future[Any]":
        done = self._loop.create_future()
        self._under_way += 1
        self._jobs.put((job, done))
        return done

    def _serve(self) -> None:
        while self._open:
            jobs = [self._jobs.get()]
            jobs += [self._jobs.get() for _ in range(self._jobs.qsize())]
            for _, group in groupby(jobs, lambda job: callable(job[0]) and job[1]):
                self._run(*zip(*group, strict=True))

    def _run(self, jobs: tuple[Any, ...], waiting: tuple["asyncio.Future[Any]", ...]) -> None:
        job = jobs[0] if callable(jobs[0]) else partial(self.write, jobs)
        try:
            result, error = job(), None
        except Exception as raised:
            result, error = None, raised
        self._loop.call_soon_threadsafe(self._settle, waiting, result, error)

    def write(self, records: tuple[bytes, ...]) -> None:
        """Append in place: on the journal's thread, or on the loop if `is_free_for` says so."""
        numbered = list(enumerate(records, self.position + 1))
        seconds = self._timed(self.store.append, numbered, self._activity.commit_seconds)
        self._quick = self.store.embedded and seconds < _QUICK
        self.position += len(records)

    def _timed(self, method: Callable[[T], None], content: T, times: Distribution) -> float:
        activity, start = self._activity, time.perf_counter()
        try:
            method(content)
        except StoreError as error:
            if not activity.store_failing:
                _log.error("the store refuses writes", cause=str(error))
            activity.store_failures += 1
            activity.store_failing = True
            raise
        if activity.store_failing:
            _log.info("the store takes writes again")
            activity.store_failing = False
        times.add(seconds := time.perf_counter() - start)
        return seconds

    def _settle(
        self, waiting: tuple["asyncio.Future[Any]", ...], result: Any, error: Exception | None
    ) -> None:
        self._under_way -= len(waiting)
        for done in waiting:
            if error:
                done.set_exception(error)
            else:
                done.set_result(result)
