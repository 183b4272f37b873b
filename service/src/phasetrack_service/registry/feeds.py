"""The latest readings of watched maps. Watchers pull from here, so a slow one only misses some."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from itertools import takewhile

import numpy as np

from phasetrack.batch import Batch
from phasetrack.limits import MAX_BATCH
from phasetrack.observations import Observations

from .backend import Update

_FEED_BYTES, _ALL_BYTES = 8 << 20, 64 << 20
_WAIT, _EXPIRY = 5.0, 30.0


def _size(update: Update) -> int:
    return 2 * update.observations.table.nbytes + 1000


class _Feed:
    def __init__(self, steps: int) -> None:
        self.steps, self.size, self.polled = steps, 0, time.monotonic()
        self.updates: deque[Update] = deque()
        self.news = asyncio.Event()


class Feeds:
    def __init__(self) -> None:
        self._feeds: dict[str, _Feed] = {}
        self._size = 0

    def steps(self, name: str) -> int | None:
        """Where the map stands, if it is watched."""
        feed = self._feeds.get(name)
        return feed.steps if feed else None

    def start(self, name: str, steps: int) -> None:
        if name not in self._feeds:
            self._feeds[name] = feed = _Feed(steps)
            self._expire(name, feed)

    def _expire(self, name: str, feed: _Feed) -> None:
        if time.monotonic() - feed.polled < _EXPIRY:
            asyncio.get_running_loop().call_later(_EXPIRY, self._expire, name, feed)
        elif self._feeds.get(name) is feed:
            self.end(name)

    def end(self, name: str) -> None:
        if feed := self._feeds.pop(name, None):
            self._size -= feed.size
            feed.updates.clear()
            feed.news.set()

    def publish(self, names: list[str], batch: Batch, out: Observations) -> None:
        """There is one name, or one for each reading."""
        if not self._feeds or self._feeds.keys().isdisjoint(names):
            return
        rows: dict[str, list[int]] = {}
        for row in np.flatnonzero(~out.skipped).tolist():
            name = names[row if len(names) > 1 else 0]
            if name in self._feeds:
                rows.setdefault(name, []).append(row)
        for name, taken in rows.items():
            for start in range(0, len(taken), MAX_BATCH):
                part = np.array(taken[start : start + MAX_BATCH])
                self._add(self._feeds[name], batch[part], out[part])

    def _add(self, feed: _Feed, batch: Batch, out: Observations) -> None:
        update = Update(feed.steps, Batch(batch.values, batch.times, batch.local), out)
        feed.steps += len(batch)
        feed.updates.append(update)
        feed.size += _size(update)
        self._size += _size(update)
        while feed.size > _FEED_BYTES or self._size > _ALL_BYTES:
            largest = feed if feed.size > _FEED_BYTES else max(self._feeds.values(), key=lambda f: f.size)
            freed = _size(largest.updates.popleft())
            largest.size -= freed
            self._size -= freed
        feed.news.set()
        feed.news.clear()

    async def poll(self, name: str, step: int) -> list[Update]:
        feed = self._feeds[name]
        feed.polled = time.monotonic()
        if not feed.updates or feed.updates[-1].step < step:
            with suppress(TimeoutError):
                async with asyncio.timeout(_WAIT):
                    await feed.news.wait()
        wanted = list(takewhile(lambda update: update.step >= step, reversed(feed.updates)))[::-1]
        return [update for update in wanted[:256] if update.step < wanted[0].step + MAX_BATCH]
