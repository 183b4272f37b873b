"""Where kernels run: on the event loop if that is quicker than a hand-over, or else in threads."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from phasetrack.observations import Observations

from ..tracker.work import Work, warm_up

T = TypeVar("T")

ON_LOOP = 0.0003
_SLICE = 0.02
"""Seconds. After each slice a batch goes to the back of the queue, so that batches share the cores."""
_SLOW_STEP = 0.00002
"""Models with slower steps have threads of their own, so that they cannot hold up the others."""


class Workers:
    def __init__(self) -> None:
        cores = os.cpu_count() or 1
        self._quick = ThreadPoolExecutor(max(cores, 2), "kernel")
        self._slow = ThreadPoolExecutor(cores, "slow-kernel")
        self._compiled: dict[str, asyncio.Future[None]] = {}

    def call(self, function: Callable[..., T], *arguments: Any, step_cost: float = 0) -> "asyncio.Future[T]":
        pool = self._slow if step_cost > _SLOW_STEP else self._quick
        return asyncio.get_running_loop().run_in_executor(pool, function, *arguments)

    async def compile(self, model: str) -> None:
        """Have a model's kernels ready, so that the event loop never waits for the compiler."""
        if model not in self._compiled:
            self._compiled[model] = asyncio.get_running_loop().run_in_executor(None, warm_up, model)
        await self._compiled[model]

    async def do(self, work: Work) -> Observations:
        if work.seconds <= ON_LOOP:
            return work.at_once()
        work.begin()
        for start, stop in work.slices(_SLICE):
            await self.call(work.run, start, stop, step_cost=work.step_cost)
        return work.finish()

    def close(self) -> None:
        self._quick.shutdown()
        self._slow.shutdown()
