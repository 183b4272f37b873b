"""The Prometheus metrics. docs/monitoring.md lists them."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import TypeAlias

import numpy as np
from prometheus_client import Metric, ProcessCollector, generate_latest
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

Timings: TypeAlias = defaultdict[str, Distribution]
"""The seconds that a method's calls took, by status code."""

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class Metrics:
    def __init__(self, backend: Backend, cap: int, pattern: str) -> None:
        self._backend, self._cap, self._pattern = backend, cap, pattern
        self._process = ProcessCollector(registry=None)
        self._calls: dict[str, Timings] = {}
        self._refusals = dict.fromkeys(_reasons(PhasetrackError), 0)

    def timings(self, method: str) -> Timings:
        return self._calls.setdefault(method, defaultdict(partial(Distribution.of, SECONDS)))

    def refused(self, reason: str) -> None:
        self._refusals[reason] += 1

    async def scrape(self) -> bytes:
        census = await self._backend.census(self._cap, self._pattern)
        return await asyncio.to_thread(self._write, list(self._of_calls()), census)

    def _of_calls(self) -> Iterator[Metric]:
        calls = CounterMetricFamily("phasetrack_rpcs", "Calls that have ended.", labels=["method", "code"])
        seconds = HistogramMetricFamily(
            "phasetrack_rpc_duration_seconds", "Time to answer.", labels=["method"]
        )
        refusals = CounterMetricFamily("phasetrack_refusals", "Calls that were refused.", labels=["reason"])
        for method, timings in self._calls.items():
            whole = sum(timings.values(), Distribution.of(SECONDS))
            seconds.add_metric([method], _buckets(whole), whole.total)
            for code, spread in timings.items():
                calls.add_metric([method, code], sum(spread.counts))
        for reason, count in self._refusals.items():
            refusals.add_metric([reason], count)
        yield from (calls, seconds, refusals)

    def _write(self, of_calls: list[Metric], census: Census) -> bytes:
        families = _Families([*self._process.collect(), *of_calls, *_of_fleet(census)])
        return generate_latest(families) + "".join(_by_map(census)).encode()


class _Families(list[Metric]):
    def collect(self) -> list[Metric]:
        return self


def _reasons(error: type[PhasetrackError]) -> Iterator[str]:
    yield error.reason
    for kind in error.__subclasses__():
        yield from _reasons(kind)


def _of_fleet(census: Census) -> Iterator[Metric]:
    activity = census.activity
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
