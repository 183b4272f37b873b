"""The Prometheus metrics."""

import asyncio
from collections.abc import Callable, Iterator
from functools import cache
from math import isnan

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from ..registry.backend import Backend
from ..registry.census import SECONDS, Census


class Metrics:
    def __init__(self, backend: Backend, cap: int, pattern: str) -> None:
        self._backend, self._cap, self._pattern = backend, cap, pattern
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._calls = Counter(
            "phasetrack_rpcs", "Calls that have ended.", ["method", "code"], registry=registry
        )
        self._seconds = Histogram(
            "phasetrack_rpc_duration_seconds",
            "Time to answer.",
            ["method"],
            buckets=SECONDS,
            registry=registry,
        )
        self._refusals = Counter(
            "phasetrack_refusals", "Calls that were refused.", ["reason"], registry=registry
        )

    def recorder(self, method: str) -> Callable[[str, float], None]:
        """A function that counts one call of the method, given its status code and its seconds."""
        calls, duration = cache(lambda code: self._calls.labels(method, code)), self._seconds.labels(method)
        calls("OK")

        def record(code: str, seconds: float) -> None:
            calls(code).inc()
            duration.observe(seconds)

        return record

    def refused(self, reason: str) -> None:
        self._refusals.labels(reason).inc()

    async def scrape(self) -> bytes:
        census = await self._backend.census(self._cap, self._pattern)
        return await asyncio.to_thread(
            lambda: generate_latest(self._registry) + generate_latest(_Fleet(census))
        )


class _Fleet:
    def __init__(self, census: Census) -> None:
        self._census = census

    def collect(self) -> Iterator[Metric]:
        census = self._census
        yield CounterMetricFamily("phasetrack_readings", "Readings taken.", census.activity.readings)
        for field, text in (("chi", "The map's χ."), ("phase", "The map's current phase.")):
            family = GaugeMetricFamily(f"phasetrack_{field}", text, labels=["map"])
            for name, value in zip(census.names, census.summaries[field].tolist(), strict=True):
                if not isnan(value) and value >= 0:
                    family.add_metric([name], value)
            yield family
