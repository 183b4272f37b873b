"""The Prometheus metrics. docs/monitoring.md lists them."""

import asyncio
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate

import numpy as np
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeHistogramMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    InfoMetricFamily,
)

from phasetrack import PhasetrackError, __version__

from ..registry.backend import Backend
from ..registry.census import SECONDS, Census, Distribution
from ..tracker.summary import STATES

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class Metrics:
    def __init__(self, backend: Backend, cap: int, pattern: str) -> None:
        self._backend, self._cap, self._pattern = backend, cap, pattern
        self._registry = registry = CollectorRegistry()
        disable_created_metrics()  # type: ignore[no-untyped-call]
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
        for reason in _reasons(PhasetrackError):
            self._refusals.labels(reason)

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
        return await asyncio.to_thread(self._write, census)

    def _write(self, census: Census) -> bytes:
        return (
            generate_latest(self._registry)
            + generate_latest(_Fleet(census))
            + "".join(_by_map(census)).encode()
        )


def _reasons(error: type[PhasetrackError]) -> Iterator[str]:
    yield error.reason
    for kind in error.__subclasses__():
        yield from _reasons(kind)


class _Fleet:
    def __init__(self, census: Census) -> None:
        self._census = census

    def collect(self) -> Iterator[Metric]:
        census, activity = self._census, self._census.activity
        yield InfoMetricFamily("phasetrack_build", "The server's release.", {"version": __version__})
        maps = GaugeMetricFamily("phasetrack_maps", "Maps, by state.", labels=["state"])
        for state, count in census.maps.items():
            maps.add_metric([state], count)
        yield maps
        for name, text, value in (
            ("exported_maps", "Maps that have series of their own.", len(census.names)),
            ("resident_maps", "Maps in memory.", census.resident_maps),
            ("resident_maps_bytes", "Memory that maps take.", census.resident_bytes),
            ("store_failing", "1 if the latest write to the store failed.", activity.store_failing),
        ):
            yield GaugeMetricFamily(f"phasetrack_{name}", text, value)
        for name, text, value in (
            ("readings", "Readings taken.", activity.readings),
            ("evictions", "Times that a map left memory.", activity.evictions),
            ("store_failures", "Writes to the store that failed.", activity.store_failures),
        ):
            yield CounterMetricFamily(f"phasetrack_{name}", text, value)
        for name, text, spread in (
            ("commit_duration_seconds", "Time to make readings durable.", activity.commit_seconds),
            ("snapshot_duration_seconds", "Time to store a group of maps.", activity.snapshot_seconds),
        ):
            yield HistogramMetricFamily(f"phasetrack_{name}", text, _buckets(spread), spread.total)
        for name, text, spread in (
            ("fleet_chi", "Maps by their present χ.", census.chi),
            ("fleet_surprise", "Maps by their latest surprise.", census.surprise),
        ):
            yield GaugeHistogramMetricFamily(f"phasetrack_{name}", text, _buckets(spread), spread.total)


def _buckets(spread: Distribution) -> list[tuple[str, float]]:
    return list(zip([*map(str, spread.bounds), "+Inf"], accumulate(spread.counts), strict=True))


def _by_map(census: Census) -> Iterator[str]:
    """Written a column at a time: the client library takes ten times as long for each series."""
    summaries = census.summaries
    labels = [f'{{map="{name.translate(_ESCAPES)}"}}' for name in census.names]
    for name, text, column in (
        ("chi", "The share of recent labelled readings that the map confuses.", summaries["chi"]),
        ("held_out_error", "How often the phase's label was wrong.", summaries["held_out_error"]),
        ("phase", "The present phase's id.", np.where(summaries["phase"] < 0, np.nan, summaries["phase"])),
        ("confidence", "How sure the phase is.", summaries["confidence"]),
        ("surprise", "How unexpected the latest reading was.", summaries["surprise"]),
        (
            "forecast_skill",
            "1 minus the forecast's error over the last value's.",
            summaries["forecast_skill"],
        ),
        ("phases", "Phases in use.", summaries["phase_count"]),
        ("changes_total", "Lasting changes of dynamics in the map's life.", summaries["change_count"]),
        ("last_reading_timestamp_seconds", "The time of the latest reading.", census.last_heard),
        (
            "stale",
            "1 if the stream has been silent for too long.",
            1 * (census.states == STATES.index("stale")),
        ),
    ):
        metric, kind = f"phasetrack_{name}", "counter" if name.endswith("_total") else "gauge"
        yield f"# HELP {metric} {text}\n# TYPE {metric} {kind}\n"
        pairs = zip(labels, column.tolist(), strict=True)
        yield "".join([f"{metric}{label} {value}\n" for label, value in pairs if value == value])  # not NaN
