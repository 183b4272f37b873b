"""First come, first served, for each map. A call on many maps queues for all at once, so none deadlocks."""

import asyncio
from collections.abc import Sequence


class Turn:
    __slots__ = ("_before", "_ended", "_last", "_names")

    def __init__(self, last: dict[str, "Turn"], names: Sequence[str]) -> None:
        self._last, self._names = last, names
        self._ended: asyncio.Future[None] | None = None
        """Made when someone queues behind."""
        self._before = [turn._end() for turn in set(map(last.get, names)) if turn] if last else ()
        last.update(dict.fromkeys(names, self))

    def _end(self) -> "asyncio.Future[None]":
        self._ended = self._ended or asyncio.get_running_loop().create_future()
        return self._ended

    async def __aenter__(self) -> None:
        for ended in self._before:
            await ended

    async def __aexit__(self, *_: object) -> None:
        last = self._last
        for name in self._names:
            if (later := last.pop(name, self)) is not self:
                last[name] = later
        if self._ended:
            self._ended.set_result(None)


class Turns:
    def __init__(self) -> None:
        self.last: dict[str, Turn] = {}
        """The latest turn taken on each busy map."""

    def take(self, names: Sequence[str]) -> Turn:
        """Join the queues now. Entering the turn waits for those ahead."""
        return Turn(self.last, names)
