"""First come, first served, for each map. A call on many maps queues for all at once, so none deadlocks."""

import asyncio
from collections.abc import Sequence


class Turn:
    __slots__ = ("_before", "_last", "_names", "ended")

    def __init__(self, last: dict[str, "Turn"], names: Sequence[str]) -> None:
        self._last, self._names = last, names
        self._before = set(map(last.get, names)) if last else ()
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        last.update(dict.fromkeys(names, self))

    async def __aenter__(self) -> None:
        for turn in self._before:
            if turn:
                await turn.ended
        self._before = ()  # or a busy map's turns would form an endless chain

    async def __aexit__(self, *_: object) -> None:
        last = self._last
        for name in self._names:
            if (later := last.pop(name, self)) is not self:
                last[name] = later
        self.ended.set_result(None)


class Turns:
    def __init__(self) -> None:
        self.last: dict[str, Turn] = {}
        """The latest turn taken on each busy map."""

    def take(self, names: Sequence[str]) -> Turn:
        """Join the queues now. Entering the turn waits for those ahead."""
        return Turn(self.last, names)
